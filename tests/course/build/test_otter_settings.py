"""What an existing otter master may ask for: a seed, hidden files, and its own messages."""

import json
import zipfile

import nbformat
import pytest

from pipegrade.course.build.each_lab import build_labs
from pipegrade.judge import grade
from pipegrade.lab import find_lab
from pipegrade.routes.in_kernel import run_check
from pipegrade.routes.nbgrader_tests import check_cells
from tests.course.build.helpers import changed, draft, write_lab

SETTINGS = "# tests:\n"
SEED = "# seed:\n#   variable: rng_seed\n#   autograder_value: 7\n#   student_value: 1\n"


def graded(lab, answer):
    notebook = lab.release.replace("total = ...", json.dumps(answer)[1:-1])
    return grade(lab, "s001", {"sums.ipynb": notebook.encode()})


@pytest.mark.slow
def test_tests_read_a_hidden_file_and_students_get_another_seed(course):
    master = changed(SETTINGS, f"{SEED}# autograder_files: [data/secret.txt]\n{SETTINGS}")
    master = changed("print(", "rng_seed = 7\nprint(", master)
    master = changed("numbers)  # SOL", "numbers) + rng_seed  # SOL", master)
    master = changed("== SECRET_TOTAL", '== int(open("data/secret.txt").read())', master)
    write_lab(course, master)
    (course / "source/sums/data/secret.txt").write_text("13")
    assert build_labs([], check=False)

    for folder in ("release", "solutions", "dist"):
        assert not list((course / folder).rglob("secret.txt"))
    with zipfile.ZipFile("dist/sums-release.zip") as release:
        assert release.namelist() == ["data/numbers.txt", "sums.ipynb"]
    lab, zipped = find_lab("sums"), find_lab("dist/sums-autograder.zip")
    assert (zipped.hidden_files, zipped.digest) == ({"data/secret.txt": b"13"}, lab.digest)
    assert "rng_seed = 1" in lab.release
    assert graded(lab, "total = 6 + rng_seed").result.score == 2
    assert graded(lab, "total = int(open('data/secret.txt').read())").result.score == 0


def test_settings_come_from_a_config_file_too(course):
    (course / "shared.yml").write_text("generate: {seed: 5}\ntests: {ok_format: true}\n")
    lab = draft(course, changed(SETTINGS, f"# config_file: ../../shared.yml\n{SETTINGS}")).lab
    assert lab.config.seed == 5
    assert "OK_FORMAT = False" in lab.tests["q1"]


@pytest.mark.slow
def test_points_for_a_blank_can_be_allowed_and_the_notebook_opens_itself(course):
    master = changed("total == SECRET_TOTAL", "total")
    master = changed("print(", 'import otter\notter.Notebook("sums.ipynb")\nprint(', master)
    write_lab(course, changed("# name: q1\n", "# name: q1\n# # allow: points-for-blank\n", master))
    assert build_labs([], check=False)


@pytest.mark.parametrize(
    "message", ["Prüfe die „Summe“: l'été", "合計を確認してください 🙂", "بررسی کنید"]
)
def test_a_failure_message_reaches_every_route_in_any_language(course, message):
    setting = f"failure_message: {json.dumps(message, ensure_ascii=False)}"
    master = changed("success_message: So far, so good", setting)
    lab = draft(course, changed("hidden: true", f"hidden: true\n{setting}", master)).lab
    assert lab.tests["q1"].count(message) == 2
    assert message in nbformat.reads(lab.release, 4).metadata.otter.tests["q1"]
    for cell in check_cells("q1", lab.tests["q1"]):
        with pytest.raises(AssertionError, match=message):
            exec(cell.source, {"total": ..., "_run_check": run_check})
