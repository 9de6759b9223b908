"""A worker shuts itself in before it runs a line of student code. See docs/security.md."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

import psutil

from pipegrade.runner.worker import filesystem, privileges, syscalls

PROTECTIONS = {
    "reading": "can't read tests, solutions, other submissions or your files",
    "writing": "can't write outside its scratch folder",
    "network": "can't use the network",
    "processes": "can't signal or trace other processes, or leave one behind",
}
_NEIGHBOURS = 1024
"""Room for the threads that the same user starts elsewhere while we grade."""
_own_threads = 0


def available_protections() -> dict[str, bool]:
    return _protections(filesystem.abi() > 0, syscalls.available())


def prepare() -> None:
    """In the template, once."""
    global _own_threads
    for process in psutil.process_iter(["uids", "num_threads"]):
        if process.info["uids"] and process.info["uids"].real == os.getuid():
            _own_threads += process.info["num_threads"] or 1
    privileges.adopt_orphans()
    available_protections()  # this loads their libraries
    filesystem.readable()  # every worker would look up the same folders


def confine(scratch: Path, secrets: list[Path], limits: Any, enabled: bool) -> dict[str, bool]:
    """Apply `limits`, and the rest if `enabled`. Gives the protections that now hold."""
    template = os.getppid()
    privileges.adopt_orphans()
    with contextlib.suppress(OSError):  # when a container runs out of memory, the judge survives
        Path("/proc/self/oom_score_adj").write_text("1000")
    _limit("RLIMIT_AS", psutil.Process().memory_info().vms + limits.memory_mb * 2**20)
    _limit("RLIMIT_FSIZE", limits.file_mb * 2**20)
    _limit("RLIMIT_CORE", 0)
    if not enabled or sys.platform != "linux":
        privileges.end_with_parent(template)
        return _protections(False, False)
    own_user = privileges.drop(scratch)
    privileges.end_with_parent(template)  # a change of user would undo it
    # The kernel counts all of a user's threads. The judge counts this worker's processes exactly.
    others = 0 if own_user else _own_threads + _NEIGHBOURS
    _limit("RLIMIT_NPROC", others + 2 * limits.processes)
    abi = filesystem.restrict(scratch, secrets)
    return _protections(abi > 0, syscalls.restrict(abi))


def _protections(landlock: bool, seccomp: bool) -> dict[str, bool]:
    return {
        "reading": landlock,
        "writing": landlock and seccomp,
        "network": seccomp,
        "processes": landlock and seccomp,
    }


def _limit(name: str, value: int) -> None:
    import resource  # Windows lacks it, and imports this module for the protections' names

    with contextlib.suppress(ValueError, OSError):  # already lower, or not on this system
        resource.setrlimit(getattr(resource, name), (value, value))
