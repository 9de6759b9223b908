import pickle
import pickletools

import pytest

from pipegrade.results import CaseResult, Finding, Note, QuestionResult, Result
from pipegrade.routes.gradescope import results_json
from pipegrade.routes.otter_results import results_pickle
from tests.routes.helpers import GradescopeResults

LEAK = Finding(code="leakage", title="A leak", message="The median moved.")
LATER = ["after_due_date", "after_published", "hidden"]


def graded(passed, **fields):
    finding = None if passed else LEAK
    cases = [
        CaseResult(name="a", title="Defined", hidden=False, points=0, passed=True),
        CaseResult(
            name="b", title="No leak", hidden=True, points=2, passed=passed, finding=finding
        ),
    ]
    score = 2.0 if passed else 0.0
    question = QuestionResult(
        score=score, max_score=2, cases=cases, findings=[] if passed else [LEAK]
    )
    fields = {"status": "graded", "score": score, "questions": {"q1": question}} | fields
    return Result(student="s001", lab="lab", max_score=2, **fields)


def ungraded(status):
    return Result(student="s001", lab="lab", max_score=2, status=status, reasons=["The cause"])


def validated(result, visibility="after_published"):
    return GradescopeResults.model_validate(results_json(result, visibility))


@pytest.mark.parametrize("visibility", LATER)
def test_what_a_student_sees_at_once_is_the_same_whatever_the_hidden_tests_found(visibility):
    results = [graded(True), graded(False), graded(False, status="review", reasons=["A twin died"])]
    views = [validated(result, visibility).seen_at_once() for result in results]
    assert views[0] == views[1] == views[2]
    assert views[0]["total"] is None
    assert [test.name for test in views[0]["tests"]] == ["q1, public: Defined"]


@pytest.mark.parametrize("visibility", [*LATER, "visible"])
def test_findings_appear_when_the_configuration_says(visibility):
    (test,) = [test for test in validated(graded(False), visibility).tests if test.name == "q1"]
    assert (test.visibility, test.score, test.max_score) == (visibility, 0, 2)
    assert test.output_format == "md"
    assert "The median moved" in test.output


def test_cell_errors_show_at_once_and_stay_text():
    from markdown_it import MarkdownIt

    text = "<img src=x> ![a](b) ```\n<script>"
    result = graded(True, notes=[Note(message=f"Failed: {text}", cell=4, excerpt=text)])
    page = MarkdownIt().render(validated(result).seen_at_once()["tests"][0].output)
    assert "Failed" in page
    assert "<img" not in page
    assert "<script" not in page


@pytest.mark.parametrize(("status", "cause_is_shown"), [("unreadable", 1), ("grader-error", 0)])
def test_no_score_is_not_shown_as_a_zero(status, cause_is_shown):
    view = validated(ungraded(status), "visible").seen_at_once()
    assert view["total"] is None
    assert view["output"].startswith("Not graded")
    assert all(test.score is None for test in view["tests"])
    assert sum("The cause" in test.output for test in view["tests"]) == cause_is_shown


def test_the_pickle_needs_only_otter():
    data = results_pickle(graded(False))
    loaded = pickle.loads(data)
    assert (loaded.get_score("q1"), loaded.possible) == (0, 2)
    assert "The median moved" in loaded.summary()
    assert "The median moved" not in loaded.summary(public_only=True)
    assert not [word for _, word, _ in pickletools.genops(data) if "pipegrade" in str(word)]


def test_otter_sees_no_score_as_a_failure_with_its_cause():
    loaded = pickle.loads(results_pickle(ungraded("unreadable")))
    assert loaded.has_catastrophic_failure()
    assert "The cause" in loaded.summary()
