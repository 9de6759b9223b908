from otter.test_files import test_case

OK_FORMAT = False

name = "q4"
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


@test_case(points=0, hidden=False)
def test_q4_examples(env):
    """The examples come out right"""
    import numpy as np

    examples = [
        ("title_of", "Braund, Mr. Owen Harris", "Mr"),
        ("deck_of", "C85", "C"),
        ("deck_of", np.nan, "unknown"),
    ]
    for name, given, wanted in examples:
        assert name in env, f"Define {name} in the cell above, and run that cell again."
        found = env[name](given)
        assert found == wanted, f"{name}({given!r}) should give {wanted!r}, not {found!r}."


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so read the task once more.")
def test_q4_encoder(env):
    """title_encoder takes raw rows and gives five different codes"""
    import numpy as np

    name = "title_encoder"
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
    codes = len(np.unique(table.astype(float), axis=0))
    assert codes == 5, f"Four common titles and the rare ones make 5 different codes, not {codes}."


@test_case(points=0.5, hidden=True)
def test_q4_title(env):
    """Titles are found in other names"""
    titles = {
        "Doe, Prof. Jane": "Prof",
        "van der Doe, Mrs. John F. (Jane)": "Mrs",
        "Doe, the Baroness. of (Jane Roe)": "the Baroness",
        "Doe-Roe, Master. John Jr.": "Master",
    }
    for name, title in titles.items():
        hint = "Take all the text between the comma and the first full stop after it, and strip it."
        checks.matches(titanic.answer(env, "title_of").called(name), title, hint=hint)


@test_case(points=0.25, hidden=True)
def test_q4_deck(env):
    """Decks are found in other cabins"""
    for cabin, deck in [("H12", "H"), ("B7 B9", "B"), ("F E46", "F"), ("T", "T"), (np.nan, "unknown")]:
        hint = "Take the first letter. Test for a gap with `pd.isna`: NaN equals nothing, not even itself."
        checks.matches(titanic.answer(env, "deck_of").called(cabin), deck, hint=hint)


@test_case(points=0.75, hidden=True)
def test_q4_rare(env):
    """Rare and unseen titles share one code"""
    checks.groups_rare_levels(
        titanic.answer(env, "title_encoder"),
        "Name",
        10,
        level=lambda name: name.partition(",")[2].partition(".")[0].strip(),
    )


@test_case(points=0.5, hidden=True)
def test_q4_leakage(env):
    """Nothing is learned from test rows"""
    checks.no_leakage(titanic.answer(env, "title_encoder"))
