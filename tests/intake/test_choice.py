import itertools
import json

import pytest

from pipegrade.intake.handed_in import read_submission
from pipegrade.lab import built_labs, bundled_course, read_lab
from pipegrade.submission import Unreadable
from tests.intake.helpers import (
    BLANK,
    DATA,
    LAB,
    Q1,
    Q2,
    WORKED,
    cell,
    heights,
    notebook,
    read,
    saved,
    stripped,
    zipped,
)

OTHER_CELLS = [cell("markdown", "# Rainfall"), cell("code", 'rain = 1\ngrader.check("totals")')]
OTHER_LAB = saved(notebook(*OTHER_CELLS, assignment="rain"))
LONG_STORY = "# Rainfall\n" + "\n".join(f"It rained on day {n}." for n in range(40))
HALF_DONE = saved(heights(q2="centred = ..."))
CHECKPOINT = ".ipynb_checkpoints/heights-checkpoint.ipynb"
BUNDLED = built_labs(bundled_course())


@pytest.mark.parametrize(
    "others",
    [
        {"heights.ipynb": BLANK},
        {"heights.ipynb": HALF_DONE},
        {"zzz a longer copy.ipynb": WORKED},
        {"Untitled.ipynb": saved(notebook())},
        {"scratch.ipynb": saved(notebook(cell("code", "spread = 3")))},
        {"heights.ipynb": OTHER_LAB},
        {"helper.py": f"{Q1}\n{Q2}\nmore = 1".encode()},
        {"mine.ipynb.pdf": b"%PDF", "mine.html": b"<html>"},
        {CHECKPOINT: saved(heights(q1="spread = 0")), "__MACOSX/._mine.ipynb": b"\0\5"},
    ],
    ids=lambda others: next(iter(others)),
)
def test_the_worked_lab_is_taken_without_doubt(others):
    submission = read_submission({"mine.ipynb": WORKED, **others}, LAB)
    assert (submission.filename, submission.review) == ("mine.ipynb", [])


@pytest.mark.parametrize(
    "rival", ["spread = 2\nmean_height = 1", "\n".join(Q1.split("\n")[::-1]), f"{Q1}\nspread += 1"]
)
def test_two_different_solutions_call_a_person(rival):
    files = {"heights.ipynb": WORKED, "final.ipynb": saved(heights(q1=rival))}
    submission = read_submission(files, LAB)
    assert submission.filename == "heights.ipynb"
    assert "`final.ipynb`" in submission.review[0]


def test_of_equal_code_the_copy_with_the_written_answer_is_taken():
    files = {"heights.ipynb": WORKED, "b.ipynb": saved(heights(why="Sums."))}
    assert read_submission(files, LAB).written["why"] == "Sums."


@pytest.mark.parametrize("blank", [BLANK, BLANK.replace(b"data/", b"")], ids=["as given", "edited"])
def test_an_export_beats_a_notebook_without_answers(blank):
    files = {"heights.ipynb": blank, "heights.py": f"{Q1}\n{Q2}".encode()}
    assert read_submission(files, LAB).filename == "heights.py"


def test_a_notebook_that_imports_its_answers_is_graded_with_its_module():
    files = {"a.ipynb": saved(notebook(cell("code", "from mine import *"))), "mine.py": Q1.encode()}
    submission = read_submission(files, LAB)
    assert (submission.filename, list(submission.files)) == ("a.ipynb", ["mine.py"])


def test_a_blank_copy_does_not_turn_a_damaged_notebook_into_a_zero():
    with pytest.raises(Unreadable, match=r"`mine\.ipynb` is truncated"):
        read_submission({"heights.ipynb": BLANK, "mine.ipynb": WORKED[:500], "a.py": b"a = 1"}, LAB)


@pytest.mark.parametrize("spare", [CHECKPOINT, "old.ipynb"])
def test_a_spare_copy_of_a_damaged_notebook_is_graded_for_review(spare):
    submission = read_submission({"heights.ipynb": WORKED[:500], spare: WORKED}, LAB)
    assert submission.filename == spare
    assert "truncated" in submission.review[-1]


def test_a_damaged_spare_is_only_a_note():
    submission = read_submission({"heights.ipynb": WORKED, "Untitled.ipynb": b""}, LAB)
    assert submission.review == []
    assert "`Untitled.ipynb` is empty" in submission.notes[0]


def test_the_blank_release_is_graded_and_the_student_is_told():
    assert "as it was handed out" in read(BLANK).notes[0]


@pytest.mark.parametrize(
    "content",
    [
        stripped(heights()),
        heights() | {"metadata": {"otter": {"assignment_name": "last-year"}}},
        notebook(cell("code", Q1)),
        notebook(cell("code", "mean_height, spread = 1, 2\nfrom mine import centre, centred")),
    ],
)
def test_the_lab_is_known_by_its_text_or_by_its_names(content):
    assert read(content, "Untitled.ipynb").review == []


@pytest.mark.parametrize(
    "content",
    [
        notebook(*OTHER_CELLS, cell("code", f"{Q1}\n{Q2}"), assignment="rain"),
        notebook(*OTHER_CELLS, cell("code", Q1), assignment="rain"),
        notebook(cell("code", "spread = 1")),
    ],
)
def test_a_doubtful_notebook_is_graded_for_review(content):
    assert "may be another lab" in read(content).review[0]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (OTHER_LAB, "it is `rain`, not `heights`"),
        (notebook(*OTHER_CELLS, cell("code", "spread = 1")), "it is `Rainfall`, not `heights`"),
        (notebook(cell("markdown", LONG_STORY), cell("code", "spread = 1")), "it is `Rainfall`"),
        (notebook(cell("code", "print(1)")), "such as `centre`, `centred`, `mean_height`"),
    ],
)
def test_the_wrong_lab_is_named(content, named):
    with pytest.raises(Unreadable, match=f"wrong lab.*{named}"):
        read(content)


@pytest.mark.parametrize(("graded", "handed_in"), list(itertools.product(BUNDLED, repeat=2)))
@pytest.mark.parametrize("form", ["whole", "no metadata", "no checks either"])
def test_bundled_labs_are_told_apart(graded, handed_in, form):
    course = bundled_course()
    content = json.loads((course / "solutions" / handed_in / f"{handed_in}.ipynb").read_bytes())
    if form != "whole":
        stripped(content)
    if form == "no checks either":
        content["cells"] = [c for c in content["cells"] if "grader" not in "".join(c["source"])]
    files, lab = {f"{graded}.ipynb": saved(content)}, read_lab(course, graded)
    if graded == handed_in:
        submission = read_submission(files, lab)
        assert (submission.review, submission.notes) == ([], [])
        assert set(submission.written) == {question.name for question in lab.written}
    else:
        with pytest.raises(Unreadable, match="wrong lab"):
            read_submission(files, lab)


def test_files_beside_the_notebook():
    kept = {"helper.py": b"a = 1", "extra/rain.csv": b"1", "more.zip": zipped({"b.txt": b"2"})}
    dropped = [".OTTER_LOG", "tests/q1.py", ".git/config", "__pycache__/a.pyc", "extra", "data"]
    inner = dict.fromkeys([*dropped, "data/trees.csv/a"], b"x") | kept
    inner |= {"heights.ipynb": WORKED, "blank.ipynb": BLANK, CHECKPOINT: BLANK}
    inner |= {"trees.csv": DATA.replace(b"\n", b"\r\n"), "old/Trees.csv": b"height\n9\n"}
    files = {f"my lab/{path}": content for path, content in inner.items()} | {"outside.txt": b"x"}
    submission = read(zipped(files), "lab.zip")
    assert submission.filename == "lab.zip/my lab/heights.ipynb"
    assert submission.files == kept | {"b.txt": b"2"}
    assert [note for note in submission.notes if "differs" in note] == [
        "Your `old/Trees.csv` differs from the lab's file. The lab's was used."
    ]
