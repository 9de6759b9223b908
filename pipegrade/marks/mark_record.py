"""The marks that follow from the log: what stands, what is in conflict, and what is outdated."""

from collections import defaultdict
from collections.abc import Iterable

from pipegrade.lab import Manifest
from pipegrade.marks.cell_text import number_text, parse_number, shortened
from pipegrade.marks.entries import (
    ADDS,
    COLUMNS,
    DEDUCTS,
    DIRECTION,
    EXTENSION,
    GUESSED_DIRECTION,
    LATE,
    NO_MARK,
    SUBMISSION,
    TOTAL,
    Column,
    Key,
    Mark,
    RubricItem,
    direction_key,
)
from pipegrade.marks.log import Entry, Log, Step
from pipegrade.marks.versions import is_same_work

WORK_CHANGED = "was given before the work changed"
RESUBMITTED = "was given for an earlier submission, and doesn't count for this one"
BOTH_WAYS = "is a guess, and some items add while others deduct"


class Record:
    """Wherever a method takes `at`, it answers as of that step of the log."""

    def __init__(self, log: Log, lab: Manifest) -> None:
        self.log, self.lab = log, lab
        self.points = {question.name: question.points for question in lab.questions}
        """The most that each question and the total are worth."""
        self.points[TOTAL] = round(sum(self.points.values()), 4)
        self.written = {question.name for question in lab.questions if question.manual}
        self._rubrics: dict[str, dict[str, RubricItem]] = {}

    def add(self, step: Step) -> None:
        """Add a step to the log, together with the entries that follow from its own."""
        step.entries += self._implied_directions(step)
        self.log.append(step)
        if any(entry.key.scope == "rubric" for entry in step.entries):
            self._rubrics.clear()

    def mark(self, key: Key) -> Mark:
        if not self.log.history(key):
            return NO_MARK
        entry = self.log.shown(key, "mark")
        mark = Mark(
            typed=entry.value,
            points=parse_number(entry.value),
            comment=self.log.shown(key, "comment").value,
            changed=self.doubt(key),
            in_conflict=self.has_conflict(key),
        )
        mark.keeps_total = entry.keeps_total and not mark.in_conflict
        if entry.rubric:
            self._add_items(mark, key.question, entry.rubric)
        return mark

    def version(self, key: Key, at: int | None = None) -> str:
        """Give the version of the work that a key's entries are about, if it is known."""
        work = None if key.scope == "rubric" else self.log.work(key.owner, at)
        if work and key.scope == "alone" and key.question != SUBMISSION:
            work = self.log.work(work.counted, at)
        return work.versions.get(key.question, "") if work else ""

    def is_solo(self, key: Key, at: int | None = None) -> bool:
        """Tell whether a key is that of a submission which nobody is known to share."""
        work = self.log.work(key.owner, at)
        return key.scope == "group" and work is not None and not work.is_shared

    def rivals(self, key: Key, column: Column, at: int | None = None) -> list[Entry]:
        """List the entries of a cell among which a person must choose. Most cells have none."""
        standing = self.log.standing(key, column, at)
        if len(standing) < 2:
            return []
        distinct = {(entry.value, frozenset(entry.rubric)): entry for entry in standing}
        return list(distinct.values()) if len(distinct) > 1 else []

    def has_conflict(self, key: Key) -> bool:
        return any(self.rivals(key, column) for column in COLUMNS)

    def doubt(self, key: Key, at: int | None = None) -> str:
        """Say why a key's entries must be confirmed, to end a sentence that starts with "It"."""
        conflicts = []
        for column in COLUMNS:
            if rivals := self.rivals(key, column, at):
                conflicts.append(self._describe_conflict(rivals))
        if conflicts:
            return ", and ".join(conflicts)
        version = self.version(key, at)
        standing = self.log.standing(key, "mark", at)
        doubts = [self._doubt_of(entry, version) for entry in standing]
        # These entries agree, so it is enough that one of them is in no doubt.
        return min(doubts, key=len, default="")

    def rubric(self, question: str) -> dict[str, RubricItem]:
        """Give a question's rubric items by id, in the order in which they were made."""
        if question not in self._rubrics:
            items = self._rubrics[question] = {}
            for key in self.log.keys:
                if key.scope != "rubric" or key.question != question or key.owner == DIRECTION:
                    continue
                points, comment = (self.log.shown(key, column).value for column in COLUMNS)
                if points or comment or self.has_conflict(key):
                    items[key.owner] = RubricItem(key.owner, parse_number(points) or 0, comment)
        return self._rubrics[question]

    def direction(self, question: str) -> str:
        return self.log.shown(direction_key(question), "mark").value

    def rubric_start(self, question: str) -> float | None:
        """Give what a rubric's items are added to, unless all go against its direction."""
        direction = self.direction(question)
        points = [item.points for item in self.rubric(question).values() if item.points]
        if direction == ADDS and max(points, default=1) > 0:
            return 0
        if direction == DEDUCTS and min(points, default=-1) < 0:
            return self.points[question]
        return None

    def _add_items(self, mark: Mark, question: str, ids: tuple[str, ...]) -> None:
        items = self.rubric(question)
        mark.rubric = [items[name] for name in ids if name in items]
        mark.rubric_start = self.rubric_start(question)
        for name in [*ids, DIRECTION]:
            doubt = ""
            if self.has_conflict(Key(name, question, "rubric")):
                mark.in_conflict, mark.keeps_total = True, False
                doubt = f"depends on the rubric, where {name} is in conflict"
            elif name != DIRECTION and name not in items:
                doubt = f"has the rubric item {name}, which was deleted"
            if not mark.changed:
                mark.changed = doubt
        if not mark.changed and self._rests_on_a_guessed_direction(mark, question):
            mark.in_conflict, mark.changed = True, GUESSED_DIRECTION
            mark.keeps_total = self.log.shown(direction_key(question), "mark").keeps_total

    def _rests_on_a_guessed_direction(self, mark: Mark, question: str) -> bool:
        """Tell whether an answer would have other points if the rubric went the other way."""
        if mark.typed or question not in self.written or not self.doubt(direction_key(question)):
            return False
        # Items that are worth the whole question give all or nothing, whichever way they count.
        return abs(sum(item.points for item in mark.rubric)) < self.points[question]

    def _doubt_of(self, entry: Entry, version: str) -> str:
        if entry.is_blank:
            return ""
        question = entry.key.question
        most, points = self.points.get(question), parse_number(entry.value)
        if most is not None and points is not None and points > most:
            return f"is more than the {number_text(most)} points that there are now"
        if is_same_work(entry.about, version):
            return entry.doubt
        return RESUBMITTED if question in (LATE, EXTENSION) else WORK_CHANGED

    def _describe_conflict(self, rivals: list[Entry]) -> str:
        if all(entry.doubt for entry in rivals):
            return rivals[0].doubt
        values = []
        for entry in rivals:
            text = repr(shortened(entry.text, 60)) if entry.text else "nothing"
            source = self.log.step(entry.step).source
            values.append(text if source == "pipegrade" else f"{text} ({source})")
        return f"has {rivals[0].column}s in conflict: {' or '.join(values)}"

    def _implied_directions(self, step: Step) -> list[Entry]:
        """The first item that has points says which way a rubric counts, unless a TA has."""
        changed: dict[str, dict[str, float]] = defaultdict(dict)
        said = set()
        for entry in step.entries:
            if entry.key.scope != "rubric" or entry.column != "mark":
                continue
            if entry.key.owner == DIRECTION:
                said.add(entry.key.question)
            else:
                changed[entry.key.question][entry.key.owner] = parse_number(entry.value) or 0
        implied = []
        for question, new_points in changed.items():
            if question not in said:
                points = {name: item.points for name, item in self.rubric(question).items()}
                implied += self._implied_direction(question, (points | new_points).values())
        return implied

    def _implied_direction(self, question: str, points: Iterable[float]) -> list[Entry]:
        key = direction_key(question)
        shown = self.log.shown(key, "mark")
        directions = [_direction_of(number) for number in points if number]
        is_said = shown.value and not shown.is_implied
        if is_said or not directions:
            return []
        entry = Entry(key=key, value=shown.value, is_implied=True)
        if not entry.value:
            entry.value = directions[0]
        goes_both_ways = len(set(directions)) > 1
        if goes_both_ways and question in self.written:
            entry.doubt = BOTH_WAYS
        if (entry.value, entry.doubt) == (shown.value, shown.doubt):
            return []
        return [entry.replacing(self.log.standing(key, "mark"))]


def _direction_of(points: float) -> str:
    return ADDS if points > 0 else DEDUCTS
