"""A CSV file as someone saved it, which can be written back with only some cells changed.

The `csv` module forgets how each cell was quoted and each line ended, so cells are split here.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.text import encoding_of, folded

UNICODE = "utf-8-sig"
"""UTF-8 with a byte-order mark, by which Excel recognizes it."""
HEADER_WITHIN = 30
_QUOTED = r' *"[^"]*(?:""[^"]*)*" *'
_NOT_CSV = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")


@dataclass(eq=False, slots=True)
class Row:
    line: int
    raw: list[str]
    """The cells as the file has them, quotes included."""
    end: str

    def __getitem__(self, column: int) -> str:
        cell = self.raw[column].strip() if column < len(self.raw) else ""
        if cell.startswith('"') and re.fullmatch(_QUOTED, cell):
            return cell[1:-1].replace('""', '"').strip()
        return cell

    @property
    def cells(self) -> list[str]:
        return [self[column] for column in range(len(self.raw))]


@dataclass
class Table:
    path: Path
    rows: list[Row]
    header: Row
    delimiter: str = ","
    encoding: str = UNICODE

    @property
    def body(self) -> list[Row]:
        return [row for row in self.rows if row.line > self.header.line and any(row.cells)]

    @property
    def labels(self) -> str:
        return ", ".join(repr(label[:80]) for label in self.header.cells if label)

    def columns_named(self, *names: str) -> list[int]:
        return [at for at, label in enumerate(self.header.cells) if folded(label) in names]

    def refusal(self, row: Row, problem: str) -> UserError:
        return UserError(f"{self.path}, line {row.line}: {problem}")

    def _is_quoted(self, raw: str) -> bool:
        """An empty cell follows the header, if that is all in quotes."""
        if raw:
            return raw.startswith('"')
        return all(cell.startswith('"') for cell in self.header.raw if cell)

    def put(self, row: Row, column: int, value: str) -> None:
        row.raw += [""] * (max(column + 1, len(self.header.raw)) - len(row.raw))
        has_special = not set(value).isdisjoint(f'{self.delimiter}"\r\n')
        if has_special or self._is_quoted(row.raw[column]):
            value = '"' + value.replace('"', '""') + '"'
        row.raw[column] = value
        if not value.isascii() and not self.encoding.lower().startswith("utf"):
            self.encoding = UNICODE

    def add_column(self, label: str) -> int:
        column = max(len(row.raw) for row in [self.header, *self.body])
        for row in [self.header, *self.body]:
            self.put(row, column, label if row is self.header else "")
        return column

    def add_row(self) -> Row:
        last = self.rows[-1]
        last.end = last.end or self.header.end or "\r\n"
        self.rows.append(Row(last.line + 1, [""] * len(self.header.raw), last.end))
        return self.rows[-1]

    def without(self, columns: set[int], lines: set[int]) -> "Table":
        rows = []
        for row in self.rows:
            if row.line in lines:
                continue
            kept = [cell for at, cell in enumerate(row.raw) if at not in columns]
            rows.append(replace(row, raw=kept))
        return replace(self, rows=rows)

    def to_bytes(self) -> bytes:
        text = "".join(self.delimiter.join(row.raw) + row.end for row in self.rows)
        return text.encode(self.encoding)


def parse_table(path: Path, data: bytes, likeness: Callable[[list[str]], int]) -> Table:
    """The header is the row, under any delimiter, with most `likeness` and then most labels."""
    encoding = encoding_of(data)
    text = data.decode(encoding, "replace")
    if data.startswith(_NOT_CSV) or text.count("\ufffd") > data.count("\ufffd".encode()):
        raise UserError(f"{path} is not a CSV file. In your spreadsheet, save it as CSV UTF-8.")

    def merit(candidate: tuple[str, Row]) -> tuple[int, int]:
        labels = [folded(cell) for cell in candidate[1].cells if cell]
        return likeness(labels), len(labels)

    tops = _first_rows_by_each_delimiter(text)
    if not any(any(row.cells) for _, row in tops):
        raise UserError(f"{path} is empty. Put back a copy of it that has its rows.")
    delimiter, header = max(tops, key=merit)
    rows = list(_split(text, delimiter))
    table = Table(
        path, rows, next(row for row in rows if row.line == header.line), delimiter, encoding
    )
    if merit((delimiter, header))[0]:
        _check_rows(table)
    return table


def _first_rows_by_each_delimiter(text: str) -> list[tuple[str, Row]]:
    rows = []
    for delimiter in ",;\t":
        for row in islice(_split(text, delimiter), HEADER_WITHIN):
            rows.append((delimiter, row))
    return rows


def _split(text: str, delimiter: str) -> Iterator[Row]:
    cell = re.compile(rf"({_QUOTED}|[^{delimiter}\r\n]*)({delimiter}|\r\n|\r|\n|\Z)")
    line, raw = 1, []
    for match in cell.finditer(text):
        raw.append(match[1])
        if match[2] != delimiter:
            if raw != [""] or match[2]:
                yield Row(line, raw, match[2])
            line += 1 + len(re.findall(r"\r\n|\r|\n", "".join(raw)))
            raw = []


def _check_rows(table: Table) -> None:
    """Cells that have slipped into the wrong column would be read as something else."""
    width = len(table.header.raw)
    for row in table.body:
        for cell in map(str.strip, row.raw):
            if cell.startswith('"') and cell.count('"') % 2:
                raise table.refusal(row, f"the quote in {cell[:40]!r} is never closed. Close it.")
        if surplus := [cell for cell in row.cells[width:] if cell]:
            raise table.refusal(
                row,
                f"{surplus[0][:40]!r} lies beyond the last column. "
                f"A value that holds {table.delimiter!r} must be in double quotes.",
            )
