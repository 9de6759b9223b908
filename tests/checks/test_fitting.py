from functools import partial

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection

from pipegrade import checks
from tests.checks.helpers import FLATS, TASK, finding, knn, recipe, split

ROWS = split(FLATS)
UNSCALED = recipe([SimpleImputer(strategy="constant")], [SimpleImputer(strategy="constant")])
ESTIMATORS = [
    recipe(),
    knn(UNSCALED),
    knn(recipe([StandardScaler(), KNNImputer()])),
    knn(recipe([IterativeImputer(sample_posterior=True, max_iter=2), StandardScaler()])),
    make_pipeline(recipe(), LogisticRegression()),
    GridSearchCV(knn(recipe()), {"kneighborsclassifier__n_neighbors": [3, 9]}, cv=2),
]
RANDOM = [
    recipe(price=[SimpleImputer(), QuantileTransformer(n_quantiles=20, subsample=50)]),
    make_pipeline(recipe(), BaggingClassifier(KNeighborsClassifier(), 3)),
    knn(recipe(), GaussianRandomProjection(4)),
]


def fitted_on(estimator, chosen):
    rows = chosen(ROWS["X_train"])
    it = clone(estimator).fit(rows, ROWS["y_train"][rows.index])
    return TASK.answer(ROWS | {"it": it}, "it")


@pytest.mark.parametrize("estimator", ESTIMATORS + RANDOM)
def test_the_training_rows_pass_in_any_order(estimator):
    checks.fitted_on_training_rows(fitted_on(estimator, lambda rows: rows))
    checks.fitted_on_training_rows(fitted_on(estimator, lambda rows: rows[::-1]))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_part_of_the_training_rows_fails(estimator):
    found = finding(checks.fitted_on_training_rows, fitted_on(estimator, lambda rows: rows[:150]))
    assert (found.code, "all of `X_train`" in found.title) == ("other-rows", True)


def test_a_seeded_imputer_passes_after_it_has_used_up_draws():
    drawing = IterativeImputer(sample_posterior=True, max_iter=2, random_state=0, min_value=0)
    it = recipe([drawing, StandardScaler()]).fit(ROWS["X_train"])
    it.transform(ROWS["X_test"])
    checks.fitted_on_training_rows(TASK.answer(ROWS | {"it": it}, "it"))


def test_a_step_that_another_model_fitted_again_fails():
    last = KNeighborsClassifier()
    models = [make_pipeline(clone(steps), last) for steps in (recipe(), UNSCALED)]
    for model in models:
        model.fit(ROWS["X_train"], ROWS["y_train"])
    first, second = (TASK.answer(ROWS | {"it": model}, "it") for model in models)
    checks.fitted_on_training_rows(second)
    assert finding(checks.fitted_on_training_rows, first).code == "other-rows"


class CannotBeFitted:
    def __init__(self, steps):
        self.transform = steps.transform


@pytest.mark.parametrize(
    "check",
    [
        checks.fitted_on_training_rows,
        partial(checks.reshapes_before_scaling, column="price"),
        partial(checks.imputer_weighs_fairly, column="age", wide="price"),
        partial(checks.learns_scale, column="age"),
    ],
)
def test_what_cannot_be_fitted_again_does_not_pass(check):
    steps = recipe(price=[SimpleImputer(), StandardScaler(), FunctionTransformer(np.arcsinh)])
    it = CannotBeFitted(steps.fit(ROWS["X_train"][:150]))
    with pytest.raises(checks.NeedsReview, match="can't be fitted"):
        check(TASK.answer(lambda table: split(table) | {"it": it}, "it"))


def test_without_the_splits_variables_the_splitters_rows_are_compared():
    def notebook(table, count):
        train, _ = train_test_split(table.drop(columns="sold"), random_state=0)
        return {"it": recipe().fit(train[:count])}

    checks.fitted_on_training_rows(TASK.answer(partial(notebook, count=None), "it"))
    with pytest.raises(checks.NeedsReview, match="behaves otherwise"):
        checks.fitted_on_training_rows(TASK.answer(partial(notebook, count=150), "it"))


def maker(function):
    return TASK.answer(ROWS | {"make": function}, "make")


def test_new_steps_pass_and_so_do_shared_ones_that_learn_nothing():
    copy = FunctionTransformer()
    checks.makes_new_steps(maker(lambda k: knn(copy, recipe(), k=k)), [3], [9])


def test_a_shared_step_fails_and_is_left_as_it_was():
    scaler, last = StandardScaler(), KNeighborsClassifier()
    for make in [
        lambda k: knn(clone(UNSCALED), scaler, k=k),
        lambda k: make_pipeline(recipe(), last.set_params(n_neighbors=k)),
    ]:
        assert finding(checks.makes_new_steps, maker(make), [3], [9]).code == "shared-steps"
    assert not hasattr(scaler, "mean_")
