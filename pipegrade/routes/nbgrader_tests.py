"""An otter test file as nbgrader test cells.

nbgrader gives full marks to a cell that doesn't raise, so each case is one cell that raises.
"""

import ast
import inspect
from dataclasses import dataclass

from otter.test_files.exception_test import ExceptionTestFile

from pipegrade.routes import in_kernel

HELPER_SOURCE = "# Run this cell once: the checks below need it.\n" + inspect.getsource(
    in_kernel.run_check
).replace("def run_check", "def _run_check").rstrip("\n")
# Grading then doesn't depend on the helper cell. And the leakage twin, which leaves out the cells
# that mention pipegrade, doesn't run the checks again.
_IMPORT = f"from {in_kernel.__name__} import run_check as _run_check, shared_names as _shared_names"
_OTTER_HEADER = {"OK_FORMAT", "name", "points", "all_or_nothing"}


@dataclass
class CheckCell:
    source: str
    points: float


def check_cells(question: str, test_source: str) -> list[CheckCell]:
    test_file = ExceptionTestFile.from_string(test_source)
    statements = ast.parse(test_source).body
    functions = {node.name: node for node in statements if isinstance(node, ast.FunctionDef)}
    tests = [functions[case.body.test_func.__name__] for case in test_file.test_cases]
    setup = "\n".join(
        ast.unparse(node) for node in statements if node not in tests and not _is_header(node)
    )
    shared = f"_shared_names({question!r}, {quoted(setup)})"

    cells, calls = [], []
    for case, test in zip(test_file.test_cases, tests, strict=True):
        message = case.failure_message
        calls.append(_call(test, shared, message))
        if case.hidden:
            body = _hidden_test(calls[-1])
        else:
            body = f"{_hidden_region(_IMPORT)}\n{_call(test, None, message)}"
        points = 0 if test_file.all_or_nothing else case.points
        cells.append(CheckCell(f"# Check {question}\n{body}", points))
    if test_file.all_or_nothing:
        cells.append(CheckCell(f"# Check {question}\n{_hidden_test(*calls)}", test_file.possible))
    return cells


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


def _call(test: ast.FunctionDef, shared: str | None, message: str | None) -> str:
    # Under its own name, such as test_accuracy, a test could replace a student's variable.
    test.name, test.decorator_list = "_check", []
    arguments = ["_check", shared, message and f"message={message!r}"]
    return f"{ast.unparse(test)}\n\n\n_run_check({', '.join(filter(None, arguments))})"


def _hidden_test(*calls: str) -> str:
    return "# A hidden test runs here after you hand in.\n" + _hidden_region(_IMPORT, *calls)


def _hidden_region(*parts: str) -> str:
    return "\n".join(["### BEGIN HIDDEN TESTS", *parts, "### END HIDDEN TESTS"])
