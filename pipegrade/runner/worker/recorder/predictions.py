"""What becomes of a model's predictions before they are scored."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.lineage import Rows, Table
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.parts import parts_of

_ERRORS = ("sub", "eq", "ne")
"""The operators that say how wrong each prediction is."""
_MOST_LIMITS = 20


def rows_made_by(operation: Operation, result: Any, rows: Rows) -> Rows:
    """What is made of predictions still counts as such. Beside other columns, its name does."""
    predicted = [table for table in operation.tables if table.rows.fit]
    if containers.width(result) > max(sum(containers.width(each.value) for each in predicted), 1):
        return _beside_other_columns(result, rows.without_predictions(), predicted)
    if not predicted:
        rows = replace(rows, applied=_numbers_applied(operation))
        return of_a_column(result, rows)
    meets_labels = len(predicted) < len(operation.tables) and operation.name in _ERRORS
    are_errors = meets_labels or any(table.rows.are_errors for table in predicted)
    applied = _numbers_applied(operation)
    return replace(rows, fit=predicted[-1].rows.fit, are_errors=are_errors, applied=applied)


def of_a_column(result: Any, rows: Rows) -> Rows:
    """Predictions that are taken out of a DataFrame again count as they did before."""
    if not rows.predicted_columns or not isinstance(result, pd.Series):
        return rows
    own = rows.predicted_columns.get(result.name, rows)
    return replace(
        rows, fit=own.fit, are_errors=own.are_errors, applied=own.applied, predicted_columns={}
    )


def after_storing(frame: Table, name: str, stored: Rows | None) -> Rows:
    columns = {key: rows for key, rows in frame.rows.predicted_columns.items() if key != name}
    if stored and stored.fit:
        columns[name] = stored
    return replace(frame.rows, predicted_columns=columns)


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
