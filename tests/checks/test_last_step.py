import numpy as np
import pytest
from sklearn import ensemble, linear_model
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler, TargetEncoder
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pipegrade import checks
from tests.checks.helpers import FLATS, finding, fitted, knn, recipe

PRICES = checks.Task(FLATS[["age", "rooms", "sold", "price"]].dropna(), target="price")


class Subclass(KNeighborsClassifier):
    pass


class ByHand(ClassifierMixin, BaseEstimator):
    """It gives no probabilities, and the nearest rows count most."""

    def fit(self, X, y):
        self.rows_, self.labels_ = np.asarray(X), np.asarray(y)
        return self

    def predict(self, X):
        nearest = np.abs(np.asarray(X)[:, None] - self.rows_).max(axis=2).argsort(axis=1)[:, :6]
        return (self.labels_[nearest] @ [6, 5, 4, 3, 2, 1] > 10).astype(int)


class Wrapper:
    def __init__(self, model):
        self.parts = recipe(), model

    def fit(self, X, y):
        self.parts[1].fit(self.parts[0].fit_transform(X), y)
        return self

    def predict(self, X):
        return self.parts[1].predict(self.parts[0].transform(X))


def ending_in(step):
    return fitted(lambda: make_pipeline(recipe(), clone(step)))


def regression(*steps):
    def notebook(table):
        parts = train_test_split(table.drop(columns="price"), table["price"], random_state=0)
        rows = dict(zip(["X_train", "X_test", "y_train", "y_test"], parts, strict=True))
        return rows | {"it": make_pipeline(*steps).fit(rows["X_train"], rows["y_train"])}

    return PRICES.answer(notebook, "it")


@pytest.mark.parametrize(
    "step",
    [
        KNeighborsClassifier(1),
        KNeighborsClassifier(4),
        KNeighborsClassifier(90),
        KNeighborsClassifier(280),
        KNeighborsClassifier(weights="distance", p=1),
        KNeighborsClassifier(weights=lambda distances: np.exp(-distances), metric="cosine"),
        Subclass(),
        ByHand(),
        ensemble.BaggingClassifier(KNeighborsClassifier(), 3, max_features=4),
        CalibratedClassifierCV(KNeighborsClassifier(), cv=2),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 9]}, cv=2),
    ],
)
def test_any_vote_of_neighbours_passes(step):
    checks.ends_in_neighbours(ending_in(step))


def test_the_steps_before_the_last_may_use_the_labels():
    encoded = recipe(kind=[SimpleImputer(strategy="most_frequent"), TargetEncoder()])
    checks.ends_in_neighbours(fitted(lambda: knn(encoded, StandardScaler())), k=5)


@pytest.mark.parametrize(
    "step",
    [
        linear_model.LogisticRegression(),
        SVC(),
        GaussianNB(),
        NearestCentroid(),
        DummyClassifier(),
        DecisionTreeClassifier(random_state=0),
        DecisionTreeClassifier(max_depth=3, random_state=0),
        ensemble.RandomForestClassifier(10, random_state=0),
        ensemble.GradientBoostingClassifier(n_estimators=5),
        ensemble.HistGradientBoostingClassifier(max_iter=5),
    ],
)
def test_another_classifier_is_no_vote(step):
    found = finding(checks.ends_in_neighbours, ending_in(step))
    assert (found.code, "is not k-NN" in found.title) == ("wrong-model", True)


def test_a_wrapper_is_judged_by_what_it_holds():
    checks.ends_in_neighbours(fitted(lambda: Wrapper(KNeighborsClassifier(7))), k=7)
    found = finding(checks.ends_in_neighbours, fitted(lambda: Wrapper(SVC())))
    assert found.code == "wrong-model"


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_k_is_counted(weights):
    checks.ends_in_neighbours(ending_in(KNeighborsClassifier(15, weights=weights)), k=15)
    found = finding(checks.ends_in_neighbours, ending_in(Subclass(9, weights=weights)), k=15)
    assert "the 9 nearest" in found.message


@pytest.mark.parametrize(
    ("k", "metric"), [(9, "cosine"), (30, "cosine"), (90, "euclidean"), (280, "euclidean")]
)
def test_k_is_counted_with_any_distance_and_at_any_size(k, metric):
    answer = ending_in(KNeighborsClassifier(k, metric=metric))
    checks.ends_in_neighbours(answer, k=k)
    assert finding(checks.ends_in_neighbours, answer, k=15).code == "wrong-model"


def test_a_k_that_cannot_be_counted_does_not_pass():
    with pytest.raises(checks.NeedsReview, match="number of neighbours"):
        checks.ends_in_neighbours(ending_in(ByHand()), k=15)


def test_logistic_regression_is_told_inside_a_wrapper_without_probabilities():
    checks.ends_in_logistic_regression(fitted(lambda: Wrapper(linear_model.LogisticRegression())))
    tree = fitted(lambda: Wrapper(DecisionTreeClassifier()))
    assert finding(checks.ends_in_logistic_regression, tree).code == "wrong-model"
    with pytest.raises(checks.NeedsReview, match="no probabilities"):
        checks.ends_in_logistic_regression(ending_in(ByHand()))


def test_a_model_that_takes_gaps_is_no_logistic_regression():
    trees = ensemble.HistGradientBoostingClassifier(max_iter=20)
    answer = fitted(lambda: make_pipeline(recipe(counts=["passthrough"]), trees))
    assert finding(checks.ends_in_logistic_regression, answer).code == "wrong-model"


def test_logistic_regression():
    for step in [
        linear_model.LogisticRegression(C=0.01, class_weight="balanced"),
        linear_model.SGDClassifier("log_loss", random_state=0),
    ]:
        checks.ends_in_logistic_regression(ending_in(step))
    for step in [KNeighborsClassifier(), LinearSVC(), DecisionTreeClassifier(), GaussianNB()]:
        assert finding(checks.ends_in_logistic_regression, ending_in(step)).code == "wrong-model"


@pytest.mark.parametrize("first", ["passthrough", PolynomialFeatures(3)])
def test_ridge(first):
    for step in [
        linear_model.Ridge(1e-3),
        linear_model.Ridge(1000, fit_intercept=False),
        linear_model.Ridge(solver="lsqr"),
        linear_model.RidgeCV(),
        TransformedTargetRegressor(linear_model.Ridge(), func=np.log, inverse_func=np.exp),
    ]:
        checks.ends_in_ridge(regression(first, StandardScaler(), step))
    checks.ends_in_ridge(regression(first, linear_model.Ridge()))
    unscaled = regression(first, linear_model.LinearRegression())
    assert finding(checks.ends_in_ridge, unscaled).code == "wrong-model"
    for step in [
        linear_model.LinearRegression(),
        linear_model.Lasso(),
        linear_model.Lasso(0.01, max_iter=10_000),
        DecisionTreeRegressor(),
        KNeighborsRegressor(),
    ]:
        answer = regression(first, StandardScaler(), step)
        assert finding(checks.ends_in_ridge, answer).code == "wrong-model"
