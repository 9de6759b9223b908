"""Which rows each of the code's tables holds. Nothing is written on the tables themselves."""

import contextlib
import weakref
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers, identifying
from pipegrade.runner.worker.recorder.containers import is_table, row_count
from pipegrade.runner.worker.recorder.orders import UNKNOWN, known

_FEWEST_GUESSED = 30
_MOST_LISTS = 64
_MOST_SEARCHED = 12
_LONGEST_WINDOW = 400


@dataclass(frozen=True, eq=False)
class Rows:
    """Tables with the same rows in the same order share one of these."""

    ids: np.ndarray
    picked_at: Any = None
    """The place of the operation that picked these rows."""
    copied_at: Any = None
    """The place of the first operation that repeated some of them, or added unknown ones."""
    fit: str = ""
    """For a model's predictions, and what is made of them: the key of its fit."""
    predictions: frozenset[str] = frozenset()
    """For those too: the keys of the calls that have predicted."""
    are_errors: bool = False
    """The predictions have been set against their labels."""
    kept_by_predictions: Mapping[str, Any] = field(default_factory=dict)
    """For the key of a fit: the place where these rows were picked by its predictions."""
    predicted_columns: Mapping[Hashable, "Rows"] = field(default_factory=dict)
    """For a DataFrame's columns that are predictions: the rows that these had on their own."""
    applied: str = ""
    """A digest of the numbers that were applied to the values, such as a threshold. Two thresholds
    may well give the same classes in the few rows that a twin leaves alone."""
    guessed: bool = False
    """Only the table's length speaks for these ids."""
    unpinned_order: np.ndarray | None = None
    """In a twin, after a sort that was pinned: the ids in the order of their values."""
    series: Any = None
    """For windows that a loop has cut out of a series: that series."""

    def without_predictions(self) -> "Rows":
        return self.with_predictions_of(Rows(self.ids)) if self.fit else self

    def with_predictions_of(self, other: "Rows") -> "Rows":
        names = ("fit", "predictions", "are_errors", "applied")
        return replace(self, **{name: getattr(other, name) for name in names})


class Table(NamedTuple):
    value: Any
    rows: Rows


class Holder(NamedTuple):
    """An object that was made from tables and stands for them, as a `groupby` does."""

    tables: list[Table]
    operation: Any


class Found(NamedTuple):
    """Where the rows of a result come from."""

    parent: Table
    positions: np.ndarray | None = None
    """Each row's position in the parent. None stands for all of its rows, in their order."""


class Lineage:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Callable[[], Any], Rows | Holder]] = {}
        self._lists: dict[int, list[Any]] = {}
        self._latest_of_length: dict[int, Rows] = {}
        self._gone_through: dict[int, Rows] = {}
        """For each length, the latest table whose items a loop has taken one by one."""
        self._looped_column: Table | None = None

    def remember(self, value: Any, about: Rows | Holder) -> None:
        key = id(value)
        self._known.pop(key, None)
        if isinstance(value, list):  # a list takes no weak reference, so the latest are kept alive
            self._lists[key] = value
            self._known[key] = (lambda: self._lists.get(key), about)
            if len(self._lists) > _MOST_LISTS:
                self._known.pop(next(iter(self._lists)), None)
                del self._lists[next(iter(self._lists))]
        else:
            with contextlib.suppress(TypeError):
                self._known[key] = (weakref.ref(value, lambda _: self._known.pop(key, None)), about)
        if isinstance(about, Rows):
            self._latest_of_length[len(about.ids)] = about

    def forget(self, value: Any) -> None:
        self._known.pop(id(value), None)

    def rows_of(self, value: Any) -> Rows | None:
        """Give the rows of a table that the code is using."""
        about = self._known.get(id(value), (None, None))[1]
        if not isinstance(about, Rows) or not _still_has(value, about):
            return None
        self._latest_of_length[len(about.ids)] = about
        return about

    def holder_of(self, value: Any) -> Holder | None:
        about = self._known.get(id(value), (None, None))[1]
        return about if isinstance(about, Holder) else None

    def tables_in(self, values: list[Any], nearby: list[Table]) -> list[Table]:
        """Give the tables among the values. One that a library handed on may be from `nearby`."""
        found = []
        for value in values:
            if holder := self.holder_of(value):
                found += holder.tables
            elif is_table(value) and (rows := self.rows_of(value) or self._infer(value, nearby)):
                found.append(Table(value, rows))
        return found

    def search(self, table: Any) -> Rows | None:
        """Look for a table's values among the latest ones, as after it was saved and read again."""
        count = row_count(table)
        candidates = [each for each in self._latest_tables() if len(each.rows.ids) >= count]
        if containers.width(table) == 1:
            # Only a column of many values tells its rows.
            values = np.unique(containers.row_hashes(containers.columns(table)))
            if 4 * len(values) < count:
                return None
            candidates = [each for each in candidates if containers.width(each.value) == 1]
        for candidate in candidates[:_MOST_SEARCHED]:
            positions = identifying.by_values(table, candidate.value)
            if positions is not None:
                return replace(picked(candidate.rows, positions, None), guessed=True)
        return None

    def adopt_copy(self, table: Any) -> bool:
        """Say whether it equals a known DataFrame or Series, whose rows it then gets."""
        if not containers.is_pandas(table):
            return False
        for original, rows in self._latest_tables():
            if table.equals(original):
                self.remember(table, rows)
                return True
        return False

    def ids_of_length(self, count: int) -> np.ndarray:
        """Give those of the latest table with so many rows, if there is one."""
        return self._latest_of_length.get(count, Rows(np.zeros(0, int))).ids

    def go_through(self, tables: list[Table]) -> None:
        for table in sorted(tables, key=lambda table: not table.rows.fit):
            self._gone_through[len(table.rows.ids)] = table.rows
            if containers.width(table.value) == 1 and not table.rows.fit:
                self._looped_column = table

    def guess(self, table: Any, fewest: int = _FEWEST_GUESSED) -> Rows | None:
        """A list that a loop has filled most likely has an entry for each row."""
        count = row_count(table)
        latest, looped = self._latest_of_length.get(count), self._gone_through.get(count)
        if latest is None or count < fewest:
            return None
        is_plain_list = isinstance(table, list) and containers.width(table) == 1
        if looped and looped.fit and is_plain_list:  # the loop has rounded predictions, say
            return replace(looped, guessed=True)
        return replace(latest.without_predictions(), guessed=True, series=None)

    def _of_windows(self, table: Any) -> Rows | None:
        """A window that slides over a series counts as the row after it, which it is to predict."""
        count = row_count(table)
        for parent in self._latest_tables():
            if _FEWEST_GUESSED <= count < len(parent.rows.ids) <= count + _LONGEST_WINDOW:
                positions = identifying.by_windows(table, parent.value)
                if positions is not None:
                    rows = picked(parent.rows, positions, None)
                    return replace(rows, guessed=True, series=parent.value)
        return None

    def _of_kept_values(self, kept: list[Any]) -> Rows | None:
        """A loop may leave some of a column's values out, such as its gaps."""
        column = self._looped_column
        if column is None or not _still_has(*column) or 4 * len(kept) < len(column.rows.ids):
            return None
        positions = identifying.by_kept_values(kept, column.value)
        return None if positions is None else picked(column.rows, positions, None)

    def _latest_tables(self) -> list[Table]:
        tables = []
        for reference, about in reversed(list(self._known.values())):
            value = reference()
            if isinstance(about, Rows) and _still_has(value, about):
                tables.append(Table(value, about))
        return tables

    def _infer(self, table: Any, nearby: list[Table]) -> Rows | None:
        rows = _among(nearby, table) or self._of_new_table(table)
        if rows:
            self.remember(table, rows)
        return rows

    def _of_new_table(self, table: Any) -> Rows | None:
        """A loop has made it."""
        rows = self.guess(table)
        # It may have been put together by groups, or from shuffled pairs.
        if rows and isinstance(table, pd.DataFrame | np.ndarray) and containers.width(table) > 1:
            found = self.search(table)
            return found if found and set(found.ids) == set(rows.ids) else rows
        if rows is None and containers.width(table) > 1:
            rows = self._of_windows(table)
        if rows or not isinstance(table, list):
            return rows
        if isinstance(table[0], list):
            return self.search(table)  # it has picked some rows
        return self._of_kept_values(table)


def _among(parents: list[Table], table: Any) -> Rows | None:
    for parent in parents:
        positions = identifying.by_labels(table, parent.value)
        if positions is not None:
            return picked(parent.rows, positions, None)
    return None


def _still_has(value: Any, rows: Rows) -> bool:
    return is_table(value) and len(rows.ids) == row_count(value)


def picked(parent: Rows, positions: np.ndarray, place: Any) -> Rows:
    ids = np.where(positions == UNKNOWN, UNKNOWN, parent.ids[positions])
    copied_at = parent.copied_at or _if_repeated(positions, place)
    return replace(
        parent, ids=ids, picked_at=place, copied_at=copied_at, unpinned_order=None, series=None
    )


def joined(pieces: list[Any], parents: list[Table], place: Any) -> Rows:
    """Give the rows of these tables one below the other, even if only some of them are known."""
    rows_by_table = {id(parent.value): parent.rows.ids for parent in parents}
    parts = [rows_by_table.get(id(each), np.full(row_count(each), UNKNOWN)) for each in pieces]
    ids = np.concatenate(parts)
    copied = [parent.rows.copied_at for parent in parents if parent.rows.copied_at]
    distinct = np.concatenate([np.unique(part) for part in parts])
    if UNKNOWN in ids:  # they may be blends
        copied.append(place)
    return Rows(ids, place, copied[0] if copied else _if_repeated(distinct, place))


def find(result: Any, parents: list[Table], may_reorder: bool) -> Found | None:
    """Find the parent whose rows a result has."""
    for parent in parents:
        if identifying.has_same_index(result, parent.value):
            return Found(parent)
    for parent in parents:
        positions = identifying.by_labels(result, parent.value)
        if positions is not None:
            return _found_at(result, parent, positions)
    if identifying.is_padded(result, parents[0].value):
        return None
    equally_long = [parent for parent in parents if len(parent.rows.ids) == row_count(result)]
    if equally_long:
        parent = min(equally_long, key=lambda each: each.rows.guessed)
        if not (may_reorder and identifying.is_reordered(result, parent.value)):
            return Found(parent)
    if not may_reorder or (containers.width(result) == 1 and not identifying.has_labels(result)):
        return None
    # Of two tables that are merged, the one with more rows in the result tells them apart.
    best, most = None, 0
    for parent in parents:
        positions = identifying.by_values(result, parent.value)
        if positions is not None and len(np.unique(positions)) > most:
            best, most = _found_at(result, parent, positions), len(np.unique(positions))
    return best


def _found_at(result: Any, parent: Table, positions: np.ndarray) -> Found | None:
    if len(positions) != len(parent.rows.ids):
        return Found(parent, positions)
    if (positions == np.arange(len(positions))).all():
        return Found(parent)
    return None if identifying.is_sorted_column(result) else Found(parent, positions)


def _if_repeated(ids: np.ndarray, place: Any) -> Any:
    real = known(ids)
    return place if len(real) and np.bincount(real).max() > 1 else None
