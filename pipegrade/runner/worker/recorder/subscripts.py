"""Reading and storing some rows of a table, as in `table[mask]` or `table.loc[rows, column]`."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers, predictions
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.lineage import Rows, Table, picked
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.pinning import Picking, pinned

_ALL = slice(None)


@dataclass(frozen=True)
class Subscript:
    parent: Table
    indexer: str
    """"loc" or "iloc", if the table is reached through one."""
    row_key: Any
    other_keys: tuple[Any, ...]

    def of(self, table: Any) -> Any:
        return getattr(table, self.indexer) if self.indexer else table

    def with_rows(self, row_key: Any) -> Any:
        return (row_key, *self.other_keys) if self.other_keys else row_key

    def positions(self) -> np.ndarray | None:
        """Apply the key to the rows' positions. None if it fails, or names a single row."""
        table = self.parent.value
        numbers: Any = np.arange(containers.row_count(table))
        if containers.is_pandas(table):
            numbers = pd.Series(numbers, table.index)
        try:
            found = np.asarray(self.of(numbers)[self.row_key])
        except Exception:
            return None
        return found if found.ndim == 1 else None


def subscript_of(operation: Operation, context: Context) -> Subscript | None:
    """Give None unless the operation picks rows of a known table."""
    if operation.function not in (operator.getitem, operator.setitem):
        return None
    table, key, indexer = operation.owner, operation.arguments[1], ""
    holder = context.lineage.holder_of(table)
    if holder and holder.operation.function is getattr:
        table, indexer = holder.operation.arguments
    rows = operation.rows_of(table)
    if rows is None or indexer not in ("", "loc", "iloc"):
        return None
    row_key, other_keys = key, ()
    takes_several_keys = bool(indexer) or not containers.is_pandas(table)
    if takes_several_keys and isinstance(key, tuple) and key:
        row_key, other_keys = key[0], key[1:]
    if not _picks_rows(table, indexer, row_key):
        return None
    return Subscript(Table(table, rows), indexer, row_key, other_keys)


def _picks_rows(table: Any, indexer: str, key: Any) -> bool:
    if isinstance(key, slice):
        return (key.start, key.stop, key.step) != (None, None, None)
    if isinstance(table, pd.DataFrame) and not indexer:
        return _is_mask(key)  # any other list names columns
    return bool(pd.api.types.is_list_like(key))


def read_rows(operation: Operation, context: Context, subscript: Subscript) -> Any:
    parent, natural = subscript.parent, subscript.positions()
    fit = _fit_that_picks(operation, context, subscript)
    positions = natural if fit else _pinned_positions(operation, context, subscript, natural)
    if positions is None:
        return operation.run()
    is_moved = natural is None or not np.array_equal(positions, natural)
    if is_moved:
        chosen = subscript.of(containers.take(parent.value, positions))
        result = operation.run_with(operator.getitem, (chosen, subscript.with_rows(_ALL)), {})
    else:
        result = operation.run()
    if containers.is_table(result) and containers.row_count(result) == len(positions):
        rows = _picked_rows(operation, context, subscript, positions)
        if is_moved and natural is not None and len(natural) == len(parent.rows.ids):
            rows = replace(rows, unpinned_order=parent.rows.ids[natural])
        rows = predictions.of_a_column(result, rows)
        context.lineage.remember(result, replace(rows, fit=fit or rows.fit))
        operation.facts.add("selection")
    return result


def _picked_rows(
    operation: Operation, context: Context, subscript: Subscript, positions: np.ndarray
) -> Rows:
    place, parent = context.place(operation), subscript.parent.rows
    rows, key = picked(parent, positions, place), operation.rows_of(subscript.row_key)
    if key is None or len(positions) == len(parent.ids):
        return rows
    if key.fit:
        return replace(rows, kept_by_predictions={key.fit: tuple(place)})
    return replace(rows, are_errors=bool(parent.fit))  # as in `predicted[labels == 1]`


def store(operation: Operation, context: Context) -> Any:
    """Rows that were picked by a mask must go back to the same rows."""
    holder, subscript = context.lineage.holder_of(operation.owner), subscript_of(operation, context)
    operation.changed.append(holder.tables[0].value if holder else operation.owner)
    owner, value = operation.arguments[0], operation.arguments[-1]
    stored = operation.rows_of(value)
    predictions.note_stored_column(operation, context.lineage)
    if subscript and stored and not stored.guessed:
        operation.facts.add("rows into rows")
    if not (subscript and _is_mask(subscript.row_key) and containers.is_table(value)):
        return operation.run()
    positions = _pinned_positions(operation, context, subscript, subscript.positions())
    if positions is None or not context.notes.has_original:
        return operation.run()
    mask = np.isin(np.arange(len(subscript.parent.rows.ids)), positions)
    return operation.run_with(operator.setitem, (owner, subscript.with_rows(mask), value), {})


def _pinned_positions(
    operation: Operation, context: Context, subscript: Subscript, natural: np.ndarray | None
) -> np.ndarray | None:
    picking = Picking.BY_VALUE if _is_mask(subscript.row_key) else Picking.BY_POSITION
    sides = None if natural is None else [natural]
    sides = pinned(operation, context, subscript.parent, sides, picking)
    return sides[0] if sides else None


def _fit_that_picks(operation: Operation, context: Context, subscript: Subscript) -> str:
    """Predictions may pick the test rows that a model got wrong, whose number is then a score."""
    key = operation.rows_of(subscript.row_key)
    if key and context.orders.target and context.held_out(subscript.parent).all():
        return key.fit
    return ""


def _is_mask(key: Any) -> bool:
    if isinstance(key, list):
        return bool(key) and isinstance(key[0], bool | np.bool_)
    return getattr(key, "ndim", 0) == 1 and pd.api.types.is_bool_dtype(key)
