"""Job processes. Each holds a judge, so that a judge's death costs one submission at most."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipegrade.lab import Lab
from pipegrade.results import Graded, Result
from pipegrade.runner.child import Child
from pipegrade.runner.environments.cache import BUILD_SECONDS, notices
from pipegrade.runner.settings import WALL_FACTOR
from pipegrade.runner.worker import pipe

ATTEMPTS = 2
OVERTIME_SECONDS = 120
"""Beyond the lab's own limit, which the judge keeps to unless it is stuck itself."""
ANY_LENGTH = 2**32


@dataclass(frozen=True)
class Order:
    lab: Lab
    student: str
    files: dict[str, bytes]
    secrets: Sequence[Path] = ()


class Job(Child):
    """One process running `pipegrade.batch.job_process`."""

    def __init__(self) -> None:
        # -P: a student's pandas.py in the current folder must not be imported.
        super().__init__([sys.executable, "-P", "-m", "pipegrade.batch.job_process"], os.environ)

    def grade(self, order: Order, say: Callable[[str], None]) -> Graded:
        """Raises TimeoutError if the process is stuck, and ChildProcessError if it has ended.

        `say` gets what the process tells of an environment that it has to build.
        """
        self._log.truncate(0)
        seconds = _longest_grading(order.lab)
        try:
            self.pipe.settimeout(seconds)
            pipe.send(self.pipe, pickle.dumps(order))
            reply = self._receive(seconds)
            while isinstance(reply, str):
                say(reply)
                reply = self._receive(seconds + BUILD_SECONDS)
            return reply
        except TimeoutError:
            raise TimeoutError(f"gave no answer in {seconds:g} seconds") from None
        except (EOFError, OSError):
            raise ChildProcessError(self.cause_of_death()) from None

    def _receive(self, seconds: float) -> Graded | str:
        due = time.monotonic() + seconds

        def watch() -> None:
            if time.monotonic() > due:
                raise TimeoutError

        return pickle.loads(pipe.receive(self.pipe, ANY_LENGTH, watch))


def _longest_grading(lab: Lab) -> float:
    attempts = len(lab.config.pipegrade.environment_names)
    return attempts * WALL_FACTOR * lab.config.limits.total_seconds + OVERTIME_SECONDS


class SayOnce:
    """Prints what jobs tell of environments, however many of them tell the same."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._said: set[str] = set()

    def __call__(self, notice: str) -> None:
        with self._lock:
            if notice not in self._said:
                self._said.add(notice)
                notices.warning(notice)


class Jobs:
    """Lends a job to each thread that grades, starting one when none is idle."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._lock = threading.Lock()
        self._idle: list[Job] = []
        self._busy: set[Job] = set()
        self._interrupted = False

    def grade(self, order: Order) -> Graded:
        for _ in range(ATTEMPTS):
            job = self._borrow()
            try:
                outcome = job.grade(order, self._say)
            except (ChildProcessError, TimeoutError) as error:
                self._take_back(job, sound=False)
                reason = f"The grading process {error}. This is not a verdict on the work."
                if isinstance(error, TimeoutError):
                    break
            else:
                self._take_back(job, sound=True)
                return outcome
        return Graded(Result.unscored(order.lab, order.student, "grader-error", reason))

    def interrupt(self) -> None:
        """Make every call to `grade` end soon, and allow no new one."""
        with self._lock:
            self._interrupted = True
            for job in [*self._idle, *self._busy]:
                job.interrupt()

    def close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for job in idle:
            job.close()

    def _borrow(self) -> Job:
        with self._lock:
            if self._interrupted:
                raise InterruptedError("grading was stopped")
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            job = self._idle.pop() if self._idle else Job()
            self._busy.add(job)
            return job

    def _take_back(self, job: Job, sound: bool) -> None:
        with self._lock:
            self._busy.remove(job)
            if sound:
                self._idle.append(job)
        if not sound:
            job.close()
