"""Moodle: a folder, or a prefix, named `Full Name_participantid_assignsubmission_file`."""

import re

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item
from pipegrade.intake.student import Student
from pipegrade.intake.systems.plain_folder import is_most_of

# Only the default group of a group assignment has no number.
NAME = re.compile(
    r"(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_?/|_|$)(?P<original>.*)",
    re.DOTALL,
)


def find_entries(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    entries: dict[tuple[str, str], Entry] = {}
    for item in items:
        if match := NAME.fullmatch(item.path):
            name, number = match["name"], match["id"] or ""
            student = Student(id=number or name, lms_id=number, name=name)
            entry = entries.setdefault((name, number), Entry(student))
            entry.items.append(item.at(match["original"] or item.path))
    for entry in entries.values():
        entry.student.file_time = max(item.modified for item in entry.items) or None
    matched = [item for entry in entries.values() for item in entry.items]
    return list(entries.values()) if is_most_of(matched, items) else []
