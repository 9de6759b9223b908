from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 3

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Pclass", "Sex", "Embarked"]
LOWEST_ACCURACY = 0.75


@test_case(points=0, hidden=False)
def test_q7_defined(env):
    """Every name is defined"""
    for name in ["preprocess", "X_train_ready", "X_test_ready"]:
        done = env.get(name, ...) is not ...
        assert done, f"Define {name} in the cell above, and run that cell again."


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q7_tables(env):
    """Both tables have 12 columns, with no text and no NaN"""
    import numpy as np

    for name, source in [("X_train_ready", "X_train"), ("X_test_ready", "X_test")]:
        table = env.get(name, ...)
        assert table is not ..., f"There is nothing to look at until you define {name}."
        table = np.asarray(table.toarray() if hasattr(table, "toarray") else table)
        wanted = (len(env[source]), 12)
        assert table.ndim == 2, f"{name} should be the table that preprocess makes from {source}."
        text = [value for value in table.ravel() if isinstance(value, str)]
        assert not text, f"{name} still holds text, such as {text[0]}. Encode the categories."
        assert table.shape == wanted, (
            f"{name} has shape {table.shape}, not {wanted}. Count the columns of each group."
        )
        gaps = (~np.isfinite(table.astype(float))).sum()
        assert gaps == 0, f"{name} has {gaps} NaN or infinite values. Which step lets them in?"


@test_case(points=1, hidden=True)
def test_q7_leakage(env):
    """Both tables come from a preprocess that learned from training rows only"""
    preprocess = titanic.answer(env, "preprocess")
    checks.no_leakage(preprocess)
    checks.is_training_output(titanic.answer(env, "X_train_ready"), preprocess)
    checks.is_test_output(titanic.answer(env, "X_test_ready"), preprocess)


@test_case(points=0.5, hidden=True)
def test_q7_gaps(env):
    """No NaN, infinity or text comes out, whichever column has a gap"""
    checks.no_nan(titanic.answer(env, "preprocess"))


@test_case(points=0.25, hidden=True)
def test_q7_unseen(env):
    """An unseen category does not crash"""
    checks.survives_unseen_category(titanic.answer(env, "preprocess"), CATEGORIES)


@test_case(points=0.25, hidden=True)
def test_q7_columns(env):
    """All seven inputs contribute to 12 columns"""
    checks.has_columns(titanic.answer(env, "preprocess"), 12)
    checks.uses_every_column(titanic.answer(env, "preprocess"))


@test_case(points=0.5, hidden=True)
def test_q7_order(env):
    """Fare is reshaped before it is scaled"""
    checks.reshapes_before_scaling(titanic.answer(env, "preprocess"), "Fare")


@test_case(points=0.25, hidden=True)
def test_q7_skew(env):
    """Fare loses its long tail"""
    checks.skew_below(titanic.answer(env, "preprocess"), "Fare", 1.5)


@test_case(points=0.25, hidden=True)
def test_q7_scale(env):
    """The numbers are on a common scale"""
    checks.on_common_scale(titanic.answer(env, "preprocess"), NUMBERS)
