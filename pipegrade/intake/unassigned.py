"""Every notebook and script in a file, a folder or a zip, read with no lab to compare it with."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from pipegrade.intake.archive import File, unpack
from pipegrade.intake.download import list_path
from pipegrade.intake.entry import read_items
from pipegrade.intake.file_types import is_notebook, read_cells
from pipegrade.intake.handed_in import without_collisions
from pipegrade.intake.listing import Item, list_file
from pipegrade.intake.own_files import (
    ARCHIVE,
    CODE,
    Share,
    share_of_all,
    share_of_file,
    shares_of_class,
)
from pipegrade.intake.paths import base_name, folder_of, safe_path
from pipegrade.runner.worker.names import words
from pipegrade.submission import Submission, Unreadable
from pipegrade.text import decode

LARGEST_FILE = 100 * 2**20
_MOST_UNNAMED_TABLES = 3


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

    With `guess_tables`, code that names none of the student's tables gets the few that they have.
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
        files = _needed_files(name, notebook.code, _seen_from(item, share.files), guess_tables)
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


def _seen_from(code: Item, files: list[Item]) -> list[Item]:
    """Give each file its path from the code's folder. One outside it gets each likely path."""
    home = folder_of(code.path)
    below, outside = [], []
    for file in files:
        if file.path == code.path or file.path.endswith(".ipynb") or file.size > LARGEST_FILE:
            continue
        if file.path.startswith(home):
            below.append(file.at(file.path.removeprefix(home)))
        else:
            outside += [file.at(path) for path in _likely_paths(file.path)]
    # Of several outside with one name, none is known to be this notebook's.
    counts = Counter(base_name(file.path) for file in below)
    counts += Counter(file.path for file in below if "/" in file.path)
    counts += Counter(file.path for file in outside)
    return below + [file for file in outside if counts[file.path] == 1]


def _likely_paths(path: str) -> list[str]:
    """`src/tools.py` may be imported as `tools` or as `src.tools`."""
    name, package = base_name(path), PurePosixPath(path).parent.name
    if not name.endswith(".py") or not package.isidentifier():
        return [name]
    if name in ("__init__.py", f"{package}.py"):
        return [f"{package}/{name}"]
    return [name, f"{package}/{name}"]


def _needed_files(name: str, code: str, files: list[Item], guess_tables: bool) -> dict[str, bytes]:
    """Read the modules that the code names, those that these name, and the tables of them all."""
    modules: dict[str, bytes] = {}
    unread = files
    while named := _modules_named_in(code, unread):
        unread = [file for file in unread if file not in named]
        contents = read_items(name, named)
        modules |= contents
        code += "\n".join(map(decode, contents.values()))

    tables = _tables_named_in(code, files)
    # The name may be put together as the code runs, or come from an upload.
    if guess_tables and not tables and "read_csv" in code:
        tables = [file for file in files if file.path.lower().endswith(".csv")]
        if len(tables) > _MOST_UNNAMED_TABLES:
            tables = []
    return modules | read_items(name, tables)


def _modules_named_in(code: str, files: list[Item]) -> list[Item]:
    wanted = {f"{word}.py" for word in words(code)} | {"__init__.py"}
    return [file for file in files if base_name(file.path) in wanted]


def _tables_named_in(code: str, files: list[Item]) -> list[Item]:
    lower_case = code.lower()
    tables = []
    for file in files:
        is_table = Path(file.path).suffix not in ("", ".py")
        if is_table and base_name(file.path).lower() in lower_case:
            tables.append(file)
    return tables
