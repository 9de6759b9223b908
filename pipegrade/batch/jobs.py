"""Job processes. Each holds a judge, so that a judge's death costs one submission at most."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path

from pipegrade.lab import Lab
from pipegrade.results import Graded, Result, Status

ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMEXPR_NUM", "VECLIB_MAXIMUM")
}
ATTEMPTS = 2
OVERTIME_SECONDS = 120
"""Beyond the lab's own limit, which the judge keeps to unless it is stuck itself."""
STOP_SECONDS = 5


@dataclass(frozen=True)
class Order:
    lab: Lab
    student: str
    files: dict[str, bytes]
    secrets: Sequence[Path] = ()


@dataclass
class Outcome(Graded):
    page: str | None = None
    """The executed notebook as HTML."""


def unscored(lab: Lab, student: str, status: Status, reason: str) -> Outcome:
    points = sum(question.points for question in lab.autograded)
    return Outcome(
        Result(student=student, lab=lab.name, status=status, max_score=points, reasons=[reason])
    )


class Job:
    """One process running `pipegrade.batch.serve`."""

    def __init__(self) -> None:
        self._channel, channel = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        # Not the terminal: a library's warning may quote a student's text.
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        with channel, lifeline:
            descriptors = [channel.fileno(), lifeline.fileno()]
            self._process = subprocess.Popen(
                # -P: a student's pandas.py in the current folder must not be imported.
                [sys.executable, "-P", "-m", "pipegrade.batch.serve", *map(str, descriptors)],
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=os.environ | ONE_THREAD,
                start_new_session=True,  # Ctrl-C goes to the parent alone.
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def grade(self, order: Order) -> Outcome:
        """Raises TimeoutError if the process is stuck, and ChildProcessError if it has ended."""
        self._log.truncate(0)
        seconds = order.lab.config.limits.total_seconds + OVERTIME_SECONDS
        try:
            self._channel.send(order)
            if self._channel.poll(seconds):
                return self._channel.recv()
        except (EOFError, OSError):
            raise ChildProcessError(self._cause_of_death()) from None
        raise TimeoutError(f"gave no answer in {seconds:g} seconds")

    def interrupt(self) -> None:
        self._lifeline.close()

    def close(self) -> None:
        self.interrupt()
        self._wait()
        self._channel.close()
        self._log.close()

    def _wait(self) -> int:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(STOP_SECONDS)
        self._process.kill()
        return self._process.wait()

    def _cause_of_death(self) -> str:
        if (code := self._wait()) < 0:
            return f"ended with signal {-code} ({signal.strsignal(-code)})"
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"ended with exit code {code} ({last_words[:300] or 'no message'})"


class Jobs:
    """Lends a job to each thread that grades, starting one when none is idle."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Job] = []
        self._busy: set[Job] = set()
        self._interrupted = False

    def grade(self, order: Order) -> Outcome:
        for _ in range(ATTEMPTS):
            job = self._borrow()
            try:
                outcome = job.grade(order)
            except (ChildProcessError, TimeoutError) as error:
                self._take_back(job, sound=False)
                reason = f"The grading process {error}. This is not a verdict on the work."
                if isinstance(error, TimeoutError):
                    break
            else:
                self._take_back(job, sound=True)
                return outcome
        return unscored(order.lab, order.student, "grader-error", reason)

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
