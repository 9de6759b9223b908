"""Which row of a gradebook is which student's.

Ids decide, and a name can only veto. Brightspace is the exception, since its download and its
gradebook have no id in common.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from pipegrade.intake.student import Student, ids_within
from pipegrade.marks.cell_text import letters, loose
from pipegrade.marks.table import Row, Table
from pipegrade.text import folded

ID_LABEL = re.compile(
    r"(.*[ _-])?(id|sid|uid|login|user ?name|e-?mail)([ _-]?(number|address|name))?"
    r"|(student|user|net|login)[ _-]?(id|number|no\.?|nr\.?)?|identifier|org ?defined ?id"
)
OWN_LABELS = {"canvas": "id", "blackboard": "username"}
# "Participant 12" in any language, but not a login such as s012.
_PARTICIPANT = re.compile(r"(\D{5,}|\D*[^\x00-\x7f]\D*)(\d+)")


@dataclass
class Matches:
    columns: list[int]
    rows: dict[str, Row] = field(default_factory=dict)
    """By student id."""
    ambiguities: dict[str, str] = field(default_factory=dict)
    """Why a student with a likely row doesn't get it."""
    claimed: set[int] = field(default_factory=set)
    """The lines of the rows in both."""
    strays: dict[str, str] = field(default_factory=dict)
    """By student id, a submission that has no row, and whose id says that it may be theirs."""


def participant_number(cell: str) -> str:
    """Read the number in Moodle's "Participant 12". Other text gives nothing."""
    match = _PARTICIPANT.fullmatch(folded(cell))
    return match[2] if match else ""


def is_only_listed(student: Student) -> bool:
    """Tell whether only the groups file names this student, by an id of any kind."""
    return not (student.lms_id or student.files)


def id_columns(table: Table, system: str) -> list[int]:
    """Where the download's ids can be: an LMS's own id must not meet another kind of number."""
    if system == "moodle":
        return _moodles_id_column(table)
    if system in OWN_LABELS and (own := table.columns_named(OWN_LABELS[system])):
        return own
    labels = enumerate(map(folded, table.header.cells))
    return [column for column, label in labels if ID_LABEL.fullmatch(label)]


def _moodles_id_column(table: Table) -> list[int]:
    """In another language, it is the first column, if that mostly holds participants' numbers."""
    labelled = table.columns_named("identifier")
    numbered = sum(bool(participant_number(row[0])) for row in table.body)
    if not labelled and 2 * numbered > len(table.body):
        return [0]
    return labelled


def match_rows(
    table: Table, columns: list[int], students: list[Student], system: str, trust_ids: bool
) -> Matches:
    """Find each student's row. `trust_ids` says that the TA has named the column of ids."""
    is_by_name = system == "brightspace" and not trust_ids
    listed, handed_in = [], []
    for student in students:
        if trust_ids or _is_known_to_the_download(student, is_by_name):
            handed_in.append(student)
        else:
            listed.append(student)
    if is_by_name:
        pairs = _pairs_by_name(table, columns, handed_in)
    else:
        pairs = _best_pairs(table, columns, handed_in, system)
    pairs |= _pairs_of_listed(table, columns, listed, system)

    matches = _without_ambiguities(table, pairs, columns)
    has_names = len(table.header.raw) > 2
    if system == "moodle" and has_names and not trust_ids:
        _drop_other_names(matches, handed_in)
    _note_strays(matches, handed_in, system)
    return matches


def _is_known_to_the_download(student: Student, is_by_name: bool) -> bool:
    if is_only_listed(student):
        return False
    return bool(student.name) or not is_by_name


def _note_strays(matches: Matches, students: list[Student], system: str) -> None:
    """The gradebook shows that `ann_final` is no student, so it may be the work of `ann`."""
    with_a_row = {folded(student_id): student_id for student_id in matches.rows}
    for student in students:
        has_a_likely_row = student.id in matches.rows or student.id in matches.ambiguities
        is_named_by_an_lms = system != "folder" and not student.added
        if has_a_likely_row or is_named_by_an_lms:
            continue
        for part in ids_within(student.id):
            if part in with_a_row:
                matches.strays[with_a_row[part]] = student.id


def _pairs_of_listed(
    table: Table, columns: list[int], listed: list[Student], system: str
) -> dict[tuple[str, int], int]:
    """An id that a TA typed may be of any kind, so take the columns that find most students."""
    in_own_columns = _best_pairs(table, columns, listed, system)
    in_any_column = _best_pairs(table, id_columns(table, "folder"), listed, system)
    return max(in_own_columns, in_any_column, key=lambda found: len({who for who, _ in found}))


def _drop_other_names(matches: Matches, handed_in: list[Student]) -> None:
    """Moodle numbers a group's folder like a participant's, so the name must agree too."""
    for student in handed_in:
        row = matches.rows.get(student.id)
        if row and not _has_name(row, student.name):
            del matches.rows[student.id]
            matches.ambiguities[student.id] = f"line {row.line} has this number, but another name"


def _without_ambiguities(
    table: Table, pairs: dict[tuple[str, int], int], columns: list[int]
) -> Matches:
    """Give a student a row only if it is their only one, and nobody else's."""
    claimants = Counter(line for _, line in pairs)
    lines_of = defaultdict(list)
    for student_id, line in sorted(pairs):
        lines_of[student_id].append(line)
    rows = {row.line: row for row in table.body}
    matches = Matches(sorted(set(pairs.values())) or columns, claimed=set(claimants))
    for student_id, lines in lines_of.items():
        if len(lines) > 1:
            matches.ambiguities[student_id] = f"lines {' and '.join(map(str, lines))} all fit"
        elif claimants[lines[0]] > 1:
            matches.ambiguities[student_id] = f"line {lines[0]} fits another student too"
        else:
            matches.rows[student_id] = rows[lines[0]]
    return matches


def _pairs_by_name(
    table: Table, ids: list[int], students: list[Student]
) -> dict[tuple[str, int], int]:
    """Pair each student with each line that has their whole name, in one cell or in two."""
    places: dict[str, dict[int, int]] = defaultdict(dict)
    for row in table.body:
        cells = ["" if at in ids else letters(cell) for at, cell in enumerate(row.cells)]
        for column, (cell, following) in enumerate(pairwise([*cells, ""])):
            if cell:
                for name in (cell, cell + following, following + cell):
                    places[name][row.line] = column
    pairs = {}
    for student in students:
        for line, column in places.get(letters(student.name), {}).items():
            pairs[student.id, line] = column
    return pairs


def _best_pairs(
    table: Table, columns: list[int], students: list[Student], system: str
) -> dict[tuple[str, int], int]:
    """Pair each student's id with each line that fits, and give the column in which it does."""
    found = {column: _pairs(table, column, students, system) for column in columns}
    most = max(map(len, found.values()), default=0)
    # Two numberings can share a number by chance, so numbers count in the best column only.
    return {
        (student, line): column
        for column, matched in found.items()
        for (student, line), key in matched.items()
        if len(matched) == most or not loose(key).isdigit()
    }


def _pairs(
    table: Table, column: int, students: list[Student], system: str
) -> dict[tuple[str, int], str]:
    """Pair each student's id with each line that fits in one column, and give the id that did."""
    exact, alike = defaultdict(list), defaultdict(list)
    identifiers = id_columns(table, system)
    for row in table.body:
        cell = folded(row[column]).removeprefix("#")  # Brightspace puts that before each id.
        if system == "moodle" and column in identifiers:
            cell = participant_number(cell) or cell
        exact[cell].append(row.line)
        alike[loose(cell)].append(row.line)
    pairs = {}
    for student in students:
        for key in filter(None, [student.lms_id or student.id, student.email]):
            bare = folded(key).removeprefix("#")
            for line in exact.get(bare) or alike.get(loose(bare), []):
                pairs[student.id, line] = key
    return pairs


def _has_name(row: Row, name: str) -> bool:
    """A folder's name lacks some punctuation, may start with a group, or be only "Participant"."""
    wanted = letters(name)
    if not wanted:
        return True
    for cell in map(letters, row.cells):
        has_the_same_letters = sorted(cell) == sorted(wanted)
        follows_a_group = len(cell) > 3 and wanted.endswith(cell)
        is_anonymous = cell.rstrip("0123456789") == wanted
        if has_the_same_letters or follows_a_group or is_anonymous:
            return True
    return False
