"""What commit 8cf518a wrote for a course with one lab of its own, `flats`, still works.

format1/ holds the course, its nbgrader course and its autograder zip. Of the package in the zip,
only two files are kept: Gradescope and stock otter run that copy alone, without today's code.
"""

import json
import runpy
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from typer.testing import CliRunner

from pipegrade.cli import app
from pipegrade.course.answers import answer_notebook, read_answers
from pipegrade.judge import grade
from pipegrade.lab import find_lab
from pipegrade.routes.package import requirements
from tests.routes import runners

FORMAT1 = Path(__file__).parent / "format1"
ZIP = FORMAT1 / "flats-autograder.zip"


@pytest.fixture
def course(tmp_path):
    shutil.unpack_archive(FORMAT1 / "course.zip", tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture
def notebooks(course):
    solution = (course / "solutions/flats/flats.ipynb").read_bytes()
    (leak,) = [a for a in read_answers(course / "source/flats") if a.name == "wrong-all-rows"]
    return {"right": solution, "leaks": answer_notebook(leak, solution)}


@pytest.mark.parametrize("origin", ["zip", "course"])
def test_the_lab_grades_without_being_built_again(origin, course, notebooks, monkeypatch):
    monkeypatch.chdir(course)
    lab = find_lab(str(ZIP) if origin == "zip" else "flats")
    right, leaks = (grade(lab, name, {"flats.ipynb": nb}).result for name, nb in notebooks.items())
    assert (right.status, right.score, leaks.status, leaks.score) == ("graded", 3, "graded", 2)
    assert [finding.code for finding in leaks.questions["q1"].findings] == ["leakage"]
    assert not [path for path in lab.files if path.startswith("pipegrade")]


def test_the_zips_own_entry_point_runs_todays_package(notebooks, tmp_path):
    shutil.unpack_archive(ZIP, tmp_path / "source")
    (tmp_path / "submission").mkdir()
    (tmp_path / "submission/flats.ipynb").write_bytes(notebooks["right"])
    runpy.run_path(tmp_path / "source/run_otter.py")["grade_submission"](tmp_path)
    assert json.loads((tmp_path / "results/results.json").read_bytes())["score"] == 3


def test_the_zip_gets_todays_image_with_its_further_packages(tmp_path):
    with zipfile.ZipFile(shutil.copy(ZIP, tmp_path), "a") as archive:
        archive.writestr("requirements.extra.txt", "patsy==1.0.2\n")
    files = requirements(find_lab(str(tmp_path / ZIP.name)))
    assert files["requirements.txt"].startswith(b"# Python 3.13\n")
    assert files["requirements.extra.txt"] == b"patsy==1.0.2\n"
    assert "requirements.env.colab.txt" in files


@pytest.mark.slow
def test_the_course_builds_and_verifies(course, builds_on_warm_pool, monkeypatch):
    monkeypatch.chdir(course)
    for command in ("build", "verify"):
        done = CliRunner().invoke(app, [command])
        assert done.exit_code == 0, done.output
    rebuilt = find_lab(str(course / "dist" / ZIP.name))
    points = {question.name: question.points for question in rebuilt.manifest.questions}
    assert points == {"q1": 3, "why": 1}


@pytest.mark.slow
def test_the_nbgrader_course_grades_with_todays_package(notebooks, tmp_path):
    shutil.unpack_archive(FORMAT1 / "nbgrader.zip", tmp_path / "nbgrader")
    for student, notebook in notebooks.items():
        (tmp_path / "class" / student).mkdir(parents=True)
        nbformat.write(nbformat.reads(notebook.decode(), 4), tmp_path / f"class/{student}/a.ipynb")
    built = SimpleNamespace(name="flats", course=tmp_path / "nbgrader")
    points = runners.on_nbgrader(built, tmp_path / "class", tmp_path / "work")
    assert points == {"right": {"q1": 3}, "leaks": {"q1": 2}}
