"""Changes to a pipeline's steps: one is left out, two are swapped, or another takes its place."""

import ast
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from pipegrade.course.mutation.code import Change, Code, Located, called_name, is_column_list, label
from pipegrade.runner.worker.names import mentioned_names, own_names

CLASSIFIER = r".*Classifier|Logistic.*|.*SVC|.*NB|.*DiscriminantAnalysis"
REGRESSOR = r".*Regress(or|ion)|Ridge.*|Lasso.*|ElasticNet.*|.*SVR"
# The first pattern that matches a class's name says what stands in for it, within sklearn.
REPLACEMENTS = {
    "KNeighborsClassifier": "linear_model.LogisticRegression()",
    CLASSIFIER: "neighbors.KNeighborsClassifier()",
    "KNeighborsRegressor": "linear_model.Ridge()",
    REGRESSOR: "tree.DecisionTreeRegressor(max_depth=8)",
    "KNNImputer|IterativeImputer": "impute.SimpleImputer()",
    "SimpleImputer": "impute.SimpleImputer(strategy='constant')",
    "StandardScaler": "preprocessing.MaxAbsScaler()",
    ".*Scaler|PowerTransformer|QuantileTransformer": "preprocessing.StandardScaler()",
    "OneHotEncoder|TargetEncoder": (
        "preprocessing.OrdinalEncoder(handle_unknown='use_encoded_value', unknown_value=-1)"
    ),
    "OrdinalEncoder": "preprocessing.OneHotEncoder(handle_unknown='ignore')",
    "TfidfVectorizer": "feature_extraction.text.CountVectorizer()",
    "CountVectorizer": "feature_extraction.text.TfidfVectorizer()",
    ".+KFold|TimeSeriesSplit|Leave.*Out": "model_selection.KFold()",
    ".+ShuffleSplit": "model_selection.ShuffleSplit(1, test_size=0.2, random_state=0)",
}
BY_COLUMNS = ("make_column_transformer", "ColumnTransformer")
SIDE_BY_SIDE = (*BY_COLUMNS, "make_union", "FeatureUnion")


def step_changes(code: Code, node: Located) -> Iterator[Change]:
    yield from _leave_out_or_swap(code, node)
    yield from _other_estimator(code, node)
    if isinstance(node, ast.List) and is_column_list(node) and len(node.elts) > 1:
        yield code.remove(node.elts[0], node.elts)
    if isinstance(node, ast.Tuple) and len(node.elts) > 1:
        yield from _other_steps_for_columns(code, node)


def shared_steps(code: Code, nodes: list[Located]) -> Iterator[Change]:
    """Make a function use the same step objects in every call, where it should make new ones."""
    for function in code.tree.body:
        if not isinstance(function, ast.FunctionDef):
            continue
        local, steps = own_names(function), []
        for node in nodes:
            if not _makes_object(node) or function not in code.ancestors(node):
                continue
            is_step = called_name(code.parents[node]) == "make_pipeline"
            if is_step and local.isdisjoint(mentioned_names(node)):
                steps.append(node)
        if steps:
            last = steps[-1]
            decorated = [code.span(each)[0] - len("@") for each in function.decorator_list]
            start = min([code.span(function)[0], *decorated])
            edits = [(start, start, f"shared = {code.text(last)}\n"), code.edit(last, "shared")]
            yield Change(last, f"every call shares one {label(last)}", edits)


def _leave_out_or_swap(code: Code, node: Located) -> Iterator[Change]:
    if isinstance(node, ast.List):
        items, owner = node.elts, called_name(code.parents[node])
        siblings: list[Located] = [*items]
    elif isinstance(node, ast.Call) and _takes_steps(code, node):
        items, owner = node.args, called_name(node)
        siblings = sorted([*node.args, *node.keywords], key=code.span)
    else:
        return
    is_pipeline = owner in (*SIDE_BY_SIDE, "make_pipeline", "Pipeline")
    steps = []
    for item in items:
        if _is_model(item):
            continue  # Without its model a pipeline can't predict, which any test notices.
        if is_pipeline or _is_step(code, item):
            steps.append(item)
    would_be_empty = is_pipeline and len(items) <= 1
    if not would_be_empty:
        for step in steps:
            yield code.remove(step, siblings)
    if owner not in SIDE_BY_SIDE:
        for first, second in pairwise(steps):
            edits = [code.edit(first, code.text(second)), code.edit(second, code.text(first))]
            yield Change(first, f"swap {label(first)} and {label(second)}", edits)


def _other_estimator(code: Code, node: Located) -> Iterator[Change]:
    name = called_name(node)
    for pattern, replacement in REPLACEMENTS.items():
        if _makes_object(node) and re.fullmatch(pattern, name):
            path, _, arguments = replacement.partition("(")
            module, _, other = path.rpartition(".")
            call = f"{other}({arguments}"
            description = f"{name} -> {call if other == name else other}"
            preamble = f"from sklearn.{module} import {other}"
            yield Change(node, description, [code.edit(node, call)], preamble)
            return


def _other_steps_for_columns(code: Code, entry: ast.Tuple) -> Iterator[Change]:
    """If the tuple is a column transformer's `(steps, columns)`, treat those columns otherwise."""
    owners = {called_name(outer) for outer in islice(code.ancestors(entry), 2)}
    if owners.isdisjoint(BY_COLUMNS):
        return
    steps = entry.elts[-2]
    is_word = isinstance(steps, ast.Constant)  # "passthrough" or "drop"
    call = next(outer for outer in code.ancestors(entry) if isinstance(outer, ast.Call))
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    if "remainder" in options:
        yield code.replace(steps, code.text(options["remainder"]))
    elif is_word:
        filling = "from sklearn.impute import SimpleImputer"
        yield code.replace(steps, "SimpleImputer(strategy='most_frequent')", filling)
        scaling = "from sklearn.preprocessing import StandardScaler"
        yield code.replace(steps, "StandardScaler()", scaling)
    if not is_word:
        yield Change(steps, "pass the columns through", [code.edit(steps, "'passthrough'")])


def _takes_steps(code: Code, call: ast.Call) -> bool:
    """Whether the function takes any number of arguments, so that one can be left out."""
    own = (node for node in code.tree.body if isinstance(node, ast.FunctionDef))
    takers = [function.name for function in own if function.args.vararg]
    return called_name(call) in (*takers, "make_pipeline", "make_union", "make_column_transformer")


def _is_step(code: Code, item: ast.expr) -> bool:
    """Whether the item makes an estimator, or names a variable of this cell that holds one."""
    parts: list[ast.AST] = [item]
    for statement in ast.walk(code.tree):
        if isinstance(statement, ast.Assign) and label(statement.targets[0]) == label(item):
            parts.append(statement.value)
    return any(_makes_object(node) for part in parts for node in ast.walk(part))


def _is_model(step: ast.expr) -> bool:
    if isinstance(step, ast.Tuple) and step.elts:
        step = step.elts[-1]
    return bool(re.fullmatch(f"{CLASSIFIER}|{REGRESSOR}", called_name(step)))


def _makes_object(node: ast.AST) -> bool:
    return called_name(node)[:1].isupper()
