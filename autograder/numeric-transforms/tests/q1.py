from otter.test_files import test_case

OK_FORMAT = False

name = "q1"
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
def test_q1_example(env):
    """variance_shares works on a small table"""
    import numpy as np
    import pandas as pd

    shares = env["variance_shares"](pd.DataFrame({"a": [0.0, 1.0, 2.0], "b": [0.0, 3.0, 6.0]}))
    assert shares is not None and shares is not ..., "variance_shares should return the shares."
    shares = np.ravel(list(shares.values()) if isinstance(shares, dict) else shares)
    assert len(shares) == 2 and np.allclose(shares, [0.1, 0.9]), (
        f"Columns with variances 1 and 9 have the shares 0.1 and 0.9, not {shares}."
    )


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q1_model(env):
    """knn_model is fitted, and takes raw rows"""
    model = env.get("knn_model", ...)
    assert model is not ..., "Define knn_model in the cell above, and run that cell again."
    try:
        model.predict(env["customers_test"].copy())
    except Exception as error:
        advice = "Is it a fitted pipeline that takes all the raw columns?"
        raise AssertionError(f"knn_model.predict failed. {advice} {error}") from None


@test_case(points=0.5, hidden=True)
def test_q1_shares(env):
    """variance_shares works on other tables"""
    for table in [other_districts(30), other_districts(50).iloc[:, :3] * [1, 2, 3]]:
        shares = telco.answer(env, "variance_shares").called(table)
        hint = "Divide the variances (not deviations) of the table that you are given by their sum."
        checks.matches(shares, table.var() / table.var().sum(), tolerance=1e-4, hint=hint)


@test_case(points=0.5, hidden=True)
def test_q1_leakage(env):
    """Nothing is learned from test rows"""
    checks.no_leakage(telco.answer(env, "knn_model"))


@test_case(points=0.5, hidden=True)
def test_q1_scale(env):
    """All seven columns count, on a learned common scale"""
    model = telco.answer(env, "knn_model")
    checks.uses_every_column(model)
    checks.on_common_scale(model, ["tenure", "monthly_charges", "total_charges"])
    checks.learns_scale(model, "total_charges")


@test_case(points=0.5, hidden=True)
def test_q1_score(env):
    """The AUC is high enough"""
    checks.score_at_least(telco.answer(env, "knn_model"), 0.81, "roc_auc")
