"""Quick checks on answers that the bundled labs' known answers don't have."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pipegrade.checks import quick

ROWS = pd.DataFrame({"rent": np.arange(40.0) ** 2, "rooms": np.arange(40) % 3})
LABELS = np.arange(40) % 2


def test_a_check_that_fails_hides_neither_its_own_messages_nor_the_others():
    def breaks():
        yield "first"
        raise KeyError("rent")

    with pytest.raises(AssertionError) as failure:
        quick.report(breaks(), ["second", "first"], quick.check_fitted({"model": ...}, "model"))
    assert str(failure.value).splitlines()[:3] == ["- first", "- KeyError: 'rent'", "- second"]
    assert "Define model" in str(failure.value)


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        (ROWS, StandardScaler()),
        (ROWS.to_numpy(), StandardScaler()),
        (pd.Series(["good flat", "bad flat"] * 20), CountVectorizer()),
    ],
    ids=["table", "array", "texts"],
)
def test_the_rows_are_counted_whatever_their_kind(rows, first):
    model = make_pipeline(first, KNeighborsClassifier())
    env = {"X_train": rows, "model": model.fit(rows, LABELS)}
    assert list(quick.check_fitted(env, "model")) == []
    model.fit(rows[:30], LABELS[:30])
    assert "fitted on 30 rows" in next(quick.check_fitted(env, "model"))


def test_a_model_that_hides_its_steps_is_left_to_the_hidden_tests():
    class Own:
        steps = (len, abs)

        def predict(self, rows):
            return np.zeros(len(rows))

    env = {"X_train": ROWS, "model": Own()}
    checks = [
        quick.check_fitted(env, "model", gaps=["rent"], unseen=["rooms"]),
        quick.check_width(env, "model", [7]),
        quick.check_scaled(env, "model", ["rent"]),
        quick.check_all_scaled(env, "model"),
        quick.check_unchanged(env, "model", ["rent"]),
        quick.check_skew(env, "model", "rent", 0.1),
    ]
    assert [message for check in checks for message in check] == []


@pytest.mark.parametrize("value", [[1, 2], (1.0, 2.0), pd.Series([1, 2]), {"a": 1, "b": 2}])
def test_numbers_may_come_in_any_container(value):
    env = {"numbers": lambda: value}
    assert list(quick.check_returns(env, "numbers", [], [1, 2], "nothing")) == []
    assert list(quick.check_returns(env, "numbers", [], [2, 1], "nothing"))
