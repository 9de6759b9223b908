"""The ids of the rows that the code reads. A row has the same one in every run and every file."""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.notes import Notes

_NEARLY_ALL = 0.9


class Numbering:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self.next_id = 0
        self._ids: dict[str, np.ndarray] = {}
        self._earlier: dict[frozenset[Any], list[pd.Series]] = {}
        """For each set of columns, the tables that have them: their ids, by a hash of each row."""

    def ids_of(self, table: Any, file_size: int = 0) -> np.ndarray:
        """A file keeps its ids however it is read, and whichever others were read before it."""
        count = containers.row_count(table)
        key = containers.digest(str((file_size, count)) if file_size else _hashes(table).tobytes())
        if key not in self._ids:
            first = self._first_id(key, count)
            ids = self._notes.original_values("source", key)
            if ids is None:
                ids = self._with_known_rows(table, first + np.arange(count))
            self._ids[key] = ids.astype(int)
            self._notes.add("source", key, first_id=first, count=count, ids=self._notes.array(ids))
        return self._ids[key]

    def _first_id(self, key: str, count: int) -> int:
        for source in self._notes.originals("source"):
            self.next_id = max(self.next_id, source["first_id"] + source["count"])
        first: int = self._notes.original("source", key).get("first_id", self.next_id)
        self.next_id = max(self.next_id, first + count)
        return first

    def _with_known_rows(self, table: Any, ids: np.ndarray) -> np.ndarray:
        """One file may be a part of another. Some equal rows, or rows of few values, are chance."""
        if not isinstance(table, pd.DataFrame):
            return ids
        hashes = pd.Index(_hashes(table))
        if hashes.nunique() < _NEARLY_ALL * len(hashes):
            return ids
        tables = self._earlier.setdefault(frozenset(table.columns), [])
        for earlier in tables:
            is_known = hashes.isin(earlier.index) & ~hashes.duplicated()
            if is_known.sum() >= _NEARLY_ALL * min(len(hashes), len(earlier)):
                ids[is_known] = earlier[hashes[is_known]]
        tables.append(pd.Series(ids, hashes)[~hashes.duplicated()])
        return ids


def _hashes(table: Any) -> np.ndarray:
    return containers.row_hashes(containers.columns(table))
