"""Trying an ordinary test in the judge, where the notebook can neither read it nor forge a pass.

The test gets copies of the variables as it asks for them. The try counts only if the copies were
as good as the real objects. Once the test reaches for anything else, it has to run in the worker.
"""

import builtins
from typing import Any, NoReturn

from pipegrade.judge.otter_files import CaseCode
from pipegrade.runner.otter_env import OUR_OWN_COPY, PipedEnv
from pipegrade.runner.worker.ordinary_tests import run_test

_VIEWS_OF_THE_KERNEL = ("open", "input", "globals", "locals", "vars", "dir")
"""What these built-in functions give depends on where they are called."""


class NeedsTheNotebook(BaseException):
    """Not an `Exception`, so that a test's own `except` lets it pass."""


def problem_on_copies(code: CaseCode, hidden: bool, env: PipedEnv) -> str | None:
    """Give the reason why the test failed, if it did, or else raise NeedsTheNotebook."""
    copies = _Copies(env)
    variables = _Variables(copies)
    own_names = {"__builtins__": variables["__builtins__"]}
    try:
        problem = run_test(variables, code.body, code.function, code.setup, hidden, own_names)
    except ImportError:
        raise NeedsTheNotebook from None
    has_set_a_variable = dict.__len__(variables) > 1
    if has_set_a_variable or not copies.were_enough():
        raise NeedsTheNotebook
    if problem is None:
        return None
    # An error may come from a file or a version of a library that only the notebook has.
    # A doctest compares text, and the notebook may have told its libraries how to print.
    if problem.is_error or (copies.has_a_library and not code.function):
        raise NeedsTheNotebook
    return problem.message


class _Copies:
    """What one test has taken from the notebook."""

    def __init__(self, env: PipedEnv) -> None:
        self.env = env
        self.has_a_library = False
        self._values: dict[str, Any] = {}
        self._as_they_came: dict[str, str] = {}
        self._has_given_up = False

    def were_enough(self) -> bool:
        """A later test may count on a change that this one made, so that must be a real one."""
        as_they_are = {name: repr(value) for name, value in self._values.items()}
        return not self._has_given_up and as_they_are == self._as_they_came

    def give_up(self, *_: object, **__: object) -> NoReturn:
        self._has_given_up = True
        raise NeedsTheNotebook

    def take(self, name: str) -> Any:
        if name in self._values:
            return self._values[name]
        if name not in self.env:
            raise KeyError(name)
        try:
            if library := self.env.library_named(name):
                self.has_a_library = True
                return library
            if not self.env.are_copied_exactly([*self._values, name]):
                self.give_up()
            value = self.env[name]
            self._values[name], self._as_they_came[name] = value, repr(value)
        except (RuntimeError, ValueError):  # It is too large to send.
            self.give_up()
        return value

    def import_library(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        if name.partition(".")[0] not in OUR_OWN_COPY:
            self.give_up()
        return __import__(name, *arguments, **keywords)


class _Variables(dict[str, Any]):
    """The notebook's names as a test sees them. doctest needs a real dict."""

    def __init__(self, copies: _Copies) -> None:
        functions = vars(builtins) | dict.fromkeys(_VIEWS_OF_THE_KERNEL, copies.give_up)
        functions["__import__"] = copies.import_library
        super().__init__(__builtins__=functions)
        self._copies = copies

    def __missing__(self, name: str) -> Any:
        return self._copies.take(name)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._copies.env

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def copy(self) -> "_Variables":
        return _Variables(self._copies)

    def _list_all(self) -> NoReturn:
        self._copies.give_up()

    keys = values = items = __iter__ = __len__ = _list_all
