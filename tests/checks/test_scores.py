"""Scores with any scorer and any splitter, held against scikit-learn's own results."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, fbeta_score, get_scorer, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_score,
    train_test_split,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from pipegrade import checks
from pipegrade.checks.probing import metrics
from pipegrade.checks.probing.metrics import Predictions
from pipegrade.runner.worker.output_numbers import numbers
from tests.checks.helpers import TASK, finding, fitted, knn, recipe, split

RMSE = "neg_root_mean_squared_error"


def _table(count=240):
    random = np.random.RandomState(0)
    shop = np.repeat(np.arange(count // 6), 6)
    x = random.normal(size=count // 6)[shop] + random.normal(0, 0.01, count)
    amount = 2 * x + random.normal(0, 0.7, count // 6)[shop]
    words = np.where(x > 0, "good fine", "bad poor")
    return pd.DataFrame(
        {
            "shop": shop,
            "x": x,
            "text": [f"{word} w{n}" for n, word in enumerate(words)],
            "amount": amount,
            "stars": np.clip(amount / 1.5 + 3, 1, 5).round().astype(int),
            "size": pd.cut(amount, [-99, -1, 1, 99], labels=["s", "m", "l"]).astype(str),
            "rare": (amount > 2).astype(int),
            "liked": np.where(amount > 0, "yes", "no"),
        }
    )


TABLE = _table()


def answers(target, model, features="x"):
    X = TABLE[["x"]] if features == "x" else TABLE[features]
    parts = train_test_split(X, TABLE[target], random_state=0)
    names = dict(zip(["X_train", "X_test", "y_train", "y_test"], parts, strict=True))
    names["model"] = model.fit(parts[0], parts[2])
    task = checks.Task(TABLE, target=target, features=[features])

    def with_number(number=None):
        return task.answers(names | {"number": number}, "number", "model")

    return with_number, parts


@pytest.mark.parametrize(
    ("target", "model", "metric"),
    [
        ("amount", Ridge(), RMSE),
        ("amount", Ridge(), "neg_mean_absolute_error"),
        ("stars", Ridge(), "r2"),
        ("rare", LogisticRegression(class_weight={0: 1, 1: 4}), "f1"),
        ("rare", LogisticRegression(), "average_precision"),
        ("size", LogisticRegression(), "neg_log_loss"),
        ("size", LogisticRegression(), "f1_macro"),
        ("liked", LogisticRegression(), "neg_brier_score"),
        ("liked", LogisticRegression(), make_scorer(fbeta_score, beta=2, pos_label="no")),
    ],
)
def test_any_scorer_gives_scikit_learns_score(target, model, metric):
    given, (_, X_test, _, y_test) = answers(target, model)
    if metric == "neg_brier_score":
        actual = -np.mean((model.predict_proba(X_test)[:, 1] - (y_test == "yes")) ** 2)
    else:
        actual = get_scorer(metric)(model, X_test, y_test)
    checks.reports_score(*given(actual), metric)
    checks.reports_score(*given(abs(actual)), metric)
    assert finding(checks.reports_score, *given(actual * 0.9), metric).code == "misreported"
    if target != "liked":
        folds = KFold(3, shuffle=True, random_state=1)
        mean = cross_val_score(model, TABLE[["x"]], TABLE[target], cv=folds, scoring=metric).mean()
        checks.score_at_least(given()[1], mean - 1e-6, metric, folds=folds)
        too_low = finding(checks.score_at_least, given()[1], mean + 1e-6, metric, folds=folds)
        assert f"{abs(mean):.3f}" in too_low.message


def test_the_limit_of_an_error_is_its_most():
    model = answers("amount", Ridge())[0]()[1]
    checks.score_at_least(model, 0.9, "rmse")
    assert "should be at most 0.3" in finding(checks.score_at_least, model, 0.3, "rmse").message


@pytest.mark.parametrize("reading", ["roc_auc_ovr", "roc_auc_ovo", "roc_auc_ovr_weighted"])
def test_a_multiclass_auc_may_be_averaged_in_any_way(reading):
    given, (_, X_test, _, y_test) = answers("size", model := LogisticRegression())
    checks.reports_score(*given(get_scorer(reading)(model, X_test, y_test)), "roc_auc")
    assert finding(checks.reports_score, *given(0.5), "roc_auc").code == "misreported"


def test_f1_of_text_labels_takes_the_last_for_positive():
    given, (_, X_test, _, y_test) = answers("liked", model := LogisticRegression())
    checks.reports_score(*given(f1_score(y_test, model.predict(X_test), pos_label="yes")), "f1")


def test_groups_unmask_a_model_that_recognizes_them():
    model = answers("amount", KNeighborsRegressor(1))[0]()[1]
    checks.score_at_least(model, 0.6, "rmse")
    for folds in (3, GroupKFold(3)):
        failed = finding(checks.score_at_least, model, 0.6, "rmse", folds=folds, groups="shop")
        assert failed.code == "low-score"
    assert finding(checks.score_at_least, model, 0.6, "rmse", folds=TimeSeriesSplit(3))


def test_remembered_labels_earn_nothing():
    class Lookup(BaseEstimator):
        def fit(self, rows, labels):
            return self

        def predict(self, rows):
            return TABLE.set_index("x")["amount"].reindex(rows["x"]).fillna(0).to_numpy()

    model = answers("amount", Lookup())[0]()[1]
    assert "doesn't come from learning" in finding(checks.score_at_least, model, 0.9, "r2").message


@pytest.mark.parametrize(
    ("metric", "problem"),
    [("acuracy", "Similar names: accuracy"), ("f1", "doesn't suit"), (f1_score, "make_scorer")],
)
def test_an_unsuitable_metric_is_the_authors_mistake(metric, problem):
    with pytest.raises(ValueError, match=problem):
        checks.score_at_least(answers("amount", Ridge())[0]()[1], 0.5, metric)


def test_a_reported_cross_validation_score_needs_the_stated_folds_and_rows():
    given, (X, _, y, _) = answers("amount", model := KNeighborsRegressor(1))
    options = {"folds": GroupKFold(4), "groups": "shop"}

    def score(X, y, cv, groups=None):
        return -cross_val_score(model, X, y, cv=cv, groups=groups, scoring=RMSE).mean()

    right = score(X, y, GroupKFold(4), TABLE["shop"][X.index])
    checks.reports_cv_score(*given(round(right, 3)), "rmse", **options)
    ungrouped = finding(checks.reports_cv_score, *given(score(X, y, 4)), "rmse", **options)
    assert "rows of one shop on both sides" in ungrouped.message
    whole = score(TABLE[["x"]], TABLE["amount"], GroupKFold(4), TABLE["shop"])
    assert "test rows" in finding(checks.reports_cv_score, *given(whole), "rmse", **options).message
    checks.reports_cv_score(*given(whole), "rmse", rows="all", **options)


def test_a_number_of_folds_is_stratified_for_a_classifier():
    given, (X, _, y, _) = answers("rare", model := LogisticRegression())
    checks.reports_cv_score(*given(cross_val_score(model, X, y, scoring="f1").mean()), "f1")


def test_a_random_model_and_a_search_report_rightly():
    given, (X, _, y, _) = answers("amount", forest := RandomForestRegressor(3))
    np.random.seed(7)
    checks.reports_cv_score(*given(cross_val_score(forest, X, y, cv=2).mean()), "r2", folds=2)
    assert finding(checks.reports_cv_score, *given(0.1), "r2", folds=2).code == "misreported"
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [2, 3, 4]}, cv=2)
    given, _ = answers("amount", search)
    for number in (search.best_score_, cross_val_score(search, X, y, cv=2).mean()):
        checks.reports_cv_score(*given(number), "r2", folds=2)


def test_a_model_of_text_takes_a_series_or_a_table():
    given, parts = answers("liked", make_pipeline(TfidfVectorizer(), LogisticRegression()), "text")
    checks.score_at_least(given()[1], 0.8)
    assert finding(checks.score_at_least, given()[1], 0.99).code == "low-score"

    task = checks.Task(TABLE, target="liked", features=["text"])
    words = make_column_transformer((TfidfVectorizer(), "text"))
    fitted = make_pipeline(words, LogisticRegression()).fit(parts[0].to_frame(), parts[2])
    checks.score_at_least(task.answer({"model": fitted}, "model"), 0.8)
    for first in (TfidfVectorizer(), make_column_transformer((TfidfVectorizer(), "text"))):
        unfitted = make_pipeline(first, LogisticRegression())
        checks.score_at_least(task.answer({"model": unfitted}, "model"), 0.8, slack=None)


def test_a_large_vocabulary_is_narrowed_and_no_word_is_lost():
    table = TfidfVectorizer().fit_transform([f"w{n} v{n}" for n in range(1500)])
    narrow = numbers(table)["features"]
    assert narrow.shape == (1500, 512)
    assert np.allclose(narrow.sum(axis=1), np.asarray(table.sum(axis=1)).ravel())


@pytest.mark.filterwarnings("error")
def test_a_column_of_the_students_own_needs_no_review():
    def notebook(table):
        table = table[table["kind"].notna()].reset_index(drop=True)
        rows = split(table.assign(small=(table["rooms"] == 1).astype(float)))
        wider = ColumnTransformer([*recipe().transformers, ("own", "passthrough", ["small"])])
        return rows | {"it": knn(wider).fit(rows["X_train"], rows["y_train"])}

    assert checks.score_at_least(TASK.answer(notebook, "it"), 0.8) is None


def test_a_cross_validation_stops_once_its_limit_is_out_of_reach():
    answer, fits = fitted(lambda: knn(recipe(), k=200)), []
    ask = answer.work.ask
    answer.work.ask = lambda name, **given: fits.append(given.get("fit")) or ask(name, **given)
    assert finding(checks.score_at_least, answer, 0.99, folds=10).code == "low-score"
    assert sum(fit is not None for fit in fits) == 1


@pytest.mark.parametrize("predicted", [[0, 1, 2, 2], [0.0, 1.0, 2.0, 2.0], [0.1, 1, 2, 2], "abcd"])
def test_our_own_accuracy_is_scikit_learns(predicted):
    labels = np.array([0, 1, 1, 2])
    rows, predictions = (
        pd.DataFrame(labels),
        Predictions({"predict": np.array([*predicted])}, labels),
    )
    ours, theirs = metrics._named("accuracy"), metrics._from_scikit_learn("accuracy")
    np.testing.assert_equal(
        ours.score(rows, labels, predictions), theirs.score(rows, labels, predictions)
    )
