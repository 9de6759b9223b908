"""DataFrames, Series, arrays, sparse matrices and long lists, all treated as tables of rows."""

import hashlib
import itertools
import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array
from scipy import sparse

Column = tuple[Hashable, np.ndarray]
MOST_COLUMNS = 150
"""Any further columns of numbers are summed up in one."""
_ARRAYS = (pd.DataFrame, pd.Series, pd.Index, np.ndarray, pd.api.extensions.ExtensionArray)
_LONGEST_CONTAINER, _MOST_FRAMES = 20, 150
_NOISY_BITS = 16


def is_pandas(value: Any) -> bool:
    return isinstance(value, pd.DataFrame | pd.Series)


def is_table(value: Any) -> bool:
    if isinstance(value, _ARRAYS):
        return value.ndim > 0
    if type(value) is list:
        return not _is_container(value)
    return bool(sparse.issparse(value))


def items_of(value: Any) -> list[Any]:
    """Give what a short list, tuple or dict holds, or else the value itself."""
    if isinstance(value, list | tuple) and _is_container(value):
        return list(value)
    if isinstance(value, dict) and len(value) <= _LONGEST_CONTAINER:
        return list(value.values())
    return [value]


def _is_container(items: list[Any] | tuple[Any, ...]) -> bool:
    """A long list is a table of its items, unless it holds frames that are yet to be joined."""
    if len(items) <= _LONGEST_CONTAINER:
        return True
    return len(items) <= _MOST_FRAMES and isinstance(items[0], pd.DataFrame)


def row_count(table: Any) -> int:
    return len(table) if isinstance(table, list) else table.shape[0]


def width(table: Any) -> int:
    if isinstance(table, list):
        return int(np.size(table[0]))
    return int(np.prod(table.shape[1:]))


def take(table: Any, positions: np.ndarray) -> Any:
    if is_pandas(table):
        return table.iloc[positions]
    if isinstance(table, list):
        return [table[position] for position in positions]
    if sparse.issparse(table):
        return table.tocsr()[positions]
    return table[positions]


def as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, np.ndarray):
        return pd.DataFrame(np.asarray(table).reshape(len(table), -1))
    return pd.DataFrame(table)


def as_named_frame(table: Any) -> pd.DataFrame:
    """An array that is read as one column, as a loader's labels are, has no name of its own."""
    frame = as_frame(table)
    is_one_array = isinstance(table, np.ndarray) and table.ndim == 1
    return frame.set_axis(["the target"], axis=1) if is_one_array else frame


def like(original: Any, frame: pd.DataFrame) -> Any:
    """Undo `as_frame`."""
    if isinstance(original, np.ndarray):
        return frame.to_numpy(original.dtype, copy=True).reshape(-1, *original.shape[1:])
    if isinstance(original, pd.Series):
        return frame.iloc[:, 0].rename(original.name)
    if isinstance(original, list):
        return frame.astype(object).squeeze(axis=1).to_numpy().tolist()
    return frame


def columns(table: Any) -> list[Column]:
    """Give each column with its name, or with its position if it has no name."""
    if isinstance(table, pd.DataFrame):
        first_columns = itertools.islice(table.items(), MOST_COLUMNS)
        found = [(name, column.to_numpy()) for name, column in first_columns]
        if table.shape[1] > MOST_COLUMNS:
            rest = table.iloc[:, MOST_COLUMNS:].select_dtypes(["number", "bool"])
            found.append(_summed_up(rest.to_numpy(float, na_value=0)))
        return found
    if sparse.issparse(table):
        return [_summed_up(table)]
    if isinstance(table, list):
        table = np.array(table, dtype=object)
    array = np.asarray(table)
    if array.ndim == 1:
        return [(getattr(table, "name", None), array)]
    array = array.reshape(len(array), width(array))
    if array.shape[1] > MOST_COLUMNS and array.dtype.kind in "biuf":
        return [_summed_up(np.nan_to_num(array))]
    return list(enumerate(array.T[:MOST_COLUMNS]))


def hashes(column: np.ndarray) -> np.ndarray:
    """Give a number for each value, the same for 3 and 3.0, and whatever the rounding."""
    if column.dtype.kind in "biuf":
        return _of_numbers(column)
    try:
        codes, levels = pd.factorize(column)
    except TypeError:  # its cells hold lists
        codes, levels = pd.factorize(np.array([str(cell) for cell in column], dtype=object))
    levels = np.asarray(levels, dtype=object)
    texts = np.array([str(level) for level in levels], dtype=object)
    found = hash_array(texts, categorize=False)
    if pd.api.types.infer_dtype(levels) != "string":
        is_number = np.array([isinstance(level, numbers.Real | np.bool_) for level in levels], bool)
        found[is_number] = _of_numbers(levels[is_number].astype(float))
    return np.append(found, _of_numbers(np.array([np.nan])))[codes]


def row_hashes(named_columns: list[Column]) -> np.ndarray:
    """Give a number for each row. The order of named columns doesn't count.

    Nor do zeros, so a row stays the same when another row's class adds a one-hot column.
    """
    total = np.zeros(len(named_columns[0][1]), np.uint64)
    for name, column in named_columns:
        weight = np.uint64(int(digest(str(name)), 16) | 1)
        total += (hashes(column) - _ZERO) * weight
    return total


def digest(*parts: bytes | str) -> str:
    encoded = [part if isinstance(part, bytes) else ascii(part).encode() for part in parts]
    return hashlib.blake2b(b"|".join(encoded), digest_size=8).hexdigest()


def _of_numbers(column: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        rounded = _without_noise(column.astype(float).round(9) + 0.0).astype(np.float32)
    rounded[np.isnan(rounded)] = np.nan  # there are several kinds of NaN
    return hash_array(rounded.view(np.uint32).astype(np.uint64) + np.uint64(1))


def _without_noise(values: np.ndarray) -> np.ndarray:
    """Round off the last bits, which in a rolling mean depend on all the rows before.

    They would decide the rounding of a value that lies halfway between two short floats.
    """
    half = np.uint64(1 << (_NOISY_BITS - 1))
    bits = (values.view(np.uint64) + half) >> np.uint64(_NOISY_BITS) << np.uint64(_NOISY_BITS)
    return bits.view(float)


def _summed_up(table: Any) -> Column:
    weights = np.random.default_rng(0).random(table.shape[1])
    return "...", np.asarray(table @ weights).ravel()


_ZERO = _of_numbers(np.zeros(1))
