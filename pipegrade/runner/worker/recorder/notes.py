"""The events of this run, which go to the judge, and those of the run that it repeats."""

from typing import Any

import numpy as np

from pipegrade.runner.worker.recorder.containers import digest

Event = dict[str, Any]
"""`pipegrade.leakage.record.Event` explains the fields."""
CHECK = "check"
"""In place of a statement's key, while a check calls an answer."""
_MOST_BYTES = 20 * 2**20
"""The arrays and the steps of one cell must fit into one message."""


class Notes:
    def __init__(self) -> None:
        self._events: list[Event] = []
        self._room = _MOST_BYTES
        self._kinds: set[str] = set()
        self._latest: dict[tuple[str, str], Event] = {}
        self._sent: set[str] = set()
        self._original: dict[tuple[str, str], Event] = {}

    def start_cell(self, original: list[Event]) -> None:
        self._original.update({(event["kind"], event["key"]): event for event in original})
        # When a check calls a step, its operations are pinned as in the latest statement that did.
        for event in original:
            if event["kind"] == "selection":
                self._original["selection", f"{CHECK}/{event['key'].partition('/')[2]}"] = event

    def end_cell(self) -> list[Event]:
        events, self._events, self._room = self._events, [], _MOST_BYTES
        return events

    def add(self, kind: str, key: str, **details: Any) -> Event:
        """More details may be put into the event until the cell ends."""
        self._kinds.add(kind)
        self._events.append({"kind": kind, "key": key, **details})
        return self._events[-1]

    def latest(self, kind: str, key: str) -> Event:
        """Give the one event of this key, whose details are replaced as the run goes on."""
        if (kind, key) not in self._latest:
            self._latest[kind, key] = self.add(kind, key)
        return self._latest[kind, key]

    def has(self, kind: str) -> bool:
        return kind in self._kinds

    def array(self, values: np.ndarray) -> str:
        """Send an array once, however often it is used. Give its name, if there is room for it."""
        if values.dtype.kind == "i":
            values = values.astype(np.int32)
        name = digest(values.tobytes())
        if name not in self._sent:
            if not self.has_room_for(values.nbytes):
                return ""
            self._sent.add(name)
            self.add("array", name, values=values)
        return name

    def exchange(self, kind: str, key: str, values: np.ndarray) -> np.ndarray | None:
        """Note these values, and give those that the original run had here, if they are as many."""
        self.add(kind, key, ids=self.array(values))
        before = self.original_values(kind, key)
        return before if before is not None and before.shape == values.shape else None

    def has_room_for(self, size: int) -> bool:
        if size > self._room:
            return False
        self._room -= size
        return True

    @property
    def has_original(self) -> bool:
        return bool(self._original)

    def original(self, kind: str, key: str) -> Event:
        """Give the original run's event, or an empty one."""
        return self._original.get((kind, key), {})

    def original_array(self, name: str) -> np.ndarray | None:
        return self.original("array", name).get("values")

    def original_values(self, kind: str, key: str) -> np.ndarray | None:
        """Give the array that the original run's event names."""
        return self.original_array(self.original(kind, key).get("ids", ""))

    def originals(self, kind: str) -> list[Event]:
        return [event for event in self._original.values() if event["kind"] == kind]
