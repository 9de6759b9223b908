"""Scores of predictions. A twin reverses those of held-out rows, so any choice by them changes."""

import copy
from typing import Any

import numpy as np

from pipegrade.runner.worker.absent_libraries import is_placeholder, library_of
from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.context import Context, Score
from pipegrade.runner.worker.recorder.estimators import plain_values
from pipegrade.runner.worker.recorder.lineage import Table
from pipegrade.runner.worker.recorder.operation import Operation, parameters_of
from pipegrade.runner.worker.recorder.orders import checksum, known
from pipegrade.runner.worker.recorder.predictions import ERRORS

_TIE_BREAK = 1e-6
_MOST_REPEATED_VALUES = 5000


def is_reversed(context: Context, ids: np.ndarray) -> bool:
    orders = context.orders
    if not orders.is_twin or not orders.reverses:
        return False
    return bool(np.isin(ids, orders.held_out_ids).any()) or checksum(ids) in orders.other_rounds


def opposite(
    outcome: Any, operation: Operation, context: Context, rows: int = 0, name: str = ""
) -> Any:
    """Reverse the order of scores, and of counts among so many `rows`. No two visits tie."""
    if isinstance(outcome, dict):
        return {key: opposite(outcome[key], operation, context, rows, key) for key in outcome}
    if isinstance(outcome, tuple):
        return tuple(opposite(each, operation, context, rows) for each in outcome)
    values = np.array(outcome)
    if name.startswith("rank"):
        values = values.max() + 1 - values
    elif values.dtype.kind == "i" and rows:
        values = np.maximum(rows - values, 0)
    elif values.dtype.kind == "f" and not name.endswith("time"):
        largest = np.abs(values[np.isfinite(values)]).max(initial=1)
        scale = context.scales.setdefault((operation.name, name), largest)
        values = scale * _in_reverse_order(values / scale)
        values = values + _TIE_BREAK * (operation.visit - 1) * (-1) ** operation.visit
    return values[()]


def _in_reverse_order(scores: np.ndarray) -> np.ndarray:
    """A fraction stays a fraction, and the negated errors of folds stay negative."""
    fractions = 1 / (1 + np.abs(scores))
    # A single score below zero is an R² that is worse than any other.
    return np.where(scores >= 0, fractions, -fractions if scores.ndim else 2 - fractions)


def repeat_predictions(operation: Operation, context: Context, ids: np.ndarray) -> None:
    """A twin's rows have other labels. So with the same predictions, right and wrong change places.

    That also reverses a score which the code counts by itself, in a plain loop.
    """
    predictions = operation.result
    is_plain = type(predictions) is np.ndarray and predictions.dtype.kind in "biuf"
    if not is_plain or len(predictions) != len(ids) or predictions.size > _MOST_REPEATED_VALUES:
        return
    before = context.notes.exchange("predictions", operation.key, predictions.copy())
    if before is not None and context.orders.target and is_reversed(context, ids):
        is_altered = np.isin(ids, context.orders.altered_ids)
        predictions[is_altered] = before[is_altered]


def are_numbers(outcome: Any) -> bool:
    """Say whether it can be sent to the judge as it is, and reversed."""
    if type(outcome) is dict:
        return all(type(name) is str and are_numbers(each) for name, each in outcome.items())
    if type(outcome) is tuple:
        return all(map(are_numbers, outcome))
    is_plain = type(outcome) in (float, np.ndarray) or isinstance(outcome, np.number)
    return is_plain and np.asarray(outcome).dtype.kind in "if"


def predictions_in(operation: Operation) -> str:
    """Give the key of the fit whose predictions the operation was given, if any."""
    return max((table.rows.fit for table in operation.tables), default="")


def note_comparison(operation: Operation, context: Context) -> np.ndarray | None:
    """Note where predictions meet labels or a threshold, and give the ids of their rows."""
    fit = predictions_in(operation)
    if not fit and "y_true" in parameters_of(operation.function):
        return operation.surest_table.rows.ids  # the predictions have come by a way that isn't seen
    if not fit or "selection" in operation.facts:
        return None
    predictions = next(table for table in operation.tables if table.rows.fit == fit)
    if operation.name in ("gt", "ge", "lt", "le"):
        _note_threshold(operation, context, predictions)
    if predictions.rows.are_errors:
        operation.facts.add("of errors")
    for table in operation.tables:
        if _may_be_labels(table, predictions):
            return _note_labels(operation, context, predictions, table)
    return predictions.rows.ids


def _note_threshold(operation: Operation, context: Context, predictions: Table) -> None:
    limits = [each for each in operation.arguments if each is not predictions.value]
    for limit in filter(is_placeholder, limits):  # it may have been chosen by a test score
        context.notes.add("absent-threshold", operation.key, reason=library_of(limit))
    if len(operation.tables) == 1:
        ids = context.notes.array(predictions.rows.ids)
        context.note("threshold", operation, values=plain_values(limits), ids=ids)


def _may_be_labels(table: Table, predictions: Table) -> bool:
    if table.rows.fit or len(table.rows.ids) != len(predictions.rows.ids):
        return False
    return containers.width(table.value) <= containers.width(predictions.value)


def _note_labels(
    operation: Operation, context: Context, predictions: Table, labels: Table
) -> np.ndarray:
    rows = predictions.rows
    ids = rows.ids if len(known(rows.ids)) else labels.rows.ids  # a forecast is given no rows
    described = context.describe(operation, ids, output=predictions.value, labels=labels.value)
    is_metric = operation.is_sklearns or operation.name in ("eq", "ne")
    event = context.note("comparison", operation, fit=rows.fit, **described)
    event["scored"] = is_metric and not rows.are_errors
    gives_errors = is_metric or operation.name in ERRORS
    event["has_labels"] = gives_errors or context.targets.are_among(operation.tables)
    event["predictions"] = sorted(rows.predictions)
    event["kept_by_predictions"] = rows.kept_by_predictions.get(rows.fit)
    event["applied"] = {"output": rows.applied, "labels": labels.rows.applied}
    return ids


def scored(operation: Operation, context: Context, result: Any, fit: str, ids: np.ndarray) -> Any:
    """Note a call that has summed predictions up, and give what this run is to make of it."""
    operation.facts.add("score")
    if isinstance(result, tuple) and any(map(containers.is_table, result)):
        return _curve(operation, context, result, ids)
    # A confusion matrix or a report has several numbers. So has a list of the predicted classes.
    is_single = np.isscalar(result)
    outcome = dict(result) if isinstance(result, dict) else result
    if not are_numbers(outcome) or not (is_single or len(operation.tables) > 1):
        return result
    if is_single:
        details = {"metric": operation.name, "ids": context.notes.array(ids)}
        context.note("score", operation, fit=fit, score=float(result), **details)
    return for_this_run(operation, context, result, ids)


def for_this_run(operation: Operation, context: Context, scores: Any, ids: np.ndarray) -> Any:
    """Note scores of these rows, and give what this run has in their place."""
    outcome = dict(scores) if isinstance(scores, dict) else scores
    context.notes.add("outcome", operation.key, outcome=copy.deepcopy(outcome))
    other = _outcome_for_rerun(operation, context, ids)
    if other is not None and isinstance(scores, dict):
        scores.update(other)
    elif other is not None:
        scores = type(scores)(other) if np.isscalar(scores) else other
    if isinstance(scores, float | np.ndarray):
        context.scores[id(scores)] = Score(scores, ids)
    return scores


def _outcome_for_rerun(operation: Operation, context: Context, ids: np.ndarray) -> Any:
    """Give the original run's outcome, perhaps reversed, or None if this run's own is to stand."""
    before = context.notes.original("outcome", operation.key).get("outcome")
    if before is None or context.orders.measures:
        return None
    if is_reversed(context, ids):
        operation.facts.add("reversed")
        return opposite(before, operation, context, len(ids))
    # These rows may guide a choice, which is to come out as before.
    if not context.orders.reverses or np.isin(ids, context.orders.altered_ids).any():
        return copy.deepcopy(before)
    return None


def _curve(operation: Operation, context: Context, curve: Any, ids: np.ndarray) -> Any:
    """Against the labels of other rows, another point of a curve is its best."""
    if is_reversed(context, ids):
        backwards = np.arange(len(ids))[::-1]
        labels = [table.value for table in operation.tables if not table.rows.fit]
        others = {id(each): containers.take(each, backwards) for each in labels}
        curve = operation.run_on(others, context.lineage)
    for points in curve:  # there may be as many as there are rows
        context.lineage.forget(points)
        context.scores[id(points)] = Score(points, ids)
    return curve
