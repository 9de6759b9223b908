"""The line to change where a cell stops with an error, and in a kernel."""

import subprocess
import sys

import pytest

from tests.judge.test_grading import graded

START = """\
import numpy as np, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import *
table = pd.read_csv('data/t.csv')
rows, labels = table[['a']], table['y']"""
NO_NAN = "def test_x(env):\n    checks.no_nan(task.answer(env, 'model'))"
FIT = "model = make_pipeline(steps, Ridge()).fit(rows, labels)"


@pytest.mark.parametrize(
    ("steps", "fit", "code", "cell", "line"),
    [
        ("steps = SimpleImputer(strategy='medain')", FIT, "error", 3, 1),
        ("steps = FunctionTransformer(lambda a: np.log(a - 1))", FIT, "nan", 3, 1),
        (
            "def chain(*steps):\n    return make_pipeline(*steps)\nsteps = chain(MaxAbsScaler())",
            FIT,
            "nan",
            3,
            3,
        ),
        ("steps = StandardScaller()", FIT, "error", 3, 1),
        ("steps = StandardScaler()", FIT.replace("labels", "labels[:3]"), "error", 4, 1),
        (
            "by_name = make_column_transformer((SimpleImputer(), ['a']))\n"
            "steps = make_pipeline(StandardScaler(), by_name)",
            FIT,
            "error",
            3,
            2,
        ),
    ],
)
def test_a_failed_fit_is_marked_at_its_cause(steps, fit, code, cell, line):
    (found,) = graded([NO_NAN], START, steps, fit).questions["q1"].findings
    assert (found.code, found.cell, found.line) == (code, cell, line)


KERNEL = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in [{START!r}, "steps = make_pipeline(StandardScaler())", {FIT!r}]:
    shell.run_cell(cell, store_history=True)
from pipegrade import checks
try:
    checks.no_nan(checks.Task("data/t.csv", target="y").answer(shell.user_ns, "model"))
except checks.Failure as failure:
    print(failure.finding.cell, failure.finding.excerpt)
"""


@pytest.mark.slow
def test_a_kernel_marks_a_step_that_was_made_before_any_test_ran(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/t.csv").write_text("a,y\n" + "1,0\n2,1\n" * 20)
    done = subprocess.run(
        [sys.executable, "-c", KERNEL], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.endswith("None steps = make_pipeline(StandardScaler())\n"), done.stderr
