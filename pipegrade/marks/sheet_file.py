"""The cells of `marks.csv` by column name, and writing it back as it was saved."""

import re
from pathlib import Path

from pipegrade.files import write_atomically
from pipegrade.marks.log import SHEET_NAME
from pipegrade.marks.table import Row, Table, parse_table
from pipegrade.text import folded

HEADER = ["student", "name", "question", "answer", "out_of", "mark", "comment", "changed", "ref"]
REQUIRED = ["student", "question", "mark"]
# These are added when a row first needs them.
OPTIONAL = ["for", "rubric"]
_REVISION = re.compile(r"revision ([0-9a-f-]{1,20})")


class SheetFile:
    def __init__(self, out: Path, name: str = SHEET_NAME) -> None:
        self.path = out / name
        self._saved = self._read()
        self.table = self._parse()
        self._at: dict[str, int] = {}
        for name in HEADER + OPTIONAL:
            self._find(name)
        self.saved_columns = set(self._at)
        """The columns that the file had. A column that was deleted says nothing of its cells."""
        self.is_edited = self._saved is None
        for name in HEADER:
            self._column(name)
        self.revision = ""
        """The last step of the log that the sheet showed, as a label of its header says."""
        for at, label in enumerate(self.table.header.cells):
            if match := _REVISION.fullmatch(folded(label)):
                self._at["revision"], self.revision = at, match[1]

    @property
    def is_outdated(self) -> bool:
        """Whether someone else has saved the sheet since it was read."""
        return self._read() != self._saved

    def get(self, row: Row, column: str) -> str:
        return row[self._at[column]] if column in self._at else ""

    def put(self, row: Row, cells: dict[str, str]) -> None:
        for column, value in cells.items():
            if value != self.get(row, column):
                self.table.put(row, self._column(column), value)
                self.is_edited = True

    def set_revision(self, revision: str) -> None:
        self.revision = revision
        self.put(self.table.header, {"revision": f"revision {revision}"})

    def fold_into(self, row: Row, duplicate: Row) -> None:
        """Remove a second row for the same thing. What it has in the TAs' own columns is kept."""
        ours = set(self._at.values())
        for column, note in enumerate(duplicate.cells):
            if note and column not in ours and note != row[column]:
                self.table.put(row, column, f"{row[column]}\n{note}".strip())
        self.table.rows.remove(duplicate)
        self.is_edited = True

    def may_be_split(self, row: Row) -> bool:
        """Tell whether a decimal comma may have pushed half of the mark into the comment."""
        are_next = self.table.delimiter == "," and self._at["comment"] == self._at["mark"] + 1
        return are_next and self.get(row, "mark").isdigit() and self.get(row, "comment").isdigit()

    def save(self) -> str:
        """Write the sheet. Returns why that wasn't possible, or else nothing."""
        content = self.table.to_bytes()
        try:
            write_atomically(self.path.resolve(), content, durable=True)
        except OSError as error:
            return (
                f"Every entry is saved, but {SHEET_NAME} can't be written, and may not show them "
                f"all: {error.strerror}. If a spreadsheet has it open, close that."
            )
        self._saved, self.is_edited = content, False
        return ""

    def unread_workbooks(self) -> list[str]:
        saved_at = self.path.stat().st_mtime if self._saved else 0
        workbooks = map(self.path.with_suffix, (".xlsx", ".ods", ".numbers"))
        return [w.name for w in workbooks if w.exists() and w.stat().st_mtime >= saved_at]

    def _read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _parse(self) -> Table:
        if self._saved is None:
            header = Row(1, list(HEADER), "\r\n")
            return Table(self.path, [header], header)
        return parse_table(self.path, self._saved, lambda labels: len({*labels} & {*REQUIRED}))

    def _find(self, name: str) -> None:
        found = self.table.columns_named(name)
        if len(found) > 1 or (not found and name in REQUIRED):
            raise self.table.refusal(
                self.table.header,
                f"there must be one column named {name!r}, and there are {len(found)}. "
                f"The header should have: {', '.join(HEADER)}.",
            )
        if found:
            self._at[name] = found[0]

    def _column(self, name: str) -> int:
        if name not in self._at:
            self._at[name], self.is_edited = self.table.add_column(name), True
        return self._at[name]
