"""Brightspace, translated names, and layouts in which the number of students is in doubt."""

import pytest

from pipegrade.errors import UserError
from pipegrade.intake.download import open_download
from pipegrade.intake.head_count import check_head_count, named_alike, nameless
from tests.intake.helpers import BLANK, LAB, WORKED, heights, saved, write_tree, zipped

OTHER_WORK = saved(heights("mean_height = 1\nspread = 2"))


@pytest.fixture
def read_zip(tmp_path):
    def read(files):
        path = write_tree(tmp_path, {"a.zip": zipped(files)}) / "a.zip"
        with open_download(path, LAB.name) as download:
            check_head_count(download, LAB)
            contents = {e.student.id: list(e.read().values()) for e in download.entries}
        return download, {entry.student.id: entry.student for entry in download.entries}, contents

    return read


@pytest.mark.parametrize("joint", ["/", " - "])
@pytest.mark.parametrize(
    "times",
    [
        ("May 9, 2026 1224 AM", "May 9, 2026 930 AM", "May 10, 2026 101 PM"),
        ("9 May 2026 0024", "9 May 2026 0930", "10 May 2026 1301"),
        ("9 mei 2026 024", "9 mei 2026 930", "10 mei 2026 1301"),
    ],
)
def test_brightspace_takes_each_students_latest_upload(read_zip, joint, times):
    first, second, third = (f"{time}{joint}heights.ipynb" for time in times)
    download, students, files = read_zip(
        {
            f"11-35 - Student A - {first}": b"a1",
            f"11-35 - Student A - {second}": b"a2",
            f"12-35 - Student B-C - {second}": b"b1",
            f"12-35 - Student B-C - {third}": b"b2",
            "index.html": b"<html>",
        }
    )
    assert (download.system, files) == ("brightspace", {"11": [b"a2"], "12": [b"b2"]})
    assert [(s.name, s.submitted_at, s.review) for s in students.values()] == [
        ("Student A", "2026-05-09T09:30:00", []),
        ("Student B-C", "2026-05-10T13:01:00", []),
    ]


def test_brightspace_asks_for_a_person_where_the_latest_upload_is_unclear(read_zip):
    _, students, files = read_zip(
        {
            "11-35 - Student A - May 9, 2026 930 AM/heights.ipynb": b"code",
            "11-35 - Student A - May 9, 2026 935 AM/report.pdf": b"%PDF",
            "12-35 - Student B - 03-04-2026 0930/heights.ipynb": b"b1",
            "12-35 - Student B - 04-03-2026 0930/heights.ipynb": b"b2",
        }
    )
    assert files["11"] == [b"code"]
    assert "no file with code" in students["11"].review[0]
    assert "can't be read" in students["12"].review[0]


@pytest.mark.parametrize("word", ["poging", "Versuch", "尝试"])
def test_blackboard_in_another_language(read_zip, word):
    uploads = [("s001", 1), ("s001", 2), ("s002", 1)]
    download, _, files = read_zip(
        {f"Lab 3_{s}_{word}_2026-03-0{day}-09-00-00_a.ipynb": b"%d" % day for s, day in uploads}
    )
    assert (download.system, files) == ("blackboard", {"s001": [b"2"], "s002": [b"1"]})


def test_names_before_a_time_are_not_blackboards_word(read_zip):
    names = [f"lab_three_{name}_2026-03-01-09-00-00_a.ipynb" for name in ("ann", "bo")]
    assert len(read_zip(dict.fromkeys(names, b"x"))[1]) == 2


@pytest.mark.parametrize("between", ["...\n", "...\r\n", "...\n---\n"])
def test_gradescopes_list_is_read_past_the_end_of_a_document(read_zip, between):
    parts = [f"submission_{n}:\n  :submitters:\n  - :sid: '0{n}'\n" for n in (1, 2, 3)]
    export = {f"submission_{n}/a.ipynb": b"%d" % n for n in (1, 2, 3)}
    export["submission_metadata.yml"] = f"---\n{between.join(parts)}...\n".encode()
    assert read_zip(export)[2] == {"01": [b"1"], "02": [b"2"], "03": [b"3"]}


@pytest.mark.parametrize("folder", ["", "Lab 3/"])
def test_notebooks_that_google_drive_numbered_are_a_student_each(read_zip, folder):
    names = ["heights", "heights(1)", "heights(2)", "heights(3)"]
    download, students, _ = read_zip({f"{folder}{name}.ipynb": WORKED for name in names})
    assert list(students) == nameless(download, LAB.name) == names


@pytest.mark.parametrize(
    ("names", "doubt"),
    [
        (["ann 2026-03-01 0900/a.ipynb", "ann 2026-03-02 1000/a.ipynb", "bo/a.ipynb"], "uploads"),
        (["ann - Mar 1, 2026 9 AM/a.ipynb", "ann - Mar 2, 2026 1 PM/a.ipynb"], "uploads"),
        (["ann.ipynb", "ann (1).ipynb", "bo.ipynb"], "uploads"),
        (["ann_attempt1.ipynb", "ann_attempt2.ipynb", "bo_attempt1.ipynb"], "uploads"),
        (["ann_v1_lab.ipynb", "ann_v2_lab.ipynb", "bo_v1_lab.ipynb"], "uploads"),
        (["ann_20260301090000/a.ipynb", "ann_20260302090000/a.ipynb"], "uploads"),
        (["ann_heights.ipynb", "ann_heights_final.ipynb", "bo_heights.ipynb"], "uploads"),
        (["ann_lab.ipynb", "ann_report.pdf", "bo_lab.ipynb"], "one student's files"),
        (["A/s1.ipynb", "A/s2.ipynb", "B/s3.ipynb", "B/s4.ipynb"], "several students"),
        ([f"{s[0]}/{s}/heights.ipynb" for s in ("a1", "a2", "b1", "b2")], "several students"),
        (["heights.ipynb", "ann.ipynb", "bo.ipynb"], "several students"),
    ],
)
def test_a_doubt_about_the_number_of_students_stops_and_shows_the_reading(read_zip, names, doubt):
    with pytest.raises(UserError, match=doubt) as refusal:
        read_zip(dict.fromkeys(names, WORKED))
    assert "was read as" in str(refusal.value)


def test_two_solutions_in_one_zip_may_be_two_students(read_zip):
    with pytest.raises(UserError, match="several students"):
        read_zip({"heights.ipynb": WORKED, "heights (1).ipynb": OTHER_WORK})
    assert list(read_zip({"heights.ipynb": BLANK, "heights (1).ipynb": WORKED})[1]) == ["a"]


@pytest.mark.parametrize(
    "names",
    [
        ["20260301.ipynb", "20260302.ipynb", "2026-03-0001.ipynb", "2026-03-0002.ipynb"],
        ["student_1.ipynb", "student_2.pdf", "student_3.ipynb"],
        ["ann_lee/a.ipynb", "ann_kim/a.pdf", "bo_li/a.ipynb"],
        [f"{student}/lab{n}.ipynb" for student in ("s1", "s2") for n in (1, 2, 3)],
        [f"{s}/{name}" for s in ("s1", "s2") for name in (f"{s}_a.ipynb", f"{s}_b.ipynb")],
        ["s1/mine.ipynb", "s1/heights_1.zip", "s2/work.ipynb", "s2/heights_2.zip"],
        ["s1/heights.ipynb", "s1/draft.ipynb", "s2/heights.ipynb", "s2/old.ipynb"],
    ],
)
def test_ordinary_classes_raise_no_doubt(read_zip, names):
    owners = {name.split("/")[0].split(".")[0] for name in names}
    assert set(read_zip(dict.fromkeys([*names, "index.html"], WORKED))[1]) == owners


@pytest.mark.parametrize(
    ("ids", "alike"),
    [
        ("ann ann_final bo", "ann ann_final"),
        ("ann_1 ann_2 bo_1", "ann_1 ann_2"),
        ("student_1 student_2 student_3", ""),
        ("s1 s10 s002 s003 ann anna", ""),
    ],
)
def test_ids_that_are_alike_are_named_but_stop_nothing(read_zip, ids, alike):
    download, students, _ = read_zip({f"{each}.ipynb": WORKED for each in ids.split()})
    assert (set(students), named_alike(download)) == (set(ids.split()), alike.split())
