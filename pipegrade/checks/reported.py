"""A number that a student reports is the score that was asked for."""

import contextlib
import numbers
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.metrics import Metric, Scorer, metrics_for
from pipegrade.checks.probing.rows import Part, raw_part
from pipegrade.checks.probing.validation import Folds, score_on, students_folds, take
from pipegrade.checks.scores import groups_of, has, score_on_test_rows

_THREE_DECIMALS = 0.001
_TEST_HINT = "Compute it on the test rows, after the last change to the model; don't type it in."
_SEEDS = range(1, 6)
_DEVIATIONS = 8
"""So few runs can understate the spread, and a right answer must not lose by chance."""


def reports_score(number: Answer, model: Answer, metric: Scorer = "accuracy") -> None:
    """`number` is the model's score on the test rows, to three decimals.

    `metric` is any scikit-learn scorer or its name, as in `score_at_least`. An error, such as RMSE,
    may have either sign. With more than two classes, `"roc_auc"` accepts each of scikit-learn's
    four ways to average it.

    Codes: `misreported`.

    Example:
        checks.reports_score(*task.answers(env, "test_rmse", "model"), "rmse")
    """
    readings = metrics_for(metric, model.data)
    measure = readings[0]
    actual, reported = score_on_test_rows(model, measure), _number(number, measure)
    if _is_close(reported, actual):
        return
    # Exactly the student's own call, since an imputer may break ties by a row's place in the batch.
    test = model.split.test
    if any(_is_close(reported, score_on(model, reading, test)) for reading in readings):
        return
    twice, count = model.observe(pd.concat([test.rows, test.rows])).features, len(test.rows)
    if twice is not None and probes.differs(twice[:count], twice[count:]).any():
        by_chance = test.rows.isna().any(axis=1).mean() / 4  # its imputer draws at random
        if abs(reported - actual) < by_chance * (abs(actual) if measure.sign < 0 else 1):
            return
    what = f"{model.label} {has(measure, actual)} on the test rows"
    if _is_close(reported, score_on(model, measure, model.split.train)):
        what += ". Your number is its score on the training rows, which it has seen"
    raise _misreported(number, measure.sign * reported, measure.sign * actual, what, _TEST_HINT)


def reports_cv_score(
    number: Answer,
    model: Answer,
    metric: Scorer = "accuracy",
    *,
    folds: Folds = 5,
    groups: str | None = None,
    rows: Literal["train", "all"] = "train",
) -> None:
    """`number` is the model's mean score in cross-validation, to three decimals.

    It is what `cross_val_score` gives on the training rows, or with `rows="all"` on all rows.
    `folds` is the `cv` that the handout asks for, `groups` names the column of groups, and `metric`
    is as in `reports_score`. The model needn't be fitted. Where the model or the folds are random,
    the number may be as far off as chance allows.

    Codes: `misreported`.

    Example:
        checks.reports_cv_score(*task.answers(env, "cv_f1", "model"), "f1", folds=5)
    """
    if rows not in ("train", "all"):
        raise ValueError(f"rows must be 'train' or 'all', not {rows!r}.")
    data = model.data
    readings = metrics_for(metric, data)
    measure = readings[0]
    model.require("model")
    reported = _number(number, measure)
    whole = raw_part(data, np.arange(len(data.table)))
    if rows == "all":
        part, where = whole, "all rows"
    else:
        part, where = model.split.train, "the training rows"
    if groups and groups_of(data, part, groups) is None:
        model.work.cannot_judge(
            f"{number.label} could not be checked: the training rows' groups can't be told."
        )
        return

    def mean_score(
        part: Part, reading: Metric = measure, grouped: bool = True, **options: Any
    ) -> float:
        members, splitter = groups_of(data, part, groups), folds
        if not grouped:
            members, splitter = None, getattr(folds, "n_splits", folds)
        scores = []
        for train, held in students_folds(model, splitter, part, members, options.get("seed")):
            scores.append(score_on(model, reading, take(part, held), take(part, train), **options))
        return float(np.mean(scores))

    actual = mean_score(part)
    if _is_close(reported, actual):
        return
    # A search reports either its best candidate's score, or that of the whole search in each fold.
    others = [mean_score(part, reading, seed=_SEEDS[0], search=True) for reading in readings]
    for other in others:
        if _is_close(reported, other):
            return
    is_random = not _is_close(others[0], actual)
    if is_random:
        draws = [actual]
        for seed in _SEEDS:
            draws.append(mean_score(part, seed=seed))
        if abs(reported - np.mean(draws)) < _DEVIATIONS * np.std(draws):
            return
    what = f"{model.label} {has(measure, actual)} in that cross-validation on {where}"
    with contextlib.suppress(Failure):
        if groups and _is_close(reported, mean_score(part, grouped=False)):
            what += f". Your folds put rows of one {groups} on both sides, which flatters the model"
        elif rows == "train" and _is_close(reported, mean_score(whole)):
            what += ". Your folds include the test rows"
    hint = f"Cross-validate the whole pipeline on {where}, with the folds and metric asked for."
    raise _misreported(number, measure.sign * reported, measure.sign * actual, what, hint)


def reports_baseline(number: Answer) -> None:
    """`number` is the test accuracy of always predicting the training rows' commonest label.

    It must be right to three decimals.

    Codes: `misreported`.

    Example:
        checks.reports_baseline(task.answer(env, "accuracy_baseline"))
    """
    reported, split = _number(number), number.split
    commonest = pd.Series(split.train.labels).value_counts().index[0]
    actual = float(np.mean(split.test.labels == commonest))
    if not _is_close(reported, actual):
        what = f"always predicting {commonest} is right for {actual:.3f} of the test rows"
        raise _misreported(number, reported, actual, what, _TEST_HINT)


def _is_close(reported: float, actual: float) -> bool:
    return abs(reported - actual) < _THREE_DECIMALS * max(1, abs(actual))


def _misreported(number: Answer, reported: float, actual: float, what: str, hint: str) -> Failure:
    if abs(actual) <= 1 < reported and abs(reported / 100 - actual) < 0.01:
        hint = "Give a fraction between 0 and 1, not a percentage."
    elif abs(reported - round(actual, 2)) < 1e-9:
        hint = "Keep at least three decimals."
    elif "RMSE" in what and _is_close(abs(reported) ** 0.5, actual):
        hint = "Your number is the mean squared error. Take its square root."
    title = f"{number.label} is not the score that was asked for"
    message = f"{number.label} is {reported:.3f}, but {what}."
    return number.failure("misreported", title, message, hint)


def _number(answer: Answer, metric: Metric | None = None) -> float:
    """Return the reported number. An error is made negative, as a scorer gives it."""
    value = answer.value()
    if isinstance(value, np.ndarray | pd.Series) and value.size == 1:
        value = value.item()
    if isinstance(value, numbers.Real) and -1e100 < cast(float, value) < 1e100:
        is_error = metric is not None and metric.sign < 0
        return -abs(float(value)) if is_error else float(value)
    shown, hint = str(value), "Store the score itself, and format it only when you print it."
    if isinstance(value, str):
        shown = repr(value)
    elif isinstance(value, np.ndarray | pd.Series | list):
        hint = "Take the mean of the scores."
    raise answer.failure(
        "misreported",
        f"{answer.label} is not a number",
        f"It is `{shown[:60]}`, a {type(value).__name__}, and a score is one number.",
        hint,
    )
