"""From a position in the student's code to the few lines that a finding marks."""

import ast
import functools
import inspect
import itertools
import linecache
import re
import textwrap
from typing import Any

from pipegrade.runner.worker.names import (
    Piece,
    changed_names,
    read_names,
    receiver_names,
    slice_for,
)
from pipegrade.runner.worker.origins import Position
from pipegrade.runner.worker.tracebacks import CELLS

MOST_LINES = 6
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)
Place = dict[str, Any]
"""The `cell`, the first `line` and the `excerpt`."""


def call_at(position: Position, mentioning: str = "") -> Place:
    """Quote a call. Of one that has several lines, only the line that holds `mentioning`."""
    first, last = _lines_at(position)
    return _quote(position.code.co_filename, first, last, mentioning)


def parts_given_at(position: Position, mentioning: str = "") -> Place:
    """Quote the call that makes a pipeline or the like, or else the list that it is handed."""
    first, last = _lines_at(position)
    filename, handed = position.code.co_filename, _parts_handed_at(position)
    if isinstance(handed, ast.Name):
        listed = _list_named(handed.id, _parsed(filename), before=first)
        if listed:
            first, last = listed.lineno, listed.end_lineno or listed.lineno
    return _quote(filename, first, last, mentioning)


def is_list_from_caller(position: Position) -> bool:
    """Say whether a call such as `make_pipeline(*steps)` gets its list as a function's argument."""
    handed = _parts_handed_at(position)
    if handed is None:
        return False
    arguments = inspect.getargs(position.code)
    return not read_names(handed).isdisjoint([*arguments.args, arguments.varargs])


def value_returned_at(position: Position, mentioning: str = "") -> Place:
    """Quote a `return`, with the statements that compute its value if those are few."""
    filename = position.code.co_filename
    first, last = _lines_at(position)
    function = _function_at(_parsed(filename), position)
    if function is None:  # a lambda
        return _quote(filename, first, last)
    statements = [node for node in ast.walk(function) if isinstance(node, _SIMPLE)]
    statements.sort(key=lambda node: node.lineno)
    reached = [node for node in statements if node.lineno <= first]
    if not reached or not isinstance(reached[-1], ast.Return):
        return _quote(filename, function.lineno, function.lineno)
    returned = reached.pop()
    last = returned.end_lineno or last
    first = _first_line_needed(returned, reached)
    is_named = _only_line_with(mentioning, _source_lines(filename), first, last) is not None
    if last - first >= MOST_LINES and not is_named:
        first = returned.lineno
    return _quote(filename, first, last, mentioning)


def _first_line_needed(returned: ast.stmt, earlier: list[Any]) -> int:
    pieces = []
    for statement in earlier:
        if isinstance(statement, ast.Expr):
            changed = receiver_names(statement)
        else:
            changed = changed_names(statement)
        pieces.append(Piece(statement.lineno, read_names(statement), changed))
    needed = slice_for(read_names(returned), pieces)
    return needed[0].code if needed else returned.lineno


def _function_at(tree: ast.AST, position: Position) -> Any:
    line = _lines_at(position)[0]
    for node in ast.walk(tree):
        if not isinstance(node, ast.FunctionDef) or node.name != position.code.co_name:
            continue
        if node.lineno <= line <= (node.end_lineno or line):
            return node
    return None


def _parts_handed_at(position: Position) -> ast.expr | None:
    """Return the `steps` of `Pipeline(steps)` or `make_pipeline(*steps)`, unless it lists them."""
    span = _span_at(position)
    for node in ast.walk(_parsed(position.code.co_filename)):
        if not isinstance(node, ast.Call):
            continue
        if (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset) != span:
            continue
        if node.args and isinstance(node.args[0], ast.Starred):
            return node.args[0].value
        arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
        if len(node.args) <= 1 and arguments and isinstance(arguments[0], ast.Name):
            return arguments[0]
    return None


def _list_named(name: str, tree: ast.AST, before: int) -> ast.Assign | None:
    """Find the last `name = [...]` before a line."""
    found = []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Assign) or not isinstance(node.value, ast.List):
            continue
        if node.lineno < before and ast.unparse(node.targets[0]) == name:
            found.append(node)
    return max(found, key=lambda node: node.lineno, default=None)


def _span_at(position: Position) -> tuple[int | None, ...]:
    """Give the first and last line, and the first and last column. An instruction is two bytes."""
    return next(itertools.islice(position.code.co_positions(), position.instruction // 2, None))


def _lines_at(position: Position) -> tuple[int, int]:
    first, last, *_ = _span_at(position)
    first = first or position.code.co_firstlineno
    return first, last or first


def _parsed(filename: str) -> ast.AST:
    return _tree_of("".join(linecache.getlines(filename)))


@functools.lru_cache(maxsize=16)
def _tree_of(source: str) -> ast.AST:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _source_lines(filename: str) -> list[str]:
    return CELLS[filename][1] if filename in CELLS else linecache.getlines(filename)


def _only_line_with(word: str, lines: list[str], first: int, last: int) -> int | None:
    if not word:
        return None
    pattern = re.compile(rf"^[^#]*(?<!\w){re.escape(word)}(?!\w)")
    numbered = enumerate(lines[first - 1 : last], first)
    holding = [number for number, line in numbered if pattern.search(line)]
    return holding[0] if len(holding) == 1 else None


def _quote(filename: str, first: int, last: int, mentioning: str = "") -> Place:
    lines = _source_lines(filename)
    only = _only_line_with(mentioning, lines, first, last)
    if only is not None:
        first = last = only
    quoted = [line.rstrip()[:300] for line in lines[first - 1 : last][:MOST_LINES]]
    cell = CELLS[filename][0] if filename in CELLS else None
    return {"cell": cell, "line": first, "excerpt": textwrap.dedent("\n".join(quoted))}
