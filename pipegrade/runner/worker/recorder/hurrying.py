"""An audit needs what a model is given, and not a good model. So it trains on fewer rows."""

import time
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import is_students_model
from pipegrade.runner.worker.recorder.operation import Operation

_MOST_ROWS, _MOST_ROWS_WHEN_LATE = 2000, 300
_LATE_AFTER = 5
"""In CPU seconds from the start of the run."""
_MOST_CLASSES, _ROWS_OF_EACH_CLASS = 100, 5


def is_late() -> bool:
    return time.process_time() > _LATE_AFTER


def note_if_late(operation: Operation, context: Context) -> None:
    """The operation may train models. A rerun is late where its original was."""
    notes = context.notes
    was_late = notes.original("late", operation.key) if notes.has_original else is_late()
    if was_late:
        notes.add("late", operation.key)
        operation.facts.add("late")


def is_plot(operation: Operation) -> bool:
    module = str(getattr(operation.function, "__module__", ""))
    if module.startswith("matplotlib"):  # these calls do the drawing
        return operation.name in ("savefig", "tight_layout")
    is_given_a_table = any(map(containers.is_table, operation.inputs)) or bool(operation.tables)
    return is_given_a_table and module.startswith(("seaborn", "pandas.plotting"))


def no_plot() -> Any:
    return MagicMock()


def with_fewer_rows(
    operation: Operation, context: Context, table: Any, labels: Any
) -> dict[int, Any]:
    """Give shorter tables by the `id` of the ones that they replace. A rerun gets the same."""
    rows = operation.surest_rows_of(table, labels)
    if not context.orders.hurries or rows is None or labels is None:
        return {}
    # A model in plain Python is slow from the start.
    is_slow = "late" in operation.facts or is_students_model(operation.owner)
    most = _MOST_ROWS_WHEN_LATE if is_slow else _MOST_ROWS
    if len(rows.ids) <= most:
        return {}
    context.notes.add("hurry", operation.key, count=most)
    kept = np.linspace(0, len(rows.ids) - 1, most).astype(int)
    classes = pd.Series(containers.row_hashes(containers.columns(labels)))
    if classes.nunique() <= _MOST_CLASSES:
        kept = np.union1d(kept, classes.groupby(classes).head(_ROWS_OF_EACH_CLASS).index)
    alike = [each.value for each in operation.tables if len(each.rows.ids) == len(rows.ids)]
    return {id(each): containers.take(each, kept) for each in alike}
