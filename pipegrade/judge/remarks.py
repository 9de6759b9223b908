"""What the judge has to say beside the score."""

from typing import Any

from pipegrade.checks.probing.hints import hint_for
from pipegrade.judge.handout import code_lines, read_handout
from pipegrade.lab import Lab
from pipegrade.results import Note, QuestionResult
from pipegrade.runner.replies import CellReport, CodeError
from pipegrade.runner.run import STOPPED, Run
from pipegrade.runner.work import PipedWork
from pipegrade.runner.worker.names import bound_in
from pipegrade.submission import Submission

_MOST_NOTES = 30
_MOST_REASONS = 3
_NOT_RUN = "[Not run: this given cell only illustrates, and no answer uses it.]"


def notes(submission: Submission, run: Run) -> list[Note]:
    found = [Note(message=message) for message in submission.notes]
    for number, report in run.reports.items():
        found += [Note(message=message[:500], cell=number) for message in report.notes]
    for number, error in _first_causes(run.errors()):
        if error.type == STOPPED:
            message = f"A statement was left out, because {error.message}. The rest ran without it."
        elif error.mended:
            message = "A statement of this given cell failed here, and the rest ran without it."
        elif error.environment_error:
            message = f"A statement failed here, and was passed over. {hint_for(error)}"
        else:
            message = f"An error stopped this cell. {hint_for(error)}"
        cell = error.cell or number
        found.append(Note(message=message, cell=cell, line=error.line, excerpt=error.excerpt))
    return sorted(found, key=lambda note: note.cell or 0)[:_MOST_NOTES]


def failures_before_a_loss(run: Run, position: int) -> list[str]:
    """Name what failed only here in the first `position` cells, from the first failure on."""
    errors = _errors_before(run, position)
    # A given cell that was mended has cost nothing, unless something failed after it.
    mended = set()
    while errors and errors[-1][1].mended:
        mended.add(errors.pop()[1].excerpt)
    reasons = []
    for number, error in _first_causes(errors):
        only_here = error.environment_error or error.mended
        if not only_here or error.excerpt in mended:
            continue
        where = f"cell {error.cell or number}"
        if error.text:
            where += f", `{error.text}`"
        reasons.append(
            "Points were lost after a failure that may not have happened on the student's "
            f"machine: {where} ({error.summary[:200]})."
        )
    return reasons[:_MOST_REASONS]


def _errors_before(run: Run, position: int) -> list[tuple[int, CodeError]]:
    cells, errors = dict(run.cells[:position]), []
    for number, error in run.errors():
        is_harmless = error.type == STOPPED and _is_idle_scratch(run, number)
        if number in cells and not is_harmless:
            errors.append((number, error))
    return errors


def _is_idle_scratch(run: Run, number: int) -> bool:
    """Say whether the cell neither ran for its author nor makes anything, as an endless loop."""
    source = dict(run.cells)[number]
    return not (run.facts[number].ran or bound_in(source) or ".fit" in source)


def _first_causes(errors: list[tuple[int, CodeError]]) -> list[tuple[int, CodeError]]:
    """An error that follows from another is reported as that one, and is to be named once."""
    first: dict[tuple[int, str], tuple[int, CodeError]] = {}
    for number, error in errors:
        first.setdefault((error.cell or number, error.excerpt), (number, error))
    return list(first.values())


def each_reason_once(reasons: list[str]) -> list[str]:
    """Answers that couldn't be tested for one cause are named together."""
    names: dict[str, list[str]] = {}
    for reason in dict.fromkeys(reasons):
        name, untested, cause = reason.partition(" could not be tested")
        names.setdefault(untested + cause or reason, []).extend([name] if untested else [])
    return [", ".join(labels) + text for text, labels in names.items()]


def answered_too_late(run: Run, works: dict[int, PipedWork]) -> list[str]:
    return [
        f"`{name}` was not answered at its check cell, but cell {number} below defines it."
        for position, work in works.items()
        for name in sorted(work.absent)
        for number, _ in run.cells[position:]
        if name in run.reports.get(number, CellReport()).bound
    ]


def nothing_answered(
    submission: Submission, lab: Lab, judged: dict[str, QuestionResult]
) -> list[str]:
    """An untouched handout is mostly the wrong file, or one that wasn't saved."""
    codes, has_points = set[str](), False
    for question in judged.values():
        codes.update(finding.code for finding in question.findings)
        has_points |= bool(question.score)
    if not codes:
        return []
    is_all_missing = codes == {"missing"} and not has_points
    code = [cell.source for cell in submission.cells if cell.kind == "code"]
    if is_all_missing or code_lines(code) <= read_handout(lab.release).code_lines:
        return [
            "No question with tests is answered. This may be the untouched handout, or a notebook "
            "that wasn't saved, so ask whether it is the right file."
        ]
    return []


def executed_notebook(submission: Submission, run: Run, skipped: set[int]) -> dict[str, Any]:
    cells = []
    for number, cell in enumerate(submission.cells, 1):
        metadata = {"tags": list(cell.tags)} if cell.tags else {}
        entry: dict[str, Any] = {
            "cell_type": cell.kind,
            "id": f"cell-{number}",
            "metadata": metadata,
            "source": cell.source,
        }
        if cell.kind == "code":
            outputs = [
                output.model_dump() for output in run.reports.get(number, CellReport()).outputs
            ]
            outputs += [
                {"output_type": "error", "ename": STOPPED, "evalue": error.message, "traceback": []}
                for error in run.left_out[number]
            ]
            if number in skipped:
                outputs = [{"output_type": "stream", "name": "stdout", "text": _NOT_RUN}]
            entry |= {"execution_count": number, "outputs": outputs}
        cells.append(entry)
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
