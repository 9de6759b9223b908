"""What `pipegrade verify` prints: answers against tests, and the thresholds' margins."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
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
        wrong = filter(self.answer.is_wrong_in, self.answer.expect)
        return any(not (case.hidden or case.passed) for name in wrong for case in self.cases(name))

    def is_caught_by(self, question: str, number: int) -> bool:
        """A blank or crashed answer fails every test, which shows nothing about any of them."""
        cases = self.cases(question)
        if not self.answer.is_wrong_in(question) or not cases or cases[number].passed:
            return False
        hidden = [case for case in cases if case.hidden]
        codes = {case.finding.code if case.finding else "" for case in hidden}
        return len(hidden) == 1 or not codes <= {"missing", "error"}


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
            marks = {name: _marks(graded, name) for name in group}
            score = "none" if graded.result.score is None else f"{graded.result.score:g}"
            yield _row(graded.answer.name, left, group, marks, score)
        yield ""
        for name in group:
            yield from _legend(name, questions[name], answers)
    yield ""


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
    seen: dict[tuple[str, str, float], list[tuple[Measurement, GradedAnswer]]] = defaultdict(list)
    for graded in answers:
        for name, question in graded.result.questions.items():
            for letter, case in zip(_letters(question.cases), question.cases, strict=True):
                for measured in case.measurements:
                    seen[f"{name} {letter}", measured.label, measured.limit] += [(measured, graded)]
    if seen:
        yield "Thresholds, and the margin to each"
    for (test, label, limit), found in seen.items():
        name = test.split()[0]
        side = "at least" if found[0][0].higher_is_better else "at most"
        right = [pair for pair in found if name not in pair[1].answer.expect]
        wrong = [p for p in found if p[1].answer.is_wrong_in(name) and _margin(p[0]) < 0]
        yield f"{test}  {label}: {side} {limit:g}"
        yield _nearest("worst right", min(right, key=lambda p: _margin(p[0]), default=None))
        yield _nearest("best wrong", max(wrong, key=lambda p: _margin(p[0]), default=None))
    if seen:
        yield ""


def _margin(measured: Measurement) -> float:
    return (measured.value - measured.limit) * (1 if measured.higher_is_better else -1)


def _nearest(kind: str, pair: tuple[Measurement, GradedAnswer] | None) -> str:
    if pair is None:
        return f"      {kind:11}  none"
    measured, graded = pair
    return f"      {kind:11} {measured.value:8.3f}  {_margin(measured):+8.3f}  {graded.answer.name}"
