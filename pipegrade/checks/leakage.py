"""Nothing may be learned from test rows: not in `fit`, and not inside `transform`."""

import numpy as np
import pandas as pd

from pipegrade.checks import probes, twin
from pipegrade.checks.answer import Answer, Seen
from pipegrade.checks.failure import Failure
from pipegrade.checks.heldout import far_off
from pipegrade.checks.rows import is_number

WHY = "A score on rows that have shaped the model says too little about rows that haven't."
_TRAINING_ROWS, _FEATURES, _VERDICTS = "training rows", "features", "verdicts"


def no_leakage(answer: Answer) -> None:
    """The answer stays the same when the notebook runs with other test rows, and a row comes out
    the same in any batch."""
    rows, seen = probes.awkward(answer)
    if seen.error or seen.text is not None:  # other checks say why; go on with what it accepts
        rows = probes.real_rows(probes.split_for(answer))
        seen = answer.observe(rows, predicted=len(rows))
    _treats_rows_alone(answer, rows, seen)
    base = twin.original(answer)
    columns = [name for name in answer.data.features if name in base.split.train.rows]

    def look(other: Answer) -> dict[str, np.ndarray] | None:
        found = seen if other.work is answer.work else other.observe(rows, predicted=len(rows))
        if not (tables := _tables(found)):
            return None
        train = other.split.train.rows.reindex(columns=columns)
        return {_TRAINING_ROWS: _as_numbers(train)} | tables

    if evidence := twin.dependence_on_test_rows(answer, look):
        raise _accusation(answer, evidence, columns)


def _treats_rows_alone(answer: Answer, rows: pd.DataFrame, seen: Seen) -> None:
    # The same length, order and gaps, so that random draws and rounding fall the same way.
    columns = [name for name in answer.data.features if name in rows]
    kept = np.arange(len(rows)) % 2 == 1
    far = far_off(rows[~kept], probes.split_for(answer).train.rows, columns)
    before = _tables(seen)
    after = _tables(answer.observe(pd.concat([rows[kept], far]).sort_index(), predicted=len(rows)))
    part = next(iter(before), "")
    if part not in after:
        return
    old, new = before[part][kept], after[part][kept]
    if old.shape == new.shape and not probes.differs(old, new).any():
        return
    again = _tables(answer.observe(rows, predicted=len(rows))).get(part, np.empty(0))
    if again.shape != before[part].shape or probes.differs(again, before[part]).any():
        answer.work.doubt(f"{answer.label} treats the same rows differently from call to call.")
        return
    if old.shape != new.shape:
        what = f"with {old.shape[1]} columns in one batch and {new.shape[1]} in another"
    else:
        row, output = np.argwhere(probes.differs(old, new))[0]
        name = probes.source_of(answer, output) if part == _FEATURES else "its prediction"
        values = _pair(old[row, output], new[row, output], "in one batch and")
        what = f"with {name or 'a value'} at {values} in another"
    raise answer.failure(
        "leakage",
        f"{answer.label} learns from the rows that it is given",
        f"The same row came out {what}. A step works something out from the whole batch, so test "
        "rows are prepared with their own statistics, and unlike the training rows.",
        "Learn every statistic in `fit`, and only apply it in `transform`. A function in a "
        "`FunctionTransformer` must treat each row on its own.",
    )


def _accusation(answer: Answer, evidence: twin.Evidence, columns: list[str]) -> Failure:
    train = answer.data.split[0]
    title = f"{answer.label} has learned from test rows"
    hint = f"Fit on `{train}` only, and take every number that you hand to a step from it too."
    values = _pair(evidence.before, evidence.after, "to")
    if evidence.part == "rows":
        title = "Test rows decide which rows are trained on"
        what = f"{evidence.count} more rows ended up in `{train}`"
        hint = "Split first, and take the limits of any filter from the training rows."
    elif evidence.part == _TRAINING_ROWS and evidence.column is not None:
        name = columns[evidence.column]
        title = f"{name} in `{train}` depends on test rows"
        shown = f", in one from {values}" if is_number(answer.split.train.rows[name]) else ""
        what = f"{name} changed in {evidence.count} rows of `{train}` itself{shown}"
        hint = (
            f"Find where {name} is filled or changed using all rows, often before the split, and "
            "leave that work to a step of the pipeline."
        )
    elif evidence.column is None:
        what = f"{answer.label} went from {evidence.before} columns to {evidence.after}"
    elif evidence.part == _FEATURES:
        name = probes.source_of(answer, evidence.column) or "a column"
        what = f"what {answer.label} makes of {name} in one fixed row moved from {values}"
    else:
        what = f"{answer.label} changed its mind about {evidence.count} fixed rows"
        hint = (
            f"Fit the model on `{train}` only, and choose its settings by cross-validation on "
            "those rows, never by the test score."
        )
    message = (
        f"We ran your notebook again with the same training rows and other test rows, and {what}."
    )
    return answer.failure("leakage", title, f"{message} {WHY}", hint)


def _pair(first: float, second: float, between: str) -> str:
    """With as many digits as it takes to tell them apart."""
    digits = next((n for n in range(3, 10) if f"{first:.{n}g}" != f"{second:.{n}g}"), 3)
    return f"{first:.{digits}g} {between} {second:.{digits}g}"


def _tables(seen: Seen) -> dict[str, np.ndarray]:
    tables = {} if seen.features is None else {_FEATURES: seen.features}
    if seen.predictions is not None:
        verdicts = pd.DataFrame({"prediction": seen.predictions}).infer_objects()
        if seen.scores is not None:
            verdicts.insert(0, "score", seen.scores)
        tables[_VERDICTS] = _as_numbers(verdicts)
    return tables


def _as_numbers(table: pd.DataFrame) -> np.ndarray:
    """Text becomes a small hash: enough to tell whether it changed."""
    columns = [
        column.to_numpy(float, na_value=np.nan)
        if is_number(column)
        else pd.util.hash_array(column.to_numpy(object).astype(str).astype(object)) % 100_003
        for _, column in table.items()
    ]
    return np.column_stack(columns).astype(float)
