"""The whole build, with its trial grading."""

import json
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output, new_raw_cell

from pipegrade.course.build.course import find_sources
from pipegrade.course.build.each_lab import build_labs
from pipegrade.course.build.generated_files import orphans
from pipegrade.course.build.stages import draft_lab
from pipegrade.errors import UserError
from pipegrade.judge import grade
from pipegrade.lab import find_lab, read_folder
from tests.course.build.helpers import MASTER, REPOSITORY, changed, line_of, pipegrade, write_lab


@pytest.mark.slow
def test_a_build_is_reproducible_and_check_sees_a_change(course, capsys):
    write_lab(course)
    (course / "release/other").mkdir(parents=True)
    (course / "release/other/kept.txt").write_text("another lab's")
    assert build_labs(["sums"], check=False)
    first = read_folder(course)
    assert first["release/other/kept.txt"] == b"another lab's"
    assert "dist/nbgrader/source/sums/sums.ipynb" in first
    with zipfile.ZipFile("dist/sums-release.zip") as release:
        assert release.namelist() == ["data/numbers.txt", "sums.ipynb"]
    load, _, check = json.loads(first["solutions/sums/sums.ipynb"])["cells"][-3:]
    assert load["outputs"][0]["text"] == ["<object object> .\n"], "no address and no path"
    assert list(check["outputs"][0]["data"]) == ["text/plain"], "the HTML has a random emoji"

    assert build_labs(["sums"], check=False)
    assert build_labs(["sums"], check=True)
    assert read_folder(course) == first

    write_lab(course, changed("SECRET_TOTAL = 6", "SECRET_TOTAL = 2 * 3"))
    before = read_folder(course)
    assert not build_labs([], check=True)
    said = capsys.readouterr().out
    assert "stale: autograder/sums/tests/q1.py" in said
    assert "extra: release/other/" in said
    assert read_folder(course) == before


FAILURES = {
    "wrong solution": (changed("= 6", "= 7"), "def test_secret", "the solution fails test_secret"),
    "cell error": (changed("print(", "prnt("), "numbers = [", "NameError"),
    "public test": (changed("is not ...", "is ..."), "total = sum", "Define total."),
}


@pytest.mark.slow
@pytest.mark.parametrize(("master", "at", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_lab_that_fails_its_trial_writes_nothing(course, master, at, cause):
    write_lab(course, master)
    with pytest.raises(UserError) as raised:
        build_labs([], check=False)
    assert f"source/sums/sums.py, line {line_of(at, master)}:" in str(raised.value)
    assert cause in str(raised.value)
    assert [path.name for path in course.iterdir()] == ["source"]


@pytest.mark.slow
def test_an_ordinary_otter_notebook_with_doctests_builds_and_grades(course):
    shows_nine = [new_output("execute_result", {"text/plain": "9"})]
    cells = [
        new_raw_cell("# ASSIGNMENT CONFIG\ngenerate: true\nexport_cell:\n  pdf: false"),
        new_raw_cell("# BEGIN QUESTION\nname: q1\npoints: 2"),
        new_raw_cell("# BEGIN SOLUTION"),
        new_code_cell("def square(x):\n    return x * x  # SOLUTION"),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# BEGIN TESTS"),
        new_code_cell("square(3)", outputs=shows_nine),
        new_code_cell("# HIDDEN\nassert square(-4) == 16"),
        new_raw_cell("# END TESTS"),
        new_raw_cell("# END QUESTION"),
    ]
    write_lab(course, nbformat.writes(new_notebook(cells=cells)), ending=".ipynb")
    assert build_labs([], check=False)
    release = (course / "release/sums/sums.ipynb").read_text()
    assert "square(-4)" not in release
    answered = release.replace('"    ..."', '"    return 3 * x"')
    result = grade(find_lab("sums"), "s001", {"sums.ipynb": answered.encode()}).result
    assert (result.score, result.max_score) == (1, 2)


def test_one_labs_mistake_is_reported_without_a_traceback(course):
    write_lab(course, MASTER.replace("# # END QUESTION", ""))
    said = pipegrade("build", cwd=course, code=2)
    assert said.startswith("error: source/sums/sums.py, line 17: this block is never closed")


def test_the_committed_outputs_are_current(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    stale = {source.name: draft_lab(source).differences() for source in find_sources([])}
    assert not any(stale.values()), f"Run `pipegrade build`: {stale}"
    assert orphans(REPOSITORY) == []
