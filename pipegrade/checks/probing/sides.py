"""The two sides of a notebook's split, and which rows of the lab's table they hold."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipegrade.leakage.engine import UNREADABLE
from pipegrade.leakage.record import Place, each_once, record_of
from pipegrade.runner.replies import StudentError
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder import identifying
from pipegrade.runner.worker.recorder.orders import UNKNOWN, known


@dataclass(frozen=True, eq=False)
class Sides:
    """Training rows and test rows, as the notebook has them."""

    train: pd.DataFrame
    test: pd.DataFrame
    train_labels: np.ndarray | None
    test_labels: np.ndarray | None
    are_arrays: bool


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The ids that the recorder has for the training rows and for the test rows."""

    train: np.ndarray
    test: np.ndarray
    split: str = ""
    """The key of the call that made them, if they aren't known from their variables."""
    copied_at: Place | None = None

    @property
    def surely_test(self) -> np.ndarray:
        return each_once(self.test[~np.isin(self.test, self.train)])


def held_out_rows(work: Work, names: tuple[str, ...], table: pd.DataFrame) -> HeldOut | None:
    """Find the split from the variables in `names`, or else from the notebook's calls."""
    key = ("held out", names, id(table))
    if key not in work.memory:
        work.memory[key] = None
        with contextlib.suppress(*UNREADABLE):
            work.memory[key] = _by_variables(work, names) or _by_calls(work, names, table)
    return work.memory[key]


def positions_in(table: pd.DataFrame, work: Work, ids: np.ndarray) -> np.ndarray:
    """Give the positions in the lab's table of those rows that were read from it."""
    source = record_of(work).source_of(ids)
    if source is None or source.count != len(table):
        return np.zeros(0, int)
    positions = known(ids) - source.first_id
    return positions[(positions >= 0) & (positions < len(table))]


def named_values(work: Work, names: tuple[str, ...]) -> list[Any]:
    """Fetch each variable, or None where it is undefined or not plain data."""
    for name in (name for name in names if ("value", name) not in work.memory):
        work.memory["value", name] = None
        with contextlib.suppress(StudentError):
            work.memory["value", name] = work.ask("value", route=(name, ()))
    return [work.memory["value", name] for name in names]


def named_sides(work: Work, names: tuple[str, ...]) -> Sides | None:
    if ("sides", names) not in work.memory:
        work.memory["sides", names] = as_sides(named_values(work, names))
    return work.memory["sides", names]


def sides_of_split(work: Work, key: str) -> Sides | None:
    try:
        return as_sides([*work.ask("split", key=key), None, None])
    except (StudentError, TypeError):
        return None


def as_sides(values: list[Any]) -> Sides | None:
    """`values` are the training rows, the test rows and their labels, in any container."""
    train, test = map(_as_table, values[:2])
    if train is None or test is None:
        return None
    labels = [_as_labels(values[2], len(train)), _as_labels(values[3], len(test))]
    are_arrays = not isinstance(values[0], pd.DataFrame | pd.Series)
    return Sides(train, test, labels[0], labels[1], are_arrays)


def identify(sides: Sides, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's position in `table`, or UNKNOWN, from the rows' labels and values alone."""
    shared = sides.test.columns.intersection(sides.train.columns)
    rows = pd.concat([sides.train, sides.test[shared]])
    # In the table's own order, the first of several rows with equal values goes with the first.
    order = np.argsort(rows.index) if rows.index.dtype.kind == "i" else np.arange(len(rows))
    rows = rows.iloc[order]
    if rows.index.name in list(table):
        table = table.set_index(rows.index.name)
    found = identifying.by_labels(rows, table)
    if found is None and len(rows) == len(table) and rows.index.equals(table.index):
        found = None if identifying.is_reordered(rows, table) else np.arange(len(table))
    if found is None:
        found = identifying.by_values(rows.reset_index(drop=True), table)
    ids = np.full(len(rows), UNKNOWN) if found is None else found[np.argsort(order)]
    return ids[: len(sides.train)], ids[len(sides.train) :]


def _by_variables(work: Work, names: tuple[str, ...]) -> HeldOut | None:
    found = []
    for features, labels in ((names[0], names[2]), (names[1], names[3])):
        rows = work.ask("rows", name=features)
        if rows is None or rows["guessed"]:
            rows = work.ask("rows", name=labels) or rows
        if rows is None:
            return None
        found.append(rows)
    train, test = (np.asarray(rows["ids"], int).ravel() for rows in found)
    copied_at = found[0]["copied_at"] and Place(*found[0]["copied_at"])
    return HeldOut(train, test, copied_at=copied_at) if len(known(test)) else None


def _by_calls(work: Work, names: tuple[str, ...], table: pd.DataFrame) -> HeldOut | None:
    record = record_of(work)
    paths = [event.path for event in record.of("split")]
    for event, train, test in record.splits():
        source = record.source_of(test)
        # A line that splits again and again is a cross-validation, which trains on every row.
        if paths.count(event.path) == 1 and source and source.count == len(table):
            return HeldOut(train, test, event.key) if not named_sides(work, names) else None
    return None


def _as_table(value: Any) -> pd.DataFrame | None:
    if sparse.issparse(value):
        value = value.toarray()
    if not isinstance(value, pd.DataFrame | pd.Series | np.ndarray | list):
        return None
    try:
        table = pd.DataFrame(value)
    except (TypeError, ValueError):
        return None
    objects = (column for _, column in table.items() if column.dtype == object)
    plain = all(all(map(pd.api.types.is_scalar, column)) for column in objects)
    if not plain or not table.size or not table.columns.is_unique:
        return None
    return table.infer_objects() if isinstance(value, np.ndarray) else table


def _as_labels(value: Any, count: int) -> np.ndarray | None:
    table = _as_table(value)
    if table is None or table.shape != (count, 1):
        return None
    return table.iloc[:, 0].infer_objects().to_numpy()
