"""Nothing may be learned from test rows: not in `fit`, and not inside `transform`."""

from pipegrade.checks.leakage import batches, given_rows, outcome, uses
from pipegrade.checks.leakage.outcome import Sample
from pipegrade.checks.leakage.uses import AnswerUses
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer, Observation
from pipegrade.leakage.engine import Incomparable
from pipegrade.leakage.locate import Difference
from pipegrade.leakage.verdicts import Leaks


def no_leakage(answer: Answer) -> None:
    """Nothing in the answer is learned from test rows, and the target is none of its inputs.

    The notebook runs again with the same training rows and other test rows, and neither the answer
    nor the rows that it is given may change. A row must also come out the same in any batch. The
    finding quotes the statement that leaks. What can't be tested costs nothing, and is left to a
    person. The answer may be a transformer, a model, a table, or a plain value such as a threshold.
    docs/leakage.md has the method and its limits.

    Codes: `leakage`.

    Example:
        checks.no_leakage(task.answer(env, "model"))
    """
    if answer.require() not in ("transformer", "model"):
        uses.report(answer, uses.dependence_on_test_rows(answer, _in_value))
        return
    sample = outcome.sample_for(answer)
    if batches.reads_the_target(answer, sample):
        target = answer.data.target
        raise answer.failure(
            "leakage",
            f"{answer.label} reads the label that is to be predicted",
            f"Changing {target} in the rows changed what comes out. New rows come without it, and "
            "a test score means nothing if the test rows carry their answers.",
            f"Leave {target} out of `{answer.data.split[0]}`.",
            kind="label-feature",
        )
    by_batch = batches.dependence_on_batch(answer, sample)
    if isinstance(by_batch, Leaks):
        uses.report(answer, by_batch)
    base = uses.original(answer)
    if base.work is not answer.work:
        sample = Sample(sample.rows, sample.as_array, sample.observe(base))

    def compare(first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
        return (
            given_rows.in_training_rows(sample, first, second, twin)
            or _in_output(sample, first, second, twin)
            or given_rows.in_test_rows(sample, first, second, twin)
        )

    uses.report(answer, uses.dependence_on_test_rows(answer, compare))
    uses.report(answer, by_batch)


def _in_value(first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
    difference = twin.in_variable(first)
    for each in (first, second):
        each.require()
    own, other = (each.work.ask("parts", **difference.question or {}) for each in (first, second))
    return [difference] if own[0] != other[0] else []


def _in_output(sample: Sample, first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
    base = twin.answer
    before, after = _observed(base, sample, first), _observed(base, sample, second)
    if _is_empty(before) or (_is_empty(after) and second.work.new_errors()):
        raise Incomparable("it can't be used")
    # An answer that now refuses the rows may be a model for other columns.
    if _is_empty(after) or _comes_out_otherwise(base, sample, before, after):
        return [twin.in_variable(base)]
    return []


def _comes_out_otherwise(
    answer: Answer, sample: Sample, before: Observation, after: Observation
) -> bool:
    """Neither the order of the columns counts, nor what the answer draws at random."""
    old, new = before.features, after.features
    if old is not None and new is not None:
        if old.shape != new.shape:
            return True
        if probes.differs(old, new).any():
            changed = probes.differs(old, outcome.in_order_of(old, new))
            if changed.any():
                changed &= ~outcome.drawn_at_random(answer, sample)[0]
            return bool(changed.any())
    if not outcome.changed_predictions(before, after).any():
        return False
    return not outcome.drawn_at_random(answer, sample)[1]


def _observed(base: Answer, sample: Sample, answer: Answer) -> Observation:
    if answer.work is base.work:
        return sample.seen
    return answer.once(("observed", id(sample)), lambda: sample.observe(answer))


def _is_empty(seen: Observation) -> bool:
    return seen.features is None and seen.predictions is None
