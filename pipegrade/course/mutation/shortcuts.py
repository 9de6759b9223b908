"""Grading a mutant cheaply: one question, the cells that it needs, and up to the first loss."""

import ast
import dataclasses
import json
import re
from typing import Any

from pipegrade.course.build.notebooks import as_bytes
from pipegrade.course.build.question_blocks import QuestionBlock
from pipegrade.course.build.stages import Draft
from pipegrade.course.mutation.mutants import Mutant
from pipegrade.lab import Lab
from pipegrade.runner.worker.names import (
    Piece,
    bound_names,
    changed_in_place,
    mentioned_names,
    parse_plain,
    receiver_names,
    slice_for,
    words,
)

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
_CHANGING_CALL = re.compile(r"\.(fit|set_\w+|append|extend|update|insert|pop|remove|seed)\(")


def lab_for(lab: Lab, question: QuestionBlock, short: bool, leaks: bool = False) -> Lab:
    """Return the lab with this question alone, and if `short`, with its tests joined into one."""
    test = lab.tests[question.name]
    if short and "pipegrade" in test:
        test += _joined_tests(question, leaks)
    kept = [each for each in lab.manifest.questions if each.name == question.name]
    manifest = lab.manifest.model_copy(update={"questions": kept})
    return dataclasses.replace(lab, manifest=manifest, tests={question.name: test})


def _joined_tests(question: QuestionBlock, leaks: bool) -> str:
    """Give the code that replaces the question's test functions with one that calls them."""
    defined, costly = [], []
    for case in question.cases:
        if case.function is None:
            continue
        defined.append(case.function.name)
        if case.points or question.config.all_or_nothing:
            costly.append(case.function)
    if not defined:
        return ""
    # A test of leakage runs the notebook again, so it comes last unless it is the likeliest.
    costly.sort(key=lambda function: ("leakage" in ast.unparse(function)) != leaks)
    ordered = [function.name for function in costly]
    return ONE_TEST.format(ordered=", ".join(ordered), defined=", ".join(defined))


def notebook_for(
    draft: Draft, question: QuestionBlock, short: bool, mutant: Mutant | None = None
) -> bytes:
    """Return the solution with the mutant's change, and if `short`, with only the needed cells."""
    notebook = json.loads(as_bytes(draft.solution))
    own_places = [cell.metadata.place for cell in question.solution]
    answers = []
    for number, cell in enumerate(draft.solution.cells):
        place = cell.metadata.get("place")
        if place not in own_places:
            continue
        answers.append(number)
        if mutant and place == mutant.cell.metadata.place:
            notebook["cells"][number]["source"] = mutant.graded_source
    if short and answers:
        cells = notebook["cells"][: answers[-1] + 1]
        _empty_unneeded(cells, answers, words(draft.lab.tests[question.name]))
        notebook["cells"] = cells
    return json.dumps(notebook).encode()


def _empty_unneeded(cells: list[dict[str, Any]], answers: list[int], needed: set[str]) -> None:
    """Keep the answer, and each cell that may set a name that is needed later."""
    pieces = []
    for number, cell in enumerate(cells):
        if cell["cell_type"] != "code":
            continue
        source = "".join(cell["source"])
        tree = parse_plain(source)
        if tree is None:  # a cell with magics
            pieces.append(Piece(number, words(source), is_always_needed=True))
            continue
        is_given = not {"load", "split"}.isdisjoint(cell["metadata"].get("tags", []))
        is_kept = is_given or number in answers
        reads, writes = mentioned_names(tree), _names_set(tree)
        pieces.append(Piece(number, reads, writes, is_always_needed=is_kept))
    kept = {piece.code for piece in slice_for(needed, pieces)}
    for piece in pieces:
        if piece.code not in kept:
            cells[piece.code]["source"] = ""


def _names_set(tree: ast.Module) -> set[str]:
    """Also give what the cell's functions set, since any later cell may call them."""
    names = changed_in_place(ast.walk(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt):
            names |= bound_names(node)
        if isinstance(node, ast.Expr) and _CHANGING_CALL.search(ast.unparse(node)):
            names |= receiver_names(node)
    return names
