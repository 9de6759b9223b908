"""Puts into a run's record what placeholders were given, and what they have made up."""

import itertools
from typing import Any

from pipegrade.runner.worker.absent_libraries import Witness
from pipegrade.runner.worker.recorder.recorder import Recorder

_MOST_COUNTS = 1000


class RecordingWitness(Witness):
    """`pipegrade.leakage.placeholders` reads its events, whose `reason` names the library."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._context = recorder, recorder.context
        self._guesses = itertools.count(1)

    def note_use(self, library: str) -> None:
        self._context.notes.latest("absent", library)

    def guess(self, kind: str, library: str) -> int:
        self._note(f"guessed-{kind}", library)
        # Each differs from the last, so that no encoder gives them the codes of the first run.
        return next(self._guesses) if kind == self._context.orders.other_guess else 0

    def as_at_first(self, count: int) -> int:
        notes, statement = self._context.notes, self._recorder.statement
        counts = notes.latest("absent-counts", statement).setdefault("values", [])
        at_first = notes.original("absent-counts", statement).get("values", [])[len(counts) :]
        if len(counts) < _MOST_COUNTS:
            counts.append(str(count))
        return int(at_first[0]) if at_first else count

    def name_rows(self, values: list[Any]) -> list[str]:
        found = filter(None, map(self._context.lineage.rows_of, values))
        return [self._context.notes.array(rows.ids) for rows in found]

    def note_rows(self, library: str, given: list[str], earlier: frozenset[str]) -> None:
        for ids in given if earlier else []:
            event = self._note("absent-call", library, ids)
            event |= {"ids": ids, "sides": sorted(earlier.union(event.get("sides", [])))}

    def note_change(self, library: str) -> None:
        self._note("absent-change", library)

    def _note(self, kind: str, library: str, detail: str = "") -> dict[str, Any]:
        event = self._context.notes.latest(kind, f"{self._recorder.statement}/{library} {detail}")
        event["reason"] = library
        return event
