from otter.test_files import test_case

OK_FORMAT = False

name = "q8"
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
    success_message="After you hand in, hidden tests also check for leakage, the order for Fare, the last step, the exact accuracies, and the 0.75.")
def test_q8_quick(env):
    """One model is scaled, both take any new row, and the accuracies are theirs"""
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

    def check_scaled(env, name, columns, train='X_train'):
    	for column in columns:
    		values = prepared_column(defined(env, name), env[train], column)
    		if min(values.std(), values.quantile(0.75) - values.quantile(0.25)) > 5:
    			yield f"{name} doesn't scale {column}, so it outweighs the other columns."

    def check_unchanged(env, name, columns, advice='', train='X_train'):
    	for column in columns:
    		values = prepared_column(defined(env, name), env[train], column)
    		if len(values) and (values - env[train][column]).abs().median() > 1e-4:
    			yield f"{name} scales or reshapes {column}. {advice}"

    def check_accuracy(env, name, model):
    	value, step = defined(env, name), defined(env, model)
    	with contextlib.suppress(Exception):
    		right = np.ravel(step.predict(env["X_test"].copy())) == np.ravel(env["y_test"])
    		if not is_near(value, right.mean(), 0.04):
    			yield f"{name} should be the accuracy of {model} on the test rows, from 0 to 1."

    def is_near(value, wanted, tolerance=0.0001):
    	with contextlib.suppress(Exception):
    		return bool(abs(np.reshape(value, np.shape(wanted)) - wanted).max() <= tolerance)
    	return False

    def check_rules(env, *names):
        levels = ["Pclass", "Sex", "Embarked"]
        return [check_fitted(env, name, ["Age", "SibSp", "Parch", "Fare", *levels], levels) for name in names]

    def check_baseline(env):
        if not is_near(defined(env, "accuracy_baseline"), 0.615, 0.1):
            yield "accuracy_baseline should be the share of test passengers who died, from 0 to 1."

    report(
        *check_rules(env, "knn_unscaled", "knn_scaled"),
        check_unchanged(env, "knn_unscaled", ["Age", "Fare"], "To see what scaling does, only fill its gaps."),
        check_scaled(env, "knn_scaled", ["Age", "Fare"]),
        check_baseline(env),
        check_accuracy(env, "accuracy_unscaled", "knn_unscaled"),
        check_accuracy(env, "accuracy_scaled", "knn_scaled"),
    )


@test_case(points=0.75, hidden=True)
def test_q8_leakage(env):
    """The models learn from all the training rows, and no others"""
    models = titanic.answers(env, "knn_unscaled", "knn_scaled")
    for model in models:
        checks.no_leakage(model)
    for model in models:
        checks.fitted_on_training_rows(model)


@test_case(points=0.25, hidden=True)
def test_q8_gaps(env):
    """No NaN reaches the models, whichever column has a gap"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.no_nan(model)


@test_case(points=0.25, hidden=True)
def test_q8_unseen(env):
    """An unseen category does not crash"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.survives_unseen_category(model, CATEGORIES)


@test_case(points=0.25, hidden=True)
def test_q8_order(env):
    """Where Fare is reshaped, no scaler comes first"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.reshapes_before_scaling(model, "Fare")


@test_case(points=0.5, hidden=True)
def test_q8_scale(env):
    """One model is scaled and the other is not"""
    unscaled, scaled = titanic.answers(env, "knn_unscaled", "knn_scaled")
    checks.on_common_scale(scaled, NUMBERS)
    checks.uses_every_column(scaled, NUMBERS)
    checks.left_unscaled(unscaled, ["Age", "Fare"])
    checks.uses_every_column(unscaled, ["Sex", "Age", "Fare"])


@test_case(points=0.5, hidden=True)
def test_q8_reported(env):
    """The reported accuracies are those on the test rows"""
    checks.reports_baseline(titanic.answer(env, "accuracy_baseline"))
    checks.reports_score(*titanic.answers(env, "accuracy_unscaled", "knn_unscaled"))
    checks.reports_score(*titanic.answers(env, "accuracy_scaled", "knn_scaled"))


@test_case(points=0.5, hidden=True)
def test_q8_score(env):
    """Both models end in k-NN, and the scaled one is accurate enough"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.ends_in_neighbours(model)
    checks.score_at_least(titanic.answer(env, "knn_scaled"), LOWEST_ACCURACY)
