"""Each check passes a sound estimator and fails a purposely broken one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import preprocessing as prep
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from pipegrade import checks
from tests.checks.helpers import FLATS, TASK, finding, fitted, knn, log, recipe, split

FILL, MODE, SCALE = SimpleImputer(), SimpleImputer(strategy="most_frequent"), StandardScaler()
RAW = recipe([FILL], [FILL])
GAPS_LEFT = recipe(["passthrough"], ["passthrough"])
NO_PRICE = make_column_transformer((make_pipeline(FILL, SCALE), ["age", "rooms"]))


class AboveZero(prep.MinMaxScaler):
    def transform(self, X):
        return X - self.data_min_ + 1


class Remembers(DummyClassifier):
    def predict(self, X):
        return X.merge(FLATS.drop_duplicates("price"), "left", "price")["sold"].fillna(0)


@pytest.mark.parametrize(
    ("check", "sound", "broken", "code", "seen"),
    [
        (checks.no_nan, recipe(), recipe([SCALE]), "nan", "a gap in age"),
        (checks.no_nan, knn(recipe()), knn(recipe(price=[SCALE])), "nan", "a gap in price"),
        (checks.no_nan, recipe(), recipe(kind=[MODE]), "text", "turns kind into numbers"),
        (
            lambda it: checks.survives_unseen_category(it, ["kind"]),
            knn(recipe()),
            knn(recipe(kind=[MODE, OneHotEncoder()])),
            "unseen-category",
            "raises an error",
        ),
        (
            lambda it: checks.has_columns(it, 6),
            recipe(),
            recipe(kind=[OneHotEncoder()]),
            "columns",
            "Gaps in kind reach",
        ),
        (checks.uses_every_column, recipe(), NO_PRICE, "columns", "price is in none"),
        (
            lambda it: checks.skew_below(it, "price", 1),
            recipe(),
            RAW,
            "skew",
            "No step reshapes price",
        ),
        (
            lambda it: checks.reshapes_before_scaling(it, "price"),
            knn(recipe()),
            knn(recipe(price=[FILL, prep.MinMaxScaler(), log(), SCALE])),
            "shape-order",
            "Scaler` comes before",
        ),
        (
            lambda it: checks.reshapes_before_scaling(it, "price"),
            recipe(price=[FILL, AboveZero(), prep.PowerTransformer("box-cox")]),
            recipe(price=[FILL, StandardScaler(with_std=False), prep.PowerTransformer()]),
            "shape-order",
            "Scaler` comes before",
        ),
        (
            lambda it: checks.on_common_scale(it, ["age", "price"]),
            recipe(price=[FILL, log(), StandardScaler(with_mean=False)]),
            recipe(price=[FILL, log()]),
            "unscaled",
            "no step scales it",
        ),
        (
            lambda it: checks.on_common_scale(it, ["rooms"]),
            recipe([FILL, SCALE, prep.Normalizer()]),
            recipe([FILL, prep.Normalizer()]),
            "unscaled",
            "the length of its row",
        ),
        (lambda it: checks.left_unscaled(it, ["age"]), RAW, recipe(), "unscaled", "scales age in"),
        (
            lambda it: checks.left_unscaled(it, ["age"]),
            knn(RAW),
            Remembers(),
            "opaque",
            "no table",
        ),
        (
            lambda it: checks.score_at_least(it, 0.8),
            knn(recipe()),
            knn(RAW),
            "low-score",
            "accuracy",
        ),
        (
            lambda it: checks.score_at_least(it, 0.8),
            knn(recipe()),
            Remembers(),
            "low-score",
            "whichever labels",
        ),
        (
            lambda it: checks.imputes_from_other_columns(it, "age"),
            recipe([SCALE, KNNImputer()]),
            recipe([FILL, KNNImputer()]),
            "imputer-blind",
            "fills every gap",
        ),
        (
            lambda it: checks.imputes_at_least(it, "age", 0),
            recipe([IterativeImputer(min_value=0), log(), SCALE]),
            recipe([IterativeImputer(), SCALE]),
            "impossible-value",
            "down to -",
        ),
        (
            lambda it: checks.imputer_weighs_fairly(it, "age", wide="price"),
            make_pipeline(GAPS_LEFT, prep.RobustScaler(), KNNImputer()),
            make_pipeline(GAPS_LEFT, KNNImputer(), SCALE),
            "unscaled",
            "gets price in its own unit",
        ),
    ],
)
def test_sound_passes_and_broken_fails(check, sound, broken, code, seen):
    check(fitted(lambda: clone(sound)))
    found = finding(check, fitted(lambda: clone(broken)))
    assert (found.code, found.variable) == (code, "it")
    assert seen in found.message
    assert found.hint


def test_a_flag_that_huge_values_set_is_not_taken_for_a_normalizer():
    def total_and_flag(rows):
        return np.column_stack([rows.sum(axis=1), rows.sum(axis=1) > 30])

    scaled_total = make_column_transformer((SCALE, [0]), remainder="passthrough")
    it = recipe([FILL, FunctionTransformer(total_and_flag), scaled_total])
    assert checks.on_common_scale(fitted(lambda: clone(it)), ["age", "rooms"]) is None


def test_prerequisites():
    def found(value):
        return finding(checks.no_nan, TASK.answer(split(FLATS) | value, "it"))

    assert found({}).code == found({"it": ...}).code == "missing"
    assert "`ndarray`" in found({"it": np.zeros(3)}).message
    assert "ends in an underscore" in found({"it": recipe()}).hint


def test_a_crash_on_a_category_of_the_test_rows_is_named_as_such():
    rows = split(FLATS)
    rows["X_test"] = rows["X_test"].replace({"kind": {"loft": "barn"}})
    it = recipe(kind=[MODE, OneHotEncoder()]).fit(rows["X_train"])
    found = finding(checks.no_nan, TASK.answer(rows | {"it": it}, "it"))
    assert (found.code, "of kind" in found.title) == ("unseen-category", True)


def test_an_answer_leads_to_others():
    env = split(FLATS) | {"make": lambda scale: {"it": recipe([FILL, SCALE] if scale else [FILL])}}
    make = TASK.answer(env, "make")
    scaled, raw = (make.called(scale=scale).item("it") for scale in (True, False))
    checks.on_common_scale(scaled.fitted(), ["age"])
    assert scaled.fitted().attribute("n_features_in_").value() == 4
    assert (
        "`make(scale=False)['it']`"
        in finding(checks.left_unscaled, raw.fitted(), ["price"]).message
    )


def test_reported_numbers():
    rows = split(FLATS)
    model = knn(recipe()).fit(rows["X_train"], rows["y_train"])
    env = rows | {
        "model": model,
        "test": round(model.score(rows["X_test"], rows["y_test"]), 3),
        "train": model.score(rows["X_train"], rows["y_train"]),
        "baseline": rows["y_test"].mean(),
        "text": "92%",
    }
    test, train, baseline, text, it = TASK.answers(
        env, "test", "train", "baseline", "text", "model"
    )
    checks.reports_score(test, it)
    checks.reports_baseline(baseline)
    assert "score on the training rows" in finding(checks.reports_score, train, it).message
    assert finding(checks.reports_baseline, test).code == "misreported"
    assert "not a number" in finding(checks.reports_score, text, it).title


def test_checks_leave_the_object_as_it_was():
    class Counts(StandardScaler):
        calls = 0

        def transform(self, X):
            self.calls += 1
            return super().transform(X)

    rows = split(FLATS)
    it = make_pipeline(recipe(), Counts()).fit(rows["X_train"])
    checks.reshapes_before_scaling(TASK.answer(rows | {"it": it}, "it"), "price")
    assert (it[-1].calls, it[-1].n_samples_seen_) == (0, len(rows["X_train"]))


fills = st.sampled_from([FILL, SimpleImputer(strategy="median"), KNNImputer(n_neighbors=3)])
scalers = st.sampled_from([SCALE, prep.MinMaxScaler(), prep.RobustScaler(), prep.MaxAbsScaler()])
shapes = st.sampled_from(
    [
        log(),
        FunctionTransformer(lambda values: np.log10(values + 0.001)),
        FunctionTransformer(lambda values: values**0.2),
        FunctionTransformer(np.arcsinh),
        prep.PowerTransformer(),
        prep.PowerTransformer("box-cox", standardize=False),
        prep.QuantileTransformer(n_quantiles=100),
    ]
)
encoders = st.sampled_from(["ignore", "infrequent_if_exist"]).map(
    lambda unknown: OneHotEncoder(handle_unknown=unknown, sparse_output=False)
)
wrappers = st.sampled_from(
    [
        lambda steps: steps,
        lambda steps: clone(steps).set_output(transform="pandas"),
        knn,
        lambda steps: make_pipeline(make_pipeline(steps), make_pipeline(LogisticRegression())),
        lambda steps: GridSearchCV(knn(steps), {"kneighborsclassifier__n_neighbors": [3, 9]}, cv=2),
    ]
)


@pytest.mark.filterwarnings("ignore:When `set_output`")
@settings(max_examples=20)
@given(fills, scalers, fills, shapes, scalers, encoders, wrappers)
def test_no_sound_pipeline_gets_a_finding(fill, scale, fill_price, shape, last, encoder, wrap):
    steps = recipe([fill, scale], [fill_price, shape, last], [MODE, encoder])
    it = fitted(lambda: clone(wrap(steps)))
    checks.no_leakage(it)
    checks.no_nan(it)
    checks.survives_unseen_category(it, ["kind"])
    checks.has_columns(it, 6)
    checks.uses_every_column(it)
    checks.reshapes_before_scaling(it, "price")
    checks.skew_below(it, "price", 1.5)
    checks.on_common_scale(it, ["age", "rooms", "price"])
    checks.imputes_at_least(it, "age", 0)
