"""The student's own code inside a model, which runs while the recorder is paused."""

import contextlib
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.functions import functions_used_by
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.parts import Parts, parts_of


def depend_on_the_batch(model: Any, table: Any) -> bool:
    """Say whether this fitted model treats a row in another way among fewer rows."""
    if not containers.is_table(table) or not functions_used_by(model):
        return False
    some = np.arange(containers.row_count(table) // 2)
    with contextlib.suppress(Exception):  # then nothing is shown
        apply = model[:-1].transform if isinstance(model, Pipeline) else model.predict
        among_all, again = (parts_of(containers.take(apply(table), some)) for _ in range(2))
        return among_all == again != parts_of(apply(containers.take(table, some)))
    return False


def note_for_folds(
    operation: Operation, context: Context, event: Event, model: Any, table: Any, labels: Any
) -> None:
    """A rerun skips the folds. So whatever the steps take from outside counts as a setting."""
    functions, rows = functions_used_by(model), operation.rows_of(table)
    if not functions or rows is None:
        return
    step = f"A step in `{context.place(operation).excerpt}`"

    def without_tables(name: str, value: Any) -> Parts | None:
        own = context.lineage.rows_of(value)
        if own and np.isin(own.ids, rows.ids).any():
            event["reason"] = (
                f"{step} uses the table `{name.rpartition('.')[2]}`, beside the rows that it is "
                "given. That is a leak if it learns from that table."
            )
        return {} if own else None

    event["settings"] |= parts_of(functions, "own code", without_tables)
    if context.notes.has_original or operation.visit > 1 or not isinstance(model, Pipeline):
        return
    with context.paused(), contextlib.suppress(Exception):
        copy = clone(model)
        copy[:-1].fit(table, labels)
        if depend_on_the_batch(copy, table):
            event["reason"] = (
                f"{step} prepares each fold's test rows with their own statistics. Have it learn "
                "them in `fit`."
            )
