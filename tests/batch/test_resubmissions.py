"""Downloads in any order, and work that a TA adds by hand."""

import itertools
import json
import zipfile

import pytest

from tests.batch.helpers import HALF, RIGHT, WRONG, hand_in, results, rows, scores, write_zip

VERSIONS = [WRONG, HALF, RIGHT]


def on_file(out):
    return json.loads((out / "class.json").read_bytes())["students"][0]


def canvas(folder, version):
    late = "LATE_" * (version == 2)
    files = {f"a_{late}101_900{version}_tiny.ipynb": VERSIONS[version]}
    return write_zip(folder / f"{version}.zip", files)


def brightspace(folder, version):
    files = {f"101-7 - A - May {9 + version}, 2026 930 AM/tiny.ipynb": VERSIONS[version]}
    return write_zip(folder / f"{version}.zip", files)


def moodle(folder, version, day=None, name=None):
    path = folder / f"{name or version}.zip"
    date = (2026, 3, day or 1 + version, 9, 0, 0)
    with zipfile.ZipFile(path, "w") as archive:
        member = zipfile.ZipInfo("A_101_assignsubmission_file/tiny.ipynb", date)
        archive.writestr(member, VERSIONS[version])
    return path


@pytest.mark.parametrize("download", [canvas, brightspace, moodle])
@pytest.mark.parametrize("order", [(2, 0, 1, 2), (1, 0, 2, 1)])
def test_the_latest_work_counts_in_any_order_of_downloads(grade, out, tmp_path, download, order):
    for version, latest in zip(order, itertools.accumulate(order, max), strict=True):
        said = grade(download(tmp_path, version)).said
        assert scores(out) == {"101": latest}
        assert ("Keeping a later submission" in said) == (version < latest)
    assert results(out)["101"]["status"] == "graded"


def test_an_older_folder_gets_its_order_from_canvas_file_names(grade, out, tmp_path):
    grade(canvas(tmp_path, 2))
    roster = json.loads((out / "class.json").read_bytes())
    for field in ("order", "earlier_sources", "file_time", "added"):
        del roster["students"][0][field]
    (out / "class.json").write_text(json.dumps(roster))
    grade(canvas(tmp_path, 0))
    assert (scores(out), on_file(out)["late"]) == ({"101": 2}, True)


def test_work_that_comes_back_in_an_undated_download_needs_a_person(grade, out, tmp_path):
    grade(moodle(tmp_path, 2, day=1, name="wed"))
    assert "which were handed in last" in grade(moodle(tmp_path, 0, day=1, name="mon")).said
    assert rows(out / "grades.csv")[0]["total"] == "pending"
    for _ in range(2):
        run = grade(moodle(tmp_path, 2, day=1, name="fri"))
        assert (run.code, scores(out)) == (1, {"101": 2})
        assert "which were handed in last" in run.said
    grade(tmp_path / "mon.zip")
    assert scores(out) == {"101": 2}


@pytest.mark.parametrize("download", [canvas, brightspace])
def test_added_work_has_no_time_and_outlasts_earlier_uploads(grade, out, tmp_path, download):
    grade(download(tmp_path, 1))
    grade(hand_in(tmp_path / "late", **{"101": RIGHT + b"\n"}))
    for version in (0, 1):
        grade(download(tmp_path, version))
        student = on_file(out)
        assert (student["late"], student["submitted_at"], student["added"]) == (None, "", True)
        assert scores(out) == {"101": 2}
    assert "which were handed in last" in grade(download(tmp_path, 2)).said


def test_the_same_files_by_hand_keep_their_lateness(grade, out, tmp_path):
    grade(canvas(tmp_path, 2))
    grade(hand_in(tmp_path / "late", **{"101": RIGHT}))
    assert (on_file(out)["late"], on_file(out)["added"]) == (True, False)


def test_a_late_flag_that_comes_back_holds_the_grade(grade, out, tmp_path):
    stale = canvas(tmp_path, 2)
    extended = write_zip(tmp_path / "extended.zip", {"a_101_9002_tiny.ipynb": RIGHT})
    totals = []
    for download in (stale, extended, stale, stale, extended):
        grade(download, "--late-penalty", "10")
        totals.append(rows(out / "grades.csv")[0]["total"])
    assert totals == ["1.8", "2", "pending", "pending", "2"]


def test_a_download_in_doubt_writes_nothing(grade, handed_in, out):
    refused = grade(hand_in(handed_in, **{"ann": RIGHT, "ann (1)": HALF, "bo": HALF}))
    assert (refused.code, out.exists()) == (2, False)
    assert "\n  ann (1): `ann (1)/tiny.ipynb`\n" in refused.said


@pytest.fixture
def moodle_grade(command, out, tmp_path):
    """Fills a worksheet in which the student handed in on this day of March. The 14th is due."""

    def fill(day, status="Submitted for grading"):
        sheet, filled = tmp_path / "sheet.csv", tmp_path / "filled.csv"
        sheet.write_text(
            "Identifier,Full name,Status,Grade,Maximum grade,Last modified (submission)\n"
            f'Participant 101,A,"{status}",,2,"{day} March 2026, 9:00 AM"\n'
        )
        rule = ["--due", "2026-03-14 23:59 UTC", "--late-penalty", "10"]
        command("gradebook", out, sheet, "--column", "Grade", "--out", filled, *rule)
        return rows(filled)[0]["Grade"]

    return fill


def test_each_of_moodles_uploads_waits_for_its_own_time(grade, moodle_grade, tmp_path):
    grade(moodle(tmp_path, 1))
    assert moodle_grade(14) == "1"
    grade(moodle(tmp_path, 2))
    assert [moodle_grade(day) for day in (14, 16, 14)] == ["", "1.6", "1.6"]
    assert moodle_grade(16, "Submitted - Extension granted until: 15 March 2026, 11:59 PM") == "1.8"
    grade(hand_in(tmp_path / "late", **{"101": RIGHT + b"\n"}))
    assert moodle_grade(16) == ""


def test_a_worksheet_that_lacks_an_extension_holds_the_grade(grade, moodle_grade, tmp_path):
    grade(moodle(tmp_path, 2))
    none, short, long = (
        "Submitted",
        *(f"Submitted - Extension granted until: {day} March 2026, 11:59 PM" for day in (15, 17)),
    )
    filled = [moodle_grade(16, status) for status in (none, short, none, none, long, short, long)]
    assert filled == ["1.6", "1.8", "", "", "2", "", "2"]


def test_a_draft_is_not_filled_in_until_it_is_submitted(grade, moodle_grade, tmp_path):
    grade(moodle(tmp_path, 2))
    assert moodle_grade(13, "Draft (not submitted)") == ""
    assert moodle_grade(14) == "2"
