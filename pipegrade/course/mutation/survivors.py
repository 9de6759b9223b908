"""Grading the mutants of a lab, and saying which of them keep full marks."""

import json
import math
from contextlib import closing

from pipegrade.batch.pool import LocalPool
from pipegrade.batch.terminal import count, progress, say
from pipegrade.course.author_grading import grade_notebooks, in_environment, unavailable
from pipegrade.course.build.course import short_path
from pipegrade.course.build.question_blocks import QuestionBlock
from pipegrade.course.build.stages import Draft
from pipegrade.course.mutation.acceptable import FILE_NAME, Pattern, read_acceptable
from pipegrade.course.mutation.changed_lines import findings_of, marks_the_change
from pipegrade.course.mutation.mutants import Mutant, make_mutants
from pipegrade.course.mutation.shortcuts import lab_for, notebook_for
from pipegrade.errors import UserError
from pipegrade.lab import Lab
from pipegrade.results import Result


def mutate_lab(draft: Draft, only: list[str], jobs: int, environment: str | None = None) -> bool:
    """Each of `only` is a question's name, perhaps with a space and a pattern for mutants."""
    path = draft.source.folder / FILE_NAME
    accepted = read_acceptable(path)
    everything = make_mutants(draft)
    mutants, but = _chosen(everything, only), ""
    if only and accepted:
        mutants = [mutant for mutant in mutants if not _matches_any(mutant, accepted)]
        but = ", leaving out those marked as acceptable"
    say(f"{draft.lab.name}: grading {count(len(mutants), 'mutant')} of the solution{but}.")

    caught, survivors, unexplained, unscored = [], [], [], []
    for mutant, result in zip(mutants, _grade(draft, mutants, jobs, environment), strict=True):
        if result.score is None:
            unscored.append(mutant)
            _say_mutant("NOT GRADED", mutant, result)
        elif not _has_full_marks(result):
            caught.append((mutant, result))
        else:
            survivors.append(mutant)
            if not _matches_any(mutant, accepted):
                unexplained.append(mutant)
                _say_mutant("SURVIVED", mutant, result)
    _say_how_to_accept(unexplained, short_path(path))
    _say_marked_lines(draft, caught)

    not_caught = survivors + [mutant for mutant in everything if mutant not in mutants]
    _say_idle_patterns(accepted, not_caught, everything, short_path(path))
    if not only:
        _say_unmutated(draft, everything)
    counts = (
        f"{count(len(mutants), 'mutant')}, {len(caught)} caught, "
        f"{len(survivors) - len(unexplained)} acceptable, {len(unexplained)} unexplained"
    )
    if unscored:
        counts += f", {len(unscored)} not graded"
    say(f"{draft.lab.name}: {counts}.")
    return not unexplained and not unscored


def _say_marked_lines(draft: Draft, caught: list[tuple[Mutant, Result]]) -> None:
    """A finding that points elsewhere fails nothing, since ordinary otter tests mark no line."""
    marked = 0
    for mutant, result in caught:
        findings = findings_of(result)
        if marks_the_change(draft, mutant, result):
            marked += 1
        elif findings and findings[0].code != "failed-test":
            first = findings[0]
            shown = "marks no line"
            if first.line and first.excerpt:
                shown = f"marks `{first.excerpt.splitlines()[0]}`"
            say(f'note: in {mutant.question}, "{mutant.name}" gets {first.code}, which {shown}.')
    if caught:
        share = f"{marked} of {count(len(caught), 'caught mutant')} ({marked / len(caught):.0%})"
        say(f"A finding marks the changed line in {share}.")


def _say_idle_patterns(
    accepted: list[Pattern], not_caught: list[Mutant], everything: list[Mutant], path: str
) -> None:
    for pattern in accepted:
        if any(_covers(pattern, mutant) for mutant in not_caught):
            continue
        why = "the solution has no such mutant"
        if any(_covers(pattern, mutant) for mutant in everything):
            why = "the tests now catch it"
        say(f'note: {path} accepts "{pattern.name}" in {pattern.question}, but {why}.')


def _matches_any(mutant: Mutant, patterns: list[Pattern]) -> bool:
    return any(_covers(pattern, mutant) for pattern in patterns)


def _chosen(mutants: list[Mutant], only: list[str]) -> list[Mutant]:
    if not only:
        return mutants
    patterns = []
    for text in only:
        question, _, name = text.partition(" ")
        pattern = Pattern(question, f"*{name}*")
        if not any(_covers(pattern, mutant) for mutant in mutants):
            questions = ", ".join(dict.fromkeys(mutant.question for mutant in mutants))
            raise UserError(
                f"No mutant matches --only {text!r}. Give one of {questions}, and after it, if "
                "you like, a space and a part of a mutant's name."
            )
        patterns.append(pattern)
    return [mutant for mutant in mutants if _matches_any(mutant, patterns)]


def _say_unmutated(draft: Draft, mutants: list[Mutant]) -> None:
    mutated = {mutant.question for mutant in mutants}
    for name in draft.lab.tests:
        if name not in mutated:
            say(f"note: no mutant could be made of {name}. Give it known wrong answers instead.")


def _grade(draft: Draft, mutants: list[Mutant], jobs: int, environment: str | None) -> list[Result]:
    lab = in_environment(draft.lab, environment)
    mutated = {mutant.question for mutant in mutants}
    questions = {each.name: each for each in draft.outline.questions if each.name in mutated}
    with closing(LocalPool(jobs)) as pool, progress(len(mutants)) as advance:
        # The shortcuts are taken only where the solution itself earns full marks with them.
        in_full = _failed_by_solution(pool, draft, lab, list(questions.values()), short=True)
        broken = _failed_by_solution(pool, draft, lab, in_full, short=False)
        if broken:
            raise UserError(
                f"The solution of {lab.name} doesn't pass {broken[0].name}, so its mutants would "
                f"show nothing. To see why, run: pipegrade build {lab.name}"
            )
        names_in_full = {question.name for question in in_full}

        def submission(mutant: Mutant) -> tuple[Lab, bytes]:
            question, short = questions[mutant.question], mutant.question not in names_in_full
            notebook = notebook_for(draft, question, short, mutant)
            return lab_for(lab, question, short, mutant.change.leaks), notebook

        graded = grade_notebooks(pool, map(submission, mutants), advance)
        return [each.result for each in graded]


def _failed_by_solution(
    pool: LocalPool, draft: Draft, lab: Lab, questions: list[QuestionBlock], short: bool
) -> list[QuestionBlock]:
    submissions = []
    for question in questions:
        submissions.append((lab_for(lab, question, short), notebook_for(draft, question, short)))
    wanted, failed = lab.config.pipegrade.environment, []
    for question, graded in zip(questions, grade_notebooks(pool, submissions), strict=True):
        if graded.result.environment not in (wanted, ""):
            raise unavailable(wanted)
        if graded.result.status != "graded" or not _has_full_marks(graded.result):
            failed.append(question)
    return failed


def _has_full_marks(result: Result) -> bool:
    graded = result.questions.values()
    return bool(graded) and all(math.isclose(each.score, each.max_score) for each in graded)


def _covers(pattern: Pattern, mutant: Mutant) -> bool:
    return pattern.matches(mutant.question, mutant.name)


def _say_mutant(verdict: str, mutant: Mutant, result: Result) -> None:
    say()
    say(f"{verdict} in {mutant.question}, at {mutant.place}")
    say(f"  {mutant.name}")
    for line in mutant.diff():
        say(f"  {line}")
    if result.status != "graded":
        say(f"  Its status is {result.status}. {' '.join(result.reasons)}")


def _say_how_to_accept(survivors: list[Mutant], path: str) -> None:
    if not survivors:
        return
    say()
    say("Each survivor keeps full marks. If it is wrong, add a test that catches it. If it is a")
    say(f"right answer, copy its line to {path}, and write the reason:")
    for question in dict.fromkeys(mutant.question for mutant in survivors):
        say()
        say(f"[{json.dumps(question) if '.' in question else question}]")
        for mutant in survivors:
            if mutant.question == question:
                say(f'{json.dumps(mutant.name, ensure_ascii=False)} = ""')
    say()
