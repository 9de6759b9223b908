from otter.test_files import test_case

OK_FORMAT = False

name = "q3"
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
def test_q3_example(env):
    """middle_width ignores an outlier"""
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

    def is_near(value, wanted, tolerance=0.0001):
    	with contextlib.suppress(Exception):
    		return bool(abs(np.reshape(value, np.shape(wanted)) - wanted).max() <= tolerance)
    	return False

    def called(env, name, *arguments):
    	function = defined(env, name)
    	try:
    		result = function(*arguments)
    	except Exception as error:
    		raise AssertionError(f"{name} fails on our example. {error_text(error)}") from None
    	assert result is not None and result is not Ellipsis, f"{name} returns nothing yet."
    	return result

    def check_returns(env, name, arguments, wanted, example):
    	found = called(env, name, *arguments)
    	if isinstance(found, dict):
    		found = list(found.values())
    	if isinstance(wanted, str):
    		if not isinstance(found, str) or found != wanted:
    			yield f"For {example}, {name} should give {wanted!r}, not {found!r}."
    	elif not is_near(found, wanted):
    		yield f"For {example}, {name} should give {wanted}, not {np.squeeze(np.asarray(found))}."

    values = pd.Series([1.0, 2.0, 3.0, 4.0, 1000.0])
    report(check_returns(env, "middle_width", [values], 2, "the values 1, 2, 3, 4 and 1000"))


@test_case(points=0, hidden=False,
    success_message="After you hand in, hidden tests also check other columns, and that the scale is learned in fit and not from test rows.")
def test_q3_scaler(env):
    """district_scaler scales six columns, and leaves room for ordinary districts"""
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

    def check_room(env, name):
        people = prepared_column(defined(env, name), env["districts_train"], "AveOccup")
        width = people.quantile(0.75) - people.quantile(0.25)
        if width < 0.2:
            yield f"The middle half of AveOccup comes out {width:.2g} wide: outliers crush it."

    report(
        check_model(env, "district_scaler", "districts_train", [6], "Scale each column once."),
        check_room(env, "district_scaler"),
    )


@test_case(points=0.5, hidden=True)
def test_q3_width(env):
    """middle_width works on other columns"""
    import numpy as np

    for name in ["MedInc", "Population"]:
        values = other_districts(41)[name]
        width = housing.answer(env, "middle_width").called(values)
        hint = "Subtract the 25th percentile of the values that you are given from their 75th."
        checks.matches(width, np.ptp(values.quantile([0.25, 0.75])), tolerance=1e-4, hint=hint)


@test_case(points=0.5, hidden=True)
def test_q3_leakage(env):
    """The scaler learns from all the training rows, and no others"""
    checks.no_leakage(housing.answer(env, "district_scaler"))
    checks.fitted_on_training_rows(housing.answer(env, "district_scaler"))


@test_case(points=0.5, hidden=True)
def test_q3_scale(env):
    """All six columns are on a learned common scale"""
    scaler = housing.answer(env, "district_scaler")
    checks.uses_every_column(scaler)
    checks.has_columns(scaler, 6, hint="Scale each column once, and drop none.")
    checks.on_common_scale(scaler, ["HouseAge", *TAILED])
    checks.learns_scale(scaler, "AveOccup")


@test_case(points=0.5, hidden=True)
def test_q3_outliers(env):
    """Outliers don't crush AveOccup"""
    checks.resists_outliers(housing.answer(env, "district_scaler"), "AveOccup", 0.2)
