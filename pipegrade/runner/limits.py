"""Holding one worker to the limits on time, memory, processes and files."""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil

from pipegrade.runner import usage
from pipegrade.runner.settings import WALL_FACTOR, RunSettings

POLL_SECONDS = 0.5
_RECOUNT_SECONDS = 0.1
"""Most requests take milliseconds, so one count of CPU time serves all that start this soon."""
_MOST_FILES = 10_000
_LEAST_FREE_BYTES = 2**20


class Stopped(Exception):
    """The worker is gone. The message says what the student's code did, as in "it ran for ..."."""


class Interrupted(Stopped):
    """A time limit or the system ended the worker, which may go better on a quieter machine."""


class UsedTooMuch(Stopped):
    """The worker holds too much, which an earlier statement than the running one may have done."""


class Watch:
    def __init__(self, settings: RunSettings, pid: int, scratch: Path, given_bytes: int) -> None:
        self._settings, self._limits, self._scratch = settings, settings.limits, scratch
        self._worker = psutil.Process(pid)
        self._family = [self._worker]
        self._given_bytes = given_bytes
        self._cpu = self._next_count = 0.0
        self._next_poll = time.monotonic() + POLL_SECONDS
        self.start_request()

    def start_request(self) -> None:
        if time.monotonic() >= self._next_count:
            self._count_cpu()
        self._began = self._since = self._polled = time.monotonic()
        self._cpu_at_start, self._asleep = self._cpu, 0.0
        self._durations: Counter[int] = Counter()
        self.statement = -1
        """The statement that is running or, once a limit is passed, the one to blame."""

    def start_statement(self, position: int) -> None:
        now = time.monotonic()
        self._durations[self.statement] += round((now - self._since) * 1000)
        self.statement, self._since = position, now

    def poll(self) -> None:
        """Raise `Stopped` if a limit is passed. Most calls return at once."""
        if time.monotonic() >= self._next_poll:
            self.check_resources()
            self._check_time()
            self._next_poll = time.monotonic() + POLL_SECONDS

    def check_resources(self) -> None:
        limits = self._limits
        with contextlib.suppress(psutil.NoSuchProcess):
            self._family = [self._worker, *usage.descendants(self._worker)]
        if len(self._family) > limits.processes:
            raise UsedTooMuch(f"it started more than {limits.processes} processes")
        most = limits.memory_mb * 2**20
        may_be_over = sum(map(usage.resident_bytes, self._family)) > most
        if may_be_over and sum(map(usage.private_bytes, self._family)) > most:
            raise UsedTooMuch(f"it used more than {limits.memory_mb} MB of memory")
        self.check_files()

    def check_files(self) -> None:
        room = self._given_bytes + self._limits.file_mb * 2**20
        try:
            files = [*_files_in(self._scratch), *usage.deleted_open_files(self._family)]
        except OSError:
            raise UsedTooMuch("it made folders that are too deep or can't be read") from None
        if len(files) > _MOST_FILES or sum(map(_size, files)) > room:
            raise UsedTooMuch(
                f"it wrote more than {self._limits.file_mb} MB or {_MOST_FILES} files"
            )

    def disk_is_full(self) -> bool:
        disk = os.statvfs(self._scratch.parent)
        no_inodes = disk.f_files > 0 and disk.f_favail == 0
        return no_inodes or disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES

    def _check_time(self) -> None:
        """Time that is spent waiting for a busy machine counts only towards the wall limit."""
        now, seconds = time.monotonic(), self._limits.cell_seconds
        if not self._count_cpu() and self._is_asleep():
            self._asleep += now - self._polled
        self._polled = now
        used = self._cpu - self._cpu_at_start + self._asleep
        if used > seconds or now - self._began > WALL_FACTOR * seconds:
            self.start_statement(self.statement)
            self.statement = self._durations.most_common(1)[0][0]
            raise Interrupted(f"it ran for more than {seconds:g} seconds")
        check_total_time(self._settings)

    def _count_cpu(self) -> float:
        self._next_count = time.monotonic() + _RECOUNT_SECONDS
        total = 0.0
        for member in self._family:
            with contextlib.suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
        gained = max(total - self._cpu, 0)
        self._cpu += gained
        self._settings.used_seconds += gained
        return gained

    def _is_asleep(self) -> bool:
        with contextlib.suppress(psutil.Error):
            return all(member.status() == psutil.STATUS_SLEEPING for member in self._family)
        return False


def room_taken(folder: Path) -> int:
    return sum(map(_size, _files_in(folder)))


def check_total_time(settings: RunSettings) -> None:
    if settings.out_of_time:
        raise Interrupted(f"the notebook used up its {settings.limits.total_seconds:g} seconds")


def _files_in(folder: Path) -> Iterator[os.stat_result]:
    """Stop soon after the most files that a run may have."""
    waiting, count = [str(folder)], 0
    while waiting:
        with contextlib.suppress(FileNotFoundError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with contextlib.suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False)
                count += 1
                if count > _MOST_FILES:
                    return
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)


def _size(file: os.stat_result) -> int:
    return max(file.st_size, file.st_blocks * 512)
