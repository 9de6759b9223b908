import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from pipegrade import checks
from tests.checks.helpers import finding, fitted, knn, recipe

COLUMNS = {"numbers": ["age", "rooms", "price"], "categories": ["kind"]}


def codes(unseen=-1):
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=unseen)


def one_hot(drop=None):
    return OneHotEncoder(drop=drop, handle_unknown="ignore", sparse_output=False)


def with_kind(encoder):
    return recipe(kind=[SimpleImputer(strategy="most_frequent"), encoder])


def bare(numbers="passthrough", kind=None, columns=("age", "rooms", "price")):
    return make_column_transformer((numbers, list(columns)), (kind or codes(), ["kind"]))


def fills_price():
    """The training rows have no gap in price."""
    return bare(columns=["age", "rooms"]).set_params(remainder=SimpleImputer())


@pytest.mark.parametrize(
    ("family", "sound"),
    [
        ("distance", lambda: knn(recipe())),
        ("distance", lambda: recipe(price=[SimpleImputer(), MinMaxScaler()])),
        ("linear", recipe),
        ("linear", lambda: with_kind(one_hot("first"))),
        ("tree", bare),
        ("tree", lambda: make_pipeline(bare(kind=codes(np.nan)), DecisionTreeClassifier())),
    ],
)
def test_a_recipe_passes_for_its_family(family, sound):
    checks.suits_family(fitted(sound), family, **COLUMNS)


@pytest.mark.parametrize(
    ("family", "broken", "seen"),
    [
        ("distance", bare, "Gaps in age are not filled"),
        ("distance", lambda: recipe(price=[SimpleImputer()]), "price is not scaled"),
        ("distance", lambda: with_kind(one_hot("first")), "A level of kind has no column"),
        ("linear", lambda: with_kind(codes()), "put in an order"),
        ("linear", lambda: recipe(counts=[SimpleImputer()]), "age is not scaled"),
        ("tree", lambda: bare(StandardScaler()), "age is changed"),
        ("tree", lambda: bare(SimpleImputer()), "Gaps in age are filled"),
        ("tree", fills_price, "Gaps in price are filled"),
        ("tree", lambda: bare(kind=one_hot()), "kind is spread over 3 columns"),
    ],
)
def test_a_recipe_for_another_family_fails(family, broken, seen):
    found = finding(checks.suits_family, fitted(broken), family, **COLUMNS)
    assert (found.code, seen in found.title) == ("model-family", True), found.message


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        (lambda: bare(columns=["age", "rooms"]), "columns"),
        (lambda: bare(kind="passthrough"), "text"),
        (lambda: bare(kind=OrdinalEncoder()), "unseen-category"),
    ],
)
def test_a_mistake_in_any_family_keeps_its_own_code(broken, code):
    assert finding(checks.suits_family, fitted(broken), "tree", **COLUMNS).code == code


def test_an_unknown_family_is_the_authors_mistake():
    with pytest.raises(ValueError, match="must be one of"):
        checks.suits_family(fitted(recipe), "forest")
