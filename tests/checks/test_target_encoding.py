import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

from pipegrade import checks
from tests.checks.helpers import FLATS, TASK, finding, fitted, knn, split


def function(encode, task=TASK):
    return task.answer(split(FLATS) | {"encode": encode}, "encode")


def library(rows, labels):
    return TargetEncoder(cv=2).fit_transform(rows[["kind"]], labels)


def leave_one_out(rows, labels):
    groups = labels.groupby(rows["kind"])
    prior = (labels.sum() - labels) / (len(labels) - 1)
    return (groups.transform("sum") - labels + 50 * prior) / (groups.transform("size") + 49)


def from_earlier_rows(rows, labels):
    groups = labels.groupby(rows["kind"])
    return list((groups.cumsum() - labels + 0.5) / (groups.cumcount() + 1))


def naive(rows, labels):
    return labels.groupby(rows["kind"]).transform("mean")


def smoothed(rows, labels):
    groups = labels.groupby(rows["kind"])
    return (groups.transform("sum") + 1000 * labels.mean()) / (groups.transform("size") + 1000)


def large_levels_only(rows, labels):
    return naive(rows, labels).where(labels.groupby(rows["kind"]).transform("size") >= 20, 0.5)


def noisy(rows, labels):
    return naive(rows, labels) + np.random.RandomState(0).normal(0, 0.2, len(rows))


def fit_then_transform(rows, labels):
    return TargetEncoder().fit(rows[["kind"]], labels).transform(rows[["kind"]])


class NotCrossFitted(TargetEncoder):
    def fit_transform(self, X, y):
        return self.fit(X, y).transform(X)


def columns(encoder):
    return make_column_transformer((encoder, ["kind"]), (SimpleImputer(), ["age", "price"]))


@pytest.fixture(autouse=True)
def seeded_folds():
    np.random.seed(0)


@pytest.mark.parametrize("encode", [library, leave_one_out, from_earlier_rows])
def test_an_encoding_from_other_rows_passes(encode):
    checks.encodes_target(function(encode), "kind")
    checks.no_own_label(function(encode), "kind")


@pytest.mark.parametrize("encode", [naive, smoothed, large_levels_only, noisy, fit_then_transform])
def test_an_encoding_that_saw_the_own_label_fails(encode):
    checks.encodes_target(function(encode), "kind")
    assert finding(checks.no_own_label, function(encode), "kind").code == "own-label"


@pytest.mark.parametrize("wrap", [make_pipeline, knn])
def test_transformers_and_pipelines_are_judged_by_what_they_train_on(wrap):
    sound = fitted(lambda: wrap(columns(TargetEncoder())))
    checks.encodes_target(sound, "kind")
    checks.no_own_label(sound, "kind")
    broken = fitted(lambda: wrap(columns(NotCrossFitted())))
    assert finding(checks.no_own_label, broken, "kind").code == "own-label"


def test_a_continuous_target_works_too():
    task = checks.Task(FLATS, target="price", split=("a", "b", "c", "d"))
    checks.no_own_label(function(leave_one_out, task), "kind")
    assert finding(checks.no_own_label, function(naive, task), "kind").code == "own-label"


@pytest.mark.parametrize(
    ("encode", "code"),
    [
        (lambda rows, _: rows["kind"].map(rows["kind"].value_counts()), "target-blind"),
        (lambda rows, labels: np.sort(naive(rows, labels)), "target-blind"),
        (lambda rows, labels: naive(rows, labels).where(labels == 1), "nan"),
        (lambda rows, _: rows["kind"], "text"),
        (lambda rows, labels: labels.groupby(rows["kind"]).mean(), "error"),
        (lambda rows, _: rows["nothing"], "error"),
        (lambda rows, _: None, "missing"),
        (0.38, "error"),
        (FunctionTransformer(lambda rows: rows[["rooms"]]), "target-blind"),
    ],
)
def test_what_is_no_target_encoding_gets_a_finding(encode, code):
    assert finding(checks.encodes_target, function(encode), "kind").code == code


@pytest.mark.parametrize("encode", [library, leave_one_out])
def test_a_lone_row_gets_the_overall_mean(encode):
    checks.falls_back_to_mean(function(encode), "kind")


@pytest.mark.parametrize("default", [0, 0.5, -1])
def test_a_typed_default_is_not_the_mean(default):
    def encode(rows, labels):
        groups = labels.groupby(rows["kind"])
        return ((groups.transform("sum") - labels) / (groups.transform("size") - 1)).fillna(default)

    found = finding(checks.falls_back_to_mean, function(encode), "kind")
    assert (found.code, f"row {default:.2f}" in found.message) == ("wrong-default", True)


def test_positions_used_as_an_index_are_named():
    def by_position(rows, labels):
        return library(rows, labels.loc[np.arange(len(rows))])

    assert "`iloc`" in finding(checks.encodes_target, function(by_position), "kind").hint
