from otter.test_files import test_case

OK_FORMAT = False

name = "q3"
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
def test_q3_columns(env):
    """The encoders take raw rows and give 5 and 8 columns"""
    import numpy as np

    for name, width in [("linear_encoder", 5), ("distance_encoder", 8)]:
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
        assert table.shape[1:] == (width,), (
            f"{name} gives the shape {table.shape}, and should give {width} columns. Count the "
            "levels of each category, and mind the gaps in Embarked."
        )


@test_case(points=0.75, hidden=True)
def test_q3_rank(env):
    """The linear model's columns have full rank"""
    encoder = titanic.answer(env, "linear_encoder")
    checks.full_rank(encoder)
    checks.has_columns(encoder, 5)
    checks.uses_every_column(encoder, ["Pclass", *CATEGORIES])


@test_case(points=0.75, hidden=True)
def test_q3_levels(env):
    """The distance keeps every level, and tells an unseen one apart"""
    encoder = titanic.answer(env, "distance_encoder")
    checks.keeps_every_level(encoder, ["Pclass", *CATEGORIES])
    checks.has_columns(encoder, 8)


@test_case(points=0.25, hidden=True)
def test_q3_gaps(env):
    """Gaps are filled"""
    for encoder in titanic.answers(env, "linear_encoder", "distance_encoder"):
        checks.no_nan(encoder)


@test_case(points=0.25, hidden=True)
def test_q3_leakage(env):
    """Nothing is learned from test rows"""
    for encoder in titanic.answers(env, "linear_encoder", "distance_encoder"):
        checks.no_leakage(encoder)
