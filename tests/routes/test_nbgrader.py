import copy
import csv
import dataclasses
import subprocess
import sys

import nbformat
import pytest

from pipegrade.config import Config
from pipegrade.routes.nbgrader import write_nbgrader_lab
from pipegrade.routes.nbgrader_tests import HELPER_SOURCE, check_cells
from tests.routes.helpers import DOUBTFUL
from tests.routes.runners import (
    nbgrader_points,
    release_nbgrader_course,
    run,
    stored_points,
    submit_to_nbgrader,
)

RIGHT = {"q1": "def total(numbers):\n    return sum(numbers)", "q2": "low, high = 1234, 5678"}
NOISY = """\
import logging, os, sys, warnings
logging.basicConfig()
len = max = isinstance = 3
test_size = 0.2
def total(numbers):
    warnings.warn("careful")
    logging.error("logged")
    print("printed", file=sys.stderr)
    assert test_size == 0.2
    return sum(numbers)
"""
HALF_RIGHT = {"q1": "total = lambda numbers: 3", "q2": "low, high = 1234, 0"}
CLASS = {
    "right": RIGHT,
    "untouched": {},
    "noisy": RIGHT | {"q1": NOISY},
    "half-right": HALF_RIGHT,
    "skips-tests": HALF_RIGHT,
    "deletes-tests": RIGHT,
    "copies-cells": RIGHT,
    "doubtful": {"q1": DOUBTFUL, "q2": "low, high = [].applymap(str)"},
}
FULL, HALF = {"q1": 3, "q2": 2}, {"q1": 1, "q2": 0}
EXPECTED = {
    "right": FULL,
    "untouched": {"q1": 0, "q2": 0},
    "noisy": FULL,
    "half-right": HALF,
    "skips-tests": HALF,
    "deletes-tests": FULL,
    "copies-cells": FULL,
    "doubtful": {"q1": 3, "q2": 0},
}


def source_notebook(built):
    return nbformat.read(built.course / "source" / built.name / f"{built.name}.ipynb", 4)


def grade_id(cell):
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def answered(release, cells):
    notebook = copy.deepcopy(release)
    for cell in notebook.cells:
        for tag in cells.keys() & set(cell.metadata.get("tags", [])):
            cell.source = cells[tag]
    return notebook


def run_without_graders(notebook, folder):
    """Runs the code cells where neither otter nor pipegrade can be imported."""
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    (folder / "cells.py").write_text("\n".join(code))
    return subprocess.run([sys.executable, "-S", "cells.py"], cwd=folder, capture_output=True)


def test_each_case_is_a_cell_and_the_written_question_is_marked_by_hand(small):
    graded = {
        grade_id(cell): cell
        for cell in source_notebook(small).cells
        if cell.metadata.get("nbgrader", {}).get("grade")
    }
    points = {name: cell.metadata.nbgrader.points for name, cell in graded.items()}
    all_or_nothing = {"q2-test-1": 0, "q2-test-2": 0, "q2-test-3": 2}
    assert points == {"q1-test-1": 1, "q1-test-2": 2, **all_or_nothing, "why": 4}
    assert graded.pop("why").metadata.nbgrader.solution
    for name, cell in graded.items():
        assert cell.source.startswith(f"# Check {name[:2]}\n")
        assert "pipegrade" in cell.source


def test_the_source_notebook_passes_its_own_tests(small):
    names = {}
    for cell in source_notebook(small).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    assert names["total"]([1, 2, 3]) == 6


@pytest.mark.parametrize("hidden", [False, True])
def test_a_doctest_raises_when_it_fails_and_is_quoted_only_if_public(hidden):
    case = {"code": ">>> double(21)\n42\n", "hidden": hidden}
    spec = {"name": "q1", "points": 2, "suites": [{"cases": [case]}]}
    (cell,) = check_cells("q1", f"OK_FORMAT = True\ntest = {spec}")
    assert cell.points == 2
    exec(f"{HELPER_SOURCE}\n{cell.source}", {"double": lambda n: 2 * n})
    with pytest.raises(AssertionError) as failure:
        exec(f"{HELPER_SOURCE}\n{cell.source}", {"double": lambda n: n})
    assert ("double(21)" in str(failure.value)) != hidden


def test_the_course_is_reproducible_and_drops_files_that_are_gone(small, tmp_path):
    (stale := tmp_path / "source/small/old.csv").parent.mkdir(parents=True)
    stale.touch()
    write_nbgrader_lab(small.draft.lab, small.draft.master, tmp_path)
    assert not stale.exists()
    for path in ["source/small/small.ipynb", "source/small/data/numbers.csv", "nbgrader_config.py"]:
        assert (tmp_path / path).read_bytes() == (small.course / path).read_bytes()


def test_the_twin_gets_the_courses_seed_but_students_no_token(small, tmp_path):
    lab = dataclasses.replace(small.draft.lab, config=Config(seed=7, token="placeholder"))
    write_nbgrader_lab(lab, small.draft.master, tmp_path)
    released = (tmp_path / "source/small/otter_config.json").read_bytes()
    assert Config.model_validate_json(released) == Config(seed=7)
    assert not (small.course / "source/small/otter_config.json").exists()


@pytest.fixture(scope="module")
def course(small, tmp_path_factory):
    course = tmp_path_factory.mktemp("nbgrader")
    release = release_nbgrader_course(small, course)
    for student, cells in CLASS.items():
        notebook = answered(release, cells)
        tests = [cell for cell in notebook.cells if "-test-" in grade_id(cell)]
        if student in ("doubtful", "half-right"):
            for cell in notebook.cells:
                if cell.cell_type == "code":
                    cell.execution_count = 1
        if student == "skips-tests":
            for cell in tests:
                cell.metadata.tags = ["skip-execution"]
        if student == "deletes-tests":
            gone = [*tests, *(cell for cell in notebook.cells if grade_id(cell) == "helper")]
            notebook.cells = [cell for cell in notebook.cells if cell not in gone]
        if student == "copies-cells":
            notebook.cells = [copy.deepcopy(cell) for cell in notebook.cells for _ in range(2)]
            for number, cell in enumerate(notebook.cells):
                cell.id = f"cell-{number}"
        submit_to_nbgrader(small, course, student, notebook)
    run("nbgrader", "autograde", "small", cwd=course)
    return course


@pytest.mark.slow
def test_the_release_has_the_outline_and_no_secret(course):
    path = course / "release/small/small.ipynb"
    for secret in ["SECRET", "sum(numbers)", "1234", "5000", "model answer", "pipegrade", "otter"]:
        assert secret not in path.read_text()
    sources = [cell.source.strip() for cell in nbformat.read(path, 4).cells]
    assert "low = ...\nhigh = ..." in sources


@pytest.mark.slow
def test_public_checks_need_no_grader(course, tmp_path):
    release = nbformat.read(course / "release/small/small.ipynb", 4)
    assert run_without_graders(answered(release, RIGHT), tmp_path).returncode == 0
    assert b"Try it on a short list." in run_without_graders(release, tmp_path).stderr


@pytest.mark.slow
def test_warnings_cost_nothing_and_no_failed_check_earns_marks(small, course):
    assert nbgrader_points(small, course) == EXPECTED


@pytest.mark.slow
def test_only_doubtful_tests_need_a_manual_grade(course):
    from nbgrader.api import Gradebook

    held = set()
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        for submission in gradebook.notebook_submissions("small", "small"):
            for grade in submission.grades:
                if grade.needs_manual_grade and grade.name != "why":
                    held.add((submission.student.id, grade.name))
    assert held == {("doubtful", "q1-test-2"), ("doubtful", "q2-test-3")}


@pytest.mark.slow
def test_feedback_explains_without_showing_hidden_code(course):
    run("nbgrader", "generate_feedback", "small", "--student", "half-right", cwd=course)
    page = (course / "feedback/half-right/small/small.html").read_text()
    assert "The sum of larger numbers is off." in page
    assert "SECRET_INPUT" not in page


@pytest.mark.slow
def test_export_waits_for_a_doubtful_test_and_counts_the_written_question(course):
    run("nbgrader", "export", cwd=course)
    rows = {row["student_id"]: row for row in csv.DictReader((course / "grades.csv").open())}
    assert (rows["right"]["score"], rows["right"]["max_score"]) == ("5.0", "9.0")
    held = rows["doubtful"]
    assert (held["raw_score"], held["score"], held["max_score"]) == ("", "", "9.0")


@pytest.mark.slow
def test_our_runner_reads_the_submitted_folder(command, small, course, tmp_path):
    command("grade", small.zip, course / "submitted", "--out", tmp_path)
    points = stored_points(tmp_path)
    del points["doubtful"]  # It imports pipegrade, which only a kernel has.
    assert points == {student: EXPECTED[student] for student in CLASS if student != "doubtful"}
