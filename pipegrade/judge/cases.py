"""Running one question's otter test file against a student's work.

A test case runs in the judge, on copies, and goes to the worker only if it reaches for something
that no copy can replace. One that needs pipegrade's checks or a hidden file never leaves the
judge, and gets stand-ins for such things.
"""

import contextlib
import copy
import dataclasses
import inspect
import io
import traceback
import warnings
from pathlib import Path
from typing import Any

from otter.test_files import TestCase, TestFile

from pipegrade import checks
from pipegrade.errors import MachineError
from pipegrade.judge import hidden_files, otter_files
from pipegrade.judge.on_copies import NeedsTheNotebook, problem_on_copies
from pipegrade.lab import Lab
from pipegrade.results import CaseResult, Finding, QuestionResult
from pipegrade.runner.environments.cache import Unavailable
from pipegrade.runner.otter_env import PipedEnv
from pipegrade.runner.replies import StudentError
from pipegrade.runner.template import TemplateError
from pipegrade.runner.work import PipedWork
from pipegrade.runner.worker.ordinary_tests import problem_of

_CHECKS = Path(checks.__file__).parent


class MissingLibrary(Unavailable, MachineError):
    """A test can't run in this environment. If it can in no other, there is no score."""


def judge_question(name: str, lab: Lab, work: PipedWork) -> QuestionResult:
    source = lab.tests[name]
    file = otter_files.load(name, source)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        env = PipedEnv(work)
        cases = []
        for case in file.test_cases:
            if not _is_needed(case, file, lab):
                continue
            earlier = len(work.undecided)
            cases.append(_run(case, source, lab, env))
            if not cases[-1].passed:
                _drop_doubts(work, since=earlier)
    most = sum(case.points for case in cases)
    lost, findings = 0.0, []
    for result in cases:
        if result.finding is None:
            continue
        lost = most if file.all_or_nothing else lost + result.points
        if result.points or file.all_or_nothing:
            findings.append(result.finding)
    return QuestionResult(
        score=round(most - lost, 6),
        max_score=round(most, 6),
        findings=_each_once(findings),
        cases=cases,
    )


def _drop_doubts(work: PipedWork, since: int) -> None:
    """A test that has failed loses its points, whatever its other checks couldn't tell.

    A doubt that names no variable stays. It is about the notebook, and may explain the failure.
    """
    recent = work.undecided[since:]
    work.undecided[since:] = [(variable, reason) for variable, reason in recent if not variable]


def _is_needed(case: TestCase, file: TestFile, lab: Lab) -> bool:
    """A public test without points only says something. A doctest may define names for the next."""
    is_doctest = isinstance(case.body, str)
    counts = bool(case.points) or file.all_or_nothing
    return lab.shows_public_tests or case.hidden or counts or is_doctest


def _run(case: TestCase, source: str, lab: Lab, env: PipedEnv) -> CaseResult:
    name, title = _name_and_title(case)
    env.work.measurements = []
    problem = finding = None
    code = otter_files.code_of(case, source)
    try:
        if code is None:
            problem = _run_with_checks(case, env)
        elif hidden_files.named_in(code, lab):
            problem = hidden_files.problem_in_judge(code, case.hidden, env)
        else:
            problem = _run_ordinary(code, case.hidden, env)
    except checks.Failure as failure:
        finding = failure.finding.model_copy()
    except ImportError as error:
        problem = _failed_import(error, case, env)
    if problem is not None:
        finding = Finding(
            code="failed-test",
            title=f"A test failed: {title}",
            message=problem[:1000] or "Your answer did not give the expected result.",
        )
    if finding and case.failure_message:
        finding.hint = f"{finding.hint} {case.failure_message}".strip()
    return CaseResult(
        name=name,
        title=title,
        hidden=case.hidden,
        points=case.points,
        passed=finding is None,
        finding=finding,
        measurements=env.work.measurements,
    )


def _name_and_title(case: TestCase) -> tuple[str, str]:
    function = getattr(case.body, "test_func", None)
    if function is None:
        return case.name, case.name.splitlines()[0]
    description = inspect.getdoc(function) or function.__name__
    return function.__name__, description.splitlines()[0]


def _run_with_checks(case: TestCase, env: PipedEnv) -> str | None:
    """Give the message of a failed assertion. A check that fails raises its `Failure`."""
    try:
        case.body.call_func(env)
    except Exception as error:
        if isinstance(error, checks.Failure) or _is_ours(error):
            raise
        return problem_of(error).message
    return None


def _run_ordinary(code: otter_files.CaseCode, hidden: bool, env: PipedEnv) -> str | None:
    """Give the reason why the test failed, if it did."""
    with contextlib.suppress(NeedsTheNotebook):
        return problem_on_copies(code, hidden, env)
    try:
        reply = env.work.run.ask("test", dataclasses.asdict(code) | {"hidden": hidden})
    except StudentError as failure:
        if "ImportError" in failure.error.bases:
            raise ImportError(failure.error.message) from failure
        return failure.error.summary
    return None if reply is None else str(reply)


def _failed_import(error: ImportError, case: TestCase, env: PipedEnv) -> str:
    """A library that this machine lacks must never cost points without a person's knowing."""
    cause = error.__cause__
    cell = cause.error.cell if isinstance(cause, StudentError) else None
    if cell is None and case.points:
        raise MissingLibrary(
            f"A test imports something that isn't here ({error}), so there is no score. If it is "
            "a library, add it to `libraries` in otter_config.json in the current folder, and "
            "grade again. If it is a file that the student was to hand in, enter a total."
        )
    if case.points:
        env.work.request_review(
            f"A test failed because cell {cell} imports something that isn't here ({error})."
        )
    return f"ImportError: {error}"


def _is_ours(error: Exception) -> bool:
    """A check that breaks is our fault, and must not pass for the student's mistake."""
    frames = traceback.extract_tb(error.__traceback__)
    in_checks = any(Path(frame.filename).is_relative_to(_CHECKS) for frame in frames)
    return in_checks or isinstance(error, TemplateError)


def _each_once(findings: list[Finding]) -> list[Finding]:
    """One error, or one unanswered question, is one finding however many names it left out."""
    kept: dict[Any, Finding] = {}
    absent: list[str] = []
    for finding in findings:
        if finding.code == "missing":
            kept.setdefault("missing", finding)
            absent.append(f"`{finding.variable}`")
        elif finding.code in ("error", "leakage") and finding.excerpt:
            kept.setdefault((finding.code, finding.excerpt), finding)
        else:
            kept.setdefault((finding.code, finding.message), finding)
    absent = list(dict.fromkeys(absent))
    if len(absent) > 1:
        kept["missing"] = copy.copy(kept["missing"])
        kept["missing"].message += f" The same goes for {', '.join(absent[1:])}."
    return list(kept.values())
