"""The class's grades, kept in memory and read again when a file of the results folder changes."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.marking.answer_cells import AnswerFinder
from pipegrade.marks.class_options import OPTIONS_NAME
from pipegrade.marks.classes import ClassGrades
from pipegrade.marks.folder import ROSTER_NAME, UNFINISHED_NAME
from pipegrade.marks.grades import StudentGrade
from pipegrade.marks.groups import HandIn, Person
from pipegrade.marks.log import Log, Overtaken, Step


@cache
def handle(student_id: str) -> str:
    """Make the stand-in for an id that the page uses, so that hidden names stay hidden."""
    return hashlib.sha256(student_id.encode(errors="backslashreplace")).hexdigest()[:12]


class LiveGrades:
    """Requests run in threads, so each holds `lock` while it uses this."""

    def __init__(self, out: Path, on_change: Callable[[], None] = lambda: None) -> None:
        self.out, self._on_change = out, on_change
        self.lock = threading.Lock()
        self.version = self._all_changed_at = 0
        self._changed_at: dict[HandIn, int] = {}
        self._is_stale = False
        self._swapped_steps = range(0)
        self._read_results()
        self._note_change()

    def catch_up(self) -> None:
        """Take in a regrade, a spreadsheet's save, or the entries of another `pipegrade mark`."""
        before = self.grades.record.log
        if self._stamps() != self._known_stamps:
            self._read_results()
        elif self._is_stale or self.grades.marks.is_outdated:
            # If the sheet can't be read, the next request must try again.
            self._is_stale = True
            self.grades.read_marks()
            self._is_stale = False
        else:
            return
        self._note_a_swapped_log(before)
        self._note_change()

    def surely_seen(self, seen: int) -> int:
        """Give the last step of the log that a window has shown, by the number that it sends."""
        return self._swapped_steps.start - 1 if seen in self._swapped_steps else seen

    def _note_a_swapped_log(self, before: Log) -> None:
        """A synced folder may put another computer's log here, with other steps at its end."""
        log = self.grades.record.log
        lost = [step.number for step in before.steps if not log.number_of(step.revision)]
        if lost:
            self._swapped_steps = range(lost[0], lost[-1] + 1)

    def enter(self, step: Step) -> None:
        """Add a step to the log. An error is raised only if the step doesn't count."""
        log = self.grades.record.log
        try:
            self._note_change(self.grades.enter(step))
        except (OSError, UserError, Overtaken):
            if not log.number_of(step.revision):
                raise
            self._is_stale = True
            self._note_change()

    def _note_change(self, people: list[Person] | None = None) -> None:
        """Note a change to these people's grades, or else to anyone's."""
        self.version += 1
        if people is None:
            self._changed_at, self._all_changed_at = {}, self.version
        for person in people or []:
            self._changed_at |= dict.fromkeys(person.candidates, self.version)
        self._on_change()

    def version_of_last_change(self, hand_in: HandIn) -> int:
        return self._changed_at.get(hand_in, self._all_changed_at)

    def grades_of(self, hand_in: HandIn) -> list[StudentGrade]:
        members = self.grades.members.get(hand_in, [])
        return [self.grades.by_student[person.student.id] for person in members]

    def _read_results(self) -> None:
        stamps = self._stamps()
        self.grades = ClassGrades(self.out)
        self._known_stamps = stamps
        self.answers = AnswerFinder(self.grades)
        groups = self.grades.groups
        self.hand_ins = {handle(hand_in.id): hand_in for hand_in in groups.hand_ins}
        self.people = {handle(person.student.id): person for person in groups.people}
        self.choosers: dict[HandIn, list[Person]] = {}
        """For each submission, those for whom a TA must say whether it counts."""
        for person in groups.people:
            for hand_in in person.candidates if person.ambiguity else []:
                self.choosers.setdefault(hand_in, []).append(person)

    def _stamps(self) -> list[int | None]:
        paths = [self.out / name for name in (ROSTER_NAME, OPTIONS_NAME, UNFINISHED_NAME)]
        return [path.stat().st_mtime_ns if path.exists() else None for path in paths]
