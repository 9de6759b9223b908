"""The log as the one record: old copies of the sheet, conflicts, and writes that fail."""

import errno
import os
import subprocess

import pytest

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marking.live import handle
from pipegrade.marks import sheet_file
from pipegrade.reports.update import write_reports
from tests.marking.helpers import Window
from tests.marks.helpers import add_row, handed_in, remember, totals
from tests.reports.helpers import enter, feedback, make_class, read_rows, result, save_rows, store


@pytest.fixture
def window(out):
    """Three late students with 8 autograded points, and no penalty yet."""
    handed_in(out, *(Student(id=each, late=True) for each in "abc"))
    return Window(out)


class Spreadsheet:
    """It keeps the rows that it opened, whatever becomes of the file."""

    def __init__(self, out):
        self.out, self.content = out, (out / "marks.csv").read_bytes()

    def save(self, *row, **cells):
        (self.out / "marks.csv").write_bytes(self.content)
        if row:
            enter(self.out, *row, **cells)
        self.content = (self.out / "marks.csv").read_bytes()
        return totals(self.out)


def disk_is_full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_old_copy_undoes_nothing(out, window):
    one, two = Spreadsheet(out), Spreadsheet(out)
    window.enter("a", "q1", value="2")
    one.save("a", "why", mark="1")
    one.save("b", "why", mark="2")
    assert two.save("c", "why", mark="0") == {"a": "pending", "b": "pending", "c": "8"}
    save_rows(out / "marks.csv", [row | {"changed": ""} for row in read_rows(out / "marks.csv")])
    assert totals(out) == two.save() == {"a": "7", "b": "10", "c": "8"}
    assert write_reports(out).attention == {}


@pytest.mark.parametrize("saved_before", [False, True])
def test_another_copys_equal_mark_is_in_conflict_with_what_the_page_gave_since(
    out, window, saved_before
):
    one, two = Spreadsheet(out), Spreadsheet(out)
    one.save("a", "why", mark="1.5")
    one.save("b", "why", mark="1")
    if saved_before:
        two.save("c", "why", mark="0")
    window.look()
    window.enter("a", "why", value="0.5")
    assert one.save()["a"] == "8.5"
    assert two.save("a", "why", mark="1.5")["a"] == "pending"
    window.look()
    window.enter("a", "why", value="0.5")
    assert two.save()["a"] == one.save()["a"] == "8.5"


def test_a_second_copy_that_repeats_all_of_the_first_loses_no_entry(out, window):
    one, two = Spreadsheet(out), Spreadsheet(out)
    one.save("a", "why", mark="1")
    two.save("a", "why", mark="1")
    assert two.save("b", "why", mark="2") == {"a": "9", "b": "10", "c": "pending"}
    assert one.save("b", "why", mark="0") == {"a": "9", "b": "pending", "c": "pending"}


def test_a_save_that_lacks_an_entry_loses_none_that_is_in_conflict_with_it(out, window):
    one, two = Spreadsheet(out), Spreadsheet(out)
    window.enter("a", "why", value="2")
    one.save("a", "why", mark="1")
    window.look()
    window.enter("a", "why", value="0")
    window.undo()
    two.save("b", "why", mark="0")
    changed = read_rows(out / "marks.csv")[0]["changed"]
    assert "'1'" in changed and "'2'" in changed


@pytest.mark.parametrize(
    "points, before, direction, after",
    [
        (["2", "-0.5"], ["10", "pending", "pending"], {"changed": ""}, ["10", "8", "9.5"]),
        (["-1", "0.5"], ["pending"] * 3, {"changed": ""}, ["9", "10", "9.5"]),
        (["-0.5", "2"], ["pending", "10", "pending"], {"mark": "adds"}, ["8", "10", "9.5"]),
    ],
)
def test_points_that_depend_on_a_guessed_direction_wait(
    out, window, points, before, direction, after
):
    for name, mark in zip(["r1", "r2"], points, strict=True):
        add_row(out, student=name, question="why", mark=mark, **{"for": "rubric"})
    for student, items in zip("abc", ["r1", "r2", "r1 r2"], strict=True):
        enter(out, student, "why", rubric=items)
    assert list(totals(out).values()) == before
    enter(out, "rubric", "why", **direction)
    assert list(totals(out).values()) == after


def test_the_marks_that_another_copy_lacks_are_kept_with_one_button(out, window):
    one, two = Spreadsheet(out), Spreadsheet(out)
    one.save("a", "why", mark="1", comment="Half.")
    one.save("b", "why", mark="2")
    two.save("c", "why", mark="0")
    assert "Keep all 2 that" in window.look(tab="q-why")
    window.enter("a", "why", "keep-all", owners=[handle("a"), handle("b")])
    assert totals(out) == {"a": "9", "b": "10", "c": "8"}
    assert "Half." in feedback(out, "a")


def test_two_tas_who_delete_each_others_rows_have_no_conflict(out):
    handed_in(out, *(Student(id=each) for each in "abcd"))
    Window(out).enter("d", "q1", value="1")
    rows = read_rows(out / "marks.csv")
    for share in (rows[:2], rows[2:4]):
        save_rows(out / "marks.csv", [row | {"mark": "2"} for row in share])
        now = totals(out)
    assert now == {"a": "10", "b": "10", "c": "10", "d": "7"}


@pytest.mark.parametrize("question, mark", [("why", "2"), ("q1", "0"), ("total", "3")])
def test_an_entry_that_is_moved_to_the_right_row_waits_in_the_wrong_one(
    out, window, question, mark
):
    if question != "why":
        for student in "abc":
            window.enter(student, "why", value="1")
    sheet = Spreadsheet(out)
    sheet.save("a", question, mark=mark)
    (out / "marks.csv").write_bytes(sheet.content)
    enter(out, "a", question, mark="")
    sheet.content = (out / "marks.csv").read_bytes()
    now = sheet.save("b", question, mark=mark)
    assert now["a"] == "pending" != now["b"]
    Window(out).enter("a", question, value="1")
    assert sheet.save("c", "why", mark="0")["a"] != "pending"


def test_marks_that_are_moved_to_other_rows_wait_in_the_first(out):
    handed_in(out, *(Student(id=each) for each in "abcd"))
    first, second = Spreadsheet(out), Spreadsheet(out)
    for sheet, students in ((first, "ab"), (second, "cd")):
        (out / "marks.csv").write_bytes(sheet.content)
        for student, mark in zip(students, "12", strict=True):
            enter(out, student, "why", mark=mark)
        now = totals(out)
    assert now == {"a": "pending", "b": "pending", "c": "9", "d": "10"}


@pytest.mark.parametrize(
    "question, on_the_page, in_the_sheet, total",
    [
        ("why", {"value": "1"}, {"mark": "2"}, "8.1"),
        ("why", {"action": "add-item", "value": "1"}, {"mark": "2"}, "8.1"),
        ("why", {"action": "comment", "value": "One."}, {"comment": "Two."}, "7.2"),
        ("late", {"action": "switch", "value": "waived"}, {"mark": "2"}, "8"),
        ("total", {"value": "5"}, {"mark": "6"}, "5"),
    ],
)
def test_a_conflict_holds_the_grade_and_stays_settled(
    out, fill, window, question, on_the_page, in_the_sheet, total
):
    remember(out, late_penalty="10")
    window.look()
    window.enter("a", "why", value="0")
    sheet = Spreadsheet(out)
    window.enter("a", question, **on_the_page)
    assert sheet.save("a", question, **in_the_sheet)["a"] == "pending"
    run = fill("id,Lab\na,\n", "--partial")
    assert (run.filled, "in conflict" in run.said) == (b"id,Lab\na,\n", True)
    window.look()
    window.enter("a", question, "keep", rival=0, column=next(iter(in_the_sheet)))
    assert totals(out)["a"] == sheet.save("b", "why", mark="1")["a"] == total
    assert write_reports(out).attention == {}


@pytest.mark.parametrize("cells, total", [({"changed": ""}, "10"), ({"mark": "1.5"}, "9.5")])
def test_a_conflict_of_two_pages_is_settled_in_the_sheet(out, window, cells, total):
    other = Window(out)
    window.enter("a", "why", value="1")
    assert other.enter("a", "why", value="0", visit="typing on").json["conflict"]
    assert other.enter("a", "why", value="2", visit="typing on").json["conflict"]
    assert "'1' (page) or '2' (page)" in read_rows(out / "marks.csv")[0]["changed"]
    enter(out, "a", "why", **cells)
    assert totals(out)["a"] == total


def test_a_members_row_does_not_overrule_a_waiver_that_it_never_saw(out, window):
    remember(out, groups="student,group\na,Owls\nz,Owls\n", late_penalty="10")
    window.look()
    sheet = Spreadsheet(out)
    window.enter("a", "late", value="waived")
    sheet.save("z", "late", mark="2")
    assert [grade.student.id for grade in write_reports(out).grades if grade.is_held] == ["z"]


def test_a_confirmed_flag_does_not_come_back(out, window):
    window.enter("a", "why", value="1")
    store(out, result("a", answer="New."))
    write_reports(out)
    sheet = Spreadsheet(out)
    Window(out).enter("a", "why", "keep")
    sheet.save("b", "why", mark="1")
    assert write_reports(out).attention == {}


def test_two_new_rubric_items_stay_two(out, window):
    sheet = Spreadsheet(out)
    window.enter("a", "why", "add-item", value="1", comment="Half.")
    (out / "marks.csv").write_bytes(sheet.content)
    add_row(out, student="r1", question="why", mark="2", comment="All.", **{"for": "rubric"})
    enter(out, "b", "why", rubric="r1")
    sheet = Spreadsheet(out)
    assert sheet.save() == {"a": "9", "b": "10", "c": "pending"}
    assert sheet.save("c", "why", rubric="r1") == {"a": "9", "b": "10", "c": "10"}
    assert "All." not in feedback(out, "a") and "Half." not in feedback(out, "b")


@pytest.mark.parametrize("with_others", [False, True])
def test_a_mark_that_an_open_spreadsheet_takes_back_does_not_count_unseen(out, window, with_others):
    window.enter("a", "why", value="1")
    sheet = Spreadsheet(out)
    if with_others:
        sheet.save("b", "why", mark="1")
    sheet.save("a", "q1", mark="0")
    if with_others:
        sheet.save("c", "why", mark="1")
    assert sheet.save("a", "q1", mark="")["a"] == "pending"


def test_what_is_taken_out_of_a_current_sheet_stays_out(out, window):
    window.enter("a", "why", value="1")
    window.enter("a", "q1", value="2")
    enter(out, "a", "why", mark="")
    save_rows(out / "marks.csv", read_rows(out / "marks.csv")[:-1])
    assert write_reports(out).by_student["a"].so_far == 8


@pytest.mark.parametrize("loss", ["sheet", "log", "rows", "columns"])
def test_one_lost_part_loses_no_entry(out, window, loss):
    for student in "abc":
        window.enter(student, "why", "add-item", value="1", comment="Half.")
    window.enter("c", "q1", value="2")
    window.enter("c", "q1", "comment", value="Agreed.")
    rows = read_rows(out / "marks.csv")
    if loss in ("sheet", "log"):
        (out / {"sheet": "marks.csv", "log": "marks.log"}[loss]).unlink()
    elif loss == "rows":
        save_rows(out / "marks.csv", rows[:1])
    else:
        kept = ("student", "question", "mark", "for")
        save_rows(out / "marks.csv", [{name: row[name] for name in kept} for row in rows])
    assert totals(out) == totals(out) == {"a": "9", "b": "9", "c": "7"}
    assert "Agreed." in feedback(out, "c")


def test_an_entry_that_a_full_disk_refused_never_counts(out, window, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", disk_is_full)
        answer = window.enter("a", "why", value="1")
    assert (answer.status_code, "No space" in answer.json["message"]) == (503, True)
    window.enter("b", "why", value="2")
    assert totals(out) == {"a": "pending", "b": "10", "c": "pending"}


def test_an_entry_counts_though_the_sheet_cannot_be_written(out, window, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sheet_file, "write_atomically", disk_is_full)
        answer = window.enter("a", "why", value="1")
    assert (answer.status_code, "Every entry is saved" in answer.json["html"]) == (200, True)
    assert totals(out)["a"] == "9"


def test_half_a_step_is_dropped_but_damage_is_named(out, window):
    window.enter("a", "why", value="1")
    log = out / "marks.log"
    log.write_bytes(log.read_bytes() + b'\n{"source": "page", "entr')
    Window(out).enter("b", "why", value="2")
    assert totals(out) == {"a": "9", "b": "10", "c": "pending"}
    log.write_bytes(log.read_bytes().replace(b'"page"', b'"pa', 1))
    with pytest.raises(UserError, match=r"marks\.log, line 3 is damaged"):
        write_reports(out)


def test_a_comment_outlasts_a_code_page_that_lacks_its_letters(out, window):
    window.enter("a", "why", "comment", value="Dobře.")
    sheet = out / "marks.csv"
    sheet.write_bytes(sheet.read_text("utf-8-sig").encode("ascii", "replace"))
    write_reports(out)
    assert "Dobře." in feedback(out, "a")


@pytest.mark.slow
@pytest.mark.parametrize("language", ["1033", "1031"], ids=["English", "German"])
def test_a_sheet_that_libreoffice_has_saved_means_the_same(tmp_path, out, language):
    ids = ["007", "7", "1e5", "1234567890123456", "1234567890123457", "-a", "Žofie"]
    students = [Student(id=each, late=True, digest=f"{at}") for at, each in enumerate(ids)]
    make_class(out, [result(each, answer="=1+1;\n2") for each in ids], students)
    pair = "student,group\n007,1-2\n1e5,1-2\n"
    remember(out, groups=pair, due="2026-03-01 23:59 UTC", late_penalty="10")
    window = Window(out)
    comments = ["1/2", "TRUE", "50%", "007", '=A1; "x"\n- Dobře', "1.50", "3 May"]
    window.enter("7", "why", "add-item", value="-0.25", comment="-1 for this")
    for student, comment in zip(ids, comments, strict=True):
        window.enter(student, "q1", value="1.5")
        window.enter(student, "why", "comment", value=comment)
    window.enter("-a", "extension", value="2026-03-04")
    window.enter("Žofie", "late", value="waived")
    window.enter("007", "submission", scope="alone", value="007")
    window.enter("1e5", "submission", scope="alone", value="1e5")
    before, log = totals(out), (out / "marks.log").read_bytes()

    # The options say: commas, double quotes, UTF-8, this language, and recognize dates too.
    options = f"44,34,76,1,,{language},false,true"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    converting = ["--convert-to", f"csv:Text - txt - csv (StarCalc):{options}"]
    command = ["soffice", profile, "--headless", f"--infilter=CSV:{options}", *converting]
    subprocess.run([*command, "--outdir", tmp_path, out / "marks.csv"], check=True)
    assert "007" not in [row["student"] for row in read_rows(tmp_path / "marks.csv")]
    (tmp_path / "marks.csv").replace(out / "marks.csv")
    assert (totals(out), (out / "marks.log").read_bytes()) == (before, log)
