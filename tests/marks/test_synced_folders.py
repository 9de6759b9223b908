"""Two computers write to one synced folder, and its service keeps a second copy of a file."""

import shutil

import pytest

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.reports.update import write_reports
from tests.marking.helpers import Window
from tests.marks.helpers import handed_in, totals
from tests.reports.helpers import enter, feedback

COPY = "marks (Bo's conflicted copy 2026-03-14)"


@pytest.fixture
def other(out):
    """The folder as the second computer has it. Everyone has 8 autograded points."""
    handed_in(out, *(Student(id=each) for each in "abcd"))
    Window(out).enter("d", "why", value="1")
    return shutil.copytree(out, out.with_name("other"))


def sync(other, out, theirs_win=(), name=COPY):
    for ending in (".log", ".csv"):
        ours, copy = out / f"marks{ending}", out / f"{name}{ending}"
        if ending in theirs_win:
            ours.rename(copy)
        shutil.copy(other / ours.name, ours if ending in theirs_win else copy)


@pytest.mark.parametrize("theirs_win", [(), (".log",), (".csv",), (".log", ".csv")])
def test_both_computers_entries_count_and_those_that_differ_wait(out, other, theirs_win):
    here, there = Window(out), Window(other)
    here.enter("a", "why", "add-item", value="1", comment="Half.")
    here.enter("c", "why", value="2")
    there.enter("b", "why", "add-item", value="2", comment="All.")
    there.enter("c", "why", value="0")
    there.enter("d", "why", value="0.5")
    there.enter("d", "why", value="1.5")
    sync(other, out, theirs_win)
    assert totals(out) == {"a": "9", "b": "10", "c": "pending", "d": "9.5"}
    assert "All." in feedback(out, "b") and "All." not in feedback(out, "a")
    Window(out).enter("c", "why", value="1")
    assert (totals(out)["c"], write_reports(out).attention) == ("9", {})


def test_two_computers_that_both_merge_come_to_rest(out, other):
    Window(out).enter("a", "why", "add-item", value="1")
    Window(other).enter("b", "why", "add-item", value="2")
    sync(other, out)
    shutil.copytree(out, other, dirs_exist_ok=True)
    assert totals(out) == totals(other)
    log = (out / "marks.log").read_bytes()
    sync(other, out, name="marks-LAPTOP")
    assert totals(out) == {"a": "9", "b": "10", "c": "pending", "d": "9"}
    assert (out / "marks.log").read_bytes() == log


def test_an_open_page_overrules_nothing_in_a_log_that_was_swapped_under_it(out, other):
    here = Window(out)
    here.enter("a", "why", value="1")
    Window(other).enter("b", "why", value="2")
    sync(other, out, (".log", ".csv"))
    assert here.enter("b", "why", value="0").json["conflict"]
    here.enter("b", "why", value="0")
    assert totals(out) == {"a": "9", "b": "8", "c": "pending", "d": "9"}


@pytest.mark.parametrize("name", [COPY, "marks (1)", "marks.sync-conflict-20260314-101500-AB"])
def test_an_entry_that_only_a_copy_of_the_sheet_has_holds_that_grade(out, other, fill, name):
    Window(out).enter("a", "why", value="2")
    enter(other, "d", "q1", mark="0")
    shutil.copy(other / "marks.csv", out / f"{name}.csv")
    run = fill("id,Lab\na,\nd,\n", "--partial")
    assert (run.filled, f"{name}.csv" in run.said) == (b"id,Lab\na,10\nd,\n", True)
    shutil.copy(out / f"{name}.csv", out / "marks.csv")
    assert fill("id,Lab\na,\nd,\n").filled == b"id,Lab\na,10\nd,5\n"


def test_backups_and_other_tables_hold_nothing(out, other):
    window = Window(out)
    sync(other, out, name="marks-monday")
    (out / "marks-filled.csv").write_text("id,Lab\nd,3\n")
    window.enter("d", "why", value="2")
    assert (totals(out)["d"], write_reports(out).attention) == ("10", {})


def test_a_log_of_other_marks_or_a_second_roster_stops_all(out, tmp_path):
    for folder in (out, tmp_path / "afresh"):
        handed_in(folder, Student(id="a"))
    for name in ("marks.log", "class.json"):
        copy = shutil.copy(tmp_path / "afresh" / name, out / name.replace(".", " 2."))
        with pytest.raises(UserError, match="out of that folder"):
            write_reports(out)
        copy.unlink()
