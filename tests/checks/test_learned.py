import numpy as np
import pytest
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from pipegrade import checks
from tests.checks.tails import answer_from, finding, fitted


def binned(count=5, encode="onehot-dense", strategy="quantile", column="months"):
    bins = steps.KBinsDiscretizer(count, encode=encode, strategy=strategy)
    return make_column_transformer((bins, [column]), remainder="passthrough")


def cut_at(edges):
    return steps.FunctionTransformer(lambda x: np.eye(len(edges) + 1)[np.digitize(x.months, edges)])


@pytest.mark.parametrize(
    ("recipe", "column"),
    [
        (binned(), "months"),
        (binned(encode="onehot", column="price"), "price"),
        (make_pipeline(binned(), steps.StandardScaler(), Ridge()), "months"),
        (make_pipeline(binned(encode="ordinal"), steps.SplineTransformer(5, 0)), "months"),
    ],
)
def test_learned_edges_pass(recipe, column):
    checks.learns_edges(fitted(recipe), column)


@pytest.mark.parametrize("column", ["months", "price"])
def test_equally_full_bins_pass_also_beside_the_column_itself(column):
    recipe = binned(column=column)
    recipe.transformers.append(("also", "passthrough", [column]))
    checks.has_bins(fitted(recipe), column, 5)


@pytest.mark.parametrize("column", ["months", "price"])
def test_equally_wide_bins_are_told_from_equally_full_ones(column):
    checks.has_bins(fitted(binned(3, strategy="uniform", column=column)), column, 3, "uniform")
    found = finding(checks.has_bins, fitted(binned(3, column=column)), column, 3, "uniform")
    assert "widths differ" in found.message


@pytest.mark.parametrize(
    "build",
    [
        lambda train, labels, rows: binned().fit(rows),
        lambda train, labels, rows: binned(strategy="uniform").fit(rows),
        lambda train, labels, rows: cut_at(rows.months.quantile([0.3, 0.6])).fit(train),
    ],
)
def test_edges_from_all_rows_are_found(build):
    assert finding(checks.learns_edges, answer_from(build), "months").code == "leaked-edges"


@pytest.mark.parametrize(
    ("recipe", "seen"),
    [
        (steps.StandardScaler(), "No step cuts"),
        (binned(4), "4 bins, not 5"),
        (binned(encode="ordinal"), "share 1 of the columns"),
        (binned(strategy="uniform"), "% of the training rows"),
    ],
)
def test_other_bins_are_described(recipe, seen):
    found = finding(checks.has_bins, fitted(recipe), "months", 5)
    assert found.code == "bins"
    assert seen in found.message


@pytest.mark.parametrize(
    "recipe",
    [
        steps.PowerTransformer(),
        make_pipeline(steps.PowerTransformer("box-cox"), steps.MinMaxScaler(), Ridge()),
        steps.QuantileTransformer(n_quantiles=50),
    ],
)
def test_a_learned_curve_passes(recipe):
    checks.learns_power(fitted(recipe), "price")
    checks.learns_scale(fitted(recipe), "price")


def test_a_scaler_alone_learns_no_power():
    assert finding(checks.learns_power, fitted(steps.StandardScaler()), "price").code == "skew"


def test_edges_from_the_batch_are_called_a_leak():
    cut = steps.FunctionTransformer(lambda x: np.eye(2)[(x.months > x.months.median()) * 1])
    assert finding(checks.learns_edges, fitted(cut), "months").code == "leakage"


def test_lambda_from_all_rows_is_found():
    answer = answer_from(lambda train, labels, rows: steps.PowerTransformer().fit(rows))
    assert finding(checks.learns_power, answer, "price").code == "leaked-lambda"


@pytest.mark.parametrize(
    ("check", "column", "first"),
    [
        (checks.learns_power, "price", steps.PowerTransformer),
        (checks.learns_edges, "months", binned),
    ],
)
def test_a_leaky_scaler_is_not_blamed_on_the_step_before_it(check, column, first):
    def build(train, labels, rows):
        step = first().fit(train)
        return make_pipeline(step, steps.StandardScaler().fit(step.transform(rows)))

    check(answer_from(build), column)
    assert finding(checks.no_leakage, answer_from(build)).code == "leakage"


@pytest.mark.parametrize(
    ("check", "column", "recipe"),
    [
        (checks.learns_scale, "price", steps.FunctionTransformer(lambda x: (x - 3) / 2)),
        (checks.learns_edges, "months", make_pipeline(cut_at([10, 20]), steps.StandardScaler())),
        (
            checks.learns_power,
            "price",
            make_pipeline(steps.FunctionTransformer(lambda x: x**0.09), steps.StandardScaler()),
        ),
    ],
)
def test_typed_in_numbers_are_found(check, column, recipe):
    assert finding(check, fitted(recipe), column).code == "frozen"
