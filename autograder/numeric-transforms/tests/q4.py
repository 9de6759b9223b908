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
    """Made-up rows, so that a function can't pass by knowing the real ones."""
    values = np.random.RandomState(count).lognormal(1, 0.6, (count, 6))
    return pd.DataFrame(values, columns=["MedInc", "HouseAge", *TAILED[1:]])


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q4_example(env):
    """held_out_predictions gives a number for each row"""
    import numpy as np
    import pandas as pd

    rows = pd.DataFrame({"a": np.arange(20.0), "b": np.arange(20.0) % 3})
    even, odd = np.arange(0, 20, 2), np.arange(1, 20, 2)
    found = env["held_out_predictions"](rows, rows["a"] * 2, [(even, odd), (odd, even)])
    assert found is not None and found is not ..., "held_out_predictions should return something."
    found = np.ravel(found)
    assert len(found) == 20, f"20 rows need 20 predictions, not {len(found)}."
    assert np.abs(found - 2 * np.arange(20)).max() < 5, (
        "The predictions are far from an easy target. Are they in the order of the rows?"
    )


@test_case(points=1.25, hidden=True)
def test_q4_folds(env):
    """No step is fitted on the fold that it predicts"""
    checks.refits_in_each_fold(housing.answer(env, "held_out_predictions"))


@test_case(points=0.75, hidden=True)
def test_q4_predictions(env):
    """The predictions are those of a scaler and Ridge, on the given folds"""
    # So many rows that a scaler fitted once, which the test above finds, makes no difference here.
    rows = other_districts(2000) * [1, 1, 1, 1, 1, 0.001]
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
    hint = "Use the folds that you are given, scale before Ridge, and keep the rows' order."
    checks.matches(found, expected, tolerance=0.005, hint=hint)
