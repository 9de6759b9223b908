"""The page's tabs, and the list of things that a TA goes through in each."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from pipegrade.lab import Question
from pipegrade.marking.live import LiveGrades, handle
from pipegrade.marks.entries import SUBMISSION, Key
from pipegrade.marks.grades import QuestionGrade
from pipegrade.marks.groups import HandIn

NEED_A_PERSON, LATE, EVERYONE = "review", "late", "everyone"


@dataclass
class MarkingItem:
    """One submission, or several with an equal answer that are marked together."""

    hand_ins: list[HandIn]
    is_open: bool
    """Whether something is left for a TA to do."""
    sameness: Hashable = None
    """Items with the same value have an equal answer, and the same entries for it."""

    @property
    def handle(self) -> str:
        return handle(self.hand_ins[0].id)


@dataclass
class Tab:
    name: str
    label: str
    question: Question | None
    items: list[MarkingItem]
    """There is one for each submission."""
    shows_progress: bool

    @property
    def done(self) -> int:
        return sum(not item.is_open for item in self.items)


class Tabs:
    """Keeps each submission's items until its grades change, so that a large class stays quick."""

    def __init__(self, live: LiveGrades) -> None:
        self._live = live
        self._known: dict[HandIn, tuple[int, dict[str, MarkingItem]]] = {}

    def all(self) -> list[Tab]:
        """List the written questions, then the lists of students, then the other questions."""
        rows = [self._items_of(hand_in) for hand_in in self._live.grades.groups.hand_ins]

        def tab(name: str, label: str, question: Question | None, shows_progress: bool) -> Tab:
            items = [row[name] for row in rows if name in row]
            return Tab(name, label, question, items, shows_progress)

        lab = self._live.grades.roster.lab
        written, autograded = [], []
        for question in lab.questions:
            question_tab = tab(f"q-{question.name}", question.name, question, question.manual)
            if question.manual:
                written.append(question_tab)
            else:
                autograded.append(question_tab)
        students = [tab(NEED_A_PERSON, "Need a person", None, True)]
        late = tab(LATE, "Late", None, False)
        if late.items:
            students.append(late)
        students.append(tab(EVERYONE, "Everyone", None, False))
        return written + students + autograded

    def _items_of(self, hand_in: HandIn) -> dict[str, MarkingItem]:
        version = self._live.version_of_last_change(hand_in)
        if hand_in not in self._known or self._known[hand_in][0] != version:
            self._known[hand_in] = version, _items_by_tab(self._live, hand_in)
        return self._known[hand_in][1]


def _items_by_tab(live: LiveGrades, hand_in: HandIn) -> dict[str, MarkingItem]:
    grades = live.grades_of(hand_in)
    is_open = _awaits_a_choice(live, hand_in)
    needed_a_person, is_late = bool(live.choosers.get(hand_in)), False
    for grade in grades:
        is_open |= bool(grade.attention)
        needed_a_person |= bool(grade.reasons)
        is_late |= bool(grade.lateness.text)
    whole = MarkingItem([hand_in], is_open)
    items = {EVERYONE: whole}
    if is_open or needed_a_person:
        items[NEED_A_PERSON] = whole
    if is_late:
        items[LATE] = whole
    verdict = live.grades.verdicts.get(hand_in.id)
    if verdict is None or not grades:
        return items
    for at, question in enumerate(live.grades.roster.lab.questions):
        if question.name in verdict.marked:
            parts = [grade.parts[at] for grade in grades]
            items[f"q-{question.name}"] = _question_item(live, hand_in, parts)
    return items


def _awaits_a_choice(live: LiveGrades, hand_in: HandIn) -> bool:
    """Tell whether a TA must still say, for anyone, whether this submission counts."""
    for person in live.choosers.get(hand_in, []):
        grade = live.grades.by_student[person.student.id]
        if grade.ambiguity or SUBMISSION in grade.unconfirmed:
            return True
    return False


def _question_item(live: LiveGrades, hand_in: HandIn, parts: list[QuestionGrade]) -> MarkingItem:
    question = parts[0].question
    mark = shared_part(live, hand_in, question).mark
    answer = live.answers.sameness.get((hand_in.id, question.name))
    entries = mark.points, mark.comment, frozenset(mark.rubric), mark.changed
    # A conflict is settled for one answer at a time.
    has_own_conflict = live.grades.record.has_conflict(Key(hand_in.id, question.name))
    sameness = hand_in if has_own_conflict else (answer, entries)
    is_open = any(part.pending or part.mark.changed for part in parts)
    return MarkingItem([hand_in], is_open, sameness)


def with_equal_answers_joined(items: list[MarkingItem]) -> list[MarkingItem]:
    equal: dict[Hashable, list[MarkingItem]] = defaultdict(list)
    for item in items:
        equal[item.sameness].append(item)
    return [same[0] if len(same) == 1 else _joined(same) for same in equal.values()]


def _joined(items: list[MarkingItem]) -> MarkingItem:
    return MarkingItem([item.hand_ins[0] for item in items], any(item.is_open for item in items))


def shared_part(live: LiveGrades, hand_in: HandIn, question: Question) -> QuestionGrade:
    """Give a question's grade as the group has it, without any member's own entry."""
    member = live.grades.members[hand_in][0]
    parts = live.grades.by_student[member.student.id].parts
    part = next(part for part in parts if part.question is question)
    if part.mark.shared is None:
        return part
    return QuestionGrade(question, part.autograded, part.codes, part.mark.shared)
