"""A model's settings, the columns that it uses, and the mark that names its latest fit."""

import contextlib
from typing import Any

import numpy as np
import pandas as pd
from sklearn import base
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from pipegrade.runner.worker.student_code import is_student_code

FIT_MARK = "_recorded_fit"
"""It is an attribute, so that it stays when the model is copied, or saved and loaded."""
_MOST_ITEMS = 20


def mark(model: Any, fit: str) -> None:
    with contextlib.suppress(TypeError):
        vars(model)[FIT_MARK] = fit


def fit_of(model: Any) -> str:
    attributes = getattr(model, "__dict__", None)
    return attributes.get(FIT_MARK, "") if isinstance(attributes, dict) else ""


def is_estimator(value: Any) -> bool:
    return hasattr(type(value), "fit") or bool(fit_of(value))


def is_splitter(value: Any) -> bool:
    return hasattr(type(value), "get_n_splits")


def is_students_model(model: Any) -> bool:
    code = getattr(getattr(type(model), "fit", None), "__code__", None)
    return code is not None and is_student_code(code.co_filename)


def is_search(model: Any) -> bool:
    return hasattr(type(model), "_run_search")


def is_classifier(model: Any) -> bool:
    return isinstance(model, base.BaseEstimator) and base.is_classifier(model)


def settings_of(model: Any) -> dict[str, str]:
    parameters = model.get_params() if hasattr(type(model), "get_params") else {}
    shown = {"": type(model).__name__}
    for name, value in parameters.items():
        if not is_estimator(value):
            shown[str(name)] = ", ".join(plain_values(value))
    return shown


def plain_values(value: Any, depth: int = 2) -> list[str]:
    """Give the numbers, texts and models in a value, each in the same words in every run."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if value is None or isinstance(value, int | float | str):
        return [repr(value)[:100]]
    if is_estimator(value):
        return [fit_of(value) or type(value).__name__]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, pd.Series | np.ndarray) and value.ndim == 1:
        value = np.asarray(value)[:_MOST_ITEMS].tolist()
    if not depth or not isinstance(value, list | tuple):
        return []
    return [text for item in value[:_MOST_ITEMS] for text in plain_values(item, depth - 1)]


def used_columns(model: Any, table: Any) -> Any:
    """Leave out the columns that a pipeline drops at once."""
    step = model.estimator if is_search(model) else model
    while isinstance(step, Pipeline):
        step = step.steps[0][1]
    if not isinstance(step, ColumnTransformer) or not isinstance(table, pd.DataFrame):
        return table
    used: set[Any] = set()
    dropped: set[Any] = set()
    for _, transformer, columns in step.transformers:
        chosen = _safe_indexing(table, columns(table) if callable(columns) else columns, axis=1)
        (dropped if transformer == "drop" else used).update(pd.DataFrame(chosen).columns)
    if step.remainder != "drop":
        used |= set(table.columns) - dropped
    return table.loc[:, table.columns.isin(used)]
