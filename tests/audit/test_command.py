"""The command, run in this process so that all tests share one template."""

import json
import signal
import threading
import time
import zipfile

import nbformat
import pytest
from typer.testing import CliRunner

from pipegrade.audit.page import class_page
from pipegrade.audit.printing import describe, ranking
from pipegrade.audit.report import Report, as_json
from pipegrade.audit.verdict import FileAudit
from pipegrade.cli import app
from pipegrade.errors import UserError
from pipegrade.results import Finding
from tests.intake.helpers import write_tree

IMPORTS = """import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
"""
FILL = 'table["Age"] = table["Age"].fillna(table["Age"].mean())  # <b>all</b> rows\n'
SCORE = """X, y = table[["Age", "Fare"]], table["Survived"]
X_train, X_test, y_train, y_test = train_test_split(X, y)
print(DecisionTreeClassifier().fit(X_train, y_train).score(X_test, y_test))
"""


def script(place="titanic.csv", middle=""):
    return f"{IMPORTS}\n# The data\ntable = pd.read_csv({place!r})\n{middle}{SCORE}"


def notebook(*sources):
    cells = [nbformat.v4.new_markdown_cell("# Project"), *map(nbformat.v4.new_code_cell, sources)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells))


def audit(*arguments):
    return CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch, tables):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "titanic.csv").write_bytes(tables["titanic.csv"])
    return tmp_path


def test_a_sound_script_with_its_own_module_and_table_is_clean(folder):
    (folder / "loading.py").write_text(
        f"{IMPORTS}def load():\n    return pd.read_csv('titanic.csv')"
    )
    code = f"{IMPORTS}from loading import load\ntable = load()\n{SCORE}"
    (folder / "work.py").write_text(code)
    result = audit("work.py")
    assert result.stdout == "clean     work.py\n\n1 file: 1 clean, 0 with a leak, 0 untested.\n"
    assert result.exit_code == 0


def test_a_leak_in_a_script_is_shown_with_its_line_and_its_fix(folder):
    (folder / "work.py").write_bytes(script(middle=FILL).replace("\n", "\r\n").encode("utf-8-sig"))
    result = audit("work.py")
    assert result.stdout.startswith("leak      work.py\n  Line 7: ")
    assert f"    | {FILL}" in result.stdout
    assert "Fix: Split first." in result.stdout
    assert result.exit_code == 1


def test_a_download_gives_json_and_a_page(folder):
    address = "http://127.0.0.1:9/passengers.csv"
    load = f"table = pd.read_csv({address!r})"
    with zipfile.ZipFile("class.zip", "w") as download:
        download.writestr(
            "s1/work.ipynb", notebook(IMPORTS, load, f"\ntable.head()\n{FILL}", SCORE)
        )
        download.writestr("s2/<i>work.py", script(r"C:\Users\s2\titanic.csv"))
        download.writestr("s3/work.ipynb", '{"cells": [')
    result = audit("class.zip", "--data", "titanic.csv", "--json", "--page", "audit.html")

    leak, clean, untested = json.loads(result.stdout)
    assert (leak["file"], leak["verdict"]) == ("class.zip/s1/work.ipynb", "leak")
    [finding] = leak["findings"]
    expected = {"code": "leakage", "cell": 4, "line": 3, "excerpt": FILL.strip()}
    assert expected.items() <= finding.items()
    assert finding["message"]
    assert (clean["verdict"], clean["findings"]) == ("clean", [])
    assert untested["verdict"] == "untested"
    assert "work.ipynb" in untested["reason"]
    assert result.exit_code == 1

    page = (folder / "audit.html").read_text(encoding="utf-8")
    assert "3 files: 1 with a leak, 1 untested, 1 clean." in page
    assert 'id="file-1-finding-1"' in page
    assert "&lt;i&gt;work.py" in page
    assert "<b>all</b>" not in page


def test_no_classmates_file_can_be_read(folder, tables):
    """The script leaks only if it gets at something of its classmate's."""
    bob = folder / "class/bob"
    prying = f"""import os
for attempt in ["open('../bob/notes.txt')", "open('{bob}/notes.txt')", "open('notes.txt')"]:
    try:
        eval(attempt).read()
        {FILL}
    except OSError:
        pass
try:
    import bob
    {FILL}
except ImportError:
    pass
"""
    files = {"alice/work.py": script(middle=prying), "bob/bob.py": "", "bob/notes.txt": "his"}
    write_tree(folder / "class", {name: text.encode() for name, text in files.items()})
    write_tree(folder / "class", {"carol/work.py": script().encode()})
    for student in ("alice", "bob"):
        write_tree(folder / "class" / student, {"titanic.csv": tables["titanic.csv"]})
    alice, _, carol = json.loads(audit("class", "--json", "--jobs", 2).stdout)
    assert (alice["verdict"], carol["verdict"]) == ("untested", "untested")
    assert "No module named 'bob'" in alice["reason"]
    assert "titanic.csv" in carol["reason"]


def test_a_note_about_the_whole_file_names_no_line(folder):
    failing = "table = table.fillna(table.absent())\n"
    (folder / "work.py").write_text(script(middle=FILL + failing))
    printed = audit("work.py").stdout
    assert "Note: There may be more leaks" in printed
    assert "None" not in printed


def test_a_module_that_counts_as_a_classmates_is_named(folder):
    (folder / "loading.py").write_text("def load():\n    pass")
    (folder / "work.py").write_text(f"{IMPORTS}import loading\ntable = loading.load()\n{SCORE}")
    _, report = json.loads(audit(".", "--json").stdout)
    assert report["reason"].startswith("It imports loading.py, which lies beside it")


def test_after_an_interruption_the_verdicts_are_shown_and_not_worked_out_again(folder, monkeypatch):
    monkeypatch.setenv("PIPEGRADE_CACHE", str(folder / "cache"))
    for name in ("a.py", "b.py"):
        (folder / name).write_text(script())
    audited = []

    def run(file_audit):
        name = file_audit.name
        audited.append(name)
        if audited == ["a.py", "b.py"]:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            while not file_audit._settings.out_of_time:
                time.sleep(0.01)
        return Report(name, reason="A reason.")

    monkeypatch.setattr(FileAudit, "run", run)
    arguments = "a.py", "b.py", "--json", "--jobs", 1
    first, second = audit(*arguments), audit(*arguments)
    assert (first.exit_code, [each["file"] for each in json.loads(first.stdout)]) == (130, ["a.py"])
    assert [each["reason"] for each in json.loads(second.stdout)] == ["A reason."] * 2
    assert audited == ["a.py", "b.py", "b.py"]
    assert not list(folder.glob("cache/*/*"))


def test_a_file_is_not_clean_on_a_table_of_another_name():
    report = Report("work.py", stood_in={"houses.csv": "titanic.csv"})
    assert report.verdict == "untested"
    assert "titanic.csv from --data stood in for houses.csv." in describe(report)


def test_one_time_limit_holds_for_all_environments(folder, monkeypatch):
    monkeypatch.delenv("PIPEGRADE_ENVIRONMENT")
    tried = []

    def fail_slowly(file_audit, submission, environment, python, give_way):
        tried.append(environment.name)
        file_audit._settings.used_seconds += 3
        return Report(file_audit.name, reason="It fails here."), True

    monkeypatch.setattr(FileAudit, "_python_of", lambda *_: "python")
    monkeypatch.setattr(FileAudit, "_audit_in", fail_slowly)
    (folder / "work.py").write_text(script())
    audit("work.py", "--seconds", 1)
    assert tried == ["current", "colab"]
    audit("work.py", "--seconds", 2)
    assert tried[2:] == ["current", "colab", "current"]


def test_leaks_are_ranked_by_what_they_are_worth():
    def leak(title, *worth):
        figures = dict(zip(["metric", "with_leak", "without_leak"], worth, strict=False))
        finding = {"code": "leakage", "title": title, "message": "", "cell": 1, "line": 1}
        return Finding(**finding, worth=figures or None)

    scaled, copied = leak("Scaled", "MSE", 2900, 3000), leak("Copied", "F1", 0.94, 0.29)
    findings = {"a.py": [leak("Chosen")], "b.py": [scaled], "c.py": [scaled, copied], "d.py": []}
    reports = [Report(name, found) for name, found in findings.items()]
    entries = as_json(reports)
    assert [entry["rank"] for entry in entries] == [3, 2, 1, None]
    assert entries[2]["findings"][0]["worth"]["without_leak"] == 0.29
    assert "1. c.py, cell 1, line 1: F1 0.940; without it, 0.290" in ranking(reports)
    page = class_page(reports)
    assert page.index("c.py") < page.index("F1 0.940") < page.index("b.py") < page.index("a.py")


def test_a_missing_table_is_named_at_its_line(folder):
    (folder / "work.py").write_text(script("houses.csv"))
    [report] = json.loads(audit("work.py", "--json").stdout)
    assert report["verdict"] == "untested"
    assert report["reason"].startswith("Line 6 fails here: FileNotFoundError")
    assert report["reason"].endswith("Give the table with --data.")


def test_a_lent_table_that_the_code_cannot_read_is_named(folder):
    (folder / "work.py").write_text(script("houses.csv"))
    (folder / "other.csv").write_text("Age;Fare\n1;2\n")
    [report] = json.loads(audit("work.py", "--data", "other.csv", "--json").stdout)
    assert (report["verdict"], "other.csv from --data" in report["reason"]) == ("untested", True)


def test_a_chained_fill_that_this_pandas_ignores_is_never_clean(folder):
    fill = 'table["Age"].fillna(table["Age"].mean(), inplace=True)\n'
    (folder / "work.py").write_text(script(middle=fill))
    [report] = json.loads(audit("work.py", "--json").stdout)
    assert report["verdict"] == "untested"
    assert report["reason"].startswith("Line 7 changes a table through a chain")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.py"], "There is no nowhere.py"),
        (["."], "There is no notebook"),
        ([".", "--data", "nowhere.csv"], "--data nowhere.csv is not a file"),
        ([".", "--page", "titanic.csv"], "must be a name that ends in .html"),
    ],
)
def test_bad_arguments_are_refused_before_anything_runs(folder, arguments, message):
    with pytest.raises(UserError, match=message):
        audit(*arguments)
