"""Names that audited code uses, and whose import or cell its author has deleted."""

import ast
import builtins
import importlib
from types import ModuleType
from typing import Any

from pipegrade.runner.worker.absent_libraries import placeholder_for
from pipegrade.runner.worker.magics import parse_cell
from pipegrade.runner.worker.names import bound_names, read_names

_USUAL_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn"}
_USUAL_MODULES = (
    "model_selection metrics preprocessing pipeline impute compose linear_model tree ensemble "
    "neighbors svm naive_bayes neural_network decomposition feature_selection"
)


def supply(source: str, namespace: dict[str, Any]) -> None:
    """A cell may have run with an import or a model that its author has since deleted or moved."""
    try:
        cell = parse_cell(source)
    except SyntaxError:
        return
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(cell)):
        return
    for name in read_names(cell) - bound_names(cell) - namespace.keys() - vars(builtins).keys():
        if name in _USUAL_ALIASES:
            namespace[name] = importlib.import_module(_USUAL_ALIASES[name])
        elif module := _usual_module_with(name):
            namespace[name] = getattr(module, name)
        elif _is_fitted_in(cell, name):
            namespace[name] = placeholder_for(f"{name} (made by no cell)")


def _usual_module_with(name: str) -> ModuleType | None:
    for part in _USUAL_MODULES.split():
        module = importlib.import_module(f"sklearn.{part}")
        if name in module.__all__ and name in vars(module):
            return module
    return None


def _is_fitted_in(cell: ast.Module, name: str) -> bool:
    calls = [node for node in ast.walk(cell) if isinstance(node, ast.Call)]
    return any(ast.unparse(call.func) == f"{name}.fit" for call in calls)
