import os

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pipegrade import checks
from tests.checks.helpers import FLATS, TASK, finding, fitted, knn, recipe, split

pytestmark = pytest.mark.filterwarnings("error:.*could not be tested")


def notebook(before=lambda table: table, fit=None, divide=split):
    def run(table):
        rows = divide(before(table))
        it = fit(**rows) if fit else knn(recipe()).fit(rows["X_train"], rows["y_train"])
        return rows | {"it": it}

    return TASK.answer(run, "it")


def by_position(table):
    X, y, cut = table.drop(columns="sold"), table["sold"], len(table) * 3 // 4
    return {"X_train": X[:cut], "X_test": X[cut:], "y_train": y[:cut], "y_test": y[cut:]}


def with_validation_rows(table):
    X, y = table.drop(columns="sold"), table["sold"]
    X_train, rest, y_train, y_rest = train_test_split(X, y, test_size=0.4)
    X_test, X_val, y_test, y_val = train_test_split(rest, y_rest)
    return locals()


def best_k(X_train, y_train, X, y):
    models = [knn(recipe(), k=k).fit(X_train, y_train) for k in (1, 9, 41)]
    return max(models, key=lambda model: model.score(X, y))


def on_all_rows(X_train, X_test, y_train, y_test):
    return recipe().fit(pd.concat([X_train, X_test]))


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"before": lambda table: table.assign(price=np.sqrt(table["price"]))},
        {"before": lambda table: table.fillna({"age": 30})},
        {"before": lambda table: table.dropna().reset_index(drop=True)},
        {"before": lambda table: table[table["price"] < 100]},
        {"before": lambda table: table.drop_duplicates(["rooms", "age"])},
        {"before": lambda table: table.sample(frac=0.9, random_state=0)},
        {"before": lambda table: table.sort_values("price")},
        {"divide": by_position},
        {
            "divide": with_validation_rows,
            "fit": lambda X_train, y_train, X_val, y_val, **_: best_k(
                X_train, y_train, X_val, y_val
            ),
        },
        {
            "fit": lambda X_train, y_train, **_: make_pipeline(
                recipe(), RandomForestClassifier(3)
            ).fit(X_train, y_train)
        },
    ],
)
def test_sound_work_is_not_accused(parts):
    assert checks.no_leakage(notebook(**parts)) is None


@pytest.mark.parametrize(
    ("parts", "seen"),
    [
        ({"fit": on_all_rows}, "in one fixed row"),
        ({"fit": on_all_rows, "divide": by_position}, "in one fixed row"),
        ({"before": lambda table: table.fillna({"age": table["age"].median()})}, "age changed"),
        ({"before": lambda table: table.fillna({"kind": table["kind"].mode()[0]})}, "kind changed"),
        (
            {"before": lambda table: table[table["price"] < table["price"].quantile(0.9)]},
            "more rows",
        ),
        (
            {
                "fit": lambda X_train, y_train, X_test, y_test: best_k(
                    X_train, y_train, X_test, y_test
                )
            },
            "changed its mind",
        ),
    ],
    ids=["fit", "fit-and-split-by-hand", "median", "mode", "outliers", "tuning"],
)
def test_leaks_are_found_and_explained(parts, seen):
    found = finding(checks.no_leakage, notebook(**parts))
    assert found.code == "leakage"
    assert seen in found.message


@pytest.mark.parametrize(
    "function", [lambda v: v - v.mean(), lambda v: v.fillna(v.median()), lambda v: v.ffill()]
)
def test_a_statistic_inside_transform(function):
    it = fitted(lambda: recipe([FunctionTransformer(function), SimpleImputer()]))
    assert "in one batch" in finding(checks.no_leakage, it).message


def test_chance_is_never_taken_for_leakage():
    def noisy():
        fill = int.from_bytes(os.urandom(4)) / 2**26
        return knn(recipe([SimpleImputer(strategy="constant", fill_value=fill)]))

    def shifted(X_train, y_train, X_test, y_test):
        np.random.rand(int(X_test["price"].sum()))  # moves the forest's draws, and teaches nothing
        return make_pipeline(recipe(), RandomForestClassifier(3)).fit(X_train, y_train)

    for it in (fitted(noisy), notebook(fit=shifted)):
        with pytest.warns(UserWarning, match="from run to run"):
            checks.no_leakage(it)


@pytest.mark.parametrize("leaky", [False, True])
def test_a_split_under_other_names(leaky):
    def run(table):
        rows, _ = train_test_split(table.drop(columns="sold"), random_state=1)
        return {"it": recipe().fit(table.drop(columns="sold") if leaky else rows)}

    it = TASK.answer(run, "it")
    assert finding(checks.no_leakage, it).code == "leakage" if leaky else not checks.no_leakage(it)


@pytest.mark.parametrize("seed", [0, None])
def test_an_imputer_that_draws_at_random_is_not_accused(seed):
    def fit(X_train, X_test, y_train, y_test):
        drawing = IterativeImputer(sample_posterior=True, min_value=0, random_state=seed)
        model = knn(recipe([drawing])).fit(X_train, y_train)
        model.score(X_test, y_test)  # uses up more draws in the twin
        return model

    assert checks.no_leakage(notebook(fit=fit)) is None


def test_the_target_as_an_input():
    def keeping_the_target(table):
        rows = split(table)
        return rows | {name: table.loc[rows[name].index] for name in ("X_train", "X_test")}

    def passing_it_on(X_train, y_train, **_):
        return recipe().set_params(remainder="passthrough").fit(X_train)

    checks.no_leakage(notebook(divide=keeping_the_target))
    leaky = notebook(divide=keeping_the_target, fit=passing_it_on)
    assert "Changing sold" in finding(checks.no_leakage, leaky).message


def test_a_later_split_is_no_ground_for_an_accusation():
    def run(table, leaky=False):
        X, y = table.drop(columns="sold"), table["sold"]
        it = recipe().fit(X if leaky else split(table)["X_train"])
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=9)
        return locals()

    with pytest.warns(UserWarning, match="splits more than once"):
        checks.no_leakage(TASK.answer(run, "it"))
    assert finding(checks.no_leakage, TASK.answer(lambda t: run(t, True), "it")).code == "leakage"


def test_the_length_of_the_table_is_no_secret():
    def run(table):
        rows = split(table)
        model = knn(recipe(), k=int(len(table) ** 0.5))
        return rows | {"it": model.fit(rows["X_train"], rows["y_train"])}

    assert checks.no_leakage(TASK.answer(run, "it")) is None


def test_names_reused_for_the_prepared_rows():
    def run(table):
        rows, it = split(table), recipe().set_params(verbose_feature_names_out=False)
        it.set_output(transform="pandas").fit(rows["X_train"])
        return (
            rows | {name: it.transform(rows[name]) for name in ("X_train", "X_test")} | {"it": it}
        )

    assert checks.no_leakage(TASK.answer(run, "it")) is None


def test_a_twin_that_crashes_asks_for_a_person():
    def fussy(table):
        return table if table["price"].sum() == FLATS["price"].sum() else 1 / 0

    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        checks.no_leakage(notebook(before=fussy, fit=on_all_rows))


def test_without_a_way_to_run_again_the_check_refuses_to_pass():
    rows = split(FLATS)
    with pytest.raises(TypeError, match="a function that takes the table"):
        checks.no_leakage(TASK.answer(rows | {"it": recipe().fit(rows["X_train"])}, "it"))


def test_prepared_tables():
    def run(table):
        rows = split(table)
        it, train, test = recipe().fit(rows["X_train"]), rows["X_train"], rows["X_test"]
        tables = {
            "train": it.transform(train),
            "test": pd.DataFrame(it.transform(test)),
            "refitted": clone(it).fit_transform(test),
            "filled": it.transform(test.fillna({"age": test["age"].mean()})),
            "reversed": it.transform(train[::-1]),
        }
        return rows | tables | {"it": it}

    names = ["it", "train", "test", "refitted", "filled", "reversed"]
    it, train, test, refitted, filled, backwards = TASK.answers(run, *names)
    checks.is_training_output(train, it)
    checks.is_test_output(test, it)
    assert finding(checks.is_test_output, refitted, it).code == "leakage"
    assert finding(checks.is_test_output, filled, it).code == "leakage"
    assert finding(checks.is_training_output, backwards, it).code == "mismatch"
    assert finding(checks.is_test_output, train, it).code == "mismatch"
    assert finding(checks.is_training_output, test, it).code == "mismatch"
