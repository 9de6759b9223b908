"""The operators that are given no rows, but perhaps a score or a statistic."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers, scoring
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import COMPARISONS


def operate(operation: Operation, context: Context) -> Any:
    result = operation.run()
    scored_rows = [
        context.scores[key][1] for key in map(id, operation.arguments) if key in context.scores
    ]
    if operation.name not in COMPARISONS:
        if scored_rows and type(result) in (float, np.float64):
            # What is worked out from a score, such as its gap to the training score, is one too.
            return scoring.for_this_run(
                operation, context, result, np.unique(np.hstack(scored_rows))
            )
        return result
    if len(scored_rows) == 1 and all(isinstance(each, Real) for each in operation.arguments):
        return _against_a_limit(operation, context, result, scored_rows[0])
    if any(type(each) in (int, float) and each == 0 for each in operation.arguments):
        return _as_before(operation, context, result)
    return result


def _as_before(operation: Operation, context: Context, result: Any) -> Any:
    """That no price is negative isn't learned from rows, so a lower minimum doesn't change it."""
    is_plain = isinstance(result, bool | np.bool_ | np.ndarray | pd.Series)
    if not is_plain or np.size(result) > containers.MOST_COLUMNS:
        return result
    before = context.notes.exchange("compared", operation.key, np.array(result))
    if before is None or not context.orders.swaps:
        return result
    return result ^ (np.asarray(result) != before)


def _against_a_limit(operation: Operation, context: Context, result: Any, ids: np.ndarray) -> Any:
    """A score meets a fixed limit as before, so that code runs on. In the last twin it doesn't."""
    limit = next(each for each in operation.arguments if id(each) not in context.scores)
    before = context.notes.exchange("compared", operation.key, np.array([result, limit], float))
    if before is None or before[1] != limit or not scoring.is_reversed(context, ids):
        return result
    context.notes.add("swappable", operation.key)
    return type(result)(before[0] != context.orders.swaps)
