"""A setting that is chosen by a score that includes test rows."""

import pickle

import numpy as np
import pytest
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate

from pipegrade import checks
from tests.checks.helpers import TASK, finding, knn, recipe, split

# Left to itself, a cross-validation prefers the same of these with the twin's test rows.
KS, SETTING = [1, 9], "kneighborsclassifier__n_neighbors"


def by_accuracy(X, y):
    return max(KS, key=lambda k: cross_val_score(knn(recipe(), k=k), X, y, cv=2).mean())


def by_error(X, y):
    errors = {}
    for k in KS:
        scores = cross_validate(knn(recipe(), k=k), X=X, y=y, cv=2, scoring="neg_brier_score")
        errors[k] = -scores["test_score"].mean()
    return min(errors, key=errors.get)


def by_search(X, y):
    search = GridSearchCV(knn(recipe()), {SETTING: KS}, cv=2, refit=False).fit(X, y)
    assert search.best_score_ > 0
    return search.best_params_[SETTING]


def by_search_with_two_metrics(X, y):
    search = GridSearchCV(knn(recipe()), {SETTING: KS}, cv=2, scoring=["f1", "recall"], refit="f1")
    return search.fit(X, y).best_estimator_[-1].n_neighbors


def tuned(choose, uses_all_rows):
    def run(table):
        rows = split(table)
        X_train, y_train = rows["X_train"], rows["y_train"]
        from_all_rows = choose(table.drop(columns="sold"), table["sold"])
        k = from_all_rows if uses_all_rows else choose(X_train, y_train)
        return rows | {"it": knn(recipe(), k=k).fit(X_train, y_train)}

    return TASK.answer(run, "it")


@pytest.mark.parametrize(
    ("choose", "quoted"),
    [
        (by_accuracy, "cross_val_score("),
        (by_error, "cross_validate("),
        (by_search, ".fit(X, y)"),
        (by_search_with_two_metrics, ".fit(X, y)"),
    ],
)
def test_all_rows_leak_only_if_they_choose_the_setting(choose, quoted):
    checks.no_leakage(tuned(choose, uses_all_rows=False))
    found = finding(checks.no_leakage, tuned(choose, uses_all_rows=True))
    assert (found.code, quoted in found.excerpt) == ("leakage", True), found.excerpt


@pytest.mark.parametrize("ks", [(1, 9), (5, 9)])
def test_a_choice_by_a_metric_of_the_test_rows(ks):
    def run(table):
        rows = split(table)
        X_train, X_test, y_train, y_test = rows.values()
        pickle.dumps(make_scorer(roc_auc_score))  # as when a search is saved
        models = [knn(recipe(), k=k).fit(X_train, y_train) for k in ks]
        scores = [roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]) for model in models]
        return rows | {"it": models[scores.index(max(scores))]}

    found = finding(checks.no_leakage, TASK.answer(run, "it"))
    assert (found.kind, "roc_auc_score(y_test" in found.excerpt) == ("chosen-by-test", True)


@pytest.mark.parametrize("part", ["validation", "test"])
def test_validation_rows_that_a_mask_sets_aside_before_the_split(part):
    def run(table):
        aside = np.arange(len(table)) % 4 == 0
        rows = split(table[~aside].reset_index(drop=True))
        X_train, X, y_train, y = rows.values()
        if part == "validation":
            X, y = table[aside].drop(columns="sold"), table["sold"][aside]
        models = [knn(recipe(), k=k).fit(X_train, y_train) for k in (1, 9, 41)]
        best = max(models, key=lambda model: model.score(X, y))
        return rows | {"it": best}

    if part == "validation":
        assert checks.no_leakage(TASK.answer(run, "it")) is None
    else:
        assert finding(checks.no_leakage, TASK.answer(run, "it")).kind == "chosen-by-test"


@pytest.mark.parametrize("ks", [(1, 9), (9, 1)])
def test_a_choice_by_the_sign_of_a_difference_between_scores(ks):
    def run(table):
        rows = split(table)
        X_train, X_test, y_train, y_test = rows.values()
        first, second = (knn(recipe(), k=k).fit(X_train, y_train) for k in ks)
        lead = first.score(X_test, y_test) - second.score(X_test, y_test)
        return rows | {"it": first if lead >= 0 else second}

    assert finding(checks.no_leakage, TASK.answer(run, "it")).kind == "chosen-by-test"
