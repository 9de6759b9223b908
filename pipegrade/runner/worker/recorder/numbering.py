"""The ids of the rows that the code reads. A row has the same one in every run."""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.context import Context

_NEARLY_ALL = 0.9


class Numbering:
    def __init__(self, context: Context) -> None:
        self._notes, self._is_audit = context.notes, context.orders.audit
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
            self._notes.add("source", key, first_id=first, count=count)
            self._ids[key] = self._with_known_rows(key, table, first + np.arange(count))
        return self._ids[key]

    def _first_id(self, key: str, count: int) -> int:
        for source in self._notes.originals("source"):
            self.next_id = max(self.next_id, source["first_id"] + source["count"])
        first: int = self._notes.original("source", key).get("first_id", self.next_id)
        self.next_id = max(self.next_id, first + count)
        return first

    def _with_known_rows(self, key: str, table: Any, ids: np.ndarray) -> np.ndarray:
        """In an audit, one file may be a part of another. Some equal rows are only chance."""
        if self._notes.has_original:
            at_first = self._notes.original_values("known rows", key)
            return ids if at_first is None else at_first.astype(int)
        if not self._is_audit or not isinstance(table, pd.DataFrame):
            return ids
        hashes = pd.Index(_hashes(table))
        is_first = ~hashes.duplicated()
        if is_first.mean() < _NEARLY_ALL:  # its values are too few to tell its rows apart
            return ids
        tables = self._earlier.setdefault(frozenset(table.columns), [])
        for earlier in tables:
            is_known = is_first & hashes.isin(earlier.index)
            if is_known.sum() >= _NEARLY_ALL * min(len(ids), len(earlier)):
                ids[is_known] = earlier[hashes[is_known]]
                self._notes.add("known rows", key, ids=self._notes.array(ids))
        tables.append(pd.Series(ids, hashes)[is_first])
        return ids


def _hashes(table: Any) -> np.ndarray:
    return containers.row_hashes(containers.columns(table))
