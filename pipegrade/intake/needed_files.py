"""Which of a student's own files their audited code gets, and by which paths."""

import re
from collections import Counter
from pathlib import PurePosixPath
from urllib.parse import unquote

from pipegrade.intake.archive import unpack
from pipegrade.intake.entry import read_items
from pipegrade.intake.listing import Item
from pipegrade.intake.own_files import ARCHIVE, CODE
from pipegrade.intake.paths import base_name, folder_of
from pipegrade.runner.worker.names import words
from pipegrade.text import decode

LARGEST_FILE = 100 * 2**20
_MOST_UNNAMED_TABLES = 200
_TABLE = re.compile(r"\.(csv|tsv|txt|data?|xlsx?|json|parquet)$", re.IGNORECASE)
_ENDING_ALONE = re.compile(r"""(?:["']|[*}][\w -]*)(\.\w+)["']""")
"""As in `"*.csv"`, `name + ".csv"` and `f"{year}_sales.csv"`."""


def needed_files(
    name: str, work: Item, code: str, files: list[Item], guess_tables: bool
) -> dict[str, bytes]:
    """Read the modules that the code names, those that these name, and the tables of them all."""
    files = _seen_from(work, files)
    modules: dict[str, bytes] = {}
    unread = files
    while named := _modules_named_in(code, unread):
        unread = [file for file in unread if file not in named]
        contents = read_items(name, named)
        modules |= contents
        code += "\n".join(map(decode, contents.values()))

    contents = read_items(name, _tables_for(code, files, guess_tables))
    package = _as_a_package(folder_of(work.path), code, modules)
    return _tables_in_archives(contents) | contents | package | modules


def _as_a_package(home: str, code: str, modules: dict[str, bytes]) -> dict[str, bytes]:
    """Code may import the modules beside it by the names of the folders around it."""
    folders = PurePosixPath(home).parts
    for start, first in enumerate(folders):
        is_imported = first.isidentifier() and re.search(rf"(from|import) +{first}\b", code)
        if is_imported and f"{first}.py" not in modules:
            package = "/".join(folders[start:])
            return {f"{package}/{path}": modules[path] for path in modules if "/" not in path}
    return {}


def _tables_for(code: str, files: list[Item], guess_tables: bool) -> list[Item]:
    text = f"{code}\n{unquote(code)}".lower()
    tables, unnamed = [], []
    for file in files:
        if CODE.search(file.path):
            continue
        if _is_named_in(text, file):
            tables.append(file)
        else:
            unnamed.append(file)
    if guess_tables:
        tables += _that_may_be_read(text, unnamed, names_none=not tables)
    return tables


def _seen_from(work: Item, files: list[Item]) -> list[Item]:
    """Give each file its path from the code's folder. One outside it gets each likely path."""
    home = folder_of(work.path)
    below, outside = [], []
    for file in files:
        if file.path == work.path or file.path.endswith(".ipynb") or file.size > LARGEST_FILE:
            continue
        if file.path.startswith(home):
            below.append(file.at(file.path.removeprefix(home)))
        else:
            outside.append(file)

    # A path that several files could have is given to none of them.
    counts: Counter[str] = Counter()
    for file in below:
        counts.update({file.path, base_name(file.path)})
    for file in outside:
        counts.update(_likely_paths(file.path))
    for file in outside:
        paths = [path for path in _likely_paths(file.path) if counts[path] == 1]
        is_module = file.path.endswith(".py")
        if not is_module:
            paths = paths[:1]
        below += map(file.at, paths)
    return below


def _likely_paths(path: str) -> list[str]:
    """Give the shortest first. `src/tools.py` may be imported as `tools` or as `src.tools`."""
    *folders, name = PurePosixPath(path).parts
    paths = [name]
    for folder in reversed(folders):
        if name.endswith(".py") and not folder.isidentifier():
            break
        paths.append(f"{folder}/{paths[-1]}")
    hides_its_package = len(paths) > 1 and name in ("__init__.py", f"{folders[-1]}.py")
    return paths[1:] if hides_its_package else paths


def _modules_named_in(code: str, files: list[Item]) -> list[Item]:
    wanted = {f"{word}.py" for word in words(code)} | {"__init__.py"}
    return [file for file in files if base_name(file.path) in wanted]


def _is_named_in(text: str, file: Item) -> bool:
    name = base_name(file.path).lower()
    if PurePosixPath(name).suffix:
        return name in text
    return bool(re.search(rf"""["'/\\]{re.escape(name)}["']""", text))


def _that_may_be_read(text: str, files: list[Item], names_none: bool) -> list[Item]:
    """The code may put a table's name together as it runs, or get it from a folder or an upload."""
    endings = set(_ENDING_ALONE.findall(text))
    if names_none and re.search(r"read_(csv|table|excel)", text):
        endings |= {".csv", ".tsv", ".xlsx"}
    tables = []
    for file in files:
        if _TABLE.search(file.path) and file.path.lower().endswith(tuple(endings)):
            tables.append(file)
    size = sum(table.size for table in tables)
    if size > LARGEST_FILE or len(tables) > _MOST_UNNAMED_TABLES:
        return []
    return tables


def _tables_in_archives(contents: dict[str, bytes]) -> dict[str, bytes]:
    """Its author unpacks an archive with a tool, or into a folder, that may be missing here."""
    archives = {path: content for path, content in contents.items() if ARCHIVE.search(path)}
    return {file.path: file.content for file in unpack(archives).files if _TABLE.search(file.path)}
