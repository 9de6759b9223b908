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

_MOST_TRIED_ROWS = 500


@contextlib.contextmanager
def watched(context: Context, arguments: Iterable[Any]) -> Iterator[list[Any]]:
    """Record only what is done with other tables than the step's `arguments`.

    The list gets all that is learned from them.
    """
    recorder, learned = hook.listener, list[Any]()
    given = list(filter(containers.is_table, arguments))
    listener = recorder and _OutsideTables(recorder, context.lineage, given, learned)
    with hook.heard_by(listener, hook.visits):
        yield learned


class _OutsideTables:
    def __init__(
        self, recorder: Listener, lineage: Lineage, given: list[Any], learned: list[Any]
    ) -> None:
        self.statement, self._recorder, self._lineage = recorder.statement, recorder, lineage
        self._given, self._learned = set(map(id, given)), learned
        self._most_given_rows = max(map(containers.row_count, given), default=0)

    def perform(self, operation: Operation) -> Any:
        if not is_reading(operation) and not self._are_from_outside(operation.inputs):
            return operation.run()
        operation.facts.add("in a step")
        result = self._recorder.perform(operation)
        if operation.facts & {"summary", "fit"}:
            self._learned.append(result)
        return result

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
    if not isinstance(model, Pipeline) or not (functions := functions_used_by(model)):
        return
    some = np.arange(min(containers.row_count(table) - 1, _MOST_TRIED_ROWS))
    given = [containers.take(each, some) for each in (table, labels) if each is not None]
    with watched(context, given) as learned, contextlib.suppress(Exception):
        trial = clone(model)
        trial[:-1].fit_transform(*given)
        with context.paused():
            if depend_on_the_batch(trial, given[0]):
                event["reason"] = (
                    f"A step in `{context.place(operation).excerpt}` treats a test row in another "
                    "way among other rows. Have it learn its statistics in `fit`."
                )

    def without_tables(_: str, value: Any) -> Parts | None:
        return {} if context.lineage.rows_of(value) else None

    event["settings"] |= parts_of([functions, learned], "own code", without_tables)
