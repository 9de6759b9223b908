import json
import pickle
import pickletools
from datetime import datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from pipegrade.config import Config
from pipegrade.lab import Lab, Manifest, Question
from pipegrade.results import (
    CaseResult,
    Finding,
    Graded,
    Note,
    QuestionResult,
    Result,
    WrittenAnswer,
)
from pipegrade.routes.gradescope import results_json
from pipegrade.routes.otter_results import results_pickle
from pipegrade.routes.rations import allowance_of
from pipegrade.routes.submission_metadata import SubmissionMetadata, read_metadata
from tests.routes.helpers import GradescopeResults

LEAK = Finding(code="leakage", title="A leak", message="The median moved.", cell=1, line=2)
LATER = ["after_due_date", "after_published", "hidden"]
NOW = datetime.fromisoformat("2026-03-02T09:00:00-08:00")
NOTEBOOK = {"cells": [{"cell_type": "code", "source": "a = 1\nusual = rows.median()"}]}
TEST_FILE = """
test = {"name": "q", "suites": [{"cases": [
    {"code": ">>> 1\\n1", "success_message": "Still to be tested: leakage."},
    {"code": ">>> 2\\n2", "hidden": True},
]}]}
"""
QUESTIONS = [
    Question(name="q1", points=2, title="Step 1: prepare"),
    Question(name="q2", points=2),
    Question(name="why", points=1, manual=True, title="Written answer"),
]


def rate_limit(**settings):
    return [{"otter.plugins.builtin.RateLimiting": settings}]


def graded(finding=None, public=None, answer="Because.", **fields):
    """Both questions have the same outcome."""
    cases = [
        CaseResult(
            name="a", title="Defined", hidden=False, points=0, passed=not public, finding=public
        ),
        CaseResult(
            name="b", title="No leak", hidden=True, points=2, passed=not finding, finding=finding
        ),
    ]
    score, findings = (0.0, [finding]) if finding else (2.0, [])
    question = QuestionResult(score=score, max_score=2, cases=cases, findings=findings)
    return Result(
        **{"status": "graded", **fields},
        student="s001",
        lab="lab",
        score=2 * score,
        max_score=4,
        questions={"q1": question, "q2": question},
        written={"why": WrittenAnswer(max_score=1, answer=answer)},
    )


def ungraded(status):
    return Result(student="s001", lab="lab", max_score=2, status=status, reasons=["The cause"])


def earlier(hours_ago, **extra_data):
    time = NOW - timedelta(hours=hours_ago)
    results = {"extra_data": extra_data} if extra_data else None
    return {"submission_time": time.isoformat(), "results": results}


def validated(result, visibility="after_published", hints=0, before=(), **otter):
    config = Config(pipegrade={"hidden_visibility": visibility, "hints_per_day": hints}, **otter)
    manifest = Manifest(name="lab", title="A lab", questions=QUESTIONS)
    lab = Lab(manifest, dict.fromkeys(["q1", "q2"], TEST_FILE), {}, "", config)
    metadata = None
    if before is not None:
        metadata = SubmissionMetadata(created_at=NOW, previous_submissions=before)
    results = results_json(Graded(result, NOTEBOOK), lab, allowance_of(lab, metadata))
    return GradescopeResults.model_validate(results)


def outputs(tests):
    return {test.name: test.output for test in tests}


def seen(results):
    return outputs(results.seen_at_once()["tests"])


@pytest.mark.parametrize("visibility", LATER)
@pytest.mark.parametrize("before", [[earlier(1, hint=True)], None])
def test_without_a_hint_nothing_that_is_seen_at_once_depends_on_a_hidden_test(visibility, before):
    results = [graded(), graded(LEAK), graded(LEAK, status="review", reasons=["A twin died"])]
    views = [validated(result, visibility, 1, before).seen_at_once() for result in results]
    assert views[0] == views[1] == views[2]
    assert views[0]["total"] is None


def test_a_passed_public_test_says_what_is_still_to_be_tested():
    output = seen(validated(graded()))["Step 1: prepare (public test): Defined"]
    assert "Hidden tests check the rest" in output
    assert output.endswith("Still to be tested: leakage.")


@pytest.mark.parametrize("visibility", [*LATER, "visible"])
def test_one_mistake_is_one_finding_which_appears_when_the_configuration_says(visibility):
    tests = validated(graded(LEAK), visibility).tests
    (finding,) = [test for test in tests if "The median moved" in test.output]
    assert (finding.name, finding.visibility) == ("Finding: A leak", visibility)
    assert "It costs 2 points in “Step 1: prepare” and 2 points in “q2”." in finding.output
    scored = [(test.name, test.score, test.visibility) for test in tests if test.max_score]
    assert scored == [("Step 1: prepare", 0, visibility), ("q2", 0, visibility)]


def test_a_mistake_that_public_tests_find_is_explained_once_and_at_once():
    tests = validated(graded(LEAK, public=LEAK)).tests
    (explained,) = [test for test in tests if "The median moved" in test.output]
    assert explained.visibility == "visible"


def test_the_written_answer_is_shown_as_text_and_a_blank_one_fails_at_once():
    for answer, status, said in [("<b>So.", None, "<b>So."), (" \n", "failed", "No answer")]:
        tests = validated(graded(answer=answer)).seen_at_once()["tests"]
        (test,) = [test for test in tests if test.name == "Written answer"]
        assert (test.status, test.score) == (status, None)
        assert said in test.output
        assert "<" not in test.output or test.output_format == "text"


def test_a_hint_says_what_and_where_and_nothing_else():
    hint = seen(validated(graded(LEAK), hints=3))["Hint"]
    assert "1 mistake.\n\n**A leak** (cell 1, line 2)\n\n```\nusual = rows.median()\n```" in hint
    assert hint.endswith("You have 2 left.")
    assert "found no mistake" in seen(validated(graded(), hints={"lab": 1}))["Hint"]
    assert "Hint" not in seen(validated(graded(LEAK), hints={"other": 1}))


def test_a_hint_tells_nothing_of_an_ordinary_hidden_test():
    secrets = {"title": "A test failed: secret", "message": "secret", "excerpt": "secret"}
    hint = seen(validated(graded(Finding(code="failed-test", **secrets)), hints=1))["Hint"]
    assert "**A test fails** (in “Step 1: prepare” and “q2”)" in hint
    assert "secret" not in hint


@pytest.mark.parametrize(
    "before, name, said",
    [
        ([earlier(25, hint=True), earlier(24.5, hint=True)], "Hint", "You have 1 left"),
        ([earlier(20, hint=True), earlier(1, hint=False)], "Hint", "again in 4 hours"),
        ([earlier(1, hint=True), earlier(23.5, hint=True)], "No hint this time", "in 1 hour "),
        # These two are still being graded.
        ([earlier(0.01), earlier(0.02)], "No hint this time", "in 24 hours for"),
        ([earlier(1, status="grader-error")], "Hint", "You have 1 left"),
        # A rerun lists the submission itself and later ones.
        ([earlier(0, hint=True), earlier(-1, hint=True)], "Hint", "You have 1 left"),
    ],
)
def test_hints_are_counted_over_the_last_24_hours(before, name, said):
    results = validated(graded(LEAK), hints=2, before=before)
    assert said in seen(results)[name]
    assert results.extra_data["hint"] == (name == "Hint")


def test_an_unreadable_upload_uses_no_hint():
    assert validated(ungraded("unreadable"), hints=2).extra_data["hint"] is False


@pytest.mark.parametrize("visibility", [*LATER, "visible"])
def test_past_otters_rate_limit_nothing_is_shown_and_the_score_stands(visibility):
    plugins = rate_limit(allowed_submissions=2, hours=1, minutes=30)
    within, past = (
        validated(graded(), visibility, 5, [earlier(1), earlier(hours)], plugins=plugins)
        for hours in (1.6, 1.4)
    )
    assert "2 submissions in 1 hour 30 minutes, and this is number 2" in within.output
    assert seen(within)
    assert (seen(past), past.seen_at_once()["total"], past.score) == ({}, None, 4)
    assert past.extra_data["hint"] is False


@pytest.mark.parametrize("content", ["", "{}", json.dumps({"created_at": "today"})])
def test_staff_are_told_when_submissions_cannot_be_counted(tmp_path, content):
    (tmp_path / "metadata.json").write_text(content)
    assert read_metadata(tmp_path / "metadata.json") is None
    results = validated(graded(), hints=1, before=None)
    assert "weren't counted" in outputs(results.tests)["For the course staff"]


def test_cell_errors_show_at_once_and_stay_text():
    text = "<img src=x> ![a](b) ```\n<script>"
    result = graded(notes=[Note(message=f"Failed: {text}", cell=4, excerpt=text)])
    page = MarkdownIt().render(seen(validated(result))["Notes on your notebook"])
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
    data = results_pickle(graded(LEAK))
    loaded = pickle.loads(data)
    assert (loaded.get_score("q1"), loaded.possible) == (0, 4)
    assert "The median moved" in loaded.summary()
    assert "The median moved" not in loaded.summary(public_only=True)
    assert not [word for _, word, _ in pickletools.genops(data) if "pipegrade" in str(word)]


def test_otter_sees_no_score_as_a_failure_with_its_cause():
    loaded = pickle.loads(results_pickle(ungraded("unreadable")))
    assert loaded.has_catastrophic_failure()
    assert "The cause" in loaded.summary()
