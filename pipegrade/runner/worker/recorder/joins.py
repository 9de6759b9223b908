"""Rows of two tables that a join puts side by side, and that so share their side of a split."""

from typing import Any

import numpy as np

from pipegrade.runner.worker.recorder import containers, identifying
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.lineage import Rows, picked
from pipegrade.runner.worker.recorder.operation import Operation


def note_partners(operation: Operation, context: Context, result: Any, rows: Rows) -> None:
    """The result has the ids of only one of its tables. Note which rows of the others it holds."""
    if not context.orders.audit or context.notes.has_original or not containers.is_pandas(result):
        return
    for other in operation.tables:
        is_joined = containers.width(result) >= containers.width(other.value)
        if not is_joined or other.rows.guessed or np.isin(other.rows.ids, rows.ids).any():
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
