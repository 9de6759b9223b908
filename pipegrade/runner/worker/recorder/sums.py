"""Rows that each sum up a group of others, as a customer's row does with their orders.

No twin alters the rows that held-out rows sum up. So the record shows what was learned from them.
"""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.sources import Reader
from pipegrade.runner.worker.recorder.whole_groups import is_grouping

_FEWEST_GROUPS = 50


def follow(operation: Operation, context: Context, reader: Reader, summary: Any) -> Any:
    """A summary is either a statistic, or a table whose rows are numbered like one that is read."""
    if _has_new_rows(operation, context, summary):
        summary = reader.admit(summary)
        if rows := context.lineage.rows_of(summary):
            _note("summed up", operation, context, sides=[context.notes.array(rows.ids)])
    elif _has_fractions(summary):  # a count of rows, gaps or values is never a leak
        note_learning(operation, context)
    return summary


def note_learning(operation: Operation, context: Context) -> None:
    _note("learned", operation, context)


def _note(kind: str, operation: Operation, context: Context, **details: Any) -> None:
    is_first_run = context.orders.audit and not context.notes.has_original
    if is_first_run and operation.tables and operation.visit == 1:
        ids = context.notes.array(operation.tables[0].rows.ids)
        context.note(kind, operation, ids=ids, **details)


def _has_new_rows(operation: Operation, context: Context, result: Any) -> bool:
    if not containers.is_pandas(result):
        return False
    if is_grouping(operation.owner):
        return len(result) >= _FEWEST_GROUPS or context.orders.every_table
    return isinstance(result, pd.DataFrame) and len(result) >= _FEWEST_GROUPS


def _has_fractions(result: Any) -> bool:
    is_plain = isinstance(result, float | np.ndarray) or containers.is_pandas(result)
    return is_plain and np.asarray(result).dtype.kind == "f"
