"""Results folders that older releases wrote, and in which TAs then marked.

`first_release.zip` is from commit 8cf518a. It has pairs with a row each, overrides, a settled
review and an unreadable file. `second_release.zip` is from commit 5ecf2e3. It has groups, rubrics,
lateness, flagged marks, and a sheet that was saved over the page's last entries.
"""

import json
import zipfile
from pathlib import Path

import pytest

from pipegrade.intake.student import Student
from pipegrade.marks.classes import upgrade_marks
from pipegrade.reports.update import write_reports
from tests.marking.helpers import Window
from tests.marks.helpers import add_row, handed_in, totals
from tests.reports.helpers import enter, feedback, grades, read_rows

SCORES = ["student", "name", "status", "score", "q1", "why", "total", "attention"]


@pytest.fixture
def old(tmp_path, out):
    """The rows of the grades.csv that it wrote."""
    with zipfile.ZipFile(Path(__file__).with_name("first_release.zip")) as archive:
        archive.extractall(tmp_path)
    return scores(out)


def scores(out):
    return [[row[column] for column in SCORES] for row in grades(out).values()]


def change_review(out, **fields):
    path = out / "students/005/result.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))


def test_it_opens_whole(out, old):
    for _ in range(2):
        now = write_reports(out)
        assert (scores(out), now.warnings, now.pending) == (old, [], 1)
    assert "Two days late." in feedback(out, "001")
    assert "Two days late." not in feedback(out, "002")
    assert "Dobře." in feedback(out, "002")
    assert "TA 1" in [row["marker"] for row in read_rows(out / "marks.csv")]


def test_an_unsettled_review_keeps_its_total_but_waits_in_the_gradebook(out, old, fill):
    total = grades(out)["005"]["total"]
    assert fill("id,Lab\n005,\n").filled.decode() == f"id,Lab\n005,{total}\n"
    enter(out, "005", "total", mark="")
    assert fill("id,Lab\n005,\n").filled == b"id,Lab\n005,\n"
    assert totals(out)["005"] == total


def test_partners_who_had_a_row_each_are_marked_once(out, old):
    enter(out, "009", "why", mark="1")
    write_reports(out)
    assert [grades(out)[student]["total"] for student in ("008", "009")] == ["3", "3"]


def test_it_can_be_marked_on_the_page(out, old):
    window = Window(out)
    assert "Not marked yet." in window.look()
    assert window.enter("008", "why", value="2").status_code == 200
    assert "answer = " in window.look(tab="review")
    write_reports(out)
    assert grades(out)["009"]["total"] == "4"


@pytest.mark.parametrize("opened_before", [False, True])
@pytest.mark.parametrize(
    "change, reopened",
    [({}, False), ({"score": 1}, True), ({"file": "second.ipynb"}, True)],
)
def test_other_words_alone_reopen_no_review(out, old, opened_before, change, reopened):
    if opened_before:
        write_reports(out)
    change_review(out, reasons=["There are two notebooks, in other words."], **change)
    assert ("005" in write_reports(out).attention) == reopened
    assert "in other words" in (out / "marks.csv").read_text(encoding="utf-8")


def test_grading_it_again_keeps_every_grade(command, tmp_path, out, old):
    write_reports(out)
    graded = command("grade", tmp_path / "lab.zip", tmp_path / "download.zip", "--out", out)
    assert graded.code == 0, graded.said
    assert (out / "students/005/notebook.ipynb").exists()
    assert scores(out) == old


@pytest.fixture
def second(tmp_path, out):
    """The totals that it wrote."""
    with zipfile.ZipFile(Path(__file__).with_name("second_release.zip")) as archive:
        archive.extractall(tmp_path)
    return {student: row["total"] for student, row in grades(out).items()}


def test_the_second_releases_folder_opens_with_the_same_totals(out, second):
    old_sheet = (out / "marks.csv").read_bytes()
    for _ in range(2):
        assert totals(out) == second
        now = write_reports(out)
        # It gave b nothing for "0 Correct", and k nothing for an extension beside days late.
        assert (set(now.attention), now.marks.warnings) == ({"g", "h", "j", "b", "k"}, [])
    assert "From the page." in feedback(out, "i") and "Dobře." in feedback(out, "c")
    assert "TA 2" in [row["marker"] for row in read_rows(out / "marks.csv")]

    window = Window(out)
    window.enter("e", "why", value="1")
    window.enter("g", "why", "keep")
    window.enter("k", "extension", "keep")
    (out / "marks.csv").write_bytes(old_sheet)
    enter(out, "h", "why", mark="2")
    now = totals(out)
    assert [now[student] for student in "eghik"] == ["9", "9", "10", "8.5", "10"]
    assert "g" not in write_reports(out).attention


def test_an_older_waiver_stays_with_the_submission_that_it_was_given_for(out, second):
    upgrade_marks(out)
    roster = out / "class.json"
    roster.write_text(roster.read_text().replace("14" * 16, "ab" * 16))
    assert "earlier submission" in write_reports(out).attention["e"][-1]
    assert totals(out)["e"] == "pending"


@pytest.mark.parametrize("extension", ["0", "2020-01-01"])
def test_an_older_extension_that_gives_no_time_changes_no_total_unseen(out, second, extension):
    enter(out, "f", "extension", mark=extension)
    assert totals(out)["f"] == "pending"
    assert "before the upgrade" in write_reports(out).attention["f"][-1]
    Window(out).enter("f", "extension", value="")
    assert totals(out)["f"] == "7"


def test_an_older_rubric_that_goes_both_ways_fills_no_guess_into_the_gradebook(out, fill):
    handed_in(out, *(Student(id=each) for each in "abc"))
    (out / "marks.log").unlink()
    for name, points in {"r1": "-1", "r2": "0.5", "r3": "2"}.items():
        add_row(out, student=name, question="why", mark=points, **{"for": "rubric"})
    for student, items in zip("abc", ["r1 r2", "r2", "r3"], strict=True):
        enter(out, student, "why", rubric=items)
    export = "id,Lab\na,\nb,\nc,\n"
    assert totals(out) == {"a": "8", "b": "8.5", "c": "10"}
    run = fill(export, "--partial")
    assert (run.filled, "adds or deducts" in run.said) == (b"id,Lab\na,\nb,\nc,10\n", True)
    enter(out, "rubric", "why", mark="deducts")
    assert fill(export).filled == b"id,Lab\na,9.5\nb,10\nc,10\n"
