"""What crosses the pipe: plain data only. Decoding builds numbers, text, containers and tables,
and never an object of the sender's choosing.

The two ends may have different versions of pandas. Each gets a table as its own would have read it.
"""

import contextlib
import datetime
import itertools
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgpack
import numpy as np
import pandas as pd
from scipy import sparse

MAX_BYTES = 32 * 2**20
MAX_VALUES = 500_000
"""Python objects in one message. One byte can stand for an object of a hundred."""
_ARRAY_DTYPE = re.compile(r"[<>|](b1|[iuf][1248]|U[1-9]\d{0,3}|[Mm]8\[(D|s|ms|us|ns)\])")
_EXTENSION_DTYPE = re.compile(r"str|string|boolean|U?Int(8|16|32|64)|Float(32|64)")
_AS_THEY_ARE = {type(None), bool, float, str, bytes}
_CONSTANTS = {"...": ..., "NA": pd.NA, "NaT": pd.NaT}
_COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_BEFORE_PANDAS_3 = int(pd.__version__.split(".")[0]) < 3


class NotPlain(Exception):
    """The value isn't plain data, or is too large to send."""


class Malformed(Exception):
    """The bytes aren't a message."""


class Handle(NamedTuple):
    """Stands for an object that stays in the worker."""

    number: int


class _Text(NamedTuple):
    """A column of text, which pandas 2 keeps as objects."""

    values: list[Any]


def encode(value: Any, stand_in: Callable[[Any], Handle] | None = None) -> bytes:
    try:
        data = msgpack.packb(_Flattener(stand_in).flat(value), unicode_errors="replace")
    except (RecursionError, ValueError) as error:
        raise NotPlain("it is nested too deeply") from error
    if len(data) > MAX_BYTES:
        raise NotPlain(f"it is larger than {MAX_BYTES // 2**20} MB")
    return data


def decode(data: bytes, resolve: Callable[[Handle], Any] | None = None) -> Any:
    budget = MAX_VALUES

    def build(items: list[Any]) -> Any:
        nonlocal budget
        budget -= len(items)
        if budget < 0:
            raise ValueError("too many values")
        kind, *parts = items
        if kind == "handle" and resolve:
            return resolve(Handle(int(parts[0])))
        return _COLLECTIONS[kind](parts) if kind in _COLLECTIONS else _BUILDERS[kind](*parts)

    try:
        return msgpack.unpackb(
            data, list_hook=build, max_array_len=MAX_VALUES, max_map_len=0, ext_hook=_refuse
        )
    except Exception as error:
        raise Malformed(type(error).__name__) from None


class _Flattener:
    """Turns a value into nested lists, each of which starts with its kind, for `_BUILDERS`."""

    def __init__(self, stand_in: Callable[[Any], Handle] | None) -> None:
        self._stand_in = stand_in

    def flat(self, item: Any) -> Any:
        kind = type(item)
        if kind in _AS_THEY_ARE:
            return item
        if kind is int:
            return item if abs(item) < 2**63 else ["integer", hex(item)]
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *self._each(item)]
        if isinstance(item, dict) and kind.__module__ in ("builtins", "collections"):
            return ["dict", *self._each(list(itertools.chain(*item.items())))]
        if isinstance(item, Handle):
            return ["handle", item.number]
        for flatten in (self._of_numpy, self._of_pandas, self._of_other_kinds):
            flattened = flatten(item)
            if flattened is not None:
                return flattened
        if self._stand_in:
            return self.flat(self._stand_in(item))
        raise NotPlain(f"it holds a {kind.__name__}")

    def _each(self, items: Iterable[Any]) -> Iterable[Any]:
        if _AS_THEY_ARE.issuperset(map(type, items)):
            return items
        return map(self.flat, items)

    def _of_numpy(self, item: Any) -> Any:
        if not isinstance(item, np.ndarray | np.generic):
            return None
        array = np.asarray(item)
        if _ARRAY_DTYPE.fullmatch(array.dtype.str):
            kind = "array" if isinstance(item, np.ndarray) else "scalar"
            return [kind, array.dtype.str, self.flat(array.shape), array.tobytes()]
        if array.dtype == object:
            return ["objects", self.flat(array.shape), *self._each(array.ravel().tolist())]
        return str(item) if isinstance(item, str) else None

    def _of_pandas(self, item: Any) -> Any:
        flat = self.flat
        if isinstance(item, pd.DataFrame):
            columns = [flat(_values(column)) for _, column in item.items()]
            return ["table", flat(item.index), flat(item.columns), *columns]
        if isinstance(item, pd.Series):
            return ["series", flat(item.index), flat(item.name), flat(_values(item))]
        if isinstance(item, pd.MultiIndex):
            return ["multi-index", flat(list(item.names)), flat(item.tolist())]
        if isinstance(item, pd.Index):
            return ["index", flat(item.name), flat(_values(item))]
        if isinstance(item, _Text):
            return ["extension", "str", *self._each(item.values)]
        if isinstance(item, pd.Categorical):
            return ["categorical", flat(item.codes), flat(item.categories), bool(item.ordered)]
        if isinstance(item, pd.api.extensions.ExtensionArray):
            name = str(item.dtype) if _EXTENSION_DTYPE.fullmatch(str(item.dtype)) else None
            return ["extension", name, *self._each(np.asarray(item, dtype=object).tolist())]
        if isinstance(item, pd.Interval):
            return ["interval", flat(item.left), flat(item.right), item.closed]
        return None

    def _of_other_kinds(self, item: Any) -> Any:
        if sparse.issparse(item) and np.prod(item.shape) * 8 <= MAX_BYTES:
            return ["sparse", self.flat(item.toarray())]
        for name, constant in _CONSTANTS.items():
            if item is constant:
                return ["constant", name]
        if isinstance(item, datetime.datetime):
            return ["time", item.isoformat()]
        return None


def _values(column: pd.Series | pd.Index) -> Any:
    if not isinstance(column.dtype, np.dtype):
        return column.array
    values = column.to_numpy()
    return _Text(values.tolist()) if _BEFORE_PANDAS_3 and _is_text(values) else values


def _is_text(values: np.ndarray) -> bool:
    """Say whether pandas 3 would have given these values the type `str`."""
    if values.dtype != object or pd.api.types.infer_dtype(values) != "string":
        return False
    # That type would turn None into NaN, which an imputer treats differently.
    return all(isinstance(gap, float) for gap in values[pd.isna(values)])


def _refuse(*_: Any) -> None:
    raise ValueError("not plain data")


def _shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    # An empty array may claim any length, and looping over it would never end.
    if not all(0 <= length <= MAX_BYTES for length in shape):
        _refuse()
    return shape


def _array(dtype: str, shape: tuple[int, ...], data: bytes) -> np.ndarray:
    if not _ARRAY_DTYPE.fullmatch(dtype):
        _refuse()
    return np.frombuffer(data, dtype).reshape(_shape(shape)).copy()


def _objects(shape: tuple[int, ...], *items: Any) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(_shape(shape))


def _extension(dtype: str | None, *items: Any) -> Any:
    values = _objects((len(items),), *items)
    if dtype is None or (dtype == "str" and _BEFORE_PANDAS_3):
        return values
    return pd.array(values, dtype) if _EXTENSION_DTYPE.fullmatch(dtype) else _refuse()


def _in_own_time_unit(values: Any) -> Any:
    """pandas 3 reads dates in microseconds, and pandas 2 in nanoseconds."""
    if not _BEFORE_PANDAS_3 or values.dtype.kind not in "Mm":
        return values
    if str(values.dtype) in ("datetime64[us]", "timedelta64[us]"):
        with contextlib.suppress(ValueError):  # nanoseconds reach only from 1677 to 2262
            return pd.Index(values).as_unit("ns").to_numpy()
    return values


def _index(name: Any, values: Any) -> pd.Index:
    values = _in_own_time_unit(values)
    binned = len(values) and isinstance(values[0], pd.Interval)
    return pd.Index(values, "interval" if binned else values.dtype, name=name)


def _series(index: pd.Index, name: Any, values: Any) -> pd.Series:
    if len(values) != len(index):
        _refuse()
    values = _in_own_time_unit(values)
    return pd.Series(values, index, values.dtype, name, copy=False)


def _table(index: pd.Index, names: pd.Index, *columns: Any) -> pd.DataFrame:
    if any(len(column) != len(index) for column in columns):
        _refuse()
    rows = pd.RangeIndex(len(index))
    # As a Series, text kept as objects stays so, where pandas would infer another type.
    kept = (_series(rows, None, c) if c.dtype.kind in "OMm" else c for c in columns)
    table = pd.DataFrame(dict(enumerate(kept)), rows, copy=False)
    table.index, table.columns = index, names
    return table


_BUILDERS: dict[str, Callable[..., Any]] = {
    "integer": lambda digits: int(digits, 16),
    "constant": _CONSTANTS.__getitem__,
    "dict": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
    "time": lambda text: pd.Timestamp(datetime.datetime.fromisoformat(text)),
    "interval": pd.Interval,
    "array": _array,
    "scalar": lambda *parts: _array(*parts)[()],
    "objects": _objects,
    "sparse": lambda array: sparse.csr_matrix(array.copy()),
    "extension": _extension,
    "categorical": lambda codes, levels, ordered: pd.Categorical.from_codes(codes, levels, ordered),
    "index": _index,
    "multi-index": lambda names, rows: pd.MultiIndex.from_tuples(rows, names=names),
    "series": _series,
    "table": _table,
}
