"""Reading Moodle's grading worksheet. Its labels are in the site's language, so cells decide."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pipegrade.intake.student import Student, seconds_of
from pipegrade.marks.cell_text import letters
from pipegrade.marks.matching import ID_LABEL, id_columns, participant_number
from pipegrade.marks.memberships import AFTER, GROUP_LABELS, WorksheetRow
from pipegrade.marks.table import Row, Table
from pipegrade.marks.times import parse_typed_time
from pipegrade.marks.worksheet_age import Rows, WorksheetAge, is_from_before_the_resubmission
from pipegrade.text import folded, one_line

_YEAR_AND_CLOCK = re.compile(r"(?=.*\d{4}).*\d[:.h]\d\d")
_LONGEST_TIME = 80
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
# The parts of a status, as in "Submitted for grading - Extension granted until: TIME".
_STATUS_PARTS = re.compile(r" - (?=\D)")
_LABELLED_TIME = re.compile(r"\D{5,}?[:：]\s*(?P<time>.+)")
# Of Moodle's states, only "Draft (not submitted)" has brackets, and its translations keep them.
_DRAFT = re.compile(r"draft\b.*|[^()\d]+\([^()\d]+\)")


@dataclass(frozen=True)
class _Columns:
    """Where the worksheet has each fact. None means that it has no such column."""

    identifier: int
    name: int | None
    group: int | None
    status: int | None
    due: int | None
    submitted: int | None
    ids: list[int]


def read_worksheet(
    table: Table,
    grade_column: int,
    handed_in: Sequence[Student],
    earlier: list[WorksheetRow],
    saved_at: float,
) -> list[WorksheetRow]:
    """Add the rows of those who handed in to the `earlier` ones. It may cover part of the class.

    `saved_at` is the date of the worksheet's file, in seconds.
    """
    if not id_columns(table, "moodle"):
        return earlier
    columns = _find_columns(table, grade_column, handed_in)
    read = _rows_with_submissions(table, columns, handed_in)
    age = WorksheetAge(read, saved_at)
    known = {row.student: row for row in earlier}
    rows = [_following(row, known.get(row.student), submission, age) for row, submission in read]
    return _not_covered(earlier, rows) + rows


def _rows_with_submissions(table: Table, columns: _Columns, handed_in: Sequence[Student]) -> Rows:
    by_name = {letters(student.name): student for student in handed_in if student.name}
    by_number = {student.lms_id: student for student in handed_in}
    read = []
    for line in table.body:
        number = participant_number(line[columns.identifier])
        if columns.group is None:
            submission = by_number.get(number)
        else:
            submission = by_name.get(letters(line[columns.group]))
        if number and submission:
            read.append((_read_row(line, number, columns), submission))
    return read


def _not_covered(earlier: list[WorksheetRow], rows: list[WorksheetRow]) -> list[WorksheetRow]:
    """Keep the earlier rows of the people and groups that the new rows say nothing of."""
    people = {row.student for row in rows}
    groups = {row.group for row in rows if row.group}
    return [row for row in earlier if row.student not in people and row.group not in groups]


def _following(
    row: WorksheetRow, known: WorksheetRow | None, submission: Student, age: WorksheetAge
) -> WorksheetRow:
    """Give the row that counts from now on. Moodle moves a row's time with each upload."""
    row.digest = submission.digest
    if known and known.submitted_at:
        seconds_later = _seconds_between(known.submitted_at, row.submitted_at)
        if seconds_later < 0:
            return known  # This worksheet is older than one that was read before.
        row.digest = _upload_meant(row, known, submission)
        if known.comes_after(submission):
            row.after_download = known.after_download
        if not seconds_later:
            _keep_the_earlier_due_time(row, known)
        if known.digest == row.digest:
            return row
    if not row.describes(submission):
        return row
    return _by_the_dates(row, known, submission, age)


def _by_the_dates(
    row: WorksheetRow, known: WorksheetRow | None, submission: Student, age: WorksheetAge
) -> WorksheetRow:
    """No earlier worksheet ties the row's time to these files, so the downloads' dates must."""
    if submission.downloaded_at is None:
        return row
    has_moved = known is not None and bool(known.submitted_at)
    fits_the_replaced_files = not has_moved and is_from_before_the_resubmission(row, submission)
    if fits_the_replaced_files or age.predates(row, submission):
        # A draft stays one until a later worksheet says otherwise.
        return known or row.model_copy(update={"submitted_at": ""})
    if age.is_of_a_later_upload(row, submission):
        row.digest, row.after_download = AFTER + submission.digest, submission.downloaded_at
    return row


def _upload_meant(row: WorksheetRow, known: WorksheetRow, submission: Student) -> str:
    """Give the digest of the upload that a row is about, by the row that was read before it."""
    if known.comes_after(submission):
        return known.digest  # The newer upload is still not on file.
    if known.digest.startswith(AFTER):
        return submission.digest
    if not known.describes(submission):
        is_old_worksheet = row.submitted_at == known.submitted_at
        return known.digest if is_old_worksheet else submission.digest
    # Submitting a draft moves the time without an upload.
    if _seconds_between(known.submitted_at, row.submitted_at) and not known.is_draft:
        return AFTER + submission.digest
    return submission.digest


def _keep_the_earlier_due_time(row: WorksheetRow, known: WorksheetRow) -> None:
    """Nothing tells a worksheet from before an extension from one after its withdrawal."""
    row.is_due_in_doubt = known.is_due_in_doubt or row.due_at != known.due_at
    if not known.due_at or _seconds_between(known.due_at, row.due_at) > 0:
        row.due_at = known.due_at


def _seconds_between(first: str, second: str) -> float:
    """It is 0 where either time is missing or can't be read."""
    start, end = seconds_of(first), seconds_of(second)
    if start is None or end is None:
        return 0
    return end - start


def _read_row(line: Row, number: str, columns: _Columns) -> WorksheetRow:
    def cell(column: int | None) -> str:
        return "" if column is None else one_line(line[column])

    state, *remarks = _STATUS_PARTS.split(cell(columns.status))
    due = cell(columns.due)
    for remark in remarks:
        # An extension has no column of its own, and outranks the due date.
        if (labelled := _LABELLED_TIME.fullmatch(remark)) and _is_time(labelled["time"]):
            due = labelled["time"]
        elif _YEAR_AND_CLOCK.match(remark):
            due = remark
    return WorksheetRow(
        student=number,
        group=cell(columns.group),
        name=cell(columns.name),
        email=next(filter(_EMAIL.fullmatch, line.cells), ""),
        other_ids=[line[column] for column in columns.ids if line[column]],
        submitted_at=_as_iso(cell(columns.submitted)),
        due_at=_as_iso(due),
        is_draft=bool(_DRAFT.fullmatch(folded(state))),
    )


def _find_columns(table: Table, grade: int, handed_in: Sequence[Student]) -> _Columns:
    """Moodle's order is: identifier, name, other ids, status, three dates, group, grade, times."""
    identifier = id_columns(table, "moodle")[0]
    group = _group_column(table, identifier, handed_in)
    submitted, overrides = _time_columns(table, grade)
    after_status = [at for at in (grade, group, submitted, *overrides) if at is not None]
    status = _status_column(table, identifier, min(after_status), handed_in)

    name: int | None = identifier + 1
    if name in (status, group):  # With anonymous marking there is no name.
        name = None
    due = _first(table.columns_named("due date"))
    if due is None and status is not None and status + 2 in overrides:
        due = status + 2
    labels = map(folded, table.header.cells)
    ids = [at for at, label in enumerate(labels) if ID_LABEL.fullmatch(label)]
    return _Columns(identifier, name, group, status, due, submitted, ids)


def _time_columns(table: Table, grade: int) -> tuple[int | None, list[int]]:
    """Find the time of submission, and the dates that Moodle adds where someone has an override."""
    before, after, bracketed = [], [], []
    for column, label in enumerate(table.header.cells):
        if not any(_is_time(row[column]) for row in table.body):
            continue
        if "(" in folded(label):
            bracketed.append(column)
        elif column < grade:
            before.append(column)
        else:
            after.append(column)
    # "Last modified (submission)" comes before "Last modified (grade)".
    submitted = _first(bracketed + after + before)
    return submitted, [column for column in before if column != submitted]


def _status_column(
    table: Table, identifier: int, end: int, handed_in: Sequence[Student]
) -> int | None:
    """Find the last column before `end` that everyone has, unless it holds their names."""
    if labelled := table.columns_named("status"):
        return labelled[0]
    people = [row for row in table.body if participant_number(row[identifier])]
    for column in range(end - 1, identifier, -1):
        cells = [letters(row[column]) for row in people]
        if not all(cells):
            continue
        if column == identifier + 1 and _may_be_names(cells, handed_in):
            return None
        return column
    return None


def _may_be_names(cells: list[str], handed_in: Sequence[Student]) -> bool:
    # A class has only a few different statuses.
    if len(set(cells)) == len(cells):
        return True
    names = {letters(student.name) for student in handed_in}
    return not names.isdisjoint(cells)


def _first(columns: list[int]) -> int | None:
    return columns[0] if columns else None


def _group_column(table: Table, identifier: int, handed_in: Sequence[Student]) -> int | None:
    """Find the column with the names of the download's folders, unless those are people's names."""
    names = {letters(student.name) for student in handed_in} - {""}
    people = {(letters(student.name), student.lms_id) for student in handed_in}
    best, most = None, 0
    for column in range(len(table.header.raw)):
        # A person's name follows their number, and must never make a match.
        if column == identifier + 1 and column not in table.columns_named(*GROUP_LABELS):
            continue
        named = as_groups = 0
        for row in table.body:
            name = letters(row[column])
            if name not in names:
                continue
            named += 1
            # A person's folder has their own number, and a group's has it only by chance.
            if (name, participant_number(row[identifier])) not in people:
                as_groups += 1
        if 2 * as_groups >= named > most:
            best, most = column, named
    return best


def _is_time(cell: str) -> bool:
    """Tell whether a cell holds a time and no more, unlike a status that tells of an extension."""
    if len(cell) > _LONGEST_TIME or _STATUS_PARTS.search(cell):
        return False
    return bool(_YEAR_AND_CLOCK.match(cell))


def _as_iso(text: str) -> str:
    if text.strip("-"):
        with suppress(ValueError):
            return parse_typed_time(text).isoformat()
    return text.strip("-")
