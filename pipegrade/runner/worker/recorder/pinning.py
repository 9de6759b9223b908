"""Making a rerun pick the same rows, in the same order, as the original run.

Altered rows go wherever they went at first, so every table keeps its length and its order. Other
rows do too, except where a filter now treats them differently: that is for the engine to see.
"""

from enum import Enum, auto

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.lineage import Table
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import MADE_UP, UNKNOWN, known

Sides = list[np.ndarray]
"""The positions of the rows in each result of an operation."""
_SMALLEST_SIDE, _MOST_FILTERED = 0.1, 0.25
"""Shares of a table: what a split sets aside at least, and what a filter drops at most."""


class Picking(Enum):
    BY_CHANCE = auto()
    """A split, a shuffle or a sample. Which duplicate of a row is kept is chance too."""
    BY_POSITION = auto()
    """A slice, or a list of positions or labels."""
    BY_VALUE = auto()
    """A mask, a query or a sort."""


def pinned(
    operation: Operation,
    context: Context,
    parent: Table,
    natural: Sides | None,
    picking: Picking,
    key: str = "",
) -> Sides | None:
    """Give the rows to pick, and note them. `natural` is None if the operation has failed."""
    notes, key = context.notes, key or operation.key
    seed = _seed_of(operation)
    before = notes.original("selection", key)
    chosen = _repeated(context, before, seed, parent)
    if picking is Picking.BY_POSITION and _is_regrouped(context, before, parent):
        picking = Picking.BY_CHANCE
    if chosen is None:
        chosen = natural
    elif natural is not None and len(natural) == 1 and picking is not Picking.BY_CHANCE:
        if picking is Picking.BY_VALUE:
            _note_doubts(operation, context, parent, chosen[0], natural[0])
        chosen = [_as_filtered(context, parent, chosen[0], natural[0], picking)]
    if chosen is not None:
        names = [notes.array(side) for side in chosen]
        notes.add("selection", key, ids=notes.array(parent.rows.ids), sides=names, seed=seed)
    return chosen


def _repeated(context: Context, before: Event, seed: str, parent: Table) -> Sides | None:
    """Give the rows that the original run picked, as positions in this run's table."""
    # With another seed it is another split, which the code may have chosen by its score.
    if not before or before["seed"] != seed:
        return None
    noted = [context.notes.original_array(name) for name in [before["ids"], *before["sides"]]]
    arrays = [each for each in noted if each is not None]
    if len(arrays) < len(noted):
        return None
    given, *sides = arrays
    ids = parent.rows.ids
    if np.array_equal(given, ids):
        return sides
    found = [_positions_of(_told_apart(given)[side], _told_apart(ids)) for side in sides]
    is_new = ~np.isin(ids, given)
    is_held_out = np.isin(given[sides[0]], context.orders.held_out_ids)
    if len(sides) == 1 and is_held_out.all():
        return found
    # A row that only this run has let through counts as a training row, if it can be one.
    if not is_held_out.any():
        is_new &= (ids != UNKNOWN) & ~context.held_out(parent)
    return [np.append(found[0], np.flatnonzero(is_new)), *found[1:]]


def _is_regrouped(context: Context, before: Event, parent: Table) -> bool:
    """Altered rows may join or leave a group, which moves the other rows' positions in it."""
    given = context.notes.original_array(before.get("ids", ""))
    if given is None or np.array_equal(given, parent.rows.ids):
        return False
    moved = np.setxor1d(given, parent.rows.ids)
    return len(moved) > 0 and bool(np.isin(moved, context.orders.altered_ids).all())


def _as_filtered(
    context: Context, parent: Table, before: np.ndarray, natural: np.ndarray, picking: Picking
) -> np.ndarray:
    """Let the operation's own choice stand for the unaltered rows, if it is a filter."""
    count, held_out = len(parent.rows.ids), context.held_out(parent)
    if _is_side_of_a_split(held_out, before) or len(np.unique(before)) < len(before):
        return before
    is_run = len(natural) > 0 and bool((np.abs(np.diff(natural)) == 1).all())
    if is_run and picking is Picking.BY_POSITION and parent.rows.unpinned_order is not None:
        natural = _positions_of(parent.rows.unpinned_order[natural], parent.rows.ids)
    elif picking is Picking.BY_POSITION and len(before) < (1 - _MOST_FILTERED) * count:
        return before
    changed = context.altered(parent) | np.isin(parent.rows.ids, context.orders.changed_ids)
    kept = np.union1d(natural[~changed[natural]], before[changed[before]]).astype(int)
    return before if np.array_equal(kept, np.sort(before)) else kept


def _note_doubts(
    operation: Operation, context: Context, parent: Table, before: np.ndarray, natural: np.ndarray
) -> None:
    """A mask that gives one side of a split is pinned, and so is any filter that is part of it."""
    held_out = context.held_out(parent)
    if not _is_side_of_a_split(held_out, before):
        return
    others = natural[~held_out[natural]]
    is_test_side = held_out[before].any()
    if is_test_side and len(known(parent.rows.ids[others])):
        context.note("moved test side", operation, ids=context.notes.array(parent.rows.ids[others]))
    leaves_some_out = len(before) < np.count_nonzero(~held_out)
    if not is_test_side and leaves_some_out and not np.array_equal(others, before):
        context.note("moved training side", operation)


def _is_side_of_a_split(held_out: np.ndarray, positions: np.ndarray) -> bool:
    if not len(positions) or held_out.all() or not held_out.any():
        return False
    is_large = len(positions) >= _SMALLEST_SIDE * len(held_out)
    return bool(held_out[positions].all() or (is_large and not held_out[positions].any()))


def _told_apart(ids: np.ndarray) -> np.ndarray:
    """Rows without an id, such as the days that `asfreq` fills in, go by their order."""
    is_unknown = ids == UNKNOWN
    return np.where(is_unknown, MADE_UP - np.cumsum(is_unknown), ids)


def _positions_of(wanted: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """A row that is missing is left out."""
    distinct, first = np.unique(ids, return_index=True)
    found = pd.Index(distinct).get_indexer(wanted[wanted != UNKNOWN])
    return first[found[found >= 0]]


def _seed_of(operation: Operation) -> str:
    """A count may follow the altered labels. But a seed or a share of test rows has been chosen."""
    seed, share = operation.options.get("random_state"), operation.options.get("test_size")
    seed_text = str(seed) if isinstance(seed, int | np.integer) else ""
    return f"{seed_text} {share}" if isinstance(share, float) else seed_text
