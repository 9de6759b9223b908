from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 3

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Pclass", "Sex", "Embarked"]
LOWEST_ACCURACY = 0.75


@test_case(points=0, hidden=False,
    success_message="After you hand in, hidden tests also check for leakage, the order of the steps for Fare, and all four scales.")
def test_q7_quick(env):
    """Both tables have 12 columns, and preprocess takes any new row"""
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

    def check_table(env, name, source, width, advice=''):
    	table = as_array(defined(env, name))
    	assert table.shape[:-1] == (len(env[source]),), f"Make {name} from {source}, row for row."
    	if table.shape[1] != width:
    		yield f"{name} has {table.shape[1]} columns, not {width}. {advice}"
    	assert str not in map(type, table.flat), f"{name} holds text. Encode the categories."
    	if not np.isfinite(table.astype(float)).all():
    		yield f"{name} holds NaN or infinity. Which step lets that in?"

    def check_scaled(env, name, columns, train='X_train'):
    	for column in columns:
    		values = prepared_column(defined(env, name), env[train], column)
    		if min(values.std(), values.quantile(0.75) - values.quantile(0.25)) > 5:
    			yield f"{name} doesn't scale {column}, so it outweighs the other columns."

    def check_skew(env, name, column, limit, train='X_train'):
    	skew = prepared_column(defined(env, name), env[train], column).skew()
    	if abs(skew) >= limit:
    		yield f"{name} leaves {column} with skewness {skew:.2f}. Reshape it to within ±{limit}."

    def check_rules(env, *names):
        levels = ["Pclass", "Sex", "Embarked"]
        return [check_fitted(env, name, ["Age", "SibSp", "Parch", "Fare", *levels], levels) for name in names]

    advice = "Drop no category, and fill gaps before you encode."
    report(
        check_table(env, "X_train_ready", "X_train", 12, advice),
        check_table(env, "X_test_ready", "X_test", 12, advice),
        *check_rules(env, "preprocess"),
        check_skew(env, "preprocess", "Fare", 1.5),
        check_scaled(env, "preprocess", ["Age", "Fare"]),
    )


@test_case(points=1, hidden=True)
def test_q7_leakage(env):
    """Both tables come from a preprocess that learned from the training rows, and no others"""
    preprocess = titanic.answer(env, "preprocess")
    checks.no_leakage(preprocess)
    checks.is_training_output(titanic.answer(env, "X_train_ready"), preprocess)
    checks.is_test_output(titanic.answer(env, "X_test_ready"), preprocess)
    checks.fitted_on_training_rows(preprocess)


@test_case(points=0.5, hidden=True)
def test_q7_gaps(env):
    """No NaN, infinity or text comes out, whichever column has a gap"""
    checks.no_nan(titanic.answer(env, "preprocess"))


@test_case(points=0.25, hidden=True)
def test_q7_unseen(env):
    """An unseen category does not crash"""
    checks.survives_unseen_category(titanic.answer(env, "preprocess"), CATEGORIES)


@test_case(points=0.25, hidden=True)
def test_q7_columns(env):
    """All seven inputs contribute to 12 columns"""
    checks.uses_every_column(titanic.answer(env, "preprocess"))
    checks.has_columns(titanic.answer(env, "preprocess"), 12)


@test_case(points=0.5, hidden=True)
def test_q7_order(env):
    """Fare is reshaped before it is scaled"""
    checks.reshapes_before_scaling(titanic.answer(env, "preprocess"), "Fare")


@test_case(points=0.25, hidden=True)
def test_q7_skew(env):
    """Fare loses its long tail"""
    checks.skew_below(titanic.answer(env, "preprocess"), "Fare", 1.5)


@test_case(points=0.25, hidden=True)
def test_q7_scale(env):
    """The numbers are on a common scale"""
    checks.on_common_scale(titanic.answer(env, "preprocess"), NUMBERS)
