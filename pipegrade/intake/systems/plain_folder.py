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
    """Tell whether these are one student's files. Where it is unclear, they are a class's."""
    tops = by_top_name(items)
    lab = lab_name.lower()
    loose = [name for name, own in tops.items() if not name.endswith("/") and holds_work(own)]
    if loose:
        holders = [n for n, own in tops.items() if holds_work(own) or (not by_default and "/" in n)]
    elif f"{lab_name}.py" in tops:
        holders = []
    else:
        holders = [name for name in tops if name.endswith(("/", ".py"))]
    others = {owner(name).lower() for name in holders if name not in SUPPORT_FOLDERS}
    others = {name for name in others if name != lab and not name.startswith("untitled")}
    has_lab = f"{lab_name}.ipynb" in tops
    if by_default:
        return len(others) <= (MOST_EXTRA_NOTEBOOKS if has_lab else 1)
    return has_lab and not others


def _is_submission(name: str, items: list[Item]) -> bool:
    if name.endswith("/"):
        return holds_work(items) or name not in SUPPORT_FOLDERS
    if holds_work(items) or HANDED_IN.search(name) or items[0].problem:
        return True
    # A notebook may have any name.
    head = items[0].head().replace(b"\0", b"")
    return b'"cell' in head or b'"nbformat"' in head or name.endswith(".py.txt")
