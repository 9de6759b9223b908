import errno
import os
import signal
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from pipegrade.batch import jobs
from pipegrade.batch.jobs import Order
from pipegrade.batch.pool import LocalPool, grade_on
from tests.batch.helpers import (
    HALF,
    RIGHT,
    descendants,
    hand_in,
    has_ended,
    results,
    scores,
    slow,
    tiny_lab,
    wait_until,
)


def test_a_killed_batch_resumes_to_the_same_grades(grade, start_grading, handed_in, out, tmp_path):
    hand_in(handed_in, **{f"s{n:03}": slow([42, 41, -1][n % 3], 0.2) for n in range(9)})
    batch = start_grading(handed_in, "--jobs", 1)
    wait_until(lambda: len(results(out)) >= 3 or batch.poll() is not None)
    helpers = descendants(batch.pid)
    batch.kill()
    batch.wait()
    wait_until(lambda: all(map(has_ended, helpers)), seconds=30)
    pages = {s: (out / "students" / s / "notebook.ipynb").read_bytes() for s in results(out)}
    assert helpers
    assert 3 <= len(pages) < 9

    resumed = grade(handed_in)
    assert resumed.code == 0
    assert resumed.graded == sorted({path.name for path in handed_in.iterdir()} - set(pages))
    assert pages == {s: (out / "students" / s / "notebook.ipynb").read_bytes() for s in pages}
    grade(handed_in, out=tmp_path / "unbroken")
    assert (out / "grades.csv").read_bytes() == (tmp_path / "unbroken/grades.csv").read_bytes()
    assert results(out) == results(tmp_path / "unbroken")


@pytest.mark.parametrize("writes", range(8))
def test_a_disk_that_fills_during_a_regrade_loses_nothing(
    grade, handed_in, out, monkeypatch, writes
):
    grade(hand_in(handed_in, s001=HALF, s002=HALF))
    hand_in(handed_in, s001=RIGHT, s002=slow(42, 0))
    room, replace = iter(range(writes)), Path.replace

    def replace_until_full(partial, path):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(partial, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_until_full)
        stopped = grade(handed_in)
    assert stopped.code == 2
    assert "No space left on device" in stopped.said
    assert "the same command goes on" in stopped.said

    unfinished = sorted(student for student, score in scores(out).items() if score == 1)
    resumed = grade(handed_in)
    assert (resumed.code, resumed.graded) == (0, unfinished)
    assert scores(out) == {"s001": 2, "s002": 2}
    for student in ("s001", "s002"):
        assert f"{student}: 1/2 -> 2/2" in stopped.said + resumed.said
    assert len((out / "regrades.txt").read_text().splitlines()) == 2


@pytest.mark.slow
def test_ctrl_c_says_how_to_go_on_and_leaves_nothing(start_grading, handed_in, out, tmp_path):
    hand_in(handed_in, s001=RIGHT, s002=RIGHT, s003=slow(42, 25), s004=slow(42, 25))
    (scratch := tmp_path / "scratch").mkdir()
    batch = start_grading(
        handed_in, "--jobs", 2, env=os.environ | {"TMPDIR": str(scratch)}, process_group=0
    )
    wait_until(lambda: len(results(out)) >= 2 or batch.poll() is not None)
    helpers = descendants(batch.pid)
    os.killpg(batch.pid, signal.SIGINT)
    said = batch.communicate(timeout=20)[0]
    assert batch.returncode == 130
    assert "the same command goes on" in said
    assert "Traceback" not in said
    assert scores(out) == {"s001": 2, "s002": 2}
    wait_until(lambda: all(map(has_ended, helpers)) and not any(scratch.iterdir()), seconds=15)


@pytest.mark.slow
def test_a_dying_job_costs_at_most_its_own_submission(monkeypatch):
    deaths, grade = ["unlucky", "fatal", "fatal"], jobs.Job.grade

    def die_first(job, order, say):
        if order.student in deaths:
            deaths.remove(order.student)
            job._process.kill()
        return grade(job, order, say)

    monkeypatch.setattr(jobs.Job, "grade", die_first)
    before = set(descendants(os.getpid()))
    work = [(student, {"tiny.ipynb": RIGHT}) for student in ("unlucky", "fatal", "next")]
    graded = {done.result.student: done.result for done in grade_each(tiny_lab(), work)}
    assert {s: r.score for s, r in graded.items()} == {"unlucky": 2, "fatal": None, "next": 2}
    assert graded["fatal"].status == "grader-error"
    assert "signal 9" in graded["fatal"].reasons[0]
    assert set(descendants(os.getpid())) <= before


@pytest.mark.slow
def test_a_stuck_job_is_given_up(monkeypatch):
    grade = jobs.Job.grade

    def freeze_first(job, order, say):
        psutil.Process(job._process.pid).suspend()
        return grade(job, order, say)

    monkeypatch.setattr(jobs.Job, "grade", freeze_first)
    monkeypatch.setattr(jobs, "OVERTIME_SECONDS", 0)
    lab = tiny_lab(pipegrade={"limits": {"total_seconds": 0.1}})
    [done] = grade_each(lab, [("s001", {"tiny.ipynb": RIGHT})])
    assert done.result.status == "grader-error"
    assert "no answer" in done.result.reasons[0]


def test_only_a_few_submissions_are_read_ahead(warm_pool):
    read = []

    def orders():
        for number in range(6):
            read.append(number)
            yield Order(tiny_lab(), f"s{number}", {})

    ahead = [len(read) - done for done, _ in enumerate(grade_on(warm_pool, orders()))]
    assert len(ahead) == 6
    assert max(ahead) == 2


def grade_each(lab, work):
    with closing(LocalPool(1)) as pool:
        return list(grade_on(pool, (Order(lab, student, files, ()) for student, files in work)))
