"""From a student's files to a result."""

import contextlib
import re
import traceback
from collections.abc import Sequence
from pathlib import Path

from pipegrade.intake.submission import read_submission
from pipegrade.judge import illustrations, remarks
from pipegrade.judge.cases import judge_question
from pipegrade.lab import Lab
from pipegrade.results import Graded, Result, WrittenAnswer
from pipegrade.seam.process import Terms
from pipegrade.seam.run import Cells, Run
from pipegrade.seam.work import PipedWork, Reruns
from pipegrade.submission import Submission, Unreadable


def grade(
    lab: Lab,
    student: str,
    files: dict[str, bytes],
    *,
    secrets: Sequence[Path] = (),
    confine: bool = True,
) -> Graded:
    """Never raises: an unreadable file and a fault of ours are statuses, without a score."""
    most = sum(question.points for question in lab.autograded)
    blank = Result(student=student, lab=lab.name, status="graded", max_score=most)
    hidden = [*secrets, *filter(None, [lab.origin])]
    terms = Terms(lab.config.limits, lab.config.seed, list(lab.files), hidden, confine)
    try:
        return _judge(lab, read_submission(files, lab), terms, blank.model_copy(deep=True))
    except Unreadable as refusal:
        blank.status, blank.reasons = "unreadable", [str(refusal)]
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        blank.status = "grader-error"
        blank.reasons = [
            f"The grader failed, which is not the student's fault: {type(error).__name__}: {error} "
            f"({Path(place.filename).name}, line {place.lineno}). Grade again, or mark by hand."
        ]
    return Graded(blank)


def _judge(lab: Lab, submission: Submission, terms: Terms, result: Result) -> Graded:
    cells = [(n, c.source) for n, c in enumerate(submission.cells, 1) if c.kind == "code"]
    skipped = illustrations.needless(cells, lab.release)
    cells = [(number, source) for number, source in cells if number not in skipped]
    run = Run(cells, submission.files | lab.files, terms)
    reruns: Reruns = {}
    moments = {question.name: _moment(cells, question.name) for question in lab.autograded}
    works = {moment: PipedWork(run, reruns) for moment in moments.values()}
    judged = {}
    try:
        for name in sorted(moments, key=moments.__getitem__):
            run.advance(moments[name])
            judged[name] = judge_question(name, lab.tests[name], works[moments[name]])
        late = terms.out_of_time
        run.advance(len(cells))
    finally:
        with contextlib.ExitStack() as stack:
            for each in (run, *reruns.values()):
                stack.callback(each.close)

    result.file, result.protections = submission.filename, run.protections
    result.questions = {name: judged[name] for name in moments}
    result.score = round(sum(question.score for question in judged.values()), 6)
    result.written = {
        q.name: WrittenAnswer(max_score=q.points, answer=submission.written.get(q.name, ""))
        for q in lab.written
    }
    result.notes = remarks.notes(submission, run)
    remarks.explain_ignored_fills(result, cells)
    reasons = [*submission.review, *(doubt for work in works.values() for doubt in work.doubts)]
    reasons += remarks.answered_too_late(run, works)
    if late:
        reasons.append(f"The notebook used up its {terms.limits.total_seconds:g} seconds.")
    result.reasons = list(dict.fromkeys(reasons))
    result.status = "review" if reasons else "graded"
    return Graded(result, remarks.executed_notebook(submission, run, skipped))


def _moment(cells: Cells, question: str) -> int:
    """How many cells have run when the question is judged: up to its last check, as in otter."""
    call = r"(?m)^[ \t]*(\w+ *= *|\w+\()?\w+\.check\(\s*(question *= *)?"
    check = re.compile(rf"""{call}["']{re.escape(question)}["']""")
    checked = [count for count, (_, source) in enumerate(cells, 1) if check.search(source)]
    return checked[-1] if checked else len(cells)
