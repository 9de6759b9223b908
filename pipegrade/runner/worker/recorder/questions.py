"""What a check may ask of a run: the recorder's own questions, and all of `operations`."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker import operations
from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.estimators import fit_of
from pipegrade.runner.worker.recorder.functions import rewriting_functions_of
from pipegrade.runner.worker.recorder.lineage import Rows
from pipegrade.runner.worker.recorder.orders import Orders, pack
from pipegrade.runner.worker.recorder.recorder import Recorder


def answer(
    recorder: Recorder | None,
    namespace: Mapping[str, Any],
    operation: str,
    arguments: dict[str, Any],
) -> Any:
    if operation in _QUESTIONS:
        recorder = recorder or Recorder({}, Orders())
        return _QUESTIONS[operation](recorder, dict(namespace), **arguments)
    if recorder is None or not recorder.context.orders.is_twin:
        return operations.perform(dict(namespace), operation, arguments)
    with recorder.outvoting_in_steps(arguments.values()):
        return operations.perform(dict(namespace), operation, arguments)


def _rows(recorder: Recorder, namespace: dict[str, Any], name: str) -> dict[str, Any] | None:
    """Give the ids of a variable's rows, and where they were picked and copied."""
    lineage, table = recorder.context.lineage, namespace.get(name)
    if not containers.is_table(table):
        return None
    rows = lineage.rows_of(table) or lineage.search(table)
    if rows is None:
        return None
    places = [place and tuple(place) for place in (rows.picked_at, rows.copied_at)]
    return {
        "ids": rows.ids,
        "guessed": rows.guessed,
        "picked_at": places[0],
        "copied_at": places[1],
    }


def _split(recorder: Recorder, _: dict[str, Any], key: str) -> list[Any]:
    """Give each side of the first two tables that a split was given."""
    return recorder.context.first_splits[key][:4]


def _parts(recorder: Recorder, namespace: dict[str, Any], route: Any, orders: Any) -> Any:
    """Give the digests of an answer's parts without the altered rows, and the key of its fit."""
    context, value = recorder.context, operations.perform(namespace, "value", {"route": route})
    own = context.orders
    context.orders = own if own.trace else Orders(*orders)
    try:
        return recorder.tracer.parts(value) | recorder.tracer.taken_by(value), fit_of(value)
    finally:
        context.orders = own


def _trace_call(
    _: Recorder, namespace: dict[str, Any], call: tuple[str, dict[str, Any]], altered: np.ndarray
) -> list[Any]:
    """Trace one of `operations`. Its first table has the `altered` rows, as have all as long."""
    operation, arguments = call
    recorder = Recorder({}, Orders(held_out=pack(altered), trace=True))
    name, steps = arguments["route"]
    given = [*arguments.values(), *(each for _, step in steps for each in _arguments_of(step))]
    given = [each for each in given if isinstance(each, pd.DataFrame | pd.Series | np.ndarray)]
    rows = Rows(np.arange(len(given[0])))
    for table in given:
        recorder.context.lineage.remember(table, rows)
    rewriting = rewriting_functions_of(namespace[name])
    with rewriting, recorder.recording(), contextlib.suppress(Exception):
        operations.perform(namespace, operation, arguments)
    return recorder.end_cell()


def _arguments_of(step: Any) -> tuple[Any, ...]:
    is_call = isinstance(step, tuple) and isinstance(step[0], tuple)
    return step[0] if is_call else ()


_QUESTIONS: dict[str, Any] = {
    "rows": _rows,
    "split": _split,
    "parts": _parts,
    "trace_call": _trace_call,
}
