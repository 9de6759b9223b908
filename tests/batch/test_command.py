import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from pipegrade.batch import grade_class, pool
from pipegrade.marks.folder import locked
from pipegrade.runner import safety
from pipegrade.runner.worker.confine import PROTECTIONS
from tests.batch.helpers import RIGHT, hand_in, notebook, results, scores, tiny_lab


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_names_its_protections_the_report_and_the_next_step(grade, handed_in, out):
    before = snapshot(hand_in(handed_in, s001=RIGHT))
    said = grade(handed_in).said
    assert "Protections active: " in said
    assert str(out / "report.html") in said
    assert "Next: pipegrade gradebook" in said
    assert snapshot(handed_in) == before


def test_a_missing_protection_is_named_and_points_to_the_container(grade, handed_in, monkeypatch):
    monkeypatch.setattr(safety, "CONTAINER_MARKS", [])
    missing, *held = PROTECTIONS
    available = {missing: False} | dict.fromkeys(held, True)
    monkeypatch.setattr(grade_class, "available_protections", lambda: available)
    said = grade(hand_in(handed_in, s001=RIGHT)).said
    assert f"Protections active: {', '.join(held)}." in said
    assert PROTECTIONS[missing] in said
    assert "--container" in said
    monkeypatch.setattr(safety, "CONTAINER_MARKS", [handed_in])
    assert "--container" not in grade(handed_in).said


def test_a_master_that_changed_since_the_build_is_named(grade, handed_in, monkeypatch):
    monkeypatch.setattr("pipegrade.lab.outdated_warning", lambda lab: f"{lab.name} has changed.")
    assert "Warning: tiny has changed." in grade(hand_in(handed_in, s001=b"%PDF-1.7")).said


def test_a_reason_that_many_share_is_said_once(grade, handed_in):
    said = grade(hand_in(handed_in, **{f"s{n}": b"%PDF-1.7" for n in range(5)})).said
    assert "s0, s1, s2 and 2 more: " in said
    assert said.count("is a PDF") == 1


def test_without_fork_the_command_says_what_to_use(grade, handed_in, monkeypatch):
    monkeypatch.delattr(os, "fork")
    refused = grade(hand_in(handed_in, s001=RIGHT))
    assert refused.code == 2
    assert "--container" in refused.said


def test_student_text_sends_no_control_codes(grade, handed_in, out):
    codes = "\x1b[2J\x1b]0;title\x07\x9b31m\r\u202e"
    hand_in(handed_in, s001=notebook(f"print({codes!r})\nraise ValueError({codes!r})"))
    (handed_in / f"s002{codes}").mkdir()
    (handed_in / f"s002{codes}" / f"[red]work{codes}.ipynb").write_bytes(b"%PDF-1.7")
    graded, refused = grade(handed_in), grade(handed_in / f"absent{codes}")
    assert (graded.code, refused.code) == (1, 2)
    assert "[red]work" in graded.said
    assert (graded.said + refused.said).replace("\n", "").isprintable()


def test_results_of_another_lab_are_not_touched(grade, handed_in, out):
    grade(hand_in(handed_in, s001=RIGHT))
    before = snapshot(out)
    refused = grade(handed_in, lab=tiny_lab(name="other"))
    assert refused.code == 2
    assert "holds results of the lab 'tiny'" in refused.said
    assert snapshot(out) == before


@pytest.mark.parametrize("name", ["class.json", "students/s001/result.json"])
def test_a_newer_format_is_not_touched(grade, handed_in, out, name):
    grade(hand_in(handed_in, s001=RIGHT))
    (out / name).write_text(json.dumps({"format": 2}))
    before = snapshot(out)
    refused = grade(handed_in)
    assert refused.code == 2
    assert "newer pipegrade" in refused.said
    assert snapshot(out) == before


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("handed-in", "mixed with the submissions"),
        ("handed-in/s001", "mixed with the submissions"),
        ("mine", "would be lost"),
        ("mine/grades.csv", "is a file"),
    ],
)
def test_a_place_with_other_files_is_refused(grade, handed_in, tmp_path, place, cause):
    hand_in(handed_in, s001=RIGHT)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/grades.csv").write_text("a term's marks")
    before = snapshot(handed_in) | snapshot(tmp_path / "mine")
    refused = grade(handed_in, out=tmp_path / place)
    assert refused.code == 2
    assert cause in refused.said
    assert snapshot(handed_in) | snapshot(tmp_path / "mine") == before


def test_a_new_folder_among_the_submissions_is_never_a_student(grade, handed_in):
    hand_in(handed_in, s001=RIGHT, s002=RIGHT)
    (handed_in / "out").mkdir()
    assert [grade(handed_in, out=handed_in / "out").code for _ in range(2)] == [0, 0]
    assert scores(handed_in / "out") == {"s001": 2, "s002": 2}


def test_a_second_run_on_a_busy_folder_is_refused(grade, handed_in, out):
    with locked(out):
        assert grade(hand_in(handed_in, s001=RIGHT)).code == 2
    assert results(out) == {}
    assert grade(handed_in).code == 0


def test_nothing_to_grade_is_an_error_and_makes_no_folder(grade, handed_in, out):
    handed_in.mkdir()
    assert grade(handed_in).code == 2
    assert not out.exists()


def test_a_container_and_a_scheduler_exclude_each_other(grade, handed_in):
    refused = grade(hand_in(handed_in, s001=RIGHT), "--container", "--scheduler", "unused")
    assert refused.code == 2
    assert "only one" in refused.said


def test_an_unchanged_run_starts_no_job_and_imports_nothing_heavy(grade, start_grading, handed_in):
    grade(hand_in(handed_in, s001=RIGHT))
    again = start_grading(handed_in, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    said = again.communicate()[0]
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "1 graded already" in said
    assert "pipegrade.batch.grade_class" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "otter", "distributed"}


@pytest.mark.slow
def test_an_id_may_have_any_letters_under_an_ascii_locale(start_grading, handed_in, out):
    hand_in(handed_in, **{"Zoë": RIGHT, "李娜": RIGHT})
    (handed_in / "Zoë/données.csv").write_text("a")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = start_grading(handed_in, "--jobs", 1, env=os.environ | ascii_only)
    said = process.communicate()[0]
    assert process.returncode == 0, said
    assert scores(out) == {"Zoë": 2, "李娜": 2}


def test_a_reader_that_stops_reading_does_not_stop_the_run(grade, start_grading, handed_in, out):
    grade(hand_in(handed_in, s001=RIGHT))
    (out / "grades.csv").unlink()
    again = start_grading(handed_in)
    again.stdout.close()
    assert again.wait() == 0
    assert (out / "grades.csv").is_file()


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(start_grading, handed_in, out):
    hand_in(handed_in, s001=RIGHT, s002=RIGHT)
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = start_grading(
        handed_in, "--jobs", 1, stdout=terminal, stdin=subprocess.DEVNULL, env=environment
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as file:
        while chunk := file.read(4096):
            shown += chunk
    assert process.wait() == 0
    assert all(part in shown for part in (b"Grading", b"0/2", b"2/2"))
    assert scores(out) == {"s001": 2, "s002": 2}


@pytest.mark.parametrize(("name", "limit"), [("cpu.max", "50000 100000"), ("memory.max", "1000")])
def test_a_containers_limits_bound_the_jobs(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(pool, "CGROUP", tmp_path)
    monkeypatch.setattr(pool, "JOB_MB", 1)
    monkeypatch.setattr(pool.psutil.Process, "cpu_affinity", lambda _: range(8), raising=False)
    (tmp_path / name).write_text("max")
    assert pool.default_jobs() == 8
    (tmp_path / name).write_text(limit)
    assert pool.default_jobs() == 1
