"""An output with a column for each word is too wide to reach the checks column by column."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pipegrade import checks
from tests.checks.helpers import finding, split

RANDOM = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "text": [" ".join(f"w{n}" for n in RANDOM.randint(4000, size=25)) for _ in range(240)],
        "price": RANDOM.uniform(10, 500, 240),
        "sold": RANDOM.randint(2, size=240),
    }
)
TASK, ROWS = checks.Task(TABLE, target="sold"), split(TABLE)
WORDS, PRICE = (TfidfVectorizer(), "text"), (StandardScaler(), ["price"])


def answer(*groups, last=None):
    it = make_column_transformer(*groups or (WORDS, PRICE))
    if last is not None:
        it = make_pipeline(it, last)
    return TASK.answer(ROWS | {"it": it.fit(ROWS["X_train"], ROWS["y_train"])}, "it")


def test_every_column_is_counted():
    width = len(TfidfVectorizer().fit(ROWS["X_train"]["text"]).vocabulary_) + 1
    assert width > 2000
    checks.has_columns(answer(), width)
    assert finding(checks.has_columns, answer(), 512).title.endswith(f"{width} columns, not 512")


def test_a_dense_copy_of_the_output_is_the_same_table():
    steps = make_column_transformer(WORDS, PRICE).fit(ROWS["X_train"])
    names = ROWS | {"it": steps, "ready": steps.transform(ROWS["X_train"]).toarray()}
    checks.is_training_output(*TASK.answers(names, "ready", "it"))


def test_a_column_among_the_words_is_left_to_a_person():
    checks.on_common_scale(answer(), ["price"])
    with pytest.raises(checks.NeedsReview, match="too many"):
        checks.on_common_scale(answer(WORDS, PRICE, WORDS), ["price"])
    with pytest.raises(checks.NeedsReview, match="too many"):
        checks.scales_every_output(answer())


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        (checks.ends_in_logistic_regression, LogisticRegression(), RandomForestClassifier(20)),
        (checks.ends_in_ridge, Ridge(), LinearRegression()),
    ],
)
def test_the_last_step_is_told_though_there_are_more_columns_than_rows(check, right, wrong):
    check(answer(last=right))
    assert finding(check, answer(last=wrong)).code == "wrong-model"
