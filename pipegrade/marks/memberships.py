"""Who is in which group, and reading that from a `--groups` file."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marks.table import Table, parse_table
from pipegrade.text import folded, one_line

# The first that a file has is used. Canvas's own export of groups has `canvas_user_id`.
_STUDENT_LABELS = ("canvas_user_id", "student id", "student_id", "student", "identifier")
GROUP_LABELS = ("group", "group_name", "group name", "team")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+e\+\d+")
AFTER = "after "
"""Before a digest, it stands for an upload that came after those files, and isn't on file yet."""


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
    is_due_in_doubt: bool = False
    """Whether a worksheet that may be older or newer has a later due time for them."""
    is_draft: bool = False
    """Whether they uploaded files, but never pressed Submit."""
    digest: str = ""
    """The submission that `submitted_at` and `is_draft` belong to. Older folders have none."""
    after_download: float | None = None
    """The date of the download, where only that shows that the row is about a later upload."""

    def describes(self, submission: Student) -> bool:
        """Tell whether the time and the status are those of this submission, and no earlier one."""
        if submission.added:
            return False
        if not self.digest:  # An earlier release read the row, for the files that were on file.
            return not submission.earlier_sources
        return self.digest == submission.digest

    def comes_after(self, submission: Student) -> bool:
        """Tell whether the row is about an upload that replaced this submission."""
        is_downloaded_anew = self.after_download not in (None, submission.downloaded_at)
        return self.digest == AFTER + submission.digest and not is_downloaded_anew


def read_groups_file(path: Path) -> list[Membership]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}. Check --groups.") from None
    table = parse_table(path, content, _needed_labels_among)
    student = _first_column(table, _STUDENT_LABELS)
    group = _first_column(table, GROUP_LABELS)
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


def _needed_labels_among(labels: list[str]) -> int:
    has_student = not set(labels).isdisjoint(_STUDENT_LABELS)
    has_group = not set(labels).isdisjoint(GROUP_LABELS)
    return has_student + has_group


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
