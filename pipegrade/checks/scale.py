"""Whether numbers reach the model in their own units."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pipegrade.checks.probing import common_mistakes, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.hints import POSITIONS
from pipegrade.checks.probing.prepared import plot_prepared, prepared_values
from pipegrade.checks.probing.rows import is_continuous
from pipegrade.checks.probing.steps import changes, named, reshapes, scales
from pipegrade.checks.undecided import cannot_tell

_WIDEST, _NARROWEST = 5, 0.1


def on_common_scale(answer: Answer, columns: Sequence[str]) -> None:
    """Each of these columns that is used at all has been scaled, by any scaler.

    A column counts as scaled if it is centred and of modest width, lies between -1 and 1, or
    stays narrow when a copy is fitted on huge values. `Normalizer` alone doesn't count, since it
    scales rows. Add `uses_every_column` if no column may be left out.

    Codes: `unscaled`.

    Example:
        checks.on_common_scale(model, ["weight", "distance"])
    """
    for column, scaled, values in _used_columns(answer, columns):
        if _is_divided_by_its_row(answer, column):
            steps = answer.steps_for(column)
            step = steps.last(changes)
            raise answer.failure(
                "unscaled",
                "Rows are scaled, and not columns",
                f"{named(step, answer.label)} divides {column} by the length of its row. The "
                "column with the largest numbers then still outweighs the others.",
                "Use a scaler that learns each column's own spread, such as `StandardScaler`.",
                place=steps.place_of_step(step),
            )
        if scaled is None:
            cannot_tell(answer, f"the scale of {column}")
        elif not scaled:
            raise answer.failure_for(why_unscaled(answer, column), plot_prepared(column, values))


def left_unscaled(answer: Answer, columns: Sequence[str]) -> None:
    """None of these columns has been scaled.

    Name wide columns, such as years or prices. Add `uses_every_column` if none may be left out.

    Codes: `unscaled`.

    Example:
        checks.left_unscaled(plain_model, ["distance"])
    """
    for column, scaled, _ in _used_columns(answer, columns):
        if scaled is None:
            cannot_tell(answer, f"the scale of {column}")
        elif scaled:
            steps = answer.steps_for(column)
            step = steps.last(scales) or steps.last(changes)
            raise answer.failure(
                "unscaled",
                f"{answer.label} scales {column}, and should not",
                f"{named(step, 'A step')} scales {column} in {answer.label}. With both models "
                "scaled, comparing them says nothing about scaling.",
                "Give this model steps that leave the numbers in their own units.",
                place=steps.place_of_choice(step),
            )


def why_unscaled(answer: Answer, column: str) -> common_mistakes.Mistake:
    steps = answer.steps_for(column)
    if order := common_mistakes.scaled_first(column, steps):
        return order
    values = prepared_values(answer, probes.required_curve(answer, column))
    extent = f"it runs from {values.min():z.4g} to {values.max():z.4g}"
    what, place = f"No step scales {column}, so {extent}", steps.place_of_group()
    hint = f"End the steps for {column} with a scaler."
    if scaler := steps.last(scales):
        what, place = f"After `{scaler.name}`, {extent}", steps.place_of_step(scaler)
        hint = "Let the scaler divide the column by its spread."
    elif curve := steps.last(reshapes):
        what = f"`{curve.name}` reshapes {column}, but no step scales it, so {extent}"
    elif steps.is_passed_through and not _scales_any_column(answer):
        place = steps.place_of_whole()
    if steps.chooses_by_position:
        hint = f"{hint} {POSITIONS}"
    return common_mistakes.Mistake(
        "unscaled",
        f"{column} is not scaled",
        f"{what}. Columns in their own units can't be compared: the widest decides a distance, "
        "and sets the pace of a gradient.",
        hint,
        place,
    )


def _scales_any_column(answer: Answer) -> bool:
    rows = answer.split.train.rows
    quantities = [
        name for name in answer.data.features if name in rows and is_continuous(rows[name])
    ]
    return any(answer.steps_for(name).first(scales) for name in quantities)


def _is_scaled(answer: Answer, column: str, curve: probes.Curve, values: pd.Series) -> bool | None:
    """Give None where only a copy could tell, and none can be fitted."""
    if _width(values) > _WIDEST or np.ptp(values) < _NARROWEST:
        return False
    untouched = not probes.differs(curve.inputs, curve.outputs).any()
    centred = min(abs(values.mean()), abs(np.median(values))) <= values.std(ddof=0)
    if np.abs(values).max() <= 1 + 1e-6 or (centred and not untouched):
        return True
    # A scaler may leave alone the mean, or a column of mostly zeros. But none leaves this one wide.
    huge = _fitted_on_huge_values(answer, column, lowest=1)
    if huge is not None:
        return _width(huge[:, curve.output]) <= 1.5
    if untouched and not centred:
        return False
    if not untouched and abs(values.std(ddof=0) - 1) < 0.01:
        return True
    return None


def _is_divided_by_its_row(answer: Answer, column: str) -> bool:
    """Then equal values come out unequal, and a huge value becomes 1 and all beside it 0."""
    table, output = probes.features(answer)
    prepared = pd.Series(output[table.train][:, probes.required_curve(answer, column).output])
    of_each_value = prepared.round(6).groupby(table.rows[column].iloc[table.train].to_numpy())
    if not of_each_value.nunique().max() > 2:
        return False
    huge = _fitted_on_huge_values(answer, column, lowest=1e6)
    moved = probes.moved_by(answer, column)
    if huge is None or len(moved) < 2:
        return False
    return bool(np.allclose(np.sort(huge[:, moved]), np.eye(len(moved))[-1], atol=0.01))


def _fitted_on_huge_values(answer: Answer, column: str, lowest: float) -> np.ndarray | None:
    """Give what a copy makes of such rows, unless it fails or gives other columns."""
    train = probes.split_for(answer).train
    huge = np.geomspace(lowest, 1e8, len(train.rows))
    # One gap stays, or an imputer would no longer add its column that marks the gaps.
    huge[np.flatnonzero(train.rows[column].isna())[:1]] = np.nan
    rows = train.rows.assign(**{column: huge})
    output = answer.observe(rows, fit=(rows, train.labels)).features
    if output is None or output.shape[1] != probes.features(answer)[1].shape[1]:
        return None
    return output[~np.isnan(huge)]


def _width(values: np.ndarray | pd.Series) -> float:
    """What a scaler brings to about 1: the deviation, or the middle half."""
    middle = np.subtract(*np.nanquantile(values, [0.75, 0.25]))
    return float(min(np.nanstd(values), middle or np.inf))


def _used_columns(
    answer: Answer, columns: Sequence[str]
) -> Iterator[tuple[str, bool | None, pd.Series]]:
    """Each column that reaches the output, whether it is scaled, and its prepared values."""
    for column in columns:
        curve = probes.curve(answer, column)
        if curve is not None and len(values := prepared_values(answer, curve)):
            yield column, _is_scaled(answer, column, curve, values), values
