"""The student's own code inside a step or a model.

What it does with the rows that it is given is its own affair. What it takes from elsewhere is not.
"""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.functions import functions_used_by
from pipegrade.runner.worker.recorder.hook import Listener, hook
from pipegrade.runner.worker.recorder.lineage import Lineage
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.parts import Parts, parts_of
from pipegrade.runner.worker.recorder.sources import is_reading


@contextlib.contextmanager
def watched(context: Context, arguments: Iterable[Any]) -> Iterator[None]:
    """Record only what is done with other tables than the `arguments` of the step."""
    recorder = hook.listener
    given = list(filter(containers.is_table, arguments))
    hook.listener = recorder and _OutsideTables(recorder, context.lineage, given)
    try:
        yield
    finally:
        hook.listener = recorder


class _OutsideTables:
    def __init__(self, recorder: Listener, lineage: Lineage, given: list[Any]) -> None:
        self.statement, self._recorder, self._lineage = recorder.statement, recorder, lineage
        self._given = set(map(id, given))
        self._most_given_rows = max(map(containers.row_count, given), default=0)

    def perform(self, operation: Operation) -> Any:
        if not is_reading(operation) and not self._are_from_outside(operation.inputs):
            return operation.run()
        operation.facts.add("in a step")
        return self._recorder.perform(operation)

    def _are_from_outside(self, values: list[Any]) -> bool:
        tables = list(filter(containers.is_table, values))
        if not all(map(self._is_known, tables)):
            return False
        return any(map(self._lineage.holder_of, values)) or not self._given >= set(map(id, tables))

    def _is_known(self, table: Any) -> bool:
        if self._lineage.rows_of(table):
            return True
        # A pipeline copies a table that is one of a step's settings.
        may_be_a_copy = containers.row_count(table) > self._most_given_rows
        return may_be_a_copy and self._lineage.adopt_copy(table)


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
