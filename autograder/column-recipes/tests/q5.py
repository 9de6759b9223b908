from otter.test_files import test_case

OK_FORMAT = False

name = "q5"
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
def test_q5_numbers(env):
    """There is one finite number for each training row"""
    import numpy as np

    assert "encode_tickets" in env, "Define encode_tickets in the cell above, and run that cell again."
    found = env["encode_tickets"](env["X_train"].copy(), env["y_train"].copy())
    assert found is not None, "encode_tickets returns nothing yet."
    found = np.asarray(found, dtype=float)
    assert found.size == len(env["X_train"]), f"Return one number a row, not the shape {found.shape}."
    assert np.isfinite(found).all(), "Some rows get NaN. What does a ticket with a single row get?"


@test_case(points=0.5, hidden=True)
def test_q5_target(env):
    """The numbers follow the labels of the ticket"""
    checks.encodes_target(titanic.answer(env, "encode_tickets"), "Ticket")


@test_case(points=1.5, hidden=True)
def test_q5_own_label(env):
    """No row's own label is in its number"""
    checks.encodes_target(titanic.answer(env, "encode_tickets"), "Ticket")
    checks.no_own_label(titanic.answer(env, "encode_tickets"), "Ticket")
