"""How much a notebook resembles the lab, and how much work has gone into it."""

import re
from dataclasses import dataclass
from typing import Literal

from pipegrade.audit_question import AUDIT_QUESTION
from pipegrade.intake.notebook_file import Notebook, parse_notebook
from pipegrade.lab import Lab
from pipegrade.runner.worker.names import defined_names, words
from pipegrade.submission import Cell
from pipegrade.text import printable

Resemblance = Literal["this lab", "unclear", "other"]
ANSWER_TAG = "otter_answer_cell"
CHECKED = re.compile(r"""grader\.check\( *["']([^"'\n]+)""")
OPENED_AS = re.compile(r"""(?:otter\.Notebook\(|_notebook =) *["']([^"'\n]{1,100})\.ipynb""")
# Code that may define names which its own text doesn't show.
INDIRECT = re.compile(r"import \*|%run|'run'|\bexec\(|globals\(\)")
MOST_OWN_PROSE = 30
LEFT_BLANK = {"...", "pass", "raise NotImplementedError()"}


@dataclass(frozen=True)
class Likeness:
    verdict: Resemblance
    answered: int
    """How many of the names that the lab asks for are given a value."""
    work: tuple[str, ...]
    """The lines of code that the release doesn't have."""
    own_text: int
    """How many characters of any kind it has that the release doesn't."""


class Release:
    """This holds the notebook as it was handed out, to compare submissions with."""

    def __init__(self, lab: Lab) -> None:
        self.name = lab.name
        self.questions = {question.name for question in lab.manifest.questions}
        notebook = parse_notebook(f"{lab.name}.ipynb", lab.release)
        self.cells = notebook.cells
        self.given_code = {*_code_lines(notebook), *LEFT_BLANK}
        self.lines = set(plain_lines(self.cells))
        self.prose: set[str] = set()
        self.code_tags: set[str] = set()
        for cell in self.cells:
            if cell.kind == "code":
                self.code_tags.update(cell.tags)
            else:
                self.prose.update(plain_lines([cell]))
        self.long_lines = {line for line in self.lines if len(line) >= 20}
        answer_code = "\n".join(cell.source for cell in self.cells if self._is_answer(cell))
        assigned = defined_names(answer_code.splitlines(), blanks_count=True)
        self.asked: list[set[str]] = []
        """For each question, the names that its answer must define."""
        for name, test in lab.tests.items():
            if name != AUDIT_QUESTION:
                self.asked.append(assigned & words(test))
        self.names: set[str] = set().union(*self.asked)

    def _is_answer(self, cell: Cell) -> bool:
        tagged = not {ANSWER_TAG, *self.questions}.isdisjoint(cell.tags)
        # The set-up cell holds the author's helpers, in which three dots are no blank.
        has_blank = "..." in cell.source and "otter.Notebook(" not in cell.source
        return cell.kind == "code" and (tagged or has_blank)

    def compare(self, notebook: Notebook) -> Likeness:
        code_lines = _code_lines(notebook)
        work = tuple(line for line in code_lines if line not in self.given_code)
        answered = len(self.names & defined_names(work, blanks_count=False))
        lines = set(plain_lines(notebook.cells))
        verdict = self._verdict(notebook, lines, used=self.names & words("\n".join(code_lines)))
        return Likeness(verdict, answered, work, sum(map(len, lines - self.lines)))

    def _verdict(self, notebook: Notebook, lines: set[str], used: set[str]) -> Resemblance:
        """`lines` are the notebook's own, and `used` the lab's names that its code mentions."""
        checked = set(CHECKED.findall(notebook.code))
        if not self.cells:  # A zip of stock otter has no handout to compare with.
            return self._verdict_by_checks(checked)

        has_most_names = len(used) * 2 > len(self.names)
        has_most_text = len(self.long_lines & lines) * 2 > len(self.long_lines)
        # Labs of one course may share their set-up and most of their text, but not also the names.
        names_agree = has_most_names or not self.names
        if has_most_text and names_agree:
            return "this lab"

        answers_a_question = has_most_names or self._longest_answer(used) > 1
        if self._claims_to_be_another(notebook, checked):
            if answers_a_question:
                return "unclear"
            return "other"
        if answers_a_question or has_most_text:
            return "this lab"
        if self._may_be_an_attempt(notebook, used, checked):
            return "unclear"
        return "other"

    def _verdict_by_checks(self, checked: set[str]) -> Resemblance:
        if checked and checked.isdisjoint(self.questions):
            return "unclear"
        return "this lab"

    def _longest_answer(self, used: set[str]) -> int:
        """Count the names of the largest question whose names are all used."""
        return max((len(names) for names in self.asked if names <= used), default=0)

    def _may_be_an_attempt(self, notebook: Notebook, used: set[str], checked: set[str]) -> bool:
        if self._longest_answer(used) or notebook.assignment:
            return True
        if not all(self.asked):  # A question that asks for no name leaves no trace.
            return True
        has_a_trace = bool(used or checked or INDIRECT.search(notebook.code))
        # Pages of other prose around a shared name or a q1 are another lab's, not an attempt.
        return has_a_trace and not self._has_other_prose(notebook)

    def _claims_to_be_another(self, notebook: Notebook, checked: set[str]) -> bool:
        if notebook.assignment not in ("", self.name):
            return True
        return len(checked - self.questions) > len(checked & self.questions)

    def _has_other_prose(self, notebook: Notebook) -> bool:
        prose = plain_lines([cell for cell in notebook.cells if cell.kind == "markdown"])
        return len(set(prose) - self.lines) > MOST_OWN_PROSE

    def other_name(self, notebook: Notebook) -> str:
        """Find the name by which a notebook of another lab calls itself, if it has one."""
        headings = (
            line.lstrip("# ")
            for cell in notebook.cells
            if cell.kind == "markdown"
            for line in cell.source.splitlines()
            if line.startswith("# ")
        )
        names = [notebook.assignment, *OPENED_AS.findall(notebook.code), next(headings, "")]
        name = next((name for name in names if name not in ("", self.name)), "")
        return printable(name[:100]).replace("`", "'")


def plain(line: str) -> str:
    """Reduce a line to what is the same in a notebook and in any export of it."""
    return " ".join(line.lstrip("# \t").split())


def plain_lines(cells: list[Cell]) -> list[str]:
    return [text for cell in cells for line in cell.source.splitlines() if (text := plain(line))]


def _code_lines(notebook: Notebook) -> list[str]:
    lines = (line.strip() for line in notebook.code.splitlines())
    return [line for line in lines if line and not line.startswith("#")]
