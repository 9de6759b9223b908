"""Which row of a gradebook is which student's. Ids decide; a name can only veto."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pipegrade.intake.student import Student
from pipegrade.marks.table import Row, Table
from pipegrade.marks.text import folded, loose

ID_LABEL = re.compile(
    r"(.*[ _-])?(id|sid|uid|login|user ?name|e-?mail)([ _-]?(number|address|name))?"
    r"|(student|user|net|login)[ _-]?(id|number|no\.?|nr\.?)?|identifier"
)
OWN_LABELS = {"canvas": "id", "blackboard": "username"}
# "Participant 12" in any language, but not a login such as s012.
_PARTICIPANT = re.compile(r"(\D{5,}|\D*[^\x00-\x7f]\D*)(\d+)")


@dataclass
class Matches:
    columns: list[int]
    rows: dict[str, Row] = field(default_factory=dict)
    """By student id."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Why a student with a likely row doesn't get it."""
    claimed: set[int] = field(default_factory=set)
    """The lines of the rows in both."""


def id_columns(table: Table, system: str) -> list[int]:
    """Where the download's ids can be: an LMS's own id must not meet another kind of number."""
    if system == "moodle":
        first_cells = [folded(row[0]) for row in table.body]
        numbered = sum(bool(_PARTICIPANT.fullmatch(cell)) for cell in first_cells)
        return table.columns_named("identifier") or [0] * (2 * numbered > len(first_cells))
    if system in OWN_LABELS and (own := table.columns_named(OWN_LABELS[system])):
        return own
    labels = enumerate(map(folded, table.header.cells))
    return [column for column, label in labels if ID_LABEL.fullmatch(label)]


def match_rows(
    table: Table, columns: list[int], students: list[Student], system: str, trust_ids: bool
) -> Matches:
    found = {column: _pairs(table, column, students, system) for column in columns}
    most = max(map(len, found.values()))
    # Two numberings can share a number by chance, so numbers count in the best column only.
    pairs = {
        (student, line): column
        for column, matched in found.items()
        for (student, line), key in matched.items()
        if len(matched) == most or not loose(key).isdigit()
    }
    lines_of, claimants = defaultdict(list), Counter(line for _, line in pairs)
    for student_id, line in sorted(pairs):
        lines_of[student_id].append(line)
    rows = {row.line: row for row in table.body}
    matches = Matches(sorted(set(pairs.values())) or columns, claimed=set(claimants))
    # Moodle numbers a group's folder like a participant's.
    check_names = system == "moodle" and not trust_ids and len(table.header.raw) > 2
    for student in (student for student in students if student.id in lines_of):
        line, *others = lines = lines_of[student.id]
        if others:
            matches.doubts[student.id] = f"lines {' and '.join(map(str, lines))} all fit"
        elif claimants[line] > 1:
            matches.doubts[student.id] = f"line {line} fits another student too"
        elif check_names and not _has_name(rows[line], student.name):
            matches.doubts[student.id] = f"line {line} has this number, but another name"
        else:
            matches.rows[student.id] = rows[line]
    return matches


def _pairs(
    table: Table, column: int, students: list[Student], system: str
) -> dict[tuple[str, int], str]:
    """Each student's id with each line that fits, and the key by which it does."""
    exact, alike = defaultdict(list), defaultdict(list)
    for row in table.body:
        cell = folded(row[column])
        if system == "moodle" and (participant := _PARTICIPANT.fullmatch(cell)):
            cell = participant[2]
        exact[cell].append(row.line)
        alike[loose(cell)].append(row.line)
    return {
        (student.id, line): key
        for student in students
        for key in (student.lms_id or student.id, student.email)
        if key
        for line in exact.get(folded(key)) or alike.get(loose(key), [])
    }


def _has_name(row: Row, name: str) -> bool:
    """A folder's name lacks some punctuation, may start with a group, or be only "Participant"."""
    wanted, cells = _letters(name), [_letters(cell) for cell in row.cells]
    return any(
        sorted(cell) == sorted(wanted)
        or (len(cell) > 3 and wanted.endswith(cell))
        or (cell.rstrip("0123456789") == wanted)
        for cell in cells
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", folded(text))))
