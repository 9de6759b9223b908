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
    new_names = _names_in(result) - _names_in(parent.value)
    for other in operation.tables:
        adds_columns = new_names & _names_in(other.value)
        if not adds_columns or other.rows.guessed or np.isin(other.rows.ids, rows.ids).any():
            continue
        positions = identifying.by_labels(result, other.value)
        if positions is None:
            positions = identifying.by_values(result, other.value)
        if positions is None:
            continue
        partners = picked(other.rows, positions, None).ids
        is_paired = (rows.ids >= 0) & (partners >= 0)
        sides = [context.notes.array(ids[is_paired]) for ids in (rows.ids, partners)]
        if all(sides):  # there was room for both
            context.notes.add("join", operation.key, sides=sides)


def _names_in(table: Any) -> set[Any]:
    if isinstance(table, pd.DataFrame):
        return set(table.columns)
    return {table.name} if isinstance(table, pd.Series) else set()
