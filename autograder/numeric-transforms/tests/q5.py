from otter.test_files import test_case

OK_FORMAT = False

name = "q5"
points = 2

import numpy as np
import pandas as pd

from pipegrade import checks

telco = checks.Task(
    "data/telco_churn.csv",
    target="churn",
    split=("customers_train", "customers_test", "churn_train", "churn_test"),
)
TAILED = ["MedInc", "AveRooms", "AveBedrms", "Population", "AveOccup"]
housing = checks.Task(
    "data/california_housing.csv",
    target="MedHouseVal",
    features=["MedInc", "HouseAge", "AveRooms", "AveBedrms", "Population", "AveOccup"],
    split=("districts_train", "districts_test", "value_train", "value_test"),
)


def other_districts(count):
    """Made-up rows, so that a function can't pass by knowing the real ones. As in the real table,
    the averages come from whole numbers, and the index is not in order."""
    random = np.random.RandomState(count)
    households = random.randint(50, 1500, count)
    rooms, people = (np.ceil(households * random.lognormal(mean, 0.3, count)) for mean in (1.7, 1))
    bedrooms = np.ceil(rooms * random.uniform(0.15, 0.3, count))
    columns = {
        "MedInc": random.lognormal(1.2, 0.4, count).round(4),
        "HouseAge": random.randint(1, 53, count).astype(float),
        "AveRooms": rooms / households,
        "AveBedrms": bedrooms / households,
        "Population": people,
        "AveOccup": people / households,
    }
    return pd.DataFrame(columns, index=random.permutation(count))


def with_ratios(rows):
    return rows.assign(
        rooms_per_person=rows.AveRooms / rows.AveOccup,
        bedroom_share=rows.AveBedrms / rows.AveRooms,
        households=rows.Population / rows.AveOccup,
    )


def keeps_house_age(model):
    checks.has_derived_column(model, "HouseAge with its shape unchanged", lambda rows: rows.HouseAge)


@test_case(points=0, hidden=False)
def test_q5_example(env):
    """skewed_columns finds a long tail on either side"""
    import warnings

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

    def called(env, name, *arguments):
    	function = defined(env, name)
    	try:
    		result = function(*arguments)
    	except Exception as error:
    		raise AssertionError(f"{name} fails on our example. {error_text(error)}") from None
    	assert result is not None and result is not Ellipsis, f"{name} returns nothing yet."
    	return result

    def check_both_tails(env, name):
        table = pd.DataFrame({"even": [1.0, 2, 3, 4, 5, 6], "right": [1.0, 1, 1, 1, 2, 50]})
        names = list(called(env, name, table.assign(left=-table["right"]), 1))
        if sorted(names) != ["left", "right"]:
            yield f"The columns left and right each have a long tail, but {name} gives {names}."

    report(check_both_tails(env, "skewed_columns"))


@test_case(points=0, hidden=False,
    success_message="After you hand in, hidden tests also check other tables and limits, that each power is learned in fit and not from test rows, that no scaler comes first, the last step, and the score.")
def test_q5_model(env):
    """Six scaled columns without a long tail reach Ridge"""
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

    def check_width(env, name, widths, advice='', train='X_train'):
    	table = prepared(defined(env, name), env[train])
    	if not table.empty and table.shape[1] not in widths:
    		yield f"{name} prepares {table.shape[1]} columns, not {widths[-1]}. {advice}"

    def check_all_scaled(env, name, train='X_train'):
    	table = prepared(defined(env, name), env[train])
    	if table.empty:
    		return
    	widest = (table.quantile(0.75) - table.quantile(0.25)).max()
    	if widest > 5:
    		yield (
    			f"{name} leaves a column unscaled: its middle half is {widest:.0f} wide, so it "
    			"outweighs the others."
    		)

    def check_model(env, name, train, widths=(), advice=""):
        yield from check_fitted(env, name, train=train)
        yield from check_all_scaled(env, name, train)
        if widths:
            yield from check_width(env, name, widths, advice, train)

    def check_no_tails(env, name):
        table = prepared(defined(env, name), env["districts_train"])
        if 0 < table.shape[1] < 6:
            yield f"Only {table.shape[1]} of the six columns reach Ridge."
        # A table may hold more than the six, such as a raw column beside its reshaped one.
        if not table.empty and (skew := table.skew().abs().nsmallest(6).max()) >= 3:
            yield f"A column reaches Ridge with skewness {skew:.1f}, so it still has its tail."

    report(check_model(env, "power_model", "districts_train"), check_no_tails(env, "power_model"))


@test_case(points=0.5, hidden=True)
def test_q5_columns(env):
    """skewed_columns works on other tables and limits"""
    import numpy as np

    import pandas as pd

    even = np.linspace(0, 1, 400)
    table = pd.DataFrame({"a": even, "b": even**30, "c": -(even**30), "d": even**4})
    hint = "Compare each column's skewness with the limit that you are given. A tail may point left."
    for limit, names in [(0.5, {"b", "c", "d"}), (2.5, {"b", "c"})]:
        checks.matches(housing.answer(env, "skewed_columns").called(table, limit), names, hint=hint)


@test_case(points=0.75, hidden=True)
def test_q5_lambda(env):
    """Each λ, and all else, is learned from training rows"""
    model = housing.answer(env, "power_model")
    for column in TAILED:
        checks.learns_power(model, column)
    checks.no_leakage(model)
    checks.fitted_on_training_rows(model)


@test_case(points=0.5, hidden=True)
def test_q5_shape(env):
    """The tails are pulled in first, and all six columns are scaled"""
    model = housing.answer(env, "power_model")
    checks.uses_every_column(model)
    for column in TAILED:
        checks.reshapes_before_scaling(model, column)
        checks.skew_below(model, column, 3)
    checks.on_common_scale(model, ["HouseAge", *TAILED])


@test_case(points=0.25, hidden=True)
def test_q5_score(env):
    """The model ends in Ridge, and its R² is high enough"""
    checks.ends_in_ridge(housing.answer(env, "power_model"))
    checks.score_at_least(housing.answer(env, "power_model"), 0.55, "r2")
