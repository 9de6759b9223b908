"""The statements that give a variable its value, or change it."""

import ast
import functools
import re
from typing import NamedTuple

from pipegrade.runner.work import CodePlace, Source, Work
from pipegrade.runner.worker.magics import parse_cell
from pipegrade.runner.worker.names import bound_names, changed_in_place, read_names
from pipegrade.runner.worker.student_code import excerpt

_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)


class Statement(NamedTuple):
    node: ast.stmt
    place: CodePlace


def place_of_alias(work: Work, name: str) -> tuple[str, CodePlace] | None:
    """Find a last `name = other` that hands in another answer, or discards the student's own."""
    statements = _statements(work)
    assigning = [at for at, each in enumerate(statements) if name in bound_names(each.node)]
    if not assigning:
        return None
    last = statements[assigning[-1]]
    if not isinstance(last.node, ast.Assign) or not isinstance(last.node.value, ast.Name):
        return None
    other = last.node.value.id
    if other in work.lasting_memory.get("answers", ()):
        return other, last.place
    if len(assigning) > 1 and _is_discarded(name, statements[assigning[-2] : assigning[-1]]):
        return other, last.place
    return None


def _is_discarded(name: str, statements: list[Statement]) -> bool:
    """Say whether the first statement gives the name a call's result, which no other one reads."""
    first, *others = statements
    if not isinstance(getattr(first.node, "value", None), ast.Call):
        return False
    return not any(name in read_names(each.node) for each in others)


def changes_to_one(work: Work, names: tuple[str, str]) -> list[Statement]:
    """List the statements that change one of two tables since both were made together.

    A statement doesn't count if another does the very same to the other table.
    """
    found: list[Statement] = []
    for statement in _statements(work):
        changed = bound_names(statement.node) | changed_in_place(ast.walk(statement.node))
        changed.intersection_update(names)
        if len(changed) == len(names):
            found = []
        elif changed:
            found.append(statement)
    either = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
    patterns = [either.sub("table", ast.unparse(each.node)) for each in found]
    texts = [ast.unparse(each.node) for each in found]
    one_sided = []
    for statement, pattern in zip(found, patterns, strict=True):
        spellings = {text for text, other in zip(texts, patterns, strict=True) if other == pattern}
        if len(spellings) == 1:
            one_sided.append(statement)
    return one_sided


def likeliest(statements: list[Statement], pattern: str) -> CodePlace:
    """Choose the only statement, or else the last one whose code holds the pattern."""
    if len(statements) == 1:
        return statements[0].place
    matching = [each for each in statements if re.search(pattern, ast.unparse(each.node))]
    return matching[-1].place if matching else CodePlace()


def _statements(work: Work) -> list[Statement]:
    return [statement for source in work.sources() for statement in _statements_in(source)]


@functools.lru_cache(maxsize=128)
def _statements_in(source: Source) -> list[Statement]:
    """Leave out what is inside functions, unless the source is a test's one function."""
    try:
        body = parse_cell(source.text).body
    except SyntaxError:
        return []
    if source.first_line > 1 and body and isinstance(body[0], ast.FunctionDef):
        body = body[0].body
    lines, found = source.text.split("\n"), []
    waiting: list[ast.AST] = list(reversed(body))
    while waiting:
        node = waiting.pop()
        if isinstance(node, _SIMPLE):
            quoted = excerpt(lines, node.lineno, node.end_lineno or node.lineno)
            line = node.lineno + source.first_line - 1
            found.append(Statement(node, CodePlace(source.cell, line, quoted)))
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.expr):
            waiting += reversed(list(ast.iter_child_nodes(node)))
    return found
