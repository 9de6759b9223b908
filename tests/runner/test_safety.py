"""Students' code isn't run where nothing keeps it from the user's files."""

import os
import subprocess
import sys

import pytest

from pipegrade.errors import UserError
from pipegrade.runner import safety
from pipegrade.runner.worker import filesystem, syscalls

WITHOUT_LANDLOCK = """\
from pipegrade.cli import main
from pipegrade.runner import safety
from pipegrade.runner.worker import filesystem
filesystem.abi = lambda: 0
safety.CONTAINER_MARKS = []
main()
"""


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def set_up(landlock=False, seccomp=True, container=False, user=1000, variable=""):
        monkeypatch.setattr(filesystem, "abi", lambda: int(landlock))
        monkeypatch.setattr(syscalls, "available", lambda: seccomp)
        monkeypatch.setattr(safety, "CONTAINER_MARKS", [tmp_path] if container else [])
        monkeypatch.setattr(os, "geteuid", lambda: user)
        monkeypatch.setenv(safety.UNCONFINED_VARIABLE, variable)

    return set_up


@pytest.mark.parametrize(
    ("traits", "stops"),
    [
        ({}, True),
        ({"landlock": True, "seccomp": False}, True),
        ({"user": 0}, True),
        ({"container": True}, True),
        ({"variable": "0"}, True),
        ({"landlock": True}, False),
        ({"container": True, "user": 0}, False),
        ({"variable": "1"}, False),
    ],
)
def test_where_it_stops(machine, traits, stops):
    machine(**traits)
    if not stops:
        safety.require_confinement("Go elsewhere.")
        return
    with pytest.raises(UserError, match=r"Go elsewhere\..*PIPEGRADE_UNCONFINED=1"):
        safety.require_confinement("Go elsewhere.")


@pytest.mark.parametrize(
    "command", [["grade", "titanic", "s001.py", "--out", "results"], ["audit", "s001.py"]]
)
def test_a_command_stops_before_it_runs_or_writes_anything(command, tmp_path, monkeypatch):
    monkeypatch.delenv(safety.UNCONFINED_VARIABLE)
    (tmp_path / "s001.py").write_text("print(1)")
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_LANDLOCK, *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 2
    assert "can't confine students' code" in run.stderr
    assert "container" in run.stderr
    assert os.listdir(tmp_path) == ["s001.py"]
