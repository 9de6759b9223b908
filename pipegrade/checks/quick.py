"""Quick checks, for the public tests that students run with `grader.check`.

Each `check_...` function yields a sentence for each mistake that it sees, and `report` collects
them. A check that can't tell yields nothing, and leaves the verdict to the hidden tests. `env` is
the notebook's variables, `name` the variable to check, and `train` the name of its training rows.

The build copies the functions that a lab uses into its handout, without docstrings, comments and
annotations. So this module needs only numpy and pandas, runs on Python 3.10, and holds nothing but
imports and plain functions.
"""

import contextlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

Env = Mapping[str, Any]
Messages = Iterator[str]


def report(*checks: Iterable[str]) -> None:
    """Run all the checks, and fail with every mistake, each named once.

    A failed `assert` or an error ends only the check in which it happens.
    """
    found = []
    for check in checks:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                for message in check:
                    found.append(message)
            except Exception as error:
                found.append(error_text(error))
    assert not found, "- " + "\n- ".join(dict.fromkeys(found))


def error_text(error: Exception) -> str:
    """Give the first line of an error."""
    line = str(error).strip().split("\n")[0]
    return line if type(error) is AssertionError else f"{type(error).__name__}: {line}"


def defined(env: Env, name: str) -> Any:
    """Give the variable, or end the check if it is missing or still `...`."""
    assert env.get(name, Ellipsis) is not Ellipsis, f"Define {name} above, and run that cell."
    return env[name]


def as_array(table: Any) -> np.ndarray:
    """Give any table, a sparse one too, as an array."""
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table)


def prepared(step: Any, rows: pd.DataFrame) -> pd.DataFrame:
    """Give a transformer's output, or what reaches the last step of a pipeline that predicts.

    The table is empty where a quick look can't tell.
    """
    with contextlib.suppress(Exception):
        steps = [step]
        if hasattr(step, "predict"):
            *steps, last = getattr(step, "best_estimator_", step)
            # Any other last step may prepare the rows further.
            assert hasattr(last, "n_samples_fit_") or hasattr(last, "coef_")
        for each in steps:
            rows = each.transform(rows.copy())
        return pd.DataFrame(as_array(rows), dtype=float)
    return pd.DataFrame()


def prepared_column(step: Any, rows: pd.DataFrame, column: str) -> pd.Series:
    """Give what becomes of a column of numbers. It is empty where a quick look can't tell."""
    with contextlib.suppress(Exception):
        # The one output in which these two rows differ is made of the column.
        pair = rows.dropna().iloc[[0, 0]].copy()
        pair[column] = rows[column].quantile([0.1, 0.9]).to_numpy()
        table = prepared(step, pd.concat([pair, rows], ignore_index=True))
        change = table.iloc[1] - table.iloc[0]
        (moved,) = np.flatnonzero(change.abs() > 1e-8)
        return table[moved].iloc[2:].set_axis(rows.index) * np.sign(change[moved])
    return pd.Series(dtype=float)


def problem_with(step: Any, rows: pd.DataFrame) -> str:
    """Say what goes wrong when a transformer or a model gets these rows, if anything does."""
    try:
        method = step.predict if hasattr(step, "predict") else step.transform
        assert not pd.isna(as_array(method(rows.copy()))).any(), "NaN comes out."
    except Exception as error:
        return error_text(error)
    return ""


def row_counts(step: Any) -> Iterator[int]:
    """Yield how many rows the steps say that they were fitted on, in the steps' order."""
    step = getattr(step, "best_estimator_", step)
    # A class of the student's own may keep its steps in another form.
    with contextlib.suppress(Exception):
        for part in getattr(step, "steps", getattr(step, "transformers_", [])):
            yield from row_counts(part[1])
    count = getattr(step, "n_samples_fit_", getattr(step, "n_samples_seen_", None))
    # A scaler that met gaps counts each column apart.
    if count is not None and np.ndim(count) == 0:
        yield int(count)


def check_fitted(
    env: Env,
    name: str,
    gaps: Sequence[str] = (),
    unseen: Sequence[str] = (),
    train: str = "X_train",
) -> Messages:
    """A transformer or a model takes raw rows, and was last fitted on as many as `train` has.

    It also takes a gap in each of the columns `gaps`, and a new category in each of `unseen`.
    """
    step, rows = defined(env, name), env[train]
    pair = (rows.dropna() if hasattr(rows, "dropna") else rows)[:2]
    problem = problem_with(step, pair)
    assert not problem, f"{name} can't take raw rows. Is it fitted, with all its steps? {problem}"
    count = [len(rows), *row_counts(step)][-1]
    if count != len(rows):
        yield f"{name} was last fitted on {count} rows. Fit it on the {len(rows)} of {train}."
    for column in getattr(pair, "columns", []):
        if column in gaps:
            gap = pair[column].mask([True, False])
            if problem := problem_with(step, pair.assign(**{column: gap})):
                yield f"{name} can't take a gap in {column}, which new rows may have. {problem}"
        if column in unseen:
            new = rows[column].max() + 1 if rows[column].dtype.kind in "iuf" else "new"
            if problem := problem_with(step, pair.assign(**{column: new})):
                yield f"{name} can't take an unseen category of {column}. {problem}"


def check_table(env: Env, name: str, source: str, width: int, advice: str = "") -> Messages:
    """The table has a row for each row of `source`, and `width` columns of finite numbers."""
    table = as_array(defined(env, name))
    assert table.shape[:-1] == (len(env[source]),), f"Make {name} from {source}, row for row."
    if table.shape[1] != width:
        yield f"{name} has {table.shape[1]} columns, not {width}. {advice}"
    assert str not in map(type, table.flat), f"{name} holds text. Encode the categories."
    if not np.isfinite(table.astype(float)).all():
        yield f"{name} holds NaN or infinity. Which step lets that in?"


def check_numbers(env: Env, name: str, finite: bool = True, train: str = "X_train") -> Messages:
    """A transformer makes only numbers of the training rows, and if `finite`, no NaN."""
    step = defined(env, name)
    try:
        table = as_array(step.transform(env[train].copy()))
    except Exception:  # `check_fitted` tells of that
        return
    if str in map(type, table.flat):
        yield f"{name} lets text through. Encode that column, or drop it."
    elif finite and not np.isfinite(table.astype(float)).all():
        yield f"{name} makes NaN or infinity of {train}. Which step lets that in?"


def check_width(
    env: Env, name: str, widths: Sequence[int], advice: str = "", train: str = "X_train"
) -> Messages:
    """The step prepares one of these numbers of columns. The message names the last."""
    table = prepared(defined(env, name), env[train])
    if not table.empty and table.shape[1] not in widths:
        yield f"{name} prepares {table.shape[1]} columns, not {widths[-1]}. {advice}"


def check_scaled(env: Env, name: str, columns: Sequence[str], train: str = "X_train") -> Messages:
    """None of the columns comes out with a spread of over 5."""
    for column in columns:
        values = prepared_column(defined(env, name), env[train], column)
        if min(values.std(), values.quantile(0.75) - values.quantile(0.25)) > 5:
            yield f"{name} doesn't scale {column}, so it outweighs the other columns."


def check_all_scaled(env: Env, name: str, train: str = "X_train") -> Messages:
    """No prepared column has a middle half that is over 5 wide, whatever it was made of."""
    table = prepared(defined(env, name), env[train])
    if table.empty:
        return
    widest = (table.quantile(0.75) - table.quantile(0.25)).max()
    if widest > 5:
        yield (
            f"{name} leaves a column unscaled: its middle half is {widest:.0f} wide, so it "
            "outweighs the others."
        )


def check_unchanged(
    env: Env, name: str, columns: Sequence[str], advice: str = "", train: str = "X_train"
) -> Messages:
    """The columns keep their own units: most of their values come out as they went in."""
    for column in columns:
        values = prepared_column(defined(env, name), env[train], column)
        if len(values) and (values - env[train][column]).abs().median() > 1e-4:
            yield f"{name} scales or reshapes {column}. {advice}"


def check_skew(env: Env, name: str, column: str, limit: float, train: str = "X_train") -> Messages:
    """The column comes out with a skewness between `-limit` and `limit`."""
    skew = prepared_column(defined(env, name), env[train], column).skew()
    if abs(skew) >= limit:
        yield f"{name} leaves {column} with skewness {skew:.2f}. Reshape it to within ±{limit}."


def check_imputed(env: Env, name: str, column: str, train: str = "X_train") -> Messages:
    """The gaps in the column get different values, none negative, and some below the mean."""
    step, rows = defined(env, name), pd.DataFrame(env[train])
    if column in rows and rows[column].isna().sum() > 20:
        # Two rows show what 0 and the mean look like after the steps.
        marks = rows.dropna()[:2].assign(**{column: [0, rows[column].mean() - 0.01]})
        rows = pd.concat([marks, rows], ignore_index=True)
        values = prepared_column(step, rows, column)
        if len(values) and values[0] != values[1]:
            filled = values[rows[column].isna()].round(6)
            if filled.nunique() == 1:
                yield f"{name} gives every gap the same {column}. Does an earlier step fill them?"
            elif filled.min() < values[0] - 1e-5:
                yield f"{name} invents a negative {column}. Set a floor."
            elif filled.min() > values[1]:
                yield f"{name} invents no {column} below the mean. Is its floor in scaled units?"


def check_accuracy(env: Env, name: str, model: str) -> Messages:
    """The number is about the model's accuracy on `X_test`, as a fraction."""
    value, step = defined(env, name), defined(env, model)
    # `check_fitted` tells of a model that can't predict.
    with contextlib.suppress(Exception):
        right = np.ravel(step.predict(env["X_test"].copy())) == np.ravel(env["y_test"])
        # An imputer may draw at random.
        if not is_near(value, right.mean(), 0.04):
            yield f"{name} should be the accuracy of {model} on the test rows, from 0 to 1."


def is_near(value: Any, wanted: Any, tolerance: float = 1e-4) -> bool:
    """Say whether the value holds as many numbers as `wanted`, and each is near its own."""
    with contextlib.suppress(Exception):
        return bool(abs(np.reshape(value, np.shape(wanted)) - wanted).max() <= tolerance)
    return False


def called(env: Env, name: str, *arguments: Any) -> Any:
    """Give what the function returns, or end the check if it fails or returns nothing."""
    function = defined(env, name)
    try:
        result = function(*arguments)
    except Exception as error:
        raise AssertionError(f"{name} fails on our example. {error_text(error)}") from None
    assert result is not None and result is not Ellipsis, f"{name} returns nothing yet."
    return result


def check_returns(
    env: Env, name: str, arguments: Sequence[Any], wanted: Any, example: str
) -> Messages:
    """The function returns this text, or these numbers. `example` describes the arguments."""
    found = called(env, name, *arguments)
    if isinstance(found, dict):
        found = list(found.values())
    if isinstance(wanted, str):
        if not isinstance(found, str) or found != wanted:
            yield f"For {example}, {name} should give {wanted!r}, not {found!r}."
    elif not is_near(found, wanted):
        yield f"For {example}, {name} should give {wanted}, not {np.squeeze(np.asarray(found))}."
