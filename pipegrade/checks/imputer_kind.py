"""Whether an imputer averages similar rows or fits a regression."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipegrade.checks.imputers import imputed_values
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.steps import named
from pipegrade.checks.probing.tables import ProbeTable
from pipegrade.checks.undecided import cannot_tell

_MOST_ROWS = 200


@dataclass(frozen=True, eq=False)
class _TwoValueRows:
    fit: tuple[pd.DataFrame, np.ndarray]
    """The training rows, with only a low and a high value in the column, and their labels."""
    asked: pd.DataFrame
    """The same rows three times: with the low value, with the high one, and with a gap."""
    share_high: float
    """The share of the known values that are high."""


@dataclass(frozen=True)
class _TwoValueTrial:
    """What a copy imputes after a fit in which the column has only a low and a high value."""

    goes_beyond: bool
    """Some imputed value lies outside the two."""
    blank_row_gets_mean: bool
    """A row in which every number is missing gets exactly the column's mean."""


def imputes_from_neighbours(answer: Answer, column: str) -> None:
    """A gap in `column` is filled with an average of known values, as `KNNImputer` does it.

    A regression by trees averages too, and passes.

    Codes: `wrong-imputer`.

    Example:
        checks.imputes_from_neighbours(model, "weight")
    """
    # Fitted on two values only, an average stays between them, and a linear regression doesn't.
    trial = _try_two_values(answer, column)
    if trial and trial.goes_beyond:
        steps, imputer = probes.filler_of(answer, column)
        raise answer.failure(
            "wrong-imputer",
            f"{answer.label} doesn't fill {column} from similar rows",
            f"{named(imputer, 'Its imputer')} predicts {column} by a regression, where an average "
            "of the nearest rows was asked for.",
            "Give this model an imputer that looks for neighbours.",
            place=steps.place_of_choice(imputer),
        )


def imputes_by_regression(answer: Answer, column: str) -> None:
    """A gap in `column` is filled by a fitted model, as `IterativeImputer` does it.

    Any estimator may make the predictions, so this fails only for what behaves like `KNNImputer`.

    Codes: `wrong-imputer`.

    Example:
        checks.imputes_by_regression(model, "weight")
    """
    # Its values never go beyond the known ones, and a row with nothing to compare gets the mean.
    trial = _try_two_values(answer, column)
    if trial and not trial.goes_beyond and trial.blank_row_gets_mean:
        steps, imputer = probes.filler_of(answer, column)
        raise answer.failure(
            "wrong-imputer",
            f"{answer.label} doesn't fill {column} by a regression",
            f"{named(imputer, 'Its imputer')} averages the {column} of the nearest rows, where a "
            "regression was asked for.",
            "Give this model an imputer that predicts a gap from the other columns.",
            place=steps.place_of_choice(imputer),
        )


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


def _try_two_values(answer: Answer, column: str) -> _TwoValueTrial | None:
    """None where the answer can't be tried in this way, and is left to a person."""
    output_column = probes.required_curve(answer, column).output
    rows = _two_value_rows(probes.features(answer)[0], column)
    output = answer.observe(rows.asked, rows.fit).features
    if output is None:
        cannot_tell(answer, "its kind of imputer")
        return None
    at_low, at_high, imputed = np.split(output, 3)
    # The copy may have other columns than the answer, as where it has fewer bins.
    telling = np.flatnonzero(probes.differs(at_low, at_high).all(axis=0))
    if not len(telling):
        why = f"No column that comes out tells a low {column} from a high one."
        cannot_tell(answer, "its kind of imputer", why)
        return None
    at = output_column if output_column in telling else telling[0]
    shares = (imputed[:, at] - at_low[:, at]) / (at_high[:, at] - at_low[:, at])
    return _TwoValueTrial(
        goes_beyond=bool(((shares < -0.001) | (shares > 1.001)).any()),
        blank_row_gets_mean=bool(abs(shares[-1] - rows.share_high) < 1e-6),
    )


@functools.lru_cache(maxsize=4)
def _two_value_rows(table: ProbeTable, column: str) -> _TwoValueRows:
    train = table.split.train
    low, high = train.rows[column].quantile([0.25, 0.75])
    # The high value goes to rows whose other numbers are high, which any imputer can learn.
    others = train.rows[list(table.varied)].drop(columns=column).select_dtypes("number")
    size = others.rank(pct=True).sum(axis=1)
    is_high = (size > size.median()).astype(float).where(train.rows[column].notna().to_numpy())
    fit = train.rows.assign(**{column: low + (high - low) * is_high.to_numpy()}), train.labels

    # The probe table's rows with a gap include each number's extremes.
    gaps = table.rows[table.rows[column].isna()][-_MOST_ROWS:]
    rows = pd.concat([gaps, train.rows[:1].assign(**dict.fromkeys(others, np.nan))])
    asked = pd.concat([rows.assign(**{column: value}) for value in (low, high, np.nan)])
    return _TwoValueRows(fit, asked, is_high.mean())
