"""Whether an imputer averages similar rows or fits a regression."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipegrade.checks.imputers import imputed_values, imputes_from_other_columns
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.comparing import is_straight
from pipegrade.checks.probing.steps import named
from pipegrade.checks.probing.tables import ProbeTable, typical
from pipegrade.checks.undecided import cannot_tell

_MOST_ROWS = 400
_ROUNDING = 1e-9
_KIND = "its kind of imputer"
_BY_GROUPS = "It gives whole groups of rows one value, as a mean for each group does."


@dataclass(frozen=True, eq=False)
class _Rows:
    """Rows in which only the imputed column has gaps."""

    rows: pd.DataFrame
    labels: pd.Series
    rising: np.ndarray
    """Values from 0 to 1 that are high where the other numbers are, and NaN for the gaps."""


@dataclass(frozen=True)
class _Trial:
    """What a copy of the imputer invents, if the column rises with the other numbers."""

    goes_beyond: bool
    """Some value lies outside the known ones, which no average does."""
    blank_row_gets_mean: bool
    """A row with nothing to compare gets exactly the mean, as from `KNNImputer`."""
    has_few_values: bool


def imputes_from_neighbours(answer: Answer, column: str) -> None:
    """A gap in `column` is filled with an average of the nearest rows, as `KNNImputer` does it.

    Any distance and any weights pass, and so does `IterativeImputer(KNeighborsRegressor())`, which
    takes such an average. Any other regression fails, one by trees too.

    Codes: `wrong-imputer`, `imputer-blind`, `columns`.

    Example:
        checks.imputes_from_neighbours(model, "weight")
    """
    imputes_from_other_columns(answer, column)
    trial = _try_rising_values(answer, column)
    if trial is None:
        cannot_tell(answer, _KIND)
        return
    averages: bool | None = not trial.goes_beyond
    if averages and not trial.blank_row_gets_mean:
        averages = _averages_fixed_rows(answer, column)
    if averages is None:
        cannot_tell(answer, _KIND)
    elif not averages:
        steps, imputer = probes.filler_of(answer, column)
        raise answer.failure(
            "wrong-imputer",
            f"{answer.label} doesn't fill {column} from similar rows",
            f"{named(imputer, 'Its imputer')} predicts {column} by a regression, where an average "
            "of the nearest rows was asked for.",
            "Give this model an imputer that looks for neighbours.",
            place=steps.place_of_choice(imputer),
        )
    elif trial.has_few_values:
        cannot_tell(answer, _KIND, _BY_GROUPS)


def imputes_by_regression(answer: Answer, column: str) -> None:
    """A gap in `column` is filled by a fitted model, as `IterativeImputer` does it.

    Any estimator may make the predictions. `KNNImputer` fails, whatever steps come before it.

    Codes: `wrong-imputer`, `imputer-blind`, `columns`.

    Example:
        checks.imputes_by_regression(model, "weight")
    """
    imputes_from_other_columns(answer, column)
    if _already_goes_beyond(answer, column):
        return
    trial = _try_rising_values(answer, column)
    if trial is None:
        cannot_tell(answer, _KIND)
    elif trial.goes_beyond:
        return
    elif trial.blank_row_gets_mean:
        steps, imputer = probes.filler_of(answer, column)
        raise answer.failure(
            "wrong-imputer",
            f"{answer.label} doesn't fill {column} by a regression",
            f"{named(imputer, 'Its imputer')} averages the {column} of similar rows, where a "
            "regression was asked for.",
            "Give this model an imputer that predicts a gap from the other columns.",
            place=steps.place_of_choice(imputer),
        )
    elif trial.has_few_values and _averages_fixed_rows(answer, column) is not False:
        cannot_tell(answer, _KIND, _BY_GROUPS)


def impute_differently(first: Answer, second: Answer, column: str) -> None:
    """Two answers don't fill the gaps in `column` with the very same values.

    Call the two checks above first, since they tell which answer is to change.

    Codes: `wrong-imputer`.

    Example:
        checks.impute_differently(*task.answers(env, "by_neighbours", "by_regression"), "weight")
    """
    one, other = imputed_values(first, column), imputed_values(second, column)
    if len(one) and one.shape == other.shape and not probes.differs(one, other).any():
        steps, imputer = probes.filler_of(second, column)
        raise second.failure(
            "wrong-imputer",
            f"{first.label} and {second.label} have the same imputer",
            f"They give the very same {column} to each of {len(one)} rows with a gap, so comparing "
            "them says nothing about imputers.",
            "Build each model with its own imputer.",
            place=steps.place_of_choice(imputer),
        )


def _already_goes_beyond(answer: Answer, column: str) -> bool:
    """Say whether the answer, as it is fitted, invents a value outside the known ones."""
    table, output = probes.features(answer)
    curve = probes.required_curve(answer, column)
    sources = [name for name in table.varied if curve.output in probes.moved_by(answer, name)]
    if sources != [column] or not is_straight(curve.inputs, curve.outputs):
        return False
    gaps = table.rows[column].isna().to_numpy()
    known, imputed = output[~gaps, curve.output], output[gaps, curve.output]
    margin = np.ptp(known) / 1000
    return bool(((imputed < known.min() - margin) | (imputed > known.max() + margin)).any())


def _try_rising_values(answer: Answer, column: str) -> _Trial | None:
    rising = _rows_for(probes.features(answer)[0], column).rising
    result = _refit_imputer(answer, column, [rising])
    if result is None:
        return None
    imputed, blank = result[:-1, 0][np.isnan(rising)], result[-1, 0]
    distinct = len(np.unique(imputed.round(9)))
    if distinct == 1:
        return None
    return _Trial(
        goes_beyond=bool(imputed.min() < -0.001 or imputed.max() > 1.001),
        blank_row_gets_mean=bool(abs(blank - np.nanmean(rising)) < _ROUNDING),
        has_few_values=distinct < len(imputed) / 10,
    )


def _averages_fixed_rows(answer: Answer, column: str) -> bool | None:
    """Say whether each gap gets an average of some rows that are chosen whatever their values are.

    If every known value rises by 1 or more, so then does every gap, whereas trees split elsewhere.
    And if one value rises, some gaps stay put, whereas a regression line moves as a whole.
    """
    gaps = np.isnan(_rows_for(probes.features(answer)[0], column).rising)
    values = np.where(gaps, np.nan, np.random.RandomState(2).uniform(size=len(gaps)))
    known = np.flatnonzero(~gaps)
    all_raised, one_raised = values + 1, values.copy()
    all_raised[known[::10]] += 1
    one_raised[known[0]] += 1
    result = _refit_imputer(answer, column, [values, all_raised, one_raised])
    if result is None:
        return None
    before, after_all, after_one = result[:-1][gaps].T
    all_follow = (after_all > before + 1 - _ROUNDING).all()
    some_stay = (np.abs(after_one - before) < _ROUNDING).any()
    return bool(all_follow and some_stay)


def _refit_imputer(answer: Answer, column: str, trials: list[np.ndarray]) -> np.ndarray | None:
    """Give a column of results for each trial, or None where the imputer can't be tried."""
    given = _rows_for(probes.features(answer)[0], column)
    result = answer.seen(
        "refit_imputer",
        len(given.rows) + 1,
        rows=given.rows,
        labels=given.labels,
        trials=np.column_stack(trials),
    ).features
    if result is None or result.shape[1] != len(trials) or not np.isfinite(result[:-1]).all():
        return None
    return result


@functools.lru_cache(maxsize=4)
def _rows_for(table: ProbeTable, column: str) -> _Rows:
    train = table.split.train
    known = np.flatnonzero(train.rows[column].notna())[:_MOST_ROWS]
    rows = train.rows.iloc[known].reset_index(drop=True)
    for name in table.varied:
        rows[name] = rows[name].fillna(typical(train.rows[name]))
    others = rows[list(table.varied)].drop(columns=column).select_dtypes("number")
    size = others.rank(pct=True).sum(axis=1)
    random = np.random.RandomState(0)
    rising = 0.9 * (size > size.median()).to_numpy() + random.uniform(0, 0.1, len(rows))
    # A regression goes furthest in the rows with each number's extremes.
    gaps = random.uniform(size=len(rows)) < 1 / 4
    gaps[[*others.idxmin(), *others.idxmax()]] = True
    rows[column] = rows[column].mask(gaps)
    return _Rows(rows, pd.Series(train.labels[known]), np.where(gaps, np.nan, rising))
