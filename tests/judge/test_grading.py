"""The judge on small labs of ordinary otter tests."""

import json

import pytest

from pipegrade.config import Config
from pipegrade.judge import grade
from pipegrade.judge.remarks import each_reason_once
from pipegrade.lab import Lab, Manifest, Question
from pipegrade.results import ReviewReason

HEADER = "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'q1'\n"
IS_TWO = "def test_x(x):\n    assert x == 2, 'x is not two'"
TASK = "from pipegrade import checks\ntask = checks.Task('data/t.csv', target='y')\n"


def notebook(*sources):
    """Each is a cell's code, or a whole cell."""
    cells = []
    for source in sources:
        is_code = isinstance(source, str)
        cells.append({"cell_type": "code", "metadata": {}, "source": source} if is_code else source)
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def graded(tests, *cells, source=None, given="", **limits):
    cases = "".join(f"@test_case(points=1, hidden=True)\n{test}\n" for test in tests)
    lab = Lab(
        Manifest(name="tiny", title="Tiny", questions=[Question(name="q1", points=len(tests))]),
        tests={"q1": source or HEADER + TASK + cases},
        files={"data/t.csv": b"a,y\n" + b"1,0\n2,1\n" * 20},
        release=notebook("# Answer here\nx = ...", "grader.check('q1')", given),
        config=Config(pipegrade={"limits": limits}),
    )
    return grade(
        lab, "s001", {"tiny.ipynb": notebook("# Answer here\nx = ...", *cells).encode()}
    ).result


def test_a_question_is_judged_at_its_last_check_or_at_the_end():
    check = "grader.check('q1')"
    assert graded([IS_TWO], "x = 1", check, "x = 2", check, "x = 3", f"# {check}").score == 1
    assert graded([IS_TWO], "x = 1", "x = 2").score == 1
    assert (
        graded([IS_TWO], "x = 1", check, "x = 2").questions["q1"].findings[0].message
        == "x is not two"
    )


def test_a_cells_metadata_may_stand_for_the_check():
    checked = {"cell_type": "code", "metadata": {"otter": {"tests": ["q1"]}}, "source": "x = 2"}
    assert graded([IS_TWO], checked, "x = 3").score == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["# Quiet\n%%capture --no-stderr said\nprint(2)", "x = int(said.stdout)"],
        ["%timeit while True: pass\nn = 1\nt = %timeit -n2 -r1 -o n + 1\nx = t.loops"],
    ],
)
def test_magics_give_their_values(cells):
    assert graded([IS_TWO], *cells).score == 1


def test_ordinary_tests_work_across_the_pipe():
    tests = [
        "def test_values(table, np):\n    assert np.allclose(table['a'].mean(), 1.5)",
        "def test_function(double):\n    assert double([1], times=3) == [1, 1, 1]",
        "def test_estimator(scaler, table, StandardScaler):\n"
        "    assert scaler.fit(table[['a']] * 2).transform([[4]])[0, 0] == scaler.scale_[0] == 1\n"
        "    assert isinstance(scaler, StandardScaler) and not hasattr(scaler, 'predict')",
        "def test_raises(double):\n    try:\n        double(None)\n    except TypeError:\n"
        "        return\n    assert False",
        "def test_env(env):\n    assert 'table' in env and env.get('absent', 5) == 5",
    ]
    cell = (
        "import numpy as np, pandas as pd\nfrom sklearn.preprocessing import StandardScaler\n"
        "table, scaler = pd.read_csv('data/t.csv'), StandardScaler()\n"
        "double = lambda value, times=2: value * times"
    )
    result = graded(tests, cell)
    assert (result.score, result.questions["q1"].findings) == (5, [])


def test_a_hidden_doctest_does_not_show_its_expected_value():
    case = {"code": ">>> x + 40\n42\n", "hidden": True}
    spec = {"name": "q1", "points": 1, "suites": [{"cases": [case]}]}
    source = f"OK_FORMAT = True\ntest = {spec}"
    assert graded([None], "x = 2", source=source).score == 1
    [finding] = graded([None], "x = 1", source=source).questions["q1"].findings
    assert finding.message == "Your answer gave: 41"


def test_a_call_that_hangs_costs_only_its_own_test():
    tests = ["def test_f(f):\n    f()", IS_TWO]
    result = graded(tests, "x = 2\ndef f():\n    while True: pass", cell_seconds=0.5)
    assert [case.passed for case in result.questions["q1"].cases] == [False, True]


def checked(*cells):
    tests = [f"def test_{n}(env):\n    checks.no_nan(task.answer(env, {n!r}))" for n in "xz"]
    return graded(tests, *cells)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("x = z = OneHotEncoder(sparse=False)", "`sparse_output`"),
        ("x = z = undefined", "Nothing above this line"),
    ],
)
def test_an_error_is_one_finding_with_its_cell_and_line(line, hint):
    result = checked(f"del x\nfrom sklearn.preprocessing import *\n{line}")
    [finding] = result.questions["q1"].findings
    assert (result.status, finding.code, finding.cell) == ("graded", "error", 2)
    assert finding.excerpt.startswith(f"cell 2, line 3: {line}")
    assert hint in finding.hint


def test_an_error_inside_a_library_shows_the_statement_that_built_the_object():
    result = checked("from sklearn.preprocessing import *\nx = z = StandardScaler()")
    finding = result.questions["q1"].findings[0]
    assert (finding.cell, finding.line) == (2, 2)
    assert finding.excerpt.startswith("x = z = StandardScaler()\nNotFittedError")


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (
            ["del x", "import category_encoders\nx = z = category_encoders.Encoder()"],
            "student's machine",
        ),
        (["pass", "grader.check('q1')", "x = z = 1"], "cell 4 below defines it"),
    ],
)
def test_a_zero_that_may_be_an_accident_goes_to_a_person(cells, reason):
    result = checked(*cells)
    assert (result.status, result.score) == ("review", 0)
    assert reason in result.reasons[0]


@pytest.mark.parametrize(
    "reply", ["None", "{'features': 'x'}", "{'error': 1}", "{'features': np.ones((1, 1))}"]
)
def test_a_forged_reply_fails_the_check_and_not_the_grader(reply):
    cell = (
        "import sys, numpy as np\nfrom sklearn.preprocessing import StandardScaler\n"
        "x = z = StandardScaler()\n"
        "operations = sys.modules['pipegrade.runner.worker.operations']._OPERATIONS\n"
        f"operations['observe'] = lambda *a, **k: {reply}"
    )
    result = checked(cell)
    assert (result.status, result.score) == ("graded", 0)


def test_our_own_fault_is_no_zero():
    broken = "def test_x(env):\n    checks.Task('data/t.csv', target='typo').answer(env, 'x')"
    result = graded([broken], "x = 2")
    assert (result.status, result.score) == ("grader-error", None)
    assert "no column 'typo'" in result.reasons[0]


def test_answers_that_are_untested_for_one_cause_are_named_together():
    texts = ["`a` could not be tested: why.", "Other.", "`b` could not be tested: why.", "Other."]
    reasons = map(ReviewReason, texts, [("q1",), (), ("q2",), ()])
    assert each_reason_once(list(reasons)) == [
        ("`a`, `b` could not be tested: why.", ("q1", "q2")),
        ("Other.", ()),
    ]


def test_a_loss_on_rows_that_stand_in_for_a_missing_split_needs_a_person():
    test = "def test_x(env):\n    checks.reports_baseline(task.answer(env, 'x'))"
    result = graded([test], "x = 0.123", given="print(X_train, X_test)")
    assert (result.score, result.status) == (0, "review")
    assert "doesn't show which rows `X_train`" in result.reasons[0]


FIXED = "class Fixed:\n    transform = lambda _, rows: rows / 2\nx = Fixed()"
UNTOLD = "\n    checks.fitted_on_training_rows(task.answer(env, 'x'))"
TOO_NARROW = "\n    checks.has_columns(task.answer(env, 'x'), 2)"


def test_what_a_check_cannot_tell_needs_a_person_though_another_test_fails():
    result = graded([f"def test_rows(env):{UNTOLD}", f"def test_width(env):{TOO_NARROW}"], FIXED)
    assert (result.score, result.status) == (1, "review")
    assert "which rows it learned from" in result.reasons[0]


def test_what_a_check_cannot_tell_needs_nobody_if_its_points_are_lost_anyway():
    result = graded([f"def test_both(env):{UNTOLD}{TOO_NARROW}"], FIXED)
    assert (result.score, result.status) == (0, "graded")


@pytest.mark.parametrize(
    "test",
    [
        "def test_x(x):\n    assert x() == 2",
        "def test_x(env):\n    checks.matches(task.answer(env, 'x').called(), 2)",
        "def test_x(env):\n    assert checks and env['x']() == 2",
    ],
)
def test_a_call_that_takes_too_long_needs_a_person(test):
    result = graded([test], "def x():\n    while True: pass", cell_seconds=0.5)
    assert (result.score, result.status, len(result.reasons)) == (0, "review", 1)
