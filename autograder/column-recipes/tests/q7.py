from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 4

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
def test_q7_recipes(env):
    """The recipes take raw rows, and only the tree's keeps NaN"""
    import numpy as np

    for name in ["distance_recipe", "linear_recipe", "tree_recipe"]:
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
        gaps = np.isnan(table.astype(float)).any()
        assert gaps or name != "tree_recipe", "tree_recipe should leave the gaps in Age as NaN."
        assert not gaps or name == "tree_recipe", f"{name} lets NaN through. Which column lacks an imputer?"


@test_case(points=0.75, hidden=True)
def test_q7_distance(env):
    """The first recipe suits a distance"""
    recipe = titanic.answer(env, "distance_recipe")
    checks.suits_family(recipe, "distance", numbers=NUMBERS, categories=CATEGORIES)


@test_case(points=0.75, hidden=True)
def test_q7_linear(env):
    """The second recipe suits a linear model"""
    recipe = titanic.answer(env, "linear_recipe")
    checks.suits_family(recipe, "linear", numbers=NUMBERS, categories=CATEGORIES)


@test_case(points=0.5, hidden=True)
def test_q7_rank(env):
    """The linear model's columns have full rank"""
    checks.full_rank(titanic.answer(env, "linear_recipe"))


@test_case(points=0.75, hidden=True)
def test_q7_tree(env):
    """The third recipe does no more than a tree needs"""
    recipe = titanic.answer(env, "tree_recipe")
    checks.suits_family(recipe, "tree", numbers=NUMBERS, categories=CATEGORIES)


@test_case(points=0.5, hidden=True)
def test_q7_shape(env):
    """Fare is reshaped, and only then scaled"""
    for recipe in titanic.answers(env, "distance_recipe", "linear_recipe"):
        checks.reshapes_before_scaling(recipe, "Fare")
        checks.skew_below(recipe, "Fare", 1.5)


@test_case(points=0.75, hidden=True)
def test_q7_leakage(env):
    """Nothing is learned from test rows"""
    for recipe in titanic.answers(env, "distance_recipe", "linear_recipe", "tree_recipe"):
        checks.no_leakage(recipe)
