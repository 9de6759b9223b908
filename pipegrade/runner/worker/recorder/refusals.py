"""In an audit: going on where a library's model refuses rows that its author's version took."""

import contextlib
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import check_array

from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import is_search, is_students_model
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation, parameters_of

_TAKEN_OVER = ("predict", "predict_proba", "score")
_DEPTH = 6


def tree_in_place_of(
    model: Any, operation: Operation, context: Context, event: Event, table: Any, labels: Any
) -> BaseDecisionTree | None:
    """Give a small tree that is fitted on the rows which this model has just refused.

    That takes a complete table of numbers. Any other shows that a step before has gone wrong.
    """
    notes = context.notes
    if not (context.orders.audit and _is_plain_model(model)):
        return None
    if notes.has_original and not notes.original(event["kind"], operation.key).get("absent"):
        return None
    kind = DecisionTreeRegressor if is_regressor(model) else DecisionTreeClassifier
    tree = kind(max_depth=_DEPTH, random_state=0)
    try:
        check_array(table, accept_sparse=True)
        tree.fit(table, labels)
    except (TypeError, ValueError):
        return None
    event["absent"], operation.error = True, None
    notes.latest("absent", f"its author's version of {type(model).__name__}")
    return tree


def predict_with(tree: BaseDecisionTree, model: Any) -> None:
    for name in _TAKEN_OVER:
        if hasattr(tree, name):
            vars(model)[name] = getattr(tree, name)


def forget_tree(model: Any) -> None:
    """The model is fitted anew."""
    for name in _TAKEN_OVER:
        method = getattr(model, "__dict__", {}).get(name)
        if isinstance(getattr(method, "__self__", None), BaseDecisionTree):
            del vars(model)[name]


def give_plain_numbers(operation: Operation, context: Context) -> None:
    """Models used to take numbers in a matrix, as objects, and beside columns of flags."""
    makes_a_model = isinstance(operation.function, type) and hasattr(operation.function, "fit")
    is_for_a_model = _is_plain_model(operation.owner) or is_search(operation.owner)
    is_for_a_score = not {"y_true", "cv"}.isdisjoint(parameters_of(operation.function))
    if not (makes_a_model or is_for_a_model or is_for_a_score):
        return
    for table in operation.tables:
        # A pipeline may pick a frame's columns by their types.
        if makes_a_model or not isinstance(table.value, pd.DataFrame):
            plain = _as_numbers(table.value)
            context.lineage.remember(plain, table.rows)
            operation.replace(table.value, plain)


def _as_numbers(table: Any) -> Any:
    if isinstance(table, np.matrix):
        return np.asarray(table)
    if isinstance(table, np.ndarray | pd.Series | pd.DataFrame):
        values = np.asarray(table)
        if values.dtype == object and all(isinstance(each, Real) for each in values.flat):
            return table.astype(float)
    return table


def predict_as_taken(operation: Operation, context: Context, table: Any) -> Any:
    """Run a prediction, and give its table in the form that the model took.

    Libraries have become stricter about the types and the names of columns.
    """
    try:
        operation.run()
        return table
    except (TypeError, ValueError):
        if not (context.orders.audit and isinstance(table, pd.DataFrame)):
            raise
        with contextlib.suppress(TypeError, ValueError):
            return _predict_for(operation, context, table, table.astype(float))
        with contextlib.suppress(TypeError, ValueError):
            return _predict_for(operation, context, table, np.asarray(table, float))
        raise


def _predict_for(operation: Operation, context: Context, table: Any, plainer: Any) -> Any:
    operation.result = operation.run_on({id(table): plainer}, context.lineage)
    operation.error = None
    return plainer


def _is_plain_model(model: Any) -> bool:
    """A search or a student's own model may use other rows than those that it is given."""
    return (
        isinstance(model, BaseEstimator) and not is_search(model) and not is_students_model(model)
    )
