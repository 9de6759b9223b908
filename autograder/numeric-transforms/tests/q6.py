from otter.test_files import test_case

OK_FORMAT = False

name = "q6"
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
def test_q6_function(env):
    """make_poly_model returns a pipeline"""
    made = env["make_poly_model"](2, True)
    assert hasattr(made, "fit"), "make_poly_model should return a pipeline that we can fit."


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q6_model(env):
    """poly_model is fitted, and takes raw rows"""
    model = env.get("poly_model", ...)
    assert model is not ..., "Define poly_model in the cell above, and run that cell again."
    try:
        model.predict(env["districts_test"].copy())
    except Exception as error:
        advice = "Is it a fitted pipeline that takes all the raw columns?"
        raise AssertionError(f"poly_model.predict failed. {advice} {error}") from None


@test_case(points=0.25, hidden=True)
def test_q6_leakage(env):
    """Nothing is learned from test rows"""
    checks.no_leakage(housing.answer(env, "poly_model"))


@test_case(points=0.25, hidden=True)
def test_q6_columns(env):
    """The expansion follows its settings"""
    hint = "Pass both settings on, expand all six columns, and leave out the constant column."
    checks.has_columns(housing.answer(env, "poly_model"), 27, hint=hint)
    other = housing.answer(env, "make_poly_model").called(3, True).fitted()
    checks.has_columns(other, 41, hint=hint)


@test_case(points=0.75, hidden=True)
def test_q6_order(env):
    """Columns are reshaped before they are expanded"""
    checks.reshapes_before_expanding(housing.answer(env, "poly_model"), TAILED)


@test_case(points=0.25, hidden=True)
def test_q6_scale(env):
    """The scaler comes after the expansion"""
    checks.scales_every_output(housing.answer(env, "poly_model"))


@test_case(points=0.5, hidden=True)
def test_q6_score(env):
    """R² is high enough"""
    checks.score_at_least(housing.answer(env, "poly_model"), 0.59, "r2")
