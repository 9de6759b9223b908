"""Reading a saved mark sheet: its entries are the cells that differ from the view that it was.

They replace only what that view showed, so an old copy undoes nothing that was entered since.
"""

from pipegrade.marks.cell_text import (
    comment_from_cell,
    is_same_comment,
    plain_comment,
    unescape_formulas,
)
from pipegrade.marks.earlier_saves import Cells, without_earlier_saves
from pipegrade.marks.entries import COLUMNS, DIRECTION, EXTENSION, Key
from pipegrade.marks.log import Entry, Step
from pipegrade.marks.sheet import REFUSED, MarkSheet
from pipegrade.marks.table import Row
from pipegrade.marks.upgrade import as_of_older_sheet
from pipegrade.marks.versions import ANY_VERSION


class SheetChanges:
    def __init__(self, sheet: MarkSheet) -> None:
        self._sheet, self._file = sheet, sheet.file
        self._record, self._log, self._rules = sheet.record, sheet.record.log, sheet.rules
        self._renamed: dict[Key, str] = {}

    def step(self) -> Step:
        """Give the entries that the log lacks. A cell that can't be read raises a UserError."""
        return without_earlier_saves(self._changes(), self._sheet)

    def typed_and_unread(self) -> list[Entry]:
        """List the cells that differ from the view, and that no step since then has had."""
        unread = []
        for (key, column), entry in self._changes().items():
            history = self._log.history(key)
            since = [old for old in history if old.column == column and old.step > self._sheet.view]
            if not any(map(entry.says_the_same, since)):
                unread.append(entry)
        return unread

    def _changes(self) -> Cells:
        self._rename_new_items()
        changes: Cells = {}
        for key in self._sheet.rows:
            for entry in self._changes_of(key):
                changes[key, entry.column] = entry
        for entry in self._deletions():
            changes[entry.key, entry.column] = entry
        return changes

    def _rename_new_items(self) -> None:
        """A new rubric item gets another id if the page has meanwhile given its id to another."""
        view = self._sheet.view
        for key in list(self._sheet.rows):
            history = self._log.history(key)
            if not view or key.scope != "rubric" or key.owner == DIRECTION or not history:
                continue
            first = self._log.step(history[0].step)
            is_new_here = self._sheet.view_of(key) == view < first.number
            was_saved_before = first.source == "marks.csv" and first.view == view
            if is_new_here and not was_saved_before:
                name = self._renamed[key] = f"{key.owner}-{view}"
                self._sheet.rows[key._replace(owner=name)] = self._sheet.rows.pop(key)

    def _changes_of(self, key: Key) -> list[Entry]:
        view, note = self._sheet.view_of(key), self._sheet.cell(key, "changed")
        is_confirmed = self._is_confirmed(key, view)
        entries = []
        mark = self._read_mark(key, view, is_confirmed)
        if mark and self._is_taken(mark, view):
            entries.append(mark)
        elif not mark and note.startswith(REFUSED):
            self._sheet.refusals[key] = unescape_formulas(note.removeprefix(REFUSED))
        comment = self._read_comment(key, view, is_confirmed)
        if comment:
            entries.append(comment)
        return [self._as_of(entry, view) for entry in entries]

    def _is_confirmed(self, key: Key, view: int) -> bool:
        """Tell whether a TA has emptied the `changed` cell of a row that was flagged."""
        if self._sheet.cell(key, "changed") or "changed" not in self._file.saved_columns:
            return False
        return bool(self._record.doubt(key, view))

    def _read_mark(self, key: Key, view: int, is_confirmed: bool) -> Entry | None:
        shown, rows = self._log.shown(key, "mark", view), self._sheet.rows[key]
        entry = Entry(key=key, rubric=shown.rubric)
        if "rubric" in self._file.saved_columns:
            entry.rubric = self._items(key)
        first: Row | None = None
        for row in rows:
            typed = unescape_formulas(self._file.get(row, "mark"))
            if not typed:
                continue
            with self._sheet.naming(row):
                is_as_shown = typed == shown.value and not is_confirmed
                value = typed if is_as_shown else self._read_typed(key, row, typed)
                if first and value != entry.value:
                    raise ValueError(
                        f"{key.owner} gets {typed!r} for {key.question}, but {entry.value!r} on "
                        f"line {first.line}. Keep one of them, or write 'alone' under `for` "
                        "in a row that is for one member of a group."
                    )
            first, entry.value = row, value
        if entry.says_the_same(shown) and not is_confirmed:
            return None
        with self._sheet.naming(rows[-1]):
            self._check_items(entry)
        return entry

    def _read_typed(self, key: Key, row: Row, typed: str) -> str:
        if self._file.may_be_split(row):
            comment = self._file.get(row, "comment")
            raise ValueError(
                f"'{typed},{comment}' may be one mark, or a mark and a comment. "
                f"Write {typed}.{comment}, or put the comment in words."
            )
        try:
            return self._rules.read(key, typed)
        except ValueError as problem:
            whose = f"{key.owner}, {key.question}"
            raise ValueError(f"the mark {typed[:40]!r} for {whose} {problem}.") from None

    def _items(self, key: Key) -> tuple[str, ...]:
        names = self._sheet.items(key)
        return tuple(self._renamed.get(Key(name, key.question, "rubric"), name) for name in names)

    def _check_items(self, entry: Entry) -> None:
        question = entry.key.question
        if entry.rubric and entry.key.scope == "rubric":
            raise ValueError("a rubric item can't have items. Empty its `rubric` cell.")
        for name in entry.rubric:
            item = Key(name, question, "rubric")
            is_in_sheet = any(self._sheet.cell(item, column) for column in COLUMNS)
            if name == DIRECTION or not (is_in_sheet or name in self._record.rubric(question)):
                raise ValueError(f"{question} has no rubric item {name!r}.")

    def _read_comment(self, key: Key, view: int, is_confirmed: bool) -> Entry | None:
        shown = self._log.shown(key, "comment", view).value
        cell = self._sheet.cell(key, "comment")
        if "comment" in self._file.saved_columns and not is_same_comment(cell, shown):
            return Entry(key=key, column="comment", value=plain_comment(comment_from_cell(cell)))
        if is_confirmed and self._record.rivals(key, "comment", view):
            return Entry(key=key, column="comment", value=shown)
        return None

    def _is_taken(self, entry: Entry, view: int) -> bool:
        """Refuse a mark that can have no effect. The rest of the sheet is still read."""
        # In a sheet of unknown age, an `ok` or a waiver may have had its effect.
        if not view and entry.key.question != EXTENSION:
            return True
        if not self._log.steps:  # The upgrade asks a person.
            return True
        why = self._rules.why_no_effect(entry.key, entry.value)
        if why:
            self._sheet.refusals[entry.key] = f"{entry.value!r} was not taken: {why}."
        return not why

    def _as_of(self, entry: Entry, view: int) -> Entry:
        """Tie an entry to the work that its row showed, and to the entries that it showed."""
        key = entry.key
        if key.scope == "group":
            is_shared = self._sheet.was_shared(self._rules.owners.hand_ins[key.owner])
            entry.is_solo = not is_shared and not self._sheet.cell(key, "for")
        if key.scope != "rubric" and entry.column == "mark":
            is_known = self._log.work(key.owner, view) is not None
            entry.about = self._record.version(key, view) if is_known else ANY_VERSION
        if not view:
            return as_of_older_sheet(entry, self._sheet)
        if entry.column == "mark" and self._hides_unseen_mark(key):
            entry.doubt = "replaces a mark for the whole group, which the sheet didn't show yet"
        return entry.replacing(self._log.standing(key, entry.column, view))

    def _hides_unseen_mark(self, key: Key) -> bool:
        work = self._log.work(key.owner)
        if key.scope != "alone" or work is None:
            return False
        shared = self._log.shown(Key(work.counted, key.question), "mark")
        return not shared.is_blank and 0 < self._sheet.view < shared.step

    def _deletions(self) -> list[Entry]:
        """Empty the cells of deleted rows. An excerpt, such as one TA's share, deletes nothing."""
        view, entries = self._sheet.view, []
        for key in self._log.keys:
            if key in self._sheet.rows or not self._was_listed(key, view):
                continue
            for column in COLUMNS:
                standing = self._log.standing(key, column, view)
                if not all(entry.is_blank for entry in standing):
                    entries.append(Entry(key=key, column=column).replacing(standing))
        return [] if entries and self._is_an_excerpt() else entries

    def _is_an_excerpt(self) -> bool:
        """Tell whether the sheet lacks the rows of several written answers that its view had."""
        lacking = set()
        for student in self._rules.owners.people:
            own = self._log.work(student, self._sheet.view)
            counted = self._log.work(own.counted, self._sheet.view) if own else None
            if own is None or counted is None:
                continue
            for question in self._record.written & counted.versions.keys():
                lacking.add(Key(own.counted, question))
        return len(lacking - self._sheet.rows.keys()) > 1

    def _was_listed(self, key: Key, view: int) -> bool:
        if key.question not in self._rules.questions or not self._rules.owners.knows(key):
            return False
        work = self._log.work(key.owner, view)
        return key.scope == "rubric" or bool(work and (work.versions or work.counted))
