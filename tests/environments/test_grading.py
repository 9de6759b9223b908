"""Which environments a notebook is tried in, and which result is kept."""

import pandas as pd
import pytest

from pipegrade.judge import attempt, grade
from pipegrade.runner.environments import cache
from pipegrade.runner.run import Run
from pipegrade.runner.settings import RunSettings
from pipegrade.runner.worker.confine import available_protections
from tests.batch.helpers import notebook, tiny_lab
from tests.environments.helpers import COLAB, HERE, NO_EVIDENCE, saved_with
from tests.notebooks import solution
from tests.runner.helpers import value

pytestmark = pytest.mark.usefixtures("colab_python")

RIGHT_ON_COLAB = "import pandas as pd\nanswer = 42 if pd.Series(['a']).dtype == object else 41"
RIGHT_HERE = "import pandas as pd\nanswer = 41 if pd.Series(['a']).dtype == object else 42"
FAILS_ON_COLAB = "import pandas as pd\nanswer = 42 * bool(pd.col)"
FILLS_ON_COLAB = """\
passengers = pd.read_csv("data/titanic.csv")
passengers["Age"].fillna(passengers["Age"].median(), inplace=True)
"""


@pytest.fixture
def tried(monkeypatch):
    names, grade_once = [], attempt.grade_once

    def record(lab, submission, settings, result):
        names.append(result.environment)
        return grade_once(lab, submission, settings, result)

    monkeypatch.setattr(attempt, "grade_once", record)
    return names


def graded(code, saved):
    return grade(tiny_lab(), "s001", {"tiny.ipynb": saved_with(notebook(code), **saved)}).result


@pytest.mark.parametrize(
    ("code", "saved", "attempts", "kept", "score"),
    [
        ("answer = 42", NO_EVIDENCE, ["current"], "current", 2),
        (RIGHT_ON_COLAB, COLAB, ["colab"], "colab", 2),
        (RIGHT_ON_COLAB, NO_EVIDENCE, ["current", "colab"], "colab", 2),
        ("answer = 41", NO_EVIDENCE, ["current", "colab"], "current", 1),
        (RIGHT_ON_COLAB, HERE, ["current"], "current", 1),
        (RIGHT_HERE, COLAB, ["colab"], "colab", 1),
        (FAILS_ON_COLAB, COLAB, ["colab", "current"], "current", 2),
        (f"{RIGHT_HERE}\nimport not_anywhere", COLAB, ["colab", "current"], "colab", 1),
    ],
    ids=[
        "no loss",
        "evidence",
        "better in the other",
        "no better in the other",
        "wrong for its author here",
        "wrong for its author on Colab",
        "a cell that ran refutes the evidence",
        "a cell that fails in both refutes nothing",
    ],
)
def test_attempts(code, saved, attempts, kept, score, tried):
    result = graded(code, saved)
    assert (tried, result.environment, result.score) == (attempts, kept, score)
    assert result.protections == available_protections()


def test_a_leak_that_its_author_saw_run_is_not_undone_by_another_pandas(lab, tried):
    # pandas 3 ignores the fill, and has the name whose absence leads to a second attempt.
    notebook = saved_with(solution(load=f"{FILLS_ON_COLAB}pd.col", q8="", q9=""), **COLAB)
    result = grade(lab, "s001", {"titanic.ipynb": notebook}).result
    assert (tried, result.environment) == (["colab", "current"], "colab")
    assert [finding.code for finding in result.questions["q7"].findings] == ["leakage"]


def test_a_leak_that_only_another_pandas_makes_waits_for_a_person(lab, tried):
    notebook = saved_with(solution(load=FILLS_ON_COLAB), **NO_EVIDENCE)
    result = grade(lab, "s001", {"titanic.ipynb": notebook}).result
    assert (tried, result.status, result.score) == (["current", "colab"], "review", 9)
    assert "leaks in the environment colab (cell" in result.reasons[0]


def test_a_leak_in_a_statement_that_only_the_authors_pandas_runs_is_found(lab, tried):
    load = """\
passengers = pd.read_csv("data/titanic.csv")
passengers[["Age"]] = passengers[["Age"]].applymap(float).fillna(passengers["Age"].median())
"""
    result = grade(lab, "s001", {"titanic.ipynb": saved_with(solution(load=load), ran=True)}).result
    assert (tried, result.environment) == (["current", "colab"], "colab")
    assert [finding.code for finding in result.questions["q7"].findings] == ["leakage"]


@pytest.mark.parametrize(
    ("code", "saved", "status", "retry"),
    [
        (RIGHT_ON_COLAB, COLAB, "review", True),
        (RIGHT_ON_COLAB, NO_EVIDENCE, "review", True),
        ("answer = 42", COLAB, "graded", True),
        ("answer = 42", NO_EVIDENCE, "graded", False),
        ("answer = 41", HERE, "graded", False),
    ],
)
def test_without_the_environment_a_loss_is_review(
    code, saved, status, retry, monkeypatch, tmp_path
):
    (tmp_path / "file").touch()
    monkeypatch.setenv(cache.CACHE_VARIABLE, str(tmp_path / "file"))
    result = graded(code, saved)
    assert (result.environment, result.status, result.retry) == ("current", status, retry)
    assert ("(Python 3.13), which couldn't be built" in "".join(result.reasons)) == (
        status == "review"
    )


def test_each_pandas_gets_a_table_as_it_would_have_read_it(colab_python):
    text = "name,kind,when,size\nAnn,a,2020-01-02,1.5\n,b,,\n"
    read = "pd.read_csv(io.StringIO(text), parse_dates=['when'], dtype={'kind': 'category'})"
    code = f"import io, pandas as pd\ntext = {text!r}\ntable = {read}\n"
    ours = {}
    exec(code, ours)
    code += "same = lambda given: pd.testing.assert_frame_equal(given, table) or pd.__version__\n"
    code += "with_none = pd.Series(['a', None])"
    run = Run([(1, code)], {}, RunSettings(tiny_lab().config.limits, 42, [], python=colab_python))
    try:
        run.advance(1)
        call = ("call", ((ours["table"],), {}))
        assert run.ask("value", {"route": ("same", (call,))}) == "2.2.3"
        in_nanoseconds = ours["table"].astype({"when": "datetime64[ns]"})
        pd.testing.assert_frame_equal(value(run, "table"), in_nanoseconds)
        assert value(run, "with_none").tolist() == ["a", None]
    finally:
        run.close()


def test_what_students_commonly_import_works_confined_on_colab():
    code = """\
import datetime, zoneinfo
import imblearn, missingno, mlxtend.evaluate, pandas as pd, seaborn, statsmodels.api
from tqdm.notebook import tqdm
table = pd.DataFrame({"a": list(tqdm(range(3)))})
table.to_excel("table.xlsx"), table.to_markdown(), table.style.to_html()
seaborn.histplot(table)
datetime.datetime.now(zoneinfo.ZoneInfo("Europe/Paris"))
answer = 42
"""
    result = graded(code, COLAB)
    assert (result.environment, result.score, result.notes) == ("colab", 2, [])
