"""From a position in the student's code to the few lines that a finding marks."""

import ast
import itertools
import linecache
import re
import textwrap
from typing import Any

from pipegrade.runner.worker.errors import CELLS
from pipegrade.runner.worker.origins import Position
from pipegrade.runner.worker.statements import changed_names, read_names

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
    filename = position.code.co_filename
    tree = _parsed(filename)
    listed = _list_handed_to(tree, first, last)
    if listed:
        first, last = listed.lineno, listed.end_lineno or listed.lineno
    return _quote(filename, first, last, mentioning)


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
    first, needed = returned.lineno, read_names(returned)
    for statement in reversed(earlier):
        changed = changed_names(statement)
        if isinstance(statement, ast.Expr):  # such as `values.append(value)`
            changed = set(re.findall(r"^(\w+)\.", ast.unparse(statement)))
        if changed & needed:
            first = statement.lineno
            needed |= read_names(statement)
    return first


def _function_at(tree: ast.AST, position: Position) -> Any:
    line = _lines_at(position)[0]
    for node in ast.walk(tree):
        if not isinstance(node, ast.FunctionDef) or node.name != position.code.co_name:
            continue
        if node.lineno <= line <= (node.end_lineno or line):
            return node
    return None


def _list_handed_to(tree: ast.AST, first: int, last: int) -> ast.Assign | None:
    """Find `groups = [...]` for a call such as `ColumnTransformer(groups)` on these lines."""
    handed = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (node.lineno, node.end_lineno) == (first, last):
            arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
            handed |= {ast.unparse(argument).lstrip("*") for argument in arguments[:1]}
    found = None
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.List):
            is_handed = node.lineno < first and ast.unparse(node.targets[0]) in handed
            if is_handed and (found is None or node.lineno > found.lineno):
                found = node
    return found


def _lines_at(position: Position) -> tuple[int, int]:
    # Each instruction takes two bytes.
    positions = itertools.islice(position.code.co_positions(), position.instruction // 2, None)
    first, last, _, _ = next(positions)
    first = first or position.code.co_firstlineno
    return first, last or first


def _parsed(filename: str) -> ast.AST:
    try:
        return ast.parse("".join(linecache.getlines(filename)))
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
