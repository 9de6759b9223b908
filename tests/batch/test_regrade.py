import json
import shutil

import pytest

from pipegrade.batch import inputs, run
from tests.batch.helpers import HALF, RIGHT, WRONG, hand_in, results, rows, scores, tiny_lab


def edit_result(out, student, **changes):
    path = out / "students" / student / "result.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_identical_files_are_graded_apart_and_only_once(grade, handed_in, out):
    hand_in(handed_in, s001=RIGHT, s002=RIGHT, s003=HALF)
    first = grade(handed_in)
    assert (first.code, first.graded) == (0, ["s001", "s002", "s003"])
    assert scores(out) == {"s001": 2, "s002": 2, "s003": 1}
    assert (out / "students/s001/notebook.html").is_file()

    hand_in(handed_in, s001=RIGHT)  # Saved again: a new date, the same content.
    second = grade(handed_in)
    assert (second.code, second.graded) == (0, [])
    assert "3 graded already" in second.said
    assert not (out / "regrades.txt").exists()


def test_a_changed_file_regrades_its_author_and_says_why(grade, handed_in, out):
    grade(hand_in(handed_in, s001=RIGHT, s002=HALF))
    code = results(out)["s002"]["questions"]["q1"]["findings"][0]["code"]
    second = grade(hand_in(handed_in, s002=RIGHT))
    move = f"s002: 1/2 -> 2/2 (files changed; gone: q1 {code})"
    assert second.graded == ["s002"]
    assert move in second.said
    assert move not in grade(handed_in).said
    assert (out / "regrades.txt").read_text().count(move) == 1


def test_changed_tests_regrade_all_and_list_only_who_moved(grade, handed_in):
    grade(hand_in(handed_in, s001=RIGHT, s002=HALF, s003=WRONG))
    second = grade(handed_in, lab=tiny_lab(right=41))
    assert second.graded == ["s001", "s002", "s003"]
    assert "s001: 2/2 -> 1/2 (tests changed; new: q1 " in second.said
    assert "s002: 1/2 -> 2/2 (tests changed; gone: q1 " in second.said
    assert "s003:" not in second.said


def test_a_changed_configuration_or_library_regrades(grade, handed_in, monkeypatch):
    grade(hand_in(handed_in, s001=RIGHT))
    assert "1 configuration changed" in grade(handed_in, lab=tiny_lab(seed=7)).said
    monkeypatch.setattr(inputs, "version", lambda library: "99")
    third = grade(handed_in, lab=tiny_lab(seed=7))
    assert third.graded == ["s001"]
    assert "1 grader changed" in third.said


def test_judging_code_is_part_of_the_grader_and_reports_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "PACKAGE", tmp_path)
    versions = [inputs.grader_versions()]
    for package in ("reports", "checks"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "edited.py").write_text("x = 1")
        versions.append(inputs.grader_versions())
    assert versions[0] == versions[1] != versions[2]


def test_a_grader_error_is_retried_and_an_unreadable_file_is_not(grade, handed_in, out):
    assert grade(hand_in(handed_in, s001=RIGHT, s002=b"%PDF-1.7")).code == 1
    edit_result(out, "s001", status="grader-error", score=None, questions={})
    second = grade(handed_in)
    assert (second.code, second.graded) == (1, ["s001"])
    assert "s001: grader-error -> 2/2 (tried again)" in second.said
    assert scores(out) == {"s001": 2, "s002": None}


def test_a_result_from_an_unconfined_run_is_replaced(grade, handed_in, out, monkeypatch):
    grade(hand_in(handed_in, s001=RIGHT))
    edit_result(out, "s001", protections={"network": False})
    monkeypatch.setattr(run, "available_protections", lambda: {"network": False})
    assert grade(handed_in).graded == []
    monkeypatch.setattr(run, "available_protections", lambda: {"network": True})
    assert grade(handed_in).graded == ["s001"]


@pytest.mark.parametrize("damage", [b"", b'{"format": 1, "stu', b"[]", b"\xff\xfe\x00"])
def test_damaged_files_are_made_again(grade, handed_in, out, damage):
    grade(hand_in(handed_in, s001=RIGHT, s002=HALF))
    (out / "students/s001/result.json").write_bytes(damage)
    (out / "class.json").write_bytes(damage)
    assert grade(handed_in).graded == ["s001"]
    assert scores(out) == {"s001": 2, "s002": 1}


def test_a_late_notebook_joins_the_class(grade, handed_in, out, tmp_path):
    grade(hand_in(handed_in, s001=RIGHT, s002=WRONG))
    late = grade(hand_in(tmp_path / "late", S002=HALF, s003=RIGHT))
    assert late.code == 0
    assert "Keeping 1 other student" in late.said
    assert scores(out) == {"s001": 2, "s002": 1, "s003": 2}
    assert sorted(row["student"] for row in rows(out / "grades.csv")) == ["s001", "s002", "s003"]


def test_a_kept_score_from_older_tests_needs_a_person(grade, handed_in, tmp_path):
    grade(hand_in(handed_in, s001=RIGHT))
    late = grade(hand_in(tmp_path / "late", s002=RIGHT), lab=tiny_lab(right=41))
    assert late.code == 1
    assert "s001: This score is from before" in late.said
    assert grade(handed_in, lab=tiny_lab(right=41)).code == 0


def test_deleting_a_students_folder_takes_them_out(grade, handed_in, out):
    grade(hand_in(handed_in, s001=RIGHT, s002=RIGHT))
    shutil.rmtree(handed_in / "s002")
    shutil.rmtree(out / "students/s002")
    grade(handed_in)
    assert [row["student"] for row in rows(out / "grades.csv")] == ["s001"]


def test_a_late_notebook_never_replaces_a_namesakes(grade, handed_in, out, tmp_path):
    grade(hand_in(handed_in, S001=RIGHT, s001=WRONG))
    grade(hand_in(tmp_path / "late", s001=HALF))
    assert scores(out)["S001"] == 2
    assert sorted(scores(out).values()) == [1, 2]
