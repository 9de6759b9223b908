"""Grading a mutant cheaply: one question, the cells that it needs, and up to the first loss."""

import ast
import dataclasses
import json
import re
from typing import Any

from pipegrade.course.build.notebooks import as_bytes
from pipegrade.course.build.outline import QuestionBlock
from pipegrade.course.build.stages import Draft
from pipegrade.course.mutation.mutants import Mutant, words
from pipegrade.lab import Lab

# Otter takes every `test_case` in a file's namespace for a test, so the others are deleted.
# A test that imports pipegrade runs in the judge, as the checks must.
ONE_TEST = """
_cases = [{ordered}]
del {defined}
points = None


@test_case(points=1, hidden=True)
def test_until_the_first_loss(env):
    import pipegrade

    for case in _cases:
        case.call_func(env)
"""


def lab_for(lab: Lab, question: QuestionBlock, short: bool, leaks: bool = False) -> Lab:
    """Return the lab with this question alone, and if `short`, with its tests joined into one."""
    test = lab.tests[question.name]
    functions = {case.function: case for case in question.cases if case.function}
    if short and functions and "pipegrade" in test:
        costly = [
            f for f, case in functions.items() if case.points or question.config.all_or_nothing
        ]
        # A test of leakage runs the notebook again, so it comes last unless it is the likeliest.
        costly.sort(key=lambda function: ("leakage" in ast.unparse(function)) != leaks)
        test += ONE_TEST.format(
            ordered=", ".join(function.name for function in costly),
            defined=", ".join(function.name for function in functions),
        )
    kept = [each for each in lab.manifest.questions if each.name == question.name]
    manifest = lab.manifest.model_copy(update={"questions": kept})
    return dataclasses.replace(lab, manifest=manifest, tests={question.name: test})


def notebook_for(
    draft: Draft, question: QuestionBlock, short: bool, mutant: Mutant | None = None
) -> bytes:
    notebook = json.loads(as_bytes(draft.solution))
    places = [cell.metadata.get("place") for cell in draft.solution.cells]
    own = [cell.metadata.place for cell in question.solution]
    answers = [number for number, place in enumerate(places) if place in own]
    for number in answers:
        if mutant and places[number] == mutant.cell.metadata.place:
            notebook["cells"][number]["source"] = mutant.graded_source
    if short and answers:
        cells = notebook["cells"][: answers[-1] + 1]
        _empty_unneeded(cells, answers, words(draft.lab.tests[question.name]))
        notebook["cells"] = cells
    return json.dumps(notebook).encode()


def _empty_unneeded(cells: list[dict[str, Any]], answers: list[int], needed: set[str]) -> None:
    """Walk back from the answer, and keep each cell that may set a name that is needed later."""
    for number, cell in reversed(list(enumerate(cells))):
        if cell["cell_type"] != "code":
            continue
        source = "".join(cell["source"])
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except SyntaxError:  # a cell with magics
            needed |= words(source)
            continue
        given_by_name = {"load", "split"} & {*cell["metadata"].get("tags", [])}
        if number in answers or given_by_name or needed & _names_set(nodes):
            needed |= {node.id for node in nodes if isinstance(node, ast.Name)}
        else:
            cell["source"] = ""


def _names_set(nodes: list[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(getattr(node, "ctx", None), ast.Store) or _changes_in_place(node):
            names.update(re.findall(r"^\w+", ast.unparse(node)))
    return names


def _changes_in_place(node: ast.AST) -> bool:
    changing = r"\.(fit|set_\w+|append|extend|update|insert|pop|remove|seed)\(|inplace=True"
    return isinstance(node, ast.Expr) and bool(re.search(changing, ast.unparse(node)))
