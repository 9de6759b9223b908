"""A Task reads its table as the notebook does, and twins keep that form."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from pipegrade import checks
from tests.checks.helpers import finding

_RANDOM = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "day": pd.date_range("2024-01-13", periods=80),
        "code": _RANDOM.choice(["01", "02"], 80),
        "town": pd.Categorical(_RANDOM.choice(["Köln", "Mâcon"], 80)),
        "size": _RANDOM.uniform(20, 90, 80).round(1),
        "rent": _RANDOM.uniform(300, 900, 80).round(2),
    }
)
GERMAN = {"sep": ";", "decimal": ",", "encoding": "latin-1"}
TYPES = {"dtype": {"code": str, "town": "category"}, "parse_dates": ["day"], "dayfirst": True}


def numbers(rows):
    """It fails unless each column has the type that it has in TABLE."""
    month, zero = rows["day"].dt.month, rows["code"].str.startswith("0")
    return np.column_stack([month, zero, rows["town"] == "Köln", rows["size"]]).astype(float)


def notebook(table, leaky):
    assert table["town"].dtype == "category"
    X, y = table.drop(columns="rent"), table["rent"]
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    model = make_pipeline(FunctionTransformer(numbers), StandardScaler(), Ridge())
    model.fit(*((X, y) if leaky else (X_train, y_train)))
    return locals()


@pytest.fixture(params=["DataFrame", "CSV file"])
def task(request, tmp_path):
    if request.param == "DataFrame":
        return checks.Task(TABLE, target="rent")
    TABLE.to_csv(tmp_path / "flats.csv", index=False, date_format="%d.%m.%Y", **GERMAN)
    return checks.Task(tmp_path / "flats.csv", target="rent", **GERMAN, **TYPES)


def test_types_and_spelling_are_kept_also_in_a_twin(task):
    checks.no_leakage(task.answer(functools.partial(notebook, leaky=False), "model"))
    leaky = task.answer(functools.partial(notebook, leaky=True), "model")
    assert finding(checks.no_leakage, leaky).code == "leakage"


@pytest.mark.parametrize("options", [{}, {"encoding": "latin-1"}])
def test_a_file_that_needs_more_arguments_says_so(tmp_path, options):
    TABLE.to_csv(tmp_path / "flats.csv", index=False, sep=";", encoding="latin-1")
    with pytest.raises(ValueError, match='such as sep=";"'):
        checks.Task(tmp_path / "flats.csv", target="rent", **options).answer({}, "model")


def test_an_unknown_argument_is_named():
    with pytest.raises(TypeError, match="no argument 'seperator'"):
        checks.Task("flats.csv", target="rent", seperator=";")
