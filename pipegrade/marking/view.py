"""What one window of the marking page shows."""

import json
import re
import time
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup
from pydantic import BaseModel

from pipegrade.lab import Question
from pipegrade.marking.answer_cells import code_of_autograded, code_of_written, prose_of_written
from pipegrade.marking.history_lines import HistoryLine, entry_text, history_lines
from pipegrade.marking.items import (
    EVERYONE,
    MarkingItem,
    Tab,
    Tabs,
    shared_part,
    with_equal_answers_joined,
)
from pipegrade.marking.live import LiveGrades, handle
from pipegrade.marks.cell_text import in_words, number_text
from pipegrade.marks.earlier_saves import LEFT_OUT
from pipegrade.marks.entries import COLUMNS, LATE, SUBMISSION, Key, Mark, Scope
from pipegrade.marks.folder import read_result
from pipegrade.marks.grades import QuestionGrade
from pipegrade.marks.groups import HandIn, Person
from pipegrade.marks.lateness import NO_TIME
from pipegrade.marks.versions import ANY_VERSION, is_same_work
from pipegrade.reports.annotated import causes_html, notebook_html
from pipegrade.reports.causes import Cause, causes_of, group_causes
from pipegrade.reports.notebook import NotebookCell
from pipegrade.text import folded

LISTED = 60
_PRESENCE_SECONDS = 10


class Place(BaseModel):
    """Where a window is, and how it shows things."""

    tab: str = ""
    at: str = ""
    move: Literal["", "next", "previous", "open"] = ""
    find: str = ""
    hide: bool = False
    apart: bool = False
    """Whether equal answers are marked one by one."""
    window: str = ""


def place_of(live: LiveGrades, key: Key, place: Place) -> Place:
    """Give the place that shows a key's entries, which is the present tab if that does."""
    at, tab = place.at, f"q-{key.question}"
    if key.scope != "rubric":
        if not live.grades.owners.knows(key):
            return place
        at = handle(live.grades.owners.hand_ins_of(key)[0].id)
        if not place.tab.startswith("q-"):
            tab = place.tab
        elif key.scope == "alone" or not live.grades.rules.has_rubric(key.question):
            tab = EVERYONE
    return place.model_copy(update={"tab": tab, "at": at, "find": ""})


class Presence:
    """Remembers what each window has open, so that two TAs aren't sent to the same answer."""

    def __init__(self) -> None:
        self._windows: dict[str, tuple[Place, float]] = {}

    def note(self, place: Place) -> None:
        now = time.monotonic()
        self._windows = {
            window: seen
            for window, seen in self._windows.items()
            if now - seen[1] < _PRESENCE_SECONDS
        }
        self._windows[place.window] = place, now

    def open_elsewhere(self, window: str, tab: str) -> set[str]:
        places = (place for place, _ in self._windows.values())
        return {place.at for place in places if place.window != window and place.tab == tab}


@dataclass
class ShownWork:
    """The middle of the page."""

    prose: str = ""
    findings: Markup | None = None
    cells: Markup | None = None
    starts: dict[str, int] = field(default_factory=dict)
    """In a whole notebook, the cell at which each autograded question's code starts."""


class View:
    def __init__(self, live: LiveGrades, tabs: Tabs, place: Place, presence: Presence) -> None:
        self.live, self.grades, self.hide = live, live.grades, place.hide
        self.record = live.grades.record
        self.seen = len(self.record.log.steps)
        """The last step of the log that this shows."""
        self.tabs = tabs.all()
        self.tab = self._tab_named(place.tab)
        self.question = self.tab.question
        presence.note(place)
        self.elsewhere = presence.open_elsewhere(place.window, self.tab.name)
        self._numbers = {each: n for n, each in enumerate(self.grades.groups.hand_ins, 1)}
        self.items = self._items(place)
        self.position = self._position(place)
        self.item = self.items[self.position] if self.items else None
        at = self.item.handle if self.item else ""
        self.place = place.model_copy(update={"tab": self.tab.name, "at": at, "move": ""})
        presence.note(self.place)

    def _tab_named(self, name: str) -> Tab:
        """Without such a tab, take the first in which something is left to do."""
        for tab in self.tabs:
            if tab.name == name:
                return tab
        for tab in self.tabs:
            if tab.shows_progress and tab.done < len(tab.items):
                return tab
        return next((tab for tab in self.tabs if tab.items), self.tabs[0])

    def _items(self, place: Place) -> list[MarkingItem]:
        items = self.tab.items
        current = self.live.hand_ins.get(place.at)
        if current and not self.question and not any(current in item.hand_ins for item in items):
            # What was just dealt with stays in view until the TA moves on.
            items = sorted([*items, MarkingItem([current], False)], key=self.number)
        words = folded(place.find).split()
        if words:
            items = [item for item in items if self._has_words(item, words)]
        if self.question and self.question.manual and not place.apart:
            return with_equal_answers_joined(items)
        return items

    def _has_words(self, item: MarkingItem, words: list[str]) -> bool:
        text = self._text(item)
        return all(word in text for word in words)

    def _text(self, item: MarkingItem) -> str:
        hand_in = item.hand_ins[0]
        students = [hand_in.student, *(grade.student for grade in self.live.grades_of(hand_in))]
        names = [hand_in.group, *(f"{each.id} {each.name} {each.email}" for each in students)]
        return folded(" ".join([self.summary(item), *([] if self.hide else names)]))

    def _position(self, place: Place) -> int:
        current = self.live.hand_ins.get(place.at)
        at = next((at for at, item in enumerate(self.items) if current in item.hand_ins), -1)
        if at < 0 or (place.move == "open" and self.tab.shows_progress):
            return self._next_open(at)
        step = {"": 0, "previous": -1}.get(place.move, 1)
        return min(max(at + step, 0), len(self.items) - 1)

    def _next_open(self, at: int) -> int:
        """Find the next item that is left to do, if possible one that no other window shows."""
        onwards = [*range(at + 1, len(self.items)), *range(at)]
        still_open = [later for later in onwards if self.items[later].is_open]
        for later in still_open:
            if self.items[later].handle not in self.elsewhere:
                return later
        return still_open[0] if still_open else max(at, 0)

    @property
    def listed(self) -> list[MarkingItem]:
        """The items around the present one. A list of thousands would be slow to draw."""
        start = max(0, min(self.position - LISTED // 2, len(self.items) - LISTED))
        return self.items[start : start + LISTED]

    def number(self, item: MarkingItem) -> int:
        return self._numbers[item.hand_ins[0]]

    def label(self, hand_in: HandIn) -> str:
        if self.hide:
            return f"Submission {self._numbers[hand_in]}"
        students = [grade.student for grade in self.live.grades_of(hand_in)] or [hand_in.student]
        return in_words([student.name or student.id for student in students])

    def person_label(self, person: Person, number: int) -> str:
        return f"Member {number}" if self.hide else person.student.name or person.student.id

    def summary(self, item: MarkingItem) -> str:
        verdict = self.grades.verdicts.get(item.hand_ins[0].id)
        if verdict and self.question:
            return verdict.marked[self.question.name].text
        return "" if self.hide else item.hand_ins[0].group

    def part(self, hand_in: HandIn, question: Question) -> QuestionGrade:
        return shared_part(self.live, hand_in, question)

    def reasons_about(self, question: Question) -> list[str]:
        """List the reasons for a review that a mark for the present answers would settle."""
        reasons = []
        for hand_in in self.item.hand_ins if self.item else []:
            for grade in self.live.grades_of(hand_in):
                for reason in grade.open_reasons:
                    if question.name in grade.questions_in_doubt(reason):
                        reasons.append(self.masked(reason))
        return list(dict.fromkeys(reasons))

    def masked(self, text: str) -> str:
        """Take the present submission's names and ids out of a text, while names are hidden."""
        if not (self.hide and self.item):
            return text
        hand_in = self.item.hand_ins[0]
        names = {hand_in.group}
        for person in self.grades.owners.people_of(Key(hand_in.id, "")):
            for student in [person.student, *(each.student for each in person.candidates)]:
                names |= {student.id, student.lms_id, student.email, *student.name.split()}
        pattern = "|".join(map(re.escape, sorted(names - {""}, key=len, reverse=True)))
        return re.sub(rf"(?i)(?<![^\W_])(?:{pattern})(?![^\W_])", "…", text)

    def totals(self, hand_in: HandIn, so_far: bool = False) -> str:
        """Give a submission's total, or each member's where they differ."""
        texts = []
        for grade in self.live.grades_of(hand_in):
            total = grade.so_far if so_far else grade.total
            texts.append("–" if total is None else number_text(total))
        return " and ".join(dict.fromkeys(texts)) or "–"

    def has_own_entries(self, person: Person) -> bool:
        for question in self.grades.rules.questions:
            mark = self.mark(person.student.id, question, "alone")
            if question != SUBMISSION and not mark.is_empty:
                return True
        return False

    def mark(self, owner: str, question: str, scope: Scope = "group") -> Mark:
        return self.record.mark(Key(owner, question, scope))

    def rivals(self, owner: str, question: str, scope: Scope) -> dict[str, list[str]]:
        """Give the entries among which the TA must choose, by column."""
        rivals: dict[str, list[str]] = {}
        for column in COLUMNS:
            if entries := self.record.rivals(Key(owner, question, scope), column):
                rivals[column] = [self.masked(entry_text(self.record, each)) for each in entries]
        return rivals

    def history(self, hand_in: HandIn) -> list[HistoryLine]:
        questions = [self.question.name] if self.question else self.grades.rules.questions
        keys = [Key(hand_in.id, question) for question in questions]
        for person in self.grades.owners.people_of(keys[0]):
            keys += [Key(person.student.id, question, "alone") for question in questions]
        return history_lines(self.record, keys, self.place.window)

    def without_a_time(self) -> list[str]:
        """List the submissions of which nothing says when they came, and nothing was entered."""
        grades = [grade for grade in self.grades.grades if grade.lateness.unknown == NO_TIME]
        ids = dict.fromkeys(grade.submission.id for grade in grades)
        return [each for each in ids if not self.mark(each, LATE).is_given]

    def left_out_by_a_save(self, question: Question) -> list[str]:
        """List the submissions whose entry one save of the sheet had, and a later one lacks."""
        ids = []
        for hand_in in self.grades.members:
            # A mark for work that has changed since must be looked at by itself.
            key = Key(hand_in.id, question.name)
            is_current = is_same_work(
                self.record.log.shown(key, "mark").about or ANY_VERSION, self.record.version(key)
            )
            if is_current and LEFT_OUT in self.record.doubt(key):
                ids.append(hand_in.id)
        return ids

    def is_left_out(self, mark: Mark) -> bool:
        return LEFT_OUT in mark.changed

    def target(self, owners: list[str], question: str, scope: Scope = "group") -> str:
        """Say what a control's entries are for: submissions, students alone or a rubric item."""
        handles = owners if scope == "rubric" else [handle(owner) for owner in owners]
        return json.dumps({"owners": handles, "scope": scope, "question": question})

    def work(self, hand_in: HandIn) -> ShownWork:
        cells, question = self.live.answers.notebook(hand_in.id), self.question
        if question and question.manual:
            answer = self.grades.verdicts[hand_in.id].marked[question.name].text
            code = code_of_written(cells, answer)
            return ShownWork(prose_of_written(answer, code), cells=notebook_html(code))
        result = read_result(self.grades.out, hand_in.id)
        if result is None:
            return ShownWork()
        causes = causes_of(result)
        if question and question.name in result.questions:
            causes = group_causes(result.questions[question.name].findings)
            cells = _cells_about(question, causes, cells)
        work = ShownWork(starts=self._starts(cells))
        if causes:
            work.findings = causes_html(causes, cells)
        if cells:
            work.cells = notebook_html(cells, causes)
        return work

    def _starts(self, cells: list[NotebookCell]) -> dict[str, int]:
        starts = {}
        for question in self.grades.roster.lab.questions:
            code = [] if question.manual else code_of_autograded(cells, question)
            if code:
                starts[question.name] = code[0].number
        return starts


def _cells_about(
    question: Question, causes: list[Cause], cells: list[NotebookCell]
) -> list[NotebookCell]:
    """Keep a question's own code, and the cells that its findings point to."""
    own = code_of_autograded(cells, question)
    pointed_to = {cause.finding.cell for cause in causes}
    return [cell for cell in cells if cell in own or cell.number in pointed_to]
