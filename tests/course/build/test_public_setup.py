"""Helpers that public tests share, and the quick checks among them."""

import json
import sys

import pytest
from otter.test_files import ExceptionTestFile

from pipegrade.errors import UserError
from pipegrade.routes.nbgrader_tests import check_cells, helper_cell
from tests.course.build.helpers import changed, draft, line_of, run

OWN = """\
import json
import math

SECRET_TOTAL = 3

def is_small(value):
    return math.sqrt(value) < SECRET_TOTAL

def only_for_hidden_tests(value):
    return value
"""
QUICK = "from pipegrade.checks.quick import check_returns, report\n"
TWO_CHECKS = """report(
        check_returns(env, "double", [1], 2, "one"),
        check_returns(env, "double", [2], 4, "two"),
    )"""


def master(setup, check, parameters="env"):
    text = changed(
        '# %% tags=["hidden-setup"]',
        f'# %% tags=["public-setup"]\n{setup}\n# %% tags=["hidden-setup"]',
    )
    text = changed("test_defined(total)", f"test_defined({parameters})", text)
    return changed('assert total is not ..., "Define total."', check, text)


def first_cell(built):
    return "".join(json.loads(built.lab.release)["cells"][0]["source"])


def test_a_handout_has_once_what_public_tests_use_and_a_grader_test_has_its_own_copy(tmp_path):
    text = master(OWN, "assert is_small(total)", "total")
    text = changed("total == SECRET_TOTAL", "only_for_hidden_tests(total) == SECRET_TOTAL", text)
    text = text.replace("SECRET_TOTAL = 3", "LIMIT = 3").replace("< SECRET_TOTAL", "< LIMIT")
    built = draft(tmp_path, text)
    assert built.lab.release.count("def is_small") == 1
    assert "only_for_hidden_tests" not in built.lab.release
    assert "import json" not in built.lab.release
    tests = ExceptionTestFile.from_string(built.lab.tests["q1"])
    for total, passed in [(6, True), (16, False)]:
        tests.run({"total": total})
        assert [result.passed for result in tests.test_case_results] == [passed, passed]


def test_a_name_may_mean_one_thing_to_public_tests_and_another_to_hidden_ones(tmp_path):
    tests = draft(tmp_path, master(OWN, "assert is_small(total)", "total")).lab.tests
    public = ExceptionTestFile.from_string(tests["q1"]).test_cases[0]
    with pytest.raises(AssertionError):
        public.body.call_func({"total": 16})


def test_grader_check_names_every_mistake_and_no_line_of_the_test(tmp_path):
    built = draft(tmp_path, master(QUICK, TWO_CHECKS))
    assert "pipegrade" not in built.lab.release
    script = f"{first_cell(built)}\ndouble = abs\nprint(grader.check('q1', globals()))"
    shown = run(sys.executable, "-c", script, cwd=tmp_path)
    assert "- For one, double should give 2, not 1." in shown
    assert "- For two, double should give 4, not 2." in shown
    assert "Error" not in shown


def test_in_nbgraders_copy_the_helper_cell_has_the_quick_checks(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "quick_checks", raising=False)
    tests = draft(tmp_path, master(QUICK, TWO_CHECKS)).for_nbgrader
    public = check_cells("q1", tests.files["q1"], tests.helpers)[0].source
    released = public.partition("### END HIDDEN TESTS")[2]
    assert "def report" not in released
    for source in (helper_cell(tests.helpers) + released, public):
        exec(source, {"double": lambda number: 2 * number})
        with pytest.raises(AssertionError, match="For two, double should give 4"):
            exec(source, {"double": abs})
        del sys.modules["quick_checks"], sys.path[-2:]


@pytest.mark.parametrize(
    ("setup", "check", "at", "message"),
    [
        (QUICK, 'check_returns(env, "f", [], 1, "")', "check_returns(env", "checks nothing"),
        (QUICK.replace("report", "reprot"), "pass", "from pipegrade", "no quick check `reprot`"),
        (QUICK.replace("report", "report as tell"), "pass", "from pipegrade", "its own name"),
        (QUICK + "def defined(): pass", "pass", "from pipegrade", "define `defined` too"),
        (QUICK, "report = 1", "report = 1", "define `report` too"),
        ("from pipegrade import checks", "assert checks", "from pipegrade", "don't have pipegrade"),
    ],
)
def test_a_misuse_is_refused_at_its_line(tmp_path, setup, check, at, message):
    text = master(setup, check)
    with pytest.raises(UserError, match=f"line {line_of(at, text)}: .*{message}"):
        draft(tmp_path, text)
