"""One attempt at grading a submission: its notebook runs, and each question is tested."""

import contextlib
import re

from pipegrade.errors import MachineError
from pipegrade.judge import hidden_files, illustrations, remarks, wording
from pipegrade.judge.cases import judge_question
from pipegrade.judge.handout import cell_facts
from pipegrade.judge.otter_settings import apply_scoring
from pipegrade.judge.stopped_calls import JudgedRun
from pipegrade.lab import Lab
from pipegrade.results import Graded, QuestionResult, Result, ReviewReason, WrittenAnswer
from pipegrade.runner.run import Cells, Run
from pipegrade.runner.settings import RunSettings
from pipegrade.runner.work import PipedWork, Reruns
from pipegrade.runner.worker.recorder.orders import Orders
from pipegrade.submission import Submission


def grade_once(lab: Lab, submission: Submission, settings: RunSettings, result: Result) -> Graded:
    all_cells = _code_cells(submission)
    skipped = illustrations.needless(all_cells, lab.release)
    cells = [(number, source) for number, source in all_cells if number not in skipped]
    run = _new_run(cells, lab, submission, settings)
    reruns: Reruns = {}
    positions, works = {}, {}
    for question in lab.autograded:
        position = _check_position(cells, submission, question.name)
        positions[question.name] = position
        works[position] = PipedWork(run, reruns)
    judged, untested = {}, []
    try:
        for name in sorted(positions, key=positions.__getitem__):
            run.advance(positions[name])
            work = works[positions[name]]
            with hidden_files.readable(lab):
                judged[name] = judge_question(name, lab, work)
            doubts = remarks.take_doubts(work)
            doubts += run.take_stopped_call(told=doubts)
            doubts += remarks.lost_without_a_split(work, judged[name], lab)
            untested += [ReviewReason(text, (name,)) for text in doubts]
        late = settings.out_of_time
        run.advance(len(cells))
    finally:
        with contextlib.ExitStack() as stack:
            for each in (run, *reruns.values()):
                stack.callback(each.close)

    scoring_notes = apply_scoring(judged, lab)
    result.file, result.protections = submission.filename, run.protections
    _fill_in_answers(result, lab, submission, judged)
    result.notes = scoring_notes + remarks.notes(submission, run)
    lost_at = {}
    for name, judgement in judged.items():
        if judgement.score < judgement.max_score:
            lost_at[name] = positions[name]
    failed_cells = {number for number, _ in run.errors()}
    reasons = [
        *(ReviewReason(text) for text in submission.review),
        *remarks.failures_before_losses(run, lost_at),
        *untested,
        *remarks.answered_too_late(run, works, positions),
        *remarks.nothing_answered(submission, lab, judged),
        *remarks.graded_without_plugins(lab),
        *wording.lost_on_other_wording(submission, lab, judged, failed_cells),
    ]
    if late:
        text = f"The notebook used up its {settings.limits.total_seconds:g} seconds."
        reasons.append(ReviewReason(text, tuple(lost_at)))
    if lost_at or untested:
        result.retry = _machine_may_be_to_blame(run, late, needs_review=bool(reasons))
    for reason in remarks.each_reason_once(reasons):
        result.request_review(reason)
    return Graded(result, remarks.executed_notebook(submission, run, skipped))


def _new_run(cells: Cells, lab: Lab, submission: Submission, settings: RunSettings) -> JudgedRun:
    # Only pipegrade's checks ask about rows, so for other tests the code runs as it was written.
    uses_checks = any("pipegrade" in test for test in lab.tests.values())
    orders = Orders() if uses_checks else None
    files = submission.files | lab.files
    return JudgedRun(cells, files, settings, orders=orders, facts=cell_facts(submission, lab))


def _fill_in_answers(
    result: Result, lab: Lab, submission: Submission, judged: dict[str, QuestionResult]
) -> None:
    """The questions were judged in the notebook's order, and are stored in the lab's."""
    result.questions = {question.name: judged[question.name] for question in lab.autograded}
    result.score = round(sum(question.score for question in judged.values()), 6)
    for question in lab.written:
        answer = submission.written.get(question.name, "")
        result.written[question.name] = WrittenAnswer(max_score=question.points, answer=answer)


def _machine_may_be_to_blame(run: Run, late: bool, needs_review: bool) -> bool:
    """Say whether a result with a loss, or with an untested answer, is worth another try."""
    if run.met_full_disk:
        raise MachineError(
            "The disk for temporary files was full, which is not the student's fault. Make room, "
            "or name another folder in TMPDIR, and grade again."
        )
    # Where a statement was left out and no person is asked for, it can't have cost anything.
    if any(run.left_out.values()) and not needs_review:
        return False
    return late or run.was_interrupted


def _code_cells(submission: Submission) -> Cells:
    numbered = enumerate(submission.cells, 1)
    return [(number, cell.source) for number, cell in numbered if cell.kind == "code"]


def _check_position(cells: Cells, submission: Submission, question: str) -> int:
    """How many cells have run when the question is judged: up to its last check, as in otter."""
    call = r"(?m)^[ \t]*(\w+ *= *|\w+\()?\w+\.check\(\s*(question *= *)?"
    check = re.compile(rf"""{call}["']{re.escape(question)}["']""")
    position = len(cells)
    for count, (number, source) in enumerate(cells, 1):
        if check.search(source) or question in submission.cells[number - 1].checks:
            position = count
    return position
