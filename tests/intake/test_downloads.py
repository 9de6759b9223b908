import os
import subprocess
import sys
import tracemalloc
import unicodedata

import pytest

from pipegrade.errors import UserError
from pipegrade.intake.download import open_download
from pipegrade.submission import Unreadable
from pipegrade.text import folded
from tests.intake.helpers import WORKED, write_tree, zipped


def opened(path):
    """The download, and each student with their files."""
    with open_download(path, "heights") as download:
        students = {entry.student.id: entry.student for entry in download.entries}
        return download, students, {entry.student.id: entry.read() for entry in download.entries}


@pytest.fixture(params=["folder", "zip", "wrapped folder", "wrapped zip", "zip in a folder"])
def receive(request, tmp_path):
    """Opens a class's files in each of the forms in which they arrive."""

    def receive(files, system):
        if request.param.startswith("wrapped"):
            files = {f"week 3/{path}": content for path, content in files.items()}
        files = files | {"__MACOSX/._a": b"x", ".DS_Store": b"x"}
        if "zip" in request.param:
            path = write_tree(tmp_path, {"a.zip": zipped(files)})
            path = path if request.param == "zip in a folder" else path / "a.zip"
        else:
            path = write_tree(tmp_path, files)
        download, students, contents = opened(path)
        assert download.system == system
        counted = {*download.ignored, *(f for s in students.values() for f in s.files)}
        folders = tuple(name for name in download.ignored if name.endswith("/"))
        assert {f for f in files if not (f.endswith("/") or f.startswith(folders))} <= counted
        return download, students, contents

    return receive


def test_canvas(receive):
    download, students, files = receive(
        {
            "astudent_101_9001_heights.ipynb": b"first",
            "astudent_101_10002_heights-1.ipynb": b"second",
            "astudent_101_10003_helper-2.py": b"module",
            "astudent_LATE_102_9003_my_2025_1_lab.ipynb": b"namesake",
            "bstudent_103_9004_part-1.ipynb": b"1",
            "bstudent_103_9005_part-2.ipynb": b"2",
            "cstudent_104_link.html": b"<html>",
            "LATE_anon_aB3x9_9006_heights.ipynb": b"anonymous",
            "by mail.ipynb": b"mailed",
            "grades.csv": b"",
        },
        "canvas",
    )
    assert files == {
        "101": {"heights.ipynb": b"second", "helper.py": b"module"},
        "102": {"my_2025_1_lab.ipynb": b"namesake"},
        "103": {"part-1.ipynb": b"1", "part-2.ipynb": b"2"},
        "104": {"link.html": b"<html>"},
        "anon_aB3x9": {"heights.ipynb": b"anonymous"},
        "by mail": {"by mail.ipynb": b"mailed"},
    }
    assert [s.late for s in students.values()] == [False, True, False, False, True, None]
    assert (students["102"].name, students["102"].lms_id) == ("astudent", "102")
    assert students["101"].notes == ["Took the latest of 2 uploads of `heights.ipynb`."]
    assert [s.id for s in students.values() if s.review] == ["by mail"]
    assert any(name.endswith("grades.csv") for name in download.ignored)


@pytest.mark.parametrize(
    "owners",
    [
        {"team_1_48101_9001_heights.ipynb": ("team_1", "48101")},
        {"lab_2025_481_9001_heights.ipynb": ("lab_2025", "481")},
        {"team_1_LATE_48101_9001_heights.ipynb": ("team_1", "48101")},
        {"a_48101_9001_2025_1_heights.ipynb": ("a", "48101")},
        {"7_48101_9001_01_heights.ipynb": ("7", "48101")},
        {"team_1_48101_link.html": ("team_1", "48101")},
        {"anon_12345_9001_3_4_heights.ipynb": ("", "anon_12345")},
        {f"team_{n}_1{n}_90{n}_heights.ipynb": (f"team_{n}", f"1{n}") for n in range(1, 13)},
        {f"a_{n}_90{n}_5501_heights.ipynb": ("a", f"{n}") for n in range(1, 4)},
        {
            "a_101_9001_heights.ipynb": ("a", "101"),
            "b_102_9002_20250017_heights.ipynb": ("b", "102"),
            "room_410_103_9003_heights.ipynb": ("room_410", "103"),
        },
    ],
)
def test_canvas_tells_ids_from_numbers_in_names(tmp_path, owners):
    download, students, _ = opened(write_tree(tmp_path, dict.fromkeys(owners, b"x")))
    assert download.system == "canvas"
    assert {s.files[0]: (s.name, s.id) for s in students.values()} == owners


def test_canvas_gives_back_the_name_of_a_file_uploaded_many_times(tmp_path):
    uuid = "0b6f1c1e-5d0a-4c55-9d7e-123456789012"
    names = [f"a_101_900{n}_{name}" for n, name in enumerate(["x-ID.ipynb", "helpers-ID.py"])]
    write_tree(tmp_path, {name.replace("ID", uuid): b"x" for name in names})
    assert list(opened(tmp_path)[2]["101"]) == ["x.ipynb", "helpers.py"]


def test_moodle(receive):
    _, students, files = receive(
        {
            "Student Á_11_assignsubmission_file_/heights.ipynb": b"a",
            "Student Á_11_assignsubmission_file_/src/helper.py": b"module",
            "Student Á_11_assignsubmission_onlinetext_/onlinetext.html": b"<p>",
            "Student Á_12_assignsubmission_file/heights.ipynb": b"namesake",
            "Student B_13_assignsubmission_file_my_1_2_lab.ipynb": b"flat",
            "Pair 1-Student C_14_assignsubmission_file_/heights.ipynb": b"pair",
            "Pair 1-Student D_15_assignsubmission_file_/heights.ipynb": b"pair",
            "Student E_16_assignsubmission_file_/": b"",
        },
        "moodle",
    )
    assert files == {
        "11": {"heights.ipynb": b"a", "src/helper.py": b"module", "onlinetext.html": b"<p>"},
        "12": {"heights.ipynb": b"namesake"},
        "13": {"my_1_2_lab.ipynb": b"flat"},
        "14": {"heights.ipynb": b"pair"},
        "15": {"heights.ipynb": b"pair"},
        "16": {},
    }
    assert students["11"].name == students["12"].name == "Student Á"


def test_blackboard(receive):
    _, students, files = receive(
        {
            "Lab_3_s_001_attempt_2025-03-01-09-00-00.txt": b"Name: Student A (s_001)\r\n",
            "Lab_3_s_001_attempt_2025-03-01-09-00-00_old.ipynb": b"first",
            "Lab_3_s_001_attempt_2025-03-02-08-00-00.txt": b"Name: Student A (s_001)\r\n",
            "Lab_3_s_001_attempt_2025-03-02-08-00-00_my_lab.ipynb": b"second",
            "Lab_3_s_002_attempt_2025-03-01-09-00-00_notes.txt": b"no receipt",
            "Lab_3_007_attempt_2025-03-01-09-00-00_heights.ipynb": b"work",
            "Lab_3_007_attempt_2025-03-05-09-00-00.txt": "Nom : Student É (B) (007)".encode(),
        },
        "blackboard",
    )
    assert files == {
        "007": {"heights.ipynb": b"work"},
        "s_001": {"my_lab.ipynb": b"second"},
        "s_002": {"notes.txt": b"no receipt"},
    }
    assert [s.name for s in students.values()] == ["Student É (B)", "Student A", ""]
    assert students["s_001"].notes == ["Took attempt 2 of 2, of 2025-03-02 08:00:00."]
    assert "has no file" in students["007"].review[0]


def test_blackboard_without_receipts(receive):
    names = [f"My_lab_{user}_attempt_2025-03-01-09-00-00_a.ipynb" for user in ("a_1", "b_1")]
    assert list(receive(dict.fromkeys(names, b"x"), "blackboard")[1]) == ["a_1", "b_1"]


METADATA = """---
submission_1:
  :submitters:
  - :name: Student Á
    :sid: 0012
    :email: s001@example.org
  - :name: No
    :sid:
    :email: s002@example.org
  :created_at: &1 2025-03-02 10:00:00.000000000 Z
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    tests: [{name: q1, output: !binary aGk=}]
  :history:
  - :created_at: 2025-03-01 10:00:00.000000000 Z
submission_2:
  :submitters:
  - {":name": Student C, ":sid": '3', ":email": s003@example.org}
  :created_at: *1
submission_3:
  :submitters:
  - {":name": Student C, ":sid": '3', ":email": s003@example.org}
  :created_at: 2025-02-01 10:00:00.000000000 Z
submission_5:
  :submitters:
  - {":name": Student C, ":sid": '5', ":email": s005@example.org}
"""


def test_gradescope(receive):
    export = {f"submission_{n}/heights.ipynb": b"%d" % n for n in (1, 2, 3, 4)}
    export["submission_metadata.yml"] = METADATA.encode()
    _, students, files = receive(export, "gradescope")
    assert files == {
        "0012": {"heights.ipynb": b"1"},
        "s002@example.org": {"heights.ipynb": b"1"},
        "3": {"heights.ipynb": b"2"},
        "5": {},
        "submission_4": {"heights.ipynb": b"4"},
    }
    first, second = students["0012"], students["s002@example.org"]
    assert (first.name, second.name, first.email) == ("Student Á", "No", "s001@example.org")
    assert (first.partners, second.partners) == ([second.id], [first.id])
    assert "of 2 attempts" in first.notes[0]
    assert students["3"].submitted_at == "2025-03-02T10:00:00+00:00"
    assert "named in submission_3 and in submission_2" in students["3"].review[0]
    assert students["submission_4"].review


@pytest.mark.parametrize("course", [{}, {"source/heights/heights.ipynb": b"solution"}])
def test_nbgrader(receive, course):
    _, students, files = receive(
        {
            "submitted/s001/heights/heights.ipynb": b"a",
            "submitted/s001/heights/timestamp.txt": b"2025-03-01 09:00:00 UTC\n",
            "submitted/s001/rain/rain.ipynb": b"other",
            "submitted/s002/rain/rain.ipynb": b"other",
            "submitted/s003/heights/heights.ipynb": b"c",
            **course,
        },
        "nbgrader",
    )
    assert files == {"s001": {"heights.ipynb": b"a"}, "s003": {"heights.ipynb": b"c"}}
    assert students["s001"].submitted_at == "2025-03-01T09:00:00+00:00"


def test_a_folder_of_folders(receive):
    download, _, files = receive(
        {
            "s001/heights.ipynb": b"a",
            "s001/.git/config": b"x",
            "Student É (2)/deep/er/lab.zip": b"b",
            "s003/": b"",
            "s004/report.pdf": b"%PDF",
            "README.txt": b"for the TA",
            "out/class.json": b"{}",
            "out/students/s001/result.json": b"{}",
        },
        "folder",
    )
    assert files == {
        "s001": {"heights.ipynb": b"a"},
        "Student É (2)": {"deep/er/lab.zip": b"b"},
        "s003": {},
        "s004": {"report.pdf": b"%PDF"},
    }
    assert "a folder of pipegrade's results" in download.ignored.values()


def test_a_flat_folder(receive):
    names = ["s.001.ipynb", "s.001.pdf", "s002.zip", "s003.ipynb.txt", "s004.py", "s005.pdf"]
    flat = dict.fromkeys([*names, "data/trees.csv", "marks.csv"], b"x") | {"s006.txt": WORKED}
    files = receive(flat, "folder")[2]
    assert list(files) == ["s.001", "s002", "s003", "s004", "s005", "s006"]
    assert list(files["s.001"]) == ["s.001.ipynb", "s.001.pdf"]


@pytest.mark.parametrize(
    "stems",
    [
        ["s001_7_9_lab", "s002_7_9_lab"],
        ["heights_2025_03_14T09_30_00_1", "heights_2026_03_14T09_31_00_2"],
    ],
)
def test_numbers_in_names_are_not_taken_for_canvas_ids(receive, stems):
    assert list(receive({f"{stem}.zip": b"x" for stem in stems}, "folder")[1]) == stems


ONE_STUDENT = [
    {"heights.ipynb": b"a", ".OTTER_LOG": b"x", "heights.pdf": b"x", "__zip_filename__": b"x"},
    {"my lab/lab.ipynb": b"a", "my lab/helper.py": b"x", "my lab/data/trees.csv": b"x"},
    {"heights.ipynb": b"a", "draft.ipynb": b"x", "old/try.ipynb": b"x", "Untitled.ipynb": b"x"},
    {"heights.py": b"a", "helper.py": b"x", "tests/q1.py": b"x"},
]


@pytest.mark.parametrize("own", ONE_STUDENT)
def test_one_students_zip(tmp_path, own):
    write_tree(tmp_path, {"s001.zip": zipped(own)})
    for path in (tmp_path, tmp_path / "s001.zip"):
        assert opened(path)[2] == {"s001": {"s001.zip": zipped(own)}}


@pytest.mark.parametrize("own", ONE_STUDENT)
def test_a_class_of_one(tmp_path, own):
    write_tree(tmp_path / "s001", own)
    assert list(opened(tmp_path)[1]) == ["s001"]


def test_one_notebook_or_one_students_folder(tmp_path):
    own = {"heights.ipynb": b"a", "helper.py": b"x", "data/trees.csv": b"x"}
    folder = write_tree(tmp_path / "s001", own)
    assert opened(folder)[2] == {"s001": own}
    assert opened(folder / "heights.ipynb")[2] == {"heights": {"heights.ipynb": b"a"}}


def test_ids_are_safe_and_distinct(tmp_path):
    names = ["s1", "S1", "é", unicodedata.normalize("NFD", "é"), "a_b", "a:b", "nul", "x" * 199]
    write_tree(tmp_path, {f"{name}/a.ipynb": name.encode() for name in names})
    _, students, files = opened(tmp_path)
    assert len({unicodedata.normalize("NFC", id_).casefold() for id_ in students}) == len(names)
    assert {"S1", "a_b", "_nul", "x" * 120} <= set(students)
    assert all(files[id_] == {"a.ipynb": s.lms_id.encode()} for id_, s in students.items())


@pytest.mark.parametrize(
    "names",
    [
        [b"M\xfcller", b"M\xf6ller", "Müller".encode()],
        [name.encode("gbk") for name in ("张伟", "王芳", "李娜")],
        [b"Ann Lee", b"Ann  Lee", b"'Ann Lee", "Ａnn Lee".encode()],
        [b"a\x01", b"a\x02", b"a\\"],
    ],
)
@pytest.mark.parametrize("layout", [b"%s/a.ipynb", b"%s.ipynb", b"%s_assignsubmission_file/a"])
def test_names_that_differ_are_different_students(tmp_path, names, layout):
    write_tree(tmp_path, {os.fsdecode(layout % name): name for name in names})
    _, students, files = opened(tmp_path)
    assert len({folded(id_) for id_ in students}) == len(names)
    assert sorted(list(own.values()) for own in files.values()) == sorted([n] for n in names)
    assert all(student.model_dump_json() for student in students.values())


def test_a_name_in_a_legacy_encoding_is_read(tmp_path):
    write_tree(tmp_path, {os.fsdecode(b"M%sller/a.ipynb" % b): b"x" for b in (b"\xfc", b"\xf6")})
    assert list(opened(tmp_path)[1]) == ["Möller", "Müller"]


@pytest.mark.parametrize(
    "own",
    [
        {"heights.ipynb": b"a", "class.json": b"{}", "students/list.csv": b""},
        {"students/heights.ipynb": b"a", "class.json": b"{}"},
        {"heights.ipynb": b"a", "class.json": b"{}", "students/me/result.json": b"{}"},
    ],
)
def test_work_beside_what_looks_like_results_is_kept(tmp_path, own):
    write_tree(tmp_path, {f"s001/{path}": own[path] for path in own} | {"s002/a.ipynb": b"b"})
    assert b"a" in opened(tmp_path)[2]["s001"].values()


def test_two_people_with_one_id_are_kept_apart_for_review(tmp_path):
    names = [f"Student {letter}_7_assignsubmission_file_a.ipynb" for letter in "AB"]
    students = opened(write_tree(tmp_path, dict.fromkeys(names, b"x")))[1].values()
    assert [(s.name, len(s.review)) for s in students] == [("Student A", 1), ("Student B", 1)]


def test_links_and_pipes_are_never_opened(tmp_path):
    write_tree(tmp_path, {"secret/a.ipynb": b"secret", "in/s001/a.ipynb": b"a", "in/s002/": b""})
    (tmp_path / "in/s001/folder").symlink_to(tmp_path / "secret")
    os.mkfifo(tmp_path / "in/s001/pipe")
    (tmp_path / "in/s002/a.ipynb").symlink_to(tmp_path / "secret/a.ipynb")
    with open_download(tmp_path / "in", "heights") as download:
        first, second = download.entries
        assert first.read() == {"a.ipynb": b"a"}
        assert set(download.ignored) == {"s001/folder", "s001/pipe", "s002/a.ipynb"}
        with pytest.raises(Unreadable, match="is a link"):
            second.read()
        (tmp_path / "in/s002/a.ipynb").replace(tmp_path / "in/s001/a.ipynb")
        with pytest.raises(Unreadable, match="can't be read"):
            first.read()


def test_a_huge_folder_is_refused_unread(tmp_path):
    write_tree(tmp_path, {"s001/a.ipynb": b""})
    os.truncate(tmp_path / "s001/a.ipynb", 2**31)
    with pytest.raises(Unreadable, match="more than 200 MB"):
        opened(tmp_path)


@pytest.mark.parametrize(
    ("files", "given", "cause"),
    [
        ({}, "missing", "There is no"),
        ({"in/": b""}, "in", "no submissions"),
        ({"marks.csv": b""}, ".", "marks.csv is not a student's"),
        ({"a.zip": zipped({"s001/a.ipynb": WORKED})[:200]}, "a.zip", "Download it again"),
        ({"submission_metadata.yml": b"a: [", "s/a.ipynb": b""}, ".", "Export the submissions"),
        ({"class.json": b"{}", "students/s001/result.json": b"{}"}, ".", "pipegrade's results"),
    ],
)
def test_bad_downloads_name_their_cause(tmp_path, files, given, cause):
    with pytest.raises(UserError, match=cause):
        opened(write_tree(tmp_path, files) / given)


def test_a_large_class_is_listed_and_not_loaded(tmp_path):
    files = {f"student_{n}_{n}_heights.ipynb": bytes(50_000) for n in range(3000, 5000)}
    write_tree(tmp_path, {"a.zip": zipped(files)})
    tracemalloc.start()
    with open_download(tmp_path / "a.zip", "heights") as download:
        total = sum(len(entry.read()["heights.ipynb"]) for entry in download.entries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 2000 * 50_000
    assert peak < total / 5


def test_intake_imports_nothing_heavy():
    heavy = {"nbformat", "jupytext", "chardet", "numpy", "yaml"}
    script = "import sys; from pipegrade.intake import download, handed_in; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert heavy.isdisjoint(loaded.stdout.decode().split())
