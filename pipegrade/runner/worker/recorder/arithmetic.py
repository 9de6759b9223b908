"""The operations that are given no rows, but perhaps a score or a statistic."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers, scoring
from pipegrade.runner.worker.recorder.context import Context, Score
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import COMPARISONS


def operate(operation: Operation, context: Context) -> Any:
    result, scores = operation.run(), _scores_given_to(operation, context)
    if operation.name not in COMPARISONS:
        return _as_a_score(operation, context, result, scores)
    if len(scores) == 1 and all(isinstance(each, Real) for each in operation.arguments):
        return _against_a_limit(operation, context, result, scores[0])
    if any(type(each) in (int, float) and each == 0 for each in operation.arguments):
        return _as_before(operation, context, result)
    return result


def call(operation: Operation, context: Context) -> Any:
    """It may sum up the points of a curve, as `auc` does, or the scores of each class."""
    scores = [each for each in _scores_given_to(operation, context) if np.ndim(each.value)]
    return _as_a_score(operation, context, operation.run(), scores)


def _scores_given_to(operation: Operation, context: Context) -> list[Score]:
    return [context.scores[id(each)] for each in operation.arguments if id(each) in context.scores]


def _as_a_score(operation: Operation, context: Context, result: Any, scores: list[Score]) -> Any:
    """A number that is worked out from a score, such as its gap to another, is one too."""
    if not scores or type(result) not in (float, np.float64):
        return result
    ids = scores[0].ids
    for other in scores[1:]:
        if not np.array_equal(ids, other.ids):
            ids = np.union1d(ids, other.ids)
    return scoring.for_this_run(operation, context, result, ids)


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
