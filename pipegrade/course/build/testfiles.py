"""Finishing the test files that otter wrote, and proving that none was lost or broken."""

import ast
import pprint
import re
import symtable
from typing import Any

from nbformat import NotebookNode
from otter.test_files import ExceptionTestFile, OKTestFile

from pipegrade.course.build.master import SETUP_TAG, parse
from pipegrade.course.build.mistakes import Mistakes, mistake
from pipegrade.course.build.outline import Outline
from pipegrade.course.build.public_setup import Helpers
from pipegrade.course.build.question_blocks import Case, QuestionBlock

# What otter itself defines in a test file.
RESERVED = {"name", "points", "all_or_nothing", "test_case", "OK_FORMAT"}


def full_tests(outline: Outline, written: dict[str, str], mistakes: Mistakes) -> dict[str, str]:
    """Each question's test file, with the setup cell in front of hidden tests."""
    tests = {}
    for question in outline.questions:
        if not question.cases:
            continue
        text = _as_the_author_wrote(written.get(question.name, ""), question.cases)
        with mistakes.collected():
            _check_all_there(question, text)
        if outline.setup and any(case.hidden for case in question.cases):
            header, marker, rest = text.partition("\n@test_case(")
            text = f"{header}\n{outline.setup.source.strip()}\n\n{marker}{rest}"
        tests[question.name] = text
    return tests


def public_tests(outline: Outline, written: dict[str, Any]) -> dict[str, Any]:
    """The release's tests, each worth what it is in grading: otter gives them the whole total."""
    tests: dict[str, Any] = {}
    for question in outline.questions:
        if not question.cases:
            continue
        public = [case for case in question.cases if not case.hidden]
        test, points = written[question.name], [case.points for case in public]
        if isinstance(test, dict):
            tests[question.name] = {**test, "points": points}
        else:
            text = _as_the_author_wrote(test, public)
            tests[question.name] = re.sub(r"(?m)^points = .*", f"points = {points}", text, count=1)
    return tests


def with_helpers(
    tests: dict[str, Any], outline: Outline, helpers: Helpers, public_import: bool
) -> dict[str, Any]:
    """Give each test a copy of its helpers. With `public_import`, a public test imports them."""
    result = dict(tests)
    for question in outline.questions:
        if not question.cases or not question.cases[0].function:
            continue
        importing = []
        for case in question.cases:
            if public_import and case.function and not case.hidden:
                importing.append(case.function.name)
        result[question.name] = helpers.added_to(tests[question.name], importing)
    return result


def as_file(test: str | dict[str, Any]) -> str:
    if isinstance(test, str):
        return test
    return f"OK_FORMAT = True\n\ntest = {pprint.pformat(test, width=10_000)}\n"


def _as_the_author_wrote(text: str, cases: list[Case]) -> str:
    """Otter rewrites a function with `ast.unparse`, whose output differs between Pythons."""
    for case in cases:
        if case.function and not case.function.decorator_list:
            original = ast.get_source_segment(case.cell.source, case.function)
            text = text.replace(ast.unparse(case.function), f"{original}\n", 1)
    return re.sub(r"(?m), $", ",", text).rstrip() + "\n"


def _check_all_there(question: QuestionBlock, text: str) -> None:
    try:
        if question.cases[0].function:
            loaded = ExceptionTestFile.from_string(text)
        else:
            namespace: dict[str, Any] = {}
            exec(text, namespace)
            loaded = OKTestFile.from_spec(namespace["test"])
    except Exception as error:  # whatever the author's code raises
        problem = f"otter can't load the tests of {question.name}: {type(error).__name__}: {error}"
        raise mistake(question.cell, problem) from None
    found = [(case.hidden, case.points) for case in loaded.test_cases]
    declared = [(case.hidden, case.points) for case in question.cases]
    if found != declared or loaded.name != question.name:
        raise mistake(
            question.cell,
            f"a test of {question.name} was lost or changed on its way into otter's test file. "
            f"No test may be named {', '.join(sorted(RESERVED))}.",
        )


def check_setup_names(
    setup: NotebookNode, outline: Outline, helpers: Helpers, mistakes: Mistakes
) -> None:
    cases = [case for question in outline.questions for case in question.cases]
    taken = RESERVED | {case.function.name for case in cases if case.function}
    parse(setup)  # so that a syntax error is reported with its place
    defined = set()
    for symbol in symtable.symtable(setup.source, SETUP_TAG, "exec").get_symbols():
        if symbol.is_assigned() or symbol.is_imported():
            defined.add(symbol.get_name())
    for clash in sorted(defined & taken):
        mistakes.add(
            setup,
            f"the {SETUP_TAG} cell defines `{clash}`, which the test file needs for itself. "
            "Choose another name.",
        )
    for case in cases:
        if case.function and not case.hidden:
            with mistakes.collected():
                _check_needs_none_of(defined - helpers.names, case.cell, case.function)


def _check_needs_none_of(hidden: set[str], cell: NotebookNode, test: ast.FunctionDef) -> None:
    scope = symtable.symtable(ast.unparse(test), test.name, "exec").get_children()[-1]
    unknown = hidden - {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
    for node in ast.walk(test):
        if isinstance(node, ast.Name) and node.id in unknown:
            raise mistake(
                cell,
                f"this public test uses `{node.id}` from the {SETUP_TAG} cell, which students "
                "don't get. Give the test `hidden: true`, or define that name inside it.",
                node.lineno,
            )
