"""An exception in student code, as plain data."""

import traceback
from types import FrameType
from typing import Any

CELLS: dict[str, tuple[int, list[str]]] = {}
"""The number and the lines of each cell that has run, by the file name that its code carries."""
_failed_estimators: dict[tuple[int, int, str], Any] = {}
"""For the cell, line and message of each recent error, the estimator whose call raised it."""
_MOST_KEPT = 20
# A missing library, file, network or keyboard comes from where the notebook runs.
_ENVIRONMENT_ERRORS = {"ImportError", "OSError", "EOFError", "UsageError"}


def describe_error(error: BaseException) -> dict[str, Any]:
    """Describe the error, placed at the innermost line that the student wrote."""
    try:
        message = str(error.msg if isinstance(error, SyntaxError) else error)[:1000]
    except Exception:
        message = ""
    bases = [base.__name__ for base in type(error).__mro__]
    described: dict[str, Any] = {
        "type": type(error).__name__,
        "bases": bases,
        "message": message,
        "environment_error": not _ENVIRONMENT_ERRORS.isdisjoint(bases),
    }
    called = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename in CELLS:
            described |= place(*CELLS[frame.f_code.co_filename], line)
        elif called is None and "cell" in described:
            called = estimator_in(frame)
    if called is not None:
        _failed_estimators[described["cell"], described["line"], message] = called
        if len(_failed_estimators) > _MOST_KEPT:
            del _failed_estimators[next(iter(_failed_estimators))]
    return described


def failed_estimator(cell: int, line: int, message: str) -> Any:
    return _failed_estimators.get((cell, line, message))


def estimator_in(frame: FrameType) -> Any:
    """A method has it as `self`, and a function such as `cross_val_score` as `estimator`."""
    for name in ("self", "estimator"):
        if hasattr(type(frame.f_locals.get(name)), "get_params"):
            return frame.f_locals[name]
    return None


def place(cell: int, lines: list[str], line: int | None) -> dict[str, Any]:
    text = lines[line - 1].strip()[:300] if line and 0 < line <= len(lines) else ""
    return {"cell": cell, "line": line, "text": text}
