"""Changes to which variables an answer uses: other rows, or one answer in place of another."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from pipegrade.course.mutation.code import Change, Code, Located, called_name

ROW_HELPERS = """\
def all_rows(train, test):
    import numpy, pandas

    return pandas.concat([train, test]) if hasattr(train, "iloc") else numpy.r_[train, test]


def few_rows(train):
    return getattr(train, "iloc", train)[: train.shape[0] // 4]"""


def other_rows(code: Code, nodes: list[Located], known: set[str]) -> Iterator[Change]:
    """`known` are the notebook's variables. Tables are told by names like X_train and X_test."""
    for call, names in _uses(code, nodes, known, "train", "test").items():
        train = names[0].id
        all_rows, few_rows = [], []
        for name in names:
            test = _renamed(name.id, "train", "test")
            all_rows.append(code.edit(name, f"all_rows({name.id}, {test})"))
            few_rows.append(code.edit(name, f"few_rows({name.id})"))
        # Only the fit may change: a result with other rows is too easy to notice.
        if isinstance(call, ast.Call) and called_name(call) == "fit_transform":
            name_end, end = code.span(call.func)[1], code.span(call)[1]
            for edits in (all_rows, few_rows):
                edits.append((name_end - len("_transform"), name_end, ""))
                edits.append((end, end, f".transform({code.text(call.args[0])})"))
        yield Change(names[0], f"all rows for {train}", all_rows, ROW_HELPERS, leaks=True)
        yield Change(names[0], f"a few rows for {train}", few_rows, ROW_HELPERS)
    for names in _uses(code, nodes, known, "test", "train").values():
        edits = [code.edit(name, _renamed(name.id, "test", "train")) for name in names]
        yield Change(names[0], f"the training rows for {names[0].id}", edits)


def answer_variables(code: Code, tested: set[str]) -> dict[str, Located]:
    """Return the last statement that sets each variable whose name the tests mention."""
    found: dict[str, Located] = {}
    for node in code.answer_nodes():
        if not isinstance(node, ast.Assign) or node not in code.tree.body:
            continue
        target = node.targets[0]
        if isinstance(target, ast.Name) and target.id in tested:
            found[target.id] = node
    return found


def reused_answers(code: Code, answers: dict[str, Located], earlier: list[str]) -> Iterator[Change]:
    """Hand in one answer for another whose name has a word in common with it."""
    pairs = []
    for name in answers:
        pairs += [(name, other) for other in _alike(name, list(answers))]
        pairs += [(name, other) for other in _alike(name, earlier)[-1:] if other not in answers]
    for name, other in pairs:
        # After both are set, and before anything is computed from them.
        last = max((answers[each] for each in (name, other) if each in answers), key=code.span)
        end = code.line_end(last)
        yield Change(answers[name], f"reuse {other}", [(end, end, f"\n{name} = {other}")])


def _uses(
    code: Code, nodes: list[Located], known: set[str], word: str, opposite: str
) -> dict[ast.AST, list[ast.Name]]:
    """Group the tables by the call that takes them, so that X and y change together."""
    uses: dict[ast.AST, list[ast.Name]] = defaultdict(list)
    for node in nodes:
        if not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load):
            continue
        other = _renamed(node.id, word, opposite)
        if other != node.id and other in known:
            uses[_user_of(code, node)].append(node)
    return uses


def _user_of(code: Code, name: ast.Name) -> ast.AST:
    """Return the nearest call that has the name among its arguments, or else its statement."""
    for outer in code.ancestors(name):
        if isinstance(outer, ast.stmt):
            return outer
        if isinstance(outer, ast.Call) and name not in ast.walk(outer.func):
            return outer
    return code.tree


def _renamed(name: str, word: str, opposite: str) -> str:
    return re.sub(rf"(?<![a-z]){word}(?![a-z])", opposite, name)


def _alike(name: str, names: list[str]) -> list[str]:
    """Return the other names that begin with the same word, or else those that end with it."""
    others = [other for other in names if other != name]
    first, last = name.split("_")[0], name.split("_")[-1]
    beginning = [other for other in others if other.split("_")[0] == first]
    return beginning or [other for other in others if other.split("_")[-1] == last]
