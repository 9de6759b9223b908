"""The pairs of a class, and `copying.html`, which shows them, are kept until a result changes."""

from pathlib import Path

from pydantic import BaseModel

from pipegrade.digest import digest
from pipegrade.files import write_if_changed
from pipegrade.marks.classes import ClassGrades
from pipegrade.marks.folder import RESULT_NAME, read_stored, student_folder
from pipegrade.reports.copying.pairs import Pair
from pipegrade.reports.handback import by_submission
from pipegrade.reports.pages import code_digest

COPYING_NAME = "copying.html"
_CACHE_NAME = ".copying.json"


class _Cache(BaseModel):
    inputs: str
    pairs: list[Pair]


def update_pairs(grades: ClassGrades) -> list[Pair]:
    """A new mark changes nothing here, so only a new result or group leads to a new comparison."""
    out, inputs = grades.out, _inputs(grades)
    cache = read_stored(out / _CACHE_NAME, _Cache)
    if cache is None or cache.inputs != inputs or not (out / COPYING_NAME).exists():
        # It loads numpy and SciPy, which no other page needs.
        from pipegrade.reports.copying.compare import compare_class

        pairs, page = compare_class(grades)
        cache = _Cache(inputs=inputs, pairs=pairs)
        write_if_changed(out / COPYING_NAME, page)
        write_if_changed(out / _CACHE_NAME, cache.model_dump_json())
    return cache.pairs


def _inputs(grades: ClassGrades) -> str:
    stamps = {"": code_digest().encode()}
    for submission, members in by_submission(grades).items():
        people = [(grade.student.id, grade.student.name, grade.group) for grade in members]
        result = student_folder(grades.out, submission) / RESULT_NAME
        stamps[submission] = ascii([people, _stamp(result)]).encode()
    return digest(stamps)


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
