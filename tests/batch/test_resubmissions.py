"""Downloads in any order, and work that a TA adds by hand."""

import itertools
import json
import os
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from pipegrade.batch.grade_class import grade_class
from pipegrade.batch.jobs import Jobs
from pipegrade.intake.student import ORDER_IN_DOUBT
from pipegrade.marks.class_options import GivenOptions
from pipegrade.reports.update import write_reports
from pipegrade.results import Graded
from tests.batch.helpers import (
    HALF,
    RIGHT,
    WRONG,
    hand_in,
    results,
    rows,
    scores,
    tiny_lab,
    write_zip,
)
from tests.marking.helpers import Window
from tests.reports.helpers import LAB, enter, result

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
    date = (2026, 3, day or 20 + version, 9, 0, 0)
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


def test_a_plain_folder_of_much_older_files_waits_until_the_newer_come_back(grade, out, tmp_path):
    newer = hand_in(tmp_path / "wed", ann=RIGHT)
    older = hand_in(tmp_path / "mon", ann=HALF)
    os.utime(older / "ann/tiny.ipynb", (1e9, 1e9))
    totals = []
    for download in (newer, older, newer, older):
        grade(download)
        totals.append(rows(out / "grades.csv")[0]["total"])
    assert totals == ["2", "pending", "2", "2"]


@pytest.mark.parametrize("folder", ["wed", "mon"])
def test_older_files_with_fresh_dates_wait_where_they_hold_less(grade, out, tmp_path, folder):
    newer = hand_in(tmp_path / "wed", ann=RIGHT, bo=WRONG)
    for path in newer.glob("*/*"):
        os.utime(path, (1e9, 1e9))
    grade(newer)
    copied = hand_in(tmp_path / folder, ann=HALF, bo=HALF)
    for download in (copied, copied, None):
        assert "which were handed in last" in grade(download).said
        assert totals(out) == ["pending", "1"]
    (out / "students/ann/submission.zip").unlink()
    assert grade(hand_in(tmp_path / "again", ann=RIGHT)).code == 0
    assert totals(out) == ["2", "1"]


def test_a_name_like_one_on_file_is_named_and_holds_nobody(grade, out, tmp_path):
    grade(hand_in(tmp_path / "mon", ann=HALF, bo=HALF))
    run = grade(hand_in(tmp_path / "wed", ann_final=RIGHT))
    assert (run.code, "ann and ann_final" in run.said) == (0, True), run.said
    assert sorted(totals(out)) == ["1", "1", "2"]


def totals(out):
    return [row["total"] for row in rows(out / "grades.csv")]


def test_one_file_that_is_overwritten_in_place_counts_whatever_it_earns(grade, out, handed_in):
    grade(hand_in(handed_in, ann=HALF, bo=HALF))
    assert grade(hand_in(handed_in, bo=WRONG)).code == 0
    assert totals(out) == ["1", "0"]
    assert grade(hand_in(handed_in, bo=HALF)).code == 0
    assert totals(out) == ["1", "1"]


def test_changed_tests_neither_raise_nor_settle_a_doubt_of_the_order(grade, out, handed_in):
    grade(hand_in(handed_in, ann=RIGHT, bo=RIGHT))
    grade(hand_in(handed_in, ann=RIGHT + b"\n", bo=HALF))
    grade(None, lab=tiny_lab(right=41))
    assert totals(out) == ["1", "pending"]


@pytest.mark.parametrize("ending", ["", "_assignsubmission_file"])
def test_replaced_files_do_not_come_back_unseen_in_a_copy(grade, out, handed_in, ending):
    seen = []
    for content in (RIGHT, RIGHT + b"\n", RIGHT):
        grade(hand_in(handed_in, **{f"A_101{ending}": content, f"B_102{ending}": RIGHT}))
        seen.append(totals(out)[0])
    assert seen == ["2", "2", "pending"]


@pytest.mark.parametrize("with_bo, total", [(True, "pending"), (False, "2")])
def test_a_download_that_is_behind_for_one_is_in_doubt_for_the_others(
    grade, out, tmp_path, with_bo, total
):
    grade(hand_in(tmp_path / "sun", ann=WRONG, bo=WRONG))
    grade(hand_in(tmp_path / "wed", ann=HALF, **({"bo": HALF} if with_bo else {})))
    grade(hand_in(tmp_path / "copied", ann=WRONG, bo=RIGHT))
    assert totals(out) == ["1", total]


def ran_on(day, content, editor="Colab"):
    """The notebook as it is saved after a run on this day of March."""
    time, saved = datetime(2026, 3, day, tzinfo=UTC), json.loads(content)
    saved["cells"][1]["metadata"] |= {
        "Colab": {"executionInfo": {"status": "ok", "timestamp": int(time.timestamp() * 1000)}},
        "JupyterLab": {"execution": {"shell.execute_reply": f"{time:%Y-%m-%dT%H:%M:%S.%f}Z"}},
    }[editor]
    return json.dumps(saved, indent=1).encode()


@pytest.mark.parametrize("editor", ["Colab", "JupyterLab"])
def test_the_times_at_which_cells_ran_outrank_fresh_dates(grade, out, tmp_path, editor):
    grade(hand_in(tmp_path / "first", ann=ran_on(9, HALF, editor), bo=ran_on(9, RIGHT, editor)))
    grade(hand_in(tmp_path / "second", ann=ran_on(7, RIGHT, editor), bo=ran_on(11, HALF, editor)))
    assert [row["total"] for row in rows(out / "grades.csv")] == ["pending", "1"]


def test_the_same_files_by_hand_keep_their_lateness(grade, out, tmp_path):
    grade(canvas(tmp_path, 2))
    grade(hand_in(tmp_path / "late", **{"101": RIGHT}))
    assert (on_file(out)["late"], on_file(out)["added"]) == (True, False)


@pytest.mark.parametrize("flags, first", [(["LATE_", ""], "1.8"), (["", "LATE_"], "2")])
def test_downloads_that_differ_on_lateness_hold_the_grade(grade, out, tmp_path, flags, first):
    totals = []
    for flag in 2 * flags:
        download = write_zip(tmp_path / f"{flag}.zip", {f"a_{flag}101_9002_tiny.ipynb": RIGHT})
        grade(download, "--late-penalty", "10")
        totals.append(rows(out / "grades.csv")[0]["total"])
    assert totals == [first, "pending", "pending", "pending"]


def test_a_download_in_doubt_writes_nothing(grade, handed_in, out):
    refused = grade(hand_in(handed_in, **{"ann": RIGHT, "ann (1)": HALF, "bo": HALF}))
    assert (refused.code, out.exists()) == (2, False)
    assert "\n  ann (1): `ann (1)/tiny.ipynb`\n" in refused.said


@pytest.fixture
def moodle_grade(command, out, tmp_path):
    """Fills a worksheet in which the student handed in on this day of March. The 14th is due."""

    def fill(day, status="Submitted for grading", penalty="10", saved_on=31):
        sheet, filled = tmp_path / "sheet.csv", tmp_path / "filled.csv"
        sheet.write_text(
            "Identifier,Full name,Status,Grade,Maximum grade,Last modified (submission)\n"
            f'Participant 101,A,"{status}",,2,"{day} March 2026, 9:00 AM"\n'
        )
        saved_at = datetime(2026, 3, saved_on).timestamp()
        os.utime(sheet, (saved_at, saved_at))
        rule = ["--due", "2026-03-14 23:59", "--late-penalty", penalty]
        command("gradebook", out, sheet, "--column", "Grade", "--out", filled, *rule)
        return rows(filled)[0]["Grade"]

    return fill


def test_each_of_moodles_uploads_waits_for_its_own_time(grade, moodle_grade, tmp_path):
    grade(moodle(tmp_path, 1))
    assert moodle_grade(14) == "1"
    grade(moodle(tmp_path, 2))
    assert [moodle_grade(day) for day in (14, 16, 14)] == ["", "1.6", "1.6"]
    grade(hand_in(tmp_path / "late", **{"101": RIGHT + b"\n"}))
    assert moodle_grade(16) == ""


@pytest.mark.parametrize(
    "days, cells",
    [([0, 17, 17], ["1.6", "", ""]), ([17, 0, 17], ["2", "", ""]), ([17, 18], ["2", "2"])],
)
def test_worksheets_that_differ_on_an_extension_hold_the_grade(
    grade, moodle_grade, tmp_path, days, cells
):
    grade(moodle(tmp_path, 2))
    extended = "Submitted - Extension granted until: {} March 2026, 11:59 PM"
    assert [moodle_grade(16, extended.format(day) if day else "Submitted") for day in days] == cells


def test_last_weeks_worksheet_is_not_believed(grade, moodle_grade, tmp_path):
    grade(moodle(tmp_path, 2))
    assert (moodle_grade(14, saved_on=15), moodle_grade(16)) == ("", "1.6")


def test_a_worksheet_that_was_saved_again_gives_a_resubmission_no_time(
    grade, moodle_grade, tmp_path
):
    grade(moodle(tmp_path, 1, day=15))
    grade(moodle(tmp_path, 2, day=20))
    assert [moodle_grade(day) for day in (14, 14, 16)] == ["", "", "1.6"]


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_an_old_download_with_a_fresh_date_is_known_by_its_files(
    grade, moodle_grade, tmp_path, is_unpacked
):
    download = moodle(tmp_path, 1, day=13)
    if is_unpacked:
        download = hand_in(tmp_path / "unpacked", A_101_assignsubmission_file=HALF)
        [path] = download.glob("*/*")
        os.utime(path, (datetime(2026, 3, 13, 9).timestamp(),) * 2)
    grade(download)
    assert moodle_grade(14, penalty="0") == ""
    grade(moodle(tmp_path, 2, day=15))
    assert moodle_grade(14) == "2"


def test_a_download_whose_files_are_dated_in_another_zone_keeps_its_own_date(
    grade, moodle_grade, tmp_path
):
    download = moodle(tmp_path, 1, day=13)
    with zipfile.ZipFile(download, "a") as archive:
        member = zipfile.ZipInfo("A_101_assignsubmission_file/a.txt", (2026, 3, 13, 23, 30, 0))
        archive.writestr(member, "Notes")
    os.utime(download, (datetime(2026, 3, 14, 9, 30, 20).timestamp(),) * 2)
    grade(download)
    assert moodle_grade(14) == "1"


def test_a_time_from_before_the_notebook_ran_is_not_believed(grade, moodle_grade, tmp_path):
    files = {"A_101_assignsubmission_file/tiny.ipynb": ran_on(16, RIGHT)}
    download = write_zip(tmp_path / "download.zip", files)
    os.utime(download, (datetime(2026, 3, 20).timestamp(),) * 2)
    grade(download)
    assert [moodle_grade(day) for day in (14, 16)] == ["", "1.6"]


def test_work_that_the_worksheet_shows_as_replaced_waits_without_a_penalty_too(
    grade, moodle_grade, tmp_path
):
    grade(moodle(tmp_path, 1))
    assert [moodle_grade(day, penalty="0") for day in (12, 14)] == ["1", ""]
    grade(moodle(tmp_path, 2))
    assert moodle_grade(14, penalty="0") == "2"


def test_a_draft_is_not_filled_in_until_it_is_submitted(grade, moodle_grade, tmp_path):
    grade(moodle(tmp_path, 2))
    assert moodle_grade(13, "Draft (not submitted)", penalty="0", saved_on=21) == ""
    assert moodle_grade(13, "Draft (not submitted)") == ""
    assert moodle_grade(14) == "2"


@pytest.mark.parametrize(
    "second, settled_by_marking",
    [({"q1": 4, "q2": 3}, False), ({"q1": 4, "answer": "Draft"}, True)],
    ids=["one question has less", "the answer is shorter"],
)
def test_a_higher_score_does_not_hide_a_question_that_fell_behind(
    out, tmp_path, monkeypatch, second, settled_by_marking
):
    lab = replace(tiny_lab(), manifest=LAB)
    for folder, content, outcome in [("wed", HALF, {"q1": 1}), ("mon", RIGHT, second)]:
        verdict = result("ann", q1=outcome["q1"], answer=outcome.get("answer", "The final text."))
        verdict.questions["q2"].score = outcome.get("q2", 4)
        monkeypatch.setattr(Jobs, "grade", lambda *_, verdict=verdict: Graded(verdict))
        download = hand_in(tmp_path / folder, ann=content)
        grades = grade_class(lab, download, out, 1, None, GivenOptions(None, None, None))
        assert (ORDER_IN_DOUBT in grades.by_student["ann"].attention) == (folder == "mon")
        is_beside_the_answer = "handed in last" in Window(out).look(tab="q-why")
        assert is_beside_the_answer == (folder == "mon" and settled_by_marking)
        enter(out, "ann", "why", mark="2", changed="")
        is_filled = write_reports(out).by_student["ann"].total is not None
        assert is_filled == (folder == "wed" or settled_by_marking)
