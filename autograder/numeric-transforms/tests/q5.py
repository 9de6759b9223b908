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
    """Made-up rows, so that a function can't pass by knowing the real ones."""
    values = np.random.RandomState(count).lognormal(1, 0.6, (count, 6))
    return pd.DataFrame(values, columns=["MedInc", "HouseAge", *TAILED[1:]])


@test_case(points=0, hidden=False)
def test_q5_example(env):
    """skewed_columns finds a long tail"""
    import pandas as pd

    table = pd.DataFrame({"even": [1.0, 2, 3, 4, 5, 6], "tail": [1.0, 1, 1, 1, 2, 50]})
    names = env["skewed_columns"](table, 1)
    assert names is not None and names is not ..., "skewed_columns should return a list of names."
    assert list(names) == ["tail"], f"Only the column tail is skewed, but you give {list(names)}."


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q5_model(env):
    """power_model is fitted, and takes raw rows"""
    model = env.get("power_model", ...)
    assert model is not ..., "Define power_model in the cell above, and run that cell again."
    try:
        model.predict(env["districts_test"].copy())
    except Exception as error:
        advice = "Is it a fitted pipeline that takes all the raw columns?"
        raise AssertionError(f"power_model.predict failed. {advice} {error}") from None


@test_case(points=0.5, hidden=True)
def test_q5_columns(env):
    """skewed_columns works on other tables and limits"""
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


@test_case(points=0.5, hidden=True)
def test_q5_shape(env):
    """The tails are pulled in first, and all six columns are scaled"""
    model = housing.answer(env, "power_model")
    checks.uses_every_column(model)
    for column in ["MedInc", "AveOccup"]:
        checks.reshapes_before_scaling(model, column)
    for column in TAILED:
        checks.skew_below(model, column, 3)
    checks.on_common_scale(model, ["HouseAge", *TAILED])


@test_case(points=0.25, hidden=True)
def test_q5_score(env):
    """R² is high enough"""
    checks.score_at_least(housing.answer(env, "power_model"), 0.55, "r2")
