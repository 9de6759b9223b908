"""Every notebook and script in a file, a folder or a zip, read with no lab to compare it with."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pipegrade.intake.archive import File, unpack
from pipegrade.intake.download import list_path, lms_layout
from pipegrade.intake.entry import read_items
from pipegrade.intake.file_types import is_notebook, read_cells
from pipegrade.intake.likeness import words
from pipegrade.intake.listing import Item, list_file
from pipegrade.intake.paths import base_name, folder_of, is_checkpoint, safe_path
from pipegrade.intake.reading import without_collisions
from pipegrade.submission import Submission, Unreadable
from pipegrade.text import decode

CODE = re.compile(r"\.(ipynb|py)$", re.IGNORECASE)
ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    name: str
    """The given path, followed by the file's path in that folder or zip."""
    submission: Submission | None
    """Its `files` are those of the same folder, zip or student that its code names."""
    problem: str = ""
    """Why there is no submission."""
    script: str = ""
    """The text of a script, whose lines count from its top; empty for a notebook."""


def find_work(path: Path) -> Iterator[Found]:
    """Read one file at a time. A single file is tried as code whatever its name."""
    with ExitStack() as stack:
        items = list_path(path, {}, stack)
        if items is None and ARCHIVE.search(path.name):
            yield from _found_in_archive(str(path), list_file(path))
            return
        if items is None:
            yield _read(str(path), list_file(path), [])
            return
        prefix = f"{path}/".removeprefix("./")
        download = lms_layout(items, "", {})
        groups = [entry.items for entry in download.entries] if download else [items]
        # Partners share their files.
        for group in {group[0].origin: group for group in groups if group}.values():
            yield from _found_among(prefix, [item for item in group if item.open])


def _found_among(prefix: str, items: list[Item]) -> Iterator[Found]:
    for item in items:
        if CODE.search(item.path) and not is_checkpoint(item.path):
            yield _read(prefix + item.origin, item, items)
        elif ARCHIVE.search(item.path):
            yield from _found_in_archive(prefix + item.origin, item)


def _found_in_archive(name: str, archive: Item) -> Iterator[Found]:
    try:
        unpacked = unpack(read_items(name, [archive.at(base_name(archive.path))]))
    except Unreadable as problem:
        yield Found(name, None, str(problem))
        return
    yield from (Found(name, None, problem) for problem in unpacked.problems)
    items = [
        Item(
            origin=file.name.partition("/")[2],
            path=file.path,
            size=len(file.content),
            open=partial(io.BytesIO, file.content),
        )
        for file in unpacked.files
    ]
    for item in items:
        if CODE.search(item.path) and not is_checkpoint(item.path):
            yield _read(f"{name}/{item.origin}", item, items)


def _read(name: str, item: Item, others: list[Item]) -> Found:
    try:
        [content] = read_items(name, [item]).values()
        file = File(name, safe_path(item.path), content)
        notebook = read_cells(file)
        files = read_items(name, _named_in(notebook.code, item, others))
    except Unreadable as problem:
        return Found(name, None, str(problem))
    submission = Submission(
        filename=name,
        cells=notebook.cells,
        files=without_collisions(files, set()),
        from_colab=notebook.from_colab,
        python=notebook.python,
    )
    return Found(name, submission, script="" if is_notebook(file) else decode(content))


def _named_in(code: str, item: Item, others: list[Item]) -> list[Item]:
    """Find the files that the code names. One outside its folder keeps only its own name."""
    home, lower_case = folder_of(item.path), code.lower()
    modules = {f"{word}.py" for word in words(code)}
    inside, outside = [], []
    for other in others:
        name = base_name(other.path)
        is_named = name in modules or name.lower() in lower_case
        if other is item or name.endswith(".ipynb") or not is_named:
            continue
        if other.path.startswith(home):
            inside.append(other.at(other.path.removeprefix(home)))
        elif name not in modules:
            outside.append(other.at(name))
    # Of several outside with one name, none is known to be this notebook's.
    names = [base_name(other.path) for other in inside + outside]
    return inside + [other for other in outside if names.count(other.path) == 1]
