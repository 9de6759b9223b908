"""Grading the solution and the untouched release, exactly as students' work will be graded."""

import contextlib
import dataclasses
import traceback
from collections.abc import Iterator

from nbformat import NotebookNode

from pipegrade.batch.pool import LocalPool
from pipegrade.course.author_grading import grade_notebooks, in_environment
from pipegrade.course.build.allowances import POINTS_FOR_BLANK, how_to_allow
from pipegrade.course.build.master import SETUP_TAG
from pipegrade.course.build.mistakes import mistake, place
from pipegrade.course.build.notebooks import as_bytes
from pipegrade.course.build.outline import Outline
from pipegrade.course.build.question_blocks import Case
from pipegrade.errors import UserError
from pipegrade.judge.hidden_files import among_files
from pipegrade.lab import Lab
from pipegrade.results import CaseResult, Graded, Result

STAND_INS = (
    "If this test passes in Jupyter, mind that a test which uses pipegrade or a hidden file runs "
    "apart from the student's code. It gets copies of numbers, text, arrays and tables, and for "
    "any other object a stand-in that forwards calls. isinstance, clone and cross_val_score "
    "don't work on a stand-in, so put them in a test of their own."
)
SAVED_OUTPUTS = (
    "A doctest expects the output that is saved in the master. If the libraries have changed "
    "since, run the master again and save it."
)


def try_grading(lab: Lab, solution: NotebookNode, outline: Outline) -> None:
    if outline.setup:
        _try_setup(outline.setup, lab)
    lab = in_environment(lab)
    # A second job would take longer to start than this one takes to grade.
    with contextlib.closing(LocalPool(jobs=1)) as pool:
        notebooks = [(lab, as_bytes(solution)), (lab, lab.release.encode())]
        if _has_pointless_public_test(outline):
            as_in_a_class = dataclasses.replace(lab, shows_public_tests=False)
            notebooks.append((as_in_a_class, as_bytes(solution)))
        solved, blank, *without_public = grade_notebooks(pool, notebooks)
    problems = [*_cell_errors(solved, solution)] or [*_solution_problems(solved.result, outline)]
    problems += _release_problems(blank.result, outline)
    if not problems and any(each.result.score != solved.result.score for each in without_public):
        problems.append(
            f"The solution of {lab.name} loses points when the public tests that are worth no "
            "points are left out, as they are in `pipegrade grade`. No test may rely on what "
            "another has done to the notebook's variables."
        )
    if problems:
        raise UserError("\n".join(problems))


def _has_pointless_public_test(outline: Outline) -> bool:
    cases = [case for question in outline.questions for case in question.cases]
    return any(not case.hidden and not case.points for case in cases)


def _try_setup(setup: NotebookNode, lab: Lab) -> None:
    with among_files(lab.files | lab.hidden_files):
        try:
            exec(compile(setup.source, SETUP_TAG, "exec"), {})
        except Exception as error:  # whatever the author's code raises
            frames = traceback.extract_tb(error.__traceback__)
            line = next((frame.lineno for frame in frames if frame.filename == SETUP_TAG), None)
            problem = f"the {SETUP_TAG} cell stops with {type(error).__name__}: {error}"
            raise mistake(setup, problem, line or 1) from None


def _cell_errors(graded: Graded, solution: NotebookNode) -> Iterator[str]:
    """Only the first: the others mostly follow from it."""
    places = {cell.source: place(cell) for cell in solution.cells if "place" in cell.metadata}
    for cell in (graded.notebook or {}).get("cells", []):
        for output in cell.get("outputs", []):
            if output["output_type"] == "error":
                where = places.get(cell["source"], f"The lab {graded.result.lab}")
                yield (
                    f"{where}: in grading, this cell of the solution stops with {output['ename']}: "
                    f"{output['evalue']}"
                )
                return


def _solution_problems(result: Result, outline: Outline) -> Iterator[str]:
    if result.status != "graded":
        yield f"The solution of {result.lab} gets the status {result.status}, not graded."
        yield from result.reasons
    if result.score is None:
        return
    advice = set()
    for question in outline.questions:
        verdicts = result.questions[question.name].cases if question.cases else []
        if len(verdicts) != len(question.cases):
            yield (
                f"{place(question.cell)}: {question.name} has {len(question.cases)} tests, but "
                f"{len(verdicts)} were run."
            )
            continue
        for case, verdict in zip(question.cases, verdicts, strict=True):
            if not verdict.passed:
                if verdict.finding and verdict.finding.code == "failed-test":
                    advice.add(STAND_INS if case.function else SAVED_OUTPUTS)
                yield f"{_place_of(case)}: the solution fails {verdict.name}. {_why(verdict)}"
    yield from advice


def _release_problems(result: Result, outline: Outline) -> Iterator[str]:
    if result.score is None:
        yield f"The untouched release of {result.lab} gets the status {result.status}."
        yield from result.reasons
    for question in outline.questions:
        graded = result.questions.get(question.name)
        if graded is None or not graded.score or POINTS_FOR_BLANK in question.allowed:
            continue
        for case, verdict in zip(question.cases, graded.cases, strict=True):
            if verdict.passed and verdict.points:
                yield (
                    f"{_place_of(case)}: the untouched release earns {verdict.points:g} points "
                    f"from {verdict.name}. Mark the answer with `# SOLUTION`, make the test fail "
                    f"on `...`, or give it `points: 0`. {how_to_allow(POINTS_FOR_BLANK)}"
                )


def _place_of(case: Case) -> str:
    return place(case.cell, case.function.lineno if case.function else 1)


def _why(verdict: CaseResult) -> str:
    if (finding := verdict.finding) is None:
        return ""
    excerpt = "".join(f"\n    {line}" for line in finding.excerpt.splitlines())
    return f"It gets {finding.code}: {finding.message}{excerpt}"
