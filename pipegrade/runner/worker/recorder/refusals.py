"""In an audit: going on where a library's model refuses rows that its author's version took."""

import contextlib
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import check_array

from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import is_search
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.student_code import is_student_code

_TAKEN_OVER = ("predict", "predict_proba", "score")
_DEPTH = 6


def fit_a_tree_instead(
    operation: Operation, context: Context, event: Event, table: Any, labels: Any
) -> bool:
    """Say whether a small tree now predicts for the model, whose `fit` has just failed.

    That takes a complete table of numbers. Any other shows that a step before has gone wrong.
    """
    model, notes = operation.owner, context.notes
    if not (context.orders.audit and context.cell_ran and _is_plain_model(model)):
        return False
    if notes.has_original and not notes.original("fit", operation.key).get("absent"):
        return False
    kind = DecisionTreeRegressor if is_regressor(model) else DecisionTreeClassifier
    tree = kind(max_depth=_DEPTH, random_state=0)
    try:
        check_array(table, accept_sparse=True)
        tree.fit(table, labels)
    except (TypeError, ValueError):
        return False
    for name in _TAKEN_OVER:
        if hasattr(tree, name):
            vars(model)[name] = getattr(tree, name)
    event["absent"] = True
    notes.latest("absent", f"its author's version of {type(model).__name__}")
    operation.result, operation.error = model, None
    return True


def forget_tree(model: Any) -> None:
    """The model is fitted anew."""
    for name in _TAKEN_OVER:
        method = getattr(model, "__dict__", {}).get(name)
        if isinstance(getattr(method, "__self__", None), BaseDecisionTree):
            del vars(model)[name]


def predict_as_taken(operation: Operation, context: Context, table: Any) -> Any:
    """Run a prediction, and give its table in the form that the model took.

    Libraries have become stricter about the types and the names of columns.
    """
    try:
        operation.run()
        return table
    except (TypeError, ValueError):
        if not (context.orders.audit and context.cell_ran and isinstance(table, pd.DataFrame)):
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
    if not isinstance(model, BaseEstimator) or is_search(model):
        return False
    code = getattr(type(model).fit, "__code__", None)
    return code is not None and not is_student_code(code.co_filename)
