"""Filling in what the `class.json` of an earlier release doesn't say."""

import re

from pipegrade.batch.inputs import files_input
from pipegrade.batch.store import Store
from pipegrade.batch.terminal import say
from pipegrade.intake.student import Student, claim_id, seconds_of
from pipegrade.marks.folder import Roster
from pipegrade.text import folded


def bring_up_to_date(roster: Roster, store: Store) -> None:
    _separate_ids(roster.students, store)
    for student in roster.students:
        if student.order is None and roster.system == "canvas":
            student.order = _latest_attachment(student)
        elif student.order is None:
            student.order = seconds_of(student.submitted_at)


def digest_of(student: Student, store: Store) -> str:
    """The first release knew a submission only by the digest in its result."""
    record = store.record(student.id)
    return record.inputs.files if record else ""


def was_replaced(new: Student, files: dict[str, bytes], old: Student) -> bool:
    """Tell whether these files are among the earlier ones that `digest_of` stands for."""
    return bool(old.replaced) and files_input(files, new.review) in old.replaced


def _latest_attachment(student: Student) -> int | None:
    ids = re.findall(rf"(?<![^_/\n]){re.escape(student.lms_id)}_(\d+)_", "\n".join(student.files))
    return max(map(int, ids), default=None) if student.lms_id else None


def _separate_ids(students: list[Student], store: Store) -> None:
    """Separate the students of an older folder whose ids differ only in spacing or the like."""
    taken: set[str] = set()
    owners: dict[str, Student] = {}
    # The one whose id is already plain keeps it, as in a new folder.
    for student in sorted(students, key=lambda each: each.id.casefold() != folded(each.id)):
        old_id = student.id
        owner = owners.setdefault(folded(old_id), student)
        if owner is student:
            taken.add(folded(old_id))
            continue
        claim_id(student, old_id, taken)
        store.rename(old_id, student.id)
        say(
            f"Warning: an earlier pipegrade took `{owner.id}` and `{old_id}` for one student. The "
            f"second is now `{student.id}`. Check that each has their own marks."
        )
