"""Whether other people's code may be run on this machine. See docs/security.md."""

import os
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.runner.child import require_unix
from pipegrade.runner.worker.confine import available_protections

UNCONFINED_VARIABLE = "PIPEGRADE_UNCONFINED"
CONTAINER_MARKS = [Path("/.dockerenv"), Path("/run/.containerenv")]


def require_confinement(safe_way: str, machine: str = "This machine") -> None:
    """Stop unless students' code will be kept from the user's files, or the user does without.

    `safe_way` is a sentence that says how else to do the same job.
    """
    require_unix()
    missing = [name for name, holds in available_protections().items() if not holds]
    if not missing or _has_own_container_user() or os.environ.get(UNCONFINED_VARIABLE) == "1":
        return
    raise UserError(
        f"{machine} can't confine students' code, so none was run. It lacks the protections for "
        f"{', '.join(missing)}, which need Linux 5.13 or later with Landlock, and libseccomp2. "
        f"{safe_way} Or, if you trust every file, set {UNCONFINED_VARIABLE}=1, and the code "
        "runs with your own access."
    )


def is_in_container() -> bool:
    return any(mark.exists() for mark in CONTAINER_MARKS)


def _has_own_container_user() -> bool:
    """Under root, a worker becomes another user. In a hub's container, it would stay the TA."""
    return is_in_container() and os.geteuid() == 0
