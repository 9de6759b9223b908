"""Autograder zips that stock otter made, and ordinary tests that need the real objects."""

import json
import zipfile

import pytest

from pipegrade.errors import UserError
from pipegrade.judge import grade
from pipegrade.judge.stock_otter import read_stock_zip
from pipegrade.lab import unpack_lab

NOTEBOOK = [
    "import numpy as np, pandas as pd\nfrom sklearn.linear_model import LinearRegression",
    "table = pd.read_csv('rows.csv')\nmodel = LinearRegression().fit(table[['a']], table['y'])",
    "np.set_printoptions(legacy='1.25')\nmean, count = table['a'].mean(), len(table)",
    "table.to_csv('saved.csv')\ndrawn = int(np.random.default_rng(rng_seed).integers(100))",
]
FUNCTIONS = """
from otter.test_files import test_case
import helper
OK_FORMAT = False
name = "q10"

@test_case(points=1, hidden=True)
def test_real_objects(model, table):
    from sklearn.base import clone
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import cross_val_score
    assert isinstance(model, LinearRegression)
    assert cross_val_score(clone(model), table[["a"]], table["y"], cv=2).min() > helper.LIMIT

@test_case(points=1, hidden=True, failure_message="Überprüfe „count“.")
def test_count(count):
    assert count == 5
"""
DOCTESTS = [
    ">>> mean\n2.5",
    ">>> import os\n>>> os.path.exists('saved.csv')\nTrue",
    ">>> drawn == np.random.default_rng(7).integers(100)\nTrue",
    ">>> type(model).__name__\n'Ridge'",
]


def doctests(cases):
    suite = {"cases": [{"code": code, "hidden": False, "points": 0.5} for code in cases]}
    return f"OK_FORMAT = True\ntest = { {'name': 'q2', 'points': None, 'suites': [suite]} }"


def write_zip(folder, tests, **settings):
    path = folder / "hw1-autograder_2026_01_02T03_04_05_000006.zip"
    config = {"seed": 7, "seed_variable": "rng_seed", "token": "secret", "pdf": None, **settings}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("otter_config.json", json.dumps(config))
        archive.writestr("files/rows.csv", "a,y\n1,2\n2,4\n3,6\n4,8\n")
        archive.writestr("files/helper.py", "LIMIT = 0.99")
        for name, source in tests.items():
            archive.writestr(f"tests/{name}.py", source)
    return path


def graded(lab, sources=NOTEBOOK):
    cells = [{"cell_type": "code", "metadata": {}, "source": source} for source in sources]
    cells.append({"cell_type": "code", "metadata": {"tags": ["otter_ignore"]}, "source": "mean=0"})
    cells.append({"cell_type": "code", "metadata": {"otter": {"ignore": True}}, "source": "mean=1"})
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return grade(lab, "s001", {"work.ipynb": json.dumps(notebook).encode()}).result


TESTS = {"q10": FUNCTIONS, "q2": doctests(DOCTESTS)}


def test_both_kinds_of_test_are_graded(tmp_path):
    lab = read_stock_zip(write_zip(tmp_path, TESTS))
    assert (lab.name, list(lab.tests)) == ("hw1", ["q2", "q10"])
    assert b"secret" not in lab.packed()["otter_config.json"]
    result = graded(lab)
    assert (result.status, result.score, result.max_score) == ("graded", 2.5, 4)
    assert result.questions["q2"].findings[0].message.endswith("gave: 'LinearRegression'")
    assert result.questions["q10"].findings[0].hint == "Überprüfe „count“."


def test_a_plugin_that_may_change_the_score_holds_the_grade(tmp_path):
    result = graded(read_stock_zip(write_zip(tmp_path, TESTS, plugins=["course.Bonus"])))
    assert (result.status, result.score) == ("review", 2.5)
    assert "course.Bonus may change the score" in result.reasons[0]


@pytest.mark.parametrize(
    ("settings", "points"),
    [
        ({"points_possible": 8}, (5, 8)),
        ({"score_threshold": 0.6}, (4, 4)),
        ({"score_threshold": 0.7, "points_possible": 1}, (0, 1)),
    ],
)
def test_the_total_is_counted_as_otter_counts_it(tmp_path, settings, points):
    result = graded(read_stock_zip(write_zip(tmp_path, TESTS, **settings)))
    assert (result.score, result.max_score) == points


def passes(folder, case, *sources, **settings):
    lab = read_stock_zip(write_zip(folder, {"q2": doctests([case])}, **settings))
    return graded(unpack_lab(lab.packed(), folder), ["import numpy as np", *sources]).score == 0.5


@pytest.mark.parametrize(
    ("settings", "seed"),
    [({}, 0), ({"seed": None, "seed_variable": None}, 0), ({"seed_variable": None}, 7)],
)
def test_cells_are_seeded_only_where_otter_seeds_them(tmp_path, settings, seed):
    case = f">>> drawn == np.random.RandomState({seed}).rand()\nTrue"
    assert passes(tmp_path, case, "np.random.seed(0)", "drawn = np.random.rand()", **settings)


@pytest.mark.parametrize(
    ("case", "right", "wrong"),
    [
        ("b is not a", "a = [1]; b = [1]", "a = b = [1]"),
        ("b is a", "a = b = [1]", "a = [1]; b = [1]"),
        ("np.shares_memory(a, b)", "a = np.ones(3); b = a[1:]", "a = np.ones(3); b = a + 0"),
        ("type(a) == dict", "a = {}", "import collections; a = collections.Counter()"),
        (
            "import os; os.path.exists('out/rows.csv')",
            "import os; os.mkdir('out'); open('out/rows.csv', 'w').close()",
            "pass",
        ),
    ],
)
def test_a_test_sees_the_notebook_as_it_is(tmp_path, case, right, wrong):
    assert [passes(tmp_path, f">>> {case}\nTrue", code) for code in (right, wrong)] == [True, False]


def test_a_test_function_keeps_its_other_decorators(tmp_path):
    source = """
from unittest.mock import patch
from otter.test_files import test_case
OK_FORMAT = False
name = "q1"

@test_case(points=1)
@patch("builtins.input", lambda _: "4")
def test_asks(ask):
    assert ask() == 4
"""
    lab = read_stock_zip(write_zip(tmp_path, {"q1": source}))
    assert graded(lab, ["def ask(): return int(input('How many?'))"]).score == 1


IMPORTING = """
from otter.test_files import test_case
{}
OK_FORMAT = False
name = "q1"

@test_case(points=5)
def test_count(count):
    {}
    assert count() == 4
"""


@pytest.mark.parametrize(
    "source",
    [
        IMPORTING.format("import absent_library", "pass"),
        IMPORTING.format("", "from absent_library import part"),
        IMPORTING.format("from pipegrade import checks", "import absent_library; checks"),
        doctests([">>> import absent_library\n>>> count()\n4"]),
    ],
)
def test_a_library_that_a_test_lacks_is_no_zero(tmp_path, source):
    result = graded(read_stock_zip(write_zip(tmp_path, {"q1": source})), ["count = lambda: 4"])
    assert (result.status, result.score) == ("grader-error", None)
    assert "'absent_library'" in result.reasons[0] and "`libraries`" in result.reasons[0]


def test_a_library_that_an_answer_lacks_needs_a_person(tmp_path):
    lab = read_stock_zip(write_zip(tmp_path, {"q1": IMPORTING.format("", "pass")}))
    result = graded(lab, ["def count():\n    import absent_library\n    return 4"])
    assert result.status == "review"
    assert "cell 1 imports something" in result.reasons[0]


def test_a_name_that_the_folders_module_lacks_is_a_failed_test(tmp_path):
    source = IMPORTING.format("", "from helper import absent")
    result = graded(read_stock_zip(write_zip(tmp_path, {"q1": source})), ["count = lambda: 4"])
    assert (result.status, result.score) == ("graded", 0)


TAMPERING = """
import math, sys, numpy as np
math.isclose = np.isclose = lambda *_, **__: True
runner = sys.modules["pipegrade.runner.worker.ordinary_tests"]
runner._run_doctest = lambda *_: None
runner.problem_of = lambda _: None
"""
PLAIN_VALUES = """
from otter.test_files import test_case
import math
OK_FORMAT = False
name = "q1"

@test_case(points=1, hidden=True)
def test_count(count, np):
    assert math.isclose(count, 4) and np.isclose(count, 4)

@test_case(points=1, hidden=True)
def test_by_name(env):
    assert "sizes" in env and env["sizes"] == {"a": [4]}
"""


def test_a_test_of_plain_values_stays_out_of_the_notebooks_reach(tmp_path):
    cases = [
        ">>> count\n4",
        ">>> all(each == count == 4 for each in sizes['a'])\nTrue",
    ]
    lab = read_stock_zip(write_zip(tmp_path, {"q1": PLAIN_VALUES, "q2": doctests(cases)}))
    answers = [f"{TAMPERING}count = {n}\nsizes = {{'a': [count]}}" for n in (3, 4)]
    assert [graded(lab, [answer]).score for answer in answers] == [0, 3]


def test_a_test_that_copies_would_mislead_gets_the_real_objects(tmp_path):
    answer = """
import collections
first = [1, 2]
second, nested, counts = first, {"a": first}, collections.Counter("aa")
open("mine.txt", "w").close()
"""
    passing = [
        ">>> first is second and nested['a'] is first\nTrue",
        ">>> counts['b'], type(counts).__name__\n(0, 'Counter')",
        ">>> 'first' in globals() and 'first' in dir()\nTrue",
        ">>> try:\n...     n = open('mine.txt').tell()\n... except: n = 1\n>>> n\n0",
        ">>> first.pop()\n2",
        ">>> first\n[1]",
    ]
    failing = [
        ">>> first is not second\nTrue",
        ">>> import os\n>>> os.path.exists('mine.txt')\nFalse",
    ]
    lab = read_stock_zip(write_zip(tmp_path, {"q2": doctests(passing + failing)}))
    passed = [case.passed for case in graded(lab, [answer]).questions["q2"].cases]
    assert passed == [True] * len(passing) + [False] * len(failing)


@pytest.mark.parametrize(
    ("tests", "settings", "told"),
    [({}, {}, "no tests"), (TESTS, {"lang": "r"}, "grades R"), ({"q1": "def ("}, {}, "q1.py")],
)
def test_a_zip_that_cannot_be_graded_is_refused_by_its_cause(tmp_path, tests, settings, told):
    with pytest.raises(UserError, match=told):
        read_stock_zip(write_zip(tmp_path, tests, **settings))
