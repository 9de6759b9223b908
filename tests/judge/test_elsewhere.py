"""Notebooks that ran for their authors, on another machine."""

import json

import pytest

from pipegrade.config import Config
from pipegrade.judge import grade
from pipegrade.judge.illustrations import needless
from pipegrade.lab import Lab, Manifest, Question
from pipegrade.runner.limits import Watch

IMPORTS = "import glob, io, os\nimport pandas as pd"
LOAD = "table = pd.read_csv('data/t.csv')"
ANSWER = "total = int(table['a'].sum())"
TEST = """from otter.test_files import test_case
OK_FORMAT = False
name = 'q1'
@test_case(points=1)
def test_total(total):
    assert total == 6
"""


def cell(source, *tags, ran=False, printed=""):
    outputs = [{"output_type": "stream", "name": "stdout", "text": printed}] if printed else []
    return {
        "cell_type": "code",
        "metadata": {"tags": list(tags)},
        "source": source,
        "outputs": outputs,
        "execution_count": 1 if ran else None,
    }


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def graded(load=LOAD, answer=ANSWER, ran=True, printed="", tags=("load",), **limits):
    lab = Lab(
        Manifest(name="tiny", title="Tiny", questions=[Question(name="q1", points=1)]),
        tests={"q1": TEST},
        files={"data/t.csv": b"a,y\n1,0\n2,1\n3,0\n"},
        release=notebook(cell(IMPORTS), cell(LOAD, "load"), cell("total = ...", "q1")),
        config=Config(pipegrade={"limits": limits}),
    )
    work = notebook(
        cell(IMPORTS, ran=ran),
        cell(load, *tags, ran=ran),
        cell(answer, "q1", ran=ran, printed=printed),
    )
    return grade(lab, "s001", {"tiny.ipynb": work.encode()}).result


LOADING_HABITS = [
    "assert os.path.isdir('/content/drive/MyDrive')\ntable = pd.read_csv('/content/t.csv')",
    "table = pd.read_csv(glob.glob('/kaggle/input/*/*.csv')[0])",
    "home = os.environ['USERPROFILE']\ntable = pd.read_csv(home + '/t.csv')",
    "table = pd.read_csv('Copy of t.csv')",
    "raw = pd.read_csv('../input/train.csv')\ntable = raw.copy()",
    "for folder, _, names in os.walk('/kaggle/input'):\n    table = pd.read_csv(names[0])",
    "import kagglehub\npath = kagglehub.dataset_download('a/b')\ntable = pd.read_csv(f'{path}/x')",
    "from google.colab import userdata, files\nup = files.upload()\n"
    "table = pd.read_csv(io.BytesIO(up['t (2).csv']))",
    "import zipfile\nwith zipfile.ZipFile('lab.zip') as z:\n    table = pd.read_csv(z.open('x'))",
    "%cd /content/drive/MyDrive/lab\n!unzip -q lab.zip\ntable = pd.read_excel('t.xlsx')",
    "try:\n    table = pd.read_csv('D:/lab/x.csv')\nexcept OSError:\n    print('not found')",
    "def load():\n    rows = pd.read_csv('/content/x.csv')\n    return rows\ntable = load()",
    "%run /content/drive/MyDrive/load_data.py",
    "table = pd.read_csv('C:\\Users\\s001\\t.csv')",
]


@pytest.mark.parametrize("load", LOADING_HABITS)
def test_a_given_cell_can_always_run(load):
    result = graded(load, ran=False)
    assert (result.status, result.score) == ("graded", 1)
    assert result.notes


def test_a_given_cell_is_known_without_its_tag():
    assert graded(LOADING_HABITS[1], tags=(), ran=False).score == 1


@pytest.mark.parametrize(
    "load",
    [
        "table = pd.read_csv(glob.glob('/content/*')[0])\ntable['a'] *= 2",
        "table = pd.read_csv('Copy of t.csv', nrows=2)",
        "table = pd.read_csv('Copy of t.csv').head(2)",
    ],
)
def test_what_runs_of_a_given_cell_is_kept_and_a_loss_needs_no_person(load):
    result = graded(load)
    assert (result.status, result.score) == ("graded", 0)


def test_a_loss_that_follows_from_a_given_cell_names_that_cell():
    result = graded("table = pd.read_excel('own.xlsx')", "total = table['own'].sum()", ran=False)
    assert result.status == "review"
    assert "read_excel" in result.reasons[0]


SAVE = "table.to_csv('/content/drive/MyDrive/copy.csv')"
ANSWER_HABITS = [
    f"table.applymap_of_old_pandas(str)\n{ANSWER}",
    f"%%time\n{SAVE}\n{ANSWER}",
    f"#@title Answer\n\n%%capture\n{SAVE}\n{ANSWER}",
    f"%time {SAVE}\n%time {ANSWER}",
    f"if __name__ == '__main__':\n    {SAVE}\n    {ANSWER}",
    f"total = 0\nfor value in table['a']:\n    {SAVE}\n    total += value",
    f"with pd.option_context('display.max_rows', 9):\n    {SAVE}\n    {ANSWER}",
    f"def add():\n    {SAVE}\n    return int(table['a'].sum())\ntotal = add()",
    f"try:\n    {SAVE}\n    total = 0\nexcept OSError:\n    {ANSWER}",
    f"print(syntax of a later\n      Python)\n{ANSWER}",
    f"from ydata_profiling import ProfileReport\nProfileReport(table).to_file('x')\n{ANSWER}",
    f"%load_ext google.colab.data_table\n%tensorflow_version 2.x\n{ANSWER}",
    f"print(name_from_a_deleted_cell)\n{ANSWER}",
    f"while True:\n    reply = input()\n    if reply == 'y':\n        break\n{ANSWER}",
    f"import asyncio\nawait asyncio.sleep(0)\n{ANSWER}",
]


@pytest.mark.parametrize("answer", ANSWER_HABITS)
def test_a_statement_that_fails_only_here_costs_itself_alone(answer):
    result = graded(answer=answer)
    assert (result.status, result.score) == ("graded", 1)


def test_input_gives_what_the_student_typed():
    assert graded(answer="total = int(input('How many? '))", printed="How many? 6\n").score == 1


@pytest.mark.parametrize("ran", [True, False])
@pytest.mark.parametrize(
    ("first", "told"),
    [
        ("from no_such_library import weight", "No module named"),
        ("weight = float(open('/content/weight.txt').read())", "weight.txt"),
        ("weight = int(input('Weight? '))", "nobody can type"),
    ],
)
def test_a_loss_goes_to_a_person_with_the_first_failure(first, told, ran):
    answer = (
        f"\n\n{first}\nsums = {{}}\nfor name in 'a':\n    sums[name] = weight\ntotal = sums['a']"
    )
    result = graded(answer=answer, ran=ran)
    assert (result.status, result.retry) == ("review", False)
    [reason] = result.reasons
    assert first in reason and told in reason
    assert result.reason_questions == {reason: list(result.questions)}
    assert [(note.cell, note.line) for note in result.notes] == [(3, 3)]


def test_the_students_own_error_needs_no_person():
    result = graded(answer=f"if True:\n    table.no_such_method()\n    {ANSWER}", ran=False)
    assert (result.status, result.score) == ("graded", 0)


def test_a_result_that_a_time_limit_cost_is_retried():
    slow = graded(answer="total = sum(iter(int, 1))", cell_seconds=0.3)
    assert (slow.status, slow.retry) == ("review", True)
    assert not graded(answer=f"while True: pass\n{ANSWER}", cell_seconds=0.3).retry


def test_a_full_disk_is_our_fault(monkeypatch):
    assert graded(answer="raise OSError(28, os.strerror(28))").status == "grader-error"
    monkeypatch.setattr(Watch, "disk_is_full", lambda _: True)
    assert graded().status == "graded"
    result = graded(answer="total = 0")
    assert (result.status, result.score) == ("grader-error", None)
    assert "disk for temporary files was full" in result.reasons[0]


@pytest.mark.parametrize(
    ("before", "after", "runs"),
    [
        ("", "shape = 3\nprint(shape)", False),
        ("shape = 3\nprint(shape)", "", False),
        ("", "def area(shape):\n    return shape", False),
        ("", "for shape in [1]:\n    print([shape for _ in 'a'])", False),
        ("", "print(shape)", True),
        ("", "shape += 1", True),
        ("", "if unsure:\n    shape = 1\nprint(shape)", True),
        ("def area():\n    return shape", "area()", True),
        ("", "%time print(shape)", True),
    ],
)
def test_an_illustration_runs_only_if_a_later_cell_reads_its_values(before, after, runs):
    release = notebook(cell("shape = 1", "illustration"))
    assert needless([(1, before), (2, "shape = 1"), (3, after)], release) == (
        set() if runs else {2}
    )
