"""Following rows through a student's steps, to find the line that a finding should mark.

All of this runs only after a check has failed, and on copies.
"""

import contextlib
import copy
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from pipegrade.runner.worker import quoting, tracebacks
from pipegrade.runner.worker.origins import Origin, Position, is_students, last_fit_of, origin_of
from pipegrade.runner.worker.text_input import as_taken, dense

SHOWN_ROWS = 64
"""Of each step's input and output, the values of this many rows are sent."""
_MOST_STEPS = 80
_METHODS = {"fit", "fit_transform", "transform", "predict"}
_GROUPS = {"transformers", "transformer_list"}
_WRAPPED = {"estimator", "estimators", "regressor"}


def follow(
    subject: Any, namespace: dict[str, Any], rows: Any, labels: Any = None, column: str = ""
) -> dict[str, Any]:
    """Describe each step that the rows pass through, and the error that stops them.

    With `labels`, a fresh copy is fitted. Of a long call, the line that names `column` is quoted.
    """
    subject = getattr(subject, "best_estimator_", subject)
    rows = as_taken(subject, rows)
    if labels is not None:
        if hasattr(subject, "cv"):  # a search, whose every fit failed
            subject = getattr(subject, "estimator", subject)
        fresh = clone(subject)
        method, arguments = getattr(fresh, "fit_transform", fresh.fit), (rows, labels)
    else:
        duplicate = copy.deepcopy(subject)
        method = duplicate.predict if hasattr(duplicate, "predict") else duplicate.transform
        arguments = (rows,)  # type: ignore[assignment]
    watcher, error = _StepWatcher(), None
    try:
        with _watching(watcher):
            method(*arguments)
    except Exception as raised:
        error = tracebacks.describe_error(raised)
        _add_refused_step(watcher.calls, raised)
    elsewhere = _origins_in_other_objects(subject, namespace)
    steps = [_describe(call, watcher.calls, column, elsewhere) for call in watcher.calls]
    return {"steps": steps, "error": error}


def returned_at(
    function: Any, arguments: Any, keywords: Any, mentioning: str = ""
) -> quoting.Place | None:
    """Quote the lines from which a student's function returns its value for these arguments."""
    returns = []

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event == "return" and is_students(frame.f_code):
            returns.append(Position(frame.f_code, frame.f_lasti))

    with _watching(watch):
        function(*arguments, **keywords)
    return quoting.value_returned_at(returns[-1], mentioning) if returns else None


def shared_step(make: Any, first: Any, second: Any) -> quoting.Place | None:
    """Quote a step that both `make(*first)` and `make(*second)` hold."""
    one, other = make(*first), make(*second)
    held = {id(part) for part in _parts(other)}
    shared = [part for part in _parts(one) if id(part) in held]
    # A pipeline fits its own steps in place, while a ColumnTransformer fits copies.
    in_place = [step for _, step in getattr(one, "steps", []) if id(step) in held]
    for step in [*reversed(in_place), *shared]:
        if origin := origin_of(step):
            return quoting.call_at(origin.made)
    return None


@dataclass(eq=False)
class _Call:
    """One step at work."""

    step: Any
    frame: FrameType
    parent: "_Call | None"
    given: dict[str, Any] | None
    result: dict[str, Any] | None = None
    finished: bool = False
    returned: Position | None = None
    """Where the student's own function or method, if the step has one, gave its value."""


class _StepWatcher:
    """A profile function that notes each call of a step, and of the steps inside it."""

    def __init__(self) -> None:
        self.calls: list[_Call] = []
        self._current: _Call | None = None

    def __call__(self, frame: FrameType, event: str, result: Any) -> None:
        if event == "call" and frame.f_code.co_name in _METHODS and frame.f_code.co_argcount > 1:
            self._enter(frame)
        elif event == "return" and self._current:
            self._leave(self._current, frame, result)

    def _enter(self, frame: FrameType) -> None:
        step, rows = (frame.f_locals[name] for name in frame.f_code.co_varnames[:2])
        parent = self._current
        if not hasattr(step, "fit") or len(self.calls) >= _MOST_STEPS:
            return
        if parent and (parent.step is step or not _has_steps_inside(parent.step)):
            return
        self._current = _Call(step, frame, parent, _describe_table(rows))
        self.calls.append(self._current)

    def _leave(self, call: _Call, frame: FrameType, result: Any) -> None:
        gives_table = result is not None and result is not call.step
        if gives_table and is_students(frame.f_code):
            call.returned = Position(frame.f_code, frame.f_lasti)
        if frame is call.frame:
            call.finished = result is not None  # a frame that raises returns None
            call.result = _describe_table(result) if gives_table else None
            self._current = call.parent


def _add_refused_step(calls: list[_Call], error: Exception) -> None:
    """A step with an invalid parameter fails before its `fit` starts."""
    unfinished = [call for call in calls if not call.finished]
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        step = tracebacks.estimator_in(frame)
        if origin_of(step):
            if all(call.step is not step for call in calls):
                calls.append(_Call(step, frame, unfinished[-1] if unfinished else None, None))
            return


@contextlib.contextmanager
def _watching(watcher: Callable[[FrameType, str, Any], None]) -> Iterator[None]:
    before = sys.getprofile()
    sys.setprofile(watcher)
    try:
        yield
    finally:
        sys.setprofile(before)


def _has_steps_inside(step: Any) -> bool:
    """The estimators inside an imputer, say, are no steps of the student's."""
    is_library = type(step).__module__.startswith("sklearn.")
    is_wrapper = hasattr(step, "predict") and not _WRAPPED.isdisjoint(dir(step))
    return not is_library or is_wrapper or _layout(step) != "single"


def _layout(step: Any) -> str:
    if hasattr(step, "steps"):
        return "sequence"
    return "groups" if any(hasattr(step, name) for name in _GROUPS) else "single"


def _name(step: Any) -> str:
    function = getattr(getattr(step, "func", None), "__name__", "")
    return function if function.isidentifier() else type(step).__name__


def _describe(call: _Call, calls: list[_Call], column: str, elsewhere: set[Origin]) -> Any:
    step, origin, fit = call.step, origin_of(call.step), last_fit_of(call.step)
    is_used_twice = False
    if origin:
        others = [origin_of(other.step) for other in calls if other.step is not step]
        is_used_twice = origin in others
    return {
        "name": _name(step),
        "layout": _layout(step),
        "is_model": hasattr(step, "predict"),
        "parent": calls.index(call.parent) if call.parent else None,
        "given": call.given,
        "result": call.result,
        "finished": call.finished,
        "made": _made(step, column),
        "chosen": _chosen(call, column),
        "returned": call.returned and quoting.value_returned_at(call.returned, column),
        "fitted": fit and quoting.call_at(fit.position),
        "fit_order": fit.order if fit else -1,
        "is_used_twice": is_used_twice,
        "is_used_elsewhere": origin in elsewhere,
    }


def _made(step: Any, column: str) -> quoting.Place | None:
    origin, layout = origin_of(step), _layout(step)
    if origin is None:
        return None
    if layout == "single":
        return quoting.call_at(origin.made)
    origins = filter(None, map(origin_of, _parts(step)))
    has_parts_of_caller = any(part.outermost != origin.outermost for part in origins)
    if has_parts_of_caller and quoting.is_list_from_caller(origin.made):
        return quoting.call_at(origin.outermost)
    return quoting.parts_given_at(origin.made, column if layout == "groups" else "")


def _chosen(call: _Call, column: str) -> quoting.Place | None:
    """Quote the code that puts the step into the one that holds it."""
    if call.parent is None:
        return None
    own, holder = origin_of(call.step), origin_of(call.parent.step)
    if own and holder and holder.outermost not in (holder.made, own.outermost):
        return quoting.call_at(holder.outermost)  # it was an argument of the student's function
    return _made(call.parent.step, column)


def _parts(estimator: Any) -> list[Any]:
    """List an estimator and all that it holds."""
    parts = [estimator]
    with contextlib.suppress(Exception):  # a class of the student's may not give its parameters
        parts += estimator.get_params(deep=True).values()
    return [part for part in parts if isinstance(part, BaseEstimator)]


def _origins_in_other_objects(subject: Any, namespace: dict[str, Any]) -> set[Origin]:
    """Leave out the variables that are a part of the subject, a copy of it, or hold all of it."""
    own = set(map(origin_of, _parts(subject)))
    found: set[Origin] = set()
    for value in namespace.values():
        if isinstance(value, BaseEstimator) and origin_of(value) not in own:
            origins = set(filter(None, map(origin_of, _parts(value))))
            if origin_of(subject) not in origins:
                found |= origins
    return found


def _describe_table(rows: Any) -> dict[str, Any] | None:
    """Give the first rows as numbers, with a code for each text, and what is amiss in any row."""
    try:
        table = pd.DataFrame(dense(rows.tocsr()[:SHOWN_ROWS]) if sparse.issparse(rows) else rows)
        table = table.infer_objects()
        values = np.empty(table.shape)
        texts = {}
        for at, (_, column) in enumerate(table.items()):
            if column.dtype.kind in "biuf":
                values[:, at] = column.to_numpy(float, na_value=np.nan)
                continue
            codes, levels = pd.factorize(column)
            values[:, at] = np.where(codes < 0, np.nan, codes)
            if len(levels) and isinstance(levels[0], str):
                texts[at] = levels[0][:80]
    except Exception:  # whatever a step passes on that is no table
        return None
    has_names = isinstance(rows, pd.DataFrame) and all(isinstance(name, str) for name in rows)
    return {
        "values": values[:SHOWN_ROWS],
        "names": list(table.columns) if has_names else [],
        "gaps": np.flatnonzero(~np.isfinite(values).all(axis=0)).tolist(),
        "texts": texts,
    }
