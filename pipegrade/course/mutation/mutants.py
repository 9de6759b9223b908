"""Making every mutant of a lab's solution."""

import ast
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from nbformat import NotebookNode

from pipegrade.course.build.mistakes import place
from pipegrade.course.build.stages import Draft
from pipegrade.course.mutation.code import Change, Code
from pipegrade.course.mutation.formulas import formula_changes, ignored_parameters
from pipegrade.course.mutation.pipelines import shared_steps, step_changes
from pipegrade.course.mutation.variables import answer_variables, other_rows, reused_answers
from pipegrade.routes.nbgrader import without_markers
from pipegrade.runner.worker.names import words


@dataclass
class Mutant:
    question: str
    name: str
    """It tells what changed and holds no line number, so edits elsewhere leave it as it is."""
    cell: NotebookNode
    """The master's cell."""
    source: str
    change: Change

    @property
    def place(self) -> str:
        return place(self.cell, self.change.node.lineno)

    @property
    def graded_source(self) -> str:
        """The cell as a student would have written it."""
        body = without_markers(self.source).lstrip("\n")
        return f"{self.change.preamble}\n{body}".lstrip("\n")

    def diff(self) -> list[str]:
        before, after = (_lines(source) for source in (self.cell.source, self.source))
        lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
        return [f"{line[0]} {line[1:]}" for line in lines if not line.startswith("@@")]


def make_mutants(draft: Draft) -> list[Mutant]:
    known: set[str] = set()
    for cell in draft.solution.cells:
        if cell.cell_type == "code":
            known |= words(cell.source)
    earlier_answers: list[str] = []
    mutants = []
    for question in draft.outline.questions:
        if not question.cases:
            continue
        tested = words("\n".join(case.cell.source for case in question.cases))
        name_counts: Counter[str] = Counter()
        for cell in question.solution:
            if cell.cell_type != "code" or _syntax(cell.source) is None:
                continue
            code = Code(cell.source)
            answers = answer_variables(code, tested)
            changes = [*_changes(code, known), *reused_answers(code, answers, earlier_answers)]
            for change, source in _each_result_once(code, cell.source, changes):
                name = f"{code.location(change.node)}: {change.description}"
                name_counts[name] += 1
                if name_counts[name] > 1:
                    name += f" ({name_counts[name]})"
                mutants.append(Mutant(question.name, name, cell, source, change))
            earlier_answers += answers
    return mutants


def _each_result_once(
    code: Code, original: str, changes: list[Change]
) -> Iterator[tuple[Change, str]]:
    """Give each change with the source that it makes, if that is valid and new."""
    seen = {_syntax(original)}
    for change in changes:
        source = code.apply(change)
        syntax = _syntax(source)
        if syntax is not None and syntax not in seen:
            seen.add(syntax)
            yield change, source


def _changes(code: Code, known: set[str]) -> Iterator[Change]:
    nodes = code.answer_nodes()
    for node in nodes:
        yield from step_changes(code, node)
        yield from formula_changes(code, node)
    yield from shared_steps(code, nodes)
    yield from ignored_parameters(code, nodes)
    yield from other_rows(code, nodes, known)


def _syntax(source: str) -> str | None:
    try:
        return ast.dump(Code(source).tree)
    except SyntaxError:
        return None


def _lines(source: str) -> list[str]:
    return [re.sub(r"\s*# SOLUTION.*", "", line) for line in source.split("\n")]
