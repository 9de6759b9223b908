"""An audit ends a slow loop that only repeats fits which it has made many times."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.operation import Operation

_FIRST_FITS = 25
_FEWEST_ROUNDS = 5
"""Among fewer settings, a twin may well choose the same as the first run."""
_SLOW = 2
"""In CPU seconds."""


class LongLoops:
    def __init__(self, context: Context) -> None:
        self._notes = context.notes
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

    def rounds(self, key: str, items: Iterable[Any]) -> Iterator[Any]:
        """Give a loop's items. A rerun ends where its original did."""
        last_at_first = self._notes.original("hurry", key).get("count")
        place, repeated_before = key.partition("#")[0], self._repeated
        for count, item in enumerate(items, 1):
            early_before = self._early
            yield item
            if count == last_at_first:
                return
            if self._repeated > repeated_before:
                self._repeating.add(place)
            only_repeats = place in self._repeating and self._early == early_before
            if only_repeats and count >= _FEWEST_ROUNDS and self._is_slow():
                self._notes.add("hurry", key, count=count)
                return

    def _is_slow(self) -> bool:
        is_first_run = not self._notes.has_original
        return is_first_run and time.process_time() - self._repeats_since > _SLOW
