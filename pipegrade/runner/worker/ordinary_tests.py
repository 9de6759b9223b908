"""Running an ordinary otter test case as otter does, in the judge or beside the student's code."""

import contextlib
import functools
import importlib.util
import inspect
import io
from pathlib import Path
from typing import Any, NamedTuple


class Problem(NamedTuple):
    """Why a test case failed."""

    message: str
    is_error: bool = False
    """Whether it raised anything but a failed assertion."""


def _private_copy(name: str) -> Any:
    spec = importlib.util.find_spec(name)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_doctest = _private_copy("doctest")
"""A notebook that imports `doctest` and changes it doesn't change this one."""


def run_test(
    variables: Any,
    body: str,
    function: str,
    setup: str,
    hidden: bool,
    own_names: dict[str, Any] | None = None,
) -> Problem | None:
    """Run a doctest, or the test `function`, on the notebook's variables.

    With `own_names`, the function and its setup run among those, and share nothing with others.
    An ImportError for a library is raised, since it says nothing about the answer.
    """
    silent = io.StringIO()
    with contextlib.redirect_stdout(silent), contextlib.redirect_stderr(silent):
        if not function:
            return _run_doctest(variables, body, hidden)
        try:
            names = _shared_names(setup) if own_names is None else _run_setup(setup, own_names)
            exec(compile(body, "<test>", "exec"), names)
            wanted = inspect.signature(names[function]).parameters
            names[function](**{n: variables if n == "env" else variables.get(n) for n in wanted})
        except Exception as error:
            return problem_of(error)
    return None


def problem_of(error: BaseException) -> Problem:
    """Word a test's error for the student, or raise it again if a library is at fault."""
    if isinstance(error, ImportError) and not _is_from_own_module(error):
        raise error
    if isinstance(error, AssertionError):
        return Problem(str(error))
    return Problem(f"{type(error).__name__}: {error}", is_error=True)


def _is_from_own_module(error: ImportError) -> bool:
    """Tell whether a module in the notebook's folder lacks the name that was asked of it."""
    return bool(error.path) and Path(error.path or "").resolve().is_relative_to(Path.cwd())


@functools.lru_cache(maxsize=8)
def _shared_names(setup: str) -> dict[str, Any]:
    """The cases of one file share its other names."""
    return _run_setup(setup, {})


def _run_setup(setup: str, names: dict[str, Any]) -> dict[str, Any]:
    exec(compile(setup, "<test file>", "exec"), names)
    return names


def _run_doctest(variables: dict[str, Any], body: str, hidden: bool) -> Problem | None:
    """A hidden test shows what came out, but neither its code nor the expected value."""
    test = _doctest.DocTestParser().get_doctest(body, variables, "test", None, None)
    try:
        _doctest.DebugRunner(verbose=False).run(test, clear_globs=False)
    except _doctest.DocTestFailure as failure:
        example, gave = failure.example, f"Your answer gave: {failure.got.strip() or 'nothing'}"
        expected = f"{example.source.strip()}\nExpected: {example.want.strip() or 'nothing'}\n"
        return Problem(gave if hidden else expected + gave)
    except _doctest.UnexpectedException as failure:
        code = "" if hidden else f"{failure.example.source.strip()}\n"
        problem = problem_of(failure.exc_info[1])
        return Problem(code + problem.message, problem.is_error)
    return None
