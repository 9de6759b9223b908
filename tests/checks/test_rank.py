import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from pipegrade import checks
from tests.checks.helpers import finding, fitted, recipe


def encoded(drop="first", **parts):
    one_hot = OneHotEncoder(drop=drop, sparse_output=False)
    return recipe(kind=[SimpleImputer(strategy="most_frequent"), one_hot], **parts)


def then(first, function):
    return make_pipeline(first, FunctionTransformer(function))


@pytest.mark.parametrize(
    "sound",
    [
        encoded,
        lambda: encoded(drop=["loft"]),
        lambda: make_pipeline(encoded(), LinearRegression()),
        lambda: then(encoded(), lambda table: table * [1e-12, 1, 1e12, 1, 1]),
        lambda: then(encoded(), lambda table: np.c_[table, table[:, 0] + table[:, 1] ** 2 / 100]),
    ],
)
def test_independent_columns_pass_in_any_unit(sound):
    checks.full_rank(fitted(sound))


@pytest.mark.parametrize(
    "broken",
    [
        lambda: encoded(drop=None),
        lambda: make_pipeline(encoded(drop=None), StandardScaler(), LinearRegression()),
        lambda: then(make_pipeline(encoded(drop=None), StandardScaler()), np.float32),
    ],
)
def test_every_level_beside_an_intercept_loses_rank(broken):
    found = finding(checks.full_rank, fitted(broken))
    assert found.code == "rank"
    assert "every level of kind a 0/1 column" in found.message


def test_a_second_intercept_loses_rank():
    answer = fitted(lambda: then(encoded(), lambda table: np.c_[table, np.ones(len(table))]))
    assert "never changes" in finding(checks.full_rank, answer).message


def test_a_gap_is_reported_as_a_gap():
    answer = fitted(lambda: encoded(counts=[StandardScaler()]))
    assert finding(checks.full_rank, answer).code == "nan"
