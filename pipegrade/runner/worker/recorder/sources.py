"""The tables that the code reads. Their rows are numbered, and in a twin some are altered."""

import os
import re
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.altering import altered
from pipegrade.runner.worker.recorder.containers import is_pandas, is_table, row_count
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.given_table import read_instead
from pipegrade.runner.worker.recorder.lineage import Rows
from pipegrade.runner.worker.recorder.numbering import Numbering
from pipegrade.runner.worker.recorder.operation import Operation

_READER = re.compile(
    r"pandas\S* read_|numpy\S* (loadtxt|genfromtxt)|sklearn\.datasets\S* (load|make|fetch)_"
    r"|seaborn\S* load_dataset"
)
_DOWNLOADER = re.compile(r"sklearn\S* fetch_|seaborn\S* load_dataset")
"""These aren't tried, since they would wait and try again in each run."""
_FEWEST_ROWS, _FEWEST_PARSED_ROWS = 10, 30


def is_reading(operation: Operation) -> bool:
    return bool(_READER.match(_full_name(operation.function)))


def is_writing(operation: Operation) -> bool:
    """A table's method that is given a path, or a buffer."""
    if not is_pandas(operation.owner) or not operation.name.startswith("to_"):
        return False
    return any(
        isinstance(each, str | os.PathLike) or hasattr(each, "write")
        for each in operation.arguments[:1]
    )


class Reader:
    def __init__(self, context: Context) -> None:
        self._lineage, self._notes, self._orders = context.lineage, context.notes, context.orders
        self._targets, self._groups = context.targets, context.groups
        self._stand_in = self._orders.stand_in and os.path.abspath(self._orders.stand_in)
        self._numbering = Numbering(context)
        self._moved: dict[str | None, str] = {}
        self._written: list[Any] = []
        self._started = time.time()
        self._has_read = False
        self._opened_in = ""
        """The top-level statement in which the code last opened a file itself."""

    def read(self, operation: Operation) -> Any:
        if path_of(operation) in self._moved:
            operation.arguments = (self._moved[path_of(operation)], *operation.arguments[1:])
        path = path_of(operation)
        try:
            if self._orders.audit and _DOWNLOADER.match(_full_name(operation.function)):
                operation.error = ConnectionError(f"{operation.name} needs the network")
                raise operation.error
            result = operation.run()
        except OSError:
            if not self._stand_in:
                raise
            result = operation.run_with(read_instead, (self._stand_in, operation), {})
            self._notes.add("stand-in", path or operation.name)
            path = self._stand_in
        self._has_read |= not isinstance(result, Iterator)  # or else its chunks are joined later
        if self._is_given_file(path):
            return self.admit(result, os.path.getsize(str(path)))
        if self._written and is_table(result) and (rows := self._lineage.search(result)):
            self._lineage.remember(result, rows)
            return result
        return self.admit(result)

    def write(self, operation: Operation) -> Any:
        """A table that is saved may be read again, and its rows are then looked for in it."""
        self._written = [operation.owner, *self._written[:3]]
        operation.facts.add("effect")
        path = path_of(operation)
        try:
            return operation.run()
        except OSError:
            if path is None or not self._orders.audit:
                raise
        # The folder is one that only the author has.
        self._moved[path] = os.path.abspath(f".{len(self._moved)}-{os.path.basename(path)}")
        arguments = (self._moved[path], *operation.arguments[1:])
        return operation.run_with(operation.function, arguments, operation.options)

    def admit_if_new(self, operation: Operation, result: Any) -> Any:
        """Take what any other reader gives, and a first table that is typed in or made up."""
        if self._is_given_file(path_of(operation)):
            if hasattr(result, "readline"):
                self._opened_in = operation.statement
            return self.admit(result)
        kinds = (pd.DataFrame, np.ndarray) if self._orders.every_table else pd.DataFrame
        is_new = isinstance(result, kinds) and not self._lineage.rows_of(result)
        if is_new and not self._has_read and not is_table(operation.owner):
            return self.admit(result)
        return result

    def adopt_parsed_tables(self, operation: Operation) -> None:
        """Code that parses a file itself fills a list or an array, which is altered in place."""
        if not self._opened_in or operation.site.kind in ("store", "item", "attribute"):
            return
        for table in filter(self._is_filled_and_unknown, operation.given):
            rows = self._lineage.search(table) or self._lineage.guess(table)
            if rows is None:
                if self._numbering.next_id and operation.statement != self._opened_in:
                    continue  # it was made from another table
                rows = Rows(self._numbering.ids_of(table))
            table[:] = altered(table, rows.ids, self._orders)
            self._lineage.remember(table, rows)

    def _is_filled_and_unknown(self, table: Any) -> bool:
        if not isinstance(table, list | np.ndarray) or self._lineage.rows_of(table):
            return False
        if len(table) < _FEWEST_PARSED_ROWS or containers.width(table) < 2:
            return False
        return not np.array_equal(table[0], table[-1])

    def admit(self, result: Any, file_size: int = 0) -> Any:
        """Take a table, or a tuple or dict of them."""
        if isinstance(result, dict):
            parts: dict[Any, Any] = dict(result)
        else:
            parts = dict(enumerate(result if isinstance(result, tuple) else [result]))
        parts = {name: part for name, part in parts.items() if is_table(part)}
        count = max(map(row_count, parts.values()), default=0)
        parts = {name: part for name, part in parts.items() if row_count(part) == count}
        if count < _FEWEST_ROWS:
            return result
        rows = Rows(self._numbering.ids_of(next(iter(parts.values())), file_size))
        for name, part in parts.items():
            parts[name] = altered(part, rows.ids, self._orders)
            self._lineage.remember(parts[name], rows)
            self._groups.remember(part, parts[name], rows.ids)
            if self._orders.audit:
                self._targets.remember(part, rows.ids)
        if isinstance(result, dict):
            result.update(parts)
            return result
        if isinstance(result, tuple):
            return tuple(parts.get(position, part) for position, part in enumerate(result))
        return parts[0]

    def _is_given_file(self, path: str | None) -> bool:
        """A file that the code has written holds rows that are known, and altered, already."""
        return path is not None and os.path.isfile(path) and os.path.getmtime(path) <= self._started


def _full_name(function: Any) -> str:
    return f"{getattr(function, '__module__', '')} {getattr(function, '__name__', '')}"


def path_of(operation: Operation) -> str | None:
    first = next(iter([*operation.arguments, *operation.options.values()]), None)
    return os.fspath(first) if isinstance(first, str | os.PathLike) else None
