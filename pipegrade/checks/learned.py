"""A scale, bin edges and λ are learned in `fit`, and from the training rows alone."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from pipegrade.checks.leakage import uses
from pipegrade.checks.leakage.check import no_leakage
from pipegrade.checks.leakage.uses import AnswerUses
from pipegrade.checks.probing import common_mistakes, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.comparing import closest_column
from pipegrade.checks.probing.steps import Step, changes, named, reshapes
from pipegrade.checks.undecided import cannot_tell
from pipegrade.leakage.engine import Incomparable
from pipegrade.leakage.kinds import WHY
from pipegrade.leakage.locate import Difference
from pipegrade.leakage.verdicts import Leak, Leaks

_MOST_POINTS = 400
_FULLEST_BIN = 1.6
"""Times an equal share. Tied values can't be parted, so bins are never quite equal."""

Reading = Callable[[np.ndarray], np.ndarray]
"""Takes the outputs along a grid of one column's values, and gives one number for each value."""


def learns_scale(answer: Answer, column: str) -> None:
    """The answer learns the column's scale when it is fitted.

    Numbers that are typed in don't pass.

    Codes: `frozen`, `columns`.

    Example:
        checks.learns_scale(model, "price")
    """
    _follows_fit(answer, column, _level, changes, f"the scale of {column}")


def learns_edges(answer: Answer, column: str) -> None:
    """The column's bin edges stay put with other test rows, and move with other training rows.

    The edges are where the output jumps as the column is swept. Call it before `no_leakage`, which
    finds the same leak under its general code.

    Codes: `leaked-edges`, `frozen`, `columns`.

    Example:
        checks.learns_edges(model, "months")
    """
    grid, outputs = _sweep(answer, column)
    if not _edges(outputs).any():
        return  # `has_bins` says that there are no bins
    if leak := _leak(answer, column, _edges):
        listed = _listed(grid[_edges(outputs) > 0])
        raise answer.failure(
            "leaked-edges",
            f"The bin edges of {column} come from test rows",
            f"The bins of {column} start at {listed}, and test rows helped to place them. {WHY}",
            f"Let a step of the pipeline find the edges, and fit it on `{answer.data.split[0]}`.",
            place=leak.place,
        )
    _follows_fit(answer, column, _edges, reshapes, f"the bin edges of {column}")


def learns_power(answer: Answer, column: str) -> None:
    """The curve that reshapes the column, such as a power's λ, comes from the training rows.

    Any learned curve passes, quantiles too. A plain logarithm is `frozen`, and a straight line is
    `skew`.

    Codes: `leaked-lambda`, `frozen`, `skew`, `columns`.

    Example:
        checks.learns_power(model, "price")
    """
    grid, outputs = _sweep(answer, column)
    if not probes.differs(_bend(outputs), _bend(grid[:, None])).any():
        raise answer.failure_for(common_mistakes.not_reshaped(column, answer.steps_for(column)))
    if leak := _leak(answer, column, _bend):
        raise answer.failure(
            "leaked-lambda",
            f"The λ for {column}, or the choice to reshape it, comes from test rows",
            f"Test rows helped to choose the curve that reshapes {column}. {WHY}",
            "λ is a learned statistic, like a mean, and so is the choice of columns to reshape. "
            f"Let a step of the pipeline find it, and fit that on `{answer.data.split[0]}`.",
            place=leak.place,
        )
    _follows_fit(answer, column, _bend, reshapes, f"the shape of {column}")


def has_bins(
    answer: Answer, column: str, count: int, strategy: Literal["quantile", "uniform"] = "quantile"
) -> None:
    """The column is cut into `count` one-hot bins that are about equally full, or equally wide.

    One bin's column may be dropped, and the columns may be scaled. With "quantile", no bin holds
    over 1.6 times an equal share of the training rows. The column needs over twice as many distinct
    values as there are bins.

    Codes: `bins`, `columns`.

    Example:
        checks.has_bins(model, "months", 10)
    """
    grid, outputs = _sweep(answer, column)
    edges = grid[_edges(outputs) > 0]
    known = probes.split_for(answer).train.rows[column].dropna()
    fullest = np.bincount(np.searchsorted(edges, known, side="right")).max() / len(known)
    even = grid.searchsorted(np.linspace(known.min(), known.max(), count + 1)[1:-1])
    flags = sum(len(np.unique(step.round(9))) == 2 for step in _steps(outputs).T)
    if not len(edges):
        seen = f"No step cuts {column} into bins"
        hint = f"Send {column} through a step that cuts it into intervals."
    elif len(edges) + 1 != count:
        seen = f"{answer.label} cuts {column} into {len(edges) + 1} bins, not {count}"
        hint = "Check the number of bins, and that the lowest and highest values fall into one."
    elif flags < count - 1:
        seen = f"The {count} bins of {column} share {_steps(outputs).shape[1]} of the columns"
        hint = "A bin's number is a straight line again. Give each bin a 0/1 column of its own."
    elif strategy == "quantile" and fullest > _FULLEST_BIN / count:
        seen = f"One of the {count} bins of {column} holds {fullest:.0%} of the training rows"
        hint = "Bins of equal width fill unevenly. Place the edges so that the counts are equal."
    elif strategy == "uniform" and np.abs(grid.searchsorted(edges) - even).max() > 1:
        seen = f"The {count} bins of {column} start at {_listed(edges)}, so their widths differ"
        hint = "Place the edges at equal distances between the lowest and the highest value."
    else:
        return
    steps = answer.steps_for(column)
    raise answer.failure(
        "bins",
        f"{column} is not binned as asked",
        f"{seen}. A linear model needs a column for each bin, and enough rows in each.",
        hint,
        place=steps.place_of_step(steps.first(reshapes)),
    )


def _listed(edges: np.ndarray) -> str:
    return ", ".join(f"{edge:.4g}" for edge in edges[:12]) + ", …" * (len(edges) > 12)


def _leak(answer: Answer, column: str, read: Reading) -> Leak | None:
    rows = _grid_rows(answer, column)

    def compare(first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
        old, new = (each.observe(rows).features for each in (first, second))
        if old is None or new is None:
            raise Incomparable("it can't be used")
        return [twin.in_variable(answer)] if probes.differs(read(old), read(new)).any() else []

    verdict = uses.dependence_on_test_rows(answer, compare)
    if isinstance(verdict, Leaks):
        return verdict.found[0]
    uses.report(answer, verdict)
    return None


def _follows_fit(
    answer: Answer, column: str, read: Reading, does: Callable[[Step], bool], what: str
) -> None:
    """`does` tells the step that should have learned it."""
    own = read(_sweep(answer, column)[1])
    train, rows = probes.split_for(answer).train, _grid_rows(answer, column)

    def differs_after(fit: tuple[pd.DataFrame, np.ndarray]) -> bool | None:
        outputs = answer.observe(rows, fit=fit).features
        return None if outputs is None else bool(probes.differs(read(outputs), own).any())

    values, fits_both_halves = train.rows[column], True
    order = np.argsort(values.to_numpy(), kind="stable")
    for half in map(np.sort, np.array_split(order, 2)[::-1]):
        differs = differs_after((train.rows.iloc[half], train.labels[half]))
        if differs:
            return
        fits_both_halves &= differs is not None
    if not fits_both_halves:
        # Half a column may have too few distinct values, so all of it gets another size and shape.
        stretched = values + (values - values.min()) ** 2 / (values.max() - values.min())
        if not differs_after((train.rows.assign(**{column: stretched}), train.labels)):
            cannot_tell(answer, f"whether it learns {what}")
        return
    steps = answer.steps_for(column)
    step = steps.first(does)
    raise answer.failure(
        "frozen",
        f"{answer.label} doesn't learn {what}",
        f"{named(step, answer.label)} uses the same numbers for {what}, whichever rows it is "
        "fitted on. What is fixed beforehand can't follow new data, and in cross-validation it may "
        "have seen the held-out fold.",
        "Use a step that finds its numbers in `fit`; don't type them in or compute them outside.",
        place=steps.place_of_step(step),
    )


def _sweep(answer: Answer, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Values across the column's range, and what comes out for them in a typical row."""

    def compute() -> tuple[np.ndarray, np.ndarray]:
        probes.required_curve(answer, column)
        rows = _grid_rows(answer, column)
        outputs, half = probes.features_of(answer, rows), len(rows) // 2
        alone = answer.observe(rows[:half]).features
        if alone is not None and (
            alone.shape != outputs[:half].shape or probes.differs(alone, outputs[:half]).any()
        ):
            no_leakage(answer)  # it works from the batch, so a sweep would only show the grid
        return rows[column].to_numpy(float), outputs

    return answer.once(("sweep", column), compute)


def _grid_rows(answer: Answer, column: str) -> pd.DataFrame:
    known = probes.split_for(answer).train.rows[column].dropna()
    grid = np.unique(np.quantile(known, np.linspace(0, 1, _MOST_POINTS), method="lower"))
    return probes.typical_rows(answer, **{column: grid})


def _steps(outputs: np.ndarray) -> np.ndarray:
    """The output columns that move, but mostly stand still."""
    moves = probes.differs(outputs[1:], outputs[:-1]).mean(axis=0)
    return outputs[:, (moves > 0) & (moves < 0.5)]


def _edges(outputs: np.ndarray) -> np.ndarray:
    """1 where a new bin starts."""
    steps = _steps(outputs)
    return np.append(0.0, probes.differs(steps[1:], steps[:-1]).any(axis=1))


def _level(outputs: np.ndarray) -> np.ndarray:
    """The output column that follows the grid most closely, wherever it stands."""
    order = np.arange(len(outputs))
    return outputs[:, closest_column(order, outputs)] if outputs.size else np.zeros(len(order))


def _bend(outputs: np.ndarray) -> np.ndarray:
    """That column without its unit and origin. From 1 to 2, as rounding looms large near 0."""
    level = pd.Series(_level(outputs))
    return (1 + (level - level.min()) / ((level.max() - level.min()) or 1)).to_numpy()
