"""Leakage inside `transform`: a row must come out the same in any batch, whatever its label."""

import functools
import re
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.leakage.outcome import (
    Sample,
    changed_predictions,
    drawn_at_random,
    second_call,
)
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer, Observation
from pipegrade.checks.probing.rows import is_continuous
from pipegrade.leakage.engine import UNREADABLE
from pipegrade.leakage.locate import Locator
from pipegrade.leakage.record import Record
from pipegrade.leakage.verdicts import Clean, Leak, Leaks, Untested, Verdict
from pipegrade.runner.work import CodePlace, Work
from pipegrade.runner.worker import codec
from pipegrade.runner.worker.recorder.altering import far_off

# What scikit-learn and pandas say when a batch lacks a category, or a spread of values.
_LACKS_VARIETY = re.compile(
    r"feature names should match|features, but .* is expecting|columns are missing|not in index"
    r"|Bin edges must be unique"
)
_TOLERANCE = 1e-5


def reads_the_target(answer: Answer, sample: Sample) -> bool:
    rows, target = sample.rows, answer.data.target
    if target not in rows:
        return False
    others = rows.assign(**{target: rows[target].iloc[np.roll(np.arange(len(rows)), 1)].array})
    everything = np.arange(len(rows))
    return _has_changed(answer, sample, sample.observe(answer, others), everything)


def dependence_on_batch(answer: Answer, sample: Sample) -> Verdict:
    if sample.seen.error:
        return Clean()  # other checks say why it fails
    is_steady = True
    for batch, kept in _other_batches(codec.encode(sample.rows), answer.data.target):
        # Predicting costs most, and is only needed where a model's input can't be seen.
        quick = sample.seen.features is not None
        seen = _features_only(answer, sample, batch) if quick else sample.observe(answer, batch)
        is_steady = is_steady and not _differs(sample.seen, seen, kept)
        lacks_variety = len(kept) == 1 and seen.error and _LACKS_VARIETY.search(seen.error.message)
        if lacks_variety or _has_changed(answer, sample, seen, kept):
            calls = [sample.traced_request(answer), sample.traced_request(answer, batch)]
            place = place_in_call(answer.work, calls, np.setdiff1d(np.arange(len(batch)), kept))
            return Leaks([Leak("batch-statistic", place)])
    return Clean() if is_steady else _steadiness(answer, sample)


def place_in_call(work: Work, calls: list[Any], altered: np.ndarray) -> CodePlace:
    """Find the line that leaks in a call, which is made twice with other `altered` rows."""
    try:
        traces = [Record(work.ask("trace_call", call=call, altered=altered)) for call in calls]
        origin = Locator(traces[0], traces[1]).first_origin()
    except UNREADABLE:
        origin = None
    return origin.step.place.in_code if origin else CodePlace()


def far_rows(rows: pd.DataFrame, table: pd.DataFrame, columns: list[Any]) -> pd.DataFrame:
    """Give rows with the same gaps and types that drag every statistic of `table` along."""
    far = rows.copy()
    for name in columns:
        far[name] = far_off(rows[name], table[name])
    return far


def _features_only(answer: Answer, sample: Sample, batch: pd.DataFrame) -> Observation:
    return answer.seen("observe", len(batch), **sample.request(answer, batch) | {"predicted": 0})


def _steadiness(answer: Answer, sample: Sample) -> Verdict:
    """An imputer may draw at random. A step that does so for complete rows hides any leak."""
    complete = np.flatnonzero(sample.rows.notna().all(axis=1))
    if _differs(sample.seen, second_call(answer, sample), complete):
        return Untested("It treats the same rows differently in each call.")
    return Clean()


def _differs(first: Observation, second: Observation, rows: np.ndarray) -> bool:
    if first.features is None or second.features is None:
        changed = changed_predictions(first, second)
        return len(changed) > 0 and bool(changed[rows].any())
    if first.features.shape != second.features.shape:
        return True
    return bool(probes.differs(first.features[rows], second.features[rows], _TOLERANCE).any())


@functools.lru_cache(maxsize=4)
def _other_batches(encoded: bytes, target: str) -> list[tuple[pd.DataFrame, np.ndarray]]:
    """Batches of the same length, each with the positions of the rows that it has kept."""
    rows = codec.decode(encoded).reset_index(drop=True)
    # Length, order and gaps stay, so that random draws and rounding fall the same way.
    far = far_rows(rows[::2], rows, [name for name in rows if name != target])
    batches = [(pd.concat([rows[1::2], far]).sort_index(), np.arange(1, len(rows), 2))]
    # Among its own copies, a row shows any list of categories that is read off the batch.
    position = _unusual_row(rows)
    copies = rows.iloc[np.full(len(rows), position)].reset_index(drop=True)
    # Whole numbers are floats only while another row has a gap, which a cast to text would show.
    for name, column in copies.items():
        if column.dtype.kind == "f" and not is_continuous(rows[name]) and (column % 1 == 0).all():
            copies[name] = column.astype(int)
    return [*batches, (copies, np.array([position]))]


def _unusual_row(rows: pd.DataFrame) -> int:
    """Find a real row whose categories come first neither by alphabet nor in the batch."""
    real = rows[: max(len(rows) // 2, 1)]
    gaps = real.isna().sum(axis=1)
    categories = [name for name, column in real.items() if not is_continuous(column)]
    levels = real.loc[gaps == gaps.min(), categories].astype(object).map(str)
    first = rows.iloc[0][categories].map(str)
    return int(((levels != levels.min()).sum(axis=1) + (levels != first).sum(axis=1)).idxmax())


def _has_changed(answer: Answer, sample: Sample, after: Observation, kept: np.ndarray) -> bool:
    """Say whether the kept rows came out otherwise than before, chance aside."""
    before = sample.seen
    if before.features is not None and after.features is not None:
        old, new = before.features[kept], after.features[kept]
        if old.shape != new.shape:
            return True
        changed = probes.differs(old, new, _TOLERANCE)
        if changed.any() and (changed & ~drawn_at_random(answer, sample)[0]).any():
            return True
    changed = changed_predictions(before, after)
    return bool(len(changed) and changed[kept].any() and not drawn_at_random(answer, sample)[1])
