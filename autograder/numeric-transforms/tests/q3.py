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
    """Made-up rows, so that a function can't pass by knowing the real ones."""
    values = np.random.RandomState(count).lognormal(1, 0.6, (count, 6))
    return pd.DataFrame(values, columns=["MedInc", "HouseAge", *TAILED[1:]])


@test_case(points=0, hidden=False)
def test_q3_example(env):
    """middle_width ignores an outlier"""
    import numpy as np
    import pandas as pd

    width = env["middle_width"](pd.Series([1.0, 2.0, 3.0, 4.0, 1000.0]))
    assert width is not None and width is not ..., "middle_width should return a number."
    assert np.allclose(width, 2), f"The middle half of 1, 2, 3, 4, 1000 is 2 wide, not {width}."


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q3_scaler(env):
    """district_scaler is fitted, and gives six columns"""
    scaler = env.get("district_scaler", ...)
    assert scaler is not ..., "Define district_scaler in the cell above, and run that cell again."
    try:
        width = scaler.transform(env["districts_test"].copy()).shape[1]
    except Exception as error:
        advice = "Is it the fitted transformer itself?"
        raise AssertionError(f"district_scaler.transform failed. {advice} {error}") from None
    assert width == 6, f"district_scaler gives {width} columns, not 6."


@test_case(points=0.5, hidden=True)
def test_q3_width(env):
    """middle_width works on other columns"""
    for name in ["MedInc", "Population"]:
        values = other_districts(41)[name]
        width = housing.answer(env, "middle_width").called(values)
        hint = "Subtract the 25th percentile of the values that you are given from their 75th."
        checks.matches(width, np.ptp(values.quantile([0.25, 0.75])), tolerance=1e-4, hint=hint)


@test_case(points=0.5, hidden=True)
def test_q3_leakage(env):
    """Nothing is learned from test rows"""
    checks.no_leakage(housing.answer(env, "district_scaler"))


@test_case(points=0.5, hidden=True)
def test_q3_scale(env):
    """All six columns are on a learned common scale"""
    scaler = housing.answer(env, "district_scaler")
    checks.has_columns(scaler, 6, hint="Scale each column once, and drop none.")
    checks.on_common_scale(scaler, ["HouseAge", *TAILED])
    checks.learns_scale(scaler, "AveOccup")


@test_case(points=0.5, hidden=True)
def test_q3_outliers(env):
    """Outliers don't crush AveOccup"""
    checks.resists_outliers(housing.answer(env, "district_scaler"), "AveOccup", 0.2)
