"""What nbgrader's test cells call in the student's kernel.

The source of `run_check` is also copied into each notebook, since students have no pipegrade.
It must therefore stand alone, with its imports inside and its annotations in quotes.
"""

import functools
from collections.abc import Callable


def run_check(test: "Callable", names: "dict | None" = None, message: str = "") -> None:
    """Runs one check on your variables. It is silent if the check passes."""
    import builtins
    import contextlib
    import inspect
    import io
    import types
    import warnings

    yours = test.__globals__
    wanted = inspect.signature(test).parameters
    # A namespace of its own, so that a variable of yours named `len` or `sum` does no harm.
    check = types.FunctionType(test.__code__, names or {"__builtins__": builtins})
    try:
        with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
            warnings.simplefilter("ignore")
            check(**{name: yours if name == "env" else yours.get(name) for name in wanted})
    except Exception as error:
        lines = [message, f"{error.__class__.__name__}: {error}"]
        failure = AssertionError(" ".join(lines).strip())
        # Jupyter shows these lines in place of a traceback through the check's code.
        failure.__dict__["_render_traceback_"] = lambda: [line for line in lines if line]
        raise failure from None


@functools.cache
def shared_names(question: str, setup: str) -> dict:
    """What a question's hidden tests share. As under otter, it is made once for each question."""
    names: dict = {}
    exec(compile(setup, f"<set-up of {question}>", "exec"), names)
    return names


def seed_cells(seed: int) -> None:
    import random

    import numpy
    from IPython.core.interactiveshell import InteractiveShell

    def reseed(_info: object) -> None:
        numpy.random.seed(seed)
        random.seed(seed)

    InteractiveShell.instance().events.register("pre_run_cell", reseed)
