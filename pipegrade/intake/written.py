"""Finding the answers to written questions: the student's own text after each prompt."""

import re
from dataclasses import dataclass
from itertools import compress

from pipegrade.intake.likeness import ANSWER_TAG, plain, plain_lines
from pipegrade.intake.script_cells import uncommented
from pipegrade.lab import Question
from pipegrade.submission import Cell
from pipegrade.text import normalized

MARK = re.compile(r"<!-- (BEGIN|END) QUESTION -->")
PLACEHOLDER = re.compile(
    r"([_*]?)Type your answer here, replacing this text\.\1|(# )?YOUR ANSWER HERE"
)
HEADING = re.compile(r"^#+ +\w.*", re.MULTILINE)
DISTINCTIVE_LENGTH = 8
"""A shorter line, such as a rule or a code fence, says nothing about its place in the lab."""


@dataclass(frozen=True)
class QuestionPlace:
    """This locates a question in the release, by lines that survive any way of saving."""

    question: str
    given: set[str]
    """The prompt, and any template for the answer."""
    prompt: tuple[str, ...]
    """The lines that only this question has."""
    before: tuple[str, ...]
    """The lab's last line before the question, if it has one."""
    after: set[str]
    """The lab's later lines, any of which ends the answer."""
    slots: list[bool]
    """For each text cell that the release tags as an answer, whether it is this question's."""


def find_places(release: list[Cell], questions: list[Question]) -> list[QuestionPlace]:
    return [_place(question, order, release) for order, question in enumerate(questions)]


def written_answer(cells: list[Cell], place: QuestionPlace) -> str:
    own = {i for i, cell in enumerate(cells) if place.question in cell.tags}
    if len(tagged := _answer_cells(cells)) == len(place.slots):
        own.update(compress(tagged, place.slots))
    return normalized("NFC", _answer(cells, place, own))


def _answer_cells(cells: list[Cell]) -> list[int]:
    return [i for i, cell in enumerate(cells) if cell.kind != "code" and ANSWER_TAG in cell.tags]


def _span(question: Question, order: int, release: list[Cell]) -> tuple[int, int]:
    """Find the release's cells from the question's prompt to the cell for its answer."""
    prompt = set(plain_lines([Cell("markdown", MARK.sub("", question.prompt))]))
    starts = [i for i, cell in enumerate(release) if "<!-- BEGIN QUESTION -->" in cell.source]
    expected = starts[order : order + 1]
    start = max(
        range(len(release)),
        key=lambda i: (len("".join(prompt & set(plain_lines([release[i]])))), i in expected),
        default=0,
    )
    for end, cell in enumerate(release[start + 1 :], start + 1):
        if "<!-- END QUESTION -->" in cell.source:
            return start, end
        if ANSWER_TAG in cell.tags:
            return start, end + 1
    return start, start + 1


def _place(question: Question, order: int, release: list[Cell]) -> QuestionPlace:
    start, end = _span(question, order, release)
    given = set(plain_lines([Cell("markdown", question.prompt), *release[start:end]]))
    earlier, later = _distinctive_lines(release[:start]), _distinctive_lines(release[end:])
    headings = {plain(line) for cell in release[end:] for line in HEADING.findall(cell.source)}
    return QuestionPlace(
        question=question.name,
        given=given,
        prompt=tuple(set(_distinctive_lines(release[start:end])) - {*earlier, *later}),
        before=tuple([line for line in earlier if line not in given][-1:]),
        after={*later, *headings} - given,
        slots=[start <= slot < end for slot in _answer_cells(release)],
    )


def _distinctive_lines(cells: list[Cell]) -> list[str]:
    lines = (line for line in plain_lines(cells) if len(line) >= DISTINCTIVE_LENGTH)
    return [line for line in lines if not (MARK.search(line) or PLACEHOLDER.search(line))]


def _answer(cells: list[Cell], place: QuestionPlace, own: set[int]) -> str:
    """Collect the answer. `own` has the positions of the cells that are tagged as holding it."""
    has_prompt = any(line.startswith(place.prompt) for line in plain_lines(cells))
    openers = place.prompt
    if not has_prompt and not own:
        # The prompt was deleted, so the text that stands in its place is the answer.
        openers = place.before
    parts, inside = [], False
    for position, cell in enumerate(cells):
        is_own = position in own
        if is_own:
            inside = True
        elif _is_other_answer(cell):
            inside = False
        lines = []
        source = PLACEHOLDER.sub("", MARK.sub("", cell.source))
        for line in source.splitlines():
            text = plain(line)
            ends_the_answer = text in place.after and not is_own
            if ends_the_answer:
                inside = False
            elif text.startswith(openers):
                inside = True
                lines += _after_opener(text, openers)
            elif inside and text not in place.given:
                lines.append(line)
        may_be_the_answer = has_prompt or is_own or cell.kind != "code"
        if may_be_the_answer:
            parts.append(as_text(cell, lines))
    distinct_parts = dict.fromkeys(filter(None, parts))
    return "\n\n".join(distinct_parts)


def _after_opener(text: str, openers: tuple[str, ...]) -> list[str]:
    """List what was typed on the prompt's own line, if anything was."""
    opener = max(filter(text.startswith, openers), key=len)
    rest = text.removeprefix(opener).strip()
    return [rest] if rest else []


def _is_other_answer(cell: Cell) -> bool:
    """Code with the lab's own tags ends a written answer, even if all its lines are new."""
    return cell.kind == "code" and bool(set(cell.tags) - {ANSWER_TAG})


def as_text(cell: Cell, lines: list[str]) -> str:
    text = "\n".join(lines).strip()
    if cell.kind == "code" and all(line.startswith("#") for line in lines if line.strip()):
        return uncommented(text).strip()
    return "" if text == "..." else text
