"""A model's score is computed here, from its predictions, so its own `score` has no say."""

import contextlib
from collections.abc import Callable

import numpy as np
import pandas as pd

from pipegrade.checks import robustness
from pipegrade.checks.probing import outside, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.common_mistakes import Mistake
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.metrics import Metric, Predictions, Scorer, metrics_for
from pipegrade.checks.probing.rows import Data, Part, is_continuous, raw_part
from pipegrade.checks.probing.tables import typical
from pipegrade.checks.probing.validation import (
    Fold,
    Folds,
    balanced_folds,
    predict,
    score_on,
    splitter_folds,
    take,
)
from pipegrade.checks.scale import why_unscaled
from pipegrade.runner.work import CodePlace

_CODES = {"ROC AUC": "low-auc", "R²": "low-r2"}
_HINTS = {
    "ROC AUC": " Guessing gives 0.5, and AUC needs probabilities that rank the rows.",
    "R²": " Predicting the mean gives 0; far below that, a few extreme rows are badly missed.",
}
_MOST_UNCHANGED = 0.6
_LOWERING_A_SCORE = (
    "unscaled",
    "columns",
    "skew",
    "shape-order",
    "expand-order",
    "other-rows",
)
_WIDE = 5


def score_at_least(
    answer: Answer,
    limit: float,
    metric: Scorer = "accuracy",
    *,
    folds: Folds = 3,
    groups: str | None = None,
    slack: float | None = 0.1,
) -> None:
    """A fresh copy of the model reaches `limit` in cross-validation on the whole table.

    `metric` is any scikit-learn scorer or its name, or `"rmse"`, `"mse"` or `"mae"`. An error, such
    as RMSE or log loss, must be at most `limit`, whichever sign that is given. `folds` is a number
    or any scikit-learn splitter, and `groups` names the column whose groups it keeps together. The
    model must also learn from the labels that it is given, so remembering the real ones doesn't
    pass. As the student fitted it, it may fall short on the test rows by `slack`, or for an error
    by that share of the limit; with None, it needn't be fitted.

    Codes: `low-score`, `low-auc`, `low-r2`, `label-order`.

    Example:
        checks.score_at_least(model, 0.8, "rmse", folds=GroupKFold(4), groups="patient")
    """
    data = answer.data
    measure = metrics_for(metric, data)[0]
    least = -abs(limit) if measure.sign < 0 else limit
    answer.require("model")
    own = None if slack is None else score_on_test_rows(answer, measure)

    def cross_validate(part: Part) -> float:
        splits = _folds_of(part, folds, groups_of(data, part, groups))
        return _cross_validate(answer, measure, part, splits, least)

    whole = _whole_table(answer)
    score = _score_on_rows_that_suit(answer, whole, cross_validate, least)
    sign = measure.sign
    answer.measure(measure.title, sign * score, sign * least, higher_is_better=sign > 0)
    if not score >= least:
        goal = _goal(measure, least)
        seen = f"In cross-validation, {answer.label} {has(measure, score)}, and {goal}."
        _raise_earlier_cause(answer)
        unscaled = _unscaled_cause(answer, whole, lambda part: cross_validate(part) >= least)
        if unscaled:
            message = f"{seen} {unscaled.message}"
            raise _low_score(answer, measure, message, unscaled.hint, unscaled.place)
        hint = "Check the settings of its last step." + _HINTS.get(measure.title, "")
        raise _low_score(answer, measure, seen, hint)
    if own is not None and _is_badly_fitted(answer, measure, own, least, slack or 0):
        _raise_badly_fitted(answer, measure, own, least)


def _score_on_rows_that_suit(
    answer: Answer, whole: Part, cross_validate: Callable[[Part], float], least: float
) -> float:
    """Score on the whole table, or on the notebook's changed rows if only those reach the limit."""
    failure, score = None, np.nan
    try:
        score = cross_validate(whole)
    except Failure as raised:
        failure = raised
    if score >= least:
        return score
    if changed := _changed_training_rows(answer):
        second = cross_validate(changed)
        if second >= least:
            if answer.name not in answer.work.leaking:  # else the reason is known
                answer.work.cannot_judge(
                    f"{answer.label} reaches its threshold only on rows that the notebook changed "
                    "outside the pipeline. Check that nothing in them gives the target away."
                )
            return second
    if failure:
        raise failure
    return score


def _whole_table(answer: Answer) -> Part:
    """Return all labelled raw rows. A column that the student has added gets one value for all.

    The model can then take the rows, and nothing in that column can give the target away.
    """
    data, train = answer.data, answer.split.train
    whole = raw_part(data, np.flatnonzero(pd.notna(data.labels)), like=train)
    added = [
        name for name in train.rows if name not in data.table and train.rows[name].notna().any()
    ]
    if not added or not set(whole.rows) <= set(train.rows):
        return whole
    rows = whole.rows.copy()
    for name in added:
        rows[name] = typical(train.rows[name])
    in_own_order = [name for name in train.rows if name in rows]
    return Part(rows[in_own_order], whole.labels, whole.positions)


def _raise_earlier_cause(answer: Answer) -> None:
    """A mistake that another check has found in this model is the one to mend first."""
    if one_sided := outside.training_rows_changed(answer):
        raise answer.failure_for(one_sided)
    for finding in answer.findings:
        if finding.line and finding.code in _LOWERING_A_SCORE:
            raise Failure(finding)


def _unscaled_cause(answer: Answer, whole: Part, passes: Callable[[Part], bool]) -> Mistake | None:
    """Find a column that reaches the model wide, where narrow columns would reach the limit."""
    table, seen = probes.observe_table(answer)
    if seen.features is None:
        return None
    widths = {}
    for name in table.varied:
        curve = probes.curve(answer, name)
        if curve and name in whole.rows and is_continuous(whole.rows[name]):
            widths[name] = np.nanstd(seen.features[table.train, curve.output])
    wide = [name for name in widths if widths[name] > _WIDE]
    narrowed = whole.rows.assign(**{name: whole.rows[name] / widths[name] for name in wide})
    with contextlib.suppress(Failure):
        if wide and passes(Part(narrowed, whole.labels, whole.positions)):
            return why_unscaled(answer, max(wide, key=widths.__getitem__))
    return None


def score_on_test_rows(model: Answer, metric: Metric) -> float:
    model.require("model")
    table, seen = probes.observe_table(model)
    if seen.error:
        robustness.no_nan(model)
    test = probes.split_for(model).test
    if metric.methods == ["predict"] and seen.predictions is not None:
        known = Predictions({"predict": seen.predictions[table.test]}, np.unique(test.labels))
        return metric.score(test.rows, test.labels, known)
    return score_on(model, metric, test)


def has(metric: Metric, score: float) -> str:
    if np.isnan(score):
        return f"has no {metric.title}, because its predictions are of another kind than the labels"
    return f"has {metric.title} {metric.sign * score:.3f}"


def groups_of(data: Data, part: Part, column: str | None) -> np.ndarray | None:
    """Return each row's group, or None if there are no groups or the rows can't be traced."""
    if column is None:
        return None
    if column not in data.table:
        raise ValueError(f"groups={column!r} is not a column. The table has {list(data.table)}.")
    if part.positions is not None:
        return data.table[column].to_numpy()[part.positions]
    return part.rows[column].to_numpy() if column in part.rows else None


def _folds_of(part: Part, folds: Folds, groups: np.ndarray | None) -> list[Fold]:
    if isinstance(folds, int) and groups is None:
        return balanced_folds(part.labels, folds)
    from sklearn.model_selection import GroupKFold

    # A splitter gets the rows in the table's order, which may be that of time.
    order = np.arange(len(part.rows))
    if part.positions is not None:
        order = np.argsort(part.positions)
    if groups is not None:
        groups = groups[order]
    if isinstance(folds, int):
        folds = GroupKFold(folds)
    splits = splitter_folds(folds, take(part, order), groups)
    return [(order[train], order[held]) for train, held in splits]


def _cross_validate(
    answer: Answer, metric: Metric, part: Part, splits: list[Fold], least: float
) -> float:
    """Return the mean score of the folds, or of the first ones if they rule out the limit."""
    scores: list[float] = []
    for train, held in splits[:-1]:
        scores.append(score_on(answer, metric, take(part, held), take(part, train)))
        at_best = sum(scores) + metric.best * (len(splits) - len(scores))
        if at_best / len(splits) < least - 1e-9:
            return float(np.mean(scores))
    # The labels are public, so a model could look them up. The last fold also tests for that.
    fit, scored = take(part, splits[-1][0]), take(part, splits[-1][1])
    other = pd.Series(_other_labels(fit.labels, not answer.data.is_classification))
    predictions = predict(answer, metric, scored, fit, "predict_twice", other_labels=other)
    scores.append(metric.score(scored.rows, scored.labels, predictions))
    before = predictions.outputs["predict"]
    has_learned = predictions.again is not None and not _mostly_same(before, predictions.again)
    if np.mean(scores) >= least and not has_learned:
        _require_learning(answer, metric, fit, scored, before)
    return float(np.mean(scores))


def _other_labels(labels: np.ndarray, is_quantity: bool) -> np.ndarray:
    levels, codes = np.unique(labels, return_inverse=True)
    other = levels[::-1] if is_quantity else np.roll(levels, 1)
    return other[codes]


def _mostly_same(before: np.ndarray, after: np.ndarray) -> bool:
    return bool((before.astype(object) == after.astype(object)).mean() > _MOST_UNCHANGED)


def _require_learning(
    answer: Answer, metric: Metric, fit: Part, scored: Part, before: np.ndarray
) -> None:
    """Fit a copy of the whole model on other labels."""
    levels = np.unique(fit.labels)
    is_quantity = levels.dtype.kind in "iuf" and not np.isin(before, levels).all()
    altered = Part(fit.rows, _other_labels(fit.labels, is_quantity), None)
    after = predict(answer, metric, scored, altered, methods=["predict"]).outputs["predict"]
    if len(levels) > 1 and _mostly_same(before, after):
        raise _low_score(
            answer,
            metric,
            f"{answer.label} predicts much the same whichever labels it is fitted on, so its score "
            "doesn't come from learning.",
            "Let `fit` learn from the rows and labels that it is given, and from nothing else.",
        )


def _changed_training_rows(answer: Answer) -> Part | None:
    """Return the training rows if the notebook changed them, since its model may rely on that."""
    train, data = answer.split.train, answer.data
    if train.positions is None or data.target in train.rows:
        return None
    if train.rows.equals(raw_part(data, train.positions).rows):
        return None
    return Part(train.rows, data.labels[train.positions], train.positions)


def _is_badly_fitted(
    answer: Answer, metric: Metric, own: float, least: float, slack: float
) -> bool:
    allowance = slack if metric.sign > 0 else slack * -least
    if own >= least - allowance:
        return False
    # The test rows may be hard ones, on which a fresh fit does no better.
    train, test = answer.split.train.positions, answer.split.test.positions
    if train is None or test is None:
        return True
    try:
        fresh = score_on(answer, metric, raw_part(answer.data, test), raw_part(answer.data, train))
    except Failure:
        return True
    return not own >= fresh - allowance / 2


def _low_score(
    answer: Answer, metric: Metric, message: str, hint: str, place: CodePlace | None = None
) -> Failure:
    title = f"{answer.label} scores too low" if metric.sign > 0 else f"{answer.label} errs too much"
    return answer.failure(_CODES.get(metric.title, "low-score"), title, message, hint, place=place)


def _raise_badly_fitted(answer: Answer, measure: Metric, own: float, least: float) -> None:
    """The steps are good enough, but not as the student fitted them."""
    if parted := outside.parted_from_labels(answer.work, answer.split, answer.data):
        raise answer.failure_for(parted)
    _raise_earlier_cause(answer)
    goal = _goal(measure, least)
    seen = f"As you fitted it, {answer.label} {has(measure, own)} on the test rows, and {goal}."
    hint = "Its steps are good. Fit it on the training rows and their labels."
    steps = answer.follow(answer.split.test.rows)
    place = steps.place_of_fit(steps.model) if steps.model else None
    raise _low_score(answer, measure, seen, hint, place)


def _goal(measure: Metric, least: float) -> str:
    if measure.sign < 0:
        return f"it should be at most {-least:g}"
    return f"it should reach {least:g}"
