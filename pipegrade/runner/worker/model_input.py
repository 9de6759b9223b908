"""Seeing the table that reaches a model's last step, however the model is wrapped."""

import copy
import sys
from types import FrameType
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from pipegrade.runner.worker.tracebacks import describe_error

_WATCHED = {"predict", "predict_proba", "decision_function", "transform"}
_TRANSFORMING = {"transform", "fit_transform", "fit"}
_WRAPPED = {"estimator", "estimators", "regressor", "steps"}


def feed_model(model: Any, rows: Any, predicted: int, scored: bool) -> tuple[Any, dict[str, Any]]:
    """The last step's input (None if it can't be seen), and predictions for the first rows."""
    raw = rows
    model, rows = _through_pipelines(model, rows)
    if _is_plain_last_step(model):
        if not predicted:
            return rows, {}
        asked = _safe_indexing(rows, slice(predicted))
        return rows, _count_votes(model, asked, scored) or _predict(model, asked, predicted, scored)
    tap = _Tap()
    seen = _predict(model, rows, predicted, scored, tap)
    for candidate in (tap.received, tap.transformed):
        same_rows = getattr(candidate, "shape", [0])[:1] == raw.shape[:1]
        if same_rows and not (hasattr(raw, "equals") and raw.equals(candidate)):
            return candidate, seen
    return None, seen


def last_step(model: Any, rows: Any) -> tuple[Any, Any]:
    """The innermost estimator that predicts for a model, and the input that it receives."""
    model, rows = _through_pipelines(model, rows)
    if _is_plain_last_step(model):
        return model, rows
    tap = _Tap()
    _predict(model, rows, 1, False, tap)
    return tap.last_step or (model, rows)


def _through_pipelines(model: Any, rows: Any) -> tuple[Any, Any]:
    """Return the first thing inside the model that is no search or pipeline, and its input."""
    while True:
        model = getattr(model, "best_estimator_", model)
        if type(model) is not Pipeline:
            return model, rows
        for _, step in model.steps[:-1]:
            if step not in (None, "passthrough"):
                rows = step.transform(rows)
        model = model.steps[-1][1]


def _is_plain_last_step(model: Any) -> bool:
    """It is one of scikit-learn's own models, and holds no other."""
    return type(model).__module__.startswith("sklearn.") and _WRAPPED.isdisjoint(vars(model))


def _count_votes(model: Any, rows: Any, scored: bool) -> dict[str, Any] | None:
    """Give what `_predict` would for plain k-NN, but look for the neighbours only once."""
    is_plain = type(model) is KNeighborsClassifier and "predict" not in vars(model)
    if not is_plain or model.weights != "uniform":
        return None
    try:
        shares = model.predict_proba(rows)
        seen = {"predictions": model.classes_[shares.argmax(axis=1)]}
    except Exception:  # `_predict` tells what is wrong, or handles several targets
        return None
    return seen | {"scores": shares[:, -1]} if scored else seen


def _predict(
    model: Any, rows: Any, count: int, scored: bool, tap: "_Tap | None" = None
) -> dict[str, Any]:
    """A failure is part of the reply, since the input then usually tells why."""
    tracer = sys.gettrace()
    try:
        sys.settrace(tap or tracer)
        try:
            predictions = np.asarray(model.predict(copy.copy(rows)))
        finally:
            sys.settrace(tracer)
    except Exception as error:
        return {"error": describe_error(error)}
    seen = {"predictions": predictions.reshape(len(predictions), -1)[:count, 0]}
    for method in ("predict_proba", "decision_function") if scored else ():
        try:
            scores = np.asarray(getattr(model, method)(copy.copy(rows)), dtype=float)
        except Exception:
            continue
        return seen | {"scores": scores.reshape(len(scores), -1)[:count, -1]}
    return seen


class _Tap:
    """A trace function that follows the first chain of nested `predict` calls to its end."""

    def __init__(self) -> None:
        self.received: Any = None
        """The rows that the innermost `predict` was given."""
        self.transformed: Any = None
        """What the latest `transform` returned."""
        self.last_step: tuple[Any, Any] | None = None
        """The innermost estimator that predicted, and its rows."""
        self._innermost: FrameType | None = None

    def __call__(self, frame: FrameType, event: str, result: Any) -> "_Tap | None":
        name = frame.f_code.co_name
        if event == "return":
            self.transformed = result
        if event != "call" or name not in _WATCHED:
            return None
        callers = _callers_of(frame)
        if any(caller.f_code.co_name in _TRANSFORMING for caller in callers):
            return None  # an imputer's own regressions
        if name == "transform":
            frame.f_trace_lines = False
            return self
        continues_chain = self._innermost in (None, *callers)
        if continues_chain and frame.f_code.co_argcount > 1:
            self._note_call(frame)
        return None

    def _note_call(self, frame: FrameType) -> None:
        own_name, rows_name = frame.f_code.co_varnames[:2]
        owner = frame.f_locals[own_name]
        self._innermost = frame
        self.received = copy.copy(frame.f_locals[rows_name])
        if hasattr(owner, "fit"):
            self.last_step = owner, self.received


def _callers_of(frame: FrameType) -> list[FrameType]:
    """List the frames that lead from `_predict` to this one."""
    callers = []
    caller = frame.f_back
    while caller and caller.f_code is not _predict.__code__:
        callers.append(caller)
        caller = caller.f_back
    return callers
