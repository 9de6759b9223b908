"""Libraries that an audit installs on first need."""

import json
import sys
from pathlib import Path

import pytest

from pipegrade.judge.evidence import FORCE_VARIABLE
from pipegrade.runner.environments.catalog import own_environment
from pipegrade.runner.environments.light_libraries import with_light_libraries
from tests.audit.test_command import audit

USES_THEM_ALL = """\
import lightgbm, nltk, xgboost, pandas as pd, plotly.express as px, statsmodels.api as sm
import category_encoders, optuna, textblob, xlrd
from imblearn.over_sampling import SMOTE
from nltk.corpus import stopwords
from nltk.sentiment import SentimentIntensityAnalyzer
from nltk.stem import WordNetLemmatizer
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

nltk.download("stopwords")
words = [word for word in nltk.word_tokenize("It is dry. Red.") if word not in stopwords.words()]
X, y = load_wine(return_X_y=True, as_frame=True)
px.histogram(X, x="ash").show()
X["words"] = len([WordNetLemmatizer().lemmatize(word) for word in words])
X["mood"] = SentimentIntensityAnalyzer().polarity_scores("good")["pos"] + len(nltk.pos_tag(words))
X["tone"] = textblob.TextBlob("good").sentiment.polarity
study = optuna.create_study()
study.optimize(lambda trial: trial.suggest_int("size", 1, 9), n_trials=10**9)
X["size"] = study.best_params["size"]
X_train, X_test, y_train, y_test = train_test_split(sm.add_constant(X), y, random_state=0)
X_train, y_train = SMOTE().fit_resample(X_train, y_train)
for model in (xgboost.XGBClassifier(n_estimators=2), lightgbm.LGBMClassifier(n_estimators=2)):
    print(model.fit(X_train, y_train).score(X_test, y_test))
"""


@pytest.mark.slow
@pytest.mark.parametrize("environment", ["current", "colab"])
def test_a_project_that_uses_them_all_gets_a_verdict(environment, tmp_path, monkeypatch):
    monkeypatch.setenv(FORCE_VARIABLE, environment)
    (tmp_path / "work.py").write_text(USES_THEM_ALL)
    [report] = json.loads(audit(tmp_path / "work.py", "--json").stdout)
    assert (report["verdict"], report["reason"]) == ("clean", "")
    assert set(report["absent_libraries"]) <= {"nltk's data"}


def test_without_the_network_the_environment_serves_as_it_is(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PIPEGRADE_CACHE", str(tmp_path))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    assert with_light_libraries(own_environment(), sys.executable) == sys.executable
    assert "The light libraries can't be installed" in caplog.text


START = """\
import optuna, xgboost
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import EditedNearestNeighbours
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier as KNN
X, y = load_breast_cancer(return_X_y=True)
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
BOOSTED = """\
model = xgboost.XGBClassifier(n_estimators=9, early_stopping_rounds={rounds})
model.fit(X_train, y_train, eval_set=[(X_test, y_test)])
"""
SCORE = "model.score(X_test, y_test)\n"
FIT = "model = KNN().fit(X_train, y_train)\n"
TUNED = """\
def score(trial):
    return KNN(trial.suggest_int("n_neighbors", 1, 99)).fit(X_train, y_train).score(X_test, y_test)
study = optuna.create_study(direction="maximize")
study.optimize(score, n_trials=5)
model = KNN(**study.best_params).fit(X_train, y_train)
"""
NATIVE = """\
booster = xgboost.train({}, xgboost.DMatrix(X, y), 2)
((booster.predict(xgboost.DMatrix(X_test)) > 0.5) == y_test).mean()
"""
CLEANED = "X, y = EditedNearestNeighbours().fit_resample(X, y)\n"
BLENDED = "X_test, y_test = SMOTE().fit_resample(X_test, y_test)\n"
PROGRAMS = {
    "watched": (SPLIT + BOOSTED.format(rounds=None) + SCORE, "clean", ""),
    "stopped": (SPLIT + BOOSTED.format(rounds=2) + SCORE, "leak", "model.fit("),
    "tuned": (SPLIT + TUNED + SCORE, "leak", "study.optimize("),
    "native": (SPLIT + FIT + SCORE + NATIVE, "leak", "xgboost.train("),
    "cleaned": (CLEANED + SPLIT + FIT + SCORE, "leak", "fit_resample("),
    "blended": (SPLIT + BLENDED + FIT + SCORE, "untested", "makes up test rows"),
}


@pytest.mark.slow
def test_leaks_through_these_libraries_are_found_at_their_lines(tmp_path):
    for name, (code, _, _) in PROGRAMS.items():
        (tmp_path / f"{name}.py").write_text(START + code)
    reports = json.loads(audit(tmp_path, "--json").stdout)
    assert len(reports) == len(PROGRAMS)
    for report in reports:
        _, verdict, text = PROGRAMS[Path(report["file"]).stem]
        assert report["verdict"] == verdict, report
        quoted = [finding["excerpt"] for finding in report["findings"]] or [report["reason"]]
        assert all(text in each for each in quoted), report
