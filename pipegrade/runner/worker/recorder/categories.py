"""Telling by its result whether an operation only lists, numbers or counts a column's values.

A list of categories from all rows is a leak of its own kind, and their number is no leak at all.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipegrade.runner.worker.recorder import containers

_LISTS = (list, set, np.ndarray, pd.Index, pd.api.extensions.ExtensionArray)
_MOST_COLUMNS = 300
_MOST_VALUES = 20_000_000


def only_lists_values(given: Any, result: Any) -> bool:
    """Say whether the result is the distinct values of the given table, or codes for them."""
    if isinstance(result, tuple):
        return all(only_lists_values(given, item) for item in result)
    columns = [containers.hashes(column) for _, column in containers.columns(given)]
    if containers.is_table(result) and containers.row_count(result) == containers.row_count(given):
        return _adds_only_codes(result, columns)
    if not isinstance(result, _LISTS) or len(columns) != 1:
        return False
    listed = containers.hashes(np.array(list(result), dtype=object))
    return len(set(listed)) == len(listed) and set(listed) == set(columns[0])


def _adds_only_codes(table: Any, given: list[np.ndarray]) -> bool:
    kept = {column.tobytes() for column in given}
    new = [each for each in _columns_of(table) if containers.hashes(each).tobytes() not in kept]
    varies = any(len(pd.unique(column)) > 1 for column in new)
    return varies and all(_is_code(column, given) for column in new)


def only_counts_values(given: Any, result: Any) -> bool:
    """Say whether the result is the number of distinct values in each of the given columns."""
    if not isinstance(result, int | np.integer | pd.Series):
        return False
    if not (isinstance(given, _LISTS) or containers.is_table(given)):
        return False
    frame = containers.as_frame(given if containers.is_table(given) else list(given))
    counts = np.ravel(result)
    return any(np.array_equal(frame.nunique(dropna=drops), counts) for drops in (True, False))


def _columns_of(table: Any) -> list[np.ndarray]:
    if sparse.issparse(table):
        table = table.tocsc()[:, : min(_MOST_COLUMNS, _MOST_VALUES // table.shape[0])].toarray()
    frame = containers.as_frame(table).iloc[:, :_MOST_COLUMNS]
    return [column.to_numpy() for _, column in frame.items()]


def _is_code(column: np.ndarray, given: list[np.ndarray]) -> bool:
    """Say whether it numbers the values of one of the given columns, or flags one of them."""
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    levels = np.unique(numbers[~np.isnan(numbers)])
    if not len(levels) or (np.diff(levels) != 1).any():
        return False
    codes = pd.factorize(numbers, use_na_sentinel=False)[0]
    for other in given:
        # Two numbers that differ by rounding alone have one hash, and a code each.
        tells_the_value = pd.Series(other).groupby(codes).nunique().max() == 1
        if tells_the_value and len(pd.unique(other)) > 0.5 * len(levels):
            return True
        flagged = other[numbers == 1]
        if set(levels) <= {0, 1} and np.array_equal(numbers == 1, np.isin(other, flagged[:1])):
            return True
    return False
