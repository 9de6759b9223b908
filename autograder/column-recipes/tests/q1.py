from otter.test_files import test_case

OK_FORMAT = False

name = "q1"
points = 1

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
def test_q1_example(env):
    """A small example comes out right"""
    import numpy as np

    assert "curvatures" in env, "Define curvatures in the cell above, and run that cell again."
    found = env["curvatures"](np.array([[13.0, 5.0], [7.0, 5.0], [10.0, 6.0], [10.0, 4.0]]))
    assert found is not None, "curvatures returns nothing yet."
    assert np.size(found) == 2, "Two columns should give two eigenvalues."
    assert np.allclose(np.ravel(found), [0.5, 4.5]), (
        f"Our example should give 0.5 and 4.5, not {found}. Centre, divide by n, smallest first."
    )


@test_case(points=1, hidden=True)
def test_q1_other_tables(env):
    """The eigenvalues are right for other tables"""
    random = np.random.RandomState(1)
    for width in (2, 4):
        table = random.normal(5, 3, (12, width)) @ random.normal(size=(width, width))
        checks.matches(
            titanic.answer(env, "curvatures").called(table),
            np.linalg.eigvalsh(np.cov(table.T, bias=True)),
            tolerance=1e-5,
            hint="Centre each column, divide by the number of rows, and put the smallest first.",
        )
