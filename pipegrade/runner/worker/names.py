"""Which names code reads and writes, and which code some names depend on.

It is here because the worker needs it too.
"""

import ast
import functools
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import Generic, TypeVar

from pipegrade.runner.worker.magics import code_to_read, parse_cell

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_ALWAYS_BINDING = (ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_LONGEST_CELL = 50_000
_DEEPEST_CELL = 100
# These two are for text that doesn't parse.
_ASSIGNMENT = re.compile(r"^[ \t]*([\w, \t]{1,200})=(?!=)", re.MULTILINE)
_DEFINITION = re.compile(r"(?:def|class) +(\w+)|([\w, ()]++)(?::[^=]*+)?=(?!=) *+(\.\.\.)?")

Code = TypeVar("Code")


@dataclass(frozen=True)
class Piece(Generic[Code]):
    """A statement or a cell, as `slice_for` sees it."""

    code: Code
    """Whatever the caller knows it by."""
    reads: AbstractSet[str]
    writes: AbstractSet[str] = frozenset()
    """The names whose values it may change."""
    binds: AbstractSet[str] = frozenset()
    """The names that it surely gives new values, whatever they held before."""
    is_always_needed: bool = False


def slice_for(
    names: Iterable[str], pieces: Sequence[Piece[Code]], any_order: bool = False
) -> list[Piece[Code]]:
    """Give the pieces that the last values of these names depend on, in their own order.

    With `any_order`, a piece may also depend on a later one, as a module's functions do.
    """
    wanted, needed = set(names), set[int]()
    while True:
        found_before = len(needed)
        for index, piece in reversed(list(enumerate(pieces))):
            if piece.is_always_needed or not wanted.isdisjoint(piece.writes):
                needed.add(index)
                wanted.difference_update(piece.binds)
                wanted.update(piece.reads)
        if not any_order or len(needed) == found_before:
            return [pieces[index] for index in sorted(needed)]


def identities_in(namespace: Mapping[str, object]) -> dict[str, int]:
    return {name: id(value) for name, value in namespace.items()}


def bound_since(identities: dict[str, int], namespace: Mapping[str, object]) -> list[str]:
    """Give the names that hold another object by now, whichever code has bound them."""
    names = []
    for name, value in namespace.items():
        if isinstance(name, str) and identities.get(name) != id(value):
            names.append(name)
    return names


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Walk the code, but not into functions, classes and comprehensions."""
    yield node
    if not isinstance(node, SCOPES + _COMPREHENSIONS):
        for child in ast.iter_child_nodes(node):
            yield from own_nodes(child)


def bound_names(code: ast.AST) -> set[str]:
    """Give the names that the code assigns, imports or defines in its own scope."""
    names = set()
    for node in own_nodes(code):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return names


def always_bound_names(cell: ast.Module) -> set[str]:
    """Give the names that a cell binds whichever way its branches and loops go."""
    names = set()
    for statement in cell.body:
        if isinstance(statement, _ALWAYS_BINDING):
            names |= bound_names(statement)
    return names


def read_names(code: ast.AST) -> set[str]:
    """Give the names that the code takes from outside, without its functions' own variables."""
    if isinstance(code, ast.Name):
        return set() if isinstance(code.ctx, ast.Store) else {code.id}
    children = list(ast.iter_child_nodes(code))
    names = set().union(*map(read_names, children))
    if isinstance(code, ast.AugAssign) and isinstance(code.target, ast.Name):
        names.add(code.target.id)
    if isinstance(code, SCOPES + _COMPREHENSIONS) and not isinstance(code, ast.ClassDef):
        arguments = getattr(code, "args", ast.Pass())
        local = {node.arg for node in ast.walk(arguments) if isinstance(node, ast.arg)}
        names -= local.union(*map(bound_names, children))
        names |= read_names(arguments)
    return names


def read_before_bound(code: ast.AST) -> set[str]:
    """Give the names that the code reads before it has surely bound them itself."""
    if not isinstance(code, ast.Module | ast.For | ast.With):
        return read_names(code)
    parts = list(ast.iter_child_nodes(code))
    if isinstance(code, ast.For):
        parts[:2] = code.iter, code.target
    reads, binds = set[str](), set[str]()
    for part in parts:
        reads |= read_before_bound(part) - binds
        if isinstance(part, (*_ALWAYS_BINDING, ast.expr, ast.withitem)):
            binds |= bound_names(part)
    return reads


def mentioned_names(code: ast.AST) -> set[str]:
    """Give every variable that the code reads or assigns, in any scope."""
    return {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}


def own_names(function: ast.FunctionDef) -> set[str]:
    """Give the arguments and the variables of a function, and of the scopes inside it."""
    names = set()
    for node in ast.walk(function):
        match node:
            case ast.arg(name) | ast.Name(name, ast.Store()):
                names.add(name)
    return names


def changed_names(statement: ast.stmt) -> set[str]:
    """Give the names that the statement binds, assigns into, changes in place or fits."""
    names = bound_names(statement) | changed_in_place(own_nodes(statement))
    for node in own_nodes(statement):
        if isinstance(node, ast.Attribute) and node.attr.startswith("fit"):
            names |= read_names(node.value)
    return names


def changed_in_place(nodes: Iterable[ast.AST]) -> set[str]:
    """Give the names that these nodes assign into, or change by a call with `inplace`."""
    names = set()
    for changed in _changed_objects(nodes):
        names |= _root_of(changed)
    return names


def changed_through_a_chain(statement: ast.stmt) -> set[str]:
    """Give the names of which the statement changes a part of a part, as in `a[b][c] = 0`."""
    names = set()
    for changed in _changed_objects(own_nodes(statement)):
        if isinstance(changed, ast.Attribute) and changed.attr in ("loc", "iloc", "at", "iat"):
            changed = changed.value
        if isinstance(changed, ast.Subscript | ast.Attribute):
            names |= _root_of(changed)
    return names


def receiver_names(statement: ast.Expr) -> set[str]:
    """Give `values` for `values.append(value)`."""
    return set(re.findall(r"^(\w+)\.", ast.unparse(statement)))


def _changed_objects(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                yield node.value
            case ast.Call(func=ast.Attribute(value=receiver), keywords=keywords):
                if any(keyword.arg == "inplace" for keyword in keywords):
                    yield receiver


def _root_of(node: ast.expr) -> set[str]:
    """Give `table` for `table.loc[rows]`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


@functools.lru_cache(maxsize=256)
def parse_plain(source: str) -> ast.Module | None:
    """Give None for a cell that has a magic or a syntax error, or is too long or deep to walk."""
    if len(source) >= _LONGEST_CELL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        return tree if _depth(tree) < _DEEPEST_CELL else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _depth(node: ast.AST) -> int:
    return 1 + max(map(_depth, ast.iter_child_nodes(node)), default=0)


@functools.lru_cache(maxsize=256)
def bound_in(source: str) -> frozenset[str]:
    """Give the names that a cell binds, or that it seems to bind if it can't be parsed."""
    tree = parse_plain(source)
    if tree is None and len(source) < _LONGEST_CELL:
        tree = parse_plain(code_to_read(source))
    if tree is None:
        return frozenset(words(" ".join(_ASSIGNMENT.findall(source))))
    return frozenset(bound_names(tree))


def assignment_to(name: str, source: str) -> tuple[int, int] | None:
    """Give the first and the last line of the last statement that assigns or defines the name."""
    try:
        module = parse_cell(source)
    except SyntaxError:
        return None
    found = None
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            lines = node.lineno, node.lineno
        elif isinstance(node, ast.stmt) and not hasattr(node, "body") and name in bound_names(node):
            lines = node.lineno, node.end_lineno or node.lineno
        else:
            continue
        found = max(found or lines, lines)
    return found


def defined_names(lines: Iterable[str], *, blanks_count: bool) -> set[str]:
    """Find the names that unindented lines define, even among prose. A blank is `name = ...`."""
    names = set()
    for line in lines:
        if line.startswith((" ", "\t")):
            continue
        if found := _DEFINITION.match(line):
            function, targets, blank = found.groups()
            if blanks_count or not blank:
                names |= words(function or targets)
    return names


def words(text: str) -> set[str]:
    """Give all that could be a name, also in strings and comments."""
    return set(re.findall(r"\w+", text))
