"""From what a TA does on the page to a step of the log."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

from pydantic import BaseModel

from pipegrade.marking.live import LiveGrades
from pipegrade.marking.undo import TYPING, last_gesture, reversal
from pipegrade.marks.cell_text import plain_comment
from pipegrade.marks.entries import COLUMNS, DIRECTION, SUBMISSION, WAIVED, Column, Key, Scope
from pipegrade.marks.log import Entry, Step

LONGEST_COMMENT = 5000
_GONE = "That is no longer there, so nothing was saved. The page now shows what there is."
_TOGGLES = ("switch", "choose", "drop")


class Refused(Exception):
    """The entry was not saved. The message says why."""


class Outdated(Refused):
    """The page showed something that has changed since."""


class PageEntry(BaseModel):
    action: Literal[
        "mark",
        "switch",
        "comment",
        "keep",
        "keep-all",
        "choose",
        "drop",
        "add-item",
        "delete-item",
        "undo",
    ]
    owners: list[str] = []
    """The handles of submissions or of students, or the id of a rubric item."""
    question: str = ""
    scope: Scope = "group"
    seen: int = 0
    """The last step of the log that the control showed."""
    value: str = ""
    comment: str = ""
    """The comment of a new rubric item, whose points are in `value`."""
    column: Column = "mark"
    rival: int = -1
    """With `column`, which of the entries in conflict to keep."""
    visit: str = ""
    """This is the same for as long as a field keeps the focus."""


@dataclass
class Saved:
    keys: list[Key]
    message: str = ""
    has_conflict: bool = False


def enter(live: LiveGrades, window: str, request: PageEntry) -> Saved:
    """Save the entry for all of its owners, or else raise Refused and save nothing."""
    with live.grades.lock:
        live.catch_up()
        if request.action == "undo":
            return _undo(live, window)
        request.seen = live.surely_seen(request.seen)
        step = _Editor(live, window, request).step()
        _refuse_to_remove_held_items(live, step.entries)
        entered = list(step.entries)
        live.enter(step)
        saved = Saved([entry.key for entry in entered])
        if any(live.grades.record.rivals(entry.key, entry.column) for entry in entered):
            saved.has_conflict = True
            saved.message = (
                "Someone else has meanwhile entered something different here. Both are saved, and "
                "the grade waits until one of you chooses."
            )
        return saved


def _undo(live: LiveGrades, window: str) -> Saved:
    log = live.grades.record.log
    steps = last_gesture(log, window)
    if not steps:
        raise Refused("There is nothing to undo in this window.")
    keys = [entry.key for entry in steps[0].entries]
    undo = Step(source="page", window=window, undoes=[step.number for step in steps])
    entries = reversal(log, steps)
    try:
        if entries is None:
            raise Refused("Someone else has changed that entry since.")
        _refuse_to_remove_held_items(live, entries)
    except Refused as refusal:
        live.enter(undo)
        return Saved(keys, f"Not undone. {refusal} Ctrl+Z now goes on to the entry before it.")
    undo.entries = entries
    live.enter(undo)
    return Saved(keys, f"Your last entry for {keys[0].question} is undone.")


def _refuse_to_remove_held_items(live: LiveGrades, entries: list[Entry]) -> None:
    log = live.grades.record.log
    marks = {entry.key: entry for entry in entries if entry.column == "mark"}
    for item, entry in marks.items():
        if item.scope != "rubric" or not entry.is_blank:
            continue
        for key in log.keys:
            after = marks.get(key) or log.shown(key, "mark")
            if key.question == item.question and item.owner in after.rubric:
                raise Refused("Some answers have this item. Take it from them first, or change it.")


def _continues(step: Step, gesture: list[Step]) -> bool:
    if not gesture or not step.gesture:
        return False
    return gesture[0].gesture == step.gesture


class _Editor:
    """Makes the step for one request."""

    def __init__(self, live: LiveGrades, window: str, request: PageEntry) -> None:
        self._live, self._window, self._request = live, window, request
        self._record, self._rules = live.grades.record, live.grades.rules
        self._log = self._record.log
        self._seen = request.seen

    def step(self) -> Step:
        request = self._request
        if request.question not in self._rules.questions or not request.owners:
            raise Outdated(_GONE)
        keys = [self._key(owner) for owner in request.owners]
        step = Step(source="page", window=self._window, gesture=self._gesture())
        last = last_gesture(self._log, self._window)
        if _continues(step, last):
            # A conflict that arose while the TA was typing is not settled by typing on.
            if request.visit:
                self._seen = last[0].view
            # The same key twice puts back all that the first press replaced.
            elif entries := reversal(self._log, last):
                step.entries = entries
        step.view = self._seen
        if not step.entries:
            step.entries = self._entries(keys)
        return step

    def _gesture(self) -> str:
        request = self._request
        if request.visit:
            return f"{TYPING} {request.visit}"
        if request.action not in _TOGGLES:
            return ""
        owners = f"{request.owners[0]}+{len(request.owners)}"
        return " ".join([request.scope, owners, request.question, request.value])

    def _key(self, owner: str) -> Key:
        request, live = self._request, self._live
        if request.scope == "rubric":
            if owner != DIRECTION:
                self._require_item(owner)
            return Key(owner, request.question, "rubric")
        if request.scope == "alone" and owner in live.people:
            key = Key(live.people[owner].student.id, request.question, "alone")
        elif request.scope == "group" and owner in live.hand_ins:
            key = Key(live.hand_ins[owner].id, request.question)
        else:
            raise Outdated(_GONE)
        has_changed = self._record.version(key, request.seen) != self._record.version(key)
        if has_changed and request.action != "comment":
            raise Outdated("This work has changed meanwhile, so nothing was saved. Look again.")
        return key

    def _entries(self, keys: list[Key]) -> list[Entry]:
        request = self._request
        if request.action == "add-item":
            item = self._new_item_key()
            made = [self._typed(item, request.value), self._comment(item, request.comment)]
            return [self._with_item(key, item.owner) for key in keys] + made
        if request.action == "delete-item":
            return [self._entry(key, column) for key in keys for column in COLUMNS]
        if request.action == "keep-all":
            return self._all_kept(keys)
        return [self._entry_for(key) for key in keys]

    def _all_kept(self, keys: list[Key]) -> list[Entry]:
        """Settle each conflict of these keys with the entry that is shown."""
        entries = []
        for key, column in product(keys, COLUMNS):
            if self._record.rivals(key, column, self._seen):
                shown = self._shown(key, column)
                entries.append(self._entry(key, column, shown.value, shown.rubric))
        if not entries:
            raise Outdated(_GONE)
        return entries

    def _entry_for(self, key: Key) -> Entry:
        action, value = self._request.action, self._request.value
        if action == "comment":
            return self._comment(key, value)
        if action == "keep":
            return self._kept(key)
        if action == "switch":
            return self._switched(key, value)
        if action == "choose":
            self._require_item(value)
            return self._with_item(key, value)
        if action == "drop":
            shown = self._shown(key)
            items = tuple(item for item in shown.rubric if item != value)
            return self._entry(key, "mark", shown.value, items)
        return self._typed(key, value)

    def _typed(self, key: Key, typed: str) -> Entry:
        if key.question == SUBMISSION and typed in self._live.hand_ins:
            typed = self._live.hand_ins[typed].id
        if key.scope == "rubric" and not typed.strip():
            raise Refused("A rubric item needs points, such as 1, 0 or -0.5.")
        return self._entry(key, "mark", self._checked(key, typed), self._shown(key).rubric)

    def _switched(self, key: Key, value: str) -> Entry:
        shown = self._shown(key)
        if shown.value != value or self._record.doubt(key):
            return self._typed(key, value)
        if value == WAIVED:
            # Taking a waiver back gives the days late that it replaced.
            for entry in reversed(self._log.history(key)):
                if entry.column == "mark" and entry.value != WAIVED and entry.about == shown.about:
                    return self._entry(key, "mark", entry.value)
        return self._entry(key, "mark", "", shown.rubric)

    def _kept(self, key: Key) -> Entry:
        """Confirm a flagged mark, or choose one of the entries in conflict."""
        column, rival = self._request.column, self._request.rival
        rivals = self._record.rivals(key, column, self._seen)
        kept = rivals[rival] if 0 <= rival < len(rivals) else self._shown(key, column)
        if column == "comment":
            return self._entry(key, column, kept.value)
        items = tuple(item for item in kept.rubric if item in self._record.rubric(key.question))
        return self._entry(key, column, self._checked(key, kept.value), items)

    def _with_item(self, key: Key, item: str) -> Entry:
        # A typed mark would hide the rubric's points.
        return self._entry(key, "mark", "", tuple(dict.fromkeys([*self._shown(key).rubric, item])))

    def _comment(self, key: Key, typed: str) -> Entry:
        comment = plain_comment(typed)
        if len(comment) > LONGEST_COMMENT:
            raise Refused(
                f"Not saved: a comment may have {LONGEST_COMMENT} characters. Shorten it."
            )
        return self._entry(key, "comment", comment)

    def _checked(self, key: Key, typed: str) -> str:
        try:
            value = self._rules.read(key, typed)
        except ValueError as problem:
            raise Refused(f"Not saved: {typed.strip()[:40]!r} {problem}.") from None
        if why := self._rules.why_no_effect(key, value):
            raise Refused(f"Not saved: {why}.")
        return value

    def _entry(
        self, key: Key, column: Column, value: str = "", rubric: tuple[str, ...] = ()
    ) -> Entry:
        entry = Entry(key=key, column=column, value=value, rubric=rubric)
        entry.is_solo = self._record.is_solo(key, self._request.seen)
        if column == "mark":
            entry.about = self._record.version(key)
        return entry.replacing(self._known(key, column))

    def _known(self, key: Key, column: Column) -> list[Entry]:
        """List the standing entries that this window showed, or made itself."""
        return [
            entry
            for entry in self._log.standing(key, column)
            if entry.step <= self._seen or self._log.step(entry.step).window == self._window
        ]

    def _shown(self, key: Key, column: Column = "mark") -> Entry:
        known = self._known(key, column)
        return known[-1] if known else self._log.shown(key, column, self._seen)

    def _require_item(self, item: str) -> None:
        if item not in self._record.rubric(self._request.question):
            raise Outdated(_GONE)

    def _new_item_key(self) -> Key:
        if not self._rules.has_rubric(self._request.question):
            raise Outdated(_GONE)
        numbers = [0]
        for key in [*self._log.keys, *self._live.grades.marks.sheet.rows]:
            if key.scope == "rubric" and key.owner[1:].isdecimal():
                numbers.append(int(key.owner[1:]))
        return Key(f"r{max(numbers) + 1}", self._request.question, "rubric")
