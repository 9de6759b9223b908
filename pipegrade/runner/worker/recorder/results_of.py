"""Running any other operation, and handing the ids of its rows on to its results."""

import operator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import containers, identifying, joins, lineage, predictions
from pipegrade.runner.worker.recorder.containers import is_pandas, is_table, row_count
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.lineage import Found, Holder, Rows, Table
from pipegrade.runner.worker.recorder.operation import Operation, parameters_of
from pipegrade.runner.worker.recorder.orders import UNKNOWN
from pipegrade.runner.worker.recorder.pinning import Picking, pinned
from pipegrade.runner.worker.recorder.whole_groups import is_grouping


def follow_rows(operation: Operation, context: Context) -> Any:
    if (table := _changed_in_place(operation)) is not None:
        return _follow_in_place(operation, context, table)
    try:
        result = operation.run()
    except Exception:
        # A sample may ask for more rows than a twin has, since it counted the altered labels.
        parent = operation.tables[0]
        if not _is_by_chance(operation) or not is_pandas(operation.owner):
            raise
        if not (sides := pinned(operation, context, parent, None, Picking.BY_CHANCE)):
            raise
        result = operation.result = containers.take(parent.value, sides[0])
        context.lineage.remember(result, lineage.picked(parent.rows, sides[0], None))
        return result
    if operation.name == "duplicated":
        result = _same_duplicates(operation, context, result)
    if _is_transposed(result, operation.tables[0]):
        context.lineage.remember(result, Holder(operation.tables, operation))
    elif is_table(result):
        result = _with_rows(operation, context, result, operation.key)
    elif type(result) in (list, tuple) and operation.is_call:
        result = _each_with_rows(operation, context, result)
    elif _may_stand_for_tables(result) and result is not operation.owner:
        context.lineage.remember(result, Holder(operation.tables, operation))
    operation.result = result
    return result


def _is_transposed(result: Any, parent: Table) -> bool:
    """As in `np.cov(table.T)`."""
    if not isinstance(result, np.ndarray | pd.DataFrame) or result.ndim != 2:
        return False
    if result.shape != np.shape(parent.value)[::-1] or len(result) == len(parent.value):
        return False
    return np.array_equal(np.asarray(result).T[:1], np.asarray(parent.value[:1]))


def _each_with_rows(operation: Operation, context: Context, results: Any) -> Any:
    """The list stays the same object, since the code may hold it under another name too."""
    followed = list(results)
    for number, result in enumerate(containers.items_of(results)):
        if is_table(result):
            followed[number] = _with_rows(operation, context, result, f"{operation.key}.{number}")
    is_unchanged = all(map(operator.is_, followed, results))
    return results if is_unchanged else type(results)(followed)


def _with_rows(operation: Operation, context: Context, result: Any, key: str) -> Any:
    """Remember the result's rows, and give it with the rows that are pinned."""
    if context.lineage.rows_of(result) and result is not operation.owner:
        return result
    pieces = [each for each in operation.inputs if is_table(each)]
    if _is_joined(result, pieces):
        place = context.place(operation)
        context.lineage.remember(result, lineage.joined(pieces, operation.tables, place))
        operation.facts.add("selection")
        return result
    found = lineage.find(result, operation.tables, _may_reorder(operation, context, result))
    if found is None:
        return result
    rows = found.parent.rows
    if found.positions is not None or _may_pick_fewer(operation, context, key):
        result, rows = _pinned_result(operation, context, result, found, key)
    context.lineage.remember(result, predictions.rows_made_by(operation, result, rows))
    if operation.is_call and key == operation.key:  # it is the call's only result
        joins.note_partners(operation, context, found.parent, Table(result, rows))
    return result


def _is_joined(result: Any, pieces: list[Any]) -> bool:
    counts = list(map(row_count, pieces))
    return len(counts) > 1 and all(counts) and row_count(result) == sum(counts)


def _may_reorder(operation: Operation, context: Context, result: Any) -> bool:
    """A row that sums a group up is none of its rows, even if it has the values of one."""
    if not is_grouping(operation.owner) or operation.owner.ngroups != row_count(result):
        return operation.is_call
    if row_count(result) == len(operation.tables[0].rows.ids):
        context.notes.add("groups of one", operation.key)
    # Days that were one row each stay those rows, although a twin's later date adds more days.
    return bool(context.notes.original("groups of one", operation.key))


def _may_pick_fewer(operation: Operation, context: Context, key: str) -> bool:
    """A call that keeps all rows in one run may drop or move some in the other."""
    if context.notes.original("selection", key):
        return True
    return operation.is_call and is_pandas(operation.owner) and _is_by_chance(operation)


def _pinned_result(
    operation: Operation, context: Context, result: Any, found: Found, key: str
) -> tuple[Any, Rows]:
    parent, place = found.parent, context.place(operation)
    natural = np.arange(row_count(result)) if found.positions is None else found.positions
    if not operation.is_call or not _only_picks(result, parent.value, natural):
        # Rows that a merge repeats are no copies, since each has gained other values.
        rows = lineage.picked(parent.rows, natural, place)
        return result, replace(rows, copied_at=parent.rows.copied_at)
    operation.facts.add("selection")
    sides = pinned(operation, context, parent, [natural], _picking(operation), key)
    positions = sides[0] if sides else natural
    rows = lineage.picked(parent.rows, positions, place)
    if np.array_equal(positions, natural):
        return result, rows
    chosen = containers.take(parent.value, positions)
    if is_pandas(result) and not result.index.equals(parent.value.index[natural]):
        chosen = chosen.reset_index(drop=True)
    if len(natural) == len(parent.rows.ids) and not _is_by_chance(operation):
        rows = replace(rows, unpinned_order=parent.rows.ids[natural])
    return chosen, rows


def _only_picks(result: Any, parent: Any, positions: np.ndarray) -> bool:
    """Say whether the result is the parent's rows at these positions, with the same values."""
    if UNKNOWN in positions or type(result) is not type(parent):
        return False
    if containers.width(result) != containers.width(parent):
        return False
    if isinstance(result, pd.DataFrame) and not result.columns.equals(parent.columns):
        return False
    return identifying.has_values_at(result, parent, positions)


def _picking(operation: Operation) -> Picking:
    if _is_by_chance(operation):
        return Picking.BY_CHANCE
    given = [*operation.arguments, *operation.options.values()]
    parameters = parameters_of(operation.function)
    if "n" in parameters and "keep" not in parameters and len(given) <= 1:  # such as `head`
        return Picking.BY_POSITION
    for table in filter(is_table, given):
        if not operation.rows_of(table):  # it lists positions or labels
            return Picking.BY_POSITION
    return Picking.BY_VALUE


def _is_by_chance(operation: Operation) -> bool:
    is_seeded = "random_state" in parameters_of(operation.function)
    is_sampler = not is_table(operation.owner) and hasattr(type(operation.owner), "fit_resample")
    if is_sampler:  # one without a seed drops rows by their neighbours
        return hasattr(operation.owner, "random_state")
    return is_seeded or operation.name in ("drop_duplicates", "shuffle")


def _same_duplicates(operation: Operation, context: Context, result: Any) -> Any:
    """A training row is no other row for having a double among the held-out ones."""
    before = context.notes.exchange("duplicates", operation.key, np.array(result))
    if before is not None:
        result[:] = before
    return result


def _changed_in_place(operation: Operation) -> Table | None:
    is_in_place = operation.options.get("inplace") is True and is_pandas(operation.owner)
    is_shuffle = operation.name == "shuffle" and len(operation.arguments) == 1
    is_sort = operation.name in ("sort", "reverse") and is_table(operation.owner)
    return operation.tables[0] if is_in_place or is_shuffle or is_sort else None


def _follow_in_place(operation: Operation, context: Context, table: Table) -> Any:
    changed = table.value
    before = changed.copy(deep=False) if is_pandas(changed) else changed.copy()
    result = operation.run()
    operation.changed.append(changed)
    may_pick_fewer = _may_pick_fewer(operation, context, operation.key)
    if identifying.has_same_index(changed, before) and not may_pick_fewer:
        return result
    context.lineage.forget(changed)
    found = lineage.find(changed, [Table(before, table.rows)], may_reorder=True)
    if found is None:
        return result
    chosen, rows = changed, table.rows
    if found.positions is not None or may_pick_fewer:
        chosen, rows = _pinned_result(operation, context, changed, found, operation.key)
    if chosen is not changed and is_pandas(changed):
        changed._update_inplace(chosen.copy())
    elif chosen is not changed:
        changed[:] = chosen
    context.lineage.remember(changed, rows)
    return result


def _may_stand_for_tables(result: Any) -> bool:
    is_plain = isinstance(result, dict) or type(result).__module__ in ("builtins", "numpy")
    return callable(result) or not is_plain
