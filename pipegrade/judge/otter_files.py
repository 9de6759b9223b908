"""Reading an otter test file: its cases, and the code that each of them needs."""

import ast
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from otter.test_files import ExceptionTestFile, OKTestFile, TestCase, TestFile

from pipegrade.runner.worker.names import Piece, bound_names, read_names, slice_for

_DOCTESTS = re.compile(r"^(OK_FORMAT *= *True|test *= *\{)", re.MULTILINE)
_SETTINGS = {"name", "points", "all_or_nothing"}


@dataclass(frozen=True)
class CaseCode:
    """A test case that runs with neither otter nor pipegrade."""

    body: str
    """A doctest, or the definition of a test function."""
    function: str = ""
    setup: str = ""
    """The file's other statements that the function needs."""


@functools.lru_cache(maxsize=256)
def load(name: str, source: str) -> TestFile:
    if _DOCTESTS.search(source):
        namespace: dict = {}
        exec(source, namespace)  # the instructor's file, as otter reads it
        return OKTestFile.from_spec(namespace["test"], f"{name}.py")
    statements = ast.parse(source).body
    if any(map(_is_test, statements)) and not _imports(statements, "pipegrade"):
        source = _only_the_cases(statements)
    return ExceptionTestFile.from_string(source, f"{name}.py")


def _only_the_cases(statements: list[ast.stmt]) -> str:
    """Keep what it takes to list the cases. The rest may need the notebook's libraries or files."""
    tests = list(filter(_is_test, statements))
    names = set(_SETTINGS)
    for test in tests:
        for header in (*_decorators(test), getattr(test, "args", test)):
            names |= read_names(header)
    kept = tests + _needed_for(names, statements)
    return _source_of(statement for statement in statements if statement in kept)


def code_of(case: TestCase, source: str) -> CaseCode | None:
    """Give None for a case that needs pipegrade, and so must stay in the judge."""
    if isinstance(case.body, str):
        return CaseCode(case.body)
    return _function_code(case.body.test_func.__name__, source)


@functools.lru_cache(maxsize=1024)
def _function_code(name: str, source: str) -> CaseCode | None:
    statements = ast.parse(source).body
    function, setup = None, []
    for statement in statements:
        if _is_test(statement):
            if name in bound_names(statement):
                function = statement
        elif not _imports([statement], "otter"):
            setup.append(statement)
    if not isinstance(function, ast.FunctionDef):
        return None
    function.decorator_list = [each for each in function.decorator_list if not _marks_a_test(each)]
    if _imports(statements, "pipegrade"):  # what only the checks need stays out of the worker
        setup = _needed_for(read_names(function), setup)
    if _imports([function, *setup], "pipegrade"):
        return None
    return CaseCode(ast.unparse(function), name, _source_of(setup))


def _needed_for(names: set[str], statements: list[ast.stmt]) -> list[ast.stmt]:
    pieces = []
    for statement in statements:
        if not _is_test(statement):
            pieces.append(Piece(statement, read_names(statement), bound_names(statement)))
    return [piece.code for piece in slice_for(names, pieces, any_order=True)]


def _decorators(statement: ast.stmt) -> list[ast.expr]:
    return getattr(statement, "decorator_list", [])


def _is_test(statement: ast.stmt) -> bool:
    return any(map(_marks_a_test, _decorators(statement)))


def _marks_a_test(decorator: ast.expr) -> bool:
    return "test_case" in ast.unparse(decorator)


def _imports(statements: Iterable[ast.AST], package: str) -> bool:
    modules = []
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module:
                modules.append(node.module)
    return any(module.partition(".")[0] == package for module in modules)


def _source_of(statements: Iterable[ast.stmt]) -> str:
    return "\n".join(map(ast.unparse, statements))
