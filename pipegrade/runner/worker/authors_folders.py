"""Lets audited code list, write to and download from places that only its author has."""

import builtins
import fnmatch
import glob
import os
import sys
import urllib.request
from pathlib import Path
from typing import Any

from pipegrade.runner.worker import stand_ins
from pipegrade.runner.worker.student_code import is_student_code


def stand_in_for_places(folder: Path) -> None:
    """`folder` is the one that the code runs in. Call this after `stand_ins.map_paths`."""
    tables = stand_ins.given_files()
    _list_given_files(tables)
    _keep_what_is_written(folder / ".written")
    _download_given_files()
    stand_ins.add_module("kagglehub", dataset_download=lambda *_, **__: _folder_of(tables, folder))


def _folder_of(tables: list[Path], otherwise: Path) -> str:
    return os.path.commonpath([table.parent for table in tables] or [otherwise])


def _list_given_files(tables: list[Path]) -> None:
    real_listdir, real_glob = os.listdir, glob.glob

    def names_in(missing: Any) -> list[str]:
        name = stand_ins.parts_of(missing)[-1]
        alike = [table for table in tables if table.parent.name == name]
        return [table.name for table in alike or tables]

    def listdir(path: Any = ".") -> list[Any]:
        try:
            return real_listdir(path)
        except OSError:
            if not tables or not _is_called_by_student():
                raise
        return names_in(path)

    def find(pattern: Any, **options: Any) -> list[Any]:
        found = real_glob(pattern, **options)
        if found or not _is_called_by_student():
            return found
        name = stand_ins.parts_of(pattern)[-1]
        start = str(pattern).removesuffix(name)
        return [start + each for each in fnmatch.filter(names_in(start), name)]

    os.listdir, glob.glob = listdir, find  # type: ignore[assignment]


def _is_called_by_student() -> bool:
    """A library that looks for its own files is to find what is really there."""
    return is_student_code(sys._getframe(2).f_code.co_filename)


def _keep_what_is_written(elsewhere: Path) -> None:
    """A file that can't be written where its author put it is kept elsewhere, and read there."""
    real_open, real_mkdir = builtins.open, os.mkdir

    def open_file(file: Any, mode: str = "r", *rest: Any, **options: Any) -> Any:
        try:
            return real_open(file, mode, *rest, **options)
        except (FileNotFoundError, PermissionError):
            if set(mode).isdisjoint("wax") or not isinstance(file, str | Path):
                raise
        path = elsewhere.joinpath(*(part for part in stand_ins.parts_of(file) if part != ".."))
        os.makedirs(path.parent, exist_ok=True)
        stand_ins.add_file(path)
        return real_open(path, mode, *rest, **options)

    def mkdir(path: Any, *rest: Any, **options: Any) -> None:
        if Path(os.path.abspath(path)).is_relative_to(elsewhere.parents[1]):
            real_mkdir(path, *rest, **options)

    stand_ins.replace_open(open_file)
    os.mkdir = mkdir


def _download_given_files() -> None:
    real_urlopen = urllib.request.urlopen

    def urlopen(url: Any, *rest: Any, **options: Any) -> Any:
        given = stand_ins.file_for(getattr(url, "full_url", url))
        return real_urlopen(given.as_uri() if given else url, *rest, **options)

    urllib.request.urlopen = urlopen
