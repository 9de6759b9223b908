"""pipegrade as an instructor installs it, used far from this checkout."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
import requests

from pipegrade.judge.evidence import FORCE_VARIABLE
from pipegrade.lab import built_labs
from tests.batch.helpers import notebook
from tests.course.build.helpers import REPOSITORY, environment, run
from tests.environments.helpers import COLAB, saved_with
from tests.intake.helpers import write_tree
from tests.notebooks import solution

pytestmark = pytest.mark.slow

PACKAGED = ["pipegrade", "source", "release", "solutions", "autograder"]
PACKAGED_FILES = ["pyproject.toml", "README.md", "LICENSE", "otter_config.json", ".gitignore"]
LEAKS = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("/content/titanic.csv")
X = StandardScaler().fit_transform(table[["Fare", "Pclass"]])
X_train, X_test, y_train, y_test = train_test_split(X, table["Survived"], random_state=0)
LogisticRegression().fit(X_train, y_train).score(X_test, y_test)
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("clone")
    for name in PACKAGED:
        shutil.copytree(REPOSITORY / name, folder / name)
    for name in PACKAGED_FILES:
        shutil.copy(REPOSITORY / name, folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=Test", "-c", "user.email=", "commit", "-m", "Copy", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def from_wheel(clone, tmp_path_factory):
    """It has the newest versions that pipegrade admits."""
    wheels = tmp_path_factory.mktemp("wheels")
    run(sys.executable, "-m", "build", "--wheel", "--installer=uv", "--outdir", wheels, cwd=clone)
    return environment(tmp_path_factory.mktemp("newest") / "venv", *wheels.glob("*.whl"))


@pytest.fixture(scope="module")
def from_git(clone, tmp_path_factory):
    """It has the lowest version that pipegrade admits of each library that it names."""
    libraries = tomllib.loads((clone / "pyproject.toml").read_text())["project"]["dependencies"]
    wanted = ["--resolution=lowest-direct", f"git+{clone.as_uri()}", *libraries]
    return environment(tmp_path_factory.mktemp("lowest") / "venv", *wanted)


@pytest.mark.parametrize("origin", ["from_wheel", "from_git"])
def test_notebooks_are_graded_marked_and_audited(origin, request, tmp_path, monkeypatch):
    monkeypatch.delenv(FORCE_VARIABLE, raising=False)
    # The second is not UTF-8, and runs on the installed libraries themselves.
    from_windows = solution().replace(b"Titanic", "Titanic à la".encode("cp1252"), 1)
    notebooks = {"s001.ipynb": saved_with(solution(), **COLAB), "s002.ipynb": from_windows}
    write_tree(tmp_path / "class", notebooks)
    pipegrade = request.getfixturevalue(origin) / "pipegrade"

    run(pipegrade, "grade", "titanic", "class", "--out", "out", "--jobs", "1", cwd=tmp_path)
    for student, ran_in in {"s001": "colab", "s002": "current"}.items():
        result = json.loads((tmp_path / f"out/students/{student}/result.json").read_text())
        assert (result["score"], result["environment"]) == (result["max_score"], ran_in)

    command = [pipegrade, "mark", "out", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as marking:
        try:
            page = requests.get(marking.stdout.readline().split()[-1], timeout=60)
        finally:
            marking.terminate()
            marking.communicate()
    assert (page.status_code, marking.returncode) == (200, 0)

    data = REPOSITORY / "release/titanic/data/titanic.csv"
    (tmp_path / "leaks.ipynb").write_bytes(saved_with(notebook(LEAKS), **COLAB))
    said = run(pipegrade, "audit", "leaks.ipynb", "--data", data, cwd=tmp_path, code=1)
    assert "StandardScaler().fit_transform" in said


def test_the_authoring_guide_works_as_written(from_wheel, tmp_path):
    """Its commands start a lab, which builds, verifies and leaves no mutant unexplained."""
    guide = (REPOSITORY / "docs/authoring.md").read_text()
    said = ""
    for line in re.search(r"(?s)```sh\n(.*?)```", guide)[1].splitlines():
        program, *arguments = shlex.split(line, comments=True)
        said += run(from_wheel / program, *arguments, cwd=tmp_path)
    assert "week-3: passed, with the solution, 2 right and 3 wrong answers." in said
    assert "at least 0.75" in said
    assert "The public checks flag 3 of 3 wrong answers" in said
    assert ", 0 unexplained." in said
    assert built_labs(tmp_path) == ["week-3"]
