"""The operators that are given no rows, but perhaps a score or a statistic."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers, scoring
from pipegrade.runner.worker.recorder.context import Context, Score
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import COMPARISONS


def operate(operation: Operation, context: Context) -> Any:
    result, operands = operation.run(), operation.arguments
    scores = [context.scores[id(each)] for each in operands if id(each) in context.scores]
    if operation.name in COMPARISONS:
        if len(scores) == 1 and all(isinstance(each, Real) for each in operands):
            return _against_a_limit(operation, context, result, scores[0])
        if any(type(each) in (int, float) and each == 0 for each in operands):
            return _as_before(operation, context, result)
    elif scores and type(result) in (float, np.float64):
        # What is worked out from a score, such as its gap to the training score, is one too.
        ids = np.unique(np.hstack([score.ids for score in scores]))
        return scoring.for_this_run(operation, context, result, ids)
    return result


def _as_before(operation: Operation, context: Context, result: Any) -> Any:
    """That no price is negative isn't learned from rows, so a lower minimum doesn't change it."""
    is_plain = isinstance(result, bool | np.bool_ | np.ndarray | pd.Series)
    if not is_plain or np.size(result) > containers.MOST_COLUMNS:
        return result
    before = context.notes.exchange("compared", operation.key, np.array(result))
    if before is None or not context.orders.is_last:
        return result
    return result ^ (np.asarray(result) != before)


def _against_a_limit(operation: Operation, context: Context, result: Any, score: Score) -> Any:
    """A score meets a fixed limit as before, so that code runs on. In the last twin it doesn't."""
    limit = next(each for each in operation.arguments if each is not score.value)
    before = context.notes.exchange("compared", operation.key, np.array([result, limit], float))
    if before is None or before[1] != limit or not scoring.is_reversed(context, score.ids):
        return result
    context.notes.add("for the last twin", operation.key)
    return type(result)(before[0] != context.orders.is_last)
