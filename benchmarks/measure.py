"""Wall time, CPU time and peak memory of whatever runs inside a `with` block."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import psutil

_SAMPLE_SECONDS = 1


@dataclass
class Cost:
    submissions: int
    seconds: float = 0
    cpu_seconds: float = 0
    """Of the whole machine, so that no stray process escapes. The machine must be idle."""
    peak_mb: float = 0
    """All our descendants together, with shared pages counted once."""
    judge_mb: float = 0
    """The largest of pipegrade's judge processes."""

    @property
    def each(self) -> float:
        return self.seconds / self.submissions

    @property
    def cpu_each(self) -> float:
        return self.cpu_seconds / self.submissions


@contextlib.contextmanager
def measured(submissions: int) -> Iterator[Cost]:
    cost, done = Cost(submissions), threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            total = 0
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    memory = process.memory_full_info()
                    total += getattr(memory, "pss", memory.uss)
                    if "pipegrade.batch.job_process" in process.cmdline():
                        cost.judge_mb = max(cost.judge_mb, memory.rss / 2**20)
            cost.peak_mb = max(cost.peak_mb, total / 2**20)

    sampler = threading.Thread(target=sample)
    started, busy = time.perf_counter(), _busy_seconds()
    sampler.start()
    try:
        yield cost
    finally:
        cost.seconds, cost.cpu_seconds = time.perf_counter() - started, _busy_seconds() - busy
        done.set()
        sampler.join()


def _busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
