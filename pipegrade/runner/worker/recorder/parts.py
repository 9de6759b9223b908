"""Short digests of the parts of any value, by which two runs are compared.

A column has the same digest in a DataFrame and in an array, and in any order of its rows.
"""

import contextlib
import functools
import inspect
import numbers
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, FunctionType
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array
from scipy import sparse

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.containers import digest
from pipegrade.runner.worker.recorder.estimators import FIT_MARK, is_estimator, is_splitter
from pipegrade.runner.worker.recorder.functions import is_students, names_in
from pipegrade.runner.worker.recorder.orders import COLUMN, FRACTION, FRACTIONS, ROWS
from pipegrade.runner.worker.student_code import is_student_code

Parts = dict[str, str]
Part = tuple[str, str]
"""A part's name, and its digest."""
Special = Callable[[str, Any], Parts | None]
"""Gives the parts of a value that it knows more about, such as a table with known rows."""
_MOST_ITEMS, _MOST_MEMBERS, _DEEPEST = 200, 20, 20


def parts_of(value: Any, name: str = "", special: Special = lambda *_: None) -> Parts:
    found: Parts = {}
    with contextlib.suppress(Exception):  # what can't be read is left out
        for part, short in _Walk(special).parts(name, value, 0):
            found[part] = short
    return found


def columns_in(name: str, table: Any, ids: np.ndarray, rows: np.ndarray) -> Parts:
    """Give a digest of these rows in each of the table's columns."""
    weights = hash_array(ids[rows].astype(np.int64)) | np.uint64(1)
    parts = {}
    for label, column in containers.columns(table):
        total = (containers.hashes(column[rows]) * weights).sum()
        parts[f"{name}{COLUMN}{'' if label is None else label}"] = f"{ROWS}{total:x}"
    return parts


def is_learned(attribute: str) -> bool:
    """scikit-learn keeps a setting under its plain name, and all else with an underscore."""
    return attribute.startswith("_") or attribute.endswith("_")


class _Walk:
    def __init__(self, special: Special) -> None:
        self._special = special
        self._open: set[int] = set()

    def parts(self, name: str, value: Any, depth: int) -> Iterator[Part]:
        if isinstance(value, numbers.Number | str | np.generic | pd.Timestamp):
            yield name, _of_scalar(value)
        elif (special := self._special(name, value)) is not None:
            yield from special.items()
        elif depth < _DEEPEST and id(value) not in self._open:
            self._open.add(id(value))
            yield from self._of_object(name, value, depth + 1)
            self._open.remove(id(value))

    def _of_object(self, name: str, value: Any, depth: int) -> Iterator[Part]:
        if isinstance(value, pd.DataFrame | pd.Series):
            yield from self._of_labelled(name, value, depth)
        elif sparse.issparse(value) or (isinstance(value, np.ndarray) and _is_large(value)):
            yield name, _of_table(value)
        elif (items := _items_in(value)) is not None:
            yield from self._of_items(name, items, depth)
        elif isinstance(value, dict):
            yield from self._of_dict(name, value, depth)
        elif isinstance(value, np.random.Generator | np.random.RandomState):
            state = getattr(value, "bit_generator", None) or value._bit_generator  # type: ignore[union-attr]
            yield name, digest(str(state.state))
        elif isinstance(getattr(value, "__func__", value), FunctionType):
            yield from self._of_function(name, value, depth)
        elif isinstance(value, BuiltinMethodType):  # such as a dict's `get`
            yield from self.parts(name, value.__self__, depth)
        elif is_estimator(value) or is_splitter(value) or is_students(type(value)):
            yield from self._of_attributes(name, _attributes_of(value), depth)
        elif hasattr(type(value), "compute_feature_importances"):  # the nodes of a fitted tree
            yield name, _of_table(value.threshold)

    def _of_dict(self, name: str, values: dict[Any, Any], depth: int) -> Iterator[Part]:
        # A search also notes how long its fits took, which differs in any two runs.
        keys = [key for key in values if not str(key).endswith(("fit_time", "score_time"))]
        yield from self._of_items(f"{name}.keys", keys, depth)
        yield from self._of_items(name, [values[key] for key in keys], depth)

    def _of_items(self, name: str, items: Any, depth: int) -> Iterator[Part]:
        most = _MOST_MEMBERS if len(items) and is_estimator(items[0]) else _MOST_ITEMS
        for number, item in enumerate(items[:most]):
            yield from self.parts(f"{name}[{number}]", item, depth)
        if len(items) > most and np.isscalar(items[most]):
            yield f"{name}[rest]", _of_table(np.array(items[most:], dtype=object))

    def _of_labelled(self, name: str, table: Any, depth: int) -> Iterator[Part]:
        """A statistic of each column has that column's name, so it can be followed back to it."""
        yield f"{name}.index", _of_table(table.index.to_numpy())
        if isinstance(table, pd.DataFrame):
            for label, column in containers.columns(table):
                yield f"{name}{COLUMN}{label}", _of_table(column)
        elif len(table) > _MOST_ITEMS:
            yield name, _of_table(table)
        else:
            for label, value in table.items():
                yield from self.parts(f"{name}{COLUMN}{label}", value, depth)

    def _of_function(self, name: str, method: Any, depth: int) -> Iterator[Part]:
        """A function of the student's is all that it takes from outside."""
        function, name = getattr(method, "__func__", method), f"{name}()"
        yield from self.parts(name, getattr(method, "__self__", None), depth)
        if not is_student_code(function.__code__.co_filename):
            return
        outside = {each: function.__globals__.get(each) for each in names_in(function.__code__)}
        for variable, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with contextlib.suppress(ValueError):  # it has no value yet
                outside[variable] = cell.cell_contents
        for variable in sorted(outside):
            yield from self.parts(f"{name}.{variable}", outside[variable], depth)
        yield from self.parts(f"{name}.defaults", function.__defaults__, depth)

    def _of_attributes(self, name: str, attributes: dict[str, Any], depth: int) -> Iterator[Part]:
        """All that a step has learned is one part. Each of its settings is a part of its own."""
        learned = []
        for attribute, value in attributes.items():
            parts = self.parts(f"{name}.{attribute}", value, depth)
            if attribute == FIT_MARK or not is_learned(attribute):
                yield from parts
            elif "time" not in attribute:
                learned += [short for _, short in parts]
        if learned:
            yield f"{name}.learned", "v" + digest(*learned)


def _items_in(value: Any) -> Any:
    """Give them in a fixed order, or None if the value is more than its items."""
    if isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray | range):
        return list(np.ravel(value))
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, slice):
        return [value.start, value.stop]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    return value if isinstance(value, list | tuple) else None


def _attributes_of(value: Any) -> dict[str, Any]:
    """Those of the student's own classes count too, as their methods may use a statistic."""
    attributes = {}
    for kind in filter(is_students, reversed(type(value).__mro__)):
        for name, each in vars(kind).items():
            if not name.startswith("__"):
                attributes[name] = inspect.unwrap(each)
    return attributes | getattr(value, "__dict__", {})


def _is_large(array: np.ndarray) -> bool:
    return array.size > _MOST_ITEMS or array.ndim > 1


def _of_scalar(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{FRACTION}{float(value):.9g}"
    return f"v{digest(str(value))}"


def _of_table(table: Any) -> str:
    if not np.prod(np.shape(table)):
        return "v"
    kind = FRACTIONS if getattr(table.dtype, "kind", "") == "f" else "v"
    return kind + digest(
        containers.row_hashes(list(enumerate(c for _, c in containers.columns(table)))).tobytes()
    )
