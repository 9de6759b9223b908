import subprocess
import sys

import pytest

from tests.batch.helpers import tiny_lab, write_zip


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def handed_in(tmp_path):
    return tmp_path / "handed-in"


@pytest.fixture
def grade(command, tmp_path, out):
    def invoke(submissions, *options, lab=None, out=out):
        packed = write_zip(tmp_path / "lab.zip", (lab or tiny_lab()).packed())
        return command("grade", packed, *filter(None, [submissions]), "--out", out, *options)

    return invoke


@pytest.fixture
def spawn():
    """Starts `python ...` as a process of its own, which doesn't outlive the test."""
    started = []

    def start(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        started.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        with process:
            pass


@pytest.fixture
def start_grading(spawn, tmp_path, out):
    packed = write_zip(tmp_path / "spawned.zip", tiny_lab().packed())
    return lambda submissions, *options, **popen: spawn(
        "-m", "pipegrade", "grade", packed, submissions, "--out", out, *options, **popen
    )
