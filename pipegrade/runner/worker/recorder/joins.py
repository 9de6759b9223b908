"""Rows of two tables that a join puts side by side, and that so share their side of a split."""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import identifying
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.lineage import Table, picked
from pipegrade.runner.worker.recorder.operation import Operation


def note_partners(operation: Operation, context: Context, parent: Table, joined: Table) -> None:
    """The result has the ids of its `parent` alone. Note which rows of other tables it holds."""
    if not context.orders.audit or context.notes.has_original:
        return
    result, rows = joined
    for other in operation.tables:
        if other.rows.guessed or np.isin(other.rows.ids, rows.ids).any():
            continue
        positions = _positions_in(other.value, result, parent.value)
        if positions is None:
            continue
        partners = picked(other.rows, positions, None).ids
        is_paired = (rows.ids >= 0) & (partners >= 0)
        sides = [context.notes.array(ids[is_paired]) for ids in (rows.ids, partners)]
        if all(sides):  # there was room for both
            context.notes.add("join", operation.key, sides=sides)


def _positions_in(other: Any, result: Any, parent: Any) -> np.ndarray | None:
    """Give the row of the other table that each row of the result has taken values from."""
    if all(isinstance(each, pd.Series) for each in (other, result, parent)):
        return _looked_up(other, result, parent)
    if not (_names_in(result) - _names_in(parent)) & _names_in(other):
        return None
    positions = identifying.by_labels(result, other)
    return identifying.by_values(result, other) if positions is None else positions


def _looked_up(other: pd.Series, result: pd.Series, keys: pd.Series) -> np.ndarray | None:
    """As in `keys.map(other)`."""
    if not other.index.is_unique or not keys.map(other).equals(result):
        return None
    return other.index.get_indexer(keys)


def _names_in(table: Any) -> set[Any]:
    if isinstance(table, pd.DataFrame):
        return set(table.columns)
    return {table.name} if isinstance(table, pd.Series) else set()
