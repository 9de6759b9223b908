"""The cells of a notebook that answer a question, and which written answers are equal."""

import re
from collections import Counter
from collections.abc import Hashable

from pipegrade.lab import Question
from pipegrade.marks.autograded import NO_ANSWER
from pipegrade.marks.classes import ClassGrades
from pipegrade.marks.folder import student_folder
from pipegrade.reports.notebook import NotebookCell, read_notebook

_CHECK = re.compile(r"""\w\.check\(\s*(?:question *= *)?["']([^"']+)["']""")


class AnswerFinder:
    def __init__(self, grades: ClassGrades) -> None:
        self._out = grades.out
        self.sameness: dict[tuple[str, str], Hashable] = {}
        """By submission and written question, a value that equal answers share."""
        for question in grades.roster.lab.questions:
            texts = {
                submission: verdict.marked[question.name].text
                for submission, verdict in grades.verdicts.items()
                if question.manual and question.name in verdict.marked
            }
            self._compare(question.name, texts)

    def notebook(self, submission: str) -> list[NotebookCell]:
        return read_notebook(student_folder(self._out, submission))

    def _compare(self, question: str, texts: dict[str, str]) -> None:
        """Text is equal whatever its spacing. Code must be the same, and show the same."""
        words = {submission: " ".join(text.split()) for submission, text in texts.items()}
        counts = Counter(words.values())
        is_prose = {NO_ANSWER}
        for submission, text in words.items():
            cells = []
            if counts[text] > 1 and text not in is_prose:
                cells = code_of_written(self.notebook(submission), texts[submission])
                if not cells:
                    is_prose.add(text)
            shown = hash(tuple((cell.source.strip(), cell.outputs) for cell in cells))
            self.sameness[submission, question] = text, shown


def code_of_written(cells: list[NotebookCell], answer: str) -> list[NotebookCell]:
    """Find the code cells from which a written answer's paragraphs were taken."""
    lines_of = {cell.number: _code_lines(cell.source) for cell in cells if cell.kind == "code"}
    paragraphs = sorted(re.split(r"\n\s*\n", answer), key=len, reverse=True)
    found: list[int] = []
    for lines in filter(None, map(_code_lines, paragraphs)):
        fitting = [number for number, own in lines_of.items() if lines <= own]
        if not fitting:
            continue
        if not found:
            found.append(fitting[-1])
            continue
        # A line such as `plt.show()` is in many cells: take the nearest to the longest part.
        found.append(min(fitting, key=lambda number: abs(number - found[0])))
    return [cell for cell in cells if cell.number in found]


def prose_of_written(answer: str, code: list[NotebookCell]) -> str:
    """Leave out of a written answer the paragraphs that its code cells show."""
    shown = {line for cell in code for line in _code_lines(cell.source)}
    paragraphs = re.split(r"\n\s*\n", answer)
    return "\n\n".join(text for text in paragraphs if not (code and _code_lines(text) <= shown))


def code_of_autograded(cells: list[NotebookCell], question: Question) -> list[NotebookCell]:
    """Find the code from the question's tagged cell, or else the check before, up to its check."""
    code = [cell for cell in cells if cell.kind == "code"]
    tagged, own_checks, other_checks = [], [], []
    for at, cell in enumerate(code):
        checked = set(_CHECK.findall(cell.source))
        if question.name in cell.tags:
            tagged.append(at)
        if question.name in checked:
            own_checks.append(at)
        elif checked:
            other_checks.append(at)
    end = max(own_checks or tagged, default=len(code))
    start = 0
    if tagged and tagged[0] <= end:
        start = tagged[0]
    elif own_checks:
        start = max((at + 1 for at in other_checks if at < end), default=0)
    return code[start : end + 1]


def _code_lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()} - {""}
