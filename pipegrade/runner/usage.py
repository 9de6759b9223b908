"""Measuring a worker's processes, their memory and their open files. They may be another user's."""

import contextlib
import ctypes
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil


def descendants(process: psutil.Process) -> list[psutil.Process]:
    """psutil reads the state of every process on the machine, which few workers make necessary."""
    if _is_surely_alone(process.pid):
        return []
    return process.children(recursive=True)


def _is_surely_alone(pid: int) -> bool:
    """Linux lists each thread's children. Say whether there is one thread, and it has none."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_bytes()
        return not children and len(os.listdir(f"/proc/{pid}/task")) == 1
    except OSError:
        return False


def resident_bytes(process: psutil.Process) -> int:
    """This is quick to ask, but counts pages that are shared with other processes too."""
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def private_bytes(process: psutil.Process) -> int:
    """Where the system refuses to tell, all that isn't a mapped file counts."""
    with contextlib.suppress(psutil.NoSuchProcess):
        with contextlib.suppress(psutil.AccessDenied), _as_owner_of(process):
            return process.memory_full_info().uss
        memory = process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)
    return 0


def deleted_open_files(processes: list[psutil.Process]) -> list[os.stat_result]:
    """A temporary file has no name in any folder, but takes up room while it is open."""
    files = {}
    for process in processes:
        folder = f"/proc/{process.pid}/fd"
        with contextlib.suppress(psutil.NoSuchProcess, OSError), _as_owner_of(process):
            for descriptor in os.listdir(folder):
                with contextlib.suppress(OSError):
                    file = os.stat(f"{folder}/{descriptor}")
                    if file.st_nlink == 0 and stat.S_ISREG(file.st_mode):
                        files[file.st_ino] = file
    return list(files.values())


@contextlib.contextmanager
def _as_owner_of(process: psutil.Process) -> Iterator[None]:
    """In a container, root may look into a process only with that process's own user id.

    The id changes for this thread alone, and only for its access to files.
    """
    if sys.platform != "linux" or os.geteuid() != 0 or _may_look_into(process):
        yield
        return
    system = ctypes.CDLL(None)
    try:
        system.setfsgid(process.gids().real)
        system.setfsuid(process.uids().real)
        yield
    finally:
        system.setfsuid(0)
        system.setfsgid(os.getegid())


def _may_look_into(process: psutil.Process) -> bool:
    return os.path.exists(f"/proc/{process.pid}/cwd")
