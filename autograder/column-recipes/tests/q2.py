from otter.test_files import test_case

OK_FORMAT = False

name = "q2"
points = 2

import numpy as np

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Name", "Sex", "Age", "SibSp", "Parch", "Ticket", "Fare", "Cabin", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Sex", "Embarked"]


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so read the task once more.")
def test_q2_column(env):
    """fare_shaper takes raw rows and gives one finite column"""
    import numpy as np

    name = "fare_shaper"
    transformer = env.get(name, ...)
    assert transformer is not ..., f"Define {name} in the cell above, and run that cell again."
    try:
        table = transformer.transform(env["X_train"].copy())
    except Exception as error:
        advice = "Is it fitted, and does it take all ten columns?"
        raise AssertionError(f"{name}.transform(X_train) failed. {advice} {error}") from None
    table = np.asarray(table.toarray() if hasattr(table, "toarray") else table)
    text = [value for value in table.ravel() if isinstance(value, str)]
    assert not text, f"{name} lets text through, such as {text[0]}. Encode that column, or drop it."
    assert table.size == len(env["X_train"]), f"One column should come out, not the shape {table.shape}."
    assert np.isfinite(table.astype(float)).all(), "NaN or infinity comes out. Mind the free tickets."


@test_case(points=1.25, hidden=True)
def test_q2_leakage(env):
    """The power is learned, and from the training rows only"""
    checks.no_leakage(titanic.answer(env, "fare_shaper"))
    checks.learns_power(titanic.answer(env, "fare_shaper"), "Fare")


@test_case(points=0.5, hidden=True)
def test_q2_shape(env):
    """Fare becomes one symmetric column"""
    checks.has_columns(titanic.answer(env, "fare_shaper"), 1)
    checks.skew_below(titanic.answer(env, "fare_shaper"), "Fare", 0.2)


@test_case(points=0.25, hidden=True)
def test_q2_gaps(env):
    """A free ticket and a gap give finite numbers"""
    checks.no_nan(titanic.answer(env, "fare_shaper"))
