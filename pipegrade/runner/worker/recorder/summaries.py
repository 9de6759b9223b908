"""Letting altered rows outvote the others, in a twin's calls that sum a table up or fit on it.

The held-out rows are too few to move a mode, or a median with many ties. So such a call gets many
more of them, as it would have if the table had more.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipegrade.runner.worker.recorder import altering, containers, correlations, swapping
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.identifying import is_padded, is_sorted_column
from pipegrade.runner.worker.recorder.lineage import Rows, Table
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import UNKNOWN, Reach
from pipegrade.runner.worker.recorder.parts import parts_of
from pipegrade.runner.worker.recorder.whole_groups import is_grouping

_SAMPLED_ROWS = 500
_MOST_VISITS = 40
_PLAIN = (int, float, str, np.generic, np.ndarray, pd.Series, pd.DataFrame, dict, list, tuple)

Values = Callable[[pd.Series, pd.Series], pd.Series]
"""Takes some rows of a column and the whole column, and gives other values for those rows."""


def is_summary(operation: Operation, context: Context, result: Any) -> bool:
    """Say whether the call has made plain data that is shorter than its tables, and has no rows."""
    if not operation.can_sum_up or not isinstance(result, _PLAIN) or operation.changed:
        return False
    count = max(len(table.rows.ids) for table in operation.tables)
    if isinstance(result, dict | tuple) and len(result) == count:
        return False
    for table in filter(containers.is_table, containers.items_of(result)):
        if is_padded(table, operation.tables[0].value):
            return True
        if context.lineage.rows_of(table) or count in np.shape(table):
            return False
    return True


def outvoted(operation: Operation, context: Context, natural: Any) -> Any:
    """A count of rows, gaps or distinct values is the same whichever rows are added. It stays."""
    if isinstance(natural, int) and natural == len(operation.tables[0].rows.ids):
        operation.facts.add("row count")
        return natural
    changed = changed_columns(operation, context)
    if operation.visit <= _MOST_VISITS:
        correlations.note(operation, context, natural)
        swapping.note_statistic(operation, context, natural)
    if not any(changed) or context.groups.confine(operation, natural):
        return natural
    with context.paused():
        far = _on_more_rows(operation, context, changed, altering.far_off)
        usual = _on_more_rows(operation, context, changed, altering.commonest)
        if _has_grown(natural, far):
            return natural
        if parts_of(far) == parts_of(usual):
            return swapping.extreme(operation, context, changed[0], natural)
        if is_grouping(operation.owner):
            return swapping.of_other_groups(operation, context, far, usual)
        far = correlations.with_opposite_strengths(operation, context, far)
        return swapping.statistic(operation, context, changed[0], far)


def _on_more_rows(
    operation: Operation, context: Context, changed: list[set[int]], values: Values
) -> Any:
    return operation.run_on(with_more_rows(operation, context, changed, values), context.lineage)


def _has_grown(natural: Any, far: Any) -> bool:
    has_length = hasattr(natural, "__len__") and not isinstance(natural, str)
    return has_length and len(far) > len(natural)


def outvoted_in_each_row(operation: Operation, context: Context, natural: Any) -> Any:
    """A call may also apply a statistic at once, as `qcut` and a group's `transform` do."""
    rows = context.lineage.rows_of(natural)
    if rows is None:
        _outvote_in_ranks(operation, context, [*operation.changed, natural][0])
    if rows is None or not _may_apply_a_statistic(operation, rows):
        return natural
    changed = changed_columns(operation, context)
    if not any(changed) or context.groups.confine(operation, natural):
        return natural
    is_bold = context.orders.reach >= Reach.NEW_COUNTS and not is_grouping(operation.owner)
    values = altering.beyond_range if is_bold else altering.far_off
    longer = with_more_rows(operation, context, changed, values)
    with context.paused(), contextlib.suppress(TypeError, ValueError):
        far = _in_place_of(natural, operation.run_on(longer, context.lineage))
        if parts_of(far) != parts_of(natural) == parts_of(operation.run_on({}, context.lineage)):
            context.lineage.remember(far, rows)
            return far
    return natural  # it treats each row by itself, or draws at random


def _outvote_in_ranks(operation: Operation, context: Context, ranks: Any) -> None:
    """A sorted column holds all of its quantiles. With many ties, few rows don't move them."""
    if not isinstance(ranks, list | np.ndarray | pd.Series) or context.lineage.rows_of(ranks):
        return
    if np.shape(ranks) != operation.tables[0].rows.ids.shape or not is_sorted_column(ranks):
        return
    column = pd.Series(ranks)
    context.lineage.remember(ranks, Rows(np.full(len(column), UNKNOWN), guessed=True))
    has_many_ties = column.dtype.kind in "iuf" and 1 < column.nunique() < len(column) / 2
    if has_many_ties and any(changed_columns(operation, context)):
        longer = pd.concat([column, altering.far_off(column, column)])
        is_rising = column.dropna().is_monotonic_increasing
        ranks[:] = longer.sort_values(ascending=is_rising).tolist()[1::2]


def _in_place_of(natural: Any, longer: Any) -> Any:
    """Give the first rows. A gap stays, such as that of a last row which has no next one."""
    own = containers.as_frame(natural)
    others = containers.as_frame(longer).iloc[: len(own)]
    return containers.like(natural, own.where(own.isna(), others.to_numpy()))


def _may_apply_a_statistic(operation: Operation, rows: Rows) -> bool:
    """A table's own methods don't. Nor does a call that picks rows, or is given no numbers."""
    if not operation.is_call or containers.is_table(operation.owner) or rows.fit:
        return False
    (table, own), *others = operation.tables
    if others or operation.visit > _MOST_VISITS or not np.array_equal(own.ids, rows.ids):
        return False
    return is_grouping(operation.owner) or np.asarray(table[:1]).dtype.kind in "iuf"


def changed_columns(operation: Operation, context: Context) -> list[set[int]]:
    """Note the call's tables. In a twin, give each one's columns that the altered rows reach."""
    if operation.visit > _MOST_VISITS:
        return []
    digests = [_digests(table.value) for table in operation.tables]
    context.notes.add("summary", operation.key, columns=list(map(" ".join, digests)))
    before = context.notes.original("summary", operation.key).get("columns", [])
    if not before and "in a step" in operation.facts:  # only a check has called it
        before = [""] * len(digests)
    if context.orders.reach < Reach.WITHIN_RANGE or len(before) != len(digests):
        return []
    changed = []
    for table, own, theirs in zip(operation.tables, digests, before, strict=True):
        if table.rows.fit or not context.altered(table).any():
            changed.append(set[int]())
        else:
            changed.append({number for number, digest in enumerate(own) if digest not in theirs})
    return changed


def with_more_rows(
    operation: Operation, context: Context, changed: list[set[int]], values: Values
) -> dict[int, Any]:
    """Give each table, by its `id`, with more altered rows than it had rows."""
    longer = {}
    for table, columns in zip(operation.tables, changed, strict=True):
        altered = np.flatnonzero(context.altered(table))
        if len(altered):
            extra = np.resize(altered, len(table.rows.ids) + 1)
            longer[id(table.value)] = _extended(table, extra, columns, values)
    return longer


def _extended(table: Table, extra: np.ndarray, columns: set[int], values: Values) -> Any:
    if sparse.issparse(table.value):
        return sparse.vstack([table.value, containers.take(table.value, extra)])
    frame = containers.as_frame(table.value)
    more = frame.iloc[extra].copy()
    for number in columns & set(range(containers.MOST_COLUMNS)):
        column = frame.iloc[:, number].infer_objects()
        more.isetitem(number, values(column.iloc[extra], column).array)
    is_numbered = frame.index.dtype.kind == "i" and not frame.index.name
    longer = pd.concat([frame, more], ignore_index=is_numbered)
    return containers.like(table.value, longer)


def _digests(table: Any) -> list[str]:
    step = containers.row_count(table) // _SAMPLED_ROWS + 1
    return [
        containers.digest(containers.hashes(each[::step]).tobytes())
        for _, each in containers.columns(table)
    ]
