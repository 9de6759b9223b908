"""Verify's rules and tables, on verdicts written out here."""

import pytest

from pipegrade.course.answers import KnownAnswer
from pipegrade.course.summary import GradedAnswer, answer_table, margin_table, public_share
from pipegrade.course.verify import untried_tests, verdict_problems, verify_lab
from pipegrade.errors import UserError
from pipegrade.results import CaseResult, Finding, Measurement, QuestionResult, Result
from tests.course.build.helpers import write_lab


def question(codes, accuracy=None):
    """One hidden test for each code; None passes."""
    cases = [
        CaseResult(
            name=f"test_{number}",
            title="A long title " * 10,
            hidden=True,
            points=1,
            passed=code is None,
            finding=code and Finding(code=code, title="", message="Seen."),
        )
        for number, code in enumerate(codes)
    ]
    if accuracy:
        cases[0].measurements = [
            Measurement(label="accuracy", value=accuracy, limit=0.75, higher_is_better=True)
        ]
    findings = [case.finding for case in cases if case.finding]
    score = len(cases) - len(findings)
    return QuestionResult(score=score, max_score=len(cases), findings=findings, cases=cases)


def trial(expect, status="graded", name="answer", **questions):
    score = sum(question.score for question in questions.values())
    result = Result(
        student="0", lab="lab", status=status, score=score, max_score=0, questions=questions
    )
    return GradedAnswer(KnownAnswer(name, name, expect=expect), result)


@pytest.mark.parametrize(
    ("expect", "codes", "status", "problem"),
    [
        ({}, [None], "graded", None),
        ({}, ["nan"], "graded", "is right in q1, but loses points. It gets nan: Seen."),
        ({}, [None], "review", "gets the status review"),
        ({"q1": ["nan"]}, ["nan", "skew"], "review", None),
        ({"q1": ["nan"]}, ["nan"], "grader-error", "gets the status grader-error"),
        ({"q1": ["nan"]}, [None], "graded", "gets away"),
        ({"q1": ["nan", "skew"]}, ["nan"], "graded", "should get skew"),
        ({"q1": ["unscaled", "low-score"]}, ["unscaled", "unscaled"], "graded", None),
        ({"q1": ["unscaled", "low-score"]}, ["unscaled", None], "graded", "should get low-score"),
        ({"q1": ["error"]}, ["text"], "graded", None),
        ({"q1": ["text"]}, ["error"], "graded", "should get text"),
        ({"q1": ["nan"]}, ["nan", "leakage"], "graded", "accused of leakage"),
        ({"q1": ["any"]}, ["leakage"], "graded", None),
        ({"q2": ["any"]}, ["nan"], "graded", "is right in q1, but loses points"),
    ],
)
def test_a_verdict_is_held_against_the_expected_one(expect, codes, status, problem):
    problems = [*verdict_problems(trial(expect, status, q1=question(codes)))]
    assert [problem in found for found in problems] == ([True] if problem else [])


def test_each_hidden_test_needs_a_wrong_answer_that_is_not_just_blank():
    trials = [
        trial({}, q1=question([None, None])),
        trial({"q1": ["nan"]}, q1=question(["nan", None])),
        trial({"q1": ["missing"]}, q1=question(["missing", "missing"])),
        trial({"q1": ["any"]}, q1=question([None, "skew"])),
    ]
    (problem,) = untried_tests(trials, "answers")
    assert problem.startswith("test_1 of q1 is failed by no wrong answer")


def test_margins_are_to_the_worst_right_and_the_best_wrong_answer():
    trials = [
        trial({}, name="best", q1=question([None], 0.82)),
        trial({}, name="worst", q1=question([None], 0.79)),
        trial({"q1": ["nan"]}, name="otherwise", q1=question([None, "nan"], 0.76)),
        trial({"q1": ["low-score"]}, name="near", q1=question(["low-score"], 0.71)),
        trial({"q1": ["low-score"]}, name="far", q1=question(["low-score"], 0.5)),
    ]
    assert [" ".join(line.split()) for line in margin_table(trials)][1:4] == [
        "q1 a accuracy: at least 0.75",
        "worst right 0.790 +0.040 worst",
        "best wrong 0.710 -0.040 near",
    ]


@pytest.mark.parametrize(("questions", "tables"), [(3, 1), (7, 3)])
def test_the_table_fits_in_100_columns(questions, tables):
    verdicts = {f"q{number}": question(["nan"] + [None] * 7) for number in range(questions)}
    trials = [trial({"q0": ["nan"]}, name=f"{'long-' * 9}{n}", **verdicts) for n in range(50)]
    lines = [*answer_table(trials)]
    assert max(map(len, lines)) <= 100
    rows = [line for line in lines if line.startswith("long-")]
    assert len(rows) == 50 * tables
    assert "-49  x . . . . . . .  ! . . " in rows[49]


def test_public_checks_are_counted_and_must_spare_a_right_answer():
    def public(passed):
        result = question([None if passed else "failed-test", "nan"])
        result.cases[0].hidden = False
        return result

    wrong = [trial({"q1": ["nan"]}, q1=public(passed)) for passed in (True, True, False)]
    others = [trial({}, q1=question([None])), trial({"q1": ["any"]}, q1=public(False))]
    assert [*public_share(wrong + others)] == ["The public checks flag 1 of 3 wrong answers (33%)."]
    flagged = public(False)
    flagged.cases.pop()
    flagged.score = flagged.max_score
    (problem,) = verdict_problems(trial({}, q1=flagged))
    assert "is right in q1, but fails the public check test_0" in problem


@pytest.mark.parametrize(("quote", "problems"), [(".fit(X,  y)", 0), ("fillna", 1)])
def test_a_finding_must_quote_the_stated_line(quote, problems):
    graded = trial({"q1": ["leakage"]}, q1=question(["leakage"]))
    graded.result.questions["q1"].findings[0].excerpt = "model.fit(X, y)"
    graded.answer.quotes = {"q1": [quote]}
    assert len([*verdict_problems(graded)]) == problems


def test_a_stale_build_is_refused(warm_pool, tmp_path):
    with pytest.raises(UserError, match=r"is missing\. Run: pipegrade build sums"):
        verify_lab(write_lab(tmp_path), warm_pool)
