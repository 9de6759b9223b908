"""The column-recipes solution gives the course's figures, and those that its prose quotes."""

import numpy as np
import pytest
from pytest import approx
from sklearn.preprocessing import QuantileTransformer

from tests.labs.solved import solved_variables

NAME = "column-recipes"


@pytest.fixture(scope="module")
def solved():
    return solved_variables(NAME)


def test_scaling_rounds_the_bowl(solved):
    raw, scaled = (solved["curvatures"](table) for table in solved["bowls"].values())
    assert raw == approx([208.62, 2798.59], abs=0.005)
    assert scaled == approx([0.9, 1.1], abs=0.005)
    assert [raw[1] / raw[0], scaled[1] / scaled[0]] == approx([13.4, 1.2], abs=0.05)
    target = solved["aged"]["Survived"].to_numpy()
    slow, quick = (len(solved["descend"](t, target)[0]) - 1 for t in solved["bowls"].values())
    assert slow > 10 * quick


def test_each_tool_reshapes_fare(solved):
    skews = {tool: values.skew() for tool, values in solved["reshaped"].items()}
    expected = {"raw": 4.79, "log1p": 0.39, "Yeo-Johnson": -0.04, "quantiles": -0.93}
    assert skews == approx(expected, abs=0.005)  # and Box-Cox is absent, as it refused
    assert solved["tools"]["Yeo-Johnson"].lambdas_ == approx([-0.098], abs=0.0005)
    free = solved["reshaped"]["quantiles"][solved["all_fares"]["Fare"] == 0]
    assert list(free) == approx([-5.20] * 15, abs=0.005)


def test_the_quantiles_skewness_depends_on_their_number(solved):
    """The course's -0.94 comes from 100 quantiles; the lab takes one for each row."""
    coarse = QuantileTransformer(n_quantiles=100, output_distribution="normal")
    fares = coarse.set_output(transform="pandas").fit_transform(solved["all_fares"])
    assert fares["Fare"].skew() == approx(-0.94, abs=0.005)


def test_dropping_a_port_restores_the_rank(solved):
    ranks = [(np.linalg.matrix_rank(d), d.shape[1]) for d in solved["designs"].values()]
    assert ranks == [(3, 4), (3, 3)]


def test_many_levels(solved):
    passengers = solved["passengers"]
    assert (len(passengers), len(solved["X_test"])) == (891, 179)
    assert solved["all_tickets"].nunique() == 681
    assert solved["hashed"].shape == (891, 32)
    counts = solved["extracted"]["title"].value_counts()
    assert ((counts >= 10).sum(), (counts < 10).sum()) == (4, 13)
    codes = solved["title_encoder"].fit_transform(solved["X"])
    assert sorted(np.ravel(codes.sum(axis=0))) == [counts[4:].sum(), *counts[3::-1]]


def test_target_encoding_leaks_unless_it_is_cross_fitted(solved):
    """These depend on the seed, so they get about two standard errors of 1,500 and 500 flips."""
    assert (len(solved["lottery"]), len(solved["learn"])) == (2000, 1500)
    for scores, training in [(solved["naive_scores"], 0.775), (solved["honest_scores"], 0.496)]:
        assert scores["training"] == approx(training, abs=0.026)
        assert scores["test"] == approx(0.505, abs=0.045)


def test_smoothing_moves_a_rare_title_and_not_a_common_one(solved):
    titles = solved["by_title"]
    assert list(titles.loc["the Countess"]) == approx([1, 1, 0.44], abs=0.005)
    assert titles.loc["Mr", "smoothed"] == approx(titles.loc["Mr", "mean"], abs=0.005)


def test_the_nearest_fares_give_the_age(solved):
    ages, fares = solved["five"][:4].T
    assert solved["nearest_age"](8.46, fares, ages, 2) == 24
    assert solved["nearest_age"](8.46, fares, ages, 4) == ages.mean() == 30.25


def test_what_imputers_invent(solved):
    spreads = {kind: ages.std(ddof=1) for kind, ages in solved["filled"].items()}
    negative = {kind: (ages < 0).sum() for kind, ages in solved["filled"].items()}
    assert (solved["ageless"].sum(), negative) == (177, {"mean": 0, "k-NN": 0, "iterative": 7})
    assert solved["family"]["Age"].std() == approx(14.53, abs=0.005)
    assert [spreads["mean"], spreads["iterative"]] == approx([13.00, 13.60], abs=0.005)
    # Many distances tie, and the machine's sort picks among them. The course saw 13.29.
    assert 13.25 < spreads["k-NN"] < 13.75


def test_only_the_tree_takes_the_bare_columns(solved):
    accuracies = solved["accuracies"]
    assert list(accuracies.loc["tree_recipe", ["k-NN", "logistic"]]) == ["refuses NaN"] * 2
    assert np.ptp(accuracies["tree"].astype(float)) < 0.02
    assert (accuracies.drop("tree_recipe").astype(float) > 0.75).all(axis=None)
