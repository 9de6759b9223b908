"""Each hint is tried on the error that the installed libraries really raise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer as groups
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline as steps
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, OneHotEncoder
from sklearn.preprocessing import StandardScaler as Scaler

from pipegrade.checks.probing.hints import hint_for
from pipegrade.runner.replies import CodeError

X = pd.DataFrame({"size": [1.0, 2, 3, 4], "colour": list("rgbr")})
SIZE, y, DUMMIES = X[["size"]], [0, 1, 0, 1], pd.get_dummies(X)


class Plain:
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


class Sound(TransformerMixin, BaseEstimator, Plain):
    pass


class ChangesItsArgument(Sound):
    def __init__(self, columns=("size",)):
        self.columns = list(columns)


class ReturnsNothing(Sound):
    def fit(self, X, y=None):
        pass


class TakesNoLabels(Sound):
    def fit(self, X):
        return self


def colour_first():
    return groups(("passthrough", [1, 0]))


TRAPS = [
    (lambda: groups((Plain(), ["size"])).fit(X), "inherit from `BaseEstimator`"),
    (lambda: steps(Scaler(), Plain()).fit(SIZE).transform(SIZE), "inherit from `BaseEstimator`"),
    (lambda: steps(Scaler(), Sound()).fit(SIZE).transform(SIZE), "ends in an underscore"),
    (lambda: clone(ChangesItsArgument()), "store each argument unchanged"),
    (lambda: steps(ReturnsNothing(), GaussianNB()).fit(SIZE, y), "`return self`"),
    (lambda: steps(TakesNoLabels(), GaussianNB()).fit(SIZE, y), "y=None"),
    (lambda: steps(LabelEncoder(), GaussianNB()).fit(X, y), "for the labels"),
    (lambda: steps(Scaler, GaussianNB()).fit(SIZE, y), "parentheses"),
    (lambda: steps(np.log1p, GaussianNB()).fit(SIZE, y), "`FunctionTransformer`"),
    (lambda: steps(groups((Scaler(), [0])), groups((Scaler(), [1]))).fit(X), "positions from"),
    (lambda: steps(colour_first(), groups((Scaler(), [0]))).fit(X), "A text column"),
    (lambda: FunctionTransformer(lambda v: v[:, 3]).transform(SIZE.values), "positions from"),
    (lambda: steps(SimpleImputer(), groups((Scaler(), ["size"]))).fit(SIZE), "into an array"),
    (lambda: Scaler().fit(DUMMIES).transform(X), "`get_dummies` before the split"),
    (lambda: groups((Scaler(), list(DUMMIES))).fit(DUMMIES).transform(X), "before the split"),
    (lambda: groups((Scaler(), ["colour"])).fit(DUMMIES), "`get_dummies`"),
    (lambda: groups((Scaler(), "size")).fit(X), "needs a table"),
    (lambda: steps(OneHotEncoder(), Scaler()).fit(X[["colour"]]), "sparse_output=False"),
    (lambda: np.log1p(X.to_numpy()[:, :1]), "became objects"),
    (lambda: GaussianNB().fit(SIZE, y[:3]), "differ in number"),
    (lambda: OneHotEncoder(sparse=False), "`sparse_output`"),
    (lambda: eval("print(1"), "unclosed bracket"),
    (lambda: eval("undefined"), "Nothing above this line"),
]


@pytest.mark.parametrize("trap, cause", TRAPS)
def test_a_hint_names_the_cause(trap, cause):
    with pytest.raises(Exception) as raised:
        trap()
    assert cause in hint_for(CodeError(type=raised.typename, message=str(raised.value)))


@pytest.mark.parametrize(
    "fields, hint",
    [
        ({}, "Your cells ran"),
        ({"statement": 0}, "in this statement"),
        ({"statement": 0, "environment_error": True}, "only on the grader's machine"),
    ],
)
def test_an_unknown_error_is_told_by_where_it_happened(fields, hint):
    assert hint in hint_for(CodeError(type="KeyError", message="'size'", **fields))
