"""A last twin, for what was learned from held-out rows and has changed no use so far.

Other rows seldom change which column is the best, and none lowers a minimum of zero. So a call that
is given altered rows finds its columns in each other's places, and their extremes a little further
out. An earlier twin notes each call to which that would make a difference.
"""

from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers, hurrying
from pipegrade.runner.worker.recorder.altering import is_continuous
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.lineage import Table
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.parts import parts_of
from pipegrade.runner.worker.recorder.whole_groups import is_grouping

_A_LITTLE = 0.01
_MOST_STATISTICS = 12
"""For each column, as `describe` gives them."""


def note_fit(operation: Operation, context: Context, changed: set[int]) -> list[int]:
    """Give the columns that this run is to swap in the fit, if any."""
    columns = _swappable(operation.tables[0].value, changed)
    if not columns:
        return []
    context.swappable_steps[id(operation.owner)] = operation.owner
    if hasattr(operation.owner, "transform"):
        context.notes.add("for the last twin", operation.key)
    return columns if context.orders.is_last else []


def fit(operation: Operation, context: Context, columns: list[int], labels: Any) -> Any:
    table = operation.tables[0].value
    others = hurrying.with_fewer_rows(operation, context, table, labels)
    others[id(table)] = _swapped(others.get(id(table), table), columns)
    return operation.fit_on(others, context.lineage)


def attribute(operation: Operation, context: Context) -> Any:
    """A model ranks columns only for code that looks inside it, as at its `coef_`."""
    value = operation.run()
    if id(operation.owner) not in context.swappable_steps:
        return value
    context.notes.add("for the last twin", operation.key)
    return value[::-1] if context.orders.is_last and _is_falling(value) else value


def _is_falling(value: Any) -> bool:
    """Such as the shares of principal components, which are the same in any order of columns."""
    if not isinstance(value, np.ndarray) or value.ndim != 1:
        return False
    return value.dtype.kind == "f" and bool((np.diff(value) < 0).all())


def note_statistic(operation: Operation, context: Context, result: Any) -> None:
    if isinstance(result, float):
        context.notes.add("statistic", operation.key, value=float(result))


def statistic(operation: Operation, context: Context, changed: set[int], result: Any) -> Any:
    """Give that of other columns. A loop over columns gets the statistic of its next round."""
    table = operation.tables[0]
    columns, of_next_round = _swappable(table.value, changed), _of_next_round(operation, context)
    if not _is_of_whole_columns(operation, result) or (not columns and of_next_round is None):
        return result
    context.notes.add("for the last twin", operation.key)
    if not context.orders.is_last:
        return result
    if of_next_round is not None:
        return type(result)(of_next_round)
    swapped = _widened(_swapped(table.value, columns), _with_extremes(table, context, changed))
    return operation.run_on({id(table.value): swapped}, context.lineage)


def of_other_groups(operation: Operation, context: Context, far: Any, usual: Any) -> Any:
    """Groups whose statistic depends on the added rows take each other's, and so change places."""
    if not isinstance(far, pd.Series) or not far.index.equals(usual.index):
        return far
    moved = np.flatnonzero(far.notna() & (far != usual))
    if len(moved) > 1:
        context.notes.add("for the last twin", operation.key)
    if context.orders.is_last:
        far.iloc[moved] = far.iloc[np.roll(moved, 1)].array
    return far


def extreme(operation: Operation, context: Context, changed: set[int], result: Any) -> Any:
    """More rows have left this result as it was. A minimum or a maximum moves a little further."""
    table = operation.tables[0]
    columns = _with_extremes(table, context, changed)
    if not columns or not _is_of_whole_columns(operation, result):
        return result
    further = operation.run_on({id(table.value): _widened(table.value, columns)}, context.lineage)
    if parts_of(further) == parts_of(result):
        return result
    context.notes.add("for the last twin", operation.key)
    return further if context.orders.is_last else result


def _is_of_whole_columns(operation: Operation, result: Any) -> bool:
    """A result for each group of rows has parts that no held-out row bears on."""
    if is_grouping(operation.owner):
        return False
    most = max(containers.width(operation.tables[0].value), _MOST_STATISTICS)
    return not containers.is_table(result) or containers.row_count(result) <= most


def _with_extremes(table: Table, context: Context, changed: set[int]) -> list[int]:
    """Give the changed columns whose minimum or maximum a held-out row could have."""
    frame, found = containers.as_frame(table.value), []
    is_kept = context.held_out(table) & ~context.altered(table)
    for number in changed:
        column = frame.iloc[:, number]
        are_classes = str(column.name) == context.orders.target and not is_continuous(column)
        if column.dtype.kind not in "iuf" or column.nunique() <= 2 or are_classes:
            continue
        # Rows that are held out for being the latest can't have the earliest year.
        if _lie_on_both_sides(column[is_kept], column.median()):
            found.append(number)
    return found


def _lie_on_both_sides(values: pd.Series, middle: float) -> bool:
    return bool((values <= middle).any() and (values >= middle).any())


def _of_next_round(operation: Operation, context: Context) -> float | None:
    site = operation.key.partition("#")[0]
    for visit in (operation.visit + 1, 1):
        noted = context.notes.original("statistic", f"{site}#{visit}")
        if noted and visit != operation.visit:
            return float(noted["value"])
    return None


def _swappable(table: Any, changed: set[int]) -> list[int]:
    """Give the changed columns of numbers, if there are several."""
    if len(changed) < 2:
        return []
    kinds = [column.dtype.kind for _, column in containers.columns(table)]
    numbers = [number for number in sorted(changed) if kinds[number] in "biuf"]
    return numbers if len(numbers) > 1 else []


def _widened(table: Any, columns: list[int]) -> Any:
    frame = containers.as_frame(table).copy()
    for number in columns:
        column = frame.iloc[:, number]
        outwards = (column == column.max()) * 1.0 - (column == column.min())
        frame.isetitem(number, column + _A_LITTLE * outwards)
    return containers.like(table, frame)


def _swapped(table: Any, columns: list[int]) -> Any:
    """Each of these columns gets the values of the one before it, and keeps its type and gaps."""
    frame = containers.as_frame(table)
    swapped = frame.copy()
    for position, before in zip(columns, np.roll(columns, 1), strict=True):
        own, values = frame.iloc[:, position], frame.iloc[:, before].ffill().bfill()
        swapped.isetitem(position, values.astype(own.dtype).where(own.notna().array).array)
    return containers.like(table, swapped)
