"""What rewritten code calls. It hands each operation to the recorder, if one is at work."""

import builtins
import contextlib
import functools
import operator
import sys
import threading
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import Any, Protocol

from pipegrade.runner.worker.recorder.operation import NO_OWNER, Operation
from pipegrade.runner.worker.recorder.rewriting import HOOK, PASSING, SITES, Site
from pipegrade.runner.worker.student_code import is_student_code

_MOST_VISITS = 150
"""A loop is followed for its first rounds only."""
_NEED_THEIR_FRAME = {id(each) for each in (dir, eval, exec, globals, locals, super, vars)}
_OPERATORS = vars(operator)


class Listener(Protocol):
    statement: str
    """The name of the top-level statement that is running."""

    def perform(self, operation: Operation) -> Any: ...


class Hook:
    def __init__(self) -> None:
        self.listener: Listener | None = None
        self.visits: dict[str, int] = {}

    def __call__(self, site: str, subject: Any) -> Any:
        if self.listener is not None:
            visit = self.visits[site] = self.visits.get(site, 0) + 1
            if visit <= _MOST_VISITS and threading.current_thread() is threading.main_thread():
                return _Visit(self.listener, SITES[site], visit).stand_for(subject)
        return _OPERATORS[subject] if site.endswith("operator") else subject

    @contextlib.contextmanager
    def heard_by(self, listener: Listener | None, visits: dict[str, int]) -> Iterator[None]:
        outer = self.listener, self.visits
        self.listener, self.visits = listener, visits
        try:
            yield
        finally:
            self.listener, self.visits = outer

    def __reduce__(self) -> Any:
        """Parallel jobs send the student's functions to processes that have no recorder."""
        source = "lambda site, x: vars(__import__('operator'))[x] if 'operator' in site else x"
        return eval, (source, {})


hook = Hook()
setattr(builtins, HOOK, hook)


class _Visit:
    def __init__(self, listener: Listener, site: Site, number: int) -> None:
        self._listener, self.site, self._number = listener, site, number

    def stand_for(self, subject: Any) -> Any:
        if self.site.kind == "statement":
            return True
        if self.site.kind == "operator":  # it is given by its name
            subject = _OPERATORS[subject]
        if self.site.kind in PASSING:
            return self.perform(_same, "", NO_OWNER, (subject,), {}, sys._getframe(2))
        if self.site.kind in ("call", "operator"):
            owner = subject.__self__ if isinstance(subject, MethodType) else NO_OWNER
            return self.calling(subject, str(getattr(subject, "__name__", "")), owner)
        return _Proxy(self, subject)

    def calling(self, function: Any, name: str, owner: Any) -> Any:
        """The operations inside the student's own functions speak for themselves."""
        is_for_models = hasattr(type(owner), "fit") or name == "fit_resample"
        if id(function) in _NEED_THEIR_FRAME or (_is_students(function) and not is_for_models):
            return function

        def call(*arguments: Any, **options: Any) -> Any:
            return self.perform(function, name, owner, arguments, options, sys._getframe(1))

        return call

    def perform(self, function: Callable[..., Any], *details: Any) -> Any:
        key = f"{self._listener.statement}/{self.site.name}#{self._number}"
        return self._listener.perform(Operation(self.site, key, self._number, function, *details))


class _Proxy:
    """Stands for an object until one of its items or attributes is read or stored."""

    __slots__ = ("_parts",)

    def __init__(self, visit: _Visit, subject: Any) -> None:
        object.__setattr__(self, "_parts", (visit, subject))

    def __getattribute__(self, name: str) -> Any:
        visit, subject = object.__getattribute__(self, "_parts")
        if visit.site.kind == "method":
            return visit.calling(getattr(subject, name), name, subject)
        return _access(self, getattr, name)

    def __getitem__(self, key: Any) -> Any:
        return _access(self, operator.getitem, key)

    def __setattr__(self, name: str, value: Any) -> None:
        _access(self, setattr, name, value)

    def __setitem__(self, key: Any, value: Any) -> None:
        _access(self, operator.setitem, key, value)

    def __delattr__(self, name: str) -> None:
        _access(self, delattr, name)

    def __delitem__(self, key: Any) -> None:
        _access(self, operator.delitem, key)


def _access(proxy: _Proxy, function: Any, *arguments: Any) -> Any:
    visit, subject = object.__getattribute__(proxy, "_parts")
    is_read = function in (getattr, operator.getitem)
    if is_read and visit.site.kind == "store":  # the first half of `table[column] += 1`
        return function(subject, *arguments)
    given = (subject, *arguments)
    return visit.perform(function, function.__name__, subject, given, {}, sys._getframe(2))


def _same(value: Any) -> Any:
    return value


def _is_students(function: Any) -> bool:
    if isinstance(function, functools.partial):
        function = function.func
    if isinstance(function, type):
        function = function.__init__  # type: ignore[misc]
    elif not isinstance(function, FunctionType | MethodType):  # an object that can be called
        function = getattr(type(function), "__call__", None)  # noqa: B004
    function = getattr(function, "__func__", function)
    return isinstance(function, FunctionType) and is_student_code(function.__code__.co_filename)
