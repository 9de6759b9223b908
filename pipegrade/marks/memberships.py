"""Reading who is in which group: from a `--groups` file, or from Moodle's grading worksheet."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marks.matching import ID_LABEL, id_columns, participant_number
from pipegrade.marks.table import Table, parse_table
from pipegrade.marks.text import letters
from pipegrade.marks.times import parse_typed_time
from pipegrade.text import folded, one_line

# The first that a file has is used. Canvas's own export of groups has `canvas_user_id`.
_STUDENT_LABELS = ("canvas_user_id", "student id", "student_id", "student", "identifier")
_GROUP_LABELS = ("group", "group_name", "group name", "team")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+e\+\d+")
_YEAR_AND_CLOCK = re.compile(r"(?=.*\d{4}).*\d[:.h]\d\d")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


class Membership(BaseModel):
    student: str
    group: str
    name: str = ""
    email: str = ""


class WorksheetRow(Membership):
    """Here `student` is the participant's number, and `group` is empty for work done alone."""

    other_ids: list[str] = []
    submitted_at: str = ""
    """In ISO 8601, or as the worksheet has it where that can't be read."""
    due_at: str = ""
    """Their own due time in Moodle, after any extension, in the same form."""
    is_draft: bool = False
    """Whether they uploaded files, but never pressed Submit."""
    digest: str = ""
    """The submission that `submitted_at` and `is_draft` belong to. Older folders have none."""

    def describes(self, submission: Student) -> bool:
        """Tell whether the time and the status are those of this submission, and no earlier one."""
        return not submission.added and self.digest in ("", submission.digest)


def read_groups_file(path: Path) -> list[Membership]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}. Check --groups.") from None
    wanted = (_STUDENT_LABELS, _GROUP_LABELS)
    table = parse_table(path, content, lambda found: sum(bool({*found} & {*w}) for w in wanted))
    student, group = (_first_column(table, labels) for labels in wanted)
    names = table.columns_named("name", "full name")
    emails = table.columns_named("email", "e-mail", "email address")
    memberships = []
    for row in table.body:
        if row.cells == table.header.cells:
            continue
        if row[group] and not row[student]:
            raise table.refusal(row, f"the group {row[group]!r} has no student here. Add the id.")
        if _ROUNDED_NUMBER.fullmatch(folded(row[student])):
            raise table.refusal(
                row, f"a spreadsheet has rounded the id {row[student]!r}. Enter it again, as text."
            )
        if row[group]:
            memberships.append(
                Membership(
                    student=one_line(row[student]).removeprefix("'"),
                    group=one_line(row[group]),
                    name=row[names[0]] if names else "",
                    email=row[emails[0]] if emails else "",
                )
            )
    return memberships


def _first_column(table: Table, labels: Sequence[str]) -> int:
    for label in labels:
        if found := table.columns_named(label):
            if len(found) > 1:
                raise table.refusal(table.header, f"two columns are named {label!r}. Keep one.")
            return found[0]
    raise table.refusal(
        table.header,
        "a groups file needs the columns 'student' and 'group', with a row for each student. "
        f"Its columns are: {table.labels}.",
    )


def read_worksheet(table: Table, handed_in: Sequence[Student]) -> list[WorksheetRow]:
    """Read the rows of those who handed in. Labels are in the site's language, so cells decide."""
    identifiers = id_columns(table, "moodle")
    if not identifiers:
        return []
    identifier = identifiers[0]
    group, time = _group_column(table, identifier, handed_in), _time_column(table)
    labels = [folded(label) for label in table.header.cells]
    other_ids = [at for at, label in enumerate(labels) if ID_LABEL.fullmatch(label)]
    names = {letters(student.name) for student in handed_in}
    numbers = {student.lms_id for student in handed_in}
    rows = []
    for row in table.body:
        number = participant_number(row[identifier])
        if number and (number in numbers if group is None else letters(row[group]) in names):
            rows.append(
                WorksheetRow(
                    student=number,
                    group="" if group is None else one_line(row[group]),
                    # With anonymous marking there is no name: the status and the group come next.
                    name=row[identifier + 1] if group is None or group > identifier + 2 else "",
                    email=next(filter(_EMAIL.fullmatch, row.cells), ""),
                    other_ids=[row[at] for at in other_ids if row[at]],
                    submitted_at="" if time is None else _as_iso(row[time]),
                )
            )
    return rows


def _group_column(table: Table, identifier: int, handed_in: Sequence[Student]) -> int | None:
    """Find the column with the names of the download's folders, unless those are people's names."""
    names = {letters(student.name) for student in handed_in} - {""}
    people = {(letters(student.name), student.lms_id) for student in handed_in}
    best, most = None, 0
    for column in range(len(table.header.raw)):
        # A person's name follows their number, and must never make a match.
        if column == identifier + 1 and column not in table.columns_named(*_GROUP_LABELS):
            continue
        cells = [(letters(row[column]), participant_number(row[identifier])) for row in table.body]
        named = [cell for cell in cells if cell[0] in names]
        # A person's folder has their own number, and a group's has it only by chance.
        as_groups = sum(cell not in people for cell in named)
        if 2 * as_groups >= len(named) > most:
            best, most = column, len(named)
    return best


def _time_column(table: Table) -> int | None:
    """Find "Last modified (submission)", which comes before "Last modified (grade)"."""
    dated = [
        column
        for column in range(len(table.header.raw))
        if any(len(row[column]) < 80 and _YEAR_AND_CLOCK.match(row[column]) for row in table.body)
    ]
    # Due dates come first where the assignment has overrides, but their labels have no brackets.
    bracketed = [column for column in dated if "(" in folded(table.header[column])]
    return next(iter(bracketed or dated), None)


def _as_iso(text: str) -> str:
    if text.strip("-"):
        with suppress(ValueError):
            return parse_typed_time(text).isoformat()
    return text.strip("-")
