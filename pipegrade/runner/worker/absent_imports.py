"""Giving audited code a placeholder where it imports a library that is not installed."""

import ast
import builtins
import linecache
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from pipegrade.runner.worker import offline_libraries
from pipegrade.runner.worker.absent_libraries import Placeholder, listen, placeholder_for
from pipegrade.runner.worker.student_code import is_student_code


def install(on_use: Callable[[str], None]) -> None:
    """From now on, student code that imports an absent library gets a placeholder.

    `on_use` gets a library's name whenever one of its placeholders is called. Placeholders stay
    out of `sys.modules`, so a real library that looks for an optional one still finds none.
    """
    listen(on_use)
    real_import = builtins.__import__

    def import_or_placeholder(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        frame = sys._getframe(1)
        if level or not is_student_code(frame.f_code.co_filename):
            return real_import(name, globals, locals, fromlist, level)
        try:
            module = real_import(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            if not _is_whole_library(error.name or "", name) or _expects_failure(frame):
                raise
        else:
            offline_libraries.adapt(name.partition(".")[0], on_use)
            return module
        placeholder = placeholder_for(name if fromlist else name.partition(".")[0])
        if fromlist and "*" in fromlist:
            frame.f_globals["__builtins__"] = _NamesFromStar(placeholder)
        return placeholder

    builtins.__import__ = import_or_placeholder


def _is_whole_library(missing: str, imported: str) -> bool:
    """A part that an installed library lacks is a matter of versions, and stays an error."""
    if not f"{imported}.".startswith(f"{missing}."):
        return False
    parent = sys.modules.get(missing.rpartition(".")[0])
    return getattr(parent, "__file__", None) is None


def _expects_failure(frame: FrameType) -> bool:
    """The author of an import under a `try` has provided for a library that is absent."""
    try:
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    except (SyntaxError, ValueError):
        return False
    for node in ast.walk(tree):
        if not isinstance(node, ast.Try) or not node.handlers:
            continue
        if node.lineno <= frame.f_lineno < node.handlers[0].lineno:
            return True
    return False


class _NamesFromStar(dict[str, Any]):
    """The built-in names. After `from absent import *`, any other name may be that library's."""

    def __init__(self, module: Placeholder) -> None:
        super().__init__(vars(builtins))
        self._module = module

    def __missing__(self, name: str) -> Any:
        if name.startswith("_"):
            raise KeyError(name)
        return getattr(self._module, name)
