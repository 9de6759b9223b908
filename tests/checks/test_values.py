import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pipegrade import checks

TASK = checks.Task(pd.DataFrame({"x": [1, 2], "y": [0, 1]}), target="y")
SHARES = pd.Series({"a": 0.25, "b": 0.75})
TABLE = pd.DataFrame({"a": [1.0, np.nan], "b": [3.0, 4.0]})


def finding(value, expected, **options):
    with pytest.raises(checks.Failure) as caught:
        checks.matches(TASK.answer({"value": value}, "value"), expected, **options)
    return caught.value.finding


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (24, 24.0),
        (np.float32(0.1), 0.1),
        (np.array([[24.0]]), 24),
        (pd.Series([24.0]), 24),
        (np.True_, True),
        (np.inf, np.inf),
        ("robust", "robust"),
        ([0.25, 0.75], SHARES),
        ({"b": 0.75, "a": 0.25}, SHARES),
        (SHARES[::-1], SHARES),
        (SHARES[::-1].to_frame(), SHARES),
        (SHARES, (0.25, 0.75)),
        (np.array([[0.25], [0.75]]), SHARES),
        (TABLE[["b", "a"]], TABLE),
        (TABLE.to_numpy(), TABLE),
        (TABLE.astype("Float64"), TABLE),
        (TABLE.to_dict("list"), TABLE),
        (sparse.csr_matrix(np.eye(2)), np.eye(2)),
        (pd.Index(["b", "a"]), {"a", "b"}),
        ([], set()),
    ],
)
def test_any_container_passes(value, expected):
    checks.matches(TASK.answer({"value": value}, "value"), expected)


@pytest.mark.parametrize(
    ("value", "expected", "seen"),
    [
        (30.25, 24, "is 30.25"),
        ("24", 24, "is `'24'`"),
        (np.nan, 24, "is nan"),
        (5.0, np.inf, "is 5"),
        (10**400, 24, "not plain numbers"),
        ([0.75, 0.25], SHARES, "2 of its 2"),
        ({"b": 0.25, "a": 0.75}, SHARES, "at `'a'`"),
        (0.25, SHARES, "a single value"),
        ([[1], [2, 3]], SHARES, "position 0"),
        (TABLE.fillna(0), TABLE, "row 1 of column `'a'`"),
        (np.ones((2, 3)), np.ones((3, 2)), "2 × 3"),
        (["a"], {"a", "b"}, "lacks 1"),
        (["a", "c"], {"a", "b"}, "holds `'c'`"),
        (["a", "a"], {"a"}, "twice"),
        ([{"a": 1}], {"a"}, "not plain numbers"),
    ],
)
def test_a_wrong_value_is_described(value, expected, seen):
    found = finding(value, expected)
    assert found.code == "wrong-value"
    assert seen in found.message


def test_the_expected_value_stays_hidden():
    found = finding(1.5, 77.25, hint="Sort first.")
    assert "77" not in found.model_dump_json()
    assert found.hint == "Sort first."


def test_tolerance_grows_with_the_value():
    checks.matches(TASK.answer({"value": 1005}, "value"), 1000, tolerance=0.01)
    assert finding(1.02, 1, tolerance=0.01).code == "wrong-value"


@pytest.mark.parametrize(
    ("function", "code"),
    [(lambda x: 1 / 0, "error"), (lambda x: None, "missing"), (lambda x: 6, "wrong-value")],
)
def test_a_function_is_tried_on_new_input(function, code):
    checks.matches(TASK.answer({"f": lambda x: 2 * x}, "f").called(4), 8)
    with pytest.raises(checks.Failure) as caught:
        checks.matches(TASK.answer({"f": function}, "f").called(4), 8)
    assert caught.value.finding.code == code
