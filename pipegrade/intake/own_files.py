"""Which files are a student's own, where no lab says what a submission looks like.

As in grading, each folder and each loose notebook or script of a class is another student's.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pipegrade.intake.download import lms_layout
from pipegrade.intake.listing import Item, by_top_name, inside, list_file
from pipegrade.intake.paths import is_checkpoint, is_litter_folder
from pipegrade.intake.systems.plain_folder import owner

CODE = re.compile(r"\.(ipynb|py)$", re.IGNORECASE)
ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.IGNORECASE)
_PART_OF_A_PROJECT = re.compile(
    r"(data|dataset|input|output|notebook|script|src|code|util|model|image|figure|test)s?/",
    re.IGNORECASE,
)
"""The names of folders that are no student's."""
_DEEPEST, _MOST_FOLDERS = 3, 2000


@dataclass(frozen=True)
class Share:
    """One student's part of what was given."""

    work: list[Item]
    """Their notebooks, scripts and archives."""
    files: list[Item]
    """All that their code may be given."""
    withheld: set[str] = field(default_factory=set)
    """The modules that lie beside their code, and count as classmates' work."""


def shares_of_class(items: list[Item]) -> list[Share]:
    """Divide a folder or a zip among its students."""
    readable = [item for item in items if item.open]
    return _shares_of_download(items) or _shares_of_folder(readable, "", [])


def share_of_all(items: list[Item]) -> Share:
    readable = [item for item in items if item.open]
    return Share(_work_among(readable), readable)


def share_of_file(path: Path, classmates: set[Path]) -> Share:
    """A file that was named by itself has what lies around it, but for the work of others.

    `classmates` are the resolved paths of all that was given.
    """
    path = path.absolute()
    home = path.parent.resolve()
    nearby = list(_files_below(home))
    for share in _shares_of_download(nearby):
        for item in share.work:
            if item.origin == path.name:
                return Share([item], share.files)

    others = {other.name for other in classmates if other.parent == home} - {path.name}
    owners = set(map(owner, others)) - {owner(path.name)}
    files = []
    for name, group in by_top_name(nearby).items():
        is_classmates_folder = _is_students_folder(name) and _work_among(group)
        if is_classmates_folder or owner(name) in owners:
            continue
        for item in group:
            files.append(item.at(f"{home.name}/{item.path}"))
    files += _other_parts_of_project(home)
    return Share([list_file(path).at(f"{home.name}/{path.name}")], files, _modules(others))


def _shares_of_download(items: list[Item]) -> list[Share]:
    """Give no shares unless the files are named as an LMS names them."""
    download = lms_layout(items, "", {})
    if download is None:
        return []
    groups = {}
    for entry in download.entries:
        if entry.items:  # Partners have the same files.
            groups[entry.items[0].origin] = entry.items
    if len(groups) == 1:  # a name such as lab_1_2_final.py only looks like one of Canvas's
        [own] = groups.values()
        origins = {item.origin for item in own}
        loose = []
        for item in items:
            if "/" not in item.path and item.origin not in origins:
                loose.append(item)
        if not _work_among(loose):
            return [share_of_all(own + loose)]
    return [share_of_all(group) for group in groups.values()]


def _shares_of_folder(items: list[Item], folder: str, above: list[Item]) -> list[Share]:
    """`above` has the tables of the folders around `folder`, which are nobody's in particular."""
    loose: dict[str, list[Item]] = {}
    students: dict[str, list[Item]] = {}
    parts: list[Item] = []
    for name, found in by_top_name(inside(items, folder)).items():
        group = [item.at(folder + item.path) for item in found]
        if _is_students_folder(name):
            students[name] = group
        elif name.endswith("/"):
            parts += group
        else:
            loose.setdefault(owner(name), []).extend(group)

    authors: list[list[Item]] = []
    common = above + parts
    for group in loose.values():
        if _work_among(group):
            authors.append(group)
        else:
            common += group
    has_work_here = bool(authors or _work_among(parts))
    if len(students) == 1 and not has_work_here:
        [enclosing] = students
        return _shares_of_folder(items, folder + enclosing, common)

    modules = _modules(set(by_top_name(inside(items, folder))))
    shares = []
    for group in authors:
        own = owner(group[0].path.removeprefix(folder))
        shares.append(Share(_work_among(group), group + common, withheld=modules - {own}))
    shares.append(Share(_work_among(parts), common, withheld=modules))
    for group in students.values():
        shares.append(share_of_all(group))
    return shares


def _is_students_folder(name: str) -> bool:
    return name.endswith("/") and not _PART_OF_A_PROJECT.fullmatch(name)


def _work_among(items: list[Item]) -> list[Item]:
    work = []
    for item in items:
        is_code = CODE.search(item.path) and not is_checkpoint(item.path)
        if is_code or ARCHIVE.search(item.path):
            work.append(item)
    return work


def _modules(file_names: set[str]) -> set[str]:
    return {name.removesuffix(".py") for name in file_names if name.endswith(".py")}


def _other_parts_of_project(home: Path) -> Iterator[Item]:
    """List folders such as `../data`. The rest of the folder above may be a class."""
    _, folders, names = next(os.walk(home.parent), ("", [], []))
    for name in folders:
        folder = home.parent / name
        if folder != home and not folder.is_symlink() and not _is_students_folder(f"{name}/"):
            yield from (item.at(f"{name}/{item.path}") for item in _files_below(folder))
    if not _is_students_folder(f"{home.name}/"):
        yield from _readable([home.parent / name for name in names], home.parent)


def _files_below(home: Path) -> Iterator[Item]:
    """It stops early, since the folder may be as large as a user's home."""
    for count, (folder, below, names) in enumerate(os.walk(home)):
        depth = len(Path(folder).relative_to(home).parts)
        if depth >= _DEEPEST or count > _MOST_FOLDERS:
            below.clear()
        below[:] = sorted(name for name in below if not is_litter_folder(name))
        yield from _readable([Path(folder, name) for name in sorted(names)], home)


def _readable(files: list[Path], home: Path) -> Iterator[Item]:
    for file in files:
        if os.path.isfile(file) and not file.is_symlink() and os.access(file, os.R_OK):
            path = file.relative_to(home).as_posix()
            yield replace(list_file(file), origin=path, path=path)
