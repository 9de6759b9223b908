"""Two shorter ways from a plain DataFrame to the arrays that scikit-learn works on.

On a lab's small tables, picking columns and checking their types takes longer than the steps' own
work. The results stay the same, and any other case takes the usual way.
"""

import functools
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.utils import validation

_TESTED_RELEASES = [("1.6.", "2.2."), ("1.9.", "3.1.")]
"""The pairs of scikit-learn and pandas on which a test compares both ways. Others get neither."""
_PLAIN_TYPES = {np.dtype(np.int64), np.dtype(np.float64), np.dtype(object)}


def take_shortcuts() -> None:
    for of_sklearn, of_pandas in _TESTED_RELEASES:
        if sklearn.__version__.startswith(of_sklearn) and pd.__version__.startswith(of_pandas):
            _pick_columns_by_position()
            _check_tables_as_arrays()


def _pick_columns_by_position() -> None:
    """A ColumnTransformer picks each group with `loc`, which first makes an Index of its names."""
    from sklearn.utils import _indexing

    pick = _indexing._pandas_indexing

    @functools.wraps(pick)
    def pick_by_position(table: Any, key: Any, key_dtype: Any, axis: int) -> Any:
        if axis == 1 and key_dtype == "str" and _names_columns_of(key, table):
            return table.take([table.columns.get_loc(name) for name in key], axis=1)
        return pick(table, key, key_dtype, axis)

    _indexing._pandas_indexing = pick_by_position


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
            return check(array.values, *arguments, **options)
        except Exception:
            pass  # the usual way raises the error in the words that the student has seen
        return check(array, *arguments, **options)

    validation.check_array = check_as_array


def _has_plain_types(table: Any) -> bool:
    """Say whether it is a DataFrame of ordinary numbers and text."""
    if type(table) is not pd.DataFrame or table.empty:
        return False
    dtypes = [block.dtype for block in table._mgr.blocks]  # `table.dtypes` would build a Series
    return all(dtype in _PLAIN_TYPES or _is_text(dtype) for dtype in dtypes)


def _is_text(dtype: Any) -> bool:
    """This is the type that pandas 3 gives to text, with NaN for a gap."""
    return isinstance(dtype, pd.StringDtype) and dtype.na_value is not pd.NA
