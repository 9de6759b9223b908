"""Shorter ways through scikit-learn for the commonest cases, such as a plain DataFrame.

On a lab's small tables, picking columns and checking their types takes longer than the steps' own
work. The results stay the same, and any other case takes the usual way.
"""

import functools
import sys
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import validation

_PLAIN_TYPES = {np.dtype(np.int64), np.dtype(np.float64), np.dtype(object)}
_MOST_CLASSES = 10


def take_shortcuts() -> None:
    _pick_columns_by_position()
    _check_tables_as_arrays()
    _read_column_names_directly()
    _count_votes_directly()


def _pick_columns_by_position() -> None:
    """A ColumnTransformer picks each group with `loc`, which first makes an Index of its names."""
    module: Any = sys.modules.get("sklearn.utils._indexing")
    pick = getattr(module, "_pandas_indexing", None)
    if pick is None:
        return

    @functools.wraps(pick)
    def pick_by_position(table: Any, key: Any, key_dtype: Any, axis: int) -> Any:
        if axis == 1 and key_dtype == "str" and _names_columns_of(key, table):
            return table.take([table.columns.get_loc(name) for name in key], axis=1)
        return pick(table, key, key_dtype, axis)

    module._pandas_indexing = pick_by_position


def _names_columns_of(key: Any, table: Any) -> bool:
    """Say whether the key holds names, each of which stands for exactly one column."""
    if type(key) not in (list, np.ndarray) or type(table) is not pd.DataFrame:
        return False
    columns = table.columns
    if type(columns) is not pd.Index or not columns.is_unique:
        return False
    return all(name in columns for name in key)


def _check_tables_as_arrays() -> None:
    """`check_array` looks through a DataFrame's types several times before it makes the array."""
    check = validation.check_array

    @functools.wraps(check)
    def check_as_array(array: Any, *arguments: Any, **options: Any) -> Any:
        writes_to_table = options.get("force_writeable") and not options.get("copy")
        if writes_to_table or not _has_plain_types(array):
            return check(array, *arguments, **options)
        try:
            return check(np.asarray(array), *arguments, **options)
        except Exception:
            pass  # the usual way raises the error in the words that the student has seen
        return check(array, *arguments, **options)

    validation.check_array = check_as_array


def _has_plain_types(table: Any) -> bool:
    """Say whether it is a DataFrame of ordinary numbers and text."""
    if type(table) is not pd.DataFrame or table.empty:
        return False
    return all(dtype in _PLAIN_TYPES or _is_text(dtype) for dtype in _types_in(table))


def _types_in(table: Any) -> list[Any]:
    try:
        return table._mgr.get_dtypes().tolist()  # `dtypes` would make a Series of them
    except AttributeError:
        return table.dtypes.tolist()


def _is_text(dtype: Any) -> bool:
    """This is the type that pandas 3 gives to text, with NaN for a gap."""
    return isinstance(dtype, pd.StringDtype) and dtype.na_value is not pd.NA


def _read_column_names_directly() -> None:
    """Newer releases wrap a table for narwhals in each step, only to ask for its columns."""
    read = getattr(validation, "_get_feature_names", None)
    if read is None:
        return

    @functools.wraps(read)
    def read_directly(table: Any) -> Any:
        if type(table) is pd.DataFrame and table.columns.is_unique:
            names = table.columns.tolist()
            if set(map(type, names)) == {str}:
                return np.array(names, dtype=object)
        return read(table)

    validation._get_feature_names = read_directly


def _count_votes_directly() -> None:
    """k-NN asks SciPy for the commonest class in each row, which sorts and checks them first."""
    module: Any = sys.modules.get(KNeighborsClassifier.__module__)
    mode = getattr(module, "_mode", None)
    if mode is None:
        return

    @functools.wraps(mode)
    def count_votes(votes: np.ndarray, axis: int = 0) -> Any:
        """The classes are numbered from 0. As in SciPy, the lowest wins a tie."""
        if axis != 1 or votes.size == 0 or votes.max() >= _MOST_CLASSES:
            return mode(votes, axis=axis)
        counts = np.array([(votes == number).sum(axis=1) for number in range(votes.max() + 1)])
        return counts.argmax(axis=0)[:, None], counts.max(axis=0)[:, None]

    module._mode = count_votes
