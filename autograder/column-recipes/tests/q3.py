from otter.test_files import test_case

OK_FORMAT = False

name = "q3"
points = 2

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
    success_message="After you hand in, hidden tests also check the rank, that a gap in any column becomes a known level, and that nothing is learned from test rows.")
def test_q3_quick(env):
    """The encoders give 5 and 8 columns, and take gaps and unseen levels"""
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

    def check_width(env, name, widths, advice='', train='X_train'):
    	table = prepared(defined(env, name), env[train])
    	if not table.empty and table.shape[1] not in widths:
    		yield f"{name} prepares {table.shape[1]} columns, not {widths[-1]}. {advice}"

    def check_recipe(env, name, gaps=(), unseen=()):
        yield from check_fitted(env, name, gaps, unseen)
        yield from check_numbers(env, name)

    def check_one_level_each(env, name):
        table = prepared(defined(env, name), env["X_train"])
        if table.shape[1] == 8 and set(np.unique(table)) == {0, 1} and (table.sum(axis=1) != 3).any():
            yield f"{name} gives some passengers no level of one category. Fill a gap before you encode."

    three = ["Pclass", "Sex", "Embarked"]
    advice = "Count the levels of each category, and mind the gaps in Embarked."
    report(
        check_recipe(env, "linear_encoder", gaps=three),
        check_width(env, "linear_encoder", [5], advice),
        check_recipe(env, "distance_encoder", gaps=three, unseen=three),
        check_width(env, "distance_encoder", [8], advice),
        check_one_level_each(env, "distance_encoder"),
    )


@test_case(points=0.75, hidden=True)
def test_q3_rank(env):
    """The linear model's columns have full rank"""
    encoder = titanic.answer(env, "linear_encoder")
    checks.full_rank(encoder)
    checks.uses_every_column(encoder, ["Pclass", *CATEGORIES])
    checks.has_columns(encoder, 5)


@test_case(points=0.75, hidden=True)
def test_q3_levels(env):
    """The distance keeps every level, and tells an unseen one apart"""
    encoder = titanic.answer(env, "distance_encoder")
    checks.keeps_every_level(encoder, ["Pclass", *CATEGORIES])
    checks.has_columns(encoder, 8)


@test_case(points=0.25, hidden=True)
def test_q3_gaps(env):
    """Gaps are filled"""
    for encoder in titanic.answers(env, "linear_encoder", "distance_encoder"):
        checks.fills_gaps_with_levels(encoder, ["Pclass", *CATEGORIES])


@test_case(points=0.25, hidden=True)
def test_q3_leakage(env):
    """The encoders learn from all the training rows, and no others"""
    encoders = titanic.answers(env, "linear_encoder", "distance_encoder")
    for encoder in encoders:
        checks.no_leakage(encoder)
    for encoder in encoders:
        checks.fitted_on_training_rows(encoder)
