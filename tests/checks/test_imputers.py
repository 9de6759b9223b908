import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as prep
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from pipegrade import checks
from tests.checks.helpers import FLATS, finding, fitted, log, recipe

SCALE = prep.StandardScaler()
FLOORED = IterativeImputer(min_value=0)
OTHERS_FILLED = make_column_transformer(("passthrough", ["age"]), (SimpleImputer(), ["rooms"]))


class Wrapped(TransformerMixin, BaseEstimator):
    def fit(self, rows, labels=None):
        self.imputer_ = KNNImputer().fit(rows.fillna({"rooms": 1, "price": 1}))
        return self

    def transform(self, rows):
        return self.imputer_.transform(rows.fillna({"rooms": 1, "price": 1}))


class ByHand(TransformerMixin, BaseEstimator):
    def __init__(self, model, uses):
        self.model, self.uses = model, uses

    def fit(self, rows, labels=None):
        known = rows.dropna(subset="age")
        self.model_ = clone(self.model).fit(self.uses(known), known["age"])
        return self

    def transform(self, rows):
        guesses = pd.Series(self.model_.predict(self.uses(rows)), rows.index)
        return pd.DataFrame({"rooms": rows["rooms"], "decades": rows["age"].fillna(guesses) / 10})


BY_NEIGHBOURS = [
    [SCALE, KNNImputer()],
    [log(), prep.MinMaxScaler(), KNNImputer(n_neighbors=40, weights="distance"), SCALE],
    [prep.RobustScaler(), KNNImputer(n_neighbors=1, add_indicator=True)],
    [OTHERS_FILLED, SCALE, KNNImputer()],
    [Wrapped()],
]
BY_REGRESSION = [
    [FLOORED, SCALE],
    [prep.MinMaxScaler(), FLOORED],
    [IterativeImputer(min_value=1, max_value=60, initial_strategy="median"), log()],
    [IterativeImputer(RandomForestRegressor(3, random_state=0), max_iter=1), SCALE],
    [IterativeImputer(DecisionTreeRegressor(), max_iter=1)],
    [IterativeImputer(DecisionTreeRegressor(max_depth=3), max_iter=1)],
    [IterativeImputer(min_value=35, max_value=40)],
    [SCALE, IterativeImputer(KNeighborsRegressor(), max_iter=1)],
]


def numbers(steps):
    columns = make_column_transformer((make_pipeline(*steps), ["age", "rooms", "price"]))
    return fitted(lambda: clone(columns))


@pytest.mark.parametrize("steps", BY_NEIGHBOURS)
def test_neighbours_are_told_from_a_regression(steps):
    checks.imputes_from_neighbours(numbers(steps), "age")
    assert finding(checks.imputes_by_regression, numbers(steps), "age").code == "wrong-imputer"


@pytest.mark.filterwarnings("ignore:.*Early stopping")
@pytest.mark.parametrize("steps", BY_REGRESSION)
def test_any_regression_passes_with_a_floor_in_own_units(steps):
    answer = numbers(steps)
    checks.imputes_by_regression(answer, "age")
    checks.floor_in_own_units(answer, "age")
    checks.impute_differently(numbers(BY_NEIGHBOURS[1]), answer, "age")


@pytest.mark.filterwarnings("ignore:.*Early stopping")
@pytest.mark.parametrize("steps", BY_REGRESSION[:-1])
def test_a_regression_by_lines_or_trees_is_no_average_of_neighbours(steps):
    assert finding(checks.imputes_from_neighbours, numbers(steps), "age").code == "wrong-imputer"


@pytest.mark.parametrize("k", [1, 5, 20])
def test_neighbours_by_hand_pass_though_many_rows_are_equally_near(k):
    imputer = ByHand(KNeighborsRegressor(k), lambda rows: rows[["rooms"]])
    checks.imputes_from_neighbours(numbers([imputer]), "age")


@pytest.mark.parametrize("check", [checks.imputes_from_neighbours, checks.imputes_by_regression])
def test_a_mean_is_neither_kind_and_a_mean_for_each_group_needs_a_person(check):
    assert finding(check, numbers([SimpleImputer()]), "age").code == "imputer-blind"
    by_groups = ByHand(DecisionTreeRegressor(), lambda rows: rows[["rooms"]] > 1.5)
    with pytest.raises(checks.NeedsReview, match="whole groups"):
        check(numbers([by_groups]), "age")


def test_one_imputer_does_not_pass_for_two():
    first, second = numbers([FLOORED]), numbers([FLOORED, SCALE])
    assert "very same age" in finding(checks.impute_differently, first, second, "age").message


@pytest.mark.parametrize(
    "steps", [[SCALE, FLOORED], [prep.RobustScaler(), FLOORED], [log(), SCALE, FLOORED, SCALE]]
)
def test_a_floor_in_scaled_units_fails(steps):
    assert finding(checks.floor_in_own_units, numbers(steps), "age").code == "high-floor"


MEDIAN_PRICE = FLATS["price"].median()


@pytest.mark.parametrize(
    "bins",
    [
        prep.KBinsDiscretizer(2, encode="ordinal"),
        prep.KBinsDiscretizer(4, encode="ordinal"),
        prep.KBinsDiscretizer(8, encode="ordinal"),
        prep.FunctionTransformer(lambda prices: np.digitize(prices, [5, MEDIAN_PRICE + 1, 90])),
        prep.FunctionTransformer(lambda prices: pd.DataFrame(prices > MEDIAN_PRICE - 2)),
    ],
)
def test_bins_do_not_drown_other_columns(bins):
    binned = make_column_transformer(
        (make_pipeline(SimpleImputer(), bins), ["price"]), ("passthrough", ["age", "rooms"])
    )
    answer = fitted(lambda: make_pipeline(clone(binned), prep.MinMaxScaler(), KNNImputer()))
    checks.imputer_weighs_fairly(answer, "age", wide="price")


@pytest.mark.parametrize("floor", [0, -np.inf])
def test_impossible_values_that_become_gaps_dont_hide_or_fake_a_floor(floor):
    to_gaps = prep.FunctionTransformer(lambda table: table.where(table >= 0))
    answer = fitted(lambda: recipe([to_gaps, IterativeImputer(min_value=floor), clone(SCALE)]))
    if floor == 0:
        assert checks.imputes_at_least(answer, "age", 0) is None
    else:
        assert finding(checks.imputes_at_least, answer, "age", 0).code == "impossible-value"


@pytest.mark.filterwarnings("ignore:.*Early stopping")
def test_an_iterative_imputer_of_neighbours_is_both_kinds_but_counts_only_once():
    first, second = numbers(BY_REGRESSION[-1]), numbers(BY_REGRESSION[-1])
    checks.imputes_from_neighbours(first, "age")
    assert finding(checks.impute_differently, first, second, "age").code == "wrong-imputer"
