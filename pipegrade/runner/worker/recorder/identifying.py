"""Which rows of an operation's input stand behind the rows of its result.

An operation either picks and orders rows, and keeps their values, or changes values, and keeps the
rows in their order. So rows are found by their labels or their values, or else by their number.
"""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.containers import Column, is_pandas, row_count
from pipegrade.runner.worker.recorder.orders import UNKNOWN

_SAMPLED_ROWS = 64
_FEWEST_ROWS = 5
"""Fewer rows may match another table's by chance."""


def has_same_index(table: Any, parent: Any) -> bool:
    """Two indexes that count from 0 say nothing, since either may have been reset."""
    if not (is_pandas(table) and is_pandas(parent)) or len(table) != len(parent):
        return False
    if table.index.is_(parent.index):
        return True
    return has_labels(table) and table.index.equals(parent.index)


def has_labels(table: Any) -> bool:
    return is_pandas(table) and not table.index.equals(pd.RangeIndex(len(table)))


def by_labels(table: Any, parent: Any) -> np.ndarray | None:
    """Give each row's position in `parent`, if the values there bear its label out."""
    if not _may_share_labels(table, parent):
        return None
    positions = parent.index.get_indexer(table.index)
    if (positions < 0).any():
        return None
    if len(table) == len(parent) and has_labels(table):
        return positions
    shares = _equal_shares(table, parent, positions)
    if not shares:
        return None
    is_borne_out = min(shares) == 1 or (has_labels(table) and np.mean(shares) > 0.5)
    return positions if is_borne_out else None


def _may_share_labels(table: Any, parent: Any) -> bool:
    if not (is_pandas(table) and is_pandas(parent)):
        return False
    if 0 < len(table) < _FEWEST_ROWS and not has_labels(table):
        return False
    return bool(parent.index.is_unique and table.index.names == parent.index.names)


def has_values_at(table: Any, parent: Any, positions: np.ndarray) -> bool:
    """Say whether the table begins with the parent's rows at these positions."""
    return min(_equal_shares(table, parent, positions), default=0) == 1


def is_reordered(table: Any, parent: Any) -> bool:
    """Say whether a table that is as long as `parent` has its values in another order."""
    shares = _equal_shares(table, parent, np.arange(row_count(table)))
    if not shares or min(shares) == 1:
        return False
    own, theirs = map(containers.row_hashes, _shared_columns(table, parent))
    return bool(own.sum() == theirs.sum() and (own != theirs).any())


def by_values(table: Any, parent: Any) -> np.ndarray | None:
    """Give each row's position in `parent`, or UNKNOWN, if most rows are found there."""
    if row_count(table) < _FEWEST_ROWS:
        return None
    own, theirs = [], []
    for column, other in zip(*_shared_columns(table, parent), strict=True):
        sample = containers.hashes(column[1][:_SAMPLED_ROWS])
        share_found = np.isin(sample, containers.hashes(other[1])).mean()
        if share_found > 0.9:  # a column that has been changed since is of no help
            own.append(column)
            theirs.append(other)
    if own and _has_labels_of(table, parent):
        own.append(("index", table.index.to_numpy()))
        theirs.append(("index", parent.index.to_numpy()))
    if not own:
        return None
    own_keys, their_keys = containers.row_hashes(own), containers.row_hashes(theirs)
    if 2 * len(pd.unique(their_keys)) < len(their_keys) and 2 * len(own) <= containers.width(table):
        return None  # the few values that they share tell too few rows apart
    positions = _pair_in_order(own_keys, their_keys)
    return positions if np.mean(positions != UNKNOWN) >= 0.5 else None


def _has_labels_of(table: Any, parent: Any) -> bool:
    if not (has_labels(table) and is_pandas(parent)):
        return False
    return table.index.nlevels == parent.index.nlevels and table.index.isin(parent.index).all()


def by_kept_values(kept: list[Any], column: Any) -> np.ndarray | None:
    """If the list is the column without some of its values, give the positions of the others."""
    own, theirs = (containers.hashes(containers.columns(each)[0][1]) for each in (kept, column))
    positions = np.flatnonzero(np.isin(theirs, own))
    return positions if np.array_equal(theirs[positions], own) else None


def by_windows(table: Any, parent: Any) -> np.ndarray | None:
    """If each row is a run of the parent's rows, one further on, give the positions after them."""
    try:
        windows, series = np.asarray(table, float), np.asarray(parent, float)
    except (TypeError, ValueError):
        return None
    count = len(windows)
    if windows.ndim < 2 or count + windows.shape[1] > len(series) + 1:
        return None
    firsts, lasts = (windows[:, step].reshape(count, -1)[:, 0] for step in (0, -1))
    length = windows.shape[1]
    for column in series.reshape(len(series), -1).T:
        ends_match = np.array_equal(column[length - 1 : length - 1 + count], lasts)
        if ends_match and np.array_equal(column[:count], firsts) and np.ptp(firsts) > 0:
            return np.arange(count) + min(length, len(series) - count)
    return None


def is_sorted_column(table: Any) -> bool:
    """Its values are ranks by now, such as the smallest or the middle one, and no longer rows."""
    if containers.width(table) != 1:
        return False
    values = pd.Series(containers.columns(table)[0][1]).dropna()
    return bool(values.is_monotonic_increasing or values.is_monotonic_decreasing)


def is_padded(table: Any, parent: Any) -> bool:
    """`mode` gives as many rows as a column of keys has modes, and fills the others with gaps."""
    if not (isinstance(table, pd.DataFrame) and isinstance(parent, pd.DataFrame)):
        return False
    has_same_shape = len(table) == len(parent) and table.columns.equals(parent.columns)
    if not has_same_shape or has_same_index(table, parent):
        return False
    return bool((table.count() < parent.count() / 2).any())


def _pair_in_order(own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Among rows with the same values, the first goes with the first, and so on."""
    order = np.argsort(theirs, kind="stable")
    first = np.searchsorted(theirs[order], own, side="left")
    available = np.searchsorted(theirs[order], own, side="right") - first
    alike = pd.Series(own).groupby(own)
    rank, wanted = alike.cumcount().to_numpy(), alike.transform("size").to_numpy(int)
    # A merge repeats each row equally often.
    rank = rank * available // np.maximum(wanted, available)
    return np.where(available > 0, order[np.minimum(first + rank, len(order) - 1)], UNKNOWN)


def _equal_shares(table: Any, parent: Any, positions: np.ndarray) -> list[float]:
    """For each shared column, give the share of some rows that have the parent's value."""
    sample = np.linspace(0, len(positions) - 1, min(len(positions), _SAMPLED_ROWS)).astype(int)
    shares = []
    for (_, own), (_, theirs) in zip(*_shared_columns(table, parent), strict=True):
        same = containers.hashes(own[sample]) == containers.hashes(theirs[positions[sample]])
        shares.append(float(same.mean()) if len(same) else 1.0)
    return shares


def _shared_columns(table: Any, parent: Any, most: int = 30) -> tuple[list[Column], list[Column]]:
    """Pair columns by their names, or by their positions where a table has no names."""
    have_names = is_pandas(table) and is_pandas(parent)
    if not have_names and containers.width(table) != containers.width(parent):
        return [], []
    own, theirs = _columns_by_key(table, have_names), _columns_by_key(parent, have_names)
    keys = [key for key in own if key in theirs][:most]
    return [(key, own[key]) for key in keys], [(key, theirs[key]) for key in keys]


def _columns_by_key(table: Any, by_name: bool) -> dict[Any, np.ndarray]:
    columns = containers.columns(table)
    if by_name:
        return dict(columns)
    return dict(enumerate(values for _, values in columns))
