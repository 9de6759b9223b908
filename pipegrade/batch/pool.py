"""Keeping jobs busy, here or on a cluster, with only a few submissions in memory."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import Protocol

import psutil

from pipegrade.batch.jobs import Jobs, Order, SayOnce
from pipegrade.results import Graded

WATCH_SECONDS = 1
JOB_MB = 1024
"""A judge, a template and an ordinary notebook need about half of this."""
CGROUP = Path("/sys/fs/cgroup")


class Pool(Protocol):
    def capacity(self) -> int:
        """How many orders to keep in flight. Raises UserError if grading can't go on."""

    def submit(self, order: Order) -> Future[Graded]: ...

    def outcome(self, order: Order, future: Future[Graded]) -> Graded: ...

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, jobs: int) -> None:
        self._size = jobs
        self._jobs = Jobs(SayOnce())
        self._threads = ThreadPoolExecutor(jobs)

    def capacity(self) -> int:
        # One waits for each job, so that no job waits for the disk.
        return 2 * self._size

    def submit(self, order: Order) -> Future[Graded]:
        return self._threads.submit(self._jobs.grade, order)

    def outcome(self, order: Order, future: Future[Graded]) -> Graded:
        return future.result()

    def close(self) -> None:
        self._jobs.interrupt()
        self._threads.shutdown(cancel_futures=True)
        self._jobs.close_idle()


def grade_on(pool: Pool, orders: Iterable[Order]) -> Iterator[Graded]:
    """Results in order of completion. `orders` is read only as room comes free."""
    waiting = iter(orders)
    flying: dict[Future[Graded], Order] = {}
    while True:
        room = max(0, pool.capacity() - len(flying))
        flying |= {pool.submit(order): order for order in islice(waiting, room)}
        if not flying:
            return
        for future in wait(flying, WATCH_SECONDS, FIRST_COMPLETED).done:
            yield pool.outcome(flying.pop(future), future)


def default_jobs() -> int:
    """One for each core that this process may use, as far as memory allows."""
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    bounds = [cores or 1, psutil.virtual_memory().available // 2**20 // JOB_MB]
    # In a container, the figures above are still the host's.
    if len(quota := _cgroup_numbers("cpu.max")) == 2:
        bounds.append(round(quota[0] / quota[1]))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        bounds += [limit // 2**20 // JOB_MB for limit in _cgroup_numbers(name)]
    return max(1, min(bounds))


def _cgroup_numbers(name: str) -> list[int]:
    path = CGROUP / name
    words = path.read_text().split() if path.is_file() else []
    return [int(word) for word in words if word.isdigit()]
