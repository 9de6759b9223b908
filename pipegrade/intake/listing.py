"""The files of a folder or a zip, listed without being read."""

import os
import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from pipegrade.intake import archive
from pipegrade.intake.paths import base_name, is_litter, is_litter_folder, safe_name

LITTER = "left behind by a computer or an editor"
RESULTS = "a folder of pipegrade's results"
NOT_A_FILE = "a link or a special file, which is never followed"
NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
RESULT = re.compile(r"\.unfinished|students/[^/]+/(result\.json|submission\.zip)")
NOTEBOOK = re.compile(r"\.(ipynb|py|zip)$", re.IGNORECASE)
BESIDE_RESULTS = ("students/", "handout.ipynb", "feedback.zip")


@dataclass(frozen=True, slots=True)
class Item:
    """An item is a file, or a folder in which nothing can be read."""

    origin: str
    """Its path in the download, fit to be shown."""
    path: str
    """Its path from the level being looked at. A folder's ends with a slash.

    It is spelt exactly as in the download, so that two students' names never become one.
    """
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None
    problem: str = ""
    """Why it can't be opened."""
    modified: float = 0
    """The file's date, in seconds since 1970."""

    def at(self, path: str) -> "Item":
        return replace(self, path=path)

    def head(self) -> bytes:
        """Read enough of the file to recognize its format, or to read a receipt."""
        if self.open:
            with suppress(*archive.DAMAGE), self.open() as stream:
                return stream.read(4096)
        return b""


def by_top_name(items: list[Item]) -> dict[str, list[Item]]:
    """Group items by their file or folder at this level. A folder's name ends with a slash."""
    groups = defaultdict(list)
    for item in items:
        name, slash, _ = item.path.partition("/")
        groups[name + slash].append(item)
    return dict(groups)


def inside(items: list[Item], folder: str) -> list[Item]:
    return [
        item.at(item.path.removeprefix(folder)) for item in items if item.path.startswith(folder)
    ]


def _shown(path: str) -> str:
    return "/".join(map(safe_name, path.split("/")))


def list_file(path: Path) -> Item:
    return Item(safe_name(path.name), path.name, path.stat().st_size, lambda: path.open("rb"))


def list_folder(folder: Path, ignored: dict[str, str], prefix: str = "") -> Iterator[Item]:
    with os.scandir(folder) as scan:
        children = sorted(scan, key=lambda child: child.name)
    for child in children:
        path = prefix + child.name
        if child.is_dir(follow_symlinks=False):
            yield from _list_subfolder(Path(child), f"{path}/", ignored)
        elif is_litter(path):
            ignored[_shown(path)] = LITTER
        elif child.is_file(follow_symlinks=False):
            status, opener = child.stat(), partial(_open_no_link, child.path)
            yield Item(_shown(path), path, status.st_size, opener, modified=status.st_mtime)
        else:
            yield Item(_shown(path), path, problem=NOT_A_FILE)


def _list_subfolder(folder: Path, path: str, ignored: dict[str, str]) -> Iterator[Item]:
    if is_litter_folder(folder.name):
        ignored[_shown(path)] = LITTER
    elif path.count("/") > 50:
        yield Item(_shown(path), path, problem="a folder that lies too deep")
    else:
        try:
            yield from list(list_folder(folder, ignored, path)) or [Item(_shown(path), path)]
        except OSError as error:
            yield Item(
                _shown(path), path, problem=f"a folder that can't be opened ({error.strerror})"
            )


def _open_no_link(path: str) -> IO[bytes]:
    """Open a file, unless it has become a link since it was listed."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | NO_FOLLOW))


def list_zip(download: zipfile.ZipFile, ignored: dict[str, str]) -> list[Item]:
    items = []
    for member in download.infolist():
        path = archive.member_path(member) + ("/" if archive.is_folder(member) else "")
        if is_litter(path):
            if not archive.is_folder(member):
                ignored[_shown(path)] = LITTER
        elif archive.is_link(member):
            items.append(Item(_shown(path), path, problem=NOT_A_FILE))
        elif not archive.is_folder(member):
            opener = partial(archive.open_member, download, member)
            modified = time.mktime((*member.date_time, 0, 0, -1))
            items.append(Item(_shown(path), path, member.file_size, opener, modified=modified))
        elif member.filename.strip("./\\"):
            items.append(Item(_shown(path), path))
    return sorted(items, key=lambda item: item.path)


def without_results(items: list[Item], ignored: dict[str, str]) -> list[Item]:
    """Leave out the results that an earlier run wrote among the submissions."""
    for roster in [item for item in items if base_name(item.path) == "class.json"]:
        folder = roster.path.removesuffix("class.json")
        if left_out := _results_in(folder, items):
            for name in left_out:
                ignored[_shown(name) or "./"] = RESULTS
            items = [item for item in items if not item.path.startswith(left_out)]
    return items


def _results_in(folder: str, items: list[Item]) -> tuple[str, ...]:
    """Give what the paths of the results begin with, in a folder that has a `class.json`."""
    paths = [item.path for item in inside(items, folder)]
    if not any(map(RESULT.fullmatch, paths)):
        return ()
    for path in paths:
        if NOTEBOOK.search(path) and not path.startswith(BESIDE_RESULTS):
            # A student has tried the grader in their own folder.
            return tuple(folder + name for name in BESIDE_RESULTS)
    return (folder,)
