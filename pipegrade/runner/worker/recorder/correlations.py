"""More rows seldom change which correlation is strongest, so a twin makes the weak ones strong."""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.operation import Operation


def note(operation: Operation, context: Context, result: Any) -> None:
    values = _correlations_in(operation, result)
    if values is not None:
        context.notes.add("correlations", operation.key, ids=context.notes.array(values))


def with_opposite_strengths(operation: Operation, context: Context, result: Any) -> Any:
    """Turn round those of the original run that the altered rows have moved."""
    before = context.notes.original_values("correlations", operation.key)
    now = _correlations_in(operation, result)
    if before is None or now is None or before.shape != now.shape:
        return result
    has_moved = (abs(before - now) > 1e-9) & (before != 0)
    opposite = np.where(has_moved, np.sign(before) - before, now)
    if not isinstance(result, tuple):
        return result * 0 + opposite
    pair: Any = tuple.__new__(type(result), (opposite[()], result[1]))
    getattr(pair, "__dict__", {}).update(getattr(result, "__dict__", {}))
    return pair


def _correlations_in(operation: Operation, result: Any) -> np.ndarray | None:
    """They come as a symmetric matrix, or from two tables. scikit-learn's are scores instead."""
    if isinstance(result, tuple) and hasattr(result, "pvalue") and len(result) == 2:
        result = result[0]
    is_plain = isinstance(result, float | np.ndarray | pd.Series | pd.DataFrame)
    if operation.is_sklearns or not is_plain:
        return None
    values = np.array(result)
    if values.dtype.kind != "f" or (abs(values).round(9) > 1).any():
        return None
    if values.ndim == 2:
        is_symmetric = np.array_equal(values.round(9), values.T.round(9), equal_nan=True)
        return values if is_symmetric else None
    return values if len(operation.tables) == 2 else None
