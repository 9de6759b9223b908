"""Given cells that only show something. They are slow to draw, and can't change a mark."""

import ast
import functools

from pipegrade.judge.handout import read_handout
from pipegrade.runner.run import Cells
from pipegrade.runner.worker.names import (
    Piece,
    always_bound_names,
    bound_in,
    bound_names,
    parse_plain,
    read_before_bound,
    read_names,
    slice_for,
    words,
)

_ANY_NAME = {"globals", "locals", "vars", "eval", "exec"}


def needless(cells: Cells, release: str) -> set[int]:
    """Give the numbers of the cells that the lab tags as illustrations, that the student has left
    as they were, and whose values no later cell reads."""
    illustrations = read_handout(release).illustrations
    candidates, functions = set(), []
    for number, source in cells:
        if source.strip() in illustrations and parse_plain(source):
            candidates.add(number)
        else:
            functions += _functions(source)
    if not candidates:
        return set()

    pieces, may_read_any_name = [], set()
    for number, source in cells:
        reads, binds = _reads_and_binds(source)
        if reads & _ANY_NAME:
            may_read_any_name.add(number)
        # A function reads its global names when it is called, and not where it is defined.
        for function in slice_for(reads, functions, any_order=True):
            reads = reads.union(function.reads)
        if number in candidates:
            pieces.append(Piece(number, reads, bound_in(source), binds))
        else:
            pieces.append(Piece(number, reads, binds=binds, is_always_needed=True))
    needed = {piece.code for piece in slice_for([], pieces)}
    if needed & may_read_any_name:
        return set()
    return candidates - needed


@functools.lru_cache(maxsize=256)
def _reads_and_binds(source: str) -> tuple[frozenset[str], frozenset[str]]:
    """Give the names that the cell takes from earlier cells, and those that it always binds."""
    tree = parse_plain(source)
    if tree is None:  # Any word may be a name, also among a magic's arguments.
        return frozenset(words(source)), frozenset()
    return frozenset(read_before_bound(tree)), frozenset(always_bound_names(tree))


@functools.lru_cache(maxsize=256)
def _functions(source: str) -> list[Piece[ast.stmt]]:
    """Give the statements that hold code which runs later."""
    found = []
    for statement in getattr(parse_plain(source), "body", []):
        if any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in ast.walk(statement)):
            found.append(Piece(statement, read_names(statement), bound_names(statement)))
    return found
