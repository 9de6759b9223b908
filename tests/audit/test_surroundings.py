"""Code that expects its author's folders, command line or patience still gets a verdict."""

import io
import zipfile

import nbformat
import pytest

from pipegrade.audit.verdict import AuditOptions, FileAudit
from pipegrade.config import Config
from pipegrade.intake.unassigned import find_work
from pipegrade.leakage.record import record_of
from pipegrade.runner.run import CellFacts, Run
from pipegrade.runner.settings import RunSettings
from pipegrade.runner.work import PipedWork
from pipegrade.runner.worker.recorder.orders import Orders
from tests.audit.test_command import FILL, IMPORTS, SCORE

WAYS_TO_READ = {
    "a folder that is listed": """import os
names = os.listdir("/kaggle/input/x")
table = pd.concat([pd.read_csv(f"/kaggle/input/x/{name}") for name in names])
""",
    "a pattern": """import glob
table = pd.concat(map(pd.read_csv, glob.glob("/content/*.csv")))
""",
    "the address of a copy": 'table = pd.read_csv("https://example.org/titanic%20(1).csv")\n',
    "kagglehub": """import kagglehub
table = pd.read_csv(kagglehub.dataset_download("a/b") + "/titanic.csv")
""",
    "a copy in a folder that is missing": """with open("/content/drive/out/copy.csv", "w") as copy:
    copy.write(open("titanic.csv").read())
table = pd.read_csv("/content/drive/out/copy.csv")
""",
    "a required option": """import argparse, getpass
parser = argparse.ArgumentParser()
parser.add_argument("--table", required=True)
parser.add_argument("--user", default=getpass.getuser())
table = pd.read_csv(parser.parse_args().table)
""",
    "the first argument": "import sys\ntable = pd.read_csv(sys.argv[1])\n",
}


def report_on(path):
    [found] = find_work([path])
    return FileAudit(found, AuditOptions([path], {}, 20, Config())).run()


@pytest.mark.parametrize("way", WAYS_TO_READ)
def test_the_students_table_is_found(way, tmp_path, tables):
    (tmp_path / "titanic.csv").write_bytes(tables["titanic.csv"])
    (tmp_path / "work.py").write_text(IMPORTS + WAYS_TO_READ[way] + SCORE)
    report = report_on(tmp_path / "work.py")
    assert (report.verdict, report.reason) == ("clean", "")


def test_a_table_in_an_archive_shows_its_leak(tmp_path, tables):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("titanic.csv", tables["titanic.csv"])
    (tmp_path / "archive.zip").write_bytes(packed.getvalue())
    reading = """import zipfile
zipfile.ZipFile("/content/archive.zip").extractall("/content/data")
table = pd.read_csv("/content/data/titanic.csv")
"""
    (tmp_path / "work.py").write_text(IMPORTS + reading + FILL + SCORE)
    [finding] = report_on(tmp_path / "work.py").findings
    assert finding.excerpt == FILL.strip()


@pytest.mark.parametrize(("saved", "verdict"), [("ValueError", "clean"), ("OSError", "untested")])
def test_a_cell_that_failed_in_the_same_way_for_its_author_is_passed_over(
    saved, verdict, tmp_path, tables
):
    new_cell = nbformat.v4.new_code_cell
    error = nbformat.v4.new_output("error", ename=saved, evalue="", traceback=[])
    cells = [
        new_cell(f"{IMPORTS}table = pd.read_csv('titanic.csv')\n{SCORE}", execution_count=1),
        new_cell("DecisionTreeClassifier().fit(table, y)", execution_count=2, outputs=[error]),
    ]
    (tmp_path / "titanic.csv").write_bytes(tables["titanic.csv"])
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "work.ipynb")
    assert report_on(tmp_path / "work.ipynb").verdict == verdict


def test_a_broken_cell_that_its_author_never_ran_is_passed_over(tmp_path, tables):
    new_cell = nbformat.v4.new_code_cell
    cells = [
        new_cell(f"{IMPORTS}table = pd.read_csv('titanic.csv')\n{SCORE}", execution_count=1),
        new_cell("DecisionTreeClassifier().fit(rows_to_come, y)"),
    ]
    (tmp_path / "titanic.csv").write_bytes(tables["titanic.csv"])
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "work.ipynb")
    assert report_on(tmp_path / "work.ipynb").verdict == "clean"


def test_a_late_run_trains_less_and_ends_a_long_loop_and_its_rerun_does_the_same(tables):
    code = f"""{IMPORTS}import itertools, time
from sklearn.ensemble import RandomForestClassifier
time.process_time = itertools.count(100).__next__
table = pd.read_csv("titanic.csv")[:100]
for rounds in list(range(1, 1000)):
    forest = RandomForestClassifier(500).fit(table[["Fare"]], table.Survived)
if len(forest.estimators_) != 10:
    raise ValueError("all of its trees were trained")
"""
    settings, orders = RunSettings(Config().limits, 42, list(tables)), Orders(audit=True)
    run = Run([(1, code)], tables, settings, orders=orders, facts={1: CellFacts(ran=True)})
    run.advance(1)
    run.close()
    work = PipedWork(run, {})
    rerun = work.rerun(orders._replace(trace=True))
    assert (run.errors(), rerun.new_errors()) == ([], [])
    assert len(record_of(work).of("fit")) == len(record_of(rerun).of("fit")) == 26


@pytest.mark.parametrize(
    ("call", "count"),
    [
        ("train(range(1000))", 5),
        ("train(KFold(50).split(table))", 5),
        ("Model().fit(table[['Fare']], table.Survived)", 5),
        ("train(range(1, len(table) - 1))", 889),
    ],
)
def test_slow_epochs_and_folds_end_early_but_a_loop_over_the_rows_does_not(call, count, tables):
    code = f"""{IMPORTS}import time
from sklearn.model_selection import KFold
table, done = pd.read_csv("titanic.csv"), []
time.process_time = lambda: len(done)
def train(rounds):
    for each in rounds:
        done.append(1)
class Model:
    predict = None
    def fit(self, X, y):
        train(range(1000))
{call}
raise ValueError(len(done))
"""
    settings = RunSettings(Config().limits, 42, list(tables))
    run = Run([(1, code)], tables, settings, orders=Orders(audit=True))
    run.advance(1)
    run.close()
    assert [error.message for _, error in run.errors()] == [str(count)]
