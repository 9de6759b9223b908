"""A result as the results.pkl that `otter grade` loads. It holds otter's classes only."""

import io
import math
import pickle
from typing import Any

from otter.test_files import ExceptionTestFile, GradingResults, TestCase, TestCaseResult

from pipegrade.results import DOUBT, CaseResult, QuestionResult, Result

# Otter gives 0 for both to results that hold an error. NaN leaves their cells in its table empty.
_NO_TOTAL = {"total": math.nan, "percent": math.nan}
_Held: Any = type("HeldResults", (GradingResults,), _NO_TOTAL)


class _Pickler(pickle.Pickler):
    """Writes how to make `_Held`, since pipegrade needn't be installed where it is loaded."""

    def reducer_override(self, value: Any) -> Any:
        if value is _Held:
            return type, (_Held.__name__, _Held.__bases__, _NO_TOTAL)
        return NotImplemented


def results_pickle(result: Result) -> bytes:
    if result.score is None:
        return _without_a_total(f"Not graded ({result.status}): {' '.join(result.reasons)}")
    if result.status == "review":  # Otter's table has no other way to hold a grade.
        return _without_a_total(_why_held(result))
    files = [_test_file(name, question) for name, question in result.questions.items()]
    return pickle.dumps(GradingResults(files))


def _without_a_total(reason: str) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(_Held.without_results(RuntimeError(reason)))
    return file.getvalue()


def _why_held(result: Result) -> str:
    points = ", ".join(f"{name} {each.score:g}" for name, each in result.questions.items())
    return f"{DOUBT}{' '.join(result.reasons)} The points so far: {points}."


def _test_file(name: str, question: QuestionResult) -> ExceptionTestFile:
    outcomes = [_outcome(case) for case in question.cases]
    cases = [outcome.test_case for outcome in outcomes]
    test_file = ExceptionTestFile(name, f"tests/{name}.py", cases, all_or_nothing=False)
    test_file.test_case_results = outcomes
    test_file.update_score(question.score)
    return test_file


def _outcome(case: CaseResult) -> TestCaseResult:
    message = "Passed" if case.passed else "Failed"
    if finding := case.finding:
        message = f"{finding.title} ({finding.code})\n{finding.message}\n{finding.hint}".strip()
    test_case = TestCase(case.title, "", case.hidden, case.points, None, None)
    return TestCaseResult(test_case, message, case.passed)
