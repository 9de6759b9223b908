"""The generated files of a course: finding those that are stale, and writing them."""

import json
import shutil
from pathlib import Path
from typing import Any

from pipegrade.course.build.course import source_labs
from pipegrade.files import write_atomically
from pipegrade.lab import read_folder

GENERATED = ("release", "solutions", "autograder")


def differences(course: Path, name: str, wanted: dict[str, bytes]) -> dict[str, str]:
    """Each path that is `stale`, `missing` or `extra`."""
    found = {
        f"{folder}/{name}/{path}": content
        for folder in GENERATED
        for path, content in read_folder(course / folder / name).items()
    }
    solution = f"solutions/{name}/{name}.ipynb"
    result = {path: "extra" for path in found if path not in wanted}
    for path, content in wanted.items():
        if path not in found:
            result[path] = "missing"
        elif not (
            _is_a_run_of(found[path], content) if path == solution else found[path] == content
        ):
            result[path] = "stale"
    return dict(sorted(result.items()))


def orphans(course: Path) -> list[str]:
    """Generated folders of labs whose source is gone."""
    labs = source_labs(course)
    folders = (path for top in GENERATED for path in sorted(course.glob(f"{top}/[!._]*")))
    return [
        path.relative_to(course).as_posix()
        for path in folders
        if path.is_dir() and path.name not in labs
    ]


def write_outputs(course: Path, wanted: dict[str, bytes], changed: dict[str, str]) -> None:
    for path in sorted(changed, key=lambda path: path in wanted):
        if path in wanted:
            write_atomically(course / path, wanted[path])
        else:
            (course / path).unlink()


def write_dist(dist: Path, name: str, packages: dict[str, bytes]) -> None:
    shutil.rmtree(dist / "nbgrader" / "source" / name, ignore_errors=True)
    for path, content in packages.items():
        write_atomically(dist / path, content)


def _is_a_run_of(executed: bytes, bare: bytes) -> bool:
    """Outputs aren't compared: another machine draws other pixels and rounds otherwise."""
    try:
        notebook: dict[str, Any] = json.loads(executed)
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                if not cell["execution_count"]:
                    return False
                cell.update(outputs=[], execution_count=None)
    except (ValueError, KeyError, TypeError):
        return False
    return bool(notebook == json.loads(bare))
