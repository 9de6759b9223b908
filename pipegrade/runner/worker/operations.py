"""What a check may do with a student's object. The same code serves in a worker and in a kernel."""

import contextlib
import copy
import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale
from sklearn.utils import _safe_indexing

from pipegrade.runner.worker import following, tracebacks
from pipegrade.runner.worker.estimator_copies import fitted_copy, safe_copy
from pipegrade.runner.worker.imputer_trials import refit_imputer
from pipegrade.runner.worker.model_input import feed_model, last_step
from pipegrade.runner.worker.output_numbers import numbers
from pipegrade.runner.worker.seeding import seed_everything
from pipegrade.runner.worker.text_input import as_taken


def perform(namespace: dict[str, Any], operation: str, arguments: dict[str, Any]) -> Any:
    """Quietly, and whatever the notebook has made of warnings.

    The route is a variable's name, then the steps that lead from it to the object.
    """
    name, steps = arguments.pop("route")
    if name not in namespace and operation == "describe":
        return {"kind": "undefined", "type": ""}
    with (
        warnings.catch_warnings(),
        np.errstate(all="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        warnings.resetwarnings()  # scikit-learn sets every filter anew for each group of columns
        warnings.simplefilter("ignore")
        if operation == "follow_error":
            return _follow_error(namespace, **arguments)
        if operation == "follow":
            arguments["namespace"] = namespace
        subject = namespace[name]
        for kind, detail in steps:
            subject = _STEPS[kind](subject, detail)
        return _OPERATIONS[operation](subject, **arguments)


def describe(subject: Any) -> dict[str, str]:
    if subject is ... or subject is None:
        kind = "blank"
    elif isinstance(subject, type | pd.DataFrame | pd.Series):
        kind = "value"
    elif hasattr(subject, "predict"):
        kind = "model"
    else:
        kind = "transformer" if hasattr(subject, "transform") else "value"
    return {"kind": kind, "type": type(subject).__name__}


def observe(
    subject: Any,
    rows: Any,
    fit: Any = None,
    predicted: int = 0,
    again: bool = False,
    scored: bool = True,
    watched: bool = False,
) -> dict[str, Any]:
    """The numbers that a transformer makes of `rows`, or that a model's last step receives.

    With `fit`, a pair of rows and labels, a fresh copy is fitted first. A model also predicts the
    first `predicted` rows, with probabilities if `scored`. With `again`, its second call counts.
    With `watched`, the reply says whether the call has changed the very table that it was given.
    """
    subject = safe_copy(subject) if fit is None else fitted_copy(subject, "fit", *fit)[0]
    rows = as_taken(subject, rows)
    for given in (rows.copy() for _ in range(1 + again)):
        if hasattr(subject, "predict"):
            output, seen = feed_model(subject, given, predicted, scored)
        else:
            output, seen = subject.transform(given), {}
    if watched and isinstance(rows, pd.DataFrame):
        seen["changes_input"] = not given.equals(rows)
    return seen if output is None else numbers(output) | seen


def observe_with_seed(subject: Any, seed: int, **arguments: Any) -> dict[str, Any]:
    """Like `observe`, with other random draws. Every operation otherwise starts from one seed."""
    seed_everything(seed)
    return observe(subject, **arguments)


def observe_last_step(
    subject: Any, rows: Any, labels: Any, scored: bool, scaled: bool = False, narrow: bool = False
) -> dict[str, Any]:
    """Like `observe`, for a copy of a model's last step that is fitted on the first rows with
    these labels. The steps before it stay as they were fitted. `scaled` adds a scaler to them.
    With `narrow`, the copy gets far fewer columns than rows: those with the fewest zeros."""
    step, given = last_step(safe_copy(subject), as_taken(subject, rows).copy())
    most = len(rows) // 4
    if narrow and np.ndim(given) == 2 and np.shape(given)[1] > most:
        filled = np.asarray((given != 0).sum(axis=0)).ravel()
        given = _safe_indexing(given, np.argsort(-filled, kind="stable")[:most], axis=1)
        if sparse.issparse(given):  # Solvers for sparse tables stop before they are exact.
            given = given.toarray()
    if scaled:
        given = scale(given, with_mean=not sparse.issparse(given))
    fit = _safe_indexing(given, slice(len(labels))), labels
    return observe(step, given, fit, predicted=len(rows), scored=scored)


def score_around_second_call(
    make: Any, first: Any, second: Any, rows: Any, labels: Any
) -> dict[str, Any]:
    """Two columns of scores from the model that `make(*first)` returns: by itself, and after the
    model from `make(*second)` is fitted on half of the rows. NaN where it then fails."""
    model = make(*first)
    alone = copy.deepcopy(model)
    # Copied together, the two models still share what they shared.
    model, other = copy.deepcopy((model, make(*second)))
    for each, count in ((alone, len(rows)), (model, len(rows)), (other, len(rows) // 2)):
        each.fit(rows[:count].copy(), labels[:count].copy())

    def scores(fitted: Any) -> np.ndarray:
        seen = feed_model(fitted, rows.copy(), len(rows), scored=True)[1]
        return seen.get("scores", seen["predictions"])

    result = np.column_stack([scores(alone), np.full(len(rows), np.nan)])
    with contextlib.suppress(Exception):
        result[:, 1] = scores(model)
    return numbers(result)


def predict(
    subject: Any,
    rows: Any,
    methods: list[str],
    fit: Any = None,
    seed: int | None = None,
    search: bool = False,
) -> dict[str, Any]:
    """Return a model's predictions, and the output of those other `methods` that it has.

    With `fit`, a pair of rows and labels, a fresh copy is fitted first. With `search`, a search
    for the best settings is repeated too.
    """
    if seed is not None:
        seed_everything(seed)
    if fit is None:
        model = safe_copy(subject)
    else:
        model, _ = fitted_copy(subject, "fit", fit[0], fit[1], search)
    rows = as_taken(model, rows)
    outputs = {"predict": _first_column(model.predict(rows.copy()))}
    for method in methods:
        if method != "predict":
            with contextlib.suppress(Exception):
                outputs[method] = np.asarray(getattr(model, method)(rows.copy()), dtype=float)
    classes = getattr(model, "classes_", None)
    return {"outputs": outputs, "classes": None if classes is None else np.asarray(classes)}


def predict_twice(
    subject: Any, rows: Any, methods: list[str], fit: Any, other_labels: Any
) -> dict[str, Any]:
    """Like `predict` with `fit`. Under "again" is what the copy predicts once its last step alone
    is fitted on `other_labels`, if it is a plain pipeline, whose steps then work once for both."""
    model = getattr(subject, "best_estimator_", subject)
    # A model of one column may take it as a Series, which only the general way finds out.
    if type(model) is Pipeline and len(model) > 1 and rows.shape[1] > 1:
        # Whatever fails here fails again below, where it is reported.
        with contextlib.suppress(Exception):
            steps, last = clone(model[:-1]), model[-1]
            known = steps.fit_transform(fit[0].copy(), fit[1].copy())
            asked = rows.copy()
            for _, step in steps.steps:
                asked = step.transform(asked)
            reply = predict(last, asked, methods, (known, fit[1]), search=True)
            again = predict(last, asked, [], (known, other_labels), search=True)
            return reply | {"again": again["outputs"]["predict"]}
    return predict(subject, rows, methods, fit)


def _first_column(predictions: Any) -> np.ndarray:
    predictions = np.asarray(predictions)
    return predictions.reshape(len(predictions), -1)[:, 0]


def folds(subject: Any, splitter: Any, labels: Any, groups: Any, seed: int | None) -> list[Any]:
    """Return the folds that `cross_val_score` would make for this model.

    `splitter` is a number, or the name of one of scikit-learn's splitters and its arguments.
    """
    if seed is not None:
        seed_everything(seed)
    if not isinstance(splitter, int):
        splitter = getattr(model_selection, splitter[0])(**splitter[1])
    elif groups is not None:
        splitter = model_selection.GroupKFold(splitter)
    else:
        classifies = hasattr(subject, "__sklearn_tags__") and is_classifier(subject)
        splitter = model_selection.check_cv(splitter, labels, classifier=classifies)
    return list(splitter.split(labels, labels, groups))


def fit_transform(subject: Any, rows: Any, labels: Any) -> dict[str, Any]:
    """What a fresh copy makes of the very rows that it is fitted on."""
    if hasattr(subject, "predict"):
        subject = getattr(subject, "best_estimator_", subject)[:-1]
    return numbers(fitted_copy(subject, "fit_transform", rows, labels)[1])


def _follow_error(namespace: dict[str, Any], error: Any, **arguments: Any) -> Any:
    """Follow rows through the estimator whose call in a cell raised the error, if one did."""
    failed = tracebacks.failed_estimator(*error)
    if failed is None:
        return None
    names = [name for name, value in namespace.items() if value is failed and name[0] != "_"]
    return following.follow(failed, namespace, **arguments) | {"variables": names}


_STEPS: dict[str, Callable[[Any, Any], Any]] = {
    "attribute": getattr,
    "item": lambda subject, key: subject[key],
    "call": lambda subject, given: subject(*given[0], **given[1]),
    "fit": lambda subject, given: fitted_copy(subject, "fit", *given)[0],
}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "describe": describe,
    "value": lambda subject: subject,
    "numbers": numbers,
    "observe": observe,
    "observe_with_seed": observe_with_seed,
    "observe_last_step": observe_last_step,
    "refit_imputer": refit_imputer,
    "score_around_second_call": score_around_second_call,
    "fit_transform": fit_transform,
    "predict": predict,
    "predict_twice": predict_twice,
    "folds": folds,
    "follow": following.follow,
    "returned_at": following.returned_at,
    "shared_step": following.shared_step,
}
