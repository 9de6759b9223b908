import subprocess
import sys

import pytest

from pipegrade.lab import PACKAGE

SCRIPT = """
import itertools, warnings
import numpy as np, pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.utils import validation
from pipegrade.runner.worker.library_caches import cache_lookups
from pipegrade.runner.worker.library_shortcuts import take_shortcuts

TABLE = pd.DataFrame(
    {
        "whole": [3, 1, 2, 2**60 + 1],
        "real": [0.5, np.nan, 2.0, 7.0],
        "text": ["b", np.nan, "a", "b"],
        "digits": ["1", "2", "2", "5"],
        "objects": pd.Series(["x", None, "y", "x"], dtype=object),
        "flag": [True, False, True, True],
        "nullable": pd.array([1, None, 2, 2], "Int64"),
        "level": pd.Categorical(["u", "v", "u", "u"]),
    }
)
STEPS = [
    SimpleImputer(strategy="median"), SimpleImputer(strategy="most_frequent"),
    SimpleImputer(strategy="constant"), SimpleImputer(copy=False), KNNImputer(), StandardScaler(),
    StandardScaler(copy=False), OneHotEncoder(sparse_output=False), OrdinalEncoder(),
    FunctionTransformer(), FunctionTransformer(validate=True),
]
CHOICES = [["real"], ["text"], ["real", "whole"], ["whole", "text"], ["digits", "real"],
    ["objects", "whole"], ["flag", "real"], ["nullable", "real"], ["level"], ["real", "real"]]


def outcome(step, rows):
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            results = [step.fit_transform(rows), step.transform(rows)]
        except Exception as error:
            return repr(error)
    tables = [pd.DataFrame(result) for result in results] + [rows]
    shown = [(table.to_csv(), table.dtypes.to_dict()) for table in tables]
    return shown, list(step.feature_names_in_), [str(each.message) for each in warned]


def outcomes():
    for step, columns in itertools.product(STEPS, CHOICES):
        yield step, columns, outcome(clone(step), TABLE[columns].copy())
        yield step, columns, outcome(make_column_transformer((step, columns)), TABLE.copy())
    yield outcome(make_column_transformer((StandardScaler(), ["absent"])), TABLE)


usual = list(outcomes())
assert 50 < sum(isinstance(each[-1], tuple) for each in usual) < len(usual) - 50
cache_lookups()
check_array = validation.check_array
take_shortcuts()
assert validation.check_array is not check_array, "Add these releases to _TESTED_RELEASES."
for before, after in zip(usual, outcomes(), strict=True):
    assert before == after, (before, after)
"""


@pytest.mark.parametrize("environment", ["current", "colab"])
def test_shortcuts_change_no_result_error_or_warning(environment, colab_python):
    python = colab_python if environment == "colab" else sys.executable
    command = [python, "-c", SCRIPT]
    done = subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
