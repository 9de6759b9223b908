"""One student's grade: the autograder's verdict, the TAs' marks over it, and any late penalty."""

from dataclasses import dataclass, field
from typing import Literal

from pipegrade.intake.student import ORDER_IN_DOUBT, Student
from pipegrade.lab import Question
from pipegrade.marks.entries import (
    ACCEPTED,
    DIRECTION,
    GUESSED_DIRECTION,
    LATE,
    SUBMISSION,
    TOTAL,
    Mark,
)
from pipegrade.marks.lateness import FOR_THE_WHOLE_CLASS, Lateness
from pipegrade.marks.log import SHEET_NAME
from pipegrade.results import Status

NOT_GRADED: Literal["not-graded"] = "not-graded"
SEE_THE_WARNING = "Lateness is unknown, as the warning below says."


@dataclass(slots=True)
class QuestionGrade:
    question: Question
    autograded: float | None
    codes: list[str]
    """The codes of its findings."""
    mark: Mark
    pending: bool = False
    """Whether the total waits for this question's mark."""

    @property
    def points(self) -> float | None:
        mark = self.mark
        if mark.points is not None:
            return mark.points
        if not mark.rubric:
            return self.autograded
        start = mark.rubric_start if self.autograded is None else self.autograded
        if start is None:
            return None
        points = start + sum(item.points for item in mark.rubric)
        return round(min(max(points, 0), self.question.points), 4)


@dataclass(slots=True)
class StudentGrade:
    student: Student
    submission: Student
    """The download's entry that counts for this student. Its id names the folder of the result."""
    status: Status | Literal["not-graded"]
    reasons: list[str]
    autograded: float | None
    parts: list[QuestionGrade]
    total_mark: Mark = field(default_factory=Mark)
    lateness: Lateness = field(default_factory=Lateness)
    unconfirmed: dict[str, Mark] = field(default_factory=dict)
    """The entries for lateness and for the submission that a TA must look at again."""
    submitted_at: str = ""
    group: str = ""
    members: list[Student] = field(default_factory=list)
    """All for whom the same submission counts, this student included."""
    ambiguity: str = ""
    """Why a TA must still say which submission counts."""
    has_result: bool = True
    reason_questions: dict[str, list[str]] = field(default_factory=dict)
    """The questions whose points each of `reasons` puts in doubt, where it is about some."""
    unread_rows: list[str] = field(default_factory=list)
    """What is wrong with each row of the mark sheet that is for this student, but can't be used."""

    def __post_init__(self) -> None:
        is_open = self.total_mark.points is None and self.earned is not None
        for part in self.parts:
            part.pending = is_open and part.points is None

    @property
    def earned(self) -> float | None:
        """The points before any penalty, without unmarked answers. None means no score."""
        if self.total_mark.points is not None:
            return self.total_mark.points
        known = []
        for part in self.parts:
            points = part.points
            if points is not None:
                known.append(points)
            elif not part.question.manual:
                return None
        if not known and self.autograded is None:
            return None
        return round(sum(known), 4)

    @property
    def penalty(self) -> float:
        """The points that lateness costs."""
        return round((self.earned or 0) * self.lateness.percent / 100, 4)

    @property
    def so_far(self) -> float | None:
        earned = self.earned
        return None if earned is None else round(earned - self.penalty, 4)

    @property
    def pending(self) -> list[str]:
        """The questions whose marks the total waits for."""
        return [part.question.name for part in self.parts if part.pending]

    @property
    def conflicts(self) -> list[str]:
        """The questions, and the like, whose entries differ until a person chooses."""
        return [name for name, mark in self.changed.items() if mark.in_conflict]

    @property
    def total(self) -> float | None:
        """The final score, unless something is missing. A person may still have to confirm it."""
        has_flagged_mark = not all(mark.keeps_total for mark in self.changed.values())
        is_incomplete = self.pending or has_flagged_mark
        lacks_penalty = self.lateness.unknown and not self.lateness.keeps_total
        if is_incomplete or lacks_penalty or self.ambiguity or self._may_be_older_work:
            return None
        return self.so_far

    @property
    def is_pending(self) -> bool:
        """Whether there are points, or entries for them, but no total yet."""
        return self.total is None and (self.earned is not None or bool(self.conflicts))

    @property
    def changed(self) -> dict[str, Mark]:
        """The marks that a TA must look at again, by question."""
        marks = {part.question.name: part.mark for part in self.parts}
        # Once no reason for a review is left, an old `ok` decides nothing.
        is_reviewed = bool(self.reasons) and self.earned is not None
        if self.total_mark.points is not None or self.total_mark.in_conflict or is_reviewed:
            marks[TOTAL] = self.total_mark
        return {name: mark for name, mark in marks.items() if mark.changed} | self.unconfirmed

    @property
    def open_reasons(self) -> list[str]:
        """The reasons for a review that no TA has dealt with. That takes a score."""
        if self.earned is None:
            return self.reasons
        is_by_hand = self.autograded is None or self.total_mark.points is not None
        if is_by_hand or self.total_mark.accepted:
            return []
        reasons = []
        for reason in self.reasons:
            is_about_the_whole = not self.reason_questions.get(reason)
            if is_about_the_whole or self.questions_in_doubt(reason):
                reasons.append(reason)
        return reasons

    def questions_in_doubt(self, reason: str) -> list[str]:
        """List the questions that a reason is about, and that no TA has marked for this work."""
        overridden = set()
        for part in self.parts:
            if part.mark.is_given and not part.mark.changed:
                overridden.add(part.question.name)
        return [name for name in self.reason_questions.get(reason, []) if name not in overridden]

    @property
    def settled(self) -> bool:
        return self.earned is not None and not self.open_reasons

    @property
    def is_held(self) -> bool:
        """Whether even the points so far are unknown."""
        if self.conflicts or self.unconfirmed or self.unread_rows or self.ambiguity:
            return True
        return bool(self.lateness.unknown) or self._may_be_older_work

    @property
    def _may_be_older_work(self) -> bool:
        return ORDER_IN_DOUBT in self.open_reasons

    @property
    def waiting_for(self) -> list[str]:
        """Why the gradebook waits, and what releases it."""
        waiting = [f"{name} is not marked." for name in self.pending] + self.open_reasons
        if self.open_reasons:
            waiting.append(
                f"Accept the score with `A` in `pipegrade mark`, or with `{ACCEPTED}` in their "
                f"`{TOTAL}` row of {SHEET_NAME}."
            )
        waiting += [reason for reason in self.attention if reason not in FOR_THE_WHOLE_CLASS]
        if self.lateness.unknown in FOR_THE_WHOLE_CLASS:
            waiting.append(SEE_THE_WARNING)
        return list(dict.fromkeys(waiting))

    @property
    def attention(self) -> list[str]:
        """Why a person is needed."""
        reasons = [*self.open_reasons, *self.unread_rows]
        if self.earned is None and self.total_mark.accepted:
            reasons.append("`ok` gives no score. Enter a total, which may be 0.")
        if self.ambiguity:
            reasons.append(
                f"{self.ambiguity} Choose the one that counts with `pipegrade mark`, or enter its "
                f"id in their `{SUBMISSION}` row of {SHEET_NAME}."
            )
        if self.lateness.needs_a_person:
            reasons.append(
                f"{self.lateness.unknown} Enter the days late, or 0, with `pipegrade mark` or in "
                f"their `{LATE}` row of {SHEET_NAME}."
            )
        elif self.lateness.unknown and self.lateness.keeps_total:
            reasons.append(self.lateness.unknown)
        for name, mark in self.changed.items():
            row = f"the row `{DIRECTION}`" if mark.changed == GUESSED_DIRECTION else "its row"
            reasons.append(
                f"The entry for {name} {mark.changed}. Settle it with `pipegrade mark`, or by "
                f"checking {row} of {SHEET_NAME} and emptying its `changed` cell."
            )
        return reasons
