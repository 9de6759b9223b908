import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pipegrade.cli import app
from pipegrade.config import Config
from pipegrade.runner.environments import cache, install
from pipegrade.runner.environments.catalog import Environment, environments_of
from tests.batch.helpers import hand_in, notebook, results, tiny_lab, write_zip
from tests.environments.helpers import COLAB, saved_with

SMALL = Environment("small", "3.13", ("six",))
INSTALLER = """\
import pathlib, sys, time
requirements, folder = map(pathlib.Path, sys.argv[1:])
with open("builds", "a") as builds:
    builds.write("+")
(folder / "bin").mkdir(parents=True, exist_ok=True)
(folder / "bin/python").touch()
print("Step: installing", flush=True)
time.sleep(0.5)
if pathlib.Path("offline").exists():
    sys.exit("no route")
(folder / "finished.txt").write_text(requirements.read_text())
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A cache whose installer only counts its builds."""
    (tmp_path / "installer.py").write_text(INSTALLER)
    monkeypatch.setattr(install, "__file__", str(tmp_path / "installer.py"))
    monkeypatch.setenv(cache.CACHE_VARIABLE, str(tmp_path))
    return tmp_path


def ask_at_once(count):
    with ThreadPoolExecutor(count) as pool:
        return [pool.submit(cache.interpreter, SMALL) for _ in range(count)]


def test_jobs_that_need_an_environment_at_once_build_it_once(folder, caplog):
    (python,) = {asked.result() for asked in ask_at_once(4)}
    assert cache.interpreter(SMALL) == python
    assert (folder / "builds").read_text() == "+"
    assert caplog.messages.count("  small: installing") == 1


def test_a_failed_build_is_shared_never_used_and_tried_again_by_the_next_run(folder):
    (folder / "offline").touch()
    assert {str(asked.exception()) for asked in ask_at_once(4)} == {"no route"}
    (folder / "offline").unlink()
    with pytest.raises(cache.Unavailable):
        cache.interpreter(SMALL)
    assert (folder / "builds").read_text() == "+"

    cache._failures.clear()
    assert Path(cache.interpreter(SMALL)).exists()


def test_a_build_that_hangs_is_stopped(folder, monkeypatch):
    monkeypatch.setattr(cache, "BUILD_SECONDS", 0)
    with pytest.raises(cache.Unavailable, match="took more than"):
        cache.interpreter(SMALL)


@pytest.mark.parametrize(("offline", "code"), [(False, 0), (True, 2)])
def test_the_command_builds_and_lists_all(folder, offline, code, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "otter_config.json").write_text('{"pipegrade": {"environments": {"hub": {}}}}')
    (folder / ("offline" if offline else "online")).touch()
    done = CliRunner().invoke(app, ["environments"])
    assert (done.exit_code, (folder / "builds").read_text()) == (code, "++")
    assert "colab: Python 3.13, numpy 2.1.3, pandas 2.2.3, scikit-learn 1.6.1" in done.stdout
    assert done.stdout.count("(not built)") == code


@pytest.fixture
def cache_with_python(colab_python, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/python-3.13").symlink_to(Path(colab_python).parents[2] / "python-3.13")
    return tmp_path / "cache"


def grade_class(lab, tmp_path, jobs="1", **variables):
    packed = write_zip(tmp_path / "lab.zip", lab.packed())
    command = ["-m", "pipegrade", "grade", packed, "class", "--out", "out", "--jobs", jobs]
    return subprocess.run(
        [sys.executable, *command],
        env=os.environ | variables,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )


def test_offline_is_said_once_and_the_next_run_makes_up_for_it(cache_with_python, tmp_path):
    code = "import sys\nanswer = 42 if sys.prefix != {!r} else 41  # {}"
    notebooks = {f"s{n}": saved_with(notebook(code.format(sys.prefix, n)), **COLAB) for n in (1, 2)}
    hand_in(tmp_path / "class", **notebooks)
    offline = {"UV_OFFLINE": "1", "UV_NO_CACHE": "1", "PIPEGRADE_CACHE": str(cache_with_python)}

    said = grade_class(tiny_lab(), tmp_path, jobs="2", **offline).stderr

    assert said.count("The environment colab can't be built") == 1
    assert said.count("colab: installing the libraries") == 1
    assert [result["status"] for result in results(tmp_path / "out").values()] == ["review"] * 2
    assert grade_class(tiny_lab(), tmp_path).returncode == 0
    assert [result["score"] for result in results(tmp_path / "out").values()] == [2, 2]


@pytest.mark.slow
def test_an_instructors_environment_is_built_and_used(cache_with_python, tmp_path):
    hub = {"libraries": ["pandas==2.3.3", "scikit-learn==1.7.2"]}
    course = {"libraries": ["tabulate==0.9.0"], "environments": {"hub": hub}}
    code = "import pandas, tabulate\nanswer = 42 * (pandas.__version__ == '2.3.3')"
    printed = "Python 3.12.7, numpy 2.3.5, pandas 2.3.1, scikit-learn 1.7.0"
    hand_in(tmp_path / "class", s001=saved_with(notebook(code), printed=printed))

    done = grade_class(tiny_lab(pipegrade=course), tmp_path, PIPEGRADE_CACHE=str(cache_with_python))

    result = json.loads((tmp_path / "out/students/s001/result.json").read_bytes())
    assert (result["environment"], result["score"]) == ("hub", 2), done.stderr
    name = environments_of(Config(pipegrade=course))["hub"].folder_name
    assert [path.parent.name for path in cache_with_python.glob("*/pyvenv.cfg")] == [name]
