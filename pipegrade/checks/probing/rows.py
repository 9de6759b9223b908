"""The lab's table, and the student's own split of it."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing import sides as find
from pipegrade.checks.probing.table_format import FileFormat, TableFormat
from pipegrade.runner.work import Work
from pipegrade.runner.worker import codec
from pipegrade.runner.worker.recorder.orders import UNKNOWN

MOST_LEVELS = 12
_FEWEST_TRAINING_ROWS = 10


@dataclass(frozen=True, eq=False)
class Data:
    """A lab's table, as a `Task` describes it."""

    path: str
    content: bytes
    """The file's bytes, from which `format` reads `table`."""
    table: pd.DataFrame
    target: str
    features: list[str]
    split: tuple[str, ...]
    """The notebook's names for the training rows, the test rows, and the labels of each."""
    format: TableFormat = field(default_factory=FileFormat)

    @property
    def labels(self) -> np.ndarray:
        return self.table[self.target].to_numpy()

    @property
    def is_classification(self) -> bool:
        return not is_continuous(self.table[self.target])


@dataclass(frozen=True, eq=False)
class Part:
    """The training rows or the test rows."""

    rows: pd.DataFrame
    labels: np.ndarray
    positions: np.ndarray | None
    """Where they stand in the lab's table, if that can be told."""


@dataclass(frozen=True, eq=False)
class Split:
    train: Part
    test: Part
    source: str
    """"variables", "call" (of a splitter), or "ours" when the notebook shows no split."""
    renamed: dict[str, Any] = field(default_factory=dict)
    """The student's own names for the lab's columns. The parts have the lab's."""


def is_continuous(column: pd.Series) -> bool:
    return is_number(column) and column.nunique() > MOST_LEVELS


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def split_of(work: Work, data: Data) -> Split:
    """The student's rows define "raw rows": they may have split otherwise, or recoded a column."""
    key = ("split", data)
    if key not in work.memory:
        work.memory[key] = _from_variables(work, data) or _from_call(work, data) or _ours(data)
    return work.memory[key]


def raw_part(data: Data, positions: np.ndarray, like: Part | None = None) -> Part:
    """Give rows of the lab's table, with any further columns of it that `like` has kept."""
    kept = [name for name in like.rows if name in data.table] if like else []
    columns = kept if set(kept) > set(data.features) else data.features
    return Part(data.table[columns].iloc[positions], data.labels[positions], positions)


def _from_variables(work: Work, data: Data) -> Split | None:
    try:
        return _from_values(codec.encode(find.named_values(work, data.split)), data)
    except (codec.NotPlain, codec.Malformed):
        return None


@functools.lru_cache(maxsize=8)
def _from_values(encoded: bytes, data: Data) -> Split | None:
    """Most questions and most students share one split, and so the tables made from it."""
    sides = _named_tables(codec.decode(encoded), data)
    if sides is None or sides.train_labels is None or sides.test_labels is None:
        return None
    train_ids, test_ids = find.identify(sides, data.table)
    renamed = _renamed(sides.train, train_ids, data)
    names = {own: name for name, own in renamed.items()}
    train, test = sides.train.rename(columns=names), sides.test.rename(columns=names)
    if not _are_raw_columns(set(train), data):
        return None
    return Split(
        Part(train, sides.train_labels, _if_all_known(train_ids)),
        Part(test, sides.test_labels, _if_all_known(test_ids)),
        "variables",
        renamed,
    )


def _named_tables(values: list[Any], data: Data) -> find.Sides | None:
    """Give the sides if both have the same named columns, and there is enough to train on."""
    train, test, *labels = values
    are_columns = isinstance(train, pd.Series) and isinstance(test, pd.Series)
    if are_columns and len(data.features) == 1:
        train, test = train.to_frame(data.features[0]), test.to_frame(data.features[0])
    sides = find.as_sides([train, test, *labels])
    if sides is None or sides.are_arrays:
        return None
    if set(sides.train) != set(sides.test) or len(sides.train) < _FEWEST_TRAINING_ROWS:
        return None
    return sides


def _if_all_known(ids: np.ndarray) -> np.ndarray | None:
    return None if UNKNOWN in ids else ids


def _are_raw_columns(columns: set[str], data: Data) -> bool:
    """With some columns gone and others new, the name has been reused for the prepared rows."""
    gone, new = set(data.features) - columns, columns - set(data.table)
    if gone and new:
        return False
    return not columns.isdisjoint(data.features)


def _renamed(rows: pd.DataFrame, ids: np.ndarray, data: Data) -> dict[str, Any]:
    """Find the new name of each missing column by its spelling or its values, or else of none."""
    known = ids != UNKNOWN
    unclaimed = [name for name in rows if isinstance(name, str) and name not in data.table]
    renamed: dict[str, Any] = {}
    for name in data.features:
        if name in rows:
            continue
        original = data.table[name].iloc[ids[known]]
        for own in unclaimed:
            is_spelled_alike = own.casefold() == str(name).casefold()
            if is_spelled_alike or _keeps_values(rows[own][known], original):
                renamed[name] = own
                unclaimed.remove(own)
                break
        else:
            return {}
    return renamed


def _keeps_values(column: pd.Series, original: pd.Series) -> bool:
    """Say whether the column has the original's values, whatever has become of its gaps."""
    values, theirs = original.to_numpy(object), column.to_numpy(object, na_value=None)
    given = pd.notna(values)
    return bool(given.any() and (theirs[given] == values[given]).all())


def _from_call(work: Work, data: Data) -> Split | None:
    held_out = find.held_out_rows(work, data.split, data.table)
    if held_out is None:
        return None
    train = find.positions_in(data.table, work, held_out.train)
    test = find.positions_in(data.table, work, held_out.surely_test)
    if not (len(train) and len(test)):
        return None
    return Split(raw_part(data, train), raw_part(data, test), "call")


@functools.lru_cache(maxsize=4)
def _ours(data: Data) -> Split:
    order = np.random.RandomState(0).permutation(len(data.table))
    cut = len(order) // 5
    return Split(raw_part(data, order[cut:]), raw_part(data, order[:cut]), "ours")
