"""What `pipegrade verify` prints: answers against tests, and the thresholds' margins."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from string import ascii_letters
from textwrap import shorten

from pipegrade.course.answers import KnownAnswer
from pipegrade.results import CaseResult, Measurement, Result

WIDTH = 100
LEAST_NAME_WIDTH = 32
SCORE_WIDTH = 6


@dataclass
class GradedAnswer:
    answer: KnownAnswer
    result: Result

    def cases(self, question: str) -> list[CaseResult]:
        graded = self.result.questions.get(question)
        return graded.cases if graded else []

    def is_flagged_in_public(self) -> bool:
        for name in filter(self.answer.is_wrong_in, self.answer.expect):
            for case in self.cases(name):
                if not case.hidden and not case.passed:
                    return True
        return False

    def is_caught_by(self, question: str, number: int) -> bool:
        """A blank or crashed answer fails every test, which shows nothing about any of them."""
        cases = self.cases(question)
        if not self.answer.is_wrong_in(question) or not cases or cases[number].passed:
            return False
        hidden = [case for case in cases if case.hidden]
        if len(hidden) == 1:
            return True
        for case in hidden:
            if case.finding is None or case.finding.code not in ("missing", "error"):
                return True
        return False


@dataclass
class _Measured:
    """One answer's value at a threshold."""

    measurement: Measurement
    answer: KnownAnswer

    @property
    def margin(self) -> float:
        """How far it is on the passing side, so that a failing value's is negative."""
        above = self.measurement.value - self.measurement.limit
        return above if self.measurement.higher_is_better else -above


def answer_table(answers: list[GradedAnswer]) -> Iterator[str]:
    """Questions that don't fit beside each other go into a further table."""
    questions, widths = {}, {}
    for name, question in answers[0].result.questions.items():
        questions[name] = question.cases
        widths[name] = max(len(name) + 1, 2 * len(question.cases)) + 1
    room = max(LEAST_NAME_WIDTH, WIDTH - sum(widths.values()) - SCORE_WIDTH)
    left = min(room, max(len(graded.answer.name) for graded in answers) + 2)
    yield f"{answers[0].result.lab}   . passed   x failed   ! failed, and should have passed"
    # Right answers first.
    ordered = sorted(answers, key=lambda graded: bool(graded.answer.expect))
    for group in _side_by_side(widths, WIDTH - left - SCORE_WIDTH):
        yield ""
        yield _row("", left, group, {name: name for name in group}, "")
        letters = {name: " ".join(_letters(questions[name])) for name in group}
        yield _row("Answer", left, group, letters, "Points")
        for graded in ordered:
            yield _answer_row(graded, left, group)
        yield ""
        for name in group:
            yield from _legend(name, questions[name], answers)
    yield ""


def _answer_row(graded: GradedAnswer, left: int, group: dict[str, int]) -> str:
    marks = {name: _marks(graded, name) for name in group}
    score = "none"
    if graded.result.score is not None:
        score = f"{graded.result.score:g}"
    return _row(graded.answer.name, left, group, marks, score)


def _side_by_side(widths: dict[str, int], room: int) -> list[dict[str, int]]:
    """Share the questions among as few tables as fit into this many characters."""
    groups: list[dict[str, int]] = [{}]
    for name, width in widths.items():
        if groups[-1] and sum(groups[-1].values()) + width > room:
            groups.append({})
        groups[-1][name] = width
    return groups


def _row(label: str, left: int, widths: dict[str, int], cells: dict[str, str], last: str) -> str:
    if len(label) > left - 2:
        label = f"{label[: left - 14]}~{label[-11:]}"
    middle = "".join(cells[name].ljust(width) for name, width in widths.items())
    return f"{label:{left}}{middle}{last}".rstrip()


def _letters(cases: list[CaseResult]) -> list[str]:
    return [ascii_letters[number % len(ascii_letters)] for number in range(len(cases))]


def _marks(graded: GradedAnswer, question: str) -> str:
    failed = "x" if question in graded.answer.expect else "!"
    return " ".join("." if case.passed else failed for case in graded.cases(question))


def _legend(question: str, cases: list[CaseResult], answers: list[GradedAnswer]) -> Iterator[str]:
    for number, (letter, case) in enumerate(zip(_letters(cases), cases, strict=True)):
        caught = sum(graded.is_caught_by(question, number) for graded in answers)
        kind = f"catches {caught}" if case.hidden else "public"
        start = f"{question} {letter}  {kind:11} "
        yield start + shorten(case.title, max(20, WIDTH - len(start)), placeholder=" ...")


def public_share(answers: list[GradedAnswer]) -> Iterator[str]:
    """Say how many wrong answers a student would hear of before handing in."""
    wrong = [each for each in answers if any(map(each.answer.is_wrong_in, each.answer.expect))]
    flagged = sum(each.is_flagged_in_public() for each in wrong)
    if wrong:
        share = flagged / len(wrong)
        yield f"The public checks flag {flagged} of {len(wrong)} wrong answers ({share:.0%})."


def margin_table(answers: list[GradedAnswer]) -> Iterator[str]:
    """The best wrong value is the nearest one that the threshold turns away."""
    thresholds = _by_threshold(answers)
    if not thresholds:
        return
    yield "Thresholds, and the margin to each"
    for (question, letter, label, limit), found in thresholds.items():
        right, wrong = [], []
        for measured in found:
            if question not in measured.answer.expect:
                right.append(measured)
            elif measured.answer.is_wrong_in(question) and measured.margin < 0:
                wrong.append(measured)
        side = "at least" if found[0].measurement.higher_is_better else "at most"
        yield f"{question} {letter}  {label}: {side} {limit:g}"
        yield _nearest("worst right", min(right, key=attrgetter("margin"), default=None))
        yield _nearest("best wrong", max(wrong, key=attrgetter("margin"), default=None))
    yield ""


def _by_threshold(
    answers: list[GradedAnswer],
) -> dict[tuple[str, str, str, float], list[_Measured]]:
    """A threshold is told by its question, its test's letter, its label and its limit."""
    thresholds = defaultdict(list)
    for graded in answers:
        for name, question in graded.result.questions.items():
            for letter, case in zip(_letters(question.cases), question.cases, strict=True):
                for measurement in case.measurements:
                    threshold = name, letter, measurement.label, measurement.limit
                    thresholds[threshold].append(_Measured(measurement, graded.answer))
    return thresholds


def _nearest(kind: str, measured: _Measured | None) -> str:
    if measured is None:
        return f"      {kind:11}  none"
    value, name = measured.measurement.value, measured.answer.name
    return f"      {kind:11} {value:8.3f}  {measured.margin:+8.3f}  {name}"
