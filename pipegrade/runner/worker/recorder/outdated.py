"""Lets code for older libraries run. An audit follows rows, and needs no setting that is gone."""

import functools
import inspect
import sys
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn import base, datasets, externals, impute, metrics, model_selection, preprocessing
from sklearn.utils import validation

_NEW_VALUES = {
    ("criterion", "mse"): "squared_error",
    ("criterion", "mae"): "absolute_error",
    ("loss", "log"): "log_loss",
    ("max_features", "auto"): "sqrt",
    ("missing_values", "NaN"): np.nan,
    ("penalty", "none"): None,
}
NEW_METHODS = {"fit_sample": "fit_resample"}
_NEW_NAMES = {"sparse": "sparse_output", "base_estimator": "estimator"}
_SUMMARIES = {"corr", "cov", "mean", "median", "quantile", "skew", "std", "var"}
_CHANGED_IN_PANDAS = {"DataFrame", "concat", "drop", *_SUMMARIES}
_strict_feature_names = validation._get_feature_names
_strict_set_params = base.BaseEstimator.set_params


def restore_old_names() -> None:
    sys.modules["sklearn.cross_validation"] = sys.modules["sklearn.grid_search"] = model_selection
    plots = ("plot_confusion_matrix", "plot_roc_curve", "plot_precision_recall_curve")
    removed: dict[Any, dict[str, Any]] = {
        np: {"NaN": np.nan, "Inf": np.inf, "float": float, "int": int, "object": object},
        pd.DataFrame: {"append": _append, "iteritems": pd.DataFrame.items, "as_matrix": _matrix},
        pd.Series: {"append": _append_values, "iteritems": pd.Series.items, "as_matrix": _matrix},
        base.BaseEstimator: {"get_feature_names": _get_feature_names, "set_params": _set_params},
        datasets: {"load_boston": load_boston},
        externals: {"joblib": joblib},
        metrics: dict.fromkeys(plots, lambda *_, **__: None),
        preprocessing: {"Imputer": impute.SimpleImputer},
        validation: {"_get_feature_names": _feature_names},
    }
    for owner, names in removed.items():
        for name, value in names.items():
            setattr(owner, name, value)


def load_boston(**_: Any) -> Any:
    """It counts as one of scikit-learn's, so that a table of `--data` can stand in for it."""
    raise FileNotFoundError("scikit-learn no longer has the Boston table")


load_boston.__module__ = datasets.__name__


def with_old_arguments(function: Any) -> Any:
    """The function itself, or one that also takes what its earlier versions took."""
    module = str(getattr(function, "__module__", ""))
    if module.startswith("pandas"):
        has_changed = getattr(function, "__name__", "") in _CHANGED_IN_PANDAS
    else:
        is_plain = inspect.isclass(function) or inspect.isfunction(function)
        has_changed = module.startswith(("sklearn.", "imblearn.")) and is_plain
    if not has_changed:
        return function

    @functools.wraps(function, updated=())
    def call(*arguments: Any, **options: Any) -> Any:
        options = _with_present_values(options)
        if function.__name__ == "LogisticRegression" and options.get("penalty") == "l1":
            options.setdefault("solver", "saga")  # the default solver used to take this penalty
        try:
            return function(*arguments, **options)
        except (TypeError, ValueError):
            named = _by_present_names(function, arguments, options)
            if named is None:
                raise
        return function(**_with_present_values(named))

    return call


def _with_present_values(options: dict[str, Any]) -> dict[str, Any]:
    present = dict(options)
    for name, value in options.items():
        if isinstance(value, str):
            present[name] = _NEW_VALUES.get((name, value), value)
        elif isinstance(value, set) and name in ("columns", "index"):
            present[name] = sorted(value, key=str)
    return present


def _by_present_names(function: Any, arguments: Any, options: Any) -> dict[str, Any] | None:
    """Each argument gets its name, and those that are gone are left out."""
    parameters = inspect.signature(function).parameters
    if any(each.kind is each.VAR_POSITIONAL for each in parameters.values()):
        return None
    given = dict(zip(parameters, arguments, strict=False)) | options
    if given.get("axis") and "axis" not in parameters:
        return None  # without it, a step that keeps to each row would learn from all rows
    named = {_NEW_NAMES.get(name, name): value for name, value in given.items()} | given
    if function.__name__ in _SUMMARIES:  # they used to pass over columns of text
        named["numeric_only"] = True
    if function.__name__.endswith("KFold") and not named.get("shuffle"):
        named["random_state"] = None
    return {name: value for name, value in named.items() if name in parameters}


def _set_params(model: Any, **settings: Any) -> Any:
    """A search may try settings that are gone."""
    names = model.get_params()  # with those of a pipeline's steps
    kept = {name: settings[name] for name in settings if name.partition("__")[0] in names}
    return _strict_set_params(model, **_with_present_values(kept))


def _get_feature_names(step: Any, *names: Any) -> Any:
    return step.get_feature_names_out(*names)


def _feature_names(table: Any) -> Any:
    """A table with both numbers and words as names used to count as one without names."""
    try:
        return _strict_feature_names(table)
    except TypeError:
        return None


def _append(table: pd.DataFrame, rows: Any, **options: Any) -> pd.DataFrame:
    more = rows if isinstance(rows, list) else [rows]
    frames = [each if isinstance(each, pd.DataFrame) else pd.DataFrame([each]) for each in more]
    return pd.concat([table, *frames], **options)


def _append_values(column: pd.Series, more: Any, **options: Any) -> pd.Series:
    return pd.concat([column, *(more if isinstance(more, list) else [more])], **options)


def _matrix(table: Any, columns: Any = None) -> np.ndarray:
    return np.asarray(table if columns is None else table[columns])
