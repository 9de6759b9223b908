"""Grading a lab's known answers, and holding each verdict against the expected one."""

import math
from collections.abc import Iterator, Sequence

from pipegrade.batch.pool import Pool
from pipegrade.batch.terminal import count, progress, say
from pipegrade.course.answers import KnownAnswer, answer_notebook, read_answers
from pipegrade.course.author_grading import (
    environment_names,
    grade_notebooks,
    in_environment,
    unavailable,
)
from pipegrade.course.build.course import Source, short_path
from pipegrade.course.build.notebooks import as_bytes
from pipegrade.course.build.stages import Draft, draft_lab
from pipegrade.course.summary import GradedAnswer, answer_table, margin_table, public_share
from pipegrade.errors import UserError
from pipegrade.results import QuestionResult

# An answer's name is a file's, which can't look like this.
SOLUTION = "<solution>"

_LOWERS_A_SCORE = {
    *("unscaled", "columns", "skew", "shape-order", "expand-order"),
    *("other-rows", "unlike-rows", "label-order"),
}
_CAUSES = {
    "low-score": _LOWERS_A_SCORE,
    "low-auc": _LOWERS_A_SCORE,
    "low-r2": _LOWERS_A_SCORE,
    "error": {"nan", "text", "shape-order"},
    "nan": {"shape-order"},
    "skew": {"shape-order"},
    "other-rows": {"unlike-rows", "label-order"},
}
"""For each code of a symptom, the codes that a check gives instead when it finds the cause."""


def verify_lab(source: Source, pool: Pool, environments: Sequence[str] = ()) -> bool:
    """Grade all answers in each of `environments`.

    Without any, all are graded in the course's main environment, and the right ones in the others.
    """
    draft = draft_lab(source)
    _require_built(draft)
    known = [KnownAnswer(SOLUTION, f"The solution of {source.name}"), *read_answers(source.folder)]
    _require_known_questions(known, list(draft.lab.tests))
    right = [answer for answer in known if not answer.expect]
    names = list(environments)
    if not names:
        names = environment_names(draft.lab)
    problems = []
    for name in names:
        is_first = name == names[0]
        is_required = is_first or bool(environments)
        to_grade = known if is_required else right
        answers = _grade(pool, draft, to_grade, name)
        if answers[0].result.environment not in (name, ""):
            if is_required:
                raise unavailable(name)
            say(f"warning: the environment {name} can't be built, so it is NOT verified.")
            continue
        found: list[str] = []
        for graded in answers:
            found += verdict_problems(graded)
        if is_first:
            found += untried_tests(answers, short_path(source.folder / "answers"))
            _say_tables(answers)
        say(f"In the environment {name}: {count(len(answers), 'notebook')} graded.")
        if len(names) > 1:
            found = [f"in {name}: {line}" for line in found]
        problems += found
    _say_outcome(source.name, problems, right=len(right) - 1, wrong=len(known) - len(right))
    return not problems


def _say_tables(answers: list[GradedAnswer]) -> None:
    for table in (answer_table, margin_table, public_share):
        for line in table(answers):
            say(line)


def _say_outcome(lab: str, problems: list[str], right: int, wrong: int) -> None:
    for line in problems:
        say(f"FAILED {line}")
    outcome = count(len(problems), "problem") if problems else "passed"
    say(f"{lab}: {outcome}, with the solution, {right} right and {wrong} wrong answers.")


def _require_built(draft: Draft) -> None:
    if changed := draft.differences():
        path, problem = next(iter(changed.items()))
        raise UserError(f"{path} is {problem}. Run: pipegrade build {draft.source.name}")


def _require_known_questions(answers: list[KnownAnswer], questions: list[str]) -> None:
    for answer in answers:
        if unknown := sorted(answer.expect.keys() - {*questions}):
            raise UserError(
                f"{answer.place} expects a finding in {unknown[0]}, but the questions with tests "
                f"are: {', '.join(questions)}."
            )


def _grade(
    pool: Pool, draft: Draft, answers: list[KnownAnswer], environment: str
) -> list[GradedAnswer]:
    lab, solution = in_environment(draft.lab, environment), as_bytes(draft.solution)
    notebooks = [(lab, answer_notebook(answer, solution)) for answer in answers]
    with progress(len(notebooks)) as advance:
        results = grade_notebooks(pool, notebooks, advance)
    return [GradedAnswer(*pair) for pair in zip(answers, (r.result for r in results), strict=True)]


def verdict_problems(graded: GradedAnswer) -> Iterator[str]:
    answer, result = graded.answer, graded.result
    may_need_review = bool(answer.expect) and result.status == "review"
    if result.status != "graded" and not may_need_review:
        yield f"{answer.place} gets the status {result.status}. {' '.join(result.reasons)}"
    for name, question in result.questions.items():
        if name not in answer.expect:
            yield from _problems_if_right(answer, name, question)
        elif answer.is_wrong_in(name):
            # A check that gave up, as on a slow machine, says so only in the reasons for review.
            for problem in _problems_if_wrong(answer, name, question):
                yield " ".join([problem, *result.reasons])


def _problems_if_right(answer: KnownAnswer, name: str, question: QuestionResult) -> Iterator[str]:
    if not math.isclose(question.score, question.max_score):
        yield f"{answer.place} is right in {name}, but loses points. {_findings(question)}"
        return
    for case in question.cases:
        if not case.passed:
            test = case.name if case.hidden else f"the public check {case.name}"
            why = case.finding.message if case.finding else ""
            yield f"{answer.place} is right in {name}, but fails {test}. {why}"


def _problems_if_wrong(answer: KnownAnswer, name: str, question: QuestionResult) -> Iterator[str]:
    codes = [finding.code for finding in question.findings]
    absent = _unmet(answer.expect[name], question)
    if math.isclose(question.score, question.max_score):
        yield f"{answer.place} gets away with full marks in {name}."
    elif absent:
        yield f"{answer.place} should get {absent[0]} in {name}. {_findings(question)}"
    elif "leakage" in codes and "leakage" not in answer.expect[name]:
        yield f"{answer.place} is accused of leakage in {name}. {_findings(question)}"
    else:
        yield from _misquoted(answer, name, question)


def _unmet(expected: list[str], question: QuestionResult) -> list[str]:
    """Each expected code needs a failed test of its own, which names that code or its cause."""
    spare = []  # the code of each failed test that has met no expectation yet
    for case in question.cases:
        counts = case.points or case.hidden
        if counts and case.finding:
            spare.append(case.finding.code)
    found = {finding.code for finding in question.findings}
    symptoms = []
    for code in dict.fromkeys(expected):
        if code not in found:
            symptoms.append(code)
        elif code in spare:
            spare.remove(code)
    unmet = []
    for symptom in symptoms:
        causes = [code for code in spare if code in _CAUSES.get(symptom, ())]
        if causes:
            spare.remove(causes[0])
        else:
            unmet.append(symptom)
    return unmet


def _misquoted(answer: KnownAnswer, name: str, question: QuestionResult) -> Iterator[str]:
    codes = set(answer.expect[name])
    for code in answer.expect[name]:
        codes.update(_CAUSES.get(code, ()))
    excerpts = []
    for finding in question.findings:
        if finding.code in codes and finding.excerpt:
            excerpts.append(" ".join(finding.excerpt.split()))
    shown = " and ".join(f"`{excerpt}`" for excerpt in excerpts) or "no line"
    for quote in answer.quotes.get(name, []):
        if not any(" ".join(quote.split()) in excerpt for excerpt in excerpts):
            yield f"{answer.place} should be shown `{quote}` in {name}, but is shown {shown}."


def untried_tests(answers: list[GradedAnswer], folder: str) -> Iterator[str]:
    for name, question in answers[0].result.questions.items():
        for number, case in enumerate(question.cases):
            if case.hidden and not any(graded.is_caught_by(name, number) for graded in answers):
                yield (
                    f"{case.name} of {name} is failed by no wrong answer. Add one to {folder} "
                    "that makes this test's mistake."
                )


def _findings(question: QuestionResult) -> str:
    return " ".join(f"It gets {found.code}: {found.message}" for found in question.findings)
