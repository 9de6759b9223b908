"""Rewrites code so that the recorder can see each of its operations, and changes nothing else.

    X["age"] = X["age"] / limit(X)

becomes, with a site's name in place of each number,

    hook(1, X)["age"] = hook(2, hook(3, divide)(hook(4, X)["age"], hook(5, limit)(X)))

where the hook gives back its second argument, or something that acts like it. Once a loop has had
its first rounds, its statements run as they were written, and so at full speed.
"""

import ast
from typing import Any, NamedTuple

from pipegrade.runner.worker.statements import copy_of, is_guard
from pipegrade.runner.worker.student_code import MOST_QUOTED_LINES, excerpt

HOOK = "__recorder__"
PASSING = ("value", "return", "decision", "loop", "operand")
"""The kinds of site that only pass a value on: to a name, to a caller, to an `if`, to a `for`, or
to a text or a chain of comparisons."""
# Each as the `operator` module names it.
_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Pow: "pow"},
    **{ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.BitXor: "xor"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.Invert: "invert", ast.USub: "neg"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}


class Site(NamedTuple):
    """One operation in the code."""

    name: str
    """It is the same in every run."""
    kind: str
    """"call", "method", "operator", "item", "attribute", "store", or one of `PASSING`."""
    cell: int | None
    """None in a module."""
    line: int
    excerpt: str
    """The line and the text of its statement."""
    node: ast.AST


SITES: dict[str, Site] = {}


class Rewriter(ast.NodeTransformer):
    def __init__(self, cell: int | None, file: str, lines: list[str], quick: bool = True) -> None:
        """With `quick`, each statement that may repeat also keeps a copy of itself as it was."""
        self._cell, self._lines, self._quick = cell, lines, quick
        self._prefix = file if cell is None else str(cell)
        self._statement = (1, 1)
        self._may_repeat = False

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.stmt):
            return super().visit(node)
        outer = self._statement, self._may_repeat
        plain = copy_of(node) if self._may_repeat and _can_stand_twice(node) else None
        body = getattr(node, "body", None)
        last = max(body[0].lineno - 1, node.lineno) if body else node.end_lineno
        self._statement = (node.lineno, last or node.lineno)
        self._may_repeat |= self._quick and isinstance(node, ast.For | ast.While | ast.FunctionDef)
        rewritten = super().visit(node)
        if plain:
            is_followed = self._hook("statement", node, ast.Constant(False))
            rewritten = ast.copy_location(ast.If(is_followed, [rewritten], [plain]), node)
        self._statement, self._may_repeat = outer
        return rewritten

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = node.func
        if isinstance(function, ast.Attribute):
            node.func = ast.Constant(None)
            self.generic_visit(node)
            function.value = self._hook("method", node, self.visit(function.value))
            node.func = function
        else:
            self.generic_visit(node)
            node.func = self._hook("call", node, node.func)
        return node

    def visit_Subscript(self, node: ast.Subscript | ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            kind = "item" if isinstance(node, ast.Subscript) else "attribute"
        else:
            kind = "store"
        node.value = self._hook(kind, node, node.value)
        return node

    visit_Attribute = visit_Subscript

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return self._operator(node, node.op, [node.left, node.right])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return self._operator(node, node.op, [node.operand])

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) > 1:
            operands = [
                self._hook("operand", each, each) for each in (node.left, *node.comparators)
            ]
            node.left, *node.comparators = operands
            return node
        return self._operator(node, node.ops[0], [node.left, *node.comparators])

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name) or type(node.op) not in _OPERATORS:
            node.value = self._hook("value", node.value, node.value)
            return node
        old = ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)
        new = self._operator(node.target, node.op, [old, node.value], prefix="i")
        return ast.copy_location(ast.Assign([node.target], new), node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        return self._with_hook_on(node, "value", "value")

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        return self._with_hook_on(node, "value", "operand")

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return self._with_hook_on(node, "value", "return")

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return self._with_hook_on(node, "body", "return")

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        return self._with_hook_on(node, "elt", "value")

    visit_GeneratorExp = visit_ListComp

    def visit_If(self, node: ast.If | ast.While | ast.IfExp) -> ast.AST:
        if is_guard(node):
            node.body = [self.visit(each) for each in node.body]  # type: ignore[union-attr]
            return node
        return self._with_hook_on(node, "test", "decision")

    visit_While = visit_IfExp = visit_If

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        return self._with_hook_on(node, "iter", "loop")

    visit_comprehension = visit_For

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        """Libraries read annotations, so they stay as they were written."""
        node.value = node.value and self.visit(node.value)
        return node

    def visit_arg(self, node: ast.AST) -> ast.AST:
        return node

    # A pattern looks like an expression, but takes no call.
    visit_MatchValue = visit_MatchClass = visit_MatchMapping = visit_arg

    def _with_hook_on(self, node: ast.AST, field: str, kind: str) -> ast.AST:
        self.generic_visit(node)
        value = getattr(node, field)
        if value is not None and not isinstance(value, ast.Constant):
            setattr(node, field, self._hook(kind, value, value))
        return node

    def _operator(
        self, node: ast.expr, operator: ast.AST, operands: list[ast.expr], prefix: str = ""
    ) -> ast.expr:
        is_constant = all(isinstance(operand, ast.Constant) for operand in operands)
        is_format = isinstance(getattr(operands[0], "value", None), str)
        if type(operator) not in _OPERATORS or is_constant or is_format:
            return node
        name = ast.Constant(f"__{prefix}{_OPERATORS[type(operator)]}__")
        return ast.copy_location(ast.Call(self._hook("operator", node, name), operands, []), node)

    def _hook(self, kind: str, node: ast.expr | ast.stmt, subject: ast.expr) -> ast.expr:
        span = f"{node.lineno}.{node.col_offset}-{node.end_lineno}.{node.end_col_offset}"
        name = f"{self._prefix}:{span} {kind}"
        first, last = self._statement
        if not first <= node.lineno < first + MOST_QUOTED_LINES:
            first, last = node.lineno, node.end_lineno or node.lineno
        SITES[name] = Site(name, kind, self._cell, first, excerpt(self._lines, first, last), node)
        function, site = ast.Name(HOOK, ast.Load()), ast.Constant(name)
        call = ast.Call(function, [site, subject], [])
        for new in (function, site, call):
            ast.copy_location(new, node)
        if not hasattr(subject, "lineno"):
            ast.copy_location(subject, node)
        return call


def _can_stand_twice(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    only_once = (ast.Global, ast.Nonlocal, ast.FunctionDef, ast.ClassDef)
    return not is_docstring and not any(isinstance(each, only_once) for each in ast.walk(statement))
