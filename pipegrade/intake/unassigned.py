"""Every notebook and script in a file, a folder or a zip, read with no lab to compare it with."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pipegrade.intake.archive import File, unpack
from pipegrade.intake.download import list_path
from pipegrade.intake.entry import read_items
from pipegrade.intake.file_types import is_notebook, read_cells
from pipegrade.intake.handed_in import without_collisions
from pipegrade.intake.listing import Item, list_file
from pipegrade.intake.needed_files import needed_files
from pipegrade.intake.own_files import (
    ARCHIVE,
    CODE,
    Share,
    share_of_all,
    share_of_file,
    shares_of_class,
)
from pipegrade.intake.paths import base_name, safe_path
from pipegrade.submission import Submission, Unreadable
from pipegrade.text import decode


@dataclass(frozen=True)
class Found:
    name: str
    """The given path, followed by the file's path in that folder or zip."""
    submission: Submission | None
    """Its `files` are those of the student's own that the code names."""
    problem: str = ""
    """Why there is no submission."""
    script: str = ""
    """The text of a script, whose lines count from its top; empty for a notebook."""
    withheld: set[str] = field(default_factory=set)
    """The modules that lie beside it, and count as classmates' work."""


def find_work(paths: Sequence[Path], guess_tables: bool = True) -> Iterator[Found]:
    """Read one file at a time. A single file is tried as code whatever its name.

    With `guess_tables`, code also gets those tables that it may read without naming them.
    """
    given = {path.resolve() for path in paths}
    for path in dict.fromkeys(paths):
        with ExitStack() as stack:
            items = list_path(path, {}, stack)
            if items is not None:
                prefix = f"{path}/".removeprefix("./")
                for share in shares_of_class(items):
                    yield from _found_in_share(prefix, share, guess_tables)
            elif ARCHIVE.search(path.name):
                yield from _found_in_archive(str(path), list_file(path), guess_tables, True)
            else:
                share = share_of_file(path, given)
                yield _read(str(path), share.work[0], share, guess_tables)


def _found_in_share(prefix: str, share: Share, guess_tables: bool) -> Iterator[Found]:
    for item in share.work:
        if CODE.search(item.path):
            yield _read(prefix + item.origin, item, share, guess_tables)
        else:
            yield from _found_in_archive(prefix + item.origin, item, guess_tables, False)


def _found_in_archive(
    name: str, archive: Item, guess_tables: bool, is_class: bool
) -> Iterator[Found]:
    try:
        unpacked = unpack(read_items(name, [archive.at(base_name(archive.path))]))
    except Unreadable as problem:
        yield Found(name, None, str(problem))
        return
    for cause in unpacked.problems:
        yield Found(name, None, cause)
    items = []
    for file in unpacked.files:
        origin = file.name.partition("/")[2]
        # A class's archive may hold students' archives, whose names keep their files apart.
        path = origin if is_class else file.path
        items.append(Item(origin, path, len(file.content), partial(io.BytesIO, file.content)))
    for share in shares_of_class(items) if is_class else [share_of_all(items)]:
        for item in share.work:
            if CODE.search(item.path):
                yield _read(f"{name}/{item.origin}", item, share, guess_tables)


def _read(name: str, item: Item, share: Share, guess_tables: bool) -> Found:
    try:
        [content] = read_items(name, [item]).values()
        file = File(name, safe_path(item.path), content)
        notebook = read_cells(file)
        files = needed_files(name, item, notebook.code, share.files, guess_tables)
    except Unreadable as problem:
        return Found(name, None, str(problem))
    submission = Submission(
        filename=name,
        cells=notebook.cells,
        files=without_collisions(files, set()),
        from_colab=notebook.from_colab,
        python=notebook.python,
    )
    script = "" if is_notebook(file) else decode(content)
    return Found(name, submission, script=script, withheld=share.withheld)
