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
    matched = []
    for item in items:
        match = NAME.fullmatch(item.path)
        if match is None:
            continue
        name, number = match["name"], match["id"] or ""
        student = Student(id=number or name, lms_id=number, name=name)
        entry = entries.setdefault((name, number), Entry(student))
        entry.items.append(item.at(match["original"] or item.path))
        matched.append(entry.items[-1])
    if not is_most_of(matched, items):
        return []
    for entry in entries.values():
        entry.note_the_file_time()
    return list(entries.values())
