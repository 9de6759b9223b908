"""What a TA points pipegrade at, sorted into one entry for each student."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.intake.archive import DAMAGE, ZIP_START
from pipegrade.intake.entry import Entry, assign_ids
from pipegrade.intake.listing import (
    LITTER,
    Item,
    by_top_name,
    inside,
    list_file,
    list_folder,
    list_zip,
    without_results,
)
from pipegrade.intake.paths import CHECKPOINTS, safe_name
from pipegrade.intake.student import Student
from pipegrade.intake.systems import (
    blackboard,
    brightspace,
    canvas,
    gradescope_export,
    moodle,
    nbgrader_folder,
    plain_folder,
)

# Canvas's pattern is the loosest, so it comes after those that it could mistake for its own.
SYSTEMS = {
    "gradescope": gradescope_export,
    "moodle": moodle,
    "blackboard": blackboard,
    "brightspace": brightspace,
    "canvas": canvas,
}
PLAIN = "folder"
NAMES_A_CLASS = re.compile(r"(?<![a-z])(submissions|submitted|class)(?![a-z])", re.IGNORECASE)
_MOST_ZONE_OFFSET, _HALF_HOUR, _TIME_TO_SAVE = 15 * 3600, 1800, 120
_BEFORE_ANY_MOODLE = 1e9
"""A zip that has no dates gives each file one of 1980."""


@dataclass
class Download:
    system: str
    """A key of `SYSTEMS`, `nbgrader` or `folder`."""
    entries: list[Entry]
    ignored: dict[str, str]
    """Each file that is nobody's submission, and why."""
    path: Path = Path()


@contextmanager
def open_download(path: Path, lab_name: str, out: Path | None = None) -> Iterator[Download]:
    """List a notebook, a folder or a zip, leaving out the folder `out` if it lies within.

    The entries can be read until the block ends.
    """
    with ExitStack() as stack:
        download = _read_layout(path, lab_name, stack, out)
        download.path = path
        if not download.entries:
            passed = "".join(f" {name} is {why}." for name, why in [*download.ignored.items()][:3])
            raise UserError(
                f"There are no submissions in {path}.{passed} Give the download from your LMS, "
                "or a folder with a notebook or a folder for each student."
            )
        download.entries = assign_ids(download.entries, download.ignored)
        if download.system == "moodle":
            _note_the_date(download)
        yield download


def _note_the_date(download: Download) -> None:
    """Moodle's times are in a worksheet, which may have been fetched on another day."""
    students = [entry.student for entry in download.entries]
    newest = max(student.file_time or 0 for student in students)
    date = _date_of_the_download(download.path.stat().st_mtime, newest)
    is_folder = download.path.is_dir()
    for student in students:
        student.downloaded_at = date
        if is_folder:  # A folder's own date stays when the files in its folders are replaced.
            student.downloaded_at = max(date, student.file_time or 0)


def _date_of_the_download(saved_at: float, newest_file: float) -> float:
    """Copying or unpacking renews a download's own date, but not those of the files in it.

    Theirs have no zone, so its own is the better one where only a zone can be between the two.
    """
    gap = saved_at - newest_file
    is_only_a_zone = gap < _MOST_ZONE_OFFSET and gap % _HALF_HOUR < _TIME_TO_SAVE
    if gap < 0 or is_only_a_zone or newest_file < _BEFORE_ANY_MOODLE:
        return saved_at
    return newest_file


def list_path(path: Path, ignored: dict[str, str], stack: ExitStack) -> list[Item] | None:
    """List a folder or a zip, which stays open with `stack`. Any other file gives None."""
    try:
        if path.is_dir():
            return without_results(list(list_folder(path, ignored)), ignored)
        if not path.is_file() and path.exists():
            raise UserError(f"{path} is not a regular file. Give a notebook, a folder or a zip.")
        if not list_file(path).head().startswith(ZIP_START) and path.suffix.lower() != ".zip":
            return None
        archive = stack.enter_context(zipfile.ZipFile(path))
    except FileNotFoundError:
        raise UserError(f"There is no {path}. Give a notebook, a folder or a zip.") from None
    except DAMAGE as error:
        if isinstance(error, PermissionError) or not os.path.isfile(path):
            cause = getattr(error, "strerror", error)
            raise UserError(f"Can't read {path}: {cause}.") from None
        raise UserError(
            f"{path} is not a whole zip: it is damaged or cut short. Download it again."
        ) from None
    return without_results(list_zip(archive, ignored), ignored)


def _read_layout(path: Path, lab_name: str, stack: ExitStack, out: Path | None = None) -> Download:
    ignored: dict[str, str] = {}
    items = list_path(path, ignored, stack)
    if items is not None and path.is_dir():
        if out:
            items = _outside_of(out, path, items)
        is_one_file = len(items) == 1 and items[0].open
        if is_one_file and zipfile.is_zipfile(path / items[0].path):
            zipped = _read_layout(path / items[0].path, lab_name, stack)
            if len(zipped.entries) > 1:
                return zipped
        name = path.resolve().name
        found = _class_layout(items, name, lab_name, ignored, expected=True)
        if found:
            return found
        return Download(PLAIN, [_alone(name, items)], ignored)
    if items is not None:
        expected = bool(NAMES_A_CLASS.search(path.stem))
        found = _class_layout(items, path.stem, lab_name, ignored, expected=expected)
        if found:
            return found
    item = list_file(path)
    alone = Download(PLAIN, [_alone(plain_folder.owner(item.path), [item])], {})
    return lms_layout([item], lab_name, {}) or alone


def _alone(name: str, items: list[Item]) -> Entry:
    return Entry(Student(id=name, lms_id=name), items)


def _class_layout(
    items: list[Item], name: str, lab_name: str, ignored: dict[str, str], *, expected: bool
) -> Download | None:
    """Sort a class's files, or give None for one student's. `expected` decides where unclear."""
    own_ignored, kept = dict(ignored), []
    for item in items:
        if item.path.startswith(f"{CHECKPOINTS}/"):
            if item.open:
                own_ignored[item.origin] = LITTER
        elif item.path:
            kept.append(item)
    items = kept
    download = lms_layout(items, lab_name, own_ignored)
    if download:
        return download

    enclosing = _enclosing_folder(items)
    if enclosing:
        why = f"outside {safe_name(enclosing)}"
        beside = {item.origin: why for item in items if not item.path.startswith(enclosing)}
        within = inside(items, enclosing)
        is_class = bool(NAMES_A_CLASS.fullmatch(enclosing[:-1]))
        found = _class_layout(
            within, enclosing[:-1], lab_name, own_ignored | beside, expected=is_class
        )
        if found:
            return found

    if plain_folder.is_one_students(items, lab_name, by_default=not expected):
        return None
    stamped = any(item.path.endswith(f"/{nbgrader_folder.TIMESTAMP}") for item in items)
    if name == "submitted" or stamped:
        entries = nbgrader_folder.find_entries(items, lab_name, own_ignored)
        if entries:
            return _with_added_work("nbgrader", entries, items, lab_name, own_ignored)
    return Download(PLAIN, plain_folder.find_entries(items, lab_name, own_ignored), own_ignored)


def _enclosing_folder(items: list[Item]) -> str | None:
    """Find the one folder that may hold the whole class."""
    tops = by_top_name(items)
    is_nbgrader_course = "nbgrader_config.py" in tops or "source/" in tops
    if is_nbgrader_course and "submitted/" in tops:
        return "submitted/"
    folders = [name for name in tops if name.endswith("/")]
    if len(folders) != 1:
        return None
    # A zip that was unpacked where it lay is no student.
    its_zip = f"{folders[0][:-1]}.zip"
    loose = []
    for item in items:
        if "/" not in item.path and item.path != its_zip:
            loose.append(item)
    if plain_folder.holds_work(loose):
        return None
    return folders[0]


def lms_layout(items: list[Item], lab_name: str, ignored: dict[str, str]) -> Download | None:
    for system, layout in SYSTEMS.items():
        if entries := layout.find_entries(items, lab_name, ignored):
            return _with_added_work(system, entries, items, lab_name, ignored)
    return None


def _outside_of(out: Path, folder: Path, items: list[Item]) -> list[Item]:
    """Leave out the results, if they are written inside the folder of submissions."""
    out, folder = out.resolve(), folder.resolve()
    if folder not in out.parents:
        return items
    results = f"{out.relative_to(folder).as_posix()}/"
    return [item for item in items if not item.path.startswith(results)]


def _with_added_work(
    system: str, entries: list[Entry], items: list[Item], lab_name: str, ignored: dict[str, str]
) -> Download:
    """Work that a TA has added to a download, such as a notebook sent by mail, is graded too."""
    rest = _unaccounted(items, entries, ignored)
    for name, own in by_top_name(rest).items():
        is_download = name.lower().endswith(".zip") and NAMES_A_CLASS.search(name)
        if not plain_folder.holds_work(own) or is_download:
            for item in own:
                ignored[item.origin] = f"not named as in a {system} download"
            continue
        for added in plain_folder.find_entries(own, lab_name, ignored):
            added.student.lms_id, added.student.added = "", True
            added.student.review.append(
                f"`{safe_name(name)}` is not part of the {system} download: find out whose it is."
            )
            entries.append(added)
    return Download(system, entries, ignored)


def _unaccounted(items: list[Item], entries: list[Entry], ignored: dict[str, str]) -> list[Item]:
    """List the files that are neither a student's nor ignored."""
    known = {*ignored}
    for entry in entries:
        known.update(entry.student.files)
        known.update(item.origin for item in entry.items)
    rest = []
    for item in items:
        has_content = item.open or item.problem
        if has_content and item.origin not in known:
            rest.append(item)
    return rest
