"""scikit-learn's calls that divide or draw rows, which tell exactly where each row goes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pipegrade.runner.worker.recorder import containers, identifying, repairs
from pipegrade.runner.worker.recorder.context import Context, Place
from pipegrade.runner.worker.recorder.estimators import is_splitter
from pipegrade.runner.worker.recorder.lineage import Rows, Table, picked
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation, parameters_of
from pipegrade.runner.worker.recorder.orders import MADE_UP, UNKNOWN
from pipegrade.runner.worker.recorder.pinning import Picking, Sides, pinned
from pipegrade.runner.worker.recorder.results_of import follow_rows

_MOST_FOLDS, _MOST_KEPT_SPLITS = 25, 3


def divides_arrays(operation: Operation) -> bool:
    """Such as `train_test_split`, `shuffle` and `resample`."""
    return operation.is_sklearns and {"arrays", "random_state"} <= parameters_of(operation.function)


def yields_folds(operation: Operation) -> bool:
    return operation.name == "split" and is_splitter(operation.owner)


def divide(operation: Operation, context: Context) -> Any:
    arrays, parent = operation.arguments, operation.surest_table
    if (repaired := repairs.split_before_copying(operation, context, parent)) is not None:
        results, sides_of_rows = repaired
    else:
        results, sides = _divided(operation, context, parent)
        place = context.place(operation)
        sides_of_rows = [picked(parent.rows, side, place) for side in sides]
    for number, result in enumerate(results):
        own = operation.rows_of(arrays[number // len(sides_of_rows)])
        rows = sides_of_rows[number % len(sides_of_rows)]
        context.lineage.remember(result, replace(rows, fit=own.fit if own else ""))
    if len(sides_of_rows) == 2:
        names = [context.notes.array(rows.ids) for rows in sides_of_rows]
        context.note(
            "split", operation, sides=names, seed=str(operation.options.get("random_state"))
        )
        if len(context.first_splits) < _MOST_KEPT_SPLITS:
            context.first_splits[operation.key] = results
    operation.facts.add("selection")
    return results if len(results) > 1 else results[0]


def folds(operation: Operation, context: Context) -> Iterator[Any]:
    operation.facts.add("folds")
    return pinned_folds(operation, context, operation.run(), context.about(operation))


def pinned_folds(
    operation: Operation, context: Context, natural: Iterable[Any], about: Event
) -> Iterator[Any]:
    parent = operation.surest_table
    for number, fold in enumerate(natural):
        if number < _MOST_FOLDS:
            key = f"{operation.key}.{number}"
            fold = tuple(pinned(operation, context, parent, list(fold), Picking.BY_CHANCE, key))  # type: ignore[arg-type]
            names = [context.notes.array(parent.rows.ids[side]) for side in fold]
            context.notes.add("split", key, sides=names, **about)
        yield fold


def resample(operation: Operation, context: Context) -> Any:
    """A sampler's `fit_resample` drops some rows, or adds copies and blends after the real ones."""
    parent, place = operation.surest_table, context.place(operation)
    if repairs.is_wanted(operation, context):
        context.skipped_samplers[place.site] = operation.owner
        results, rows = operation.arguments[:2], replace(parent.rows, copied_at=place)
    else:
        with context.paused():
            results = follow_rows(operation, context)
        rows = _resampled_rows(results[0], context, parent, place)
        # Where its rows were pinned, its labels have to follow them.
        may_be_pinned = context.orders.is_twin and (rows.ids >= 0).all()
        if may_be_pinned or containers.row_count(results[1]) != len(rows.ids):
            results = (results[0], _labels_of(operation.arguments[1], parent, rows.ids))
    for result in results:
        context.lineage.remember(result, rows)
    return results


def _resampled_rows(table: Any, context: Context, parent: Table, place: Place) -> Rows:
    rows = context.lineage.rows_of(table)
    added = containers.row_count(table) - len(parent.rows.ids)
    # A blend that happens to equal a real row is a blend all the same.
    has_blends = rows is not None and added > 0 and UNKNOWN in rows.ids
    in_order = np.arange(len(parent.rows.ids))
    if rows is None or (has_blends and identifying.has_values_at(table, parent.value, in_order)):
        rows = replace(rows or parent.rows, ids=np.append(parent.rows.ids, np.full(added, UNKNOWN)))
    rows = replace(rows, ids=np.where(rows.ids == UNKNOWN, MADE_UP, rows.ids))
    if added > 0 or MADE_UP in rows.ids:
        return replace(rows, copied_at=place)
    return rows


def _labels_of(labels: Any, parent: Table, ids: np.ndarray) -> Any:
    order = np.argsort(parent.rows.ids)
    return containers.take(labels, order[np.searchsorted(parent.rows.ids[order], ids)])


def _divided(operation: Operation, context: Context, parent: Table) -> tuple[list[Any], Sides]:
    """The call gets the rows' positions as one more array, and so tells what it has done."""
    arrays, numbers = operation.arguments, np.arange(len(parent.rows.ids))
    try:
        results = list(operation.attempt(*arrays, numbers))
        count = len(results) // (len(arrays) + 1)
        results, natural = results[:-count], results[-count:]
    except Exception:
        results, natural = [], None
    sides = pinned(operation, context, parent, natural, Picking.BY_CHANCE)
    if sides is None:
        raise LookupError("the call is to be made as it was written, and fail in its own words")
    if natural is None or not all(map(np.array_equal, sides, natural)):
        results = [containers.take(array, side) for array in arrays for side in sides]
    return results, sides
