"""A small table with long tails, for the checks of numeric transforms."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from pipegrade import checks

_random = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "price": _random.lognormal(1, 0.8, 500),
        "crowd": np.append(_random.lognormal(1, 0.3, 495), [300, 500, 700, 900, 1200]),
        "months": np.ceil(_random.beta(1, 3, 500) * 90).astype(int),
    }
)
TABLE["value"] = np.log(TABLE["price"]) * 2 + _random.normal(0, 0.5, 500)
TASK = checks.Task(TABLE, target="value")


def answer_from(build):
    """`build(train, labels, rows)` makes the answer, and may cheat by using all `rows`."""

    def notebook(table):
        rows = table.drop(columns="value")
        parts = train_test_split(rows, table["value"], random_state=0)
        names = dict(zip(["X_train", "X_test", "y_train", "y_test"], parts, strict=True))
        return names | {"answer": build(parts[0], parts[2], rows)}

    return TASK.answer(notebook, "answer")


def fitted(estimator):
    return answer_from(lambda train, labels, _: estimator.fit(train, labels))


def finding(check, *arguments):
    with pytest.raises(checks.Failure) as caught:
        check(*arguments)
    return caught.value.finding
