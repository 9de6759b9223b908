"""The rows that checks feed to an answer. A call costs the same whatever its size, so each table
holds many experiments."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing.rows import MOST_LEVELS, Data, Split, is_continuous, is_number

UNSEEN = "~unseen~"
"""Sorts last, so that it leaves the codes of the other categories alone."""
_GRID = 24
_REPEATS = 4
_MOST_TEST_ROWS = 200
_BLANKED = 40
_MOST_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class ProbeTable:
    """Test rows, training rows, then a typical row with one column varied, and rows with a gap
    where real rows have gaps. Nothing here is new to a fitted answer."""

    rows: pd.DataFrame
    test: slice
    train: slice
    varied: dict[str, slice]
    """For each column, the rows in which only that column varies."""
    split: Split
    """What the table is made from."""


@functools.lru_cache(maxsize=4)
def probe_table(split: Split, data: Data) -> ProbeTable:
    train, test = split.train.rows, split.test.rows
    real = pd.concat([test, train], ignore_index=True)
    columns = [name for name in data.features if name in train and train[name].notna().any()]
    grids = {name: _grid(train[name]) for name in columns}
    with_gaps = [name for name in columns if data.table[name].isna().any()]
    blanked = _rows_to_blank(train) + len(test)
    count = sum(map(len, grids.values()))
    extra = np.concatenate([np.full(count, len(test)), np.tile(blanked, len(with_gaps))])
    rows = real.iloc[np.concatenate([np.arange(len(real)), extra])].reset_index(drop=True)
    varied, start = {}, len(real)
    for name in columns:
        values = rows[name].copy()
        varied[name] = slice(start, start + len(grids[name]))
        start = varied[name].stop
        values.iloc[len(real) : len(real) + count] = typical(train[name])
        values.iloc[varied[name]] = grids[name]
        if name in with_gaps:
            first = len(real) + count + with_gaps.index(name) * len(blanked)
            values = values.mask(np.isin(np.arange(len(rows)), np.arange(len(blanked)) + first))
        rows[name] = values
    return ProbeTable(rows, slice(0, len(test)), slice(len(test), len(real)), varied, split)


def varied_rows(split: Split, data: Data, column: str) -> pd.DataFrame:
    """Return copies of a typical row that differ only in the column, which rises if it can."""
    table = probe_table(split, data)
    rows = table.rows.iloc[table.varied.get(column, slice(0))]
    return rows.sort_values(column) if is_number(rows[column]) else rows


def typical(column: pd.Series) -> Any:
    if is_continuous(column):
        return column.quantile(0.5, interpolation="lower")
    return column.value_counts().index[0]


def _grid(column: pd.Series) -> np.ndarray:
    """Return a column's categories, or values across its range and then each a little higher.

    Every value is one that the column could hold: within its range, and with no more decimals.
    """
    if not is_continuous(column):
        return np.asarray(column.value_counts().index[:MOST_LEVELS])
    levels = np.unique(column.dropna().to_numpy())
    points = np.unique(np.quantile(levels[:-1], np.linspace(0, 1, _GRID), method="lower"))
    spread = np.subtract(*np.quantile(levels, [0.75, 0.25]))
    higher = points + spread / 500
    for decimals in range(_MOST_DECIMALS + 1):
        if np.array_equal(levels, levels.round(decimals)):
            higher = np.maximum(higher, points + 10.0**-decimals).round(decimals)
            break
    return np.concatenate([points, np.minimum(higher, levels[-1])]).astype(levels.dtype)


def _rows_to_blank(rows: pd.DataFrame) -> np.ndarray:
    """Return the positions of rows from all over the table, and of each number's extremes."""
    numbers = [c for _, c in rows.items() if is_number(c) and c.notna().any()]
    extremes = [position for column in numbers for position in (column.argmin(), column.argmax())]
    return np.unique([*np.linspace(0, len(rows) - 1, _BLANKED).astype(int), *extremes])


@functools.lru_cache(maxsize=4)
def edge_case_rows(split: Split, data: Data) -> pd.DataFrame:
    train = split.train.rows
    columns = [name for name in data.features if name in train]
    parts = [real_rows(split), *(with_gap(split, name) for name in columns)]
    parts += [with_unseen(split, name) for name in columns if not is_continuous(train[name])]
    return pd.concat(parts, ignore_index=True)


@functools.lru_cache(maxsize=4)
def real_rows(split: Split) -> pd.DataFrame:
    """Return some test rows, and the training rows whose gaps a statistic may have filled."""
    train = split.train.rows
    gaps = {row for _, column in train.items() for row in np.flatnonzero(column.isna())[:10]}
    return pd.concat(
        [split.test.rows[:_MOST_TEST_ROWS], train.iloc[sorted(gaps)]], ignore_index=True
    )


@functools.lru_cache(maxsize=4)
def distinct_training_rows(table: ProbeTable, most: int) -> pd.DataFrame:
    """Return rows without gaps as far as possible, since an imputer may fill those at random."""
    used = list(table.varied)
    rows = table.split.train.rows.drop_duplicates(used)
    gaps = rows[used].isna().sum(axis=1).to_numpy()
    return rows.iloc[np.argsort(gaps, kind="stable")[:most]].reset_index(drop=True)


def with_gap(split: Split, column: str) -> pd.DataFrame:
    rows = split.train.rows[:_REPEATS]
    values = rows[column].astype(object) if rows[column].dtype == bool else rows[column]
    return rows.assign(**{column: values.where(np.zeros(len(rows), bool))})


def with_unseen(split: Split, column: str) -> pd.DataFrame:
    known = split.train.rows[column]
    value: Any = UNSEEN
    if is_number(known):
        value = known.max() + 1
    elif known.dtype.kind == "M":
        value = known.max() + pd.Timedelta(days=1)
    return split.train.rows[:_REPEATS].assign(**{column: value})
