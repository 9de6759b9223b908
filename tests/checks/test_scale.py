"""Whether a column is scaled, where that takes a copy that is fitted on other values."""

import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, RobustScaler, StandardScaler

from pipegrade import checks
from tests.checks.helpers import FLATS, finding, fitted, log, recipe, split


def small_values_only(rows):
    if rows.max() > 1000:
        raise ValueError("This is no age.")
    return rows


def guarded(*steps):
    guard = FunctionTransformer(small_values_only)
    return fitted(lambda: recipe([SimpleImputer(), guard, *steps]))


def test_a_scaler_without_centring_passes_beside_an_indicator_of_gaps():
    steps = [SimpleImputer(add_indicator=True), RobustScaler(with_centering=False)]
    checks.on_common_scale(fitted(lambda: recipe(steps)), ["age"])


def test_a_logarithm_is_no_scaler_beside_an_indicator_of_gaps():
    answer = fitted(lambda: recipe([SimpleImputer(add_indicator=True), log()]))
    assert finding(checks.on_common_scale, answer, ["age"]).code == "unscaled"


@pytest.mark.parametrize("check", [checks.on_common_scale, checks.left_unscaled])
def test_a_column_that_may_or_may_not_be_scaled_needs_a_person(check):
    with pytest.raises(checks.NeedsReview, match="the scale of age"):
        check(guarded(RobustScaler(with_centering=False)), ["age"])


def test_a_narrow_column_in_its_own_units_does_not_pass_for_want_of_a_copy():
    steps = make_pipeline(SimpleImputer(), FunctionTransformer(small_values_only))
    table = FLATS.assign(rooms=FLATS["rooms"] - 2)
    rows = split(table)
    it = make_column_transformer((steps, ["rooms"])).fit(rows["X_train"])
    answer = checks.Task(table, target="sold").answer(rows | {"it": it}, "it")
    with pytest.raises(checks.NeedsReview, match="the scale of rooms"):
        checks.on_common_scale(answer, ["rooms"])


def test_plain_cases_need_no_copy():
    checks.on_common_scale(guarded(StandardScaler(with_mean=False)), ["age"])
    assert finding(checks.on_common_scale, guarded(), ["rooms"]).code == "unscaled"
