"""Groups that a split keeps whole, such as patients or years.

What is worked out within each of them mixes no held-out row into another group's, and would be
worked out in the same way for a new group.
"""

import contextlib
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, Resampler, SeriesGroupBy

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import Orders


class Groups:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._columns: list[pd.Series] = []
        """Each row's group, by the row's id."""

    def remember(self, as_read: Any, as_altered: Any, ids: np.ndarray) -> None:
        """Look through a table for such columns. A twin may give the last group another name."""
        if not self._orders.held_out or not containers.is_pandas(as_read):
            return
        for position, (_, column) in enumerate(pd.DataFrame(as_read).items()):
            with contextlib.suppress(TypeError):  # its cells hold lists
                if is_kept_whole(column, ids, self._orders):
                    groups = pd.DataFrame(as_altered).iloc[:, position]
                    self._columns.append(groups.set_axis(ids).copy())

    def confine(self, operation: Operation, result: Any) -> bool:
        """Say whether the call works on one of the groups, or on each by itself."""
        if not operation.tables:
            return False
        for column in self._columns:
            own = column.reindex(operation.tables[0].rows.ids)
            if own.isna().any():
                continue
            groups = set(own)
            if len(groups) > 1 and groups in _keys_of(operation.owner, result):
                return True
            held_out = column[column.index.isin(self._orders.held_out_ids)]
            if len(groups) == 1 and groups < set(held_out):
                return True
        return False


def is_kept_whole(column: pd.Series, ids: np.ndarray, orders: Orders) -> bool:
    """Say whether its values repeat, but never on both sides. In folds, all rows are held out."""
    is_aside = np.isin(ids, orders.held_out_ids)
    if is_aside.all():
        is_aside = np.isin(ids, orders.altered_ids)
    aside, others = column[is_aside].dropna(), column[~is_aside].dropna()
    if aside.is_unique or others.empty:
        return False
    return not aside.isin(others).any()


def is_grouping(value: Any) -> bool:
    return isinstance(value, DataFrameGroupBy | SeriesGroupBy | Resampler)


def _keys_of(owner: Any, result: Any) -> list[set[Any]]:
    """Give the values of each key by which the call has grouped its rows."""
    if is_grouping(owner):
        result = owner.size()
    if not containers.is_pandas(result):
        return []
    if isinstance(result.index, pd.RangeIndex) and is_grouping(owner):  # as_index=False
        return [set(column) for _, column in result.iloc[:, :-1].items()]
    return [set(result.index.unique(level)) for level in range(result.index.nlevels)]
