from otter.test_files import test_case

OK_FORMAT = False

name = "q6"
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
def test_q6_example(env):
    """The example comes out right"""
    import numpy as np

    assert "nearest_age" in env, "Define nearest_age in the cell above, and run that cell again."
    fares, ages = np.array([7.93, 7.25, 53.10, 71.28]), np.array([26.0, 22.0, 35.0, 38.0])
    found = env["nearest_age"](8.46, fares, ages, 2)
    assert found is not None, "nearest_age returns nothing yet."
    assert np.size(found) == 1 and np.allclose(found, 24), (
        f"The two nearest fares belong to the ages 26 and 22, but you return {found}."
    )


@test_case(points=1, hidden=True)
def test_q6_other_passengers(env):
    """The age is right for other passengers, and other k"""
    random = np.random.RandomState(6)
    fares, ages = random.uniform(5, 100, 30), random.uniform(1, 70, 30)
    for fare, k in [(41.5, 3), (88.0, 1), (17.0, 6)]:
        nearest = np.argsort(abs(fares - fare))[:k]
        checks.matches(
            titanic.answer(env, "nearest_age").called(fare, fares, ages, k),
            ages[nearest].mean(),
            hint="A fare can be near from above or from below. Take the mean of exactly `k` ages.",
        )
