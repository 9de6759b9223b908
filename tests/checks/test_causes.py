"""A finding names the real cause, and quotes no number that looks healthy."""

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, PowerTransformer, StandardScaler

from pipegrade import checks
from tests.checks.helpers import FLATS, TASK, finding, fitted, log, recipe, split

FILL, MODE, SCALE = SimpleImputer(), SimpleImputer(strategy="most_frequent"), StandardScaler()


def then_by_position(step, positions):
    """The first step moves kind's three columns to the front of age, rooms and price."""
    first = make_column_transformer(
        (make_pipeline(MODE, OneHotEncoder(sparse_output=False)), ["kind"]), remainder=FILL
    )
    second = make_column_transformer((step, positions), remainder="passthrough")
    return fitted(lambda: make_pipeline(first, second))


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [
        (OneHotEncoder(drop="first"), "leaves out one category"),
        (OrdinalEncoder(), "one column of codes"),
    ],
)
def test_too_few_columns_are_put_down_to_the_encoder(encoder, cause):
    answer = fitted(lambda: recipe(kind=[MODE, encoder]))
    assert cause in finding(checks.has_columns, answer, 6).message
    assert finding(checks.has_columns, answer, [6, 7], hint="Count.").hint == "Count."
    checks.has_columns(answer, [4, 5])


def test_positions_from_the_raw_table_are_named():
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    findings = [
        finding(checks.has_columns, then_by_position(encoder, [3]), 6),
        finding(checks.skew_below, then_by_position(log(), [3]), "price", 1),
        finding(checks.on_common_scale, then_by_position(SCALE, [0, 1, 2]), ["age"]),
    ]
    assert all("positions from the raw table" in found.hint for found in findings)
    plain = finding(checks.on_common_scale, fitted(lambda: recipe([FILL])), ["age"])
    assert "position" not in plain.hint


def test_dummies_before_the_split_are_named():
    def notebook(table):
        rows = split(pd.get_dummies(table))
        return rows | {"it": make_pipeline(FILL, SCALE).fit(rows["X_train"])}

    assert "`get_dummies`" in finding(checks.uses_every_column, TASK.answer(notebook, "it")).hint


def test_a_wrong_order_with_a_healthy_result_quotes_no_skewness():
    answer = fitted(lambda: recipe(price=[FILL, SCALE, PowerTransformer()]))
    found = finding(checks.reshapes_before_scaling, answer, "price")
    assert "`StandardScaler` comes before `PowerTransformer`" in found.message
    assert "skewness" not in found.message


def test_an_unscaled_count_is_not_described_by_its_deviation():
    found = finding(checks.on_common_scale, fitted(lambda: recipe([FILL])), ["rooms"])
    assert f"it runs from 1 to {FLATS['rooms'].max()}" in found.message
