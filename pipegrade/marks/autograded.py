"""The little that grades need of a result, so that a large class's results aren't all kept."""

from dataclasses import dataclass

from pipegrade.intake.student import Student
from pipegrade.lab import Manifest
from pipegrade.marks.entries import TOTAL
from pipegrade.marks.versions import (
    Marked,
    autograded_text,
    marked_text,
    submission_version,
    text_hash,
)
from pipegrade.results import Result, Status

NO_ANSWER = "(no answer)"


@dataclass(slots=True)
class Verdict:
    status: Status
    score: float | None
    reasons: list[str]
    """Why a person must look, by the autograder and by the download."""
    reason_questions: dict[str, list[str]]
    """The questions whose points each reason puts in doubt, where it is about some."""
    scores: dict[str, float]
    """The autograder's points, by question."""
    codes: dict[str, list[str]]
    """The codes of the findings, by question."""
    marked: dict[str, Marked]
    """What a mark is given to, for the total and for each question where that is known."""


def verdict_of(result: Result, submitters: list[Student], lab: Manifest) -> Verdict:
    reasons = _reasons_for_review(result, submitters)
    verdict = Verdict(
        result.status,
        result.score,
        reasons,
        result.reason_questions,
        scores={},
        codes={},
        marked={},
    )
    digest = submitters[0].digest
    has_score = result.score is not None
    if has_score:
        for name, judged in result.questions.items():
            codes = list(dict.fromkeys(finding.code for finding in judged.findings))
            verdict.scores[name], verdict.codes[name] = judged.score, codes
            text = autograded_text(judged.score, codes)
            # An override is about the code, which may change while the score stays the same.
            verdict.marked[name] = Marked(text, submission_version(digest, text_hash(text)))
    for question in lab.questions:
        if question.manual and (question.name in result.written or has_score):
            verdict.marked[question.name] = marked_text(_written_answer(result, question.name))
    verdict.marked[TOTAL] = _marked_total(result, reasons, digest)
    return verdict


def _reasons_for_review(result: Result, submitters: list[Student]) -> list[str]:
    reasons = []
    if result.status != "graded":
        reasons += result.reasons or [result.status]
    for student in submitters:
        reasons += student.review
    return list(dict.fromkeys(reasons))


def _written_answer(result: Result, question: str) -> str:
    if question not in result.written:
        return NO_ANSWER
    return result.written[question].answer.strip() or NO_ANSWER


def outcome_text(result: Result) -> str:
    """Give the score, or the status where there is none."""
    return f"{result.status if result.score is None else autograded_text(result.score, [])}."


def written_answers(result: Result) -> str:
    return " ".join(written.answer for written in result.written.values())


def _marked_total(result: Result, reasons: list[str], digest: str) -> Marked:
    """The wording of the reasons is no part of its version."""
    outcome = outcome_text(result)
    work = text_hash(outcome, result.file, written_answers(result))
    return Marked(" ".join([outcome, *reasons]), submission_version(digest, work, len(reasons)))
