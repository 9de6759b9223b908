"""The texts here are model-written."""

import itertools
import json
import re

import numpy as np
import pytest

from pipegrade.intake.student import Student
from pipegrade.marks.classes import read_grades
from pipegrade.reports.copying import compare, rare_passages
from pipegrade.reports.copying.saved_pairs import update_pairs
from pipegrade.reports.update import write_reports
from tests.reports.helpers import code, enter, grades, make_class, result, set_options, store

IMPORTS = "import numpy as np\nfrom sklearn.base import BaseEstimator\n"
TASK = {"cell_type": "markdown", "source": "Prepare the table."}
OWN = """
class Clipper(BaseEstimator):
    def fit(self, rows, labels=None):
        low, high = np.nanquantile(rows, [0.01, 0.99], axis=0)
        self.limits_ = (low - 0.5 * abs(low), high + 0.5 * abs(high))
        return self

    def transform(self, rows):
        clipped = np.clip(np.asarray(rows, dtype=float), *self.limits_)
        return np.where(np.isnan(clipped), np.nanmedian(clipped, axis=0), clipped)
"""
COMMENTS = """
# My first try clipped at three deviations, but the fares of first class dragged those limits up.
limit = 0.99  # so I went for quantiles, which one rich family can't move
# The gaps get the median afterwards, or else they would count as zeros in the quantiles.
"""
SWITCHED_OFF = "\n".join(f"# {line}" for line in OWN.splitlines())
ESSAY = (
    "The test passengers were drawn from the same ship, so the mean age barely moves when they "
    "join in, and the score looks fine. With only a handful of rows, or with a step that reads the "
    "labels, the same habit would promise far more than the model can keep."
)
REWORDED = ESSAY.upper().replace("BARELY", "hardly").replace("HABIT", "*mistake*").replace(",", "")
SHORT_ANSWERS = [
    f"steps = make_pipeline({imputer}, {scaler})\nready = steps.fit_transform(X_train)"
    for imputer, scaler in itertools.product(
        ["SimpleImputer()", "SimpleImputer(strategy='median')", "KNNImputer(n_neighbors=5)"],
        ["StandardScaler()", "MinMaxScaler()"],
    )
]


def class_with(out, work, handout=""):
    """Twelve students whose short answers agree in pairs, and those in `work`."""
    agreeing = {
        f"s{number}": (SHORT_ANSWERS[number % 6], f"The leak is too small to matter, {number % 6}.")
        for number in range(12)
    }
    work = agreeing | work
    make_class(out, [], [Student(id=student) for student in work])
    for student, (source, answer) in work.items():
        store(out, result(student, answer=answer), [TASK, code(IMPORTS + source)])
    cells = [TASK, code(IMPORTS + handout)]
    (out / "handout.ipynb").write_text(json.dumps({"cells": cells}))
    return out


def found(out):
    pairs = update_pairs(read_grades(out))
    return {(p.first, p.second): [similarity.what for similarity in p.similarities] for p in pairs}


@pytest.mark.parametrize(
    "copy, what",
    [
        ((COMMENTS.replace("limit =", "top =").upper(), "No."), ["Comments"]),
        (("", REWORDED), ["The answer to “why”"]),
        ((COMMENTS, ESSAY), ["The answer to “why”", "Comments"]),
    ],
)
def test_a_copy_is_listed_and_answers_that_merely_agree_are_not(tmp_path, copy, what):
    assert found(class_with(tmp_path, {"a": (COMMENTS, ESSAY), "b": copy})) == {("a", "b"): what}


@pytest.mark.parametrize("source", [OWN, SWITCHED_OFF, f"text = {COMMENTS!r}"])
def test_equal_code_is_no_reason_to_be_listed(tmp_path, source):
    assert found(class_with(tmp_path, {"a": (source, ""), "b": (source, "")})) == {}


def test_a_pair_is_shown_side_by_side_and_costs_nothing(tmp_path):
    write_reports(class_with(tmp_path, {"a": ("", ESSAY), "b": ("", REWORDED)}))
    assert "copying.html#pair-1" in (tmp_path / "report.html").read_text(encoding="utf-8")
    page = (tmp_path / "copying.html").read_text(encoding="utf-8")
    marked = re.findall(r"(?s)<mark>(.*?)</mark>", page)
    assert "The test passengers were drawn from the same ship, so the mean age" in marked
    assert "THE TEST PASSENGERS WERE DRAWN FROM THE SAME SHIP SO THE MEAN AGE" in marked
    assert "barely" not in "".join(marked)
    assert (grades(tmp_path)["b"]["score"], grades(tmp_path)["b"]["attention"]) == ("8", "")


def test_the_handouts_text_is_left_out(tmp_path):
    work = {"a": (COMMENTS + "a = 1", ESSAY), "b": (COMMENTS + "b = 2", ESSAY)}
    assert found(class_with(tmp_path, work, handout=f"{COMMENTS}\n# {ESSAY}")) == {}


def test_the_comments_of_an_earlier_handout_are_left_out(tmp_path):
    class_with(tmp_path, {"a": ("", ""), "b": ("", "")})
    for student in "ab":
        text = {"cell_type": "markdown", "source": "An earlier task."}
        store(tmp_path, result(student, answer=""), [text, code(COMMENTS)])
    assert found(tmp_path) == {}


def test_without_the_handout_what_all_have_is_left_out(tmp_path):
    make_class(tmp_path, [result(student, answer=ESSAY) for student in "abc"])
    assert found(tmp_path) == {}


def test_what_many_have_is_left_out(tmp_path):
    assert found(class_with(tmp_path, dict.fromkeys("abcde", (OWN, ESSAY)))) == {}


def test_partners_who_both_hand_in_are_no_pair(tmp_path):
    class_with(tmp_path, {"a": (OWN, ESSAY), "b": (OWN, ESSAY)})
    assert list(found(tmp_path)) == [("a", "b")]
    set_options(tmp_path, {"a": "Red", "b": "Red"})
    assert found(tmp_path) == {}


def test_a_class_is_compared_again_after_a_new_result_but_not_after_a_mark(tmp_path, monkeypatch):
    write_reports(class_with(tmp_path, {"a": ("", ESSAY), "b": ("", "")}))
    with monkeypatch.context() as patch:
        patch.setattr(compare, "compare_class", lambda _: pytest.fail("It was compared again."))
        enter(tmp_path, "a", "why", mark="1")
        write_reports(tmp_path)
    store(tmp_path, result("b", answer=ESSAY))
    assert list(found(tmp_path)) == [("a", "b")]


def test_in_a_large_class_each_copy_is_listed_once():
    random = np.random.default_rng(0)
    common = random.integers(2**62, size=100)
    texts = [np.append(common, random.integers(2**62, size=50)) for _ in range(2000)]
    texts[10:14] = [texts[10]] * 4
    teams = [{str(number)} for number in range(2000)]
    matches = rare_passages.closest_matches(texts, common[:1], teams, rare_passages.ANSWERS)
    assert [(match.first, match.second) for match in matches] == [(10, 11), (10, 12), (10, 13)]
