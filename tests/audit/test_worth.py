"""A leak's two scores are those of the script as it is, and of the script repaired by hand."""

import numpy as np
import pytest

from pipegrade.config import Limits
from pipegrade.leakage.audit import AuditedCode, audit_code
from pipegrade.runner.settings import RunSettings

START = """
import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MinMaxScaler
from sklearn.neighbors import KNeighborsClassifier
X, y = load_breast_cancer(return_X_y=True)
"""
SPLIT = "X, X_test, y, y_test = train_test_split(X, y, test_size=0.6, random_state=1)"
LOSS = "score = log_loss(y_test, LogisticRegression().fit(X, y).predict_proba(X_test))"
F1 = "score = f1_score(y_test, KNeighborsClassifier(1).fit(X, y).predict(X_test))"
NOISE = "X = np.random.RandomState(0).rand(len(y), 140)"
COPY = "rows = np.append(np.arange(len(y)), np.repeat(np.flatnonzero(y == 0), 3))"

# The leaking script, and the same script repaired by hand.
SCRIPTS = {
    "scaling": (
        ["X = MinMaxScaler().fit_transform(X)", SPLIT, LOSS],
        [
            SPLIT,
            "step = MinMaxScaler().fit(X)",
            "X, X_test = map(step.transform, (X, X_test))",
            LOSS,
        ],
    ),
    "scaling by hand": (
        ["X = (X - X.mean(axis=0)) / X.std(axis=0)", SPLIT, LOSS],
        [SPLIT, "X, X_test = [(part - X.mean(0)) / X.std(0) for part in (X, X_test)]", LOSS],
    ),
    "feature selection": (
        [NOISE, "X = SelectKBest().fit_transform(X, y)", SPLIT, LOSS],
        [
            NOISE,
            SPLIT,
            "step = SelectKBest().fit(X, y)",
            "X, X_test = map(step.transform, (X, X_test))",
            LOSS,
        ],
    ),
    "oversampling": (
        [COPY, "X, y = X[rows], y[rows]", SPLIT, F1],
        [SPLIT, COPY, "X, y = X[rows], y[rows]", F1],
    ),
    "a second fit": (
        [
            SPLIT,
            "step = MinMaxScaler()",
            "X = step.fit_transform(X)",
            "X_test = step.fit_transform(X_test)",
            LOSS,
        ],
        [
            SPLIT,
            "step = MinMaxScaler().fit(X)",
            "X, X_test = map(step.transform, (X, X_test))",
            LOSS,
        ],
    ),
}


def audited(*lines):
    cells = [(1, START), (2, "\n".join(lines))]
    return audit_code(AuditedCode(cells, {}, RunSettings(Limits(), 42, []), {})).findings


def score_of(lines):
    variables = {}
    exec("\n".join([START, *lines]), variables)
    return variables["score"]


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_scores_with_and_without_the_leak(name):
    leaking, repaired = SCRIPTS[name]
    [finding] = audited(*leaking)
    scores = [finding.worth.with_leak, finding.worth.without_leak]
    assert np.allclose(scores, [score_of(leaking), score_of(repaired)], rtol=1e-6)
    assert scores[0] != scores[1]
    assert all(f"is {score:.3g}" in finding.message for score in scores)


def test_copies_before_a_cross_validation_are_kept_out_of_the_held_out_fold():
    lines = [NOISE, COPY, "X, y = X[rows], y[rows]"]
    [finding] = audited(*lines, "cross_val_score(KNeighborsClassifier(1), X, y == 0, scoring='f1')")
    assert finding.worth.with_leak > 0.7 > 0.5 > finding.worth.without_leak


def test_no_figure_is_given_where_no_repair_can_be_made():
    [finding] = audited("from sklearn.preprocessing import scale", "X = scale(X)", SPLIT, LOSS)
    assert (finding.kind, finding.worth) == ("all-rows-statistic", None)


def test_a_leak_behind_another_is_found_once_that_is_repaired():
    lines = ["from scipy.stats import zscore", "X = X / X.max(axis=0)", "X = zscore(X)"]
    assert [finding.line for finding in audited(*lines, SPLIT, LOSS)] == [2, 3]
