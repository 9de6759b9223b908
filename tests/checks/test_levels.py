import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from pipegrade import checks
from tests.checks.helpers import finding, fitted, knn, recipe

COUNTS = {"Elm": 60, "Oak": 30, "Ash": 8, "Fir": 7, "Yew": 3, "Bay": 1}
STREETS = [street for street, count in COUNTS.items() for _ in range(count)]
HOUSES = pd.DataFrame({"address": [f"{n} {street}" for n, street in enumerate(STREETS)]})
HOUSES = HOUSES.assign(street=STREETS, sold=np.arange(len(STREETS)) % 2)


def one_hot(**settings):
    return OneHotEncoder(**{"handle_unknown": "ignore", "sparse_output": False} | settings)


def ordinal(**settings):
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, **settings)


def kinds(*steps):
    return recipe(kind=[SimpleImputer(strategy="most_frequent"), *steps])


def as_known(*known):
    return FunctionTransformer(lambda table: np.where(np.isin(table, known), table, known[0]))


@pytest.mark.parametrize(
    "sound",
    [
        recipe,
        lambda: knn(recipe()),
        lambda: kinds(one_hot(), StandardScaler()),
        lambda: kinds(one_hot(drop="if_binary")),
        lambda: kinds(ordinal(), one_hot()),
    ],
)
def test_a_column_for_each_level_passes(sound):
    checks.keeps_every_level(fitted(sound), ["kind"])


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize(
    ("steps", "code", "seen"),
    [
        ([one_hot(drop="first")], "dropped-level", "leaves out the column"),
        ([one_hot(drop=["loft"]), StandardScaler()], "dropped-level", "one of the 3 levels"),
        ([ordinal()], "false-order", "`'house'` lies between `'flat'` and `'loft'`"),
        ([one_hot(handle_unknown="error")], "unseen-category", "raises an error"),
        (
            [as_known("flat", "house", "loft"), one_hot()],
            "unseen-category",
            "`'flat'` and a level that",
        ),
        ([as_known("flat", "loft"), one_hot()], "columns", "`'flat'` and `'house'` come out"),
    ],
)
def test_levels_that_a_distance_would_confuse_fail(steps, code, seen):
    found = finding(checks.keeps_every_level, fitted(lambda: kinds(*steps)), ["kind"])
    assert (found.code, seen in found.message) == (code, True), found.message


def streets(*steps, column="street"):
    rows, labels = HOUSES.drop(columns="sold"), HOUSES["sold"]
    encoder = make_column_transformer((make_pipeline(*steps), [column])).fit(rows)
    names = {"X_train": rows, "X_test": rows[:5], "y_train": labels, "y_test": labels[:5]}
    return checks.Task(HOUSES, target="sold").answer(names | {"it": encoder}, "it")


def grouping(fewest=8, **settings):
    return one_hot(min_frequency=fewest, handle_unknown="infrequent_if_exist", **settings)


def street_of(address):
    return address.split()[1]


@pytest.mark.parametrize("settings", [{}, {"drop": "first"}, {"sparse_output": True}])
def test_grouped_levels_pass(settings):
    checks.groups_rare_levels(streets(grouping(**settings)), "street", 8)


def test_grouped_levels_need_no_column_each():
    checks.keeps_every_level(streets(grouping(fewest=4)), ["street"])


def test_a_level_may_be_part_of_a_value():
    extract = FunctionTransformer(lambda table: table.map(street_of))
    sound, broken = (streets(extract, last, column="address") for last in (grouping(), one_hot()))
    checks.groups_rare_levels(sound, "address", 8, level=street_of)
    found = finding(checks.groups_rare_levels, broken, "address", 8, level=street_of)
    assert "`'Fir'` (7 training rows) and `'Yew'` (3 training rows) different" in found.message


@pytest.mark.parametrize(
    ("encoder", "title", "refitted"),
    [
        (one_hot(), "not grouped", False),
        (grouping(fewest=9), "merged", False),
        (grouping(fewest=7), "not grouped", False),
        (one_hot(min_frequency=8), "doesn't join", True),
        (one_hot(categories=[["Elm", "Oak", "Ash"]]), "merged", True),
        (grouping(fewest=None, max_categories=4), "merged", True),
    ],
)
def test_other_groupings_fail(encoder, title, refitted):
    found = finding(checks.groups_rare_levels, streets(encoder), "street", 8)
    assert (found.code, title in found.title) == ("rare-levels", True), found.title
    assert ("a fit on other rows" in found.message) == refitted


def test_a_crash_on_an_unseen_level_is_a_finding():
    answer = streets(OneHotEncoder(min_frequency=8))
    assert finding(checks.groups_rare_levels, answer, "street", 8).code == "unseen-category"


def test_a_gap_must_come_out_as_a_level():
    def encoder(*fill, **settings):
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False, **settings)
        return fitted(lambda: recipe(kind=[*fill, one_hot]))

    known = {"categories": [["flat", "house", "loft"]]}
    checks.fills_gaps_with_levels(encoder(SimpleImputer(strategy="most_frequent")), ["kind"])
    checks.fills_gaps_with_levels(encoder(drop="first", **known), ["kind"])
    for unfilled in (encoder(), encoder(**known)):
        assert finding(checks.fills_gaps_with_levels, unfilled, ["kind"]).code == "nan"
