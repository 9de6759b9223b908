"""Nothing may be learned from test rows: not in `fit`, and not inside `transform`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipegrade.checks.leakage import batches, outcome, uses
from pipegrade.checks.leakage.outcome import Sample
from pipegrade.checks.leakage.uses import AnswerUses
from pipegrade.checks.probing import probes, sides
from pipegrade.checks.probing.answer import Answer, Observation
from pipegrade.leakage.engine import Incomparable
from pipegrade.leakage.locate import Difference
from pipegrade.leakage.record import as_set
from pipegrade.leakage.verdicts import Leaks

_MOST_ROWS_TRIED = 300


def no_leakage(answer: Answer) -> None:
    """Nothing in the answer is learned from test rows, and the target is none of its inputs.

    The notebook runs again with the same training rows and other test rows, and neither the answer
    nor the rows that it is given may change. A row must also come out the same in any batch. The
    finding quotes the statement that leaks. What can't be tested costs nothing, and is left to a
    person. The answer may be a transformer, a model, a table, or a plain value such as a threshold.
    docs/leakage.md has the method and its limits.

    Codes: `leakage`.

    Example:
        checks.no_leakage(task.answer(env, "model"))
    """
    if answer.require() not in ("transformer", "model"):
        uses.report(answer, uses.dependence_on_test_rows(answer, _in_value))
        return
    sample = outcome.sample_for(answer)
    if batches.reads_the_target(answer, sample):
        target = answer.data.target
        raise answer.failure(
            "leakage",
            f"{answer.label} reads the label that is to be predicted",
            f"Changing {target} in the rows changed what comes out. New rows come without it, and "
            "a test score means nothing if the test rows carry their answers.",
            f"Leave {target} out of `{answer.data.split[0]}`.",
            kind="label-feature",
        )
    by_batch = batches.dependence_on_batch(answer, sample)
    if isinstance(by_batch, Leaks):
        uses.report(answer, by_batch)
    base = uses.original(answer)
    if base.work is not answer.work:
        sample = Sample(sample.rows, sample.as_array, sample.observe(base))

    def compare(first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
        return (
            _in_given_rows(sample, first, second, twin, "training")
            or _in_output(sample, first, second, twin)
            or _in_given_rows(sample, first, second, twin, "test")
        )

    uses.report(answer, uses.dependence_on_test_rows(answer, compare))
    uses.report(answer, by_batch)


def _in_value(first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
    difference = twin.in_variable(first)
    for each in (first, second):
        each.require()
    own, other = (each.work.ask("parts", **difference.question or {}) for each in (first, second))
    return [difference] if own[0] != other[0] else []


def _in_given_rows(
    sample: Sample, first: Answer, second: Answer, twin: AnswerUses, side: str
) -> list[Difference]:
    """Compare the notebook's own "training" rows, or the "test" rows that a twin leaves alone."""
    base, names = twin.answer, twin.answer.data.split
    own, other = (sides.named_sides(each.work, names) for each in (first, second))
    rows = [sides.held_out_rows(each.work, names, base.data.table) for each in (first, second)]
    if own is None or other is None or rows[0] is None or rows[1] is None:
        return []
    if side == "training":
        old, new, ids, other_ids = own.train, other.train, rows[0].train, rows[1].train
        name, compared = names[0], np.flatnonzero(ids >= 0)
    else:
        old, new, ids, other_ids = own.test, other.test, rows[0].test, rows[1].test
        name, compared = names[1], twin.alike
    difference = twin.in_variable(Answer(base.work, base.data, name), side)
    if side == "training" and as_set(ids) != as_set(other_ids):
        return [difference]
    if not np.array_equal(ids, other_ids) or len(old) != len(ids) or len(new) != len(ids):
        return []
    old, new = old.iloc[compared], new.iloc[compared]
    if set(old) != set(new):
        return [difference] if _tells_apart(base, sample, old, new) else []
    changed = _changed_cells_in_use(base, sample, old, new, own.are_arrays)
    if not changed.any():
        return []
    columns = frozenset(map(str, old.columns[changed.any(axis=0)]))
    test_rows = ids[compared][changed.any(axis=1)] if side == "test" else ids[:0]
    return [replace(difference, columns=columns, rows=tuple(test_rows.tolist()))]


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


def _in_output(sample: Sample, first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
    base, found = twin.answer, [twin.in_variable(twin.answer)]
    before, after = (_observed(base, sample, each) for each in (first, second))
    if _is_empty(before) or _is_empty(after):
        if second.work.new_errors() or _is_empty(before):
            raise Incomparable("it can't be used")
        return found  # such as a model for other columns
    old, new = before.features, after.features
    if old is not None and new is not None:
        if old.shape != new.shape:
            return found
        if probes.differs(old, new).any():
            changed = probes.differs(old, outcome.in_order_of(old, new))
            if changed.any():
                changed &= ~outcome.drawn_at_random(base, sample)[0]
            return found if changed.any() else []
    is_changed = outcome.changed_predictions(before, after).any()
    return found if is_changed and not outcome.drawn_at_random(base, sample)[1] else []


def _observed(base: Answer, sample: Sample, answer: Answer) -> Observation:
    if answer.work is base.work:
        return sample.seen
    return answer.once(("observed", id(sample)), lambda: sample.observe(answer))


def _is_empty(seen: Observation) -> bool:
    return seen.features is None and seen.predictions is None
