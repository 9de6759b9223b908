"""What only a notebook has: cells, magics, and reruns in workers."""

import contextlib

import pytest

from pipegrade import checks
from pipegrade.config import Limits
from pipegrade.runner.otter_env import PipedEnv
from pipegrade.runner.run import CellFacts, Run
from pipegrade.runner.settings import RunSettings
from pipegrade.runner.work import PipedWork
from tests.checks.helpers import FLATS, finding

TASK = checks.Task("flats.csv", target="sold", features=["age", "rooms"])
LOAD = """\
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
flats = pd.read_csv("flats.csv")"""
SPLIT = """\
X, y = flats[["age", "rooms"]], flats["sold"]
X_train, X_test, y_train, y_test = """
AT_RANDOM = SPLIT + "train_test_split(X, y, stratify=y)"
BY_HAND = SPLIT + "X[:300], X[300:], y[:300], y[300:]"
FIT = """\
filler = SimpleImputer().fit(X_train)
scaler = StandardScaler(
).fit(X_train)"""


@contextlib.contextmanager
def answers(*cells, task=TASK, others=None):
    files = {"flats.csv": FLATS.to_csv(index=False).encode()} | (others or {})
    numbered, settings = list(enumerate(cells, 1)), RunSettings(Limits(), 42, [*files])
    facts = {number: CellFacts(ran=True) for number, _ in numbered}
    run, reruns = Run(numbered, files, settings, facts=facts), {}
    try:
        run.advance(len(cells))
        yield task.answers(PipedEnv(PipedWork(run, reruns)), "filler", "scaler"), reruns
    finally:
        for each in (run, *reruns.values()):
            each.close()


def test_one_cause_has_one_place_inside_the_students_function():
    cleaning = """\
%%time

def clean(table):
    middle = table["age"].median()
    table["age"] = [middle if pd.isna(age) else age for age in table["age"]]
clean(flats)"""
    with answers(LOAD, cleaning, AT_RANDOM, FIT) as (both, _):
        found = [finding(checks.no_leakage, answer) for answer in both]
    places = {(each.kind, each.cell, each.line, each.excerpt) for each in found}
    assert places == {("all-rows-statistic", 2, 4, 'middle = table["age"].median()')}


def test_sound_answers_share_one_twin_and_other_findings_show_the_statement():
    with answers(LOAD, AT_RANDOM, FIT) as ((filler, scaler), reruns):
        checks.no_leakage(filler)
        checks.no_leakage(scaler)
        found = finding(checks.no_nan, scaler)
    assert ([rerun.trace for rerun in reruns], filler.work.undecided) == ([False], [])
    assert (found.cell, found.line) == (3, 2)
    assert found.excerpt == "scaler = StandardScaler(\n).fit(X_train)"


def test_test_rows_that_are_dropped_after_a_split_by_hand():
    trimming = "X_test = X_test.dropna()\ny_test = y_test[X_test.index]"
    with answers(LOAD, BY_HAND, trimming, FIT) as ((filler, _), _):
        checks.no_leakage(filler)
    assert "are missing from `X_test`" in filler.work.undecided[0][1]


def test_columns_in_the_order_of_a_set_of_objects():
    fit = """\
from sklearn.compose import make_column_transformer
class Column:
    def __init__(self, name):
        self.name = name
names = [column.name for column in {Column("age"), Column("rooms")}]
filler = make_column_transformer((SimpleImputer(), names)).fit(X_train)"""
    with answers(LOAD, AT_RANDOM, fit) as ((filler, _), _):
        checks.no_leakage(filler)
    assert filler.work.undecided == []


@pytest.mark.parametrize("value", ["{}['age'].median()", "{}.describe()"])
def test_a_plain_value(value):
    fit = f"filler = {value.format('X_train')}\nscaler = {value.format('X')}"
    with answers(LOAD, AT_RANDOM, fit) as ((sound, leaking), _):
        checks.no_leakage(sound)
        found = finding(checks.no_leakage, leaking)
    assert sound.work.undecided == []
    assert (found.kind, found.cell, found.line) == ("all-rows-statistic", 3, 2)


def test_a_table_that_is_no_csv_file():
    load = LOAD.replace('read_csv("flats.csv")', 'read_json("flats.json")')
    fit = "filler = SimpleImputer().fit(X_train)\nscaler = StandardScaler().fit(X)"
    task = checks.Task(FLATS, target="sold", features=["age", "rooms"])
    others = {"flats.json": FLATS.to_json().encode()}
    with answers(load, AT_RANDOM, fit, task=task, others=others) as ((sound, leaking), _):
        checks.no_leakage(sound)
        found = finding(checks.no_leakage, leaking)
    assert sound.work.undecided == []
    assert (found.kind, found.cell, found.line) == ("fit-on-test", 3, 2)


FILLED_BY_A_METHOD = """\
class Data:
    def fill(self):
        self.table.fillna(self.table.mean(), inplace=True)
data = Data()
data.table = flats
data.fill()"""
TRY = "try:\n    {}\nexcept Exception:\n    {}"
EACH_COLUMN_IS_TRIED = """\
for name in flats:
    try:
        flats[name] = pd.to_numeric(flats[name])
    except ValueError:
        pass"""


@pytest.mark.parametrize(
    ("failing", "needs_a_person"),
    [
        ("flats.fillna(flats.mean(), inplace=True)", True),
        ("flats.update(flats.groupby('rooms').transform('mean'), overwrite=False)", True),
        (FILLED_BY_A_METHOD, True),
        ("import absent\nabsent.complete(flats, inplace=True)", True),
        ("flats.fillna(flats.mean()).to_csv('flats.csv')\nflats = pd.read_csv('flats.csv')", True),
        ("flats.corr().to_csv('other.csv')\nflats = pd.read_csv('flats.csv')", False),
        (TRY.format("flats = flats.fillna(flats.mean())", "pass"), True),
        (TRY.format("import absent; flats['age'] = absent.fill(flats)", "pass"), True),
        (TRY.format("import absent; flats = absent.load()", "pass"), False),
        (TRY.format("flats = flats.drop('absent', axis=1)", "pass"), False),
        (TRY.format("flats = flats.copy(old=True)", "flats = flats.copy()"), False),
        (EACH_COLUMN_IS_TRIED, False),
        ("flats.plot.absent()", False),
        ("flats.info(null_counts=True)", False),
    ],
)
def test_a_statement_that_fails_may_take_its_leak_with_it(failing, needs_a_person):
    with answers(LOAD, failing, AT_RANDOM, FIT) as ((filler, _), _):
        checks.no_leakage(filler)
    assert bool(filler.work.undecided) == needs_a_person


BLENDS = """\
rows, blends = flats.dropna().to_dict("records"), []
for first, second in zip(rows[:40], rows[1:]):
    blends.append(first | {"age": (first["age"] + second["age"]) / 2 + 0.01, "rooms": 2.5})
flats = pd.concat([flats, pd.DataFrame(blends)], ignore_index=True)"""


def test_blends_by_hand_before_the_split_are_copies():
    with answers(LOAD, BLENDS, AT_RANDOM, FIT) as ((filler, _), _):
        found = finding(checks.no_leakage, filler)
    assert (found.kind, found.cell, found.line) == ("copied-rows", 2, 4)


def test_a_leak_in_the_students_own_module_is_shown_at_its_call():
    module = b"def clean(table):\n    return table.fillna({'age': table['age'].mean()})\n"
    cleaning = "from tools import clean\nflats = clean(flats)"
    with answers(LOAD, cleaning, AT_RANDOM, FIT, others={"tools.py": module}) as ((filler, _), _):
        found = finding(checks.no_leakage, filler)
    assert (found.cell, found.line) == (2, 2)


OWN_STEP = """\
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
USUAL = {constant}
class Fill(BaseEstimator):
    def __init__(self, table=None):
        self.table = table
    def fit(self, rows, y=None):
        self.fitted_ = True
        return self
    def transform(self, rows):
        return rows.fillna({value})
filler = make_column_transformer((Fill(X), ["age", "rooms"])).fit(X_train)
scaler = None"""


@pytest.mark.parametrize(
    ("constant", "value", "line"),
    [
        ("X.median()", "USUAL", 3),
        ("0", 'flats["rooms"].mode()[0]', 11),
        ("0", 'flats.loc[flats["rooms"] > 2, "age"].median()', 11),
        ("0", "self.table.median()", 11),
        ("0", 'pd.read_csv("flats.csv")["age"].median()', 11),
    ],
)
def test_a_step_that_takes_a_statistic_from_outside(constant, value, line):
    step = OWN_STEP.format(constant=constant, value=value)
    with answers(LOAD, AT_RANDOM, step) as ((filler, _), _):
        found = finding(checks.no_leakage, filler)
    assert (found.kind, found.cell, found.line) == ("all-rows-statistic", 3, line)


def test_a_step_may_use_the_training_rows_and_look_at_the_others():
    step = OWN_STEP.format(constant="0", value="print(X.mean()) or X_train.median()")
    with answers(LOAD, AT_RANDOM, step) as ((filler, _), _):
        checks.no_leakage(filler)
    assert filler.work.undecided == []


def test_a_search_for_the_line_that_runs_out_of_time_names_none(monkeypatch):
    monkeypatch.setattr("pipegrade.leakage.locate._LONGEST_SEARCH", -1)
    leak = 'flats["age"] = flats["age"] / flats["age"].mean()'
    with answers(LOAD, leak, AT_RANDOM, FIT) as ((_, scaler), _):
        checks.no_leakage(scaler)
    [(_, reason)] = scaler.work.undecided
    assert "the line that causes it isn't known" in reason
