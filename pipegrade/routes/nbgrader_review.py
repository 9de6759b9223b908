"""Steps of `nbgrader autograde` that hand a doubtful test to a person, as "needs manual grade".

nbgrader_config.py names them. Each takes and returns a notebook and nbgrader's resources.
"""

from typing import Any

from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.utils import determine_grade, is_grade, is_solution

from pipegrade.results import DOUBT
from pipegrade.routes import stock_review

Resources = dict[str, Any]
_DOUBTS = "pipegrade_doubts"


def note_cells_that_ran(
    notebook: NotebookNode, resources: Resources
) -> tuple[NotebookNode, Resources]:
    stock_review.note_cells_that_ran(notebook)
    return notebook, resources


def find_doubts(notebook: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
    """Collect the reasons for each test cell, before nbgrader clears the cells' metadata."""
    doubts: dict[str, list[str]] = {}
    failures: list[str] = []
    for cell in notebook.cells:
        is_test = is_grade(cell) and not is_solution(cell)
        failures += stock_review.failures_only_here(cell, is_test)
        if not is_test:
            continue
        reasons = stock_review.printed_doubts(cell)
        score, most = determine_grade(cell)
        if (score or 0) < most:
            reasons += failures
        if reasons:
            doubts[cell.metadata.nbgrader.grade_id] = reasons
    resources[_DOUBTS] = doubts
    return notebook, resources


def hold_grades(notebook: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
    """This comes after the automatic grades are saved, since that clears the flag."""
    place = resources["nbgrader"]
    where = place["notebook"], place["assignment"], place["student"]
    doubts = resources.pop(_DOUBTS, {})  # nbgrader may read its settings twice, and so run this.
    with Gradebook(place["db_url"]) as gradebook:
        for cell, reasons in doubts.items():
            gradebook.find_grade(cell, *where).needs_manual_grade = True
            print(f"{DOUBT}{place['student']}, {cell}: {reasons[0]}")
        gradebook.db.commit()
    return notebook, resources
