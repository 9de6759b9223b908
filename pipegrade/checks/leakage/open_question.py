"""Leakage in an open question, whose splits and models the lab doesn't know."""

from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.runner.work import PipedWork


def passes_audit(answer: Answer) -> None:
    """The scores of an open question are free of leakage, whatever its splits and models are.

    This is `pipegrade audit` for a part of a notebook. The answer is any variable that the question
    asks for, such as its model or its score. Scores count from the cell that defines that variable,
    or from the last cell before it that has one, so an earlier cell may show a leak on purpose. The
    line that leaks may lie in any cell. Where the audit has no verdict, a person is asked to look.
    It needs a notebook, and costs at least two more runs of it.

    Codes: `leakage`.

    Example:
        checks.passes_audit(task.answer(env, "my_best_score"))
    """
    # Imported here, so that the judge of other labs needn't load scikit-learn.
    from pipegrade.leakage.audit import AuditedCode, audit_code

    answer.require()
    work = answer.work.original()
    if not isinstance(work, PipedWork):
        raise TypeError("passes_audit runs a notebook again, so it takes no function and no dict.")
    run = work.run
    code = AuditedCode(run.cells[: run.position], run.files, run.settings, run.facts)
    outcome = answer.once("audit", lambda: audit_code(code, since=work.cell_of(answer.name) or 0))
    if outcome.findings:
        raise Failure(outcome.findings[0].model_copy(update={"variable": answer.name}))
    if outcome.why_untested:
        answer.work.cannot_judge(
            f"{answer.label} could not be tested for leakage. {outcome.why_untested}"
        )
