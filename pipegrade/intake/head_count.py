"""Refusing a download in a layout that we don't know, where the number of students is in doubt.

Each folder or file is taken for one student. That is wrong where one student has several of
them, or where one of them holds several students' work.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from pipegrade.errors import UserError
from pipegrade.intake.archive import unpack
from pipegrade.intake.choice import listed
from pipegrade.intake.download import PLAIN, Download
from pipegrade.intake.entry import Entry
from pipegrade.intake.file_types import is_notebook, read_cells
from pipegrade.intake.likeness import Release
from pipegrade.intake.listing import Item
from pipegrade.intake.paths import base_name, is_checkpoint
from pipegrade.intake.student import ids_within
from pipegrade.intake.systems.plain_folder import holds_work, is_one_students
from pipegrade.lab import Lab
from pipegrade.submission import Unreadable
from pipegrade.text import folded

_DATES = (
    r"20\d\d[-_.][01]\d[-_.][0-3]\d",
    r"[0-3]?\d[-_.][0-3]?\d[-_.]20\d\d",
    r"20\d\d[01]\d[0-3]\d(?=[-_ t]\d{4})",
    r"20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d",
    r"[^\W\d_]+ \d\d?, 20\d\d",
    r"\d\d?\.? [^\W\d_]+\.? 20\d\d",
)
UPLOAD_MARK = re.compile(
    rf"(?<!\d)(?:{'|'.join(_DATES)})(?!\d)t?[\d\W_]*(?:[ap]m\b)?"
    + r"| ?\(\d\d?\)| - copy$|[\W_](?:attempt|submission|upload|version|v)[\W_]?\d(?![^\W_])"
)
"""What tells one upload from another in a name: a time, or the number of a copy or an attempt."""
MOST_SHOWN = 8
_NUMBERED = re.compile(r"(?P<owner>.+[\W_])\d")
_MOST_UPLOADS = 3


def check_head_count(download: Download, lab: Lab) -> None:
    """Raise a UserError that shows how the download was read, if that may be wrong."""
    if download.system != PLAIN:
        return
    entries = download.entries
    doubt = (
        _several_uploads_of_one(entries, lab.name)
        or _renamed_upload(entries, lab.name)
        or _several_files_of_one(entries)
        or _folders_of_students(entries, lab.name)
        or _class_in_one_zip(entries, lab)
    )
    if not doubt:
        return
    lines = [f"  {entry.student.id}: {listed(entry.student.files)}" for entry in entries]
    if len(lines) > MOST_SHOWN:
        lines[MOST_SHOWN:] = [f"  and {len(lines) - MOST_SHOWN} more"]
    raise UserError(
        "\n".join(
            [
                f"It isn't clear how many students {download.path} holds. {doubt}",
                "It is in no layout that pipegrade knows, and was read as these students:",
                *lines,
                "Nothing was graded. Make a folder with one folder for each student, named with "
                "their id alone, which holds the work that counts. Then grade that.",
            ]
        )
    )


def nameless(download: Download, lab_name: str) -> list[str]:
    """List the ids that are only the lab's name, as Google Drive's `titanic(1)` is."""
    ids = [entry.student.id for entry in download.entries]
    return [each for each in ids if _without_upload_marks(each) == _without_upload_marks(lab_name)]


def named_alike(download: Download, on_file: Iterable[str] = ()) -> list[str]:
    """List the ids that may be one student's, or as well two students'. A gradebook can tell."""
    if download.system != PLAIN:
        return []
    given = {folded(entry.student.id): entry.student.id for entry in download.entries}
    ids = {folded(name): name for name in on_file} | given
    alike: set[str] = set()
    for name in ids:
        for part in ids.keys() & ids_within(name):
            if name in given or part in given:
                alike |= {name, part}
    alike.update(_numbered_uploads(list(given)))
    return [ids[name] for name in sorted(alike)]


def _numbered_uploads(ids: list[str]) -> list[str]:
    """Find `ann_1` and `ann_2` beside `bo`. A numbering of the class covers more of its ids."""
    numbered = defaultdict(list)
    for name in ids:
        if match := _NUMBERED.fullmatch(name):
            numbered[match["owner"]].append(name)
    uploads = []
    for names in numbered.values():
        if 1 < len(names) <= _MOST_UPLOADS and len(names) < len(ids):
            uploads += names
    return uploads


def _without_upload_marks(name: str) -> str:
    return UPLOAD_MARK.sub("", folded(name)).strip(" -_.")


def _several_uploads_of_one(entries: list[Entry], lab_name: str) -> str:
    owners = defaultdict(list)
    for entry in entries:
        owners[_without_upload_marks(entry.student.id)].append(entry.student.id)
    for owner, ids in owners.items():
        if len(ids) > 1 and owner not in ("", _without_upload_marks(lab_name)):
            return f"{listed(ids)} may be one student's uploads."
    return ""


def _renamed_upload(entries: list[Entry], lab_name: str) -> str:
    """Find a name such as `ann_titanic_final` that lies beside `ann_titanic`."""
    ids = {folded(entry.student.id): entry.student.id for entry in entries}
    for name, student_id in ids.items():
        owner, lab, addition = name.partition(folded(lab_name))
        if owner and addition and owner + lab in ids:
            return f"{listed([ids[owner + lab], student_id])} may be one student's uploads."
    return ""


def _several_files_of_one(entries: list[Entry]) -> str:
    """Find a file such as `ann_report.pdf` that lies beside `ann_titanic.ipynb`."""
    with_notebook = defaultdict(list)
    for entry in entries:
        if holds_work(entry.items):
            with_notebook[_first_word(entry)].append(entry.student.id)
    if len(with_notebook) < 2:  # The word is everyone's, as in `student_1`.
        return ""
    for entry in entries:
        namesakes = with_notebook.get(_first_word(entry), [])
        if len(namesakes) == 1 and _is_loose_file(entry) and not holds_work(entry.items):
            return f"{listed([*namesakes, entry.student.id])} may be one student's files."
    return ""


def _first_word(entry: Entry) -> str:
    return re.split(r"[_ ]", folded(entry.student.id))[0]


def _is_loose_file(entry: Entry) -> bool:
    if len(entry.items) != 1:
        return False
    return entry.items[0].origin.split("/")[-2:-1] != [entry.student.lms_id]


def _folders_of_students(entries: list[Entry], lab_name: str) -> str:
    """Find folders such as a course's sections, each with notebooks that are named its own way."""
    holders = Counter(item.path for entry in entries for item in entry.items)
    crowded = []
    for entry in entries:
        own = [item for item in _notebooks_or_archives(entry) if not _names_its_owner(item, entry)]
        # A path that other students have too is one of the course's notebooks.
        own = [item for item in own if holders[item.path] == 1 or item.path == f"{lab_name}.ipynb"]
        if not is_one_students(own, lab_name, by_default=True):
            crowded.append(entry.student.id)
    if 2 * len(crowded) > len(entries):
        return f"The notebooks in {listed(crowded)} may be those of several students."
    return ""


def _notebooks_or_archives(entry: Entry) -> list[Item]:
    """An archive beside a notebook is that notebook's export."""
    work = [item for item in entry.items if holds_work([item])]
    return [item for item in work if ".ipynb" in item.path.lower()] or work


def _names_its_owner(item: Item, entry: Entry) -> bool:
    return _first_word(entry) in re.split(r"[\W_]+", folded(base_name(item.path)))


def _class_in_one_zip(entries: list[Entry], lab: Lab) -> str:
    """One student may hand in the lab with a blank or equal copy, but hardly with more."""
    if len(entries) > 1 or not _is_loose_file(entries[0]):
        return ""
    try:
        files = unpack(entries[0].read()).files
    except Unreadable:
        return ""
    notebooks = [file for file in files if is_notebook(file) and not is_checkpoint(file.path)]
    if len(notebooks) < 2:
        return ""
    release = Release(lab)
    work_in = {}
    for file in notebooks[:MOST_SHOWN]:
        try:
            likeness = release.compare(read_cells(file))
        except Unreadable:
            continue
        if likeness.verdict == "this lab":
            work_in[file.path] = likeness.work
    different_solutions = set(filter(None, work_in.values()))
    if len(work_in) > 2 or len(different_solutions) > 1:
        return f"{listed(list(work_in))} may be the notebooks of several students."
    return ""
