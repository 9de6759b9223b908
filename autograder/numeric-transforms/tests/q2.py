from otter.test_files import test_case

OK_FORMAT = False

name = "q2"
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
def test_q2_function(env):
    """make_binned_model returns a pipeline"""
    made = env["make_binned_model"](5, "uniform")
    assert hasattr(made, "fit"), "make_binned_model should return a pipeline that we can fit."


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q2_model(env):
    """binned_model is fitted, and takes raw rows"""
    model = env.get("binned_model", ...)
    assert model is not ..., "Define binned_model in the cell above, and run that cell again."
    try:
        model.predict(env["customers_test"].copy())
    except Exception as error:
        advice = "Is it a fitted pipeline that takes all the raw columns?"
        raise AssertionError(f"binned_model.predict failed. {advice} {error}") from None


@test_case(points=0.75, hidden=True)
def test_q2_edges(env):
    """The bin edges, and all else, are learned from training rows"""
    checks.learns_edges(telco.answer(env, "binned_model"), "tenure")
    checks.no_leakage(telco.answer(env, "binned_model"))


@test_case(points=0.5, hidden=True)
def test_q2_bins(env):
    """The bins follow their number and strategy"""
    checks.has_bins(telco.answer(env, "binned_model"), "tenure", 10)
    other = telco.answer(env, "make_binned_model").called(4, "uniform").fitted()
    checks.has_bins(other, "tenure", 4, "uniform")


@test_case(points=0.25, hidden=True)
def test_q2_scale(env):
    """The charges are scaled"""
    checks.on_common_scale(telco.answer(env, "binned_model"), ["monthly_charges", "total_charges"])


@test_case(points=0.5, hidden=True)
def test_q2_score(env):
    """The AUC is high enough"""
    checks.score_at_least(telco.answer(env, "binned_model"), 0.79, "roc_auc")
