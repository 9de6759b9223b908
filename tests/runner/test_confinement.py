"""Each promise is tried with confinement on, and off to show that the attempt itself works."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

import pipegrade
from pipegrade.runner import template
from pipegrade.runner.worker import filesystem
from pipegrade.runner.worker.confine import available_protections
from tests.batch.helpers import has_ended, wait_until
from tests.runner.helpers import errors, running, value

pytestmark = pytest.mark.skipif(
    not all(available_protections().values()), reason="needs Linux with Landlock and seccomp"
)
both_ways = pytest.mark.parametrize("confine", [True, False], ids=["confined", "unconfined"])


@pytest.fixture
def outside():
    """Open to every user, so that only the confinement stands in the way."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        (Path(name) / "secret").write_text("the answer")
        (Path(name) / "secret").chmod(0o666)
        yield Path(name)


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


def succeeds(code, confine):
    with running(f"import os, socket, subprocess\n{code}", confine=confine) as run:
        assert set(run.protections.values()) == {confine}
        refusals = errors(run)
    assert all(error.startswith("PermissionError") for error in refusals), refusals
    return not refusals


@both_ways
@pytest.mark.parametrize(
    "attempt",
    [
        "open('{0}/secret').read()",
        "os.listdir('{0}')",
        "os.symlink('{0}/secret', 'link'); open('link').read()",
        f"open('{Path(pipegrade.__file__).parent}/checks/task.py').read()",
        "open('/proc/PID/environ').read()",
    ],
    ids=["file", "folder", "link", "package", "judge's environment"],
)
def test_reading_outside(attempt, confine, outside):
    attempt = attempt.format(outside).replace("PID", str(os.getpid()))
    assert succeeds(attempt, confine) != confine


@both_ways
def test_a_child_process_is_confined_too(confine, outside):
    code = f"import subprocess\nread = subprocess.getoutput('cat {outside}/secret')"
    with running(code, confine=confine) as run:
        assert (value(run, "read") == "the answer") != confine


def test_a_secret_under_a_readable_folder_is_carved_out():
    import sklearn

    secret = Path(sklearn.__file__).parent / "datasets" / "descr"
    cells = [f"open('{secret}/iris.rst').read()", f"open('{sklearn.__file__}').read()"]
    with running(*cells) as run:
        assert errors(run) == []
    with running(*cells, secrets=[secret]) as run:
        assert [(cell, error.type) for cell, error in run.errors()] == [(1, "PermissionError")]


def test_data_that_a_library_installs_beside_itself_is_readable():
    kernel = Path(sys.prefix, "share/jupyter/kernels/python3/kernel.json")
    if sys.prefix == sys.base_prefix or not kernel.exists():
        pytest.skip("needs a virtual environment that holds ipykernel's files")
    assert succeeds(f"open('{kernel}').read()", confine=True)


def test_a_worker_reads_its_own_list_of_loaded_libraries():
    """scikit-learn does so to limit its threads."""
    assert succeeds("open('/proc/self/maps').read()", confine=True)


def test_carving_keeps_every_sibling(tmp_path):
    for name in ["a/keep", "a/secret/x", "b/keep"]:
        (tmp_path / name).mkdir(parents=True)
    allowed = set(filesystem._all_but(tmp_path, [tmp_path / "a/secret"]))
    assert allowed == {tmp_path / "a/keep", tmp_path / "b"}


@both_ways
def test_one_worker_cannot_read_another(confine):
    with running("import os; here = os.getcwd()", files={"mine.txt": b"x"}, confine=False) as other:
        assert succeeds(f"open('{value(other, 'here')}/mine.txt').read()", confine) != confine


def test_the_environment_is_not_inherited(monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "hunter2")
    template.current().close()
    with running("seen = open('/proc/self/environ').read() + str(__import__('os').environ)") as run:
        assert "PYTHONHASHSEED" in value(run, "seen")
        assert "hunter2" not in value(run, "seen")


@both_ways
@pytest.mark.parametrize(
    "attempt",
    [
        "open('{0}/new', 'w').close()",
        "open('{0}/secret', 'a').write('!')",
        "os.truncate('{0}/secret', 0)",
        "os.remove('{0}/secret')",
        "os.chmod('{0}/secret', 0o600)",
        "os.utime('{0}/secret', (0, 0))",
    ],
    ids=["create", "append", "truncate", "remove", "chmod", "utime"],
)
def test_writing_outside(attempt, confine, outside):
    def state():
        return {p.name: (s := p.stat()).st_size + s.st_mode + s.st_mtime for p in outside.iterdir()}

    before = state()
    succeeds(attempt.format(outside), confine)
    assert (state() == before) == confine


@both_ways
@pytest.mark.parametrize("kind", ["tcp", "udp", "unix", "paired datagram"])
def test_network(kind, confine, outside):
    family = socket.AF_INET if kind in ("tcp", "udp") else socket.AF_UNIX
    stream = kind in ("tcp", "unix")
    with socket.socket(family, socket.SOCK_STREAM if stream else socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else f"{outside}/socket")
        if stream:
            listener.listen()
        arguments = f"({family.value}, {listener.type.value})"
        own = (
            f"socket.socketpair{arguments}[0]" if "paired" in kind else f"socket.socket{arguments}"
        )
        use = "connect(" if stream else "sendto(b'x', "
        assert succeeds(f"{own}.{use}{listener.getsockname()!r})", confine) != confine


@both_ways
def test_signalling_another_process(confine, bystander):
    assert succeeds(f"os.kill({bystander.pid}, {signal.SIGCONT.value})", confine) != confine


@both_ways
def test_limiting_another_process(confine, bystander):
    code = f"import resource; resource.prlimit({bystander.pid}, resource.RLIMIT_CORE, (0, 0))"
    assert succeeds(code, confine) != confine


@both_ways
def test_tracing(confine):
    # Its own child, since many systems forbid tracing any other process anyway.
    code = (
        "import ctypes, subprocess\nchild = subprocess.Popen(['sleep', '60'])\n"
        "traced = ctypes.CDLL(None).ptrace(0x4206, child.pid, 0, 0) == 0"
    )
    with running(code, confine=confine) as run:
        assert value(run, "traced") != confine


@both_ways
def test_a_process_that_leaves_its_group_does_not_outlive_the_run(confine):
    code = "import subprocess\npid = subprocess.Popen(['sleep', '60'], start_new_session=True).pid"
    with running(code, confine=confine) as run:
        child = psutil.Process(value(run, "pid"))
    survived = child.is_running()
    if survived:
        child.kill()
    assert survived != confine


def test_signals_are_refused_without_landlock_scopes(bystander):
    """Kernels before 6.12 leave signals to seccomp."""
    code = (
        "import os\nfrom pipegrade.runner.worker import syscalls\nassert syscalls.restrict(1)\n"
        f"os.kill(os.getpid(), 0)\nos.kill({bystander.pid}, 0)"
    )
    with running(code, confine=False) as run:
        assert [(error.type, error.line) for _, error in run.errors()] == [("PermissionError", 5)]


def test_a_worker_is_not_root_and_leaves_no_files():
    code = "import os, tempfile\nuser, made = os.geteuid(), [tempfile.mkdtemp(), os.getcwd()]"
    with running(code) as run:
        user, made = value(run, "user"), value(run, "made")
        assert all(map(os.path.exists, made))
    assert user != 0
    assert not any(map(os.path.exists, made))


@both_ways
def test_a_worker_does_not_outlive_a_killed_template(confine):
    code = "import os, subprocess\npids = os.getpid(), subprocess.Popen(['sleep', '600']).pid"
    with pytest.raises(template.TemplateError), running(code, confine=confine) as run:
        worker, its_child = map(psutil.Process, value(run, "pids"))
        folder = template.current().folder
        worker.parent().kill()
        # Before the judge has noticed, which it may never do.
        wait_until(lambda: has_ended(worker), seconds=30)
    wait_until(lambda: has_ended(its_child), seconds=30)
    assert not folder.exists()


@both_ways
def test_a_worker_cannot_choose_to_outlive_its_template(confine):
    with running(
        "import ctypes\nfreed = ctypes.CDLL(None).prctl(1, 0) == 0", confine=confine
    ) as run:
        assert value(run, "freed") != confine


@both_ways
def test_taking_disk_space_without_growing_a_file(confine):
    code = "import os\nopen('f', 'w').close()\ntook = os.system('fallocate -n -l 4096 f') == 0"
    with running(code, confine=confine) as run:
        assert value(run, "took") != confine
