"""The notebook's own training rows and test rows, which a twin must find as they were."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipegrade.checks.leakage import outcome
from pipegrade.checks.leakage.outcome import Sample
from pipegrade.checks.leakage.uses import AnswerUses
from pipegrade.checks.probing import probes, sides
from pipegrade.checks.probing.answer import Answer
from pipegrade.leakage.locate import Difference
from pipegrade.leakage.record import as_set
from pipegrade.runner.worker.recorder.orders import UNKNOWN

_MOST_ROWS_TRIED = 300


class _Side(NamedTuple):
    """The training rows or the test rows of one run."""

    rows: pd.DataFrame
    ids: np.ndarray
    is_array: bool


def in_training_rows(
    sample: Sample, first: Answer, second: Answer, twin: AnswerUses
) -> list[Difference]:
    old, new = _side_of(first, "train"), _side_of(second, "train")
    if old is None or new is None:
        return []
    difference = twin.in_variable(_variable(twin, 0), "training")
    if as_set(old.ids) != as_set(new.ids):
        return [difference]
    found = _compare(twin.answer, sample, old, new, np.flatnonzero(old.ids >= 0), difference)
    copied_at = twin.held_out.copied_at
    if copied_at and not found:
        added = Difference("training", added_at=copied_at)
        found = _compare(twin.answer, sample, old, new, np.flatnonzero(old.ids == UNKNOWN), added)
    return [replace(each, rows=()) for each in found]


def in_test_rows(
    sample: Sample, first: Answer, second: Answer, twin: AnswerUses
) -> list[Difference]:
    """Compare those whose features a twin leaves alone."""
    old, new = _side_of(first, "test"), _side_of(second, "test")
    if old is None or new is None:
        return []
    difference = twin.in_variable(_variable(twin, 1), "test")
    return _compare(twin.answer, sample, old, new, twin.alike, difference)


def _side_of(answer: Answer, side: str) -> _Side | None:
    data = answer.data
    tables = sides.named_sides(answer.work, data.split)
    ids = sides.held_out_rows(answer.work, data.split, data.table)
    if tables is None or ids is None:
        return None
    return _Side(getattr(tables, side), getattr(ids, side), tables.are_arrays)


def _variable(twin: AnswerUses, position: int) -> Answer:
    work, data = twin.answer.work, twin.answer.data
    return Answer(work, data, data.split[position])


def _compare(
    answer: Answer,
    sample: Sample,
    old: _Side,
    new: _Side,
    positions: np.ndarray,
    difference: Difference,
) -> list[Difference]:
    """Give the `difference`, with its columns and rows, if the rows at these positions have one."""
    are_aligned = np.array_equal(old.ids, new.ids) and len(old.rows) == len(new.rows) == len(
        old.ids
    )
    if not are_aligned:
        return []
    before, after = old.rows.iloc[positions], new.rows.iloc[positions]
    if set(before) != set(after):
        return [difference] if _tells_apart(answer, sample, before, after) else []
    changed = _changed_cells_in_use(answer, sample, before, after, old.is_array)
    if not changed.any():
        return []
    columns = frozenset(map(str, before.columns[changed.any(axis=0)]))
    rows = old.ids[positions][changed.any(axis=1)]
    return [replace(difference, columns=columns, rows=tuple(rows.tolist()))]


def _changed_cells_in_use(
    answer: Answer, sample: Sample, old: pd.DataFrame, new: pd.DataFrame, are_arrays: bool
) -> np.ndarray:
    """Mark the cells that differ, in the columns that the answer uses."""
    if old.equals(new):
        return np.zeros(old.shape, bool)
    new = new[old.columns]
    if are_arrays and all(dtype.kind in "biuf" for dtype in [*old.dtypes, *new.dtypes]):
        new = pd.DataFrame(outcome.in_order_of(old.to_numpy(float), new.to_numpy(float)), old.index)
    changed = outcome.changed_cells(old, new)
    for number in np.flatnonzero(changed.any(axis=0)):
        rows, column = np.flatnonzero(changed[:, number]), old.columns[number]
        some = np.union1d(rows[: _MOST_ROWS_TRIED // 2], np.arange(min(len(old), 20)))
        tried, swapped = old.iloc[some], old.iloc[some].copy()
        swapped[column] = new[column].iloc[some].array
        if not _tells_apart(answer, sample, tried, swapped):
            changed[:, number] = False
    return changed


def _tells_apart(answer: Answer, sample: Sample, old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """A column that the answer doesn't use can't leak into it."""
    before, after = (sample.observe(answer, rows[:_MOST_ROWS_TRIED]) for rows in (old, new))
    if before.error or before.text is not None:
        return False  # the name now stands for rows that the answer has prepared
    if before.features is not None and after.features is not None:
        shapes_differ = before.features.shape != after.features.shape
        return shapes_differ or bool(probes.differs(before.features, after.features).any())
    return bool(after.error) or bool(outcome.changed_predictions(before, after).any())
