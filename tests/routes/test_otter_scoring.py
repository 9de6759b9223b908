"""Otter's settings are honoured on each route, or else the build refuses them."""

import json
import pickle
import shutil
from pathlib import Path

import nbformat
import pytest

from pipegrade.config import Config
from pipegrade.course.build.course import Source
from pipegrade.course.build.stages import _packages, draft_lab
from pipegrade.errors import UserError
from pipegrade.judge import grade
from pipegrade.judge.otter_settings import rate_limits, refused_settings
from pipegrade.lab import find_lab, unpack_lab
from pipegrade.routes.autograder import grade_submission
from tests.routes.helpers import SMALL_MASTER, answer
from tests.routes.runners import build

LIMITING = "otter.plugins.builtin.RateLimiting"
# It earns q1's 3 points, and none of q2's 2.
THREE_OF_FIVE = answer("s001", q2="low, high = 1234, 0")


def course_with(folder, config, master_settings=""):
    (folder / "source/small/data").mkdir(parents=True)
    (folder / "source/small/data/numbers.csv").write_text("n\n1\n")
    master = SMALL_MASTER.replace("# tests:", f"{master_settings}# tests:")
    (folder / "source/small/small.py").write_text(master)
    (folder / "otter_config.json").write_text(json.dumps(config))
    return Source(folder, "small")


@pytest.fixture(autouse=True)
def in_the_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "settings, score, most",
    [
        ({"points_possible": 10}, 6, 10),
        ({"score_threshold": 0.6}, 5, 5),
        ({"score_threshold": 0.61, "points_possible": 1}, 0, 1),
    ],
)
def test_gradescope_and_otter_grade_count_as_otter_does(small, tmp_path, settings, score, most):
    shutil.unpack_archive(small.zip, tmp_path / "source")
    (tmp_path / "source/otter_config.json").write_text(json.dumps(settings))
    upload = small.write_class(tmp_path / "class", [THREE_OF_FIVE]) / "s001"
    shutil.copytree(upload, tmp_path / "submission")
    grade_submission(tmp_path)
    results = json.loads((tmp_path / "results/results.json").read_bytes())
    assert results["score"] == sum(test.get("score", 0) for test in results["tests"]) == score
    assert sum(test.get("max_score", 0) for test in results["tests"]) == most
    for_otter = pickle.loads((tmp_path / "results/results.pkl").read_bytes())
    assert (for_otter.total, for_otter.possible) == (score, most)


def test_a_masters_own_settings_win_and_reach_the_runner_and_nbgrader(tmp_path):
    own = "# generate: {points_possible: 10}\n"
    own += f"# plugins: [{{{LIMITING}: {{allowed_submissions: 5, days: 1}}}}]\n"
    built = build(course_with(tmp_path, {"points_possible": 100}, own), tmp_path)
    lab = unpack_lab(find_lab(str(built.zip)).packed(), tmp_path)
    assert [question.points for question in lab.manifest.questions] == [6, 4, 4]
    assert [limit.allowed_submissions for limit in rate_limits(lab.config)] == [5]
    notebook = built.write_class(tmp_path / "class", [THREE_OF_FIVE]) / "s001/small.ipynb"
    result = grade(lab, "s001", {"small.ipynb": notebook.read_bytes()}).result
    assert (result.score, result.max_score) == (6, 10)
    cells = nbformat.read(built.course / "source/small/small.ipynb", 4).cells
    assert sum(cell.metadata.get("nbgrader", {}).get("points", 0) for cell in cells) == 14


def test_a_lab_that_is_pass_or_fail_gets_no_nbgrader_copy(tmp_path):
    draft = draft_lab(course_with(tmp_path, {"score_threshold": 0.6}))
    assert "no nbgrader copy, because nbgrader only adds points up" in draft.warnings[0]
    assert set(_packages(draft)) == {"small-release.zip", "small-autograder.zip"}


def test_scaled_points_add_up():
    scaled = Config(points_possible=10).scaled({"a": 3, "b": 3, "c": 3, "leakage_audit": 2})
    assert scaled == {"a": 3.3334, "b": 3.3333, "c": 3.3333, "leakage_audit": 2}


@pytest.mark.parametrize(
    "config, own, told",
    [
        ({"show_stdout": True}, "", "otter_config.json: .*`show_stdout`"),
        ({"point_possible": 10}, "", "`point_possible`"),
        ({"show_hidden": False}, "", "hidden_visibility"),
        ({"score_threshold": 70}, "", "at score_threshold"),
        ({"plugins": ["otter.plugins.builtin.GoogleSheetsGradeOverride"]}, "", "GradeOverride"),
        ({"plugins": [{LIMITING: {"allowed_submissions": 5}}]}, "", "length of the window"),
        ({"plugins": [{LIMITING: {"allowed_submissions": 5, "day": 1}}]}, "", "at day: no such"),
        ({"pipegrade": {"hints_per_day": "3"}}, "", "a whole number"),
        ({"pipegrade": {"hints_per_day": {"smal": 3}}}, "", "names smal, but"),
        ({"hints_per_day": 3}, "", "belongs under `pipegrade`"),
        ({}, "# student_files: [data/numbers.csv]\n", "small.py.*`student_files`"),
        ({}, "# generate:\n#   pdf: true\n", "small.py.*`pdf`"),
        ({}, "# generate: {points_possible: ten}\n", "small.py.*points_possible"),
    ],
)
def test_the_build_refuses_what_grading_would_ignore(tmp_path, config, own, told):
    with pytest.raises(UserError, match=told):
        draft_lab(course_with(tmp_path, config, own))


def test_a_released_zip_opens_with_settings_that_the_build_now_refuses():
    """Commit 5ecf2e3 built it from SMALL_MASTER. The package and its installer are taken out."""
    lab = find_lab(str(Path(__file__).with_name("format1") / "small-5ecf2e3-autograder.zip"))
    assert list(refused_settings(lab.config)) == ["show_stdout", "plugins"]
    assert (lab.config.seed, [question.points for question in lab.autograded]) == (5, [6, 4])
