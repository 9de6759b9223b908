"""nbgrader: `submitted/student/assignment/notebook.ipynb`."""

from collections import Counter

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item, by_top_name, inside
from pipegrade.intake.student import Student
from pipegrade.text import decode

TIMESTAMP = "timestamp.txt"


def find_entries(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    students = {}
    for name, own in by_top_name(items).items():
        if name.endswith("/"):
            students[name] = by_top_name([item for item in inside(own, name) if item.path])
    handed_in: Counter[str] = Counter()
    for assignments in students.values():
        handed_in.update(assignments.keys())
    ours = f"{lab_name}/"
    if not all(name.endswith("/") for name in handed_in):
        return []
    if not handed_in[ours] and not any(map(_is_timestamp, items)):
        return []
    entries = []
    for name, assignments in students.items():
        taken = _files_of_lab(assignments, ours, handed_in, ignored)
        if taken or not assignments:
            entries.append(_entry(name.removesuffix("/"), taken))
    return entries


def _files_of_lab(
    assignments: dict[str, list[Item]], ours: str, handed_in: Counter[str], ignored: dict[str, str]
) -> list[Item]:
    """Take one student's files. `handed_in` counts the students who have each assignment."""
    taken = []
    for assignment, own in assignments.items():
        # A folder that one student alone has, with no timestamp, is their name for this lab.
        has_timestamp = any(item.path.endswith(TIMESTAMP) for item in own)
        is_official = handed_in[assignment] > 1 or has_timestamp
        is_another = ours in assignments or (is_official and handed_in[ours] > 0)
        if assignment == ours:
            taken += inside(own, ours)
        elif is_another:
            for item in own:
                if item.open:
                    ignored[item.origin] = "another assignment"
        else:
            taken += own
    return taken


def _is_timestamp(item: Item) -> bool:
    return item.path.split("/")[2:] == [TIMESTAMP]


def _entry(name: str, items: list[Item]) -> Entry:
    stamps = [item for item in items if item.path.endswith(TIMESTAMP)]
    time = decode(stamps[0].head()).strip()[:40] if stamps else ""
    read = [stamp.origin for stamp in stamps if stamp.open]
    student = Student(id=name, lms_id=name, submitted_at=time, files=read)
    return Entry(student, [item for item in items if item not in stamps])
