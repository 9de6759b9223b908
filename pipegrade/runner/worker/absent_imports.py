"""Imports in audited code: a placeholder for an absent library, and those that were forgotten."""

import ast
import builtins
import importlib
import linecache
import sys
from types import FrameType
from typing import Any

from pipegrade.runner.worker import absent_libraries, offline_libraries
from pipegrade.runner.worker.absent_libraries import Placeholder, Witness, placeholder_for
from pipegrade.runner.worker.magics import parse_cell
from pipegrade.runner.worker.names import bound_names, read_names
from pipegrade.runner.worker.student_code import is_student_code

_USUAL_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn"}
_USUAL_MODULES = (
    "model_selection metrics preprocessing pipeline impute compose linear_model tree ensemble "
    "neighbors svm naive_bayes neural_network decomposition feature_selection"
)


def install(witness: Witness) -> None:
    """From now on, student code that imports an absent library gets a placeholder.

    Placeholders stay out of `sys.modules`, so a real library that looks for an optional one still
    finds none.
    """
    absent_libraries.witness = witness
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
            offline_libraries.adapt(name.partition(".")[0], witness.note_use)
            return module
        placeholder = placeholder_for(name if fromlist else name.partition(".")[0])
        if fromlist and "*" in fromlist:
            frame.f_globals["__builtins__"] = _NamesFromStar(placeholder)
        return placeholder

    builtins.__import__ = import_or_placeholder


def import_forgotten_names(source: str, namespace: dict[str, Any]) -> None:
    """A cell may have run with an import that its author has since deleted or moved below it."""
    try:
        cell = parse_cell(source)
    except SyntaxError:
        return
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(cell)):
        return
    for name in read_names(cell) - bound_names(cell) - namespace.keys() - vars(builtins).keys():
        if name in _USUAL_ALIASES:
            namespace[name] = importlib.import_module(_USUAL_ALIASES[name])
            continue
        for part in _USUAL_MODULES.split():
            module = importlib.import_module(f"sklearn.{part}")
            if name in module.__all__ and name in vars(module):
                namespace[name] = getattr(module, name)
                break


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
