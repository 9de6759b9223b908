"""A skewed column is reshaped, and reshaped before it is scaled."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from pipegrade.checks.probing import common_mistakes, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.prepared import plot_prepared, prepared_values
from pipegrade.checks.probing.rows import is_continuous
from pipegrade.checks.probing.steps import reshapes
from pipegrade.checks.undecided import cannot_tell

_FEWEST_SLOPES = 5


def skew_below(answer: Answer, column: str, limit: float) -> None:
    """The column's absolute skewness on the training rows, once prepared, is under `limit`.

    Codes: `skew`, `columns`.

    Example:
        checks.skew_below(preprocess, "weight", 1.5)
    """
    values = prepared_values(answer, probes.required_curve(answer, column))
    skew = float(values.skew())
    answer.measure(f"skewness of {column}", abs(skew), limit, higher_is_better=False)
    if abs(skew) >= limit:
        raise answer.failure_for(
            _why_skewed(answer, column, skew, limit), plot_prepared(column, values)
        )


def reshapes_before_scaling(answer: Answer, column: str) -> None:
    """If the column is reshaped at all, no scaler comes before that.

    Power laws, quantiles, clipping and bins pass.

    Codes: `shape-order`.

    Example:
        checks.reshapes_before_scaling(preprocess, "weight")
    """
    # The output's statistics can't tell, so copies are fitted with another unit and origin.
    # A scaler that comes first hides the column's unit from the result, and most hide its origin.
    # A power law hides the unit too, and a quantile transform any change that keeps the order.
    curve = probes.curve(answer, column)
    train = probes.split_for(answer).train
    if curve is None or not is_continuous(train.rows[column]):
        return
    slopes = _slopes(curve)[1]
    often_nan = np.isnan(curve.outputs).mean() > 0.2
    if not often_nan and _is_straight(slopes):
        return  # a straight line, perhaps clipped, or bins
    if _is_log1p(curve):
        return  # the commonest answer needs no refit: its 1 is in the column's own unit

    is_scaled_first = _is_scaled_first(answer, column, curve, often_nan)
    if is_scaled_first is None:
        cannot_tell(answer, "the order of its steps")
    if not is_scaled_first:
        return
    steps = answer.steps_for(column)
    mistake = common_mistakes.scaled_first(column, steps)
    if mistake is None:
        mistake = common_mistakes.wrong_order(column, steps)
    raise answer.failure_for(mistake, plot_prepared(column, prepared_values(answer, curve)))


def _is_scaled_first(
    answer: Answer, column: str, curve: probes.Curve, often_nan: bool
) -> bool | None:
    """Fit copies on the column in another unit and from another origin. None if none can be."""
    known = probes.split_for(answer).train.rows[column]
    low, width = known.min(), known.std()

    def with_stray_low_value(values: pd.Series) -> pd.Series:
        return values.mask(np.arange(len(values)) == 0, low - width / 4)

    ignores = functools.partial(_ignores, answer, column, curve)
    ignores_origin = ignores(lambda values: values + width, 1e-3)
    ignores_unit = ignores(lambda values: values * 4, 1e-3)
    if ignores_origin is None and ignores_unit is None:
        return None
    if not ignores_unit:
        if not ignores_origin:
            return False
        # Centring is half a scaler. Subtracting the minimum isn't, and follows one stray low value.
        return bool(ignores(with_stray_low_value, 0.1))
    if not ignores_origin and _is_power_law(*_slopes(curve)):
        return False
    if often_nan:
        return True
    keeps_only_the_order = ignores(lambda values: (values - low + 1) ** 2, 0.05)
    return not keeps_only_the_order


def _ignores(
    answer: Answer,
    column: str,
    curve: probes.Curve,
    change: Callable[[pd.Series], pd.Series],
    tolerance: float,
) -> bool | None:
    """Whether a copy gives the same curve for the changed column. None if it can't be fitted."""
    table, train = probes.observe_table(answer)[0], probes.split_for(answer).train
    grid = table.rows.iloc[table.varied[column]]
    rows = grid.assign(**{column: change(grid[column])})
    changed = train.rows.assign(**{column: change(train.rows[column])})
    output = answer.observe(rows, fit=(changed, train.labels)).features
    if output is None:
        return None
    if output.shape[1] <= curve.output:
        return False
    margin = tolerance * np.nanstd(curve.outputs[np.isfinite(curve.outputs)])
    is_close = np.isclose(output[:, curve.output], curve.outputs, 0, margin, equal_nan=True)
    return bool(is_close.mean() > 0.9)


def _why_skewed(answer: Answer, column: str, skew: float, limit: float) -> common_mistakes.Mistake:
    steps = answer.steps_for(column)
    if order := common_mistakes.scaled_first(column, steps):
        return order
    step = steps.first(reshapes)
    if step is None:
        return common_mistakes.not_reshaped(column, steps)
    curve = probes.required_curve(answer, column)
    rises = curve.outputs[curve.inputs.argmax()] > curve.outputs[curve.inputs.argmin()]
    raw_skew = probes.split_for(answer).train.rows[column].skew()
    is_same_side = (skew * raw_skew > 0) == rises
    return common_mistakes.Mistake(
        "skew",
        f"{column} is still skewed",
        f"`{step.name}` pulls in the tail of {column} too {'little' if is_same_side else 'far'}: "
        f"its skewness is {skew:.2f}, and should lie between −{limit:g} and {limit:g}.",
        f"Choose a {'stronger' if is_same_side else 'gentler'} curve.",
        steps.place_of_step(step),
    )


def _slopes(curve: probes.Curve) -> tuple[np.ndarray, np.ndarray]:
    """Where the curve moves, and how steeply."""
    (at, nudged), (low, high) = np.split(curve.inputs, 2), np.split(curve.outputs, 2)
    with np.errstate(all="ignore"):
        slopes = np.abs((high - low) / (nudged - at))
    moving = np.isfinite(slopes) & (slopes > 0)
    return (at + nudged)[moving] / 2, slopes[moving]


def _spread(values: np.ndarray) -> float:
    """Without the extremes, which may straddle a kink."""
    return float(np.subtract(*np.quantile(values, [0.85, 0.15])))


def _is_straight(slopes: np.ndarray) -> bool:
    return len(slopes) < _FEWEST_SLOPES or _spread(np.log(slopes)) < 0.02


def _is_log1p(curve: probes.Curve) -> bool:
    if curve.inputs.min() < 0 or not np.isfinite(curve.outputs).all():
        return False
    logs = np.log1p(curve.inputs)
    line = np.polyval(np.polyfit(logs, curve.outputs, 1), logs)
    return bool(np.abs(line - curve.outputs).max() < 1e-9 * np.ptp(curve.outputs))


def _is_power_law(at: np.ndarray, slopes: np.ndarray) -> bool:
    """Roots, logarithms and Box-Cox: a straight line of log slope against log value."""
    x, y = np.log(at[at > 0][1:]), np.log(slopes[at > 0][1:])
    if len(x) < 3:
        return True
    return _spread(y - x * np.median(np.diff(y) / np.diff(x))) < 0.01
