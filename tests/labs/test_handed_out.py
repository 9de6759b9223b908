"""Notebooks that earlier releases handed out are held to today's tests, and lose nothing by it."""

import dataclasses
import json
from pathlib import Path

import pytest

from pipegrade.judge import grade
from pipegrade.lab import bundled_course, read_lab

FIRST = Path(__file__).with_name("handed_out")
SECOND = FIRST / "second_release"
POINTS = {
    "titanic": [3, 3, 3],
    "column-recipes": [1, 2, 2, 2, 2, 1, 4],
    "numeric-transforms": [2] * 7,
}

pytestmark = pytest.mark.slow


def graded(folder, *changes):
    """The titanic notebook of that release, with each pair of texts replaced in its code."""
    notebook = json.loads((folder / "titanic.ipynb").read_bytes())
    for old, new in changes:
        cells = [cell for cell in notebook["cells"] if old in cell["source"]]
        assert cells, old
        for cell in cells:
            cell["source"] = cell["source"].replace(old, new)
    files = {"titanic.ipynb": json.dumps(notebook).encode()}
    return grade(read_lab(bundled_course(), "titanic"), "s001", files).result


@pytest.mark.parametrize(
    ("folder", "shows_public_tests"),
    [(FIRST, True), (SECOND, False)],
    ids=["first, as on Gradescope", "second, as in a class"],
)
@pytest.mark.parametrize("name", POINTS)
def test_an_earlier_handout_earns_full_marks(folder, shows_public_tests, name):
    files = {f"{name}.ipynb": (folder / f"{name}.ipynb").read_bytes()}
    lab = read_lab(bundled_course(), name)
    lab = dataclasses.replace(lab, shows_public_tests=shows_public_tests)
    result = grade(lab, "s001", files).result
    assert (result.status, result.reasons) == ("graded", [])
    assert [question.score for question in result.questions.values()] == POINTS[name]
    assert result.written["written"].answer.startswith(("The split", "The target", "It won't"))


@pytest.mark.parametrize("steps", ["KNNImputer(), StandardScaler()", "KNNImputer()"])
def test_in_the_old_step_9_the_imputer_compared_only_head_counts_and_needed_no_scaler(steps):
    result = graded(
        SECOND,
        ("StandardScaler(), KNNImputer()", steps),
        ("IterativeImputer(min_value=0), StandardScaler()", "IterativeImputer(min_value=0)"),
    )
    assert (result.status, result.score) == ("graded", 9)


def test_a_loss_on_a_rule_that_the_first_handout_lacked_goes_to_a_person():
    # Its step 8 didn't yet say that the unscaled model must be fitted on all the training rows.
    refit = "knn_unscaled.fit(X_train[:500], y_train[:500])\naccuracy_baseline ="
    result = graded(FIRST, ("accuracy_baseline =", refit))
    assert (result.status, result.questions["q8"].score) == ("review", 2.25)
    (reason,) = result.reasons
    assert "copy of Step 8: a black-box model is worded otherwise" in reason
    assert "Learn from all the training rows" in reason


def test_a_loss_on_what_the_second_handout_asked_for_too_needs_no_person():
    result = graded(SECOND, ("IterativeImputer(min_value=0)", "IterativeImputer()"))
    assert (result.status, result.score) == ("graded", 8.75)
