import gc
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from pipegrade.batch.pool import LocalPool
from pipegrade.cli import main
from pipegrade.imports import skip_iri_grammar
from pipegrade.lab import bundled_course, read_lab

skip_iri_grammar()
# The same for the kernels, and the commands of otter and nbgrader, that the tests start.
_paths = [str(Path(__file__).with_name("shadows")), os.environ.get("PYTHONPATH")]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _paths))

gc.set_threshold(50_000)  # each full collection goes through all the libraries' objects

for _library in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{_library}_NUM_THREADS", "1")

# Each test process keeps to one core, so that a command starts one job and not one for each core.
if hasattr(os, "sched_setaffinity") and (_worker := os.environ.get("PYTEST_XDIST_WORKER")):
    _cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [_cores[int(_worker.removeprefix("gw")) % len(_cores)]])

# Or every notebook that loses points would be graded again in the other environment.
os.environ.setdefault("PIPEGRADE_ENVIRONMENT", "current")

# The tests' notebooks are our own, so they may run where nothing confines them.
os.environ.setdefault("PIPEGRADE_UNCONFINED", "1")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def lab():
    return read_lab(bundled_course(), "titanic")


class WarmPool(LocalPool):
    """A real pool that outlives each run, so that the tests start it once."""

    def __init__(self):
        super().__init__(1)
        self.ordered = []

    def submit(self, order):
        self.ordered.append(order.student)
        return super().submit(order)

    def close(self):
        pass


@pytest.fixture(scope="session")
def warm_pool():
    pool = WarmPool()
    yield pool
    LocalPool.close(pool)


@pytest.fixture
def builds_on_warm_pool(warm_pool, monkeypatch):
    """Starting a pool takes longer than building or verifying a small lab."""
    for module in ("course.build.trial", "course.mutation.survivors", "batch.pool"):
        monkeypatch.setattr(f"pipegrade.{module}.LocalPool", lambda jobs: warm_pool)


@dataclass
class Run:
    code: int
    said: str
    graded: list[str]


@pytest.fixture
def command(warm_pool, monkeypatch, capsys):
    """Runs `pipegrade ...` in this process, and grades on the warm pool."""
    monkeypatch.setattr("pipegrade.batch.grade_class.LocalPool", lambda jobs: warm_pool)

    def invoke(*arguments):
        warm_pool.ordered.clear()
        monkeypatch.setattr(sys, "argv", ["pipegrade", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, "".join(capsys.readouterr()), sorted(warm_pool.ordered))

    return invoke
