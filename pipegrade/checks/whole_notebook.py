"""The audit of a whole notebook, for an assignment that names no table and no variable."""

from typing import Any

from pipegrade import checks
from pipegrade.checks.probing.answer import Answer


class _Notebook(Answer):
    """It has no name, so the scores of all cells count, and there is no variable to miss."""

    def __init__(self, env: Any) -> None:
        super().__init__(env.work, None, "")  # type: ignore[arg-type]
        self.label = "The notebook"

    def require(self, *kinds: str) -> str:
        return "notebook"


def notebook_passes_audit(env: Any) -> None:
    """`env` is what pipegrade's own runner gives to a test."""
    checks.passes_audit(_Notebook(env))
