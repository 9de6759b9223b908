import json
import os
import re
import signal
import subprocess
import time

import pytest

from pipegrade.errors import UserError
from pipegrade.routes import container_engine
from pipegrade.routes.container import confinement, grade_in_container
from tests.routes.helpers import answer
from tests.routes.runners import ENVIRONMENT, on_container, on_runner, run

FULL = {"q1": 3, "q2": 2}


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return str(folder / name)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv(container_engine.ENGINE_VARIABLE, raising=False)
    return tmp_path


def test_with_no_engine_the_message_says_what_to_install(programs):
    program(programs, "docker", "echo 'no daemon' >&2; exit 1")
    with pytest.raises(
        UserError, match=r"docker .*\(no daemon\); podman isn't .*apt install podman"
    ):
        container_engine.find_engine()


def test_an_engine_that_does_not_answer_is_passed_over(programs):
    program(programs, "docker", "exit 1")
    podman = program(programs, "podman", "exit 0")
    assert container_engine.find_engine() == podman


def test_the_image_name_follows_its_content(small, programs, monkeypatch):
    has_every_image = program(programs, "podman", "exit 0")
    names = [container_engine.ensure_image(has_every_image, small.draft.lab) for _ in range(2)]
    monkeypatch.setattr(
        container_engine, "package_source", lambda: {"pipegrade/lab.py": b"changed"}
    )
    assert names[0] == names[1] != container_engine.ensure_image(has_every_image, small.draft.lab)


def test_a_failed_build_shows_its_last_lines(small, programs):
    failing = program(programs, "podman", "echo 'no route to the mirror'; exit 1")
    with pytest.raises(UserError, match="no route to the mirror"):
        container_engine.ensure_image(failing, small.draft.lab)


def test_the_engine_needs_to_see_only_the_submissions_and_the_results(small, programs):
    """Colima and snap's Docker can't see a temporary folder."""
    log, out, handed_in = programs / "log", programs / "out", programs / "class"
    program(programs, "podman", f'echo "$@" >> {log}; [ $1 != image ]')
    handed_in.mkdir()
    assert grade_in_container(small.draft.lab, handed_in, out, jobs=1) == 0
    calls = {line.split()[0]: line for line in log.read_text().splitlines()}
    assert calls["build"].endswith(" -")
    assert re.findall("source=([^,]*)", calls["run"]) == [str(handed_in), str(out)]
    assert list(out.iterdir()) == []


@pytest.mark.container
def test_the_container_has_no_network_and_limits_on_memory_and_processes(small):
    lab, found = small.draft.lab, container_engine.find_engine()
    look = (
        "ls /sys/class/net; cd /sys/fs/cgroup; cat memory.max pids.max"
        " memory/memory.limit_in_bytes pids/pids.max 2> /dev/null || true"
    )
    image = container_engine.ensure_image(found, lab)
    seen = run(found, "run", "--rm", *confinement(lab, 1), image, "sh", "-c", look)
    assert seen.split() == ["lo", str(5120 * 2**20), "192"]


@pytest.mark.container
def test_a_local_run_goes_on_from_the_containers_results(small, tmp_path):
    submissions = small.write_class(tmp_path / 'a, "b": c', [answer("s001")])
    out = tmp_path / "out, too"
    assert on_container(small, submissions, out) == {"s001": FULL}
    assert not list(out.glob(".lab*"))
    first = (out / "students/s001/result.json").stat()

    small.write_class(submissions, [answer("s002", q2="low = high = 0")])
    assert on_runner(small, submissions, out) == {"s001": FULL, "s002": {"q1": 3, "q2": 0}}
    assert (out / "students/s001/result.json").stat().st_mtime_ns == first.st_mtime_ns


@pytest.mark.container
@pytest.mark.skipif(os.getuid() != 0, reason="only root can make a file for another user")
def test_results_go_to_the_owner_of_the_labs_zip(small, tmp_path):
    """As under Docker, where root in the container is not the caller."""
    found = container_engine.find_engine()
    small.write_class(tmp_path / "class", [answer("s001")])
    (tmp_path / "lab.zip").write_bytes(small.zip.read_bytes())
    os.chown(tmp_path / "lab.zip", 4321, 4321)
    lab = small.draft.lab
    command = [found, "run", "--rm", "-i", *confinement(lab, 1), f"--volume={tmp_path}:/grading/x"]
    command += [
        container_engine.ensure_image(found, lab),
        "python",
        "-m",
        "pipegrade.routes.container_main",
    ]
    with subprocess.Popen(
        [*command, "/grading/x", "lab.zip", "class", "out"], stdin=subprocess.PIPE
    ) as container:
        assert container.wait() == 0
    assert {path.stat().st_uid for path in (tmp_path / "out").rglob("*")} == {4321}


@pytest.mark.container
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_container_stops_with_the_command_and_keeps_what_is_finished(small, tmp_path, how):
    waits = answer("s002", q2="import time; time.sleep(600)")
    submissions, out = (
        small.write_class(tmp_path / "class", [answer("s001"), waits]),
        tmp_path / "o",
    )
    command = [
        "pipegrade",
        "grade",
        small.zip,
        submissions,
        "--out",
        out,
        "--container",
        "--jobs=1",
    ]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as grader:
        while not (out / "students/s001/result.json").exists():
            assert grader.poll() is None, grader.stderr.read()
            time.sleep(0.1)
        grader.send_signal(how)
        # The container shares this pipe, so its end is the container's end.
        assert "Interrupted" in grader.stderr.read()
    assert grader.returncode == (130 if how == signal.SIGINT else -signal.SIGKILL)
    assert json.loads((out / "students/s001/result.json").read_bytes())["score"] == 5
    assert not (out / "students/s002/result.json").exists()
