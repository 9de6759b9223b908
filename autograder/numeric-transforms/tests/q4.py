from otter.test_files import test_case

OK_FORMAT = False

name = "q4"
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


@test_case(points=0, hidden=False,
    success_message="After you hand in, hidden tests also check that the scaler and Ridge are both fitted anew in each of the given folds.")
def test_q4_quick(env):
    """held_out_predictions gives a number for each row, in their order"""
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

    def check_folds(env, name):
        # As after train_test_split, the index doesn't count from 0.
        rows = pd.DataFrame({"a": np.arange(20.0), "b": np.arange(20.0) % 3}, index=range(120, 100, -1))
        even, odd = np.arange(0, 20, 2), np.arange(1, 20, 2)
        try:
            found = np.ravel(called(env, name, rows, rows["a"] * 2, [(even, odd), (odd, even)]))
        except AssertionError as failure:
            looked_up = "KeyError" in str(failure)
            assert not looked_up, "The folds hold positions, but you look them up in the index."
            raise
        if len(found) != 20:
            yield f"20 rows need 20 predictions, not {len(found)}."
        elif not is_near(found, 2 * np.arange(20), 5):
            yield "The predictions are far from an easy target. Are they in the order of the rows?"

    report(check_folds(env, "held_out_predictions"))


@test_case(points=1.25, hidden=True)
def test_q4_folds(env):
    """No step is fitted on the fold that it predicts"""
    checks.refits_in_each_fold(housing.answer(env, "held_out_predictions"))


@test_case(points=0.75, hidden=True)
def test_q4_predictions(env):
    """The predictions are those of a scaler and Ridge, on the given folds"""
    import numpy as np

    # So many rows that a scaler fitted once, which the test above finds, makes no difference here.
    rows = other_districts(2000) * [1, 1, 1, 1, 1, 0.001]  # AveOccup in thousands
    noise = np.random.RandomState(0).normal(0, 5, len(rows))
    target = rows["MedInc"] + 1000 * rows["AveOccup"] + noise
    fold_of, expected = np.arange(len(rows)) % 3, np.empty(len(rows))
    folds = [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(3)]
    for train, held in folds:
        scaled = ((rows - rows.iloc[train].mean()) / rows.iloc[train].std(ddof=0)).to_numpy()
        known = scaled[train]
        weights = np.linalg.solve(known.T @ known + np.eye(6), known.T @ target.iloc[train])
        expected[held] = scaled[held] @ weights + target.iloc[train].mean()
    found = housing.answer(env, "held_out_predictions").called(rows, target, folds)
    hint = (
        "Use the folds that you are given, as positions (`iloc`) and not as labels of the index. "
        "Scale before Ridge, and keep the rows' order."
    )
    checks.matches(found, expected, tolerance=0.005, hint=hint)
