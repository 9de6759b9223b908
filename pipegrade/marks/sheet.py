"""`marks.csv`, the TA's file: we add rows and keep our own columns current, and nothing else.

A row's `ref` says whose row it is, whatever Excel does to the id beside it, and which version of
the answer the row showed.
"""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pipegrade.files import write_atomically
from pipegrade.intake.student import Student
from pipegrade.lab import Manifest
from pipegrade.marks.table import Row, Table, parse_table
from pipegrade.marks.text import folded, loose, number_text, parse_number, sheet_text, shortened

SHEET_NAME = "marks.csv"
TOTAL = "total"
ACCEPTED = "ok"
COLUMNS = ["student", "name", "question", "answer", "out_of", "mark", "comment", "changed", "ref"]
REQUIRED = ["student", "question", "mark"]
CHANGED = "since it was marked: check the mark, then empty this cell"
ANSWER_LIMIT = 2000

_REF = re.compile(r"v[0-9a-f]{8}/[^/]+/(?P<student>.+)", re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"(?:[\d.,e+\-/: ]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+")


@dataclass
class Mark:
    points: float | None = None
    comment: str = ""
    accepted: bool = False
    """On a `total` row: the TA has looked, and the score stands."""
    changed: bool = False
    """What was marked has changed since, and the TA hasn't confirmed the mark."""


class MarkSheet:
    def __init__(self, out: Path, lab: Manifest, students: list[Student]) -> None:
        self.path = out / SHEET_NAME
        self.warnings: list[str] = []
        self._limits = {question.name: question.points for question in lab.questions}
        self._limits[TOTAL] = round(sum(self._limits.values()), 4)
        self._ids = {folded(student.id): student.id for student in students}
        self._alike: dict[str, list[str]] = defaultdict(list)
        for student in students:
            self._alike[loose(student.id)].append(student.id)
        self._saved = self._read()
        self._table = self._parse()
        self._at = {name: self._column(name) for name in COLUMNS}
        self._rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
        self._marks: dict[tuple[str, str], Mark] = defaultdict(Mark)
        for row in self._table.body:
            self._take(row)
        self._look_for_workbook()

    def mark(
        self, student: Student, question: str, shown: str | None, basis: str = "", add: bool = False
    ) -> Mark:
        """The TA's entry, once its rows show the present answer.

        `shown` is what the TA marks, or None where it is unknown at present; a change in it or in
        `basis` flags the mark. With `add`, a row is made if there is none.
        """
        key = student.id, question
        if add and not self._rows[key]:
            self._rows[key].append(self._table.add_row())
            self._put(self._rows[key][0], student=student.id, question=question)
        mark = self._marks[key]
        for row in self._rows[key]:
            if shown is not None:
                self._refresh(row, student, question, shown, basis)
            mark.changed |= bool(self._get(row, "mark") and self._get(row, "changed"))
        return mark

    def save(self) -> None:
        if self._read() != self._saved:
            self.warnings.append(f"{SHEET_NAME} was saved meanwhile. Run the command again.")
        elif (content := self._table.to_bytes()) != self._saved:
            write_atomically(self.path.resolve(), content)

    def _read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _parse(self) -> Table:
        if self._saved is None:
            header = Row(1, list(COLUMNS), "\r\n")
            return Table(self.path, [header], header)
        return parse_table(self.path, self._saved, lambda labels: len({*labels} & {*REQUIRED}))

    def _column(self, name: str) -> int:
        table = self._table
        found = table.columns_named(name)
        if len(found) > 1 or (not found and name in REQUIRED):
            raise table.refusal(
                table.header,
                f"there must be one column named {name!r}, and there are {len(found)}. "
                f"The header should have: {', '.join(COLUMNS)}.",
            )
        if not found:
            found = [max(len(row.raw) for row in [table.header, *table.body])]
            table.put(table.header, found[0], name)
        return found[0]

    def _get(self, row: Row, column: str) -> str:
        return row[self._at[column]]

    def _put(self, row: Row, **values: str) -> None:
        for column, value in values.items():
            self._table.put(row, self._at[column], sheet_text(value))

    def _take(self, row: Row) -> None:
        student, asked = self._owner(row), self._get(row, "question")
        question = next((name for name in self._limits if folded(name) == folded(asked)), None)
        if folded(student) in self._ids and question:
            self._enter(row, student, question)
            self._rows[student, question].append(row)
        elif self._get(row, "mark") or self._get(row, "comment") or not self._get(row, "ref"):
            problem = (
                f"{asked!r} is none of {', '.join(self._limits)}"
                if folded(student) in self._ids
                else f"no submission has the id {student!r}"
            )
            self.warnings.append(f"{SHEET_NAME}, line {row.line} is kept but not used: {problem}.")

    def _owner(self, row: Row) -> str:
        typed = self._get(row, "student")
        alike = self._alike.get(loose(typed), [])
        if typed.startswith("0") and folded(typed) in self._ids:
            return self._ids[folded(typed)]
        # A copied row keeps its ref, so the ref loses to another id that was typed over it.
        if ref := _REF.fullmatch(self._get(row, "ref")):
            owner = ref["student"]
            if loose(typed) in ("", loose(owner)) or (not alike and _converted(owner, typed)):
                return self._ids.get(folded(owner), owner)
        if len(alike) > 1:
            raise self._table.refusal(
                row,
                f"{typed!r} may be student {' or '.join(alike)}, since spreadsheets drop leading "
                "zeros. Start the row as a copy of one of that student's rows, `ref` included.",
            )
        return alike[0] if alike else typed

    def _enter(self, row: Row, student: str, question: str) -> None:
        mark = self._marks[student, question]
        typed, comment = self._get(row, "mark"), self._get(row, "comment")
        if comment and comment not in mark.comment:
            mark.comment = f"{mark.comment}\n{comment}".strip()
        if question == TOTAL and folded(typed) == ACCEPTED:
            mark.accepted = True
        elif typed:
            points = self._points(row, student, question)
            if mark.points not in (None, points):
                first = next(old for old in self._rows[student, question] if self._get(old, "mark"))
                raise self._table.refusal(
                    row,
                    f"{student} gets {typed!r} for {question}, but {self._get(first, 'mark')!r} "
                    f"on line {first.line}. Keep one of them.",
                )
            mark.points = points

    def _points(self, row: Row, student: str, question: str) -> float:
        typed, limit = self._get(row, "mark"), self._limits[question]
        points, following = parse_number(typed), row[self._at["mark"] + 1]
        split = self._table.delimiter == "," and self._at["comment"] == self._at["mark"] + 1
        if split and typed.isdigit() and following.isdigit():
            raise self._table.refusal(
                row,
                f"'{typed},{following}' may be one mark, or a mark and a comment. "
                f"Write {typed}.{following}, or put the comment in words.",
            )
        if points is None or not 0 <= points <= limit:
            raise self._table.refusal(
                row,
                f"the mark {typed[:40]!r} for {student}, {question} is not a number from 0 to "
                f"{number_text(limit)}. Correct or empty it, and run the command again.",
            )
        return abs(points)

    def _refresh(self, row: Row, student: Student, question: str, shown: str, basis: str) -> None:
        content = " ".join(f"{shown} {basis}".split()).encode(errors="replace")
        place = f"{question}/{student.id}"
        ref, old_ref = f"v{hashlib.sha256(content).hexdigest()[:8]}/{place}", self._get(row, "ref")
        if folded(old_ref) != folded(ref):
            answer = shortened(shown, ANSWER_LIMIT)
            if old_ref:
                # Unless the row is a copy of one for another student or question.
                changed = folded(old_ref).partition("/")[2] == folded(place)
            else:
                changed = folded(self._get(row, "answer")) not in ("", folded(sheet_text(answer)))
            flag = CHANGED if changed and self._get(row, "mark") else ""
            self._put(row, name=student.name, answer=answer, changed=flag, ref=ref)
        if parse_number(self._get(row, "out_of")) != self._limits[question]:
            self._put(row, out_of=number_text(self._limits[question]))

    def _look_for_workbook(self) -> None:
        saved_at = self.path.stat().st_mtime if self._saved else 0
        for workbook in map(self.path.with_suffix, (".xlsx", ".ods", ".numbers")):
            if workbook.exists() and workbook.stat().st_mtime >= saved_at:
                self.warnings.append(f"{workbook.name} is not read. Save it as {SHEET_NAME}.")


def _converted(owner: str, typed: str) -> bool:
    """Whether a spreadsheet could have made `typed` of the id: 1.23E+15, 100000, 1-Mar."""
    if typed.isdigit() and owner.isdigit():
        # Excel keeps 15 digits.
        return len(owner) > 15 and typed[:14] == owner[:14]
    return all(_NUMBER_OR_DATE.fullmatch(folded(text)) for text in (owner, typed))
