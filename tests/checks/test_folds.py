import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, RobustScaler, StandardScaler

from pipegrade import checks
from tests.checks.tails import TABLE, TASK, finding


def inside(*steps):
    return lambda rows, y, folds: cross_val_predict(make_pipeline(*steps), rows, y, cv=folds)


def outside(step):
    return lambda rows, y, folds: cross_val_predict(Ridge(), step.fit_transform(rows), y, cv=folds)


def loop(refit_on_held_rows):
    def predict(rows, labels, folds):
        predictions = np.empty(len(rows))
        for train, held in folds:
            scaler = StandardScaler()
            ridge = Ridge().fit(scaler.fit_transform(rows.iloc[train]), labels.iloc[train])
            prepare = scaler.fit_transform if refit_on_held_rows else scaler.transform
            predictions[held] = ridge.predict(prepare(rows.iloc[held]))
        return list(predictions)

    return predict


def answer(function):
    return TASK.answer({"predict": function}, "predict")


@pytest.mark.parametrize(
    "function",
    [
        inside(StandardScaler(), Ridge()),
        inside(PowerTransformer(), SelectKBest(f_regression, k=2), KNeighborsRegressor()),
        loop(refit_on_held_rows=False),
    ],
)
def test_fitting_in_each_fold_passes(function):
    checks.refits_in_each_fold(answer(function))


@pytest.mark.parametrize(
    ("function", "changed"),
    [
        (outside(StandardScaler()), "other rows"),
        (outside(MinMaxScaler()), "other rows"),
        (outside(RobustScaler()), "other rows"),
        (loop(refit_on_held_rows=True), "other rows"),
        (lambda rows, y, folds: Ridge().fit(rows, y).predict(rows), "the labels"),
    ],
)
def test_a_step_that_saw_its_fold_is_found(function, changed):
    found = finding(checks.refits_in_each_fold, answer(function))
    assert found.code == "outside-cv"
    assert changed in found.message


def test_a_choice_of_columns_is_found_though_the_real_labels_leave_no_doubt_about_it():
    def predict(rows, labels, folds):
        chosen = SelectKBest(f_regression, k=1).fit_transform(rows, labels)
        return cross_val_predict(Ridge(), chosen, labels, cv=folds)

    found = finding(checks.refits_in_each_fold, answer(predict))
    assert (found.code, "the labels" in found.message) == ("outside-cv", True)


def test_the_step_that_saw_its_fold_is_quoted():
    def predict(rows, labels, folds):
        logs = np.log1p(rows)
        scaled = StandardScaler().fit_transform(logs)
        return cross_val_predict(Ridge(), scaled, labels, cv=folds)

    for function, quoted in [(predict, "scaled ="), (loop(True), "predictions[held] =")]:
        assert finding(checks.refits_in_each_fold, answer(function)).excerpt.startswith(quoted)


def test_chance_is_not_called_a_leak():
    random = np.random.RandomState(0)
    noisy = answer(lambda rows, y, folds: random.normal(size=len(rows)))
    with pytest.raises(checks.NeedsReview, match="random"):
        checks.refits_in_each_fold(noisy)


@pytest.mark.parametrize(
    ("function", "code"),
    [
        (lambda rows, y, folds: cross_val_score(Ridge(), rows, y, cv=folds), "wrong-value"),
        (lambda rows, y, folds: 0.5, "wrong-value"),
        (lambda rows, y, folds: None, "missing"),
        (lambda rows: rows, "error"),
    ],
)
def test_other_results_are_explained(function, code):
    assert finding(checks.refits_in_each_fold, answer(function)).code == code


def with_one_gap(column, function):
    """The gap lies in none of the 200 rows that are tried."""
    table = TABLE.assign(floor=np.arange(len(TABLE)) % 7 // 5 * 1.0)
    table.loc[np.random.RandomState(0).permutation(len(table))[-1], column] = np.nan
    return checks.Task(table, target="value").answer({"predict": function}, "predict")


@pytest.mark.parametrize(
    ("column", "strategy"), [("price", "mean"), ("price", "median"), ("floor", "most_frequent")]
)
def test_an_imputer_is_seen_though_gaps_are_rare(column, strategy):
    imputer = SimpleImputer(strategy=strategy)
    checks.refits_in_each_fold(with_one_gap(column, inside(imputer, StandardScaler(), Ridge())))
    found = finding(checks.refits_in_each_fold, with_one_gap(column, outside(imputer)))
    assert found.code == "outside-cv"


def test_a_function_that_fails_on_our_gaps_needs_a_person():
    with pytest.raises(checks.NeedsReview, match="gaps"):
        checks.refits_in_each_fold(with_one_gap("price", inside(Ridge())))
