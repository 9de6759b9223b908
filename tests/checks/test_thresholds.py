"""`score_at_least` with ROC AUC and R²."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from pipegrade import checks
from tests.checks.tails import TABLE, finding

DEAR = TABLE.assign(value=np.where(TABLE["value"] > 3, "yes", "no"))


def work(table, column, estimator):
    parts = train_test_split(table.drop(columns="value"), table["value"], random_state=0)
    logged = make_column_transformer((FunctionTransformer(np.log), [column]))
    model = make_pipeline(logged, estimator).fit(parts[0], parts[2])
    names = dict(zip(["X_train", "X_test", "y_train", "y_test"], parts, strict=True))
    return checks.Task(table, target="value"), names | {"model": model}


@pytest.mark.parametrize(
    ("table", "estimator", "metric", "code"),
    [
        (TABLE, Ridge(), "r2", "low-r2"),
        (DEAR, LogisticRegression(), "roc_auc", "low-auc"),
        (DEAR, LinearSVC(), "roc_auc", "low-auc"),
    ],
)
def test_only_an_informed_model_reaches_the_threshold(table, estimator, metric, code):
    task, names = work(table, "price", estimator)
    checks.score_at_least(task.answer(names, "model"), 0.85, metric)
    task, names = work(table, "months", estimator)
    assert finding(checks.score_at_least, task.answer(names, "model"), 0.85, metric).code == code


def test_auc_with_ties_is_scikit_learns():
    task, names = work(DEAR, "crowd", KNeighborsClassifier(3))
    names["auc"] = roc_auc_score(
        names["y_test"], names["model"].predict_proba(names["X_test"])[:, 1]
    )
    checks.reports_score(*task.answers(names, "auc", "model"), "roc_auc")


def test_r2_is_scikit_learns():
    task, names = work(TABLE, "price", Ridge())
    names["r2"] = r2_score(names["y_test"], names["model"].predict(names["X_test"]))
    checks.reports_score(*task.answers(names, "r2", "model"), "r2")
