"""What the build makes of a sound master."""

import json
import platform

import jupytext
import nbformat
import numpy
import pandas
import pytest
import sklearn

from pipegrade.course.build.generated_files import orphans, write_outputs
from pipegrade.lab import find_lab, outdated_warning
from tests.course.build.helpers import MASTER, changed, draft


def cells(lab):
    return nbformat.reads(lab.release, as_version=4).cells


def test_the_release_has_the_outline_and_nothing_hidden(course):
    lab = draft(course).lab
    *_, load, answer, check = cells(lab)
    assert load.metadata.tags == ["load"]
    assert (answer.source, answer.metadata.tags) == ("total = ...", ["q1", "otter_answer_cell"])
    assert check.source == 'grader.check("q1")'
    for secret in ("SECRET", "secret", "sum(", "pipegrade", "place"):
        assert secret not in lab.release.replace("replace", "")
    assert lab.files == {"data/numbers.txt": b"1\n2\n3\n"}
    nbformat.validate(json.loads(lab.release))


def test_the_tests_have_the_setup_and_the_manifest_has_the_points(course):
    built = draft(course)
    test = built.lab.tests["q1"]
    assert test.index("points = 2") < test.index("SECRET_TOTAL = 6") < test.index("@test_case")
    assert built.lab.manifest.title == "Sums"
    assert [(q.name, q.points) for q in built.lab.manifest.questions] == [("q1", 2)]
    assert built.solution.cells[-2].source == "total = sum(number for number in numbers)"


def test_a_public_test_shows_its_own_share_of_the_points(course):
    master = changed("points: 2\nhidden", "hidden", changed("points: 0\n", ""))
    release = json.loads(draft(course, master).lab.release)
    assert "points = [1.0]" in release["metadata"]["otter"]["tests"]["q1"]


def test_a_question_with_only_hidden_tests_has_a_check_cell(course):
    last = cells(draft(course, changed("points: 0\n", "points: 0\nhidden: true\n")).lab)[-1]
    assert "only hidden tests" in last.source
    assert 'grader.check("q1")' in last.source


def as_notebook(master):
    notebook = jupytext.reads(master, "py:percent")
    notebook.metadata["widgets"] = {"state": "of the author's last run"}
    for cell in notebook.cells:
        cell.metadata["execution"] = {"iopub.status.busy": "2020-01-01T00:00:00Z"}
        if cell.cell_type == "raw":
            cell.update(cell_type="markdown", source=f"```otter\n{cell.source}\n```")
    return nbformat.writes(notebook)


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (MASTER, ".py"),
        (MASTER.replace("\n", "\r\n").encode("utf-8-sig"), ".py"),
        (MASTER.encode("utf-16"), ".py"),
        (as_notebook(MASTER), ".ipynb"),
    ],
    ids=["again", "windows", "utf-16", "notebook with fenced markers"],
)
def test_the_same_master_gives_the_same_bytes(course, content, ending):
    first = draft(course).files()
    (course / "source/sums/sums.py").unlink()
    files = draft(course, content, ending=ending).files()
    for built in (files, first):
        del built["autograder/sums/sources.json"]
    assert files == first


def test_a_setting_without_effect_draws_a_warning(course):
    built = draft(course, changed("# tests:", "# generate: {course_id: 1}\n# tests:"))
    assert "`course_id` has no effect" in built.warnings[0]


@pytest.mark.parametrize("on_colab", [False, True])
def test_checks_work_in_a_renamed_notebook_among_others(course, monkeypatch, on_colab):
    lab = draft(course).lab
    for name in ("sums (1).ipynb", "other.ipynb"):
        (course / name).write_text("{}")
    monkeypatch.setattr("tempfile.tempdir", str(course))
    if on_colab:
        monkeypatch.setattr("otter.check.utils.get_ipython", lambda: "google.colab._shell.Shell")
    notebook = {}
    exec(cells(lab)[0].source, notebook)
    assert bool(notebook["grader"].interpreter) == on_colab
    exec(
        'total = ...; before = grader.check("q1"); total = 5; after = grader.check("q1")', notebook
    )
    assert "Define total." in notebook["before"].summary()
    assert notebook["after"].passed_all


def test_stale_missing_and_extra_files_are_told_apart(course):
    built = draft(course)
    files = built.files()
    solution = json.loads(files[built.solution_path])
    for cell in solution["cells"]:
        if cell["cell_type"] == "code":
            cell.update(execution_count=1, outputs=[{"text": "any machine's output"}])
    write_outputs(course, files, built.differences())
    assert built.differences() == {built.solution_path: "stale"}, "it has no outputs"
    (course / built.solution_path).write_text(json.dumps(solution))
    assert built.differences() == {}

    solution["cells"][-2]["source"] = ["total = 6"]
    (course / built.solution_path).write_text(json.dumps(solution))
    (course / "autograder/sums/tests/q1.py").rename(course / "autograder/sums/tests/q0.py")
    (course / "release/sums/data/numbers.txt").write_text("4\n")
    (course / "release/gone").mkdir()
    assert built.differences() == {
        "autograder/sums/tests/q0.py": "extra",
        "autograder/sums/tests/q1.py": "missing",
        "release/sums/data/numbers.txt": "stale",
        "solutions/sums/sums.ipynb": "stale",
    }
    assert orphans(course) == ["release/gone"]


def test_the_first_cell_prints_the_versions(course, capsys, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(course))
    exec(nbformat.reads(draft(course).lab.release, 4).cells[0].source, {})
    assert capsys.readouterr().out == (
        f"Python {platform.python_version()}, numpy {numpy.__version__}, "
        f"pandas {pandas.__version__}, scikit-learn {sklearn.__version__}\n"
    )


def test_a_master_that_changed_since_the_build_draws_a_warning(course):
    built = draft(course)
    write_outputs(course, built.files(), built.differences())
    master = course / "source/sums/sums.py"
    master.write_bytes(MASTER.replace("\n", "\r\n").encode())
    assert outdated_warning(find_lab("sums")) is None
    master.write_text(changed("SECRET_TOTAL = 6", "SECRET_TOTAL = 7"))
    assert "sums.py has changed" in outdated_warning(find_lab("sums"))
