"""A plain folder: each folder or file in it is a student's, and its name is their id."""

import re

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item, by_top_name, inside
from pipegrade.intake.paths import is_checkpoint
from pipegrade.intake.student import Student

NOTEBOOK_OR_ARCHIVE = re.compile(r"\.ipynb(\.\w+)?$|\.(zip|tar|tgz|gz|bz2|xz)$", re.IGNORECASE)
# What students hand in by mistake must be reported to them, so it counts as a submission too.
HANDED_IN = re.compile(r"\.(py|pdf|html?|docx?|rar|7z)$", re.IGNORECASE)
ENDINGS = re.compile(
    r"(\.(ipynb|py|txt|json|md|csv|pdf|html?|docx?|zip|tar|tgz|gz|bz2|xz|rar|7z))+$", re.IGNORECASE
)
MOST_EXTRA_NOTEBOOKS = 3
# Google Drive zips a folder whose files have one name as `lab.ipynb`, `lab(1).ipynb` and so on.
NUMBERED_BY_DRIVE = re.compile(r"\S\(\d+\)$")
SUPPORT_FOLDERS = {"data/", "tests/", "images/", "figures/"}


def find_entries(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    tops = by_top_name(items)
    owners = {owner(name) for name, own in tops.items() if _is_submission(name, own)}
    entries = {name: Entry(Student(id=name, lms_id=name)) for name in sorted(owners)}
    for name, own in tops.items():
        if owner(name) in owners:
            entries[owner(name)].items += inside(own, name) if name.endswith("/") else own
        else:
            ignored |= {i.origin: "not a student's notebook or folder" for i in own if i.open}
    for entry in entries.values():
        entry.note_the_file_time()
    return list(entries.values())


def owner(name: str) -> str:
    """Find the student's id in the name of a folder or a file."""
    return name.removesuffix("/") if name.endswith("/") else ENDINGS.sub("", name) or name


def holds_work(items: list[Item]) -> bool:
    return any(
        NOTEBOOK_OR_ARCHIVE.search(item.path) and not is_checkpoint(item.path) for item in items
    )


def is_most_of(matched: list[Item], items: list[Item]) -> bool:
    """Tell whether an LMS named these files, though a TA may have added a few others."""
    origins = {item.origin for item in matched}
    others = by_top_name([item for item in items if item.origin not in origins])
    added = sum(map(holds_work, others.values()))
    return len(matched) >= max(added, 1)


def is_one_students(items: list[Item], lab_name: str, *, by_default: bool) -> bool:
    """Tell whether these are one student's files. `by_default` decides where that is unclear."""
    tops = by_top_name(items)
    others = set()
    for name in _possible_submissions(tops, lab_name, every_folder=not by_default):
        who = owner(name).lower()
        is_nobodys = name in SUPPORT_FOLDERS or who.startswith("untitled")
        if who != lab_name.lower() and not is_nobodys:
            others.add(who)
    has_lab = f"{lab_name}.ipynb" in tops
    if not by_default:
        return has_lab and not others
    if len(list(filter(NUMBERED_BY_DRIVE.search, others))) > 1:
        return False
    return len(others) <= (MOST_EXTRA_NOTEBOOKS if has_lab else 1)


def _possible_submissions(
    tops: dict[str, list[Item]], lab_name: str, every_folder: bool
) -> list[str]:
    """List the files and folders that would each be a student, if these were a class's files."""
    with_work = [name for name, own in tops.items() if holds_work(own)]
    folders = [name for name in tops if name.endswith("/")]
    has_loose_notebook = not set(with_work) <= set(folders)
    if has_loose_notebook:
        return with_work + folders if every_folder else with_work
    if f"{lab_name}.py" in tops:
        return []
    return folders + [name for name in tops if name.endswith(".py")]


def _is_submission(name: str, items: list[Item]) -> bool:
    if name.endswith("/"):
        return holds_work(items) or name not in SUPPORT_FOLDERS
    if name.lower() == "index.html":  # An LMS's list of what its download holds.
        return False
    if holds_work(items) or HANDED_IN.search(name) or items[0].problem:
        return True
    # A notebook may have any name.
    head = items[0].head().replace(b"\0", b"")
    return b'"cell' in head or b'"nbformat"' in head or name.endswith(".py.txt")
