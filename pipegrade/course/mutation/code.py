"""One cell of a solution as a syntax tree, and the text edits that make a mutant of it."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from textwrap import shorten

from pipegrade.runner.worker.magics import code_to_read

Located = ast.expr | ast.stmt | ast.keyword
Edit = tuple[int, int, str]
"""The start and the end of the bytes to replace, and their replacement."""


@dataclass
class Change:
    node: Located
    description: str
    edits: list[Edit]
    preamble: str = ""
    """Imports and helpers that the changed code needs."""
    leaks: bool = False
    """The change brings in the test rows, so a test of leakage is the likeliest to catch it."""


class Code:
    def __init__(self, source: str) -> None:
        """Raises SyntaxError if the cell isn't Python, its lines of magics aside."""
        self._bytes = source.encode()
        self._starts = [0, *accumulate(len(line) + 1 for line in self._bytes.split(b"\n"))]
        self._answer_lines = set(_answer_lines(source))
        self.tree = ast.parse(_with_magics_blank(source))
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }

    def answer_nodes(self) -> list[Located]:
        """Return the code that students write themselves, in reading order."""
        nodes = [node for node in ast.walk(self.tree) if isinstance(node, Located)]
        written = [node for node in nodes if node.lineno in self._answer_lines]
        return sorted((node for node in written if not self._is_remark(node)), key=self.span)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def span(self, node: Located) -> tuple[int, int]:
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)

    def line_end(self, node: Located) -> int:
        return self._starts[node.end_lineno or 0] - 1

    def text(self, node: Located) -> str:
        start, end = self.span(node)
        return self._bytes[start:end].decode()

    def operand(self, node: ast.expr) -> str:
        """Return the node's text in a form that can stand anywhere in an expression."""
        if isinstance(node, ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.Constant):
            return self.text(node)
        return f"({self.text(node)})"

    def edit(self, node: Located, text: str) -> Edit:
        return (*self.span(node), text)

    def replace(self, node: Located, text: str, preamble: str = "") -> Change:
        description = f"{label(node)} -> {label(text)}"
        return Change(node, description, [self.edit(node, text)], preamble)

    def remove(self, node: Located, siblings: Sequence[Located]) -> Change:
        """Leave out one argument of a call or one item of a list, with its comma."""
        start, end = self.span(node)
        index = siblings.index(node)
        if index + 1 < len(siblings):
            end = self.span(siblings[index + 1])[0]
        elif index > 0:
            start = self.span(siblings[index - 1])[1]
        else:
            end = len(self._bytes) - len(self._bytes[end:].lstrip(b" ,"))
        return Change(node, f"leave out {label(node)}", [(start, end, "")])

    def apply(self, change: Change) -> str:
        changed = self._bytes
        for start, end, text in sorted(change.edits, reverse=True):
            changed = changed[:start] + text.encode() + changed[end:]
        return changed.decode()

    def location(self, node: Located) -> str:
        """Name the variable or function that the node belongs to, and the columns it treats."""
        outward = [node, *self.ancestors(node)]
        statement = outward[-2]
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            name = statement.name
        else:
            name = re.split(r"\W", ast.unparse(statement))[0]
        for outer in outward[1:]:
            if isinstance(outer, ast.Tuple) and outer.elts and is_column_list(outer.elts[-1]):
                return f"{name}[{ast.literal_eval(outer.elts[-1])[0]}]"
        return name

    def _is_remark(self, node: Located) -> bool:
        """Printing, asserting and raising are no part of an answer's result."""
        for outer in (node, *self.ancestors(node)):
            if isinstance(outer, ast.Assert | ast.Raise | ast.JoinedStr):
                return True
            if isinstance(outer, ast.Expr):
                shows = re.match(r"(print|display|plt)\b", ast.unparse(outer))
                return bool(shows) or not isinstance(outer.value, ast.Call)
        return False


def label(code: ast.AST | str) -> str:
    """Spell code shortly, and the same way however it is laid out or quoted."""
    text = code.replace('"', "'") if isinstance(code, str) else ast.unparse(code)
    if isinstance(code, ast.Tuple) and code.elts and is_column_list(code.elts[-1]):
        text = f"the steps for {ast.unparse(code.elts[-1])}"
    return shorten(text.replace("(", "( "), 64, placeholder=" ...").replace("( ", "(")


def called_name(node: ast.AST | None) -> str:
    """Return the last name of the function that is called, or "" for what is no call."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "attr", None) or getattr(node.func, "id", "")


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def is_column_list(node: ast.AST) -> bool:
    return isinstance(node, ast.List) and bool(node.elts) and all(map(is_text, node.elts))


def _answer_lines(source: str) -> Iterator[int]:
    inside = False
    for number, line in enumerate(source.split("\n"), 1):
        if marker := re.search(r"#\s*(BEGIN|END) SOLUTION", line):
            inside = marker[1] == "BEGIN"
        elif inside or re.search(r"#\s*SOLUTION( NO PROMPT)?\s*$", line):
            yield number


def _with_magics_blank(source: str) -> str:
    """An edit needs its place in the cell's own text, so a line with a magic gets none."""
    unchanged = set(enumerate(code_to_read(source).split("\n")))
    lines = source.split("\n")
    for index, line in enumerate(lines):
        if (index, line) not in unchanged:
            lines[index] = ""
    return "\n".join(lines)
