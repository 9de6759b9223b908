"""An audit ends a slow loop whose further rounds would only repeat what it has shown."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import is_students_model
from pipegrade.runner.worker.recorder.hook import hook
from pipegrade.runner.worker.recorder.operation import Operation

_FIRST_FITS = 25
_FEWEST_ROUNDS = 5
"""Among fewer settings, a twin may well choose the same as the first run."""
_SLOW = 2
"""In CPU seconds."""


class LongLoops:
    def __init__(self, context: Context) -> None:
        self._context, self._notes = context, context.notes
        self._early = self._repeated = 0
        """How many fits were among the first at their place in the code, and how many weren't."""
        self._first_fits: dict[str, float] = {}
        """When each place first fitted a model."""
        self._repeats_since = 0.0
        """That time, for the place of the latest repeated fit."""
        self._repeating: set[str] = set()
        """The loops in which a fit has been repeated. Much later fits aren't seen at all."""

    def count_fit(self, operation: Operation) -> None:
        place = operation.key.partition("#")[0]
        began = self._first_fits.setdefault(place, time.process_time())
        if operation.visit > _FIRST_FITS:
            self._repeated, self._repeats_since = self._repeated + 1, began
        else:
            self._early += 1

    def rounds(self, operation: Operation, items: Iterable[Any]) -> Iterator[Any]:
        """Give a loop's items, or a splitter's folds. A rerun ends where its original did."""
        key, alike = operation.key, self._count_of_like_rounds(operation)
        last_at_first = self._notes.original("hurry", key).get("count")
        place, repeated_before = key.partition("#")[0], self._repeated
        began = time.process_time()
        for count, item in enumerate(items, 1):
            early_before = self._early
            yield item
            if count == last_at_first:
                return
            if self._notes.has_original:
                continue
            if self._repeated > repeated_before:
                self._repeating.add(place)
            only_repeats = place in self._repeating and self._early == early_before
            if self._is_enough(count, only_repeats) or self._is_too_long(count, alike, began):
                self._notes.add("hurry", key, count=count)
                return

    def _count_of_like_rounds(self, operation: Operation) -> int:
        """Folds are alike, and so are counted rounds such as epochs, unless they count rows."""
        if "folds" in operation.facts:
            return operation.owner.get_n_splits(*operation.arguments, **operation.options)
        items = operation.arguments[0]
        if not isinstance(items, range):
            return 0
        for length in (items.stop, items.stop + 1):  # as in `range(1, len(table) - 1)`
            if len(self._context.lineage.ids_of_length(length)):
                return 0
        return len(items)

    def _is_enough(self, count: int, only_repeats: bool) -> bool:
        if not only_repeats or count < _FEWEST_ROUNDS:
            return False
        return time.process_time() - self._repeats_since > _SLOW

    def _is_too_long(self, count: int, alike: int, began: float) -> bool:
        if not 2 <= count < alike:
            return False
        seconds, patience = time.process_time() - began, self._context.orders.patience
        will_take_too_long = seconds > _SLOW and seconds * alike / count > patience
        return will_take_too_long and (count >= _FEWEST_ROUNDS or seconds > patience / 2)


def also_inside(fit: Operation, context: Context) -> contextlib.AbstractContextManager[None]:
    """The recorder doesn't look into a fit. But a student's own model has epochs too."""
    if context.orders.hurries and is_students_model(fit.owner):
        return hook.heard_by(_OnlyLoops(fit.key, LongLoops(context)), {})
    return contextlib.nullcontext()


@dataclass
class _OnlyLoops:
    statement: str
    loops: LongLoops

    def perform(self, operation: Operation) -> Any:
        result = operation.run()
        if operation.site.kind == "loop" and isinstance(result, range):
            return self.loops.rounds(operation, result)
        return result
