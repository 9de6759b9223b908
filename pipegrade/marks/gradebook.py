"""Filling one column of the gradebook that an instructor exported."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marks.cell_text import number_text, parse_number
from pipegrade.marks.entries import LATE
from pipegrade.marks.exports import CANVAS, can_be_imported, columns_with_grades, exporter_of
from pipegrade.marks.folder import STUDENTS
from pipegrade.marks.grades import StudentGrade
from pipegrade.marks.log import SHEET_NAME
from pipegrade.marks.matching import (
    ID_LABEL,
    Matches,
    id_columns,
    is_only_listed,
    match_rows,
    participant_number,
)
from pipegrade.marks.table import Row, Table, parse_table
from pipegrade.text import folded

# What Canvas, Blackboard and Brightspace add to a column's name.
_SUFFIX = re.compile(r" ?(\(\d+\)|\[[^\[\]]*\] ?\|\d+|(points grade ?)?<[^<>]*>|points grade)$")
_BRIGHTSPACE_POINTS = re.compile(r"<[^<>]*Max ?Points: ?(\d[\d.,]*)[^<>]*>$", re.IGNORECASE)
_BLACKBOARD_POINTS = re.compile(r"\[[^\[\]]*: ?\D*(\d[\d.,]*)[^\[\]]*\] ?\|\d+$")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
POINTS_ROW = "points possible"
EXCUSED = ("ex", "excused", "exempt")

UNMATCHED = "Unmatched: handed in, but no row is clearly theirs"
TWO_UPLOADS = "May have handed in twice: left as they were"
PENDING = "Pending: left as they were"
SCORELESS = "No score: left as they were"
MISSING = "Missing: in the gradebook, but no submission"
KEPT = "Excused in the gradebook: left as they were"
PARTIAL = "Filled with their points so far"
REVIEW = "Filled with their points so far, but a person must still look"
PENALIZED = "Filled with a late penalty"
REPLACED = "Filled in place of another value"
NEEDING_A_PERSON = [UNMATCHED, TWO_UPLOADS, PENDING, SCORELESS, REVIEW]
HEADINGS = [*NEEDING_A_PERSON, MISSING, KEPT, PARTIAL, PENALIZED, REPLACED]


@dataclass
class Outcome:
    matched_by: list[str]
    filled: int = 0
    lists: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Lines under each of HEADINGS."""


class Gradebook:
    def __init__(self, path: Path, column: str, system: str, id_column: str | None) -> None:
        def likeness(labels: list[str]) -> int:
            has_ids = any(ID_LABEL.fullmatch(label) for label in labels)
            return (len(labels) > 1) * (has_ids + 2 * bool(_fitting(labels, column)))

        self.table = table = parse_table(path, path.read_bytes(), likeness)
        self._system, self._ids_given = system, id_column is not None
        self._is_by_name = system == "brightspace" and not self._ids_given
        self.column = _find_column(table, column)
        self.label = table.header[self.column]
        self._ids = [_find_column(table, id_column)] if id_column else id_columns(table, system)
        self._exporter = exporter_of(table, system)
        self._left_out = columns_with_grades(table, self._exporter) - {self.column, *self._ids}
        self._lines_left_out: set[int] = set()
        self._points_row = _find_points_row(table, self._exporter, self.column)
        if not self._takes_grades():
            raise UserError(f"{self.label!r} is not a column for grades. {_listing(table)}")

    def _takes_grades(self) -> bool:
        if self.column in self._ids:
            return False
        return self._points_row is None or folded(self._points_row[self.column]) != "(read only)"

    @property
    def points(self) -> float | None:
        """What the column is out of, where the export says so plainly."""
        said = self._said_points()
        if len(said) != 1:
            return None
        [text] = said
        return None if _THOUSANDS.fullmatch(text) else parse_number(text)

    def _said_points(self) -> set[str]:
        if self._points_row:
            return {self._points_row[self.column]}
        for pattern in (_BLACKBOARD_POINTS, _BRIGHTSPACE_POINTS):
            in_label = pattern.search(self.label)
            if in_label:
                return {in_label[1]}
        columns, rows = self.table.columns_named("maximum grade"), self.table.body
        if self._system == "moodle":
            # In any language, Moodle's Maximum Grade follows Grade.
            columns = columns or [self.column + 1]
            rows = list(filter(self._is_a_participants, rows)) or rows
        return {folded(row[at]) for at in columns for row in rows} - {""}

    def _is_a_participants(self, row: Row) -> bool:
        return any(participant_number(row[at]) for at in self._ids)

    def fill(self, grades: list[StudentGrade], factor: float | None, partial: bool) -> Outcome:
        table, students = self.table, [grade.student for grade in grades]
        if not (self._ids or self._is_by_name or any(map(is_only_listed, students))):
            raise self._no_ids()
        matches = match_rows(table, self._ids, students, self._system, self._ids_given)
        outcome = Outcome([table.header[column] for column in matches.columns])
        if not matches.claimed:
            raise self._no_rows(students, outcome.matched_by)
        decimal_mark = self._decimal_mark()
        filled_lines = set()
        for grade in grades:
            who = f"{grade.student.id} {grade.student.name}".strip()
            remarks = self._reason_to_leave(grade, matches, partial)
            if not remarks:
                row = matches.rows[grade.student.id]
                remarks = self._put(row, grade, factor, decimal_mark)
                filled_lines.add(row.line)
                outcome.filled += 1
            for heading, remark in remarks.items():
                outcome.lists[heading].append(f"{who}: {remark}")
        outcome.lists[MISSING] = self._unclaimed(matches)
        self._leave_alone([row for row in self._people() if row.line not in filled_lines])
        return outcome

    def _leave_alone(self, rows: list[Row]) -> None:
        """Make sure that an upload changes nothing for these rows, whatever the LMS has by then."""
        if can_be_imported(self.table, self._exporter):
            self._lines_left_out = {row.line for row in rows}
        elif self._system == "moodle":
            for row in filter(self._is_a_participants, rows):
                if row[self.column]:
                    self.table.put(row, self.column, "")

    def _reason_to_leave(
        self, grade: StudentGrade, matches: Matches, partial: bool
    ) -> dict[str, str]:
        student = grade.student.id
        if student not in matches.rows:
            no_row = "no row has this name" if self._is_by_name else "no row has this id"
            return {UNMATCHED: matches.ambiguities.get(student, no_row)}
        cell = matches.rows[student][self.column]
        if folded(cell) in EXCUSED:
            return {KEPT: cell}
        if student in matches.strays:
            return {TWO_UPLOADS: _stray_advice(student, matches.strays[student])}
        if grade.so_far is None:
            advice = f"{grade.status}. Grade a new file, or enter a total."
            return {SCORELESS: grade.ambiguity or advice}
        if grade.waiting_for and (grade.is_held or not partial):
            return {PENDING: _waiting_for(grade)}
        return {}

    def to_bytes(self) -> bytes:
        return self.table.without(self._left_out, self._lines_left_out).to_bytes()

    def upload_advice(self, outcome: Outcome) -> list[str]:
        """Say what the TA must know so that the LMS takes the grades as they are."""
        advice = []
        if self._left_out:
            advice.append(
                f"Other assignments' columns are left out, so {self._exporter} keeps their grades."
            )
        if self._lines_left_out:
            advice.append(
                f"Those who got no grade here have no row, so {self._exporter} keeps what they "
                "have. Next time, give the whole export again."
            )
        if outcome.lists[PENALIZED] and (self._exporter == CANVAS or self._system == "canvas"):
            advice.append(
                "These grades have the late penalty taken off. If the course has a late policy in "
                "Canvas, it would deduct again: then run this with --late-penalty 0."
            )
        if self._system == "moodle":
            advice.append("Upload this before the feedback, or Moodle skips its rows.")
        if self._system == "moodle" and not self.table.columns_named("identifier"):
            advice.append(
                "When you upload it, tick the box that allows updating records that were modified "
                "more recently in Moodle (`ignoremodified`). In any language but English, Moodle "
                "otherwise skips everyone who has a grade or a feedback file already."
            )
        return advice

    def _people(self) -> list[Row]:
        named = [row for row in self.table.body if any(row[at] for at in [0, *self._ids])]
        return [row for row in named if row is not self._points_row]

    def _unclaimed(self, matches: Matches) -> list[str]:
        lines = []
        for row in self._people():
            if row.line not in matches.claimed:
                shown = dict.fromkeys(row[at] for at in sorted({0, 1, *matches.columns}))
                lines.append(f"line {row.line}: {', '.join(filter(None, shown))}")
        return lines

    def _no_rows(self, students: list[Student], labels: list[str]) -> UserError:
        if self._is_by_name:
            return UserError(
                f"No row of {self.table.path} has the name of a student (such as "
                f"{students[0].name or students[0].id}), and Brightspace's download has no id that "
                "its gradebook has. Export the grades with Last Name and First Name."
            )
        return UserError(
            f"No row of {self.table.path} has the id of a student (such as "
            f"{', '.join(student.id for student in students[:3])}) under "
            f"{' or '.join(labels) or 'any label'}. Check that it is this "
            "class's gradebook, or name the column of ids with --id-column. "
            "If the work was done in groups, give --groups."
        )

    def _no_ids(self) -> UserError:
        if self._system == "moodle":
            return UserError(
                f"{self.table.path} has no Identifier column. A Moodle download's numbers are "
                "found only in the assignment's grading worksheet: download that."
            )
        return UserError(
            f"{self.table.path} has no column of ids, logins or e-mail addresses that is plainly "
            f"labelled. Name one with --id-column. {_listing(self.table)}"
        )

    def _put(
        self, row: Row, grade: StudentGrade, factor: float | None, decimal_mark: str
    ) -> dict[str, str]:
        assert grade.so_far is not None
        points = grade.so_far if factor is None else _rounded(grade.so_far * factor)
        old, new = row[self.column], number_text(points).replace(".", decimal_mark)
        remarks = {
            (PARTIAL if grade.settled else REVIEW): _waiting_for(grade),
            PENALIZED: _penalty(grade),
        }
        if parse_number(old) != points:
            self.table.put(row, self.column, new)
            remarks[REPLACED] = f"{old} became {new}" if old.strip("-") else ""
        return {heading: remark for heading, remark in remarks.items() if remark}

    def _decimal_mark(self) -> str:
        """The column's own, else the other cells', else the one that goes with the delimiter."""
        own = [row[self.column] for row in self.table.body]
        for cells in (own, [cell for row in self.table.body for cell in row.cells]):
            if marks := _decimal_marks_in(cells):
                return max(".,", key=marks.count)
        return "," if self.table.delimiter == ";" else "."


def _stray_advice(student: str, stray: str) -> str:
    return (
        f"`{stray}` has no row, and may be their work. If it is the one that counts, grade it "
        f"under the name `{student}`. In any case, take it out of the submissions, delete "
        f"{STUDENTS}/{stray} in the results, and run `pipegrade grade` again."
    )


def _waiting_for(grade: StudentGrade) -> str:
    return " ".join(grade.waiting_for)


def _penalty(grade: StudentGrade) -> str:
    if not grade.penalty:
        return ""
    text = f"{number_text(grade.lateness.percent)}% of {number_text(grade.earned or 0)} points"
    if grade.lateness.days is None:
        return (
            f"{text}, once, as the download doesn't say how late. To take more, enter the days "
            f"late with `pipegrade mark` or in their `{LATE}` row of {SHEET_NAME}."
        )
    return text


def _rounded(points: float) -> float:
    return float(Decimal(f"{points:.8f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


def _find_points_row(table: Table, exporter: str, column: int) -> Row | None:
    for row in table.body[:3]:
        if POINTS_ROW in map(folded, row.cells):
            return row
    if exporter != CANVAS:
        return None
    # Under a translated or an edited label, it is still the row with a number but without an id.
    ids = table.columns_named("id")[0]
    for row in table.body[:3]:
        if not row[ids] and parse_number(row[column]) is not None:
            return row
    return None


def _decimal_marks_in(cells: list[str]) -> list[str]:
    marks = []
    for cell in cells:
        number = re.fullmatch(r"\d+([.,])\d+", cell)
        if number and not _THOUSANDS.fullmatch(cell):
            marks.append(number[1])
    return marks


def _fitting(labels: list[str], name: str) -> list[int]:
    """The labels that are the name, or else that are the name with an LMS's suffix."""
    wanted, exact, suffixed = folded(name), [], []
    for at, label in enumerate(map(folded, labels)):
        if not label:
            continue
        if label == wanted:
            exact.append(at)
        elif _SUFFIX.sub("", label) == wanted:
            suffixed.append(at)
    return exact or suffixed


def _find_column(table: Table, name: str) -> int:
    labels = table.header.cells
    found = _fitting(labels, name)
    found = [at for at in found if labels[at] == name] or found
    if not found:
        raise UserError(f"{table.path} has no column named {name!r}. {_listing(table)}")
    if len(found) > 1:
        raise UserError(
            f"{table.path} has {len(found)} columns that fit {name!r}: "
            f"{', '.join(repr(labels[at]) for at in found)}. Give one's whole name, or rename it."
        )
    return found[0]


def _listing(table: Table) -> str:
    return f"Its columns are: {table.labels}."
