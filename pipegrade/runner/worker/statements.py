"""A cell's code as statements: parsing it around its errors, and guarding each one."""

import ast
import contextlib
import pickle
import re
from collections.abc import Callable, Iterator

from pipegrade.runner.worker.names import SCOPES, changed_names, own_nodes

STARTS, PASSES_OVER = "__pipegrade_starts__", "__pipegrade_passes_over__"
"""The built-in names through which guarded code calls the shell."""
_LONGEST_STATEMENT = 12
_MOST_SYNTAX_ERRORS = 10
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_LEAVING = (ast.Return, ast.Raise, ast.Assert, ast.Yield, ast.YieldFrom)
_UNGUARDED = (ast.Global, ast.Nonlocal, ast.Pass, ast.Break, ast.Continue)


def position(statement: ast.stmt) -> int:
    """Give a number that tells a cell's statements apart, and grows from the first to the last."""
    return statement.lineno * 1000 + min(statement.col_offset, 999)


def copy_of(statement: ast.stmt) -> ast.stmt:
    """This is several times as quick as `copy.deepcopy`."""
    return pickle.loads(pickle.dumps(statement))


def parse_around_errors(code: str) -> tuple[ast.Module, list[SyntaxError]]:
    """Parse the code with `pass` in place of each statement that has a syntax error."""
    with contextlib.suppress(SyntaxError):
        return ast.parse(code), []
    lines, errors = code.split("\n"), list[SyntaxError]()
    while error := _syntax_error(lines):
        errors.append(error)
        lines = _without_error_at(lines, error.lineno or 1)
        if not lines or len(errors) > _MOST_SYNTAX_ERRORS:
            raise errors[0]
    return ast.parse("\n".join(lines)), errors


def _without_error_at(lines: list[str], line: int) -> list[str]:
    """Blank the fewest lines that leave no error up to their end. Give no lines if none do."""
    for candidate, last in _without_statement_at(lines, line):
        later = _syntax_error(candidate)
        if later is None or (later.lineno or 0) > last + 1:
            return candidate
    return []


def _syntax_error(lines: list[str]) -> SyntaxError | None:
    try:
        ast.parse("\n".join(lines))
    except SyntaxError as error:
        return error
    return None


def _without_statement_at(lines: list[str], line: int) -> Iterator[tuple[list[str], int]]:
    for length in range(1, _LONGEST_STATEMENT):
        for start in range(max(line - length, 0), min(line, len(lines) - length + 1)):
            indent = lines[start].removesuffix(lines[start].lstrip())
            blank = [f"{indent}pass", *[""] * (length - 1)]
            yield [*lines[:start], *blank, *lines[start + length :]], start + length - 1


def may_fit(statement: ast.stmt) -> bool:
    """Say whether the statement calls a `fit` method or a cross-validation."""
    for node in own_nodes(statement):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if name == "fit" or name.startswith("cross_val"):
                return True
    return False


def lines_with_a_handler(tree: ast.AST) -> dict[int, list[ast.stmt]]:
    """Give the lines whose errors the code itself expects, and what an error there leaves undone.

    Nothing is left undone if a handler changes the same variables, or if a loop tries each column.
    """
    lines: dict[int, list[ast.stmt]] = {}
    for node in ast.walk(tree):
        if not isinstance(node, ast.With | ast.Try | ast.TryStar) or not _expects_errors(node):
            continue
        handled = set[str]().union(*map(changed_names, getattr(node, "handlers", [])))
        is_repeated = _is_inside_a_loop(node, tree)
        for index, statement in enumerate(node.body):
            for line in range(statement.lineno, (statement.end_lineno or 0) + 1):
                lines[line] = []
            if not is_repeated:
                rest = [each for each in node.body[index:] if not handled & changed_names(each)]
                lines[statement.lineno] = rest
    return lines


def _is_inside_a_loop(node: ast.AST, tree: ast.AST) -> bool:
    loops = [each for each in ast.walk(tree) if isinstance(each, _LOOPS)]
    return any(node in ast.walk(loop) for loop in loops)


def _expects_errors(node: ast.With | ast.Try | ast.TryStar) -> bool:
    if isinstance(node, ast.With):
        return bool(re.search(r"suppress|[Rr]aises", ast.unparse(node.items[0])))
    return bool(node.handlers)


def guard_inside(
    node: ast.AST,
    register: Callable[[ast.stmt], int],
    once: bool = True,
    in_function: bool = False,
) -> None:
    """Have each statement inside this one ask the shell whether to go on after an error.

    One that runs at most `once` also says when it starts, so that it can be left out alone.
    """
    once = once and not isinstance(node, SCOPES + _LOOPS)
    in_function = in_function or isinstance(node, SCOPES)
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        children = getattr(node, field, [])
        for index, child in enumerate(children):
            number = None
            if _can_guard(child, in_function) and not isinstance(node, ast.ClassDef):
                number = register(child)
            guard_inside(child, register, once, in_function)
            if number is not None:
                children[index] = _guarded(child, number, once)


def is_guard(node: ast.AST) -> bool:
    """Say whether this is an `if` that `guard_inside` has added."""
    function = getattr(getattr(node, "test", None), "func", None)
    return getattr(function, "id", "") in (STARTS, PASSES_OVER)


def _can_guard(node: ast.AST, in_function: bool) -> bool:
    if not isinstance(node, ast.stmt) or isinstance(node, _UNGUARDED):
        return False
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
        return False
    # A function that went on past its `return` would give a wrong value and no error.
    return not (in_function and any(isinstance(part, _LEAVING) for part in own_nodes(node)))


def _guarded(statement: ast.stmt, number: int, announced: bool) -> ast.stmt:
    def call(name: str, argument: int) -> ast.Call:
        return ast.Call(ast.Name(name, ast.Load()), [ast.Constant(argument)], [])

    handler = ast.If(call(PASSES_OVER, number), [ast.Pass()], [ast.Raise()])
    attempt = ast.Try([], [ast.ExceptHandler(None, None, [handler])], [], [])
    guard = ast.If(call(STARTS, position(statement)), [attempt], []) if announced else attempt
    for node in ast.walk(guard):
        if "lineno" in node._attributes:
            vars(node).update(lineno=statement.lineno, end_lineno=statement.lineno)
            vars(node).update(col_offset=statement.col_offset, end_col_offset=statement.col_offset)
    attempt.body = [statement]
    return guard
