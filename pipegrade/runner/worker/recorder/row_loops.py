"""A plain loop with a round for each row sums those rows up in the numbers that it changes."""

import contextlib
import copy
import ctypes
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any, cast

import numpy as np

from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.tracing import Tracer

_MOST_COUNTED_VALUES = 50


class RowLoop:
    def __init__(self, operation: Operation, context: Context, tracer: Tracer) -> None:
        """The operation will have ended when the first of the loop's items is asked for."""
        self._key, self._context, self._tracer = operation.key, context, tracer
        self._frame = cast(FrameType, operation.frame)
        self._before = _numbers_in(self._frame.f_locals)
        self._step = tracer.new_step(operation) if context.orders.trace else None

    def rounds(self, items: Iterable[Any]) -> Iterator[Any]:
        count = 0
        for item in items:
            count += 1
            yield item
        if len(ids := self._context.lineage.ids_of_length(count)):
            with contextlib.suppress(Exception):  # the student's code goes on whatever happens
                self._end(np.isin(ids, self._context.orders.held_out_ids))

    def _end(self, is_held_out: np.ndarray) -> None:
        variables = self._frame.f_locals
        after = _numbers_in(variables)
        changed = [name for name in after if self._before.get(name) != after[name]]
        if not is_held_out.all():
            _outvote(self._key, self._context, variables, changed)
        # Before Python 3.13, `f_locals` is only a copy of a function's variables.
        if self._context.orders.is_twin and sys.version_info < (3, 13):
            ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(self._frame), 0)
        if self._step:
            numbers = {name: variables[name] for name in changed}
            self._tracer.end_loop(self._step, is_held_out, numbers)


def _outvote(key: str, context: Context, counts: dict[Any, Any], names: Iterable[Any]) -> None:
    """Of the counts that altered rows have moved, the highest changes places with the lowest."""
    at_first = {}
    for name in names:
        count, own_key = counts[name], f"{key} {name}"
        if isinstance(count, dict):
            _outvote(own_key, context, count, list(count))
        elif isinstance(count, int):
            before = context.notes.exchange("count", own_key, np.array([count], float))
            if before is not None and before[0] != count:
                at_first[name] = before[0]
    if at_first and context.orders.is_twin:
        highest = max(at_first, key=at_first.__getitem__)
        lowest = min(at_first, key=counts.__getitem__)
        counts[highest], counts[lowest] = counts[lowest], counts[highest]


def _numbers_in(variables: dict[str, Any]) -> dict[str, Any]:
    numbers = {}
    for name, value in variables.items():
        if isinstance(value, int | float) or _are_counts(value):
            numbers[name] = copy.copy(value)
    return numbers


def _are_counts(value: Any) -> bool:
    """Codes for categories are whole numbers too, but go no higher than there are categories."""
    if not isinstance(value, dict) or not 0 < len(value) <= _MOST_COUNTED_VALUES:
        return False
    return all(type(each) is int for each in value.values()) and max(value.values()) > len(value)
