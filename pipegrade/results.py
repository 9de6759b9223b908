"""`result.json`: the autograder's verdict on one submission."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from pipegrade.lab import Lab

Status = Literal["graded", "review", "unreadable", "grader-error"]
DOUBT = "A person should look: "
"""Where a route has no status `review`, this stands before the reason."""


class Histogram(BaseModel):
    """A plot as data, which a report draws."""

    title: str
    edges: list[float]
    counts: list[int]
    mark: float | None = None
    """Where to draw a vertical line, such as the lowest possible age."""
    mark_label: str = ""


class Worth(BaseModel):
    """A notebook's own score as it is, and in a run in which one leak was repaired."""

    metric: str
    with_leak: float
    without_leak: float


class Finding(BaseModel):
    """A mistake that costs points. Texts are plain, with names in backticks."""

    code: str
    kind: str = ""
    """Tells apart the causes of one code, such as the kinds of leakage."""
    title: str
    message: str
    """What was seen, and why it matters."""
    hint: str = ""
    """What to try."""
    variable: str | None = None
    cell: int | None = None
    line: int | None = None
    """Counted from 1 within the cell's source."""
    excerpt: str = ""
    """The student's own lines, from `line` on, and then their error if they raised one."""
    plot: Histogram | None = None
    worth: Worth | None = None
    """For a leak: the score with it and without it, where both could be measured."""


class Note(BaseModel):
    """A remark that costs nothing. It never tells of a hidden test."""

    message: str
    cell: int | None = None
    line: int | None = None
    excerpt: str = ""


class Measurement(BaseModel):
    """A number that a check held against a threshold."""

    label: str
    value: float
    limit: float
    higher_is_better: bool


class CaseResult(BaseModel):
    """One otter test case."""

    name: str
    """The test function's name."""
    title: str
    """The first line of its docstring, or else its name."""
    hidden: bool
    points: float
    passed: bool
    finding: Finding | None = None
    measurements: list[Measurement] = []


class QuestionResult(BaseModel):
    score: float
    max_score: float
    findings: list[Finding] = []
    """Those of the cases that cost points, each once."""
    cases: list[CaseResult] = []


class WrittenAnswer(BaseModel):
    max_score: float
    answer: str


class ReviewReason(NamedTuple):
    """Why a person should look at a submission that has a score."""

    text: str
    questions: tuple[str, ...] = ()
    """The questions whose points it puts in doubt. With none, it is about the whole submission."""


class Result(BaseModel):
    format: Literal[1] = 1
    student: str
    lab: str
    status: Status
    score: float | None = None
    """Autograded points; None when the status is `unreadable` or `grader-error`."""
    max_score: float
    reasons: list[str] = []
    """Why the status is not `graded`. For `review` they may tell of hidden tests."""
    reason_questions: dict[str, list[str]] = {}
    """The questions whose points each reason puts in doubt. Any other is about the whole file."""
    file: str = ""
    questions: dict[str, QuestionResult] = {}
    written: dict[str, WrittenAnswer] = {}
    notes: list[Note] = []
    environment: str = ""
    """The name of the environment in which the notebook ran."""
    retry: bool = False
    """The grading machine may have cost points, so the next run grades the submission again."""
    protections: dict[str, bool] = {}
    """Which parts of the confinement held while the student's code ran."""

    def request_review(self, reason: ReviewReason) -> None:
        self.status = "review"
        self.reasons.append(reason.text)
        if reason.questions:
            self.reason_questions[reason.text] = list(reason.questions)

    @classmethod
    def unscored(cls, lab: Lab, student: str, status: Status, *reasons: str) -> "Result":
        """Make a result that has no score."""
        points = sum(question.points for question in lab.autograded)
        return cls(
            student=student, lab=lab.name, status=status, max_score=points, reasons=list(reasons)
        )


@dataclass
class Graded:
    result: Result
    notebook: dict[str, Any] | None = None
    """The cells with the outputs of our run, in nbformat 4. Outputs are untrusted."""
