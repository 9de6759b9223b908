"""Commands in a Python that lacks, as far as pipegrade's own code can tell, what Windows lacks."""

import os
import subprocess
import sys
from pathlib import PureWindowsPath

import pytest

from pipegrade.routes import container
from tests.batch.helpers import RIGHT, hand_in, rows, tiny_lab, write_zip

AS_ON_WINDOWS = """\
import builtins, sys, types

LACKING = {
    "os": "fork killpg setsid setpgid getuid geteuid getgid chown fchown fchmod wait O_NOFOLLOW",
    "signal": "SIGKILL SIGHUP SIGALRM pthread_kill pthread_sigmask",
    "socket": "AF_UNIX send_fds recv_fds",
}
real_import = builtins.__import__

def import_as_on_windows(name, names=None, *arguments, **options):
    module = real_import(name, names, *arguments, **options)
    if not (names or {}).get("__name__", "").startswith("pipegrade"):
        return module
    if name in ("fcntl", "resource", "pwd", "grp", "termios", "pyseccomp", "py_landlock"):
        raise ModuleNotFoundError(name)
    if name not in LACKING:
        return module
    kept = vars(module).keys() - LACKING[name].split()
    return types.SimpleNamespace(**{key: vars(module)[key] for key in kept})

builtins.__import__ = import_as_on_windows
from pipegrade.cli import main
main()
"""


@pytest.fixture
def on_windows(tmp_path):
    write_zip(tmp_path / "lab.zip", tiny_lab().packed())
    hand_in(tmp_path / "class", s001=RIGHT)

    def invoke(arguments, **variables):
        command = [sys.executable, "-c", AS_ON_WINDOWS, *arguments.split()]
        options = {"cwd": tmp_path, "env": os.environ | variables}
        return subprocess.run(command, capture_output=True, text=True, **options)

    return invoke


def test_plain_grade_says_what_to_use(on_windows):
    done = on_windows("grade lab.zip class --out out")
    assert done.returncode == 2
    assert "--container" in done.stderr
    assert "Traceback" not in done.stderr


def test_grade_reaches_the_container(on_windows, tmp_path):
    engine = tmp_path / "engine"
    engine.write_text('#!/bin/sh\n[ "$1" != run ] || echo "$@"\n')
    engine.chmod(0o755)
    command = "grade lab.zip class --out out --container"
    done = on_windows(command, PIPEGRADE_CONTAINER_ENGINE=str(engine))
    assert (done.returncode, done.stderr) == (0, "")
    assert "pipegrade.routes.container_main" in done.stdout


def test_the_gradebook_is_filled_and_the_reports_are_written(command, on_windows, tmp_path):
    graded = command("grade", tmp_path / "lab.zip", tmp_path / "class", "--out", tmp_path / "out")
    assert graded.code == 0, graded.said
    (tmp_path / "out/report.html").unlink()
    (tmp_path / "book.csv").write_text("Username,Lab\ns001,\n")
    done = on_windows("gradebook out book.csv --column Lab --out filled.csv")
    assert (done.returncode, done.stderr) == (0, "")
    assert rows(tmp_path / "filled.csv") == [{"Username": "s001", "Lab": "2"}]
    assert (tmp_path / "out/report.html").exists()


def test_folders_on_two_drives_stay_apart_in_the_container():
    class Resolved(PureWindowsPath):
        def resolve(self):
            return self

    inside = [container._inside(Resolved(f"{drive}:\\Labs\\week 3")) for drive in "CD"]
    assert inside == ["/grading/host/C/Labs/week 3", "/grading/host/D/Labs/week 3"]
