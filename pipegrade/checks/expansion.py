"""New columns: products, powers and ratios, each made at the right point and then scaled."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.steps import named, reshapes, scales, spreads
from pipegrade.checks.probing.tables import real_rows, varied_rows

_POINTS = 25
_NUDGE = 1e-6
_SAME_SCALE = 1.5


def reshapes_before_expanding(answer: Answer, columns: Sequence[str]) -> None:
    """Where two of these long-tailed columns are multiplied, each has been reshaped first.

    A root taken afterwards passes, as it gives the same columns. So does an answer without
    products, so add `has_columns`.

    Codes: `expand-order`.

    Example:
        checks.reshapes_before_expanding(model, ["weight", "distance"])
    """
    # Whatever is done to a product f(a)·g(b), its slope along b divided by its slope along a is
    # proportional to f(a)/f'(a). That is a straight line in a when f is one, scaled or not.
    if len(set(columns)) < 2:
        raise ValueError("A product needs at least two columns.")
    train = probes.split_for(answer).train.rows
    for column, partner in zip(columns, [*columns[1:], columns[0]], strict=True):
        if column not in train or partner not in train:
            continue
        grid = np.linspace(train[column].quantile(0.01), train[column].quantile(0.99), _POINTS)
        middle, level = train[partner].quantile([0.3, 0.8])
        values = [grid, grid + _NUDGE * np.ptp(grid), grid, grid]
        levels = [level, level, level + _NUDGE * (level - middle), middle]
        varied = {column: np.concatenate(values), partner: np.repeat(levels, _POINTS)}
        outputs = probes.features_of(answer, probes.typical_rows(answer, **varied))
        base, along, across, lower = np.split(outputs, 4)
        moves = probes.differs(base, base[:1]).any(axis=0)
        joint = moves & probes.differs(base, lower).any(axis=0)
        singles = base[:, moves & ~joint].T
        if joint.any() and all(
            _is_raw_product(grid, base[:, at], along[:, at], across[:, at], singles)
            for at in np.flatnonzero(joint)
        ):
            raise _expanded_first(answer, column)


def _expanded_first(answer: Answer, column: str) -> Failure:
    steps = answer.steps_for(column)
    expander, curve = steps.first(spreads), steps.last(reshapes)
    what = f"{named(expander, answer.label)} multiplies {column} while that still has its tail"
    place = steps.place_of_group()
    if expander and curve and steps.is_before(expander, curve):
        what = f"`{expander.name}` comes before `{curve.name}` here"
        place = steps.place_of_order(expander, curve)
    return answer.failure(
        "expand-order",
        f"{column} is expanded before it is reshaped",
        f"{what}. A product or a square stretches a tail further, and reshaping it afterwards "
        "gives other columns: the log of a product is only a sum of logs.",
        "Order the steps: reshape, expand, scale.",
        place=place,
    )


def scales_every_output(answer: Answer) -> None:
    """All columns that come out, new ones too, have about the same spread.

    They must agree within a factor of 1.5 in one measure: standard deviation, largest size, or a
    range between quantiles. Ask for one scaler as the last step, since unscaled 0/1 columns fail.

    Codes: `unscaled`.

    Example:
        checks.scales_every_output(model)
    """
    table, output = probes.features(answer)
    probes.doubt_sums(answer)
    output = output[table.train]
    output = output[:, np.isfinite(output).all(axis=0)]
    output = output[:, np.ptp(output, axis=0) > 0]
    if not output.size:
        return
    deviations = output.std(axis=0)
    if deviations.max() <= _SAME_SCALE * deviations.min():
        return
    tails = np.array([0, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.35])
    widths = [
        np.abs(output).max(axis=0),
        *np.subtract(*np.quantile(output, [1 - tails, tails], 0)),
    ]
    if any(width.max() <= _SAME_SCALE * width.min() > 0 for width in widths):
        return
    steps = answer.follow(real_rows(answer.split))
    transformers = [step for step in steps.singles if not step.is_model]
    last = f"`{transformers[-1].name}`" if transformers else "its last step"
    raise answer.failure(
        "unscaled",
        f"Not every column of {answer.label} is scaled",
        f"No scaler comes after {last}, so the columns' standard deviations run from "
        f"{deviations.min():.3g} to {deviations.max():.3g}. A penalty on the weights then falls "
        "unevenly on them.",
        "Scale last, after any step that makes columns: a product of scaled values isn't scaled.",
        place=steps.place_of_whole(),
    )


def has_derived_column(answer: Answer, name: str, formula: Callable[[pd.DataFrame], Any]) -> None:
    """Some column that comes out is `formula(rows)`, scaled or not.

    The finding calls the column `name`.

    Codes: `columns`.

    Example:
        checks.has_derived_column(model, "log of weight", lambda rows: np.log(rows.weight))
    """
    table, output = probes.features(answer)
    expected = np.asarray(formula(table.rows.iloc[table.test]), dtype=float)
    known = np.isfinite(expected)
    with np.errstate(all="ignore"):
        if any(_is_linear_in(column[known], expected[known]) for column in output[table.test].T):
            return
    probes.doubt_sums(answer)
    raise _lacks_column(answer, name, formula)


def _lacks_column(answer: Answer, name: str, formula: Callable[[pd.DataFrame], Any]) -> Failure:
    """Follow the first input that the formula uses."""
    title = f"{answer.label} lacks {name}"
    for column in probes.observe_table(answer)[0].varied:
        wanted = np.asarray(formula(varied_rows(answer.split, answer.data, column)), dtype=float)
        if not probes.differs(wanted, wanted[:1]).any():
            continue
        if not len(probes.moved_by(answer, column)):
            return probes.left_out(answer, column)
        steps = answer.steps_for(column)
        scaler, curve = steps.first(scales), steps.last(reshapes)
        if curve is None:
            message = f"No step turns {column} into {name}."
            hint, place = "Add the step that makes this column.", steps.place_of_group()
        elif scaler and steps.is_before(scaler, curve):
            message = f"`{scaler.name}` comes before `{curve.name}`, which so gets scaled values."
            hint, place = "Scale last.", steps.place_of_order(scaler, curve)
        else:
            message = f"`{curve.name}` turns {column} into something else than {name}."
            hint = "Check this step's formula, and which columns it gets."
            place = steps.place_of_step(curve)
        return answer.failure("columns", title, message, hint, place=place)
    return answer.failure("columns", title, f"None of its columns is {name}.", "Add that column.")


def _is_raw_product(
    grid: np.ndarray, base: np.ndarray, along: np.ndarray, across: np.ndarray, singles: np.ndarray
) -> bool:
    with np.errstate(all="ignore"):
        slopes = np.diff((across - base) / (along - base))
        slopes = slopes[np.isfinite(slopes)]
        if len(slopes) < _POINTS // 3:
            return False
        low, middle, high = np.quantile(slopes, [0.2, 0.5, 0.8])
        if not high - low < 0.01 * abs(middle):
            return False
        # A root of a product is the product of the roots, so there the order makes no difference.
        reshaped = [single for single in singles if not _is_polynomial(grid, single)]
        return not (
            _is_linear_in(across - base, base) and any(_is_linear_in(base, s) for s in reshaped)
        )


def _is_polynomial(grid: np.ndarray, values: np.ndarray) -> bool:
    """The column itself, or a power of it that the expansion has made."""
    powers = np.vander((grid - grid.mean()) / np.ptp(grid), 5)
    misfit = values - powers @ np.linalg.pinv(powers) @ values
    return bool(np.abs(misfit).max() < 1e-9 * np.ptp(values))


def _is_linear_in(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(abs(np.corrcoef(first, second)[0, 1]) > 1 - 1e-8)
