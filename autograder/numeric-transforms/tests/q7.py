from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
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
def test_q7_example(env):
    """add_ratios adds three columns to a copy"""
    given = env["districts_test"].iloc[:5, :6].copy()
    table = env["add_ratios"](given)
    assert hasattr(table, "columns"), "add_ratios should return a DataFrame."
    for name in ["rooms_per_person", "bedroom_share", "households"]:
        assert name in table.columns, f"The table from add_ratios has no column {name}."
    assert given.shape[1] == 6, "add_ratios changes the table that it is given. Work on a copy."


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q7_model(env):
    """ratio_model is fitted, and takes raw rows"""
    model = env.get("ratio_model", ...)
    assert model is not ..., "Define ratio_model in the cell above, and run that cell again."
    try:
        model.predict(env["districts_test"].copy())
    except Exception as error:
        advice = "Is it a fitted pipeline that takes all the raw columns?"
        raise AssertionError(f"ratio_model.predict failed. {advice} {error}") from None


@test_case(points=0.75, hidden=True)
def test_q7_ratios(env):
    """add_ratios works on other districts"""
    rows = other_districts(20)
    table = housing.answer(env, "add_ratios").called(rows)
    ratios = {
        "rooms_per_person": rows["AveRooms"] / rows["AveOccup"],
        "bedroom_share": rows["AveBedrms"] / rows["AveRooms"],
        "households": rows["Population"] / rows["AveOccup"],
    }
    hint = "Write out the units: rooms, bedrooms and occupants are all given per household."
    table.require()
    for name, expected in ratios.items():
        checks.matches(table.item(name), expected, tolerance=1e-4, hint=hint)


@test_case(points=0.25, hidden=True)
def test_q7_leakage(env):
    """Nothing is learned from test rows"""
    checks.no_leakage(housing.answer(env, "ratio_model"))


@test_case(points=0.5, hidden=True)
def test_q7_columns(env):
    """Nine logged and scaled columns reach the model"""
    model = housing.answer(env, "ratio_model")
    checks.has_columns(model, 9, hint="Keep the six columns beside the three new ones.")
    checks.has_derived_column(model, "log1p of MedInc", lambda rows: np.log1p(rows["MedInc"]))
    checks.has_derived_column(
        model, "log1p of rooms_per_person", lambda rows: np.log1p(rows.AveRooms / rows.AveOccup)
    )
    checks.scales_every_output(model)


@test_case(points=0.5, hidden=True)
def test_q7_score(env):
    """R² is high enough"""
    checks.score_at_least(housing.answer(env, "ratio_model"), 0.58, "r2")
