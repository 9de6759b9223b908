"""What grading the solution and the untouched release shows."""

import pytest

from pipegrade.course.build.trial import try_grading
from pipegrade.errors import UserError
from pipegrade.judge import grade
from tests.course.build.helpers import changed, draft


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
