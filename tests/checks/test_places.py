"""A finding marks the line to change, and one mistake is worded alike wherever it shows."""

import copy

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from pipegrade import checks
from pipegrade.checks.probing.steps import Steps
from pipegrade.runner.local import LocalWork
from tests.checks.helpers import FLATS, TASK, finding, fitted, knn, log, recipe, split


def with_price(steps):
    kind_steps = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    groups = [
        ("counts", make_pipeline(SimpleImputer(), StandardScaler()), ["age"]),
        ("price", steps, ["price"]),
        ("kind", kind_steps, ["kind"]),
    ]
    return ColumnTransformer(groups)


def scaled_first():
    scaler, curve = StandardScaler(), FunctionTransformer(np.sqrt)
    wrong_order = make_pipeline(SimpleImputer(), scaler, curve)
    return with_price(wrong_order)


class Wrapper(TransformerMixin, BaseEstimator):
    def __init__(self, inner):
        self.inner = inner

    def fit(self, rows, labels=None):
        self.inner_ = clone(self.inner).fit(rows)
        return self

    def transform(self, rows):
        return self.inner_.transform(rows)


def searched(steps):
    return GridSearchCV(knn(steps), {"kneighborsclassifier__n_neighbors": [3]}, cv=2)


@pytest.mark.parametrize("wrap", [clone, copy.deepcopy, knn, searched, Wrapper])
def test_a_missing_step_is_marked_through_copies_and_wrappers(wrap):
    def unscaled():
        no_scaler = make_pipeline(SimpleImputer(), log())
        return wrap(with_price(no_scaler))

    found = finding(checks.on_common_scale, fitted(unscaled), ["price"])
    assert found.excerpt.startswith("no_scaler = ")


def test_every_check_that_a_wrong_order_fails_gives_the_same_finding():
    answer = fitted(scaled_first)
    findings = [
        finding(checks.no_nan, answer),
        finding(checks.reshapes_before_scaling, answer, "price"),
        finding(checks.skew_below, answer, "price", 0.1),
    ]
    assert len({(each.code, each.title, each.message, each.line) for each in findings}) == 1
    assert findings[0].excerpt.startswith("wrong_order = ")
    assert "`StandardScaler` comes before `sqrt`" in findings[0].message


def test_the_step_that_raises_is_marked():
    answer = fitted(lambda: knn(with_price(SimpleImputer())))
    found = finding(checks.survives_unseen_category, answer, ["kind"])
    assert found.excerpt.startswith("kind_steps = ")


def test_a_column_in_no_group_marks_the_list_of_groups():
    found = finding(checks.uses_every_column, fitted(lambda: with_price(SimpleImputer())))
    assert (found.title, found.excerpt.split("\n")[0]) == ("rooms is left out", "groups = [")


def test_a_step_that_is_right_elsewhere_is_marked_where_it_is_chosen():
    def notebook(table):
        rows = split(table)
        scaling = make_pipeline(SimpleImputer(), StandardScaler())
        other = with_price(scaling)
        it = ColumnTransformer([("price", scaling, ["price"])])
        return rows | {"other": other, "it": it.fit(rows["X_train"])}

    found = finding(checks.left_unscaled, TASK.answer(notebook, "it"), ["price"])
    assert found.excerpt.startswith("it = ColumnTransformer")


def test_a_step_of_the_students_own_is_marked_inside_its_function():
    def above_the_cheapest(prices):
        return np.log(prices - FLATS["price"].min())

    own = [SimpleImputer(), FunctionTransformer(above_the_cheapest)]
    found = finding(checks.no_nan, fitted(lambda: recipe(price=own)))
    assert found.excerpt.startswith("return np.log(prices")


def test_a_function_is_marked_at_the_lines_that_give_its_value():
    def notebook(table):
        def title_of(name):
            """The title follows the comma."""
            if "," not in name:
                return ""
            after = name.split(",")[1]
            return after.split(".")[0]

        return {"title_of": title_of}

    found = finding(
        checks.matches, TASK.answer(notebook, "title_of").called("Doe, Prof. J"), "Prof"
    )
    assert found.excerpt == 'after = name.split(",")[1]\nreturn after.split(".")[0]'
    assert "`' Prof'`, with white space" in found.message


def test_the_fit_that_overwrote_a_shared_step_is_marked():
    def notebook(table):
        rows, last = split(table), LogisticRegression()
        it = make_pipeline(recipe(), last).fit(rows["X_train"], rows["y_train"])
        make_pipeline(recipe(), last).fit(rows["X_train"][:50], rows["y_train"][:50])
        return rows | {"it": it}

    found = finding(checks.fitted_on_training_rows, TASK.answer(notebook, "it"))
    assert "[:50]" in found.excerpt
    assert "`clone`" in found.hint


def test_a_change_to_the_training_rows_alone_is_marked():
    def notebook(table):
        X_train, X_test, y_train, y_test = split(table).values()
        X_train["price"] = X_train["price"].round(1)
        X_test["price"] = X_test["price"].round(1)
        X_train["price"] = np.log1p(X_train["price"])
        X_train = X_train.copy()
        it = recipe().fit(X_train)
        return locals()

    found = finding(checks.fitted_on_training_rows, TASK.answer(notebook, "it"))
    assert (found.code, "log1p" in found.excerpt) == ("unlike-rows", True)


@pytest.mark.parametrize(
    ("on_training_rows", "on_test_rows"),
    [
        (lambda rows: np.log1p(rows.price), lambda rows: np.log1p(rows.price)),
        (lambda rows: rows.price / rows.rooms, lambda rows: rows.price / rows.rooms),
        (lambda rows: rows.price.clip(upper=150), lambda rows: rows.price),
    ],
)
def test_a_change_to_both_tables_or_to_a_few_rows_passes(on_training_rows, on_test_rows):
    def notebook(table):
        rows = split(table)
        rows["X_train"] = rows["X_train"].assign(price=on_training_rows)
        rows["X_test"] = rows["X_test"].assign(price=on_test_rows)
        return rows | {"it": recipe().fit(rows["X_train"])}

    assert checks.fitted_on_training_rows(TASK.answer(notebook, "it")) is None


def test_rows_that_are_sorted_without_their_labels_are_marked():
    def notebook(table):
        X_train, X_test, y_train, y_test = split(table).values()
        X_train.sort_values("price", inplace=True)
        X_train["price"] = X_train["price"].astype(float)
        it = knn(recipe()).fit(X_train, y_train)
        return locals()

    found = finding(checks.score_at_least, TASK.answer(notebook, "it"), 0.8)
    assert (found.code, "sort_values" in found.excerpt) == ("label-order", True)


def test_a_low_score_is_put_down_to_a_wide_column_only_if_that_is_the_cause():
    def wide():
        in_pounds = make_pipeline(SimpleImputer())
        return knn(with_price(in_pounds))

    def smooth():
        return make_pipeline(recipe(), KNeighborsClassifier(250))

    assert finding(checks.score_at_least, fitted(wide), 0.85).excerpt.startswith("in_pounds = ")
    found = finding(checks.score_at_least, fitted(smooth), 0.85)
    assert (found.line, found.excerpt, found.variable) == (None, "", "it")


def test_a_check_of_an_authors_own_marks_a_columns_steps():
    failure = fitted(scaled_first).failure("own", "Title", "Message.", "Hint.", column="price")
    assert failure.finding.excerpt.startswith("wrong_order = ")


def test_a_right_answer_is_never_followed(monkeypatch):
    monkeypatch.setattr(LocalWork, "ask_for_place", lambda *_, **__: pytest.fail("followed"))
    answer = fitted(lambda: knn(recipe()))
    checks.no_nan(answer)
    checks.has_columns(answer, 6)
    checks.fitted_on_training_rows(answer)
    checks.reshapes_before_scaling(answer, "price")
    checks.on_common_scale(answer, ["age", "price"])
    assert checks.score_at_least(answer, 0.8) is None


def test_noting_leaves_estimators_as_they_are():
    class Plain(BaseEstimator):
        pass

    fitted(recipe)
    assert vars(Plain()) == {}
    with pytest.raises(TypeError, match="takes no arguments"):
        Plain(3)


@pytest.mark.parametrize("reply", [None, 3, {"steps": [{"name": 1}]}])
def test_a_reply_that_makes_no_sense_gives_no_place(reply):
    assert Steps(LocalWork({}), reply).place_of_group().line is None
