"""An otter test file as nbgrader test cells.

nbgrader gives full marks to a cell that doesn't raise, so each case is one cell that raises.
"""

import ast
import inspect
from dataclasses import dataclass
from typing import Any

from otter.test_files import ExceptionTestFile, OKTestFile, TestCase, TestFile

from pipegrade.routes import in_kernel

HELPER_SOURCE = "# Run this cell once: the checks below need it.\n" + inspect.getsource(
    in_kernel.run_check
).replace("def run_check", "def _run_check").rstrip("\n")
# Grading then doesn't depend on the helper cell. And the leakage twin, which leaves out the cells
# that mention pipegrade, doesn't run the checks again.
_IMPORT = f"from {in_kernel.__name__} import run_check as _run_check, shared_names as _shared_names"
_OTTER_HEADER = {"OK_FORMAT", "name", "points", "all_or_nothing"}
_DOCTEST = """\
def _check(env):
    import doctest

    examples = {examples}
    test, report = doctest.DocTestParser().get_doctest(examples, env, "check", None, 0), []
    assert not doctest.DocTestRunner(verbose=False).run(test, out=report.append).failed, {report}"""


HELPERS_MODULE = "quick_checks"
_INSTALL = """\
import sys as _sys
_sys.path.append(_tempfile.mkdtemp())
_pathlib.Path(_sys.path[-1], "{module}.py").write_text({source}, "utf-8")"""


@dataclass(frozen=True)
class NbgraderTests:
    files: dict[str, str]
    """Each question's otter test file."""
    helpers: str = ""
    """The source of the module that the public tests import."""


@dataclass
class CheckCell:
    source: str
    points: float


def installing(helpers: str) -> str:
    """Give code that makes the helpers a module. It needs `_pathlib` and `_tempfile`."""
    return _INSTALL.format(module=HELPERS_MODULE, source=quoted(helpers))


def helper_cell(helpers: str) -> str:
    """Give the source of the cell that a student runs once, before any check."""
    return "\n\n\n".join([HELPER_SOURCE, *_install_lines(helpers)])


def _install_lines(helpers: str) -> list[str]:
    if not helpers:
        return []
    return [f"import pathlib as _pathlib, tempfile as _tempfile\n{installing(helpers)}"]


def check_cells(question: str, test_source: str, helpers: str = "") -> list[CheckCell]:
    names: dict[str, Any] = {}
    exec(test_source, names)
    test_file: TestFile
    if names["OK_FORMAT"]:
        test_file, setup = OKTestFile.from_spec(names["test"]), ""
        tests = [_doctest_function(case) for case in test_file.test_cases]
    else:
        test_file = ExceptionTestFile.from_string(test_source)
        tests, setup = _functions_and_setup(test_file, test_source)
    shared = f"_shared_names({question!r}, {quoted(setup)})" if setup else None

    prepare = [_IMPORT, *_install_lines(helpers)]
    cells, calls = [], []
    for case, test in zip(test_file.test_cases, tests, strict=True):
        calls.append(_call(test, shared, case.failure_message))
        if case.hidden:
            body = _hidden_test(calls[-1])
        else:
            body = f"{_hidden_region(*prepare)}\n{_call(test, None, case.failure_message)}"
        points = 0 if test_file.all_or_nothing else case.points
        cells.append(CheckCell(f"# Check {question}\n{body}", points or 0))
    if test_file.all_or_nothing:
        body = _hidden_test(*_install_lines(helpers), *calls)
        cells.append(CheckCell(f"# Check {question}\n{body}", test_file.possible))
    return cells


def _functions_and_setup(test_file: TestFile, source: str) -> tuple[list[str], str]:
    statements = ast.parse(source).body
    functions = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
    tests = [functions[case.body.test_func.__name__] for case in test_file.test_cases]
    setup = [node for node in statements if node not in tests and not _is_header(node)]
    for test in tests:
        # Under its own name, such as test_accuracy, a test could replace a student's variable.
        test.name, test.decorator_list = "_check", []
    return [ast.unparse(test) for test in tests], "\n".join(map(ast.unparse, setup))


def _doctest_function(case: TestCase) -> str:
    # doctest's report quotes the test, which a hidden one must not do.
    report = '"The result is not the expected one."' if case.hidden else '"".join(report)'
    return _DOCTEST.format(examples=quoted(case.body.strip("\n")), report=report)


def quoted(text: str) -> str:
    """A string literal that keeps its lines where it can."""
    for quotes in ("'''", '"""'):
        if quotes not in text:
            return f"r{quotes}\n{text}\n{quotes}"
    return repr(text)


def _is_header(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module == "otter.test_files"
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in _OTTER_HEADER


def _call(function: str, shared: str | None, message: str | None) -> str:
    arguments = ["_check", shared, message and f"message={message!r}"]
    return f"{function}\n\n\n_run_check({', '.join(filter(None, arguments))})"


def _hidden_test(*calls: str) -> str:
    return "# A hidden test runs here after you hand in.\n" + _hidden_region(_IMPORT, *calls)


def _hidden_region(*parts: str) -> str:
    return "\n".join(["### BEGIN HIDDEN TESTS", *parts, "### END HIDDEN TESTS"])
