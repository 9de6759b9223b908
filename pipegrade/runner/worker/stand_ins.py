"""Making what students do at home work here: their paths, Colab, `input`, `%pip` and otter."""

import builtins
import concurrent.futures
import functools
import getpass
import io
import multiprocessing.pool
import os
import re
import sys
import threading
import traceback
import types
import urllib.parse
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

from pipegrade.runner.worker.shell import Shell
from pipegrade.runner.worker.student_code import is_student_code

_data: dict[str, list[Path]] = {}
"""The lab's files, by their names in lower case. Several folders may have the same name."""
_NUMBER_OF_A_COPY = re.compile(r" ?\(\d+\)(?=\.\w+$)")
"""A browser or Colab adds it to a file that is there already: `titanic (1).csv`."""


def stand_in_for_missing_tools(shell: Shell) -> None:
    for magic in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(lambda _: shell.system("pip"), magic_name=magic)
    _skip_timing(shell)
    builtins.input = getpass.getpass = shell.typed_answer
    builtins.breakpoint = matplotlib.use = _nothing
    # Process pools need shared memory, which lies outside the scratch folder.
    multiprocessing.Pool = multiprocessing.pool.ThreadPool  # type: ignore[assignment]
    multiprocessing.context.BaseContext.Lock = lambda _: threading.Lock()  # type: ignore
    vars(concurrent.futures)["ProcessPoolExecutor"] = concurrent.futures.ThreadPoolExecutor
    _stand_in_for_colab(shell)
    _stand_in_for_otter(shell)


def add_file(path: Path) -> None:
    """From now on, this file is read in place of a missing one of the same name."""
    _data.setdefault(path.name.lower(), []).insert(0, path)


def given_files() -> list[Path]:
    """Give one file of each name."""
    return [paths[0] for paths in _data.values()]


def file_for(given: Any) -> Path | None:
    """Of the files with this name, give the one whose folders are most like those in the path."""
    wanted = [part.lower() for part in reversed(parts_of(given))]

    def likeness(path: Path) -> list[bool]:
        return [own.lower() == part for own, part in zip(path.parts[::-1], wanted, strict=False)]

    decoded = urllib.parse.unquote(wanted[0])
    for name in (wanted[0], decoded, _NUMBER_OF_A_COPY.sub("", decoded)):
        if name in _data:
            return max(_data[name], key=likeness)
    return None


def parts_of(path: Any) -> list[str]:
    """Split a URL, or a path of any system."""
    return re.split(r"[/\\]+", str(path).partition("?")[0].rstrip("/\\"))


def map_paths(folder: Path, files: list[str], note: Callable[[str], None]) -> None:
    """Send any missing path or URL that ends in one of the lab's files to our copy."""
    for path in files:
        add_file(folder / path)
    stat, chdir = os.stat, os.chdir

    def mapped(given: Any) -> Any:
        if not isinstance(given, str | Path):
            return given
        ours = file_for(given)
        if ours is None:
            return given
        if _inside(given, folder.parent) and os.access(given, os.F_OK):
            return given
        if folder / given != ours and _is_asked_by_a_test():
            return given  # it may look for a file that the student was to write
        note(f"`{given}` isn't on the grader, so the lab's own {ours.name} was read instead.")
        return str(ours)

    def reading(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def read(*arguments: Any, **options: Any) -> Any:
            for key in options.keys() & {"filepath_or_buffer", "fname", "path"}:
                options[key] = mapped(options[key])
            return function(*map(mapped, arguments[:1]), *arguments[1:], **options)

        return read

    def open_file(file: Any, mode: str = "r", *rest: Any, real: Any = open, **options: Any) -> Any:
        only_reads = set(mode).isdisjoint("wax+")
        if only_reads:
            file = mapped(file)
        return real(file, mode, *rest, **options)

    def change_folder(path: Any) -> None:
        if isinstance(path, int) or _is_folder_inside(path, folder.parent):
            chdir(path)
        else:
            note(f"The folder `{path}` isn't on the grader, so the notebook stayed where it was.")

    for module, name in [(pd, "read_csv"), (pd, "read_table"), (np, "loadtxt"), (np, "genfromtxt")]:
        setattr(module, name, reading(getattr(module, name)))
    os.stat, os.chdir = reading(stat), change_folder
    replace_open(open_file)


def replace_open(open_file: Callable[..., Any]) -> None:
    builtins.open = io.open = open_file
    shell = Shell.instance()
    if shell:
        shell.user_ns["open"] = open_file  # IPython keeps a version of its own there


def _is_asked_by_a_test() -> bool:
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    return next(filter(is_student_code, files), "").startswith(("<test", "<doctest"))


def _inside(path: Any, folder: Path) -> bool:
    return Path(os.path.abspath(os.path.expanduser(os.fsdecode(path)))).is_relative_to(folder)


def _is_folder_inside(path: Any, folder: Path) -> bool:
    return _inside(path, folder) and os.path.isdir(path)


def _nothing(*_: Any, **__: Any) -> None:
    pass


def add_module(name: str, folders: Any = (), **contents: Any) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(contents, __path__=list(folders), __spec__=ModuleSpec(name, None))
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    return module


def _stand_in_for_colab(shell: Shell) -> None:
    def mount(*_: Any, **__: Any) -> None:
        shell.note("Google Drive isn't on the grader, so mounting it was skipped.")

    def upload(*_: Any, **__: Any) -> dict[str, bytes]:
        shell.note("Nobody can upload during grading, so the lab's own data was given.")
        return {path.name: path.read_bytes() for path in given_files() if path.suffix != ".md"}

    real = find_spec("google")
    add_module("google", real.submodule_search_locations or () if real else ())
    add_module("google.colab")
    add_module("google.colab.drive", mount=mount, flush_and_unmount=_nothing)
    add_module("google.colab.files", upload=upload, download=_nothing, view=_nothing)
    for tool in ("output", "data_table", "auth", "userdata"):
        add_module(f"google.colab.{tool}", __getattr__=_Idle().__getattr__)


class _Idle:
    """Has every method, and none does anything."""

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _nothing


def _stand_in_for_otter(shell: Shell) -> None:
    """The judge runs the tests, so `grader.check` needn't. Importing otter would take seconds."""
    real = find_spec("otter")
    add_module("otter", real.submodule_search_locations if real else (), Notebook=_Idle)
    shell.user_ns["grader"] = _Idle()


def _skip_timing(shell: Any) -> None:
    """Timing a line would only use up the cell's limit, unless `-o` asks for the result."""
    timeit = shell.find_line_magic("timeit")

    def timeit_for_result(line: str, cell: str | None = None) -> Any:
        return timeit(line, cell) if "-o" in line.split() else None

    shell.register_magic_function(timeit_for_result, "line_cell", magic_name="timeit")
