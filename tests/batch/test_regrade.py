import json
import shutil

import pytest

from pipegrade.batch import grade_class, inputs
from pipegrade.text import folded
from tests.batch.helpers import (
    HALF,
    RIGHT,
    WRONG,
    hand_in,
    notebook,
    results,
    rows,
    scores,
    tiny_lab,
    write_zip,
)
from tests.intake.helpers import write_tree


def edit_result(out, student, **changes):
    path = out / "students" / student / "result.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_identical_files_are_graded_once(grade, handed_in, out):
    hand_in(handed_in, s001=RIGHT, s002=RIGHT, s003=HALF)
    first = grade(handed_in)
    assert (first.code, first.graded) == (0, ["s001", "s003"])
    assert scores(out) == {"s001": 2, "s002": 2, "s003": 1}
    assert (out / "students/s001/notebook.ipynb").is_file()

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


@pytest.mark.parametrize(
    ("edited", "counts"),
    [("reports/page.py", False), ("checks/a.py", True), ("new/pins.txt", True), ("low.py", True)],
)
def test_the_grader_is_all_that_judging_imports(tmp_path, monkeypatch, edited, counts):
    monkeypatch.setattr(inputs, "PACKAGE", tmp_path)
    imports = {
        "judge/a.py": b"from pipegrade.new.a import b",
        "new/a.py": b"from pipegrade import low",
    }
    write_tree(tmp_path, imports)
    before = inputs.grader_versions()
    write_tree(tmp_path, {edited: b"x = 1"})
    assert (inputs.grader_versions() != before) is counts


def test_another_environment_regrades(monkeypatch):
    before = inputs.shared_inputs(tiny_lab())
    added = inputs.shared_inputs(tiny_lab(pipegrade={"libraries": ["statsmodels"]}))
    monkeypatch.setenv("PIPEGRADE_ENVIRONMENT", "another")
    forced = inputs.shared_inputs(tiny_lab())
    assert added.changed_since(before) == ["configuration"]
    assert forced.changed_since(before) == ["grader"]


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
    monkeypatch.setattr(grade_class, "available_protections", lambda: {"network": False})
    assert grade(handed_in).graded == []
    monkeypatch.setattr(grade_class, "available_protections", lambda: {"network": True})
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


def test_a_score_from_older_tests_needs_a_person_if_no_files_are_kept(
    grade, handed_in, out, tmp_path
):
    grade(hand_in(handed_in, s001=RIGHT))
    (out / "students/s001/submission.zip").unlink()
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


def test_what_is_on_file_is_regraded_without_the_download(grade, handed_in, out, tmp_path):
    grade(hand_in(handed_in, s001=RIGHT, s002=HALF, s003=WRONG))
    grade(hand_in(tmp_path / "late", s001=HALF))
    shutil.rmtree(handed_in)
    assert grade(out).graded == []
    again = grade(None, lab=tiny_lab(right=41))
    assert scores(out) == {"s001": 2, "s002": 2, "s003": 0}
    assert "Scores that moved (2)" in again.said


def test_there_is_nothing_to_regrade_in_a_new_folder(grade, out):
    refused = grade(None)
    assert (refused.code, out.exists()) == (2, False)
    assert "holds no results to regrade" in refused.said


def test_the_original_download_never_undoes_a_resubmission(grade, out, tmp_path):
    files = {"a_LATE_101_9001_tiny.ipynb": WRONG, "b_102_9002_tiny.ipynb": HALF}
    original = write_zip(tmp_path / "submissions.zip", files)
    grade(original)
    grade(hand_in(tmp_path / "mailed", **{"101": RIGHT}))
    again = grade(original, lab=tiny_lab(seed=1))
    assert scores(out) == {"101": 2, "102": 1}
    assert "Keeping a later submission than this download's (1):\n  101" in again.said
    resubmitter = json.loads((out / "class.json").read_bytes())["students"][0]
    assert (resubmitter["name"], resubmitter["late"]) == ("a", None)

    (out / "students/101/submission.zip").unlink()
    grade(original)
    assert scores(out)["101"] == 0


def test_times_tell_which_download_is_the_older(grade, out, tmp_path):
    for day, content in [(2, RIGHT), (1, WRONG)]:
        files = {f"Lab_s001_attempt_2026-03-0{day}-09-00-00_tiny.ipynb": content}
        grade(write_zip(tmp_path / f"{day}.zip", files))
    assert scores(out) == {"s001": 2}


def test_an_edit_in_place_can_be_undone(grade, handed_in, out):
    for content in (RIGHT, WRONG, RIGHT):
        grade(hand_in(handed_in, s001=content))
    assert scores(out) == {"s001": 2}


def test_nothing_of_one_student_reaches_the_result_of_an_identical_one(grade, handed_in, out):
    blank = notebook("answer = ...")
    names = ["first", "tiny", 'se"cond']
    write_tree(handed_in, {f"s{n}/{name}.ipynb": blank for n, name in enumerate(names)})
    assert len(grade(handed_in).graded) == 1
    for n, name in enumerate(names):
        own = results(out)[f"s{n}"]
        assert (own["student"], own["file"]) == (f"s{n}", f"{name}.ipynb")
        assert any(f"`{name}.ipynb`" in note["message"] for note in own["notes"])
    assert "first" not in json.dumps(results(out)["s2"])


def test_a_doubt_about_one_student_is_not_passed_to_an_identical_one(grade, handed_in, out):
    grade(write_tree(handed_in, {"a_101_9001_tiny.ipynb": RIGHT, "0.ipynb": RIGHT}))
    assert {s: r["status"] for s, r in results(out).items()} == {"0": "review", "101": "graded"}


@pytest.fixture
def tries(warm_pool, monkeypatch):
    """Each outcome is changed by the next entry of this list."""
    changes = []

    def outcome(order, future):
        graded = future.result()
        graded.result = graded.result.model_copy(update=changes.pop(0) if changes else {})
        return graded

    monkeypatch.setattr(warm_pool, "outcome", outcome)
    return changes


@pytest.mark.parametrize(
    "first", [{"score": 1, "retry": True}, {"score": None, "status": "grader-error"}]
)
def test_a_loss_to_the_machine_is_retried_in_the_same_run(grade, handed_in, out, tries, first):
    tries.append(first)
    assert grade(hand_in(handed_in, s001=RIGHT)).graded == ["s001", "s001"]
    assert scores(out) == {"s001": 2}
    assert grade(handed_in).graded == []


def test_the_better_try_is_kept_and_each_later_run_tries_once_more(grade, handed_in, out, tries):
    tries += [{"score": score, "retry": True} for score in (1, 0, None)]
    grade(hand_in(handed_in, s001=RIGHT))
    assert (scores(out), len(tries)) == ({"s001": 1}, 1)
    assert "graded already" not in grade(handed_in).said
    assert (scores(out), len(tries)) == ({"s001": 1}, 0)
    grade(handed_in)
    assert scores(out) == {"s001": 2}


def test_a_namesake_who_comes_later_takes_nobodys_id(grade, handed_in, out):
    grade(hand_in(handed_in, **{"Ann  Lee": RIGHT}))
    grade(hand_in(handed_in, **{"Ann Lee": WRONG}))
    assert scores(out)["Ann  Lee"] == 2
    assert len({folded(student) for student in scores(out)}) == 2
