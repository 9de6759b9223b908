import functools
import io
import itertools
import os
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, MinMaxScaler, StandardScaler

from pipegrade import checks
from pipegrade.runner.worker.recorder.orders import Orders
from tests.checks.helpers import FLATS, TASK, finding, fitted, knn, recipe, split

WINE = checks.Task(load_wine(as_frame=True).frame, target="target")


def notebook(before=lambda table: table, fit=None, divide=split):
    def run(table):
        table = before(table)
        rows = divide(table)
        it = fit(**rows) if fit else knn(recipe()).fit(rows["X_train"], rows["y_train"])
        return rows | {"it": it}

    return TASK.answer(run, "it")


def leak(answer):
    found = finding(checks.no_leakage, answer)
    assert found.code == "leakage"
    return found.kind, found.excerpt


def by_position(table):
    X, y, cut = table.drop(columns="sold"), table["sold"], len(table) * 3 // 4
    return {"X_train": X[:cut], "X_test": X[cut:], "y_train": y[:cut], "y_test": y[cut:]}


def by_permutation(table):
    X, y = table.drop(columns="sold"), table["sold"]
    train, test = np.split(np.random.RandomState(0).permutation(len(X)), [len(X) * 3 // 4])
    X_train, X_test, y_train, y_test = X.iloc[train], X.iloc[test], y.iloc[train], y.iloc[test]
    return {"X_train": X_train, "X_test": X_test, "y_train": y_train, "y_test": y_test}


def with_validation_rows(table):
    X, y = table.drop(columns="sold"), table["sold"]
    X_train, rest, y_train, y_rest = train_test_split(X, y, test_size=0.4)
    X_test, X_val, y_test, y_val = train_test_split(rest, y_rest)
    return locals()


def best_k(X_train, y_train, X, y):
    models = [knn(recipe(), k=k).fit(X_train, y_train) for k in (1, 9, 41)]
    return max(models, key=lambda model: model.score(X, y))


def best_k_in_a_loop(X_train, X_test, y_train, y_test):
    best = 0
    for k in (1, 9, 41):
        predictions = knn(recipe(), k=k).fit(X_train, y_train).predict(X_test)
        accuracy = np.mean(predictions == y_test)
        if accuracy > best:
            best, chosen = accuracy, k
    return knn(recipe(), k=chosen).fit(X_train, y_train)


def best_k_by_counting(X_train, X_test, y_train, y_test):
    errors = {}
    for k in (1, 9, 41):
        predictions = knn(recipe(), k=k).fit(X_train, y_train).predict(X_test)
        errors[k] = sum(1 for a, b in zip(predictions, y_test, strict=True) if a != b)
    return knn(recipe(), k=min(errors, key=errors.get)).fit(X_train, y_train)


def on_all_rows(X_train, X_test, y_train, y_test):
    return recipe().fit(pd.concat([X_train, X_test]))


def twice(X_train, X_test, y_train, y_test):
    steps = recipe().fit(X_train)
    steps.fit_transform(X_test)
    return steps


def fill_in_place(table):
    table["unused"] = table["price"] / table["price"].max()
    middle = table["age"].median()
    for part in [table]:
        part["age"] = part["age"].fillna(middle)
    return table


def save_and_read(table):
    table["age"] = table["age"].fillna(table["age"].median())
    file = io.StringIO()
    table.to_csv(file, index=False)
    file.seek(0)
    return pd.read_csv(file)


def relative_price(table):
    return table.assign(price=table["price"] / table["price"].mean())


def mean_label(table):
    rate = table.groupby("rooms")["sold"].mean()
    return table.assign(rooms=table["rooms"].map(rate))


def fill_by_label(table):
    table.loc[table["age"].isna() & (table["sold"] == 1), "age"] = 10
    return table


def scale_counts(table):
    table[["rooms"]] = MinMaxScaler().fit_transform(table[["rooms"]])
    return table


def fill_then_cut(table):
    table["age"] = table["age"].fillna(table["age"].mean())
    return table.assign(band=pd.cut(table["age"], [0, 30, 70], labels=False).astype(int))


def cut_outliers(table):
    low, high = table["price"].quantile([0.25, 0.75])
    return table[table["price"] < high + 1.5 * (high - low)].reset_index(drop=True)


def fill_test_rows(table):
    rows = split(table)
    rows["X_test"] = rows["X_test"].fillna({"age": rows["X_test"]["age"].mean()})
    return rows


class Centre(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.mean_ = X["price"].mean()
        return self

    def transform(self, X):
        return X[["price"]] - self.mean_


@pytest.mark.parametrize(
    "parts",
    [
        {"before": lambda table: table.assign(price=np.sqrt(table["price"])).fillna({"age": 30})},
        {"before": lambda table: table.assign(unused=table["price"] - table["price"].mean())},
        {"before": lambda table: table.drop_duplicates(["rooms", "age"])},
        {"before": lambda table: table.sample(frac=0.9, random_state=0)},
        {"before": lambda t: t.assign(price=t["price"].shift(1)), "divide": by_position},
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
    ids=["fixed", "unused", "duplicates", "sample", "lag", "validation", "unseeded"],
)
def test_sound_work_is_not_accused_and_runs_only_twice(parts):
    it = notebook(**parts)
    assert checks.no_leakage(it) is None
    assert [each.trace for each in it.work.memory if isinstance(each, Orders)] == [False]


def test_a_table_may_hold_the_labels():
    def with_labels(X_test, y_test, **_):
        return X_test.fillna({"age": 30}).assign(sold=y_test)

    assert checks.no_leakage(notebook(fit=with_labels)) is None


def test_a_lag_of_the_label_is_no_leak():
    def with_lag(table):
        return table.assign(rooms=table["sold"].shift(1, fill_value=0))

    assert checks.no_leakage(notebook(with_lag, divide=by_position)) is None


@pytest.mark.parametrize(
    ("parts", "kind", "quoted"),
    [
        ({"fit": on_all_rows}, "fit-on-test", "pd.concat([X_train, X_test])"),
        ({"fit": twice}, "second-fit", "steps.fit_transform(X_test)"),
        ({"before": scale_counts}, "fit-on-test", "MinMaxScaler()"),
        ({"before": fill_in_place}, "all-rows-statistic", "middle ="),
        ({"before": fill_then_cut}, "all-rows-statistic", ".mean()"),
        ({"before": cut_outliers}, "all-rows-statistic", ".quantile("),
        ({"before": mean_label}, "label-feature", "rate ="),
        ({"before": fill_by_label}, "own-label", 'table["sold"] == 1'),
        ({"fit": best_k_by_counting}, "chosen-by-test", "min(errors"),
        ({"divide": fill_test_rows}, "test-statistic", "fillna"),
        ({"fit": best_k_in_a_loop}, "chosen-by-test", "predictions == y_test"),
        (
            {
                "fit": lambda X_train, y_train, X_test, y_test: best_k(
                    X_train, y_train, X_test, y_test
                ),
                "divide": by_permutation,
            },
            "chosen-by-test",
            "model.score(X, y)",
        ),
        (
            {
                "before": lambda table: relative_price(table.sort_values("price")),
                "divide": by_position,
            },
            "all-rows-statistic",
            ".mean()",
        ),
        ({"before": save_and_read}, "all-rows-statistic", ".median()"),
        (
            {"fit": lambda X_train, y_train, X_test, y_test: Centre().fit(X_test)},
            "second-fit",
            "Centre().fit(X_test)",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_leak_is_quoted_at_its_line(parts, kind, quoted):
    found_kind, excerpt = leak(notebook(**parts))
    assert (found_kind, quoted in excerpt) == (kind, True), excerpt


@pytest.mark.parametrize("step", [StandardScaler, functools.partial(SelectKBest, chi2, k=1)])
@pytest.mark.parametrize("leaky", [False, True])
def test_a_step_before_the_split_of_an_array(step, leaky):
    def run(table):
        X, y = table.drop(columns="target").to_numpy(), table["target"].to_numpy()
        if leaky:
            X = step().fit_transform(X, y)
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
        if not leaky:
            fitted_step = step().fit(X_train, y_train)
            X_train, X_test = fitted_step.transform(X_train), fitted_step.transform(X_test)
        it = LogisticRegression(solver="newton-cholesky").fit(X_train, y_train)
        return locals()

    if leaky:
        assert leak(WINE.answer(run, "it")) == ("fit-on-test", "X = step().fit_transform(X, y)")
    else:
        checks.no_leakage(WINE.answer(run, "it"))


def codes(rows):
    kinds = rows["kind"].fillna("flat")
    numbers = LabelEncoder().fit_transform(kinds)
    return rows.assign(kind=numbers)


def dummies(rows):
    return pd.get_dummies(rows, columns=["kind"])


def centred(rows):
    middle = rows["price"].mean()
    return rows.drop(columns="kind").assign(price=rows["price"] - middle)


@pytest.mark.parametrize(
    ("function", "quoted"),
    [
        (codes, "LabelEncoder()"),
        (dummies, "get_dummies"),
        (centred, "middle ="),
        (lambda rows: rows.drop(columns="kind").ffill(), "ffill"),
    ],
)
def test_learning_from_the_batch(function, quoted):
    kind, excerpt = leak(fitted(lambda: knn(FunctionTransformer(function), SimpleImputer())))
    assert (kind, quoted in excerpt) == ("batch-statistic", True), excerpt


def test_chance_is_never_taken_for_leakage():
    def noisy():
        fill = int.from_bytes(os.urandom(4)) / 2**26
        return knn(recipe([SimpleImputer(strategy="constant", fill_value=fill)]))

    def shifted(X_train, y_train, X_test, y_test):
        np.random.rand(int(X_test["price"].sum()))  # moves the forest's draws, and teaches nothing
        return make_pipeline(recipe(), RandomForestClassifier(3)).fit(X_train, y_train)

    once = itertools.chain([1, 9], itertools.repeat(1))
    assert checks.no_leakage(fitted(lambda: knn(recipe(), k=next(once)))) is None
    # These runs fall just as a leak would make them.
    luck = itertools.chain([1, 9, 1], itertools.repeat(9))
    with pytest.raises(checks.NeedsReview, match="isn't known"):
        checks.no_leakage(fitted(lambda: knn(recipe(), k=next(luck))))
    assert checks.no_leakage(notebook(fit=shifted)) is None
    with pytest.raises(checks.NeedsReview, match="from run to run"):
        checks.no_leakage(fitted(noisy))


def test_the_order_of_columns_is_no_leak():
    orders = random.Random(0)

    def shuffled():
        columns = orders.sample(["age", "rooms", "price"], 3)
        numbers = make_column_transformer((SimpleImputer(), columns))
        return make_pipeline(numbers, RandomForestClassifier(3, random_state=0))

    for _ in range(3):
        checks.no_leakage(fitted(shuffled))


@pytest.mark.parametrize("leaky", [False, True])
def test_a_split_under_other_names(leaky):
    def run(table):
        rows, _ = train_test_split(table.drop(columns="sold"), random_state=1)
        return {"it": recipe().fit(table.drop(columns="sold") if leaky else rows)}

    it = TASK.answer(run, "it")
    assert leak(it)[0] == "fit-on-test" if leaky else not checks.no_leakage(it)


def test_a_split_of_row_numbers():
    def run(table):
        X, y = table[["rooms", "price"]].to_numpy(), table["sold"].to_numpy()
        train, test = train_test_split(np.arange(len(X)), random_state=0)
        X_train, X_test, y_train, y_test = X[train], X[test], y[train], y[test]
        it = knn(StandardScaler()).fit(X_train, y_train)
        return locals()

    numbered = FLATS.assign(number=np.arange(len(FLATS)) + 1)
    assert checks.no_leakage(checks.Task(numbered, target="sold").answer(run, "it")) is None


@pytest.mark.parametrize("leaky", [False, True])
def test_weights_of_words(leaky):
    words = np.random.RandomState(0).choice([a + b for a in "bdfgk" for b in "aeiou"], (200, 6))
    texts = pd.DataFrame({"text": map(" ".join, words), "liked": np.arange(200) % 2})

    def run(table):
        X, y = table["text"], table["liked"]
        X_train, X_test, y_train, y_test = X[:-50], X[-50:], y[:-50], y[-50:]
        it = TfidfVectorizer(vocabulary=np.unique(words)).fit(X if leaky else X_train)
        return locals()

    it = checks.Task(texts, target="liked").answer(run, "it")
    assert leak(it)[0] == "fit-on-test" if leaky else not checks.no_leakage(it)


def test_renamed_columns():
    def run(table):
        rows = split(table.rename(columns={"age": "Years", "price": "PRICE"}))
        numbers = make_column_transformer((SimpleImputer(), ["Years", "rooms", "PRICE"]))
        return rows | {"it": numbers.fit(rows["X_train"])}

    it = TASK.answer(run, "it")
    checks.no_leakage(it)
    checks.uses_every_column(it, ["age", "price"])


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

    with pytest.raises(checks.NeedsReview, match="splits more than once"):
        checks.no_leakage(TASK.answer(run, "it"))
    assert leak(TASK.answer(functools.partial(run, leaky=True), "it"))[0] == "fit-on-test"


def luckiest_split(table, keeps_parts):
    X, y = table.drop(columns="sold"), table["sold"]
    tried = [train_test_split(X, y, random_state=seed) for seed in range(4)]
    scores = [knn(recipe()).fit(a, c).score(b, d) for a, b, c, d in tried]
    best = int(np.argmax(scores))
    parts = tried[best] if keeps_parts else train_test_split(X, y, random_state=best)
    return dict(zip(["X_train", "X_test", "y_train", "y_test"], parts, strict=True))


def without_hard_rows(table):
    rows = split(table)
    complete = rows["X_test"].notna().all(axis=1)
    return rows | {name: rows[name][complete] for name in ("X_test", "y_test")}


@pytest.mark.parametrize("keeps_parts", [False, True])
def test_a_split_that_is_chosen_by_its_score(keeps_parts):
    kind, excerpt = leak(
        notebook(divide=functools.partial(luckiest_split, keeps_parts=keeps_parts))
    )
    assert (kind, excerpt.split("\n")[0]) == ("chosen-by-test", "best = int(np.argmax(scores))")


def test_dropping_hard_test_rows_goes_to_a_person():
    with pytest.raises(checks.NeedsReview, match="are missing from `X_test`"):
        checks.no_leakage(notebook(divide=without_hard_rows))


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

    with pytest.raises(checks.NeedsReview, match="ZeroDivisionError"):
        checks.no_leakage(notebook(before=fussy, fit=on_all_rows))


def test_without_a_way_to_run_again_the_check_refuses_to_pass():
    rows = split(FLATS)
    with pytest.raises(TypeError, match="a function that takes the table"):
        checks.no_leakage(TASK.answer(rows | {"it": recipe().fit(rows["X_train"])}, "it"))


def test_prepared_tables():
    def run(table):
        rows = split(table)
        it, train, test = recipe().fit(rows["X_train"]), rows["X_train"], rows["X_test"]
        refitted = clone(it).fit_transform(test)
        filled = it.transform(test.fillna({"age": test["age"].mean()}))
        backwards = it.transform(train[::-1])
        train, test = it.transform(train), pd.DataFrame(it.transform(test))
        return rows | locals()

    names = ["it", "train", "test", "refitted", "filled", "backwards"]
    it, train, test, refitted, filled, backwards = TASK.answers(run, *names)
    checks.is_training_output(train, it)
    checks.is_test_output(test, it)
    for table, kind in [(refitted, "second-fit"), (filled, "test-statistic")]:
        found = finding(checks.is_test_output, table, it)
        assert (found.code, found.kind, found.excerpt.split()[0]) == ("leakage", kind, table.name)
    assert finding(checks.is_training_output, backwards, it).code == "mismatch"
    assert finding(checks.is_test_output, train, it).code == "mismatch"
    assert finding(checks.is_training_output, test, it).code == "mismatch"
