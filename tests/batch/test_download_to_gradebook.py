"""A TA's two commands, on each system's download."""

import shutil

import pytest

from tests.batch.helpers import HALF, RIGHT, WRONG, hand_in, results, rows, scores, write_zip

CANVAS = {
    "astudent_101_9001_tiny.ipynb": WRONG,
    "astudent_101_9004_tiny-1.ipynb": RIGHT,
    "astudent_LATE_102_9002_tiny.ipynb": HALF,
    "cstudent_103_9003_tiny.ipynb": b"%PDF-1.7",
}
CANVAS_GRADEBOOK = """\
Student,ID,SIS User ID,Section,Tiny (77),Quiz (78)
    Points Possible,,,,2,5
"Á, Student",102,0002,A,,4
"Á, Student",101,0001,A,,3
"C, Student",103,0003,A,,5
"D, Student",104,0004,B,,1
"""
GRADESCOPE_METADATA = """\
submission_11:
  :submitters:
  - :name: Student A
    :sid: '001'
    :email: a@example.org
  - :name: Student B
    :sid: '002'
    :email: b@example.org
  :created_at: 2025-03-01 10:00:00.000000000 Z
submission_12:
  :submitters:
  - :name: Student C
    :sid: '003'
    :email: c@example.org
  :created_at: 2025-03-01 11:00:00.000000000 Z
"""
GRADESCOPE = {
    "assignment_1_export/submission_metadata.yml": GRADESCOPE_METADATA,
    "assignment_1_export/submission_11/tiny.ipynb": RIGHT,
    "assignment_1_export/submission_12/tiny.ipynb": HALF,
}


@pytest.fixture
def download(tmp_path):
    return lambda files: write_zip(tmp_path / "download.zip", files)


@pytest.fixture
def fill(command, out, tmp_path):
    """The column's new cells by `key`, once all others are seen to be as they were."""

    def invoke(exported, column, key):
        gradebook, filled = tmp_path / "gradebook.csv", tmp_path / "filled.csv"
        gradebook.write_text(exported, encoding="utf-8")
        run = command("gradebook", out, gradebook, "--column", column, "--out", filled)
        assert run.code < 2, run.said
        exported_rows = {row[key]: row for row in rows(gradebook)}
        for after in rows(filled):
            before = exported_rows[after[key]]
            before.pop("Quiz (78)", None)
            assert before | {column: ""} == after | {column: ""}
        return {row[key]: row[column] and float(row[column]) for row in rows(filled) if row[key]}

    return invoke


def test_canvas(grade, download, fill, out):
    run = grade(download(CANVAS))
    assert run.code == 1
    assert "canvas download" in run.said
    assert results(out)["103"]["status"] == "unreadable"
    assert fill(CANVAS_GRADEBOOK, "Tiny (77)", "ID") == {"101": 2, "102": 1}


def test_a_file_sent_later_keeps_its_canvas_identity(grade, download, fill, out, tmp_path):
    grade(download(CANVAS))
    assert grade(hand_in(tmp_path / "late", **{"103": RIGHT})).code == 0
    assert {row["student"]: row["name"] for row in rows(out / "grades.csv")}["103"] == "cstudent"
    assert fill(CANVAS_GRADEBOOK, "Tiny (77)", "ID") == {"101": 2, "102": 1, "103": 2}


def test_moodle(grade, download, fill):
    files = {
        "Student Á_501_assignsubmission_file/tiny.ipynb": RIGHT,
        "Student Á_502_assignsubmission_file/Untitled.ipynb": WRONG,
    }
    worksheet = (
        "Identifier,Full name,Status,Grade,Maximum Grade\n"
        "Participant 502,Student Á,Submitted for grading,,2.00\n"
        "Participant 501,Student Á,Submitted for grading,,2.00\n"
    )
    assert grade(download(files)).code == 0
    assert fill(worksheet, "Grade", "Identifier") == {"Participant 501": 2, "Participant 502": 0}


def test_blackboard(grade, download, fill):
    files = {}
    for user, day, content in [("s001", 1, WRONG), ("s001", 2, RIGHT), ("s002", 1, HALF)]:
        attempt = f"Tiny lab_{user}_attempt_2025-03-0{day}-10-00-00"
        files[f"{attempt}.txt"] = f"Name: Student {user} ({user})\nAssignment: Tiny lab\n"
        files[f"{attempt}_tiny.ipynb"] = content
    column = "Tiny lab [Total Pts: 2 Score] |123456"
    gradebook = f"Last Name,First Name,Username,{column}\nA,Student,s001,\nB,Student,s002,\n"
    assert grade(download(files)).code == 0
    assert fill(gradebook, column, "Username") == {"s001": 2, "s002": 1}


def test_gradescope_where_partners_share_one_grading(grade, download, out):
    run = grade(download(GRADESCOPE))
    assert (run.code, run.graded) == (0, ["001", "003"])
    totals = {
        row["student"]: (row["name"], float(row["total"])) for row in rows(out / "grades.csv")
    }
    assert totals == {"001": ("Student A", 2), "002": ("Student B", 2), "003": ("Student C", 1)}

    # As after a kill between the two partners' writes.
    before = results(out)
    (out / "students/002/result.json").unlink()
    assert grade(download(GRADESCOPE)).graded == ["002"]
    assert results(out) == before
    assert before["002"]["student"] == "002"


def test_a_doubt_about_the_download_makes_a_review(grade, download, out):
    assert grade(download(CANVAS | {"by mail.ipynb": RIGHT})).code == 1
    assert (results(out)["by mail"]["status"], scores(out)["by mail"]) == ("review", 2)


def test_two_systems_ids_are_not_mixed(grade, download, out):
    grade(download(GRADESCOPE))
    refused = grade(download(CANVAS))
    assert refused.code == 2
    assert "gradescope download" in refused.said
    assert sorted(results(out)) == ["001", "002", "003"]


def test_a_second_upload_under_another_name_holds_the_grade(grade, fill, out, handed_in):
    run = grade(hand_in(handed_in, ann=HALF, ann_final=RIGHT, bo=RIGHT))
    assert (run.code, "ann and ann_final are named alike" in run.said) == (0, True)
    assert fill("id,Lab\nann,\nbo,\n", "Lab", "id") == {"ann": "", "bo": 2}
    (handed_in / "ann_final/tiny.ipynb").replace(handed_in / "ann/tiny.ipynb")
    for folder in (handed_in, out / "students"):
        shutil.rmtree(folder / "ann_final")
    grade(handed_in)
    assert fill("id,Lab\nann,\nbo,\n", "Lab", "id") == {"ann": 2, "bo": 2}
