"""Deciding in which environments a notebook is tried, and which result is kept."""

from collections.abc import Callable
from dataclasses import dataclass

from pipegrade.judge.evidence import EnvironmentChoice, changes_a_selection
from pipegrade.results import Graded, Result, ReviewReason
from pipegrade.runner.environments.cache import Unavailable
from pipegrade.runner.environments.catalog import Environment, own_environment
from pipegrade.submission import Submission

# Another environment doesn't mend these.
_ERRORS_OF_THE_MACHINE = {
    *("FileNotFoundError", "PermissionError", "OSError", "URLError", "EOFError", "Stopped"),
}


@dataclass
class _Attempt:
    graded: Graded
    submission: Submission

    @property
    def score(self) -> float:
        return self.graded.result.score or 0

    @property
    def lost_points(self) -> bool:
        return any(each.score < each.max_score for each in self.graded.result.questions.values())

    @property
    def findings(self) -> set[tuple[str, str]]:
        """The question and the code of each finding."""
        questions = self.graded.result.questions.items()
        return {(name, finding.code) for name, each in questions for finding in each.findings}

    @property
    def leaks(self) -> set[str]:
        return {question for question, code in self.findings if code == "leakage"}

    @property
    def errors(self) -> list[tuple[bool, str]]:
        """For each error, whether its cell ran for the author, and the error's type."""
        cells = zip(self.submission.cells, (self.graded.notebook or {})["cells"], strict=True)
        return [
            (saved.ran, output["ename"])
            for saved, executed in cells
            for output in executed.get("outputs", [])
            if output["output_type"] == "error" and output["ename"] not in _ERRORS_OF_THE_MACHINE
        ]

    @property
    def version_errors(self) -> int:
        """How many errors show that the author had other versions. A missing library doesn't."""
        return sum(ran and kind != "ModuleNotFoundError" for ran, kind in self.errors)


def best_attempt(
    submission: Submission, choice: EnvironmentChoice, grade_in: Callable[[Environment], Graded]
) -> Graded:
    """Grade in the likeliest environment, and in the next only while that may be fairer."""
    best: _Attempt | None = None
    attempts: list[_Attempt] = []
    unavailable: list[Environment] = []
    for environment in choice.environments:
        if best and not _is_worth_another_try(best, choice):
            break
        try:
            attempt = _Attempt(grade_in(environment), submission)
        except Unavailable:
            unavailable.append(environment)
            continue
        attempts.append(attempt)
        if best is None or _is_better(attempt, best, choice):
            best = attempt
        elif attempt.graded.result.retry and best.lost_points:
            reason = f"The try in the environment {environment.name} was cut short by a limit."
            _request_review(best.graded.result, reason)

    if best is None:
        best = _Attempt(grade_in(own_environment()), submission)
    likeliest_is_unavailable = choice.environments[0] in unavailable
    if choice.has_evidence and likeliest_is_unavailable:
        best.graded.result.retry = True
    if unavailable and best.lost_points:
        _review_for_lack_of(unavailable, best.graded.result)
    if not choice.has_evidence:
        _review_for_other_leaks(best, attempts)
    return best.graded


def _review_for_other_leaks(best: _Attempt, attempts: list[_Attempt]) -> None:
    """A right answer is right in some environment, but a leak may be just what its author ran."""
    result = best.graded.result
    for attempt in attempts:
        may_be_the_authors = attempt.version_errors <= best.version_errors
        if not may_be_the_authors or not attempt.leaks - best.leaks:
            continue
        other = attempt.graded.result
        questions = tuple(sorted(attempt.leaks - best.leaks))
        findings = other.questions[questions[0]].findings
        leak = next(finding for finding in findings if finding.code == "leakage")
        where = f" (cell {leak.cell}, line {leak.line})" if leak.cell else ""
        reason = (
            f"The notebook leaks in the environment {other.environment}{where}, where it scores "
            f"{attempt.score:g}, but not in {result.environment}, whose score it has. Nothing "
            "shows which its author had."
        )
        result.request_review(ReviewReason(reason, questions))


def _review_for_lack_of(unavailable: list[Environment], result: Result) -> None:
    names = " or ".join(f"{each.name} (Python {each.python})" for each in unavailable)
    _request_review(
        result,
        f"Points were lost in the environment {result.environment}, but the notebook may "
        f"have been written in {names}, which couldn't be built, or lacks a library that a test "
        "imports.",
    )


def _is_worth_another_try(best: _Attempt, choice: EnvironmentChoice) -> bool:
    if best.graded.result.retry:
        return False
    # A statement that had no effect here may have had one for its author.
    if not choice.has_evidence and changes_a_selection(best.submission):
        return True
    if not best.lost_points:
        # The statement that failed here, and was passed over, may be one that leaks.
        return best.version_errors > 0 and not choice.has_evidence
    if choice.certain:
        return any(ran for ran, _ in best.errors)
    is_only_unanswered = all(code == "missing" for _, code in best.findings)
    return bool(best.errors) or not is_only_unanswered


def _is_better(attempt: _Attempt, best: _Attempt, choice: EnvironmentChoice) -> bool:
    hides_a_leak = bool(best.leaks - attempt.leaks)
    shows_a_leak = bool(attempt.leaks - best.leaks)
    # A leak that its author saw run stays a leak, even if other versions skip or ignore the line.
    best_ran_as_saved = choice.has_evidence or best.version_errors < attempt.version_errors
    if best_ran_as_saved:
        if hides_a_leak:
            return False
    elif attempt.version_errors < best.version_errors and shows_a_leak:
        return True

    fewer_errors = len(attempt.errors) < len(best.errors)
    if attempt.score == best.score:
        return fewer_errors
    if attempt.score < best.score:
        return False
    return fewer_errors or not choice.certain


def _request_review(result: Result, reason: str) -> None:
    """The next run of the command grades the submission again."""
    lost = [name for name, each in result.questions.items() if each.score < each.max_score]
    result.status, result.retry = "review", True
    result.reasons.insert(0, reason)
    result.reason_questions[reason] = lost
