"""Which mutants are made, how they are named and accepted, and the command that grades them."""

import ast

import pytest

from pipegrade.course.mutation.acceptable import read_acceptable
from pipegrade.course.mutation.mutants import make_mutants
from pipegrade.course.mutation.shortcuts import notebook_for
from pipegrade.course.mutation.survivors import mutate_lab
from pipegrade.errors import UserError
from tests.course.build.helpers import MASTER, changed, draft

ANSWER = "total = sum(number for number in numbers)  # SOLUTION"
MODELS = """\
given = make_pipeline(Given(1), AlsoGiven())
# BEGIN SOLUTION
def build(k):
    steps = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer((steps, ["é", "b"]), ("passthrough", ["c"]))
    return make_pipeline(columns, KNeighborsClassifier(k, n_jobs=2))
model_a = build(5).fit(X_train, y_train)
model_b = build(15).fit(X_train, y_train)
ready = given.fit_transform(X_train)
total = model_a.score(X_test, y_test) - table.iloc[0].abs().mean()
print(1 + 1)
# END SOLUTION"""


def mutants(course, master):
    return {mutant.name: mutant for mutant in make_mutants(draft(course, master))}


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_each_kind_of_mistake_is_made_in_the_students_lines_only(course):
    master = changed("value(total)", "value(total, model_a, model_b)", changed(ANSWER, MODELS))
    made = mutants(course, master)
    expected = {
        "build: leave out StandardScaler()": 'make_pipeline(SimpleImputer(strategy="median"))',
        "build: swap SimpleImputer(strategy='median') and StandardScaler()": "Scaler(), Simple",
        "build: KNeighborsClassifier -> LogisticRegression": "columns, LogisticRegression())",
        "build[é]: leave out 'é'": '(steps, ["b"])',
        "build: k is always 5": "KNeighborsClassifier(5,",
        "build: every call shares one StandardScaler()": "shared = StandardScaler()\ndef build",
        "model_a: build(5) with 10 for 5": "build(10)",
        "model_a: all rows for X_train": "all_rows(X_train, X_test), all_rows(y_train, y_test)",
        "model_b: a few rows for X_train": "fit(few_rows(X_train), few_rows(y_train))",
        "ready: all rows for X_train": "fit(all_rows(X_train, X_test)).transform(X_train)",
        "total: the training rows for X_test": "score(X_train, y_train)",
        "total: table.iloc -> .loc": "table.loc[0]",
        "total: leave out abs()": "iloc[0].mean()",
        "model_a: reuse model_b": "y_train)\nmodel_a = model_b\n",
    }
    for name, code in expected.items():
        assert code in made[name].source, name
    for mutant in made.values():
        ast.parse(mutant.source)
        assert "Given(1), AlsoGiven()" in mutant.source
        assert "print(1 + 1)" in mutant.source
        assert "n_jobs" not in mutant.name.replace("(k, n_jobs=2)", "")
    assert made["model_a: build(5) with 10 for 5"].diff() == [
        "- model_a = build(5).fit(X_train, y_train)",
        "+ model_a = build(10).fit(X_train, y_train)",
    ]

    moved = changed("# # Sums", "# # Sums\n#\n# More text.", master).replace('"median"', "'median'")
    moved = changed("model_b = build(15)", "unused = 3\nmodel_b = build( 15 )", moved)
    assert made.keys() <= mutants(course, moved).keys()


def test_only_the_cells_that_an_answer_needs_are_run(course):
    cells = "# %%\nslow = 1\n\n# %%\nnumbers.append(0)\n\n"
    built = draft(course, changed('# %% tags=["hidden', f'{cells}# %% tags=["hidden'))
    short = notebook_for(built, built.outline.questions[0], short=True).decode()
    assert "numbers.append(0)" in short
    assert "slow = 1" not in short


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[q1]\n"a" = ""', "has no reason"),
        ('"a" = "b"', "under no question"),
        ("[q1", "Write lines"),
    ],
)
def test_a_mistake_in_the_accepted_mutants_is_named(tmp_path, text, problem):
    (tmp_path / "acceptable.toml").write_text(text)
    with pytest.raises(UserError, match=problem):
        read_acceptable(tmp_path / "acceptable.toml")


@pytest.mark.slow
def test_a_survivor_fails_the_command_until_it_has_a_reason(course, capsys):
    built = draft(course, changed(ANSWER, "total = abs(max(numbers) * 2)  # SOLUTION", MASTER))
    assert not mutate_lab(built, [], jobs=1)
    said = capsys.readouterr().out
    assert "  - total = abs(max(numbers) * 2)\n  + total = (max(numbers) * 2)\n" in said
    assert '[q1]\n"total: leave out abs()" = ""' in said
    assert "4 mutants, 3 caught, 0 acceptable, 1 unexplained." in said
    assert "A finding marks the changed line in 0 of 3 caught mutants (0%)." in said

    marks = '[q1]\n"*abs()" = "It is positive."\n"*with 4 for 2" = "Old."\n"gone" = "Old."\n'
    (course / "source/sums/acceptable.toml").write_text(marks)
    assert mutate_lab(built, [], jobs=1)
    said = capsys.readouterr().out
    assert '"*with 4 for 2" in q1, but the tests now catch it' in said
    assert '"gone" in q1, but the solution has no such mutant' in said
    with pytest.raises(UserError, match="No mutant matches"):
        mutate_lab(built, ["q2"], jobs=1)
