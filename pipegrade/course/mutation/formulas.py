"""Changes to plain code: a constant, an argument, an operator, a function or a statement."""

import ast
from collections.abc import Iterator

from pipegrade.course.mutation.code import Change, Code, Located, called_name, label

# These arguments change the speed, the random draws or the type of a result, and not its meaning.
NEUTRAL_ARGUMENTS = {
    *("random_state", "seed", "n_jobs", "verbose", "max_iter", "copy", "dtype", "encode"),
    *("sparse_output", "sparse_threshold", "feature_names_out", "verbose_feature_names_out"),
}
# Leaving out one of these calls still gives a result of the same shape.
OPTIONAL_CALLS = {
    *("fit", "fillna", "dropna", "drop_duplicates", "clip", "replace", "copy", "clone", "round"),
    *("abs", "sqrt", "log", "log1p", "exp", "expm1", "strip", "lower", "sorted", "sort_values"),
}
MATH_MODULES = {"np", "numpy", "math"}
OTHER_NAMES = {
    "mean": "median",
    "median": "mean",
    "var": "std",
    "std": "var",
    "min": "max",
    "max": "min",
    "iloc": "loc",
    "log": "sqrt",
    "log1p": "sqrt",
    "transform": "fit_transform",
}
OTHER_OPTIONS = {
    "quantile": "uniform",
    "uniform": "quantile",
    "yeo-johnson": "box-cox",
    "infrequent_if_exist": "ignore",
    "first": "if_binary",
}
OTHER_OPERATORS = {
    ast.Add: "-",
    ast.Sub: "+",
    ast.Mult: "/",
    ast.Div: "*",
    ast.Eq: "!=",
    ast.NotEq: "==",
    ast.Lt: ">",
    ast.LtE: ">",
    ast.Gt: "<",
    ast.GtE: "<",
}


def formula_changes(code: Code, node: Located) -> Iterator[Change]:
    for outer in (node, *code.ancestors(node)):
        if isinstance(outer, ast.keyword) and outer.arg in NEUTRAL_ARGUMENTS:
            return
    parent = code.parents[node]
    match node:
        case ast.Constant():
            yield from _other_constant(code, node)
        case ast.keyword() if isinstance(parent, ast.Call):
            yield code.remove(node, sorted([*parent.args, *parent.keywords], key=code.span))
        case ast.Attribute(attr=name) if name in OTHER_NAMES:
            end = code.span(node)[1]
            edit = (end - len(name), end, OTHER_NAMES[name])
            yield Change(node, f"{label(node)} -> .{OTHER_NAMES[name]}", [edit])
        case ast.Call():
            yield from _leave_out_call(code, node)
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            other = OTHER_OPERATORS.get(type(operator))
            if other is None:
                return
            edit = code.edit(node, f"({code.operand(left)} {other} {code.operand(right)})")
            yield Change(node, f"{label(node)} with {other}", [edit])
            if isinstance(node, ast.BinOp):
                edit = code.edit(node, code.operand(left))
                yield Change(node, f"leave out {label(right)}", [edit])
        case ast.UnaryOp(ast.USub(), ast.Name() | ast.Call() as operand):
            yield code.replace(node, code.operand(operand))
        case ast.IfExp(orelse=otherwise):
            yield Change(
                node, f"leave out if {label(node.test)}", [code.edit(node, code.operand(otherwise))]
            )
        case ast.Expr() | ast.AugAssign() | ast.Assign(targets=[ast.Subscript()]) | ast.If():
            yield Change(node, f"leave out {label(node)}", [code.edit(node, "pass")])


def ignored_parameters(code: Code, nodes: list[Located]) -> Iterator[Change]:
    """Make a function use the value that the solution calls it with, whatever it is given."""
    functions = {node.name: node for node in code.tree.body if isinstance(node, ast.FunctionDef)}
    done = set()
    for call in ast.walk(code.tree):
        if not isinstance(call, ast.Call) or called_name(call) not in functions:
            continue
        function = functions[called_name(call)]
        for name, value in _arguments(call, function).items():
            if not isinstance(value, ast.Constant) or (function, name) in done:
                continue
            uses = _uses_in(function, name, code, nodes)
            if uses:
                done.add((function, name))
                edits = [code.edit(use, code.text(value)) for use in uses]
                yield Change(uses[0], f"{name} is always {label(value)}", edits)


def _other_constant(code: Code, node: ast.Constant) -> Iterator[Change]:
    value, parent = node.value, code.parents[node]
    other: object
    if isinstance(value, bool):
        other = not value
    elif isinstance(value, int):
        other = max(value + 1, 2 * value)
    elif isinstance(value, float):
        other = value / 2 or 1.0
    elif isinstance(value, str) and value in OTHER_OPTIONS:
        other = OTHER_OPTIONS[value]
    elif isinstance(value, str) and isinstance(parent, ast.Return | ast.IfExp | ast.Compare):
        other = f"not {value}"
    else:
        return
    # `0 -> 1` alone would not say which 0 is meant.
    context = label(parent) if isinstance(parent, ast.expr | ast.keyword) else label(node)
    yield Change(node, f"{context} with {other!r} for {value!r}", [code.edit(node, repr(other))])


def _leave_out_call(code: Code, call: ast.Call) -> Iterator[Change]:
    name, parent = called_name(call), code.parents[call]
    if name in ("mean", "median", "mode") and isinstance(parent, ast.Call | ast.keyword):
        yield code.replace(call, "0")
    if name not in OPTIONAL_CALLS or isinstance(parent, ast.Expr):
        return
    if isinstance(call.func, ast.Attribute) and label(call.func.value) not in MATH_MODULES:
        inner = call.func.value
    elif call.args:
        inner = call.args[0]
    else:
        return
    yield Change(call, f"leave out {name}()", [code.edit(call, code.operand(inner))])


def _arguments(call: ast.Call, function: ast.FunctionDef) -> dict[str, ast.expr]:
    """Give the value that the call passes for each parameter."""
    given = {}
    for parameter, value in zip(function.args.args, call.args, strict=False):
        given[parameter.arg] = value
    for keyword in call.keywords:
        if keyword.arg:
            given[keyword.arg] = keyword.value
    return given


def _uses_in(
    function: ast.FunctionDef, name: str, code: Code, nodes: list[Located]
) -> list[ast.Name]:
    uses = []
    for node in nodes:
        if isinstance(node, ast.Name) and node.id == name and function in code.ancestors(node):
            uses.append(node)
    return uses
