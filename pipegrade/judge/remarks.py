"""What the judge has to say beside the score."""

from collections import defaultdict
from itertools import product
from typing import Any

from pipegrade.checks.probing.hints import hint_for
from pipegrade.checks.probing.rows import Split
from pipegrade.intake.stray_text import STRAY
from pipegrade.judge.handout import code_lines, read_handout
from pipegrade.judge.otter_settings import plugins_not_run
from pipegrade.judge.stock_otter import is_stock
from pipegrade.lab import Lab
from pipegrade.results import Note, QuestionResult, ReviewReason
from pipegrade.runner.replies import CellReport, CodeError
from pipegrade.runner.run import STOPPED, Run
from pipegrade.runner.work import PipedWork
from pipegrade.runner.worker.names import bound_in, words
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


def failures_before_losses(run: Run, lost_at: dict[str, int]) -> list[ReviewReason]:
    """`lost_at` has the questions that lost points, each with the number of cells before it."""
    failures = {name: _failures_before(run, position) for name, position in lost_at.items()}
    reasons = []
    for text in _failures_before(run, max(lost_at.values(), default=0)):
        questions = tuple(name for name in lost_at if text in failures[name])
        reasons.append(ReviewReason(text, questions))
    return reasons


def _failures_before(run: Run, position: int) -> list[str]:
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


def take_doubts(work: PipedWork) -> list[str]:
    """Take what a question's checks have left to a person."""
    doubts = [*work.review_reasons, *(reason for _, reason in work.undecided)]
    work.review_reasons.clear()
    work.undecided.clear()
    return doubts


def lost_without_a_split(work: PipedWork, question: QuestionResult, lab: Lab) -> list[str]:
    """Where the notebook shows no split, checks take rows of their own, which may mislead them."""
    if all(finding.code in ("missing", "error") for finding in question.findings):
        return []
    handout = read_handout(lab.release)
    handout_words = words(" ".join([*handout.texts, *handout.code_lines]))
    for key, known in work.memory.items():
        if not isinstance(known, Split) or known.source != "ours":
            continue
        _, data = key
        train, test = data.split[:2]
        if train in handout_words:  # Some labs have no split.
            return [
                f"The notebook doesn't show which rows `{train}` and `{test}` hold, so the "
                "tests took other rows. See whether that is why points were lost."
            ]
    return []


def each_reason_once(reasons: list[ReviewReason]) -> list[ReviewReason]:
    """Answers that couldn't be tested for one cause are named together."""
    labels: dict[str, list[str]] = defaultdict(list)
    questions: dict[str, list[str]] = defaultdict(list)
    for reason in reasons:
        label, untested, cause = reason.text.partition(" could not be tested")
        ending = reason.text
        if untested:
            ending = untested + cause
            labels[ending].append(label)
        questions[ending] += reason.questions
    joined = []
    for ending, names in questions.items():
        text = ", ".join(dict.fromkeys(labels[ending])) + ending
        joined.append(ReviewReason(text, tuple(dict.fromkeys(names))))
    return joined


def answered_too_late(
    run: Run, works: dict[int, PipedWork], positions: dict[str, int]
) -> list[ReviewReason]:
    reasons = []
    for position, work in works.items():
        questions = tuple(question for question in positions if positions[question] == position)
        for name, (number, _) in product(sorted(work.absent), run.cells[position:]):
            if name in run.reports.get(number, CellReport()).bound:
                text = (
                    f"`{name}` was not answered at its check cell, "
                    f"but cell {number} below defines it."
                )
                reasons.append(ReviewReason(text, questions))
    return reasons


def graded_without_plugins(lab: Lab) -> list[ReviewReason]:
    """Otter would run a stock zip's plugins, and any of them may change the score."""
    plugins = plugins_not_run(lab.config)
    if not plugins or not is_stock(lab):
        return []
    text = (
        f"Under otter, {', '.join(plugins)} may change the score, and it doesn't run here. If it "
        "changes none, take it out of `plugins` in the zip's otter_config.json, and grade again."
    )
    return [ReviewReason(text)]


def nothing_answered(
    submission: Submission, lab: Lab, judged: dict[str, QuestionResult]
) -> list[ReviewReason]:
    """An untouched handout is mostly the wrong file, or one that wasn't saved."""
    for answer in submission.written.values():
        # A file with a written answer in its place is the one that the student worked in.
        if answer and not answer.startswith(STRAY):
            return []
    codes, has_points = set[str](), False
    for question in judged.values():
        codes.update(finding.code for finding in question.findings)
        has_points |= bool(question.score)
    if not codes:
        return []
    is_all_missing = codes == {"missing"} and not has_points
    code = [cell.source for cell in submission.cells if cell.kind == "code"]
    if is_all_missing or code_lines(code) <= read_handout(lab.release).code_lines:
        text = (
            "No question with tests is answered. This may be the untouched handout, or a notebook "
            "that wasn't saved, so ask whether it is the right file."
        )
        return [ReviewReason(text)]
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
