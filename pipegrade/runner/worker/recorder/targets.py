"""In an audit: which column of a table that was read has a model's labels."""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.altering import MOST_LEVELS
from pipegrade.runner.worker.recorder.lineage import Table
from pipegrade.runner.worker.recorder.orders import Orders

_SAMPLED_ROWS = 300
_FEWEST_ROWS = 30
"""In fewer rows, a column may equal the labels by chance."""


class Targets:
    def __init__(self) -> None:
        self._samples: list[pd.DataFrame] = []
        """Some rows of each table as it was read, by their ids."""
        self.learned: set[str] = set()
        """The columns that models have been fitted to."""

    def remember(self, table: Any, ids: np.ndarray) -> None:
        if containers.is_pandas(table) or (isinstance(table, np.ndarray) and table.ndim == 1):
            step = len(table) // _SAMPLED_ROWS + 1
            sample = containers.as_named_frame(table).iloc[::step]
            self._samples.append(sample.copy().set_axis(ids[::step]))

    def are_among(self, tables: list[Table]) -> bool:
        """Predictions may also stand beside other columns, such as a competition's ids."""
        others = [(value, rows.ids) for value, rows in tables if not rows.fit]
        return any(self.column_of(*each) in self.learned - {""} for each in others)

    def column_of(self, labels: Any, ids: np.ndarray) -> str:
        """Give the name of the only column that has these labels, or the same classes."""
        if not _is_one_column(labels):
            return ""
        for sample in self._samples:
            _, in_sample, in_labels = np.intersect1d(sample.index, ids, return_indices=True)
            if len(in_sample) < _FEWEST_ROWS:
                continue
            wanted = containers.hashes(containers.columns(labels)[0][1][in_labels])
            names = [
                str(name)
                for name, column in containers.columns(sample)
                if _says_the_same(containers.hashes(column[in_sample]), wanted)
            ]
            if names:
                return names[0] if len(names) == 1 else ""
        return ""


def is_among_the_inputs(labels: Any, table: Any) -> bool:
    if not _is_one_column(labels):
        return False
    wanted = containers.hashes(containers.columns(labels)[0][1])
    columns = [containers.hashes(column) for _, column in containers.columns(table)]
    return any(np.array_equal(wanted, column) for column in columns)


def are_the_classes(table: Any, ids: np.ndarray, orders: Orders) -> bool:
    """Say whether a column tells the same classes apart as the labels of the classifier do."""
    if not orders.classes or not _is_one_column(table):
        return False
    training, classes = np.frombuffer(orders.classes, np.int32).reshape(2, -1)
    _, in_table, in_training = np.intersect1d(ids, training, return_indices=True)
    if len(in_table) < _FEWEST_ROWS:
        return False
    values = containers.hashes(containers.columns(table)[0][1][in_table])
    return _says_the_same(values, classes[in_training])


def _is_one_column(labels: Any) -> bool:
    return containers.width(labels) == 1 and containers.row_count(labels) >= _FEWEST_ROWS


def _says_the_same(column: np.ndarray, labels: np.ndarray) -> bool:
    """Classes may have been given other names, or numbers."""
    codes, classes = pd.factorize(labels)
    if len(classes) > MOST_LEVELS:
        return np.array_equal(column, labels)
    return len(classes) > 1 and np.array_equal(pd.factorize(column)[0], codes)
