"""What a statement would have changed, if it hadn't failed here. Any leak in it has gone unseen."""

import ast
import os
from collections.abc import Iterator, Mapping
from typing import Any

from pipegrade.runner.worker.names import changed_names, read_names
from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.functions import is_students
from pipegrade.runner.worker.recorder.operation import parameters_of

Variables = Mapping[str, Any]


def values_changed_by(statement: ast.stmt, variables: Variables) -> Iterator[Any]:
    """Give these values, with what each of them holds."""
    names = changed_names(statement)
    if isinstance(statement, ast.Expr) and _changes_what_it_reads(statement.value, variables):
        names |= read_names(statement)
    for value in map(variables.get, names):
        is_own = is_students(type(value))
        yield from containers.items_of(getattr(value, "__dict__", value) if is_own else value)


def values_read_by(statement: ast.stmt, variables: Variables) -> list[Any]:
    constants = [node.value for node in ast.walk(statement) if isinstance(node, ast.Constant)]
    return [*constants, *map(variables.get, read_names(statement))]


def files_named_by(statement: ast.stmt, variables: Variables) -> list[str]:
    """It may have overwritten any of them."""
    values = values_read_by(statement, variables)
    return [os.path.basename(each) for each in values if isinstance(each, str | os.PathLike)]


def _changes_what_it_reads(call: ast.expr, variables: Variables) -> bool:
    """Such as `update` and `insert`, which return nothing, and unlike `info` and `to_excel`."""
    match call:
        case ast.Call(keywords=keywords) if any(each.arg == "inplace" for each in keywords):
            return True
        case ast.Call(ast.Attribute(ast.Name(name), method_name)):
            method = getattr(type(variables.get(name)), method_name, None)
            returns_nothing = getattr(method, "__annotations__", {}).get("return") == "None"
            return returns_nothing and bool({"other", "value"} & parameters_of(method))
    return False
