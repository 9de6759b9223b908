"""The setting `audit_points`, with an autograder zip that stock otter made."""

import json
import zipfile

import pytest

from pipegrade.judge.stock_otter import read_stock_zip
from pipegrade.routes.autograder import grade_submission
from tests.audit.test_command import FILL, IMPORTS, SCORE, notebook
from tests.intake.helpers import write_tree

LOAD = "table = pd.read_csv('titanic.csv')"
NOTEBOOKS = {
    "sound": notebook(IMPORTS, LOAD, SCORE),
    "leaks": notebook(IMPORTS, LOAD, FILL, SCORE),
    "no-model": notebook(IMPORTS, LOAD),
}
TEST = {"name": "q1", "points": 1, "suites": [{"cases": [{"code": ">>> len(table)\n891"}]}]}


@pytest.fixture
def autograder(tmp_path, monkeypatch, tables):
    monkeypatch.chdir(tmp_path)
    settings = {"points_possible": 10, "score_threshold": 1, "pipegrade": {"audit_points": 2}}
    with zipfile.ZipFile("hw-autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", json.dumps(settings))
        archive.writestr("files/titanic.csv", tables["titanic.csv"])
        archive.writestr("tests/q1.py", f"OK_FORMAT = True\ntest = {TEST}")
    return tmp_path / "hw-autograder.zip"


def test_a_leak_costs_the_points_and_no_verdict_goes_to_a_person(command, autograder, tmp_path):
    write_tree(tmp_path, {f"class/{name}.ipynb": text.encode() for name, text in NOTEBOOKS.items()})
    command("grade", autograder, "class", "--out", "out")

    sound, leaks, untested = (
        json.loads((tmp_path / f"out/students/{name}/result.json").read_text())
        for name in NOTEBOOKS
    )
    assert (sound["status"], sound["score"], sound["max_score"]) == ("graded", 12, 12)
    assert (leaks["status"], leaks["score"]) == ("graded", 10)
    [finding] = leaks["questions"]["leakage_audit"]["findings"]
    assert (finding["code"], finding["cell"], finding["excerpt"]) == ("leakage", 4, FILL.strip())
    assert untested["status"] == "review"
    assert untested["reasons"][0].startswith("The notebook could not be tested for leakage.")


def test_it_counts_on_gradescope_too(autograder, tmp_path):
    write_tree(tmp_path / "root/source", read_stock_zip(autograder).packed())
    write_tree(tmp_path / "root/submission", {"work.ipynb": NOTEBOOKS["leaks"].encode()})
    grade_submission(tmp_path / "root")
    results = json.loads((tmp_path / "root/results/results.json").read_text())
    scored = [(test["score"], test["max_score"]) for test in results["tests"] if "score" in test]
    assert scored == [(10, 10), (0, 2)]
