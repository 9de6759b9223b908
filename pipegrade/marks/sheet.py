"""`marks.csv` is a view of the log, with a row for each key. `sheet_changes` reads a saved one.

The TAs' own columns, their order of rows and their way of saving the file are kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pipegrade.marks.cell_text import (
    comment_cell,
    escape_formulas,
    is_same_comment,
    loose,
    number_text,
    parse_number,
    sheet_text,
    unescape_formulas,
)
from pipegrade.marks.entries import SUBMISSION, Key
from pipegrade.marks.entry_rules import EntryRules
from pipegrade.marks.groups import HandIn
from pipegrade.marks.log import SHEET_NAME
from pipegrade.marks.mark_record import Record
from pipegrade.marks.owners import Ref
from pipegrade.marks.sheet_file import SheetFile
from pipegrade.marks.table import Row
from pipegrade.text import folded

REFUSED = "Refused: "
"""This starts a `changed` cell that tells of a mark which was not taken."""
ENTERED = ("mark", "comment", "rubric", "changed")
"""The columns that a TA fills in."""


class MarkSheet:
    def __init__(self, file: SheetFile, record: Record, rules: EntryRules) -> None:
        self.file = file
        self.record, self.rules = record, rules
        self.view = record.log.number_of(self.file.revision)
        """The last step that the saved sheet showed. It is 0 where that is unknown."""
        self.rows: dict[Key, list[Row]] = {}
        self.refusals: dict[Key, str] = {}
        """Why the mark that was saved for a key is not taken."""
        self._unread: dict[str, list[str]] = defaultdict(list)
        self._questions = {folded(name): name for name in rules.questions}
        self._warnings = [
            f"{name} is not read. Save it as {SHEET_NAME}." for name in self.file.unread_workbooks()
        ]
        for row in self.file.table.body:
            if key := self._key_of(row):
                self.rows.setdefault(key, []).append(row)

    @property
    def warnings(self) -> list[str]:
        refused = [
            f"{SHEET_NAME}: for {key.owner}, {key.question}, {why}"
            for key, why in self.refusals.items()
        ]
        return self._warnings + refused

    def unread_rows(self, submission: str, student: str) -> list[str]:
        """Say what is wrong with each row that a TA added for them, but for no known question."""
        owners = dict.fromkeys([submission, student])
        return [problem for owner in owners for problem in self._unread.get(owner, [])]

    def own_ref(self, key: Key, row: Row) -> Ref | None:
        """Give a row's `ref`, unless it has none or was copied from the row of something else."""
        ref = Ref.parse(self.file.get(row, "ref"))
        hand_in = self.rules.owners.hand_ins.get(ref.owner)
        owners = {folded(ref.owner), folded(hand_in.id) if hand_in else ""}
        return ref if ref.question == key.question and folded(key.owner) in owners else None

    def view_of(self, key: Key) -> int:
        """Give the last step that a key's row showed. It may have been pasted from another copy."""
        for row in self.rows.get(key, []):
            if ref := self.own_ref(key, row):
                return self.record.log.number_of(ref.revision)
        return self.view

    def cell(self, key: Key, column: str) -> str:
        """Read one column for a key, which may have several rows."""
        cells = (self.file.get(row, column) for row in self.rows.get(key, []))
        return "\n".join(dict.fromkeys(filter(None, cells)))

    def items(self, key: Key) -> tuple[str, ...]:
        return tuple(dict.fromkeys(re.findall(r"[^\s,;]+", folded(self.cell(key, "rubric")))))

    def row(self, key: Key) -> Row:
        """Give a key's row, which is added if it has none."""
        if key not in self.rows:
            self.rows[key] = [self.file.table.add_row()]
            cells = {"student": escape_formulas(key.owner), "question": key.question}
            self.file.put(self.rows[key][0], cells)
        return self.rows[key][0]

    def show(self, key: Key, answer: str | None) -> None:
        """Bring a key's row up to date. Without an `answer`, that cell stays as it is."""
        row = self.row(key)
        while len(self.rows[key]) > 1:
            self.file.fold_into(row, self.rows[key].pop())
        cells = self._entered_cells(key, row) | self._describing_cells(key, row)
        if answer is not None:
            cells["answer"] = answer
        self.file.put(row, cells)

    @contextmanager
    def naming(self, row: Row) -> Iterator[None]:
        """Turn a ValueError into a refusal of the whole sheet that names the row's line."""
        try:
            yield
        except ValueError as problem:
            raise self.file.table.refusal(
                row, f"{problem} Correct that, and save the file."
            ) from None

    def _entered_cells(self, key: Key, row: Row) -> dict[str, str]:
        """A cell that means what the log says stays as the TA spelt it."""
        entry = self.record.log.shown(key, "mark")
        comment = self.record.log.shown(key, "comment").value
        cells = {"changed": ""}
        if not self._means(key, self.file.get(row, "mark"), entry.value):
            cells["mark"] = self._mark_cell(key, entry.value)
        if set(self.items(key)) != set(entry.rubric):
            cells["rubric"] = escape_formulas(" ".join(entry.rubric))
        if not is_same_comment(self.file.get(row, "comment"), comment):
            cells["comment"] = comment_cell(comment)
        if key in self.refusals:
            cells["changed"] = sheet_text(REFUSED + self.refusals[key])
        if doubt := self.record.doubt(key):
            cells["changed"] = sheet_text(f"It {doubt}. Check the row, then empty this cell.")
        return cells

    def _means(self, key: Key, cell: str, value: str) -> bool:
        if cell == value:
            return True
        with suppress(ValueError):
            return self.rules.read(key, unescape_formulas(cell)) == value
        return False

    def _mark_cell(self, key: Key, value: str) -> str:
        if key.question == SUBMISSION or parse_number(value) is None:
            return escape_formulas(value)
        # Where semicolons separate the cells, a spreadsheet takes 1.5 for the 1st of May.
        return value.replace(".", ",") if self.file.table.delimiter == ";" else value

    def _describing_cells(self, key: Key, row: Row) -> dict[str, str]:
        ref = Ref(self._last_revision(key), key.question, key.owner)
        cells = {"ref": ref.cell}
        old_owner = Ref.parse(self.file.get(row, "ref")).owner
        if old_owner != key.owner and loose(self.file.get(row, "student")) != loose(key.owner):
            cells["student"] = escape_formulas(key.owner)
        if key.scope != "group" or self.rules.owners.hand_ins[key.owner].is_shared:
            cells["for"] = key.scope
        else:
            cells["for"] = ""
        if key.scope == "rubric":
            return cells
        cells["name"] = sheet_text(self.rules.owners.name(key))
        most = self.rules.points.get(key.question)
        if most is not None and parse_number(self.file.get(row, "out_of")) != most:
            cells["out_of"] = number_text(most)
        return cells

    def _last_revision(self, key: Key) -> str:
        log = self.record.log
        numbers = [entry.step for entry in log.history(key)]
        work = log.work(key.owner)
        if work:
            numbers += map(log.last_change_of_work, (key.owner, work.counted))
        return log.step(max(numbers, default=1)).revision

    def _key_of(self, row: Row) -> Key | None:
        typed, ref = self.file.get(row, "student"), self.file.get(row, "ref")
        asked, said = self.file.get(row, "question"), folded(self.file.get(row, "for"))
        question = self._questions.get(folded(asked))
        name = question or asked
        with self.naming(row):
            if said not in ("", "group", "alone", "rubric"):
                raise ValueError(f"`for` is {said!r}. Write group, alone or rubric, or empty it.")
            if said == "rubric":
                key: Key | None = self._key_of_item(typed, name)
            else:
                owners = self.rules.owners
                key = owners.key(typed, Ref.parse(ref), name, said, self.was_shared)
        if key and question:
            return key
        if not ref or any(self.file.get(row, column) for column in ENTERED):
            problem = f"no student or group has the id {typed!r}"
            if key:
                problem = f"{asked!r} is none of {', '.join(self.rules.questions)}"
                self._note_unread(key, row, problem)
            self._warnings.append(f"{SHEET_NAME}, line {row.line} is kept but not used: {problem}.")
        return None

    def _note_unread(self, key: Key, row: Row, problem: str) -> None:
        """A mark under a misspelt question holds the grade, unlike one for a removed question."""
        has_mark = bool(self.file.get(row, "mark"))
        if has_mark and key.scope != "rubric" and not self.own_ref(key, row):
            self._unread[key.owner].append(
                f"In {SHEET_NAME}, line {row.line}, {problem}. Correct that row, or delete it."
            )

    def _key_of_item(self, typed: str, question: str) -> Key:
        if question in self.rules.questions and not self.rules.has_rubric(question):
            raise ValueError(f"`{question}` has no rubric.")
        if not re.fullmatch(r"[^\s,;]+", folded(typed)):
            raise ValueError("a rubric item needs an id of one word under `student`, such as r1.")
        return Key(folded(typed), question, "rubric")

    def was_shared(self, hand_in: HandIn) -> bool:
        """Tell whether the saved sheet showed a submission as a group's."""
        work = self.record.log.work(hand_in.id, self.view)
        return work.is_shared if work else hand_in.is_shared
