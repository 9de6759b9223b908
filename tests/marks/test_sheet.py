import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marks import class_marks
from pipegrade.marks.table import parse_table
from pipegrade.reports.update import write_reports
from tests.marking.helpers import Window
from tests.marks.helpers import totals
from tests.reports.helpers import (
    enter,
    feedback,
    grades,
    make_class,
    read_rows,
    result,
    save_rows,
    scoreless,
    store,
)


@pytest.fixture
def sheet(out):
    write_reports(make_class(out, [result("a", q1=1), result("b"), scoreless("u")]))
    return out / "marks.csv"


def test_unmarked_is_pending_and_a_mark_reaches_total_and_feedback(out, sheet):
    verdict = (out / "students/a/result.json").read_bytes()
    assert totals(out) == {"a": "pending", "b": "pending", "u": ""}
    enter(out, "a", "why", mark="0", comment="Say what `fit` saw.")
    assert totals(out) == {"a": "5", "b": "pending", "u": ""}
    assert "Say what <code>fit</code> saw." in feedback(out, "a")
    assert write_reports(out).pending == 1
    assert (out / "students/a/result.json").read_bytes() == verdict


def test_overrides_of_a_question_and_of_the_total(out, sheet):
    enter(out, "a", "why", mark="2")
    enter(out, "A", "Q1", mark="3")
    enter(out, "b", "total", mark="6")
    enter(out, "u", "total", mark="4.5")
    assert totals(out) == {"a": "9", "b": "6", "u": "4.5"}
    assert grades(out)["a"]["score"] == "5"
    assert "The autograder gave 1." in feedback(out, "a")
    summary = write_reports(out)
    assert (summary.attention, summary.pending) == ({}, 0)


@pytest.mark.parametrize(
    "questions, overridden, still_open",
    [
        ({"A.": ["q1"]}, ["q1"], []),
        ({"A.": ["q1"]}, ["q2", "why"], ["A."]),
        ({"A.": ["q1"], "B.": ["q2"], "Two notebooks.": []}, ["q1"], ["B.", "Two notebooks."]),
        ({"A.": ["q1", "q2"]}, ["q1"], ["A."]),
        ({"A.": ["q1", "q2"]}, ["q1", "q2"], []),
    ],
)
def test_an_override_settles_the_reasons_that_are_about_its_question(
    out, sheet, questions, overridden, still_open
):
    store(out, result("b", status="review", reasons=list(questions), reason_questions=questions))
    write_reports(out)
    for question in overridden:
        enter(out, "b", question, mark="1")
    assert write_reports(out).attention.get("b", []) == still_open
    enter(out, "b", overridden[0], mark="")
    assert write_reports(out).attention["b"] == list(questions)


def test_an_override_waits_after_a_resubmission_with_the_same_score(out):
    def hand_in(digest):
        make_class(out, [result("b")], [Student(id="b", digest=digest)])
        return totals(out)["b"]

    hand_in("abc")
    enter(out, "b", "why", mark="2")
    enter(out, "b", "q1", mark="1")
    assert (hand_in("abc"), hand_in("def")) == ("7", "pending")
    enter(out, "b", "q1", mark="", changed="")
    assert hand_in("def") == "10"


def test_an_overridden_total_leaves_nothing_pending(out, sheet):
    enter(out, "b", "total", mark="6")
    write_reports(out)
    assert [grades(out)["b"][column] for column in ("why", "total")] == ["", "6"]


def test_ok_does_not_settle_a_submission_without_a_score(out, sheet):
    enter(out, "u", "total", mark="ok")
    assert "Enter a total" in write_reports(out).warnings[0]
    assert list(write_reports(out).attention) == ["u"]


def test_ids_that_differ_only_in_spacing_keep_their_own_marks(out):
    """Intake keeps such ids apart, but the first release didn't."""
    write_reports(make_class(out, [result("Ann Lee"), result("Ann  Lee")]))
    enter(out, "Ann Lee", "why", mark="1")
    enter(out, "Ann  Lee", "why", mark="2")
    assert totals(out) == totals(out) == {"Ann Lee": "9", "Ann  Lee": "10"}


def test_a_new_file_with_the_same_score_reopens_a_review(out):
    def hand_in(digest):
        review = result("b", status="review", reasons=["Two notebooks."])
        return write_reports(make_class(out, [review], [Student(id="b", digest=digest)])).attention

    hand_in("")
    enter(out, "b", "total", mark="ok")
    assert not hand_in("abc")
    assert "emptying its `changed` cell" in hand_in("def")["b"][0]


def test_an_unreadable_submission_has_a_total_once_every_question_is_marked(out, sheet):
    enter(out, "u", "q1", mark="1")
    enter(out, "u", "why", mark="1")
    assert totals(out)["u"] == ""
    enter(out, "u", "q2", mark="1")
    assert totals(out)["u"] == "3"


@pytest.mark.parametrize(
    "change", [{"q1": 3}, {"file": "other.ipynb"}, {"reasons": ["Two notebooks.", "Out of time."]}]
)
def test_ok_settles_a_review_until_more_than_its_wording_changes(out, sheet, change):
    store(out, result("b", status="review", reasons=["Two notebooks."]))
    assert "b" in write_reports(out).attention
    enter(out, "b", "total", mark="OK")
    assert "b" not in write_reports(out).attention
    store(out, result("b", status="review", reasons=["There are two notebooks."]))
    assert "b" not in write_reports(out).attention
    store(out, result("b", **{"status": "review", "reasons": ["Two notebooks."], **change}))
    assert "b" in write_reports(out).attention


@pytest.mark.parametrize("question, change", [("why", {"answer": "New."}), ("q1", {"q1": 2})])
def test_a_mark_for_changed_work_is_flagged_until_confirmed(out, sheet, question, change):
    enter(out, "a", question, mark="2")
    assert "a" not in write_reports(out).attention
    store(out, result("a", **{"q1": 1, **change}))
    for _ in range(2):
        assert question in write_reports(out).attention["a"][0]
        assert grades(out)["a"][question] == "2"
    enter(out, "a", question, changed="")
    assert "a" not in write_reports(out).attention


@pytest.mark.parametrize("lost", [{}, {"ref": ""}])
def test_a_mark_saved_from_an_old_copy_of_the_sheet_is_flagged(out, sheet, lost):
    old = sheet.read_bytes()
    store(out, result("a", answer="New."))
    write_reports(out)
    sheet.write_bytes(old)
    enter(out, "a", "why", mark="1", **lost)
    assert "a" in write_reports(out).attention


def test_a_passing_grader_error_flags_no_mark(out, sheet):
    enter(out, "b", "why", mark="1")
    store(out, scoreless("b", "grader-error"))
    assert totals(out)["b"] == ""
    store(out, result("b"))
    assert "b" not in write_reports(out).attention
    assert grades(out)["b"]["total"] == "9"


def test_entries_and_columns_outlast_their_student(out, sheet):
    enter(out, "a", "why", mark="1", marker="TA 1")
    make_class(out, [result("b"), result("学生")])
    assert "line 2 is kept but not used" in write_reports(out).warnings[0]
    rows = read_rows(sheet)
    assert (rows[0]["mark"], rows[0]["marker"], rows[-1]["student"]) == ("1", "TA 1", "学生")
    make_class(out, [result("a")])
    assert totals(out) == {"a": "9"}


def test_ids_that_excel_rewrote_keep_their_marks(out):
    rewritten = {
        "007": "7",
        "7": "7",
        "1234567890123456": "1.23457E+15",
        "1234567890123457": "1234567890123450",
        "1e5": "100000",
        "mar1": "1-Mar",
    }
    write_reports(make_class(out, [result(student) for student in rewritten]))
    rows = read_rows(out / "marks.csv")
    for at, row in enumerate(rows):
        row.update(student=rewritten[row["student"]], mark=at / 4)
    save_rows(out / "marks.csv", rows[::-1])
    assert totals(out) == {student: f"{8 + at / 4:g}" for at, student in enumerate(rewritten)}
    enter(out, "7", "q1", mark="1")
    with pytest.raises(UserError, match="line 8: '7' may be student 007 or 7"):
        write_reports(out)


def test_a_copied_row_belongs_to_the_id_typed_over_it(out, sheet):
    rows = read_rows(sheet)
    copy = rows[0] | {"question": "total", "mark": "3"}
    save_rows(sheet, [*rows, copy | {"student": "b"}, copy | {"student": "typo"}])
    summary = write_reports(out)
    assert totals(out) == {"a": "pending", "b": "3", "u": ""}
    assert list(summary.attention) == ["u"]
    assert "'typo'" in summary.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_the_sheet_as_people_save_it(out, sheet, encoding, delimiter):
    comment = "Très bien; déjà vu, “naïve”"
    enter(out, "a", "why", mark="1,5", comment=comment)
    rows = [{key.upper(): row[key] for key in reversed(row)} for row in read_rows(sheet)]
    save_rows(sheet, rows, "utf-8", delimiter=delimiter)
    saved = f"Marks\r\n\r\n{sheet.read_bytes().decode()}\r\n".encode(encoding)
    sheet.write_bytes(saved)
    assert totals(out)["a"] == "6.5"
    assert sheet.read_bytes().startswith("Marks\r\n\r\n".encode(encoding))
    assert f"{delimiter}MARK{delimiter}" in sheet.read_bytes().decode(encoding)
    make_class(out, [result("a", q1=1), result("c", answer="λ")])
    assert totals(out) == totals(out) == {"a": "6.5", "c": "pending"}
    assert comment in feedback(out, "a")


@pytest.mark.parametrize(
    "comment, encoding",
    [
        ("Don’t forget", "cp1252"),
        ("très", "cp1252"),
        ("Хороший ответ, но коротко", "cp1251"),
        ("Dobře, ale vysvětli proč", "cp1250"),
    ],
)
def test_a_short_comment_in_a_code_page(out, sheet, comment, encoding):
    enter(out, "a", "why", mark="1", comment=comment)
    save_rows(sheet, read_rows(sheet), encoding)
    write_reports(out)
    assert comment in feedback(out, "a")


@pytest.mark.parametrize(
    "added, message",
    [
        ("a,,q1,,,good", "line 5: the mark 'good'"),
        ("a,,q1,,,40", "line 5: the mark '40' for a, q1 is not a number from 0 to 4"),
        ("a,,q1,,,-1", "'-1'"),
        ("a,,q1,,,nan", "'nan'"),
        ("a,,q1,,,01-May", "'01-May'"),
        ("a,,q1,,,1,5", "line 5: '1,5' may be one mark"),
        ("a,,q1,,,1\r\na,,q1,,,2", "line 6: a gets '2' for q1, but '1' on line 5"),
    ],
)
def test_a_sheet_that_cannot_be_read_is_named_and_untouched(out, sheet, added, message):
    saved = sheet.read_bytes() + added.encode()
    sheet.write_bytes(saved)
    make_class(out, [result("a"), result("new")])
    with pytest.raises(UserError, match=message):
        write_reports(out)
    assert sheet.read_bytes() == saved


def test_a_sheet_of_the_tas_own_is_completed(out, sheet):
    sheet.write_text("Student,Question,Mark\nb,why,1")
    assert totals(out)["b"] == "9"
    assert [row["Student"] for row in read_rows(sheet)] == ["b", "a", "u"]
    sheet.write_text("student,question,points\nb,why,1")
    with pytest.raises(UserError, match="one column named 'mark'"):
        write_reports(out)


@pytest.mark.parametrize("by_page", [False, True])
def test_what_is_entered_during_a_run_is_not_overwritten(out, sheet, monkeypatch, by_page):
    def enter_once(*arguments):
        monkeypatch.undo()
        if by_page:
            Window(out).enter("a", "why", value="2")
        else:
            enter(out, "a", "why", mark="2")
        class_marks.keep_up(*arguments)

    monkeypatch.setattr(class_marks, "keep_up", enter_once)
    make_class(out, [result("a", q1=1), result("new")])
    assert write_reports(out).by_student["a"].total == 7
    assert read_rows(sheet)[0]["mark"] == "2"


def test_rewriting_the_sheet_keeps_its_mode_and_owner(out, sheet):
    owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(sheet, *owner)
    sheet.chmod(0o664)
    write_reports(make_class(out, [result("new")]))
    assert read_rows(sheet)[-1]["student"] == "new"
    status = sheet.stat()
    assert (status.st_mode & 0o777, status.st_uid, status.st_gid) == (0o664, *owner)


def test_marks_saved_as_a_workbook_are_noticed(out, sheet):
    os.utime(sheet, (1, 1))
    (out / "marks.xlsx").touch()
    assert write_reports(out).warnings == ["marks.xlsx is not read. Save it as marks.csv."]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.text('a,;\t"\r\n é').map(str.encode) | st.binary())
def test_any_table_is_written_back_as_it_was_read(data):
    try:
        table = parse_table("table.csv", data, len)
    except UserError as refusal:
        assert "table.csv" in str(refusal)
    else:
        assert table.to_bytes() == data
