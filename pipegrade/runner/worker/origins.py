"""Noting where the student's code makes each estimator, and where it last fits it.

The notes are kept beside the estimators and never on them, so no object behaves differently.
"""

import functools
import itertools
import sys
from types import CodeType, FrameType
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

from pipegrade.runner.worker.student_code import caller_of, is_student_code
from pipegrade.runner.worker.tracebacks import CELLS


class Position(NamedTuple):
    """One instruction of the student's code. Its lines are looked up only if a check fails."""

    code: CodeType
    instruction: int


class Origin(NamedTuple):
    made: Position
    """The call that made the estimator, or the estimator that it is a copy of."""
    outermost: Position
    """The call that led there from outside all of the student's functions."""


class Fit(NamedTuple):
    order: int
    """A later fit has a higher number."""
    position: Position


# By `id`. Every estimator passes through `__new__`, which clears what an earlier one has left.
_origins: dict[int, Origin] = {}
_fits: dict[int, Fit] = {}
_fit_numbers = itertools.count()


def origin_of(estimator: Any) -> Origin | None:
    return _origins.get(id(estimator)) if isinstance(estimator, BaseEstimator) else None


def last_fit_of(estimator: Any) -> Fit | None:
    return _fits.get(id(estimator)) if isinstance(estimator, BaseEstimator) else None


def is_students(code: CodeType) -> bool:
    """In a worker, only the cells count. In pytest, all counts that isn't installed."""
    if CELLS:
        return code.co_filename in CELLS
    is_generated = code.co_filename.startswith("<")
    return not is_generated and is_student_code(code.co_filename)


@functools.cache
def start_noting() -> None:
    """This lasts as long as the process, since Python can't take a class's `__new__` back."""
    clone = BaseEstimator.__sklearn_clone__
    validate = BaseEstimator._validate_params

    @functools.wraps(clone)
    def clone_with_origin(estimator: Any) -> Any:
        fresh = clone(estimator)
        if id(estimator) in _origins:
            _origins[id(fresh)] = _origins[id(estimator)]
        return fresh

    # scikit-learn validates an estimator's parameters at the start of each fit.
    @functools.wraps(validate)
    def validate_and_note_fit(estimator: Any) -> None:
        _note_fit(estimator, sys._getframe(1))
        validate(estimator)

    BaseEstimator.__new__ = staticmethod(_new)
    BaseEstimator.__sklearn_clone__ = clone_with_origin
    BaseEstimator._validate_params = validate_and_note_fit


def _new(cls: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if cls.__init__ is object.__init__ and (arguments or keywords):
        raise TypeError(f"{cls.__name__}() takes no arguments")
    inherited = super(BaseEstimator, cls).__new__
    if inherited is object.__new__:
        estimator = inherited(cls)
    else:
        estimator = inherited(cls, *arguments, **keywords)
    _origins.pop(id(estimator), None)
    _fits.pop(id(estimator), None)
    _note_origin(estimator, sys._getframe(1))
    return estimator


def _note_origin(estimator: Any, frame: FrameType) -> None:
    caller = frame.f_back
    if is_students(frame.f_code):
        _origins[id(estimator)] = _origin_at(frame)
    elif caller is None:
        return
    elif caller.f_code.co_name == "_reconstruct":  # `copy` or `deepcopy` is at work
        _hand_on(caller.f_locals.get("x"), estimator)
    elif is_students(caller.f_code) and frame.f_code.co_varnames[:1] != ("self",):
        # A library's function, such as `make_pipeline`. What a method makes is the library's own.
        _origins[id(estimator)] = _origin_at(caller)


def _origin_at(frame: FrameType) -> Origin:
    outermost = frame
    while (caller := caller_of(outermost)) and is_students(caller.f_code):
        outermost = caller
    return Origin(_position(frame), _position(outermost))


def _hand_on(original: Any, duplicate: Any) -> None:
    if id(original) in _origins:
        _origins[id(duplicate)] = _origins[id(original)]
    if id(original) in _fits:
        _fits[id(duplicate)] = _fits[id(original)]


def _note_fit(estimator: Any, frame: FrameType | None) -> None:
    while frame and not is_students(frame.f_code):
        frame = frame.f_back
    if frame:
        _fits[id(estimator)] = Fit(next(_fit_numbers), _position(frame))


def _position(frame: FrameType) -> Position:
    if "__function__" in frame.f_code.co_names:  # the recorder has made the call in their name
        frame = caller_of(frame) or frame
    return Position(frame.f_code, frame.f_lasti)
