"""Findings are grouped by their cause, so that one mistake is shown once."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from pipegrade.lab import Manifest
from pipegrade.marks.cell_text import in_words, number_text
from pipegrade.reports.explanations import Explanation, explanation_of
from pipegrade.results import Finding, Note, QuestionResult, Result


@dataclass
class Cost:
    """This is what one mistake costs in one question."""

    label: str
    """It is the question's title, or else its name."""
    points: float | None
    """It is 0 where the mistake cost nothing in the end, and None where the amount is unknown."""


@dataclass
class Cause:
    """A cause is one mistake, with all the findings that tell of it."""

    number: int
    """Causes are counted from 1 on a page."""
    findings: list[Finding] = field(default_factory=list)
    costs: dict[str, Cost] = field(default_factory=dict)
    """Its keys are the names of the questions that have one of the findings."""
    marker_remark: str = ""
    """It says where a marker's points took the place of the autograder's."""

    @property
    def finding(self) -> Finding:
        return self.findings[0]

    @property
    def explanation(self) -> Explanation | None:
        return explanation_of(self.finding)

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(each.variable for each in self.findings if each.variable))

    @property
    def costs_text(self) -> str:
        amounts = []
        for cost in self.costs.values():
            if cost.points is None:
                amounts.append(f"points in “{cost.label}”")
            elif cost.points:
                noun = "point" if cost.points == 1 else "points"
                amounts.append(f"{number_text(cost.points)} {noun} in “{cost.label}”")
        if amounts:
            return f"It costs {in_words(amounts)}. {self.marker_remark}".strip()
        if self.costs and not self.marker_remark:
            return "It costs no points."
        return self.marker_remark

    @property
    def other_messages(self) -> list[str]:
        """List what else is wrong at the line, without the same mistake in other objects."""
        by_title: dict[str, str] = {}
        for finding in self.findings:
            title = finding.title.replace(f"`{finding.variable}`", "")
            by_title.setdefault(title, finding.message)
        return list(dict.fromkeys(by_title.values()))[1:]


def causes_of(result: Result, lab: Manifest | None = None) -> list[Cause]:
    """Group the findings that cost points. With the `lab`, questions go by their titles."""
    labels = {question.name: question.label for question in lab.questions} if lab else {}
    causes: dict[Hashable, Cause] = {}
    for name, question in result.questions.items():
        for finding in question.findings:
            cause = _add(finding, causes)
            lost = _points_lost(question, cause_key(finding))
            cause.costs[name] = Cost(labels.get(name, name), lost)
    return list(causes.values())


def group_causes(findings: Iterable[Finding]) -> list[Cause]:
    """Group findings that belong to no question."""
    causes: dict[Hashable, Cause] = {}
    for finding in findings:
        _add(finding, causes)
    return list(causes.values())


def cause_key(finding: Finding) -> Hashable:
    """Two findings tell of one mistake if they have the same code and mark the same line."""
    if finding.cell is not None and finding.line is not None:
        return (finding.code, finding.cell, finding.line)
    # Without a line, only equal words show that the mistake is the same.
    return (finding.code, finding.cell, finding.title, finding.message)


def notes_beside(causes: list[Cause], notes: list[Note]) -> list[Note]:
    """An error that a finding shows did cost points, so it isn't repeated among the notes."""
    errors = []
    for cause in causes:
        for finding in cause.findings:
            if finding.code == "error" and finding.excerpt:
                # A finding quotes the step that raised, and a note the call. The error is the same.
                errors.append(finding.excerpt.splitlines()[-1])
    return [note for note in notes if not any(error in note.excerpt for error in errors)]


def place_of(remark: Finding | Note) -> str:
    if remark.cell is None:
        return ""
    return f"cell {remark.cell}, line {remark.line}" if remark.line else f"cell {remark.cell}"


def _add(finding: Finding, causes: dict[Hashable, Cause]) -> Cause:
    cause = causes.setdefault(cause_key(finding), Cause(len(causes) + 1))
    cause.findings.append(finding)
    return cause


def _points_lost(question: QuestionResult, key: Hashable) -> float | None:
    """Give None where the tests' points don't tell, as when a question is all or nothing."""
    lost = question.max_score - question.score
    if lost <= 0:
        return 0
    if len({cause_key(finding) for finding in question.findings}) == 1:
        return lost
    of_all, of_this = 0.0, 0.0
    for case in question.cases:
        if case.finding is not None:
            of_all += case.points
            if cause_key(case.finding) == key:
                of_this += case.points
    tests_add_up = math.isclose(lost, of_all, abs_tol=1e-4)
    return of_this if tests_add_up and of_this else None
