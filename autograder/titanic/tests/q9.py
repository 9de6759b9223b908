from otter.test_files import test_case

OK_FORMAT = False

name = "q9"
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
    success_message="After you hand in, hidden tests also check for leakage, the kind of each imputer, the scales that KNNImputer sees, the last step, and the 0.75.")
def test_q9_quick(env):
    """Both models take any new row, and invent ages that make sense"""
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

    def check_imputed(env, name, column, train='X_train'):
    	step, rows = defined(env, name), pd.DataFrame(env[train])
    	if column in rows and rows[column].isna().sum() > 20:
    		marks = rows.dropna()[:2].assign(**{column: [0, rows[column].mean() - 0.01]})
    		rows = pd.concat([marks, rows], ignore_index=True)
    		values = prepared_column(step, rows, column)
    		if len(values) and values[0] != values[1]:
    			filled = values[rows[column].isna()].round(6)
    			if filled.nunique() == 1:
    				yield f"{name} gives every gap the same {column}. Does an earlier step fill them?"
    			elif filled.min() < values[0] - 1e-5:
    				yield f"{name} invents a negative {column}. Set a floor."
    			elif filled.min() > values[1]:
    				yield f"{name} invents no {column} below the mean. Is its floor in scaled units?"

    def check_rules(env, *names):
        levels = ["Pclass", "Sex", "Embarked"]
        return [check_fitted(env, name, ["Age", "SibSp", "Parch", "Fare", *levels], levels) for name in names]

    names = ["model_knn_imputer", "model_iterative"]
    report(*check_rules(env, *names), *(check_imputed(env, name, "Age") for name in names))
    assert env[names[0]] is not env[names[1]], "Build a model for each imputer."


@test_case(points=0.75, hidden=True)
def test_q9_leakage(env):
    """The models learn from all the training rows, and no others"""
    models = titanic.answers(env, "model_knn_imputer", "model_iterative")
    for model in models:
        checks.no_leakage(model)
    for model in models:
        checks.fitted_on_training_rows(model)


@test_case(points=0.25, hidden=True)
def test_q9_gaps(env):
    """No NaN reaches the models, whichever column has a gap"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.no_nan(model)


@test_case(points=0.25, hidden=True)
def test_q9_unseen(env):
    """An unseen category does not crash"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.survives_unseen_category(model, CATEGORIES)


@test_case(points=0.25, hidden=True)
def test_q9_order(env):
    """Where Fare is reshaped, no scaler comes first"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.reshapes_before_scaling(model, "Fare")


@test_case(points=0.5, hidden=True)
def test_q9_informed(env):
    """Each model has its own imputer, whose ages depend on other columns"""
    by_neighbours, by_regression = titanic.answers(env, "model_knn_imputer", "model_iterative")
    for model in (by_neighbours, by_regression):
        checks.imputes_from_other_columns(model, "Age")
    checks.imputes_from_neighbours(by_neighbours, "Age")
    checks.imputes_by_regression(by_regression, "Age")
    checks.impute_differently(by_neighbours, by_regression, "Age")


@test_case(points=0.25, hidden=True)
def test_q9_distance(env):
    """The k-NN imputer measures distance on comparable scales"""
    checks.imputer_weighs_fairly(titanic.answer(env, "model_knn_imputer"), "Age", wide="Fare")


@test_case(points=0.25, hidden=True)
def test_q9_possible(env):
    """No imputed age is negative, and the floor is in years"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.imputes_at_least(model, "Age", 0)
    checks.floor_in_own_units(titanic.answer(env, "model_iterative"), "Age")


@test_case(points=0.5, hidden=True)
def test_q9_score(env):
    """Both models end in k-NN, and are accurate enough"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.ends_in_neighbours(model)
        checks.score_at_least(model, LOWEST_ACCURACY)
