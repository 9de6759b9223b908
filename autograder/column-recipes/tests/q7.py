from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 4

import numpy as np

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Name", "Sex", "Age", "SibSp", "Parch", "Ticket", "Fare", "Cabin", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Sex", "Embarked"]


@test_case(points=0, hidden=False,
    success_message="After you hand in, hidden tests also check the order of the steps for Fare, that all four numbers are scaled, how each recipe encodes its levels, and that nothing is learned from test rows.")
def test_q7_quick(env):
    """Each recipe takes new rows, and treats the numbers as its model needs"""
    import contextlib

    import warnings

    import numpy as np

    import pandas as pd

    def report(*checks):
    	found = []
    	for check in checks:
    		with warnings.catch_warnings():
    			warnings.simplefilter("ignore")
    			try:
    				for message in check:
    					found.append(message)
    			except Exception as error:
    				found.append(error_text(error))
    	assert not found, "- " + "\n- ".join(dict.fromkeys(found))

    def error_text(error):
    	line = str(error).strip().split("\n")[0]
    	return line if type(error) is AssertionError else f"{type(error).__name__}: {line}"

    def defined(env, name):
    	assert env.get(name, Ellipsis) is not Ellipsis, f"Define {name} above, and run that cell."
    	return env[name]

    def as_array(table):
    	return np.asarray(table.toarray() if hasattr(table, "toarray") else table)

    def prepared(step, rows):
    	with contextlib.suppress(Exception):
    		steps = [step]
    		if hasattr(step, "predict"):
    			*steps, last = getattr(step, "best_estimator_", step)
    			assert hasattr(last, "n_samples_fit_") or hasattr(last, "coef_")
    		for each in steps:
    			rows = each.transform(rows.copy())
    		return pd.DataFrame(as_array(rows), dtype=float)
    	return pd.DataFrame()

    def prepared_column(step, rows, column):
    	with contextlib.suppress(Exception):
    		pair = rows.dropna().iloc[[0, 0]].copy()
    		pair[column] = rows[column].quantile([0.1, 0.9]).to_numpy()
    		table = prepared(step, pd.concat([pair, rows], ignore_index=True))
    		change = table.iloc[1] - table.iloc[0]
    		(moved,) = np.flatnonzero(change.abs() > 1e-8)
    		return table[moved].iloc[2:].set_axis(rows.index) * np.sign(change[moved])
    	return pd.Series(dtype=float)

    def problem_with(step, rows):
    	try:
    		method = step.predict if hasattr(step, "predict") else step.transform
    		assert not pd.isna(as_array(method(rows.copy()))).any(), "NaN comes out."
    	except Exception as error:
    		return error_text(error)
    	return ""

    def row_counts(step):
    	step = getattr(step, "best_estimator_", step)
    	with contextlib.suppress(Exception):
    		for part in getattr(step, "steps", getattr(step, "transformers_", [])):
    			yield from row_counts(part[1])
    	count = getattr(step, "n_samples_fit_", getattr(step, "n_samples_seen_", None))
    	if count is not None and np.ndim(count) == 0:
    		yield int(count)

    def check_fitted(env, name, gaps=(), unseen=(), train='X_train'):
    	step, rows = defined(env, name), env[train]
    	pair = (rows.dropna() if hasattr(rows, "dropna") else rows)[:2]
    	problem = problem_with(step, pair)
    	assert not problem, f"{name} can't take raw rows. Is it fitted, with all its steps? {problem}"
    	count = [len(rows), *row_counts(step)][-1]
    	if count != len(rows):
    		yield f"{name} was last fitted on {count} rows. Fit it on the {len(rows)} of {train}."
    	for column in getattr(pair, "columns", []):
    		if column in gaps:
    			gap = pair[column].mask([True, False])
    			if problem := problem_with(step, pair.assign(**{column: gap})):
    				yield f"{name} can't take a gap in {column}, which new rows may have. {problem}"
    		if column in unseen:
    			new = rows[column].max() + 1 if rows[column].dtype.kind in "iuf" else "new"
    			if problem := problem_with(step, pair.assign(**{column: new})):
    				yield f"{name} can't take an unseen category of {column}. {problem}"

    def check_numbers(env, name, finite=True, train='X_train'):
    	step = defined(env, name)
    	try:
    		table = as_array(step.transform(env[train].copy()))
    	except Exception:  # `check_fitted` tells of that
    		return
    	if str in map(type, table.flat):
    		yield f"{name} lets text through. Encode that column, or drop it."
    	elif finite and not np.isfinite(table.astype(float)).all():
    		yield f"{name} makes NaN or infinity of {train}. Which step lets that in?"

    def check_scaled(env, name, columns, train='X_train'):
    	for column in columns:
    		values = prepared_column(defined(env, name), env[train], column)
    		if min(values.std(), values.quantile(0.75) - values.quantile(0.25)) > 5:
    			yield f"{name} doesn't scale {column}, so it outweighs the other columns."

    def check_skew(env, name, column, limit, train='X_train'):
    	skew = prepared_column(defined(env, name), env[train], column).skew()
    	if abs(skew) >= limit:
    		yield f"{name} leaves {column} with skewness {skew:.2f}. Reshape it to within ±{limit}."

    def check_recipe(env, name, gaps=(), unseen=()):
        yield from check_fitted(env, name, gaps, unseen)
        yield from check_numbers(env, name)

    def check_rank(env, name):
        table = prepared(defined(env, name), env["X_train"]).replace([np.inf, -np.inf], np.nan).dropna()
        if len(table) and (rank := np.linalg.matrix_rank(table - table.mean())) < table.shape[1]:
            yield (
                f"The {table.shape[1]} columns of {name} have rank {rank} beside an intercept, so some "
                "follow from the others. See part 3."
            )

    def check_bare(env, name):
        rows = env["X_train"].assign(Fare=lambda rows: rows["Fare"].mask(np.arange(len(rows)) == 0))
        for column in ["Age", "Fare"]:
            values = prepared_column(defined(env, name), rows, column)
            if len(values) and not np.allclose(values, rows[column], equal_nan=True):
                yield f"{name} changes {column}, or fills its gaps. A tree needs neither."

    two, each = ["Sex", "Embarked"], []
    for name in ["distance_recipe", "linear_recipe"]:
        each += [
            check_recipe(env, name, gaps=["Age", "SibSp", "Parch", "Fare", *two], unseen=two),
            check_skew(env, name, "Fare", 1.5),
            check_scaled(env, name, ["Age", "Fare"]),
        ]
    report(
        *each,
        check_rank(env, "linear_recipe"),
        check_fitted(env, "tree_recipe"),
        check_numbers(env, "tree_recipe", finite=False),
        check_bare(env, "tree_recipe"),
    )


@test_case(points=0.75, hidden=True)
def test_q7_distance(env):
    """The first recipe suits a distance"""
    recipe = titanic.answer(env, "distance_recipe")
    checks.suits_family(recipe, "distance", numbers=NUMBERS, categories=CATEGORIES)


@test_case(points=0.75, hidden=True)
def test_q7_linear(env):
    """The second recipe suits a linear model"""
    recipe = titanic.answer(env, "linear_recipe")
    checks.suits_family(recipe, "linear", numbers=NUMBERS, categories=CATEGORIES)


@test_case(points=0.5, hidden=True)
def test_q7_rank(env):
    """The linear model's columns have full rank"""
    checks.full_rank(titanic.answer(env, "linear_recipe"))


@test_case(points=0.75, hidden=True)
def test_q7_tree(env):
    """The third recipe does no more than a tree needs"""
    recipe = titanic.answer(env, "tree_recipe")
    checks.suits_family(recipe, "tree", numbers=NUMBERS, categories=CATEGORIES)


@test_case(points=0.5, hidden=True)
def test_q7_shape(env):
    """Fare is reshaped, and only then scaled"""
    for recipe in titanic.answers(env, "distance_recipe", "linear_recipe"):
        checks.reshapes_before_scaling(recipe, "Fare")
        checks.skew_below(recipe, "Fare", 1.5)


@test_case(points=0.75, hidden=True)
def test_q7_leakage(env):
    """The recipes learn from all the training rows, and no others"""
    recipes = titanic.answers(env, "distance_recipe", "linear_recipe", "tree_recipe")
    for recipe in recipes:
        checks.no_leakage(recipe)
    for recipe in recipes:
        checks.fitted_on_training_rows(recipe)
