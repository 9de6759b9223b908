"""Which LMS exported a gradebook, and which of its columns hold other grades.

An LMS imports every cell of grades, so a filled copy of an old export must have only ours. Canvas
also imports an empty cell, which removes the grade, and only Moodle is known to skip one.
"""

import re

from pipegrade.marks.table import Table
from pipegrade.text import folded

CANVAS, BLACKBOARD, BRIGHTSPACE = "Canvas", "Blackboard", "Brightspace"
_GRADE_LABELS = {
    CANVAS: re.compile(r"\(\d+\)$"),
    BLACKBOARD: re.compile(r"\|\d+$"),
    BRIGHTSPACE: re.compile(
        r"(<[^<>]*>|points grade|text grade|weighted grade|symbol|numerator|denominator)$"
    ),
}
_CANVAS_PERSON = ("student", "id", "sis user id", "sis login id", "section")


def exporter_of(table: Table, system: str) -> str:
    """Name the LMS, wherever the submissions came from. A user's own sheet gives nothing."""
    if table.columns_named("end-of-line indicator"):
        return BRIGHTSPACE
    if _grade_columns(table, BLACKBOARD):
        return BLACKBOARD
    is_canvas_class = system == "canvas" or table.columns_named("student") == [0]
    if is_canvas_class and table.columns_named("id") and _grade_columns(table, CANVAS):
        return CANVAS
    return ""


def can_be_imported(table: Table, exporter: str) -> bool:
    """Canvas refuses a file that lacks its column `Section`."""
    if exporter == CANVAS:
        return bool(table.columns_named("section"))
    return bool(exporter)


def columns_with_grades(table: Table, exporter: str) -> set[int]:
    if not exporter:
        return set()
    columns = _grade_columns(table, exporter)
    if exporter != CANVAS:
        return set(columns)
    # Canvas's sums follow the assignments, under labels of the course's own.
    from_the_first = range(columns[0], len(table.header.raw))
    return set(from_the_first) - set(table.columns_named(*_CANVAS_PERSON))


def _grade_columns(table: Table, exporter: str) -> list[int]:
    labels = map(folded, table.header.cells)
    return [at for at, label in enumerate(labels) if _GRADE_LABELS[exporter].search(label)]
