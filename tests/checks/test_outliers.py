import numpy as np
import pytest
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from pipegrade import checks
from tests.checks.tails import finding, fitted


@pytest.mark.parametrize(
    "scaler",
    [
        steps.RobustScaler(),
        steps.RobustScaler(quantile_range=(10, 90), with_centering=False),
        steps.QuantileTransformer(n_quantiles=50),
        make_pipeline(steps.FunctionTransformer(np.log1p), steps.StandardScaler(), Ridge()),
        make_pipeline(steps.FunctionTransformer(lambda x: x.clip(0, 8)), steps.StandardScaler()),
    ],
)
def test_a_scale_that_outliers_do_not_set_passes(scaler):
    checks.resists_outliers(fitted(scaler), "crowd")


@pytest.mark.parametrize(
    "scaler", [steps.StandardScaler(), steps.MinMaxScaler(), steps.MaxAbsScaler()]
)
def test_a_crushed_column_is_found(scaler):
    found = finding(checks.resists_outliers, fitted(scaler), "crowd")
    assert found.code == "crushed"
    assert "crowd" in found.message and found.plot


def test_dropping_the_column_is_no_way_out():
    answer = fitted(make_column_transformer((steps.RobustScaler(), ["price"])))
    assert finding(checks.resists_outliers, answer, "crowd").code == "columns"
