"""The helpers that public tests share: a master's `public-setup` cell, and our quick checks.

A handout holds them once, as a module that its tests import. In the grader's test files each test
holds a copy instead, since it can't rely on what a student's notebook has installed.
"""

import ast
import copy
import inspect
import textwrap
from collections.abc import Collection
from dataclasses import dataclass

from nbformat import NotebookNode

from pipegrade.checks import quick
from pipegrade.course.build.master import parse
from pipegrade.course.build.mistakes import Mistakes
from pipegrade.course.build.outline import Outline
from pipegrade.course.build.question_blocks import Case
from pipegrade.routes.nbgrader_tests import HELPERS_MODULE
from pipegrade.runner.worker.names import Piece, bound_names, mentioned_names, slice_for


@dataclass(frozen=True)
class Helper:
    """One import, function or constant."""

    source: str
    defines: frozenset[str]
    uses: frozenset[str]
    is_check: bool
    """It yields its messages, so it does nothing until something asks for them."""


@dataclass(frozen=True)
class Helpers:
    all: list[Helper]
    public: list[Helper]
    """Those that public tests need, and students therefore get."""

    @property
    def names(self) -> set[str]:
        return _defined_by(self.all)

    @property
    def module(self) -> str:
        """The source of the module that goes into the handout."""
        return "\n".join(helper.source for helper in self.public)

    def added_to(self, test_file: str, importing: Collection[str] = ()) -> str:
        """Give each test what it needs: an import to those named, and a copy to the others."""
        lines = test_file.split("\n")
        for test in reversed(_test_functions(test_file)):
            used = mentioned_names(test)
            if test.name not in importing:
                sources = [f"{helper.source}\n" for helper in _needed(used, self.all)]
            elif names := sorted(used & self.names):
                sources = [f"from {HELPERS_MODULE} import {', '.join(names)}"]
            else:
                continue
            first = test.body[0]
            position = first.end_lineno if ast.get_docstring(test) else first.lineno - 1
            indent = " " * first.col_offset
            lines[position:position] = [textwrap.indent(source, indent) for source in sources]
        return "\n".join(lines)


def read_helpers(outline: Outline, mistakes: Mistakes) -> Helpers:
    own: list[tuple[NotebookNode, Helper]] = []
    ours: list[Helper] = []
    for cell in outline.public_setup:
        with mistakes.collected():
            for statement in parse(cell).body:
                if isinstance(statement, ast.ImportFrom) and statement.module == quick.__name__:
                    ours = _quick_checks()
                    _check_import(cell, statement, mistakes)
                else:
                    own.append((cell, _helper(_source_of(statement, cell.source))))
    own = [(cell, helper) for cell, helper in own if helper not in ours]
    for cell, helper in own:
        for name in sorted(helper.defines & _defined_by(ours)):
            mistakes.add(cell, f"the quick checks define `{name}` too. Choose another name.")

    helpers = ours + [helper for _, helper in own]
    used_in_public: set[str] = set()
    for question in outline.questions:
        for case in question.cases:
            if case.function:
                _check_use(case, case.function, helpers, ours, mistakes)
            if case.function and not case.hidden:
                used_in_public |= mentioned_names(case.function)
    return Helpers(helpers, _needed(used_in_public, helpers))


def _source_of(statement: ast.stmt, source: str) -> str:
    decorators = getattr(statement, "decorator_list", [])
    lines = [f"@{ast.get_source_segment(source, decorator)}" for decorator in decorators]
    return "\n".join([*lines, ast.get_source_segment(source, statement) or ""])


def _check_import(cell: NotebookNode, statement: ast.ImportFrom, mistakes: Mistakes) -> None:
    for alias in statement.names:
        if alias.asname:
            problem = f"import the quick check `{alias.name}` under its own name."
            mistakes.add(cell, problem, alias.lineno)
        elif alias.name != "*" and not hasattr(quick, alias.name):
            mistakes.add(cell, f"there is no quick check `{alias.name}`.", alias.lineno)


def _check_use(
    case: Case, test: ast.FunctionDef, helpers: list[Helper], ours: list[Helper], mistakes: Mistakes
) -> None:
    """Refuse a test in which a helper would be replaced, or a check would never run."""
    checks = _defined_by([helper for helper in helpers if helper.is_check])
    needed = _needed(mentioned_names(test), helpers)
    taken = _defined_by([helper for helper in needed if helper in ours])
    for node in ast.walk(test):
        match node:
            case ast.Expr(ast.Call(ast.Name(name))) if name in checks:
                problem = f"`{name}` checks nothing by itself. Write `report({name}(...))`."
                mistakes.add(case.cell, problem, node.lineno)
            case ast.arg(name) | ast.Name(name, ast.Store()) if name in taken:
                problem = (
                    f"the quick checks define `{name}` too. Choose another name, and read a "
                    f'variable of the notebook as env["{name}"].'
                )
                mistakes.add(case.cell, problem, node.lineno)


def _quick_checks() -> list[Helper]:
    """Give the imports and functions of the quick checks, with only what they need to run."""
    source = inspect.getsource(quick)
    lines = source.split("\n")
    helpers = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            helpers.append(_helper(ast.unparse(statement)))
        elif isinstance(statement, ast.FunctionDef):
            code = [_plain_header(statement)]
            for line in lines[statement.body[0].end_lineno : statement.end_lineno]:
                if not line.lstrip().startswith("#"):
                    code.append(line.replace("    ", "\t"))
            helpers.append(_helper("\n".join(code)))
    return helpers


def _plain_header(function: ast.FunctionDef) -> str:
    arguments = copy.deepcopy(function.args)
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"def {function.name}({ast.unparse(arguments)}):"


def _helper(source: str) -> Helper:
    statement = ast.parse(source).body[0]
    defines, uses = frozenset(bound_names(statement)), frozenset(mentioned_names(statement))
    return Helper(source, defines, uses, _yields(statement))


def _yields(code: ast.AST) -> bool:
    """Say whether the code itself yields, and not only a function that it defines."""
    for part in ast.iter_child_nodes(code):
        if isinstance(part, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(part, ast.FunctionDef) and _yields(part):
            return True
    return False


def _needed(names: set[str], helpers: list[Helper]) -> list[Helper]:
    """Give the helpers behind these names, also through one another, in their own order."""
    pieces = [Piece(helper, helper.uses, helper.defines) for helper in helpers]
    return [piece.code for piece in slice_for(names, pieces, any_order=True)]


def _defined_by(helpers: list[Helper]) -> set[str]:
    return {name for helper in helpers for name in helper.defines}


def _test_functions(test_file: str) -> list[ast.FunctionDef]:
    tests = []
    for statement in ast.parse(test_file).body:
        if isinstance(statement, ast.FunctionDef):
            decorators = " ".join(map(ast.unparse, statement.decorator_list))
            if "test_case(" in decorators:
                tests.append(statement)
    return tests
