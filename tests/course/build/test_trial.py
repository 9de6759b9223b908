"""What grading the solution and the untouched release shows."""

import pytest

from pipegrade.course.build.trial import try_grading
from pipegrade.errors import UserError
from pipegrade.judge import grade
from tests.course.build.helpers import changed, draft, line_of

A_MODEL = "from sklearn.dummy import DummyClassifier\nmodel = DummyClassifier()\nprint("
FAILURES = {
    "free points": (
        changed("total == SECRET_TOTAL", "total"),
        "def test_secret",
        "release earns 2",
    ),
    "setup error": (changed("= 6", "= 6\nimport absent"), "import absent", "ModuleNotFoundError"),
    "stand-in": (
        changed("print(", A_MODEL)
        .replace(
            "value(total):",
            "value(model):\n    import pipegrade\n    from sklearn.base import BaseEstimator",
        )
        .replace("total == SECRET_TOTAL", "isinstance(model, BaseEstimator)"),
        "def test_secret",
        "don't work on a stand-in",
    ),
}


@pytest.mark.parametrize(("master", "at", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_failed_trial_names_the_line_and_the_cause(course, master, at, cause):
    built = draft(course, master)
    with pytest.raises(UserError) as raised:
        try_grading(built.lab, built.solution, built.outline)
    assert f"source/sums/sums.py, line {line_of(at, master)}:" in str(raised.value)
    assert cause in str(raised.value)


def test_a_hidden_test_may_not_rely_on_a_public_one_that_is_worth_nothing(tmp_path):
    master = changed("test_defined(total)", "test_defined(total, numbers)")
    master = changed('"Define total."', '"Define total."\n    numbers.append(4)', master)
    master = changed("test_secret_value(total)", "test_secret_value(total, numbers)", master)
    master = changed("total == SECRET_TOTAL", "total == 6 and len(numbers) == 4", master)
    built = draft(tmp_path, master)
    with pytest.raises(UserError, match="No test may rely on what another has done"):
        try_grading(built.lab, built.solution, built.outline)


def test_an_untouched_release_goes_to_a_person_also_with_ordinary_tests(tmp_path):
    lab = draft(tmp_path).lab
    result = grade(lab, "s001", {"sums.ipynb": lab.release.encode()}).result
    assert (result.status, result.score) == ("review", 0)
    wrong = lab.release.replace("total = ...", "total = 5")
    assert grade(lab, "s001", {"sums.ipynb": wrong.encode()}).result.status == "graded"
