"""What people call each question: the heading that it stands under in the handout."""

import re
from collections import Counter

from nbformat import NotebookNode

from pipegrade.course.build.outline import Outline
from pipegrade.course.build.question_blocks import QuestionBlock

_FENCED = re.compile(r"(?ms)^```.*?^```")
_HEADING = re.compile(r"(?m)^(#{2,6}) +(.+)")
_BOLD_OPENING = re.compile(r"\s*\*\*(.+?)\.?\*\*")
# As in `(5 minutes)` or `(3 points)`.
_AMOUNT = re.compile(r"\s*\(\d[^()]*\)\s*$")


def question_titles(outline: Outline) -> dict[str, str]:
    """A question without a heading gets no title, and those that share one get their names too."""
    titles = {question.name: _plain(_heading_of(question)) for question in outline.questions}
    counts = Counter(titles.values())
    for name, title in titles.items():
        if title and counts[title] > 1:
            titles[name] = f"{title} ({name})"
    return titles


def _heading_of(question: QuestionBlock) -> str:
    own = _text_of(question.text)
    if heading := _HEADING.search(own):
        return heading[2]
    if question.config.manual and (opening := _BOLD_OPENING.match(own)):
        return opening[1]
    # A lower heading names an aside, such as a simulation, and not the part of the lab.
    headings = _HEADING.findall(_text_of(question.lead_in))
    if not headings:
        return ""
    _, text = min(reversed(headings), key=lambda heading: len(heading[0]))
    return str(text)


def _text_of(cells: list[NotebookNode]) -> str:
    return _FENCED.sub("", "\n\n".join(cell.source for cell in cells))


def _plain(heading: str) -> str:
    return _AMOUNT.sub("", re.sub(r"[`*]", "", heading)).strip()
