"""A table that no lab uses, and a sound recipe for it whose parts a test can break."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from pipegrade import checks


def _flats(count=400):
    random = np.random.RandomState(1)
    rooms = random.choice([1, 2, 3, 4, 9], count, p=[0.4, 0.3, 0.2, 0.09, 0.01])
    age = np.clip(60 - 14 * rooms + random.normal(0, 6, count), 0.5, None).round(1)
    kind = random.choice(["flat", "house", "loft"], count, p=[0.6, 0.3, 0.1])
    return pd.DataFrame(
        {
            "age": np.where((random.rand(count) < 0.2) | (rooms == 9), np.nan, age),
            "rooms": rooms,
            "price": random.lognormal(3, 1.1, count).round(2),
            "kind": np.where(random.rand(count) < 0.02, None, kind),
            "sold": ((kind == "flat") ^ (random.rand(count) < 0.08)).astype(int),
        }
    )


FLATS = _flats()
TASK = checks.Task(FLATS, target="sold")


def log():
    return FunctionTransformer(np.log1p)


def recipe(counts=None, price=None, kind=None):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (make_pipeline(*counts or [SimpleImputer(), StandardScaler()]), ["age", "rooms"]),
        (make_pipeline(*price or [SimpleImputer(), log(), StandardScaler()]), ["price"]),
        (make_pipeline(*kind or [SimpleImputer(strategy="most_frequent"), encoder]), ["kind"]),
    )


def knn(*steps, k=5):
    return make_pipeline(*steps, KNeighborsClassifier(k))


def split(table):
    X, y = table.drop(columns="sold"), table["sold"]
    parts = train_test_split(X, y, stratify=y, random_state=0)
    return dict(zip(["X_train", "X_test", "y_train", "y_test"], parts, strict=True))


def fitted(estimator):
    """As the answer of a notebook that splits the table, and fits on its training rows."""

    def notebook(table):
        rows = split(table)
        return rows | {"it": estimator().fit(rows["X_train"], rows["y_train"])}

    return TASK.answer(notebook, "it")


def finding(check, *arguments, **options):
    with pytest.raises(checks.Failure) as failure:
        check(*arguments, **options)
    return failure.value.finding
