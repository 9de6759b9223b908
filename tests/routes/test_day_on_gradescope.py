"""A pair submits through a whole day. Once, the zip's `run_autograder` runs in a moved root."""

import json
import shlex
import shutil
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from pipegrade.routes.autograder import grade_submission
from tests.routes.helpers import GradescopeResults

MORNING = datetime.fromisoformat("2026-03-02T09:00:00.000001-08:00")
PAIR = [{"id": 1, "name": "s001"}, {"id": 2, "name": "s002"}]
LEAK = "preprocess.fit(X)"


class Assignment:
    """It keeps the pair's submissions, and lays out each as Gradescope does."""

    def __init__(self, autograder_zip, folder, **settings):
        self.root, self.history = folder / "root", []
        source, installed = self.root / "source", folder / "installed"
        shutil.unpack_archive(autograder_zip, source)
        config = json.loads((source / "otter_config.json").read_bytes())
        config["pipegrade"] |= settings
        (source / "otter_config.json").write_text(json.dumps(config))
        for script in (source / "run_autograder", source / "run_otter.py"):
            text = script.read_text().replace("/opt/pipegrade", str(installed))
            script.write_text(text.replace("/autograder", str(self.root)))
        # This Python takes the place of what setup.sh installs.
        (installed / "venv/lib/python/site-packages/pipegrade").mkdir(parents=True)
        python = installed / "venv/bin/python"
        python.parent.mkdir()
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o755)

    def submit(self, upload, hours, by_script=False):
        time = (MORNING + timedelta(hours=hours)).isoformat()
        metadata = {"created_at": time, "users": PAIR, "previous_submissions": self.history}
        (self.root / "submission_metadata.json").write_text(json.dumps(metadata))
        shutil.copytree(upload, self.root / "submission", dirs_exist_ok=True)
        if by_script:
            subprocess.run(["bash", self.root / "source/run_autograder"], check=True)
        else:
            grade_submission(self.root)  # what the script calls, without starting Python again
        results = json.loads((self.root / "results/results.json").read_bytes())
        self.history.append({"submission_time": time, "results": results})
        return GradescopeResults.model_validate(results)


def with_a_leak(folder):
    notebook = json.loads((folder / "titanic.ipynb").read_bytes())
    (cell,) = [cell for cell in notebook["cells"] if "q7" in cell["metadata"].get("tags", [])]
    cell["source"] = "".join(cell["source"]) + f"\n{LEAK}"
    (folder / "titanic.ipynb").write_text(json.dumps(notebook))
    return folder


@pytest.mark.slow
def test_hints_come_until_the_ration_ends_and_the_points_stay_the_same(titanic, upload, tmp_path):
    assignment = Assignment(titanic.zip, tmp_path, hints_per_day=2)
    leaking = with_a_leak(upload())
    day = [assignment.submit(leaking, hours, by_script=hours == 5) for hours in (0, 2, 5, 24.5)]

    points = [[test.score for test in results.tests if test.max_score] for results in day]
    assert points == [points[0]] * 4
    assert 0 < sum(points[0]) < 9
    assert [results.score for results in day] == [sum(points[0])] * 4

    views = [results.seen_at_once() for results in day]
    texts = [" ".join(f"{test.name} {test.output}" for test in view["tests"]) for view in views]
    assert [LEAK in text for text in texts] == [True, True, False, True]
    assert "You have 1 left" in texts[0]
    assert "Submit again in 22 hours" in texts[1]
    assert "Submit again in 19 hours" in texts[2]
    (finding,) = [test for test in day[2].tests if test.name.startswith("Finding: ")]
    title = finding.name.removeprefix("Finding: ")
    assert [title in text.replace("`", "") for text in texts] == [True, True, False, True]
    for view, text in zip(views, texts, strict=True):
        assert view["total"] is None
        assert all(test.score is None for test in view["tests"])
        assert "It costs" not in text
        assert "Failed: " not in text
