"""What becomes of a model's predictions before they are scored."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.lineage import Lineage, Rows, Table
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.parts import parts_of

ERRORS = ("sub", "eq", "ne")
"""The operators that say how wrong each prediction is."""
_MOST_LIMITS = 20


def rows_made_by(operation: Operation, result: Any, rows: Rows) -> Rows:
    """What is made of predictions still counts as such. Beside other columns, its name does."""
    predicted = [table for table in operation.tables if table.rows.fit]
    predicted_width = sum(containers.width(table.value) for table in predicted)
    if containers.width(result) > max(predicted_width, 1):
        return _beside_other_columns(result, rows.without_predictions(), predicted)
    rows = replace(rows, applied=_numbers_applied(operation))
    if not predicted:
        return of_a_column(result, rows)
    return _made_of_predictions(operation, rows, predicted)


def _made_of_predictions(operation: Operation, rows: Rows, predicted: list[Table]) -> Rows:
    has_labels = len(predicted) < len(operation.tables)
    are_errors = has_labels and operation.name in ERRORS
    calls: frozenset[str] = frozenset()
    for table in predicted:
        are_errors |= table.rows.are_errors
        calls |= table.rows.predictions
    return replace(rows, fit=predicted[-1].rows.fit, predictions=calls, are_errors=are_errors)


def of_a_column(result: Any, rows: Rows) -> Rows:
    """Predictions that are taken out of a DataFrame again count as they did before."""
    if not rows.predicted_columns or not isinstance(result, pd.Series):
        return rows
    own = rows.predicted_columns.get(result.name, rows)
    return replace(rows.with_predictions_of(own), predicted_columns={})


def note_stored_column(operation: Operation, lineage: Lineage) -> None:
    """As in `results["predicted"] = predictions`, or where other values take their place."""
    frame, name, column = operation.arguments[0], operation.arguments[1], operation.arguments[-1]
    rows, stored = operation.rows_of(frame), operation.rows_of(column)
    if rows is None or not isinstance(frame, pd.DataFrame) or not isinstance(name, str | int):
        return
    columns = dict(rows.predicted_columns)
    columns.pop(name, None)
    if stored and stored.fit:
        columns[name] = stored
    lineage.remember(frame, replace(rows, predicted_columns=columns))


def _beside_other_columns(result: Any, rows: Rows, predicted: list[Table]) -> Rows:
    if not isinstance(result, pd.DataFrame):
        return rows
    for table in predicted:
        for name, column in containers.columns(result)[::-1]:
            if np.array_equal(column, np.ravel(table.value)):
                rows = replace(rows, predicted_columns={**rows.predicted_columns, name: table.rows})
                break
    return rows


def _numbers_applied(operation: Operation) -> str:
    applied = [table.rows.applied for table in operation.tables if table.rows.applied]
    for value in filter(_is_a_few_numbers, operation.given):
        applied += parts_of(value).values()
    return containers.digest(*applied) if len(applied) > 1 else "".join(applied)


def _is_a_few_numbers(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind == "f" and value.size <= _MOST_LIMITS
    return isinstance(value, numbers.Real)
