"""What Moodle's grading worksheet says of due dates, drafts and the files that a time is about."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from pipegrade.intake.student import Student
from pipegrade.marks.table import parse_table
from pipegrade.marks.worksheet import read_worksheet

ENGLISH = (
    "Identifier,Full name,Email address,Status,Allow submissions from,Due date,Cut-off date,"
    "Grade,Maximum grade,Last modified (submission),Last modified (grade),Feedback comments\n"
    'Participant 1,A,a@example.org,"{}",,"{}",,,11.00,"{}",-,"Seen: 1 June 2026, 10:00"\n'
)
GERMAN = (
    "ID,Name,E-Mail,Stand,Abgabebeginn,Fällig,Letzte Abgabe,Bewertung,Bestwertung,Geändert,Note\n"
    'Teilnehmer/in1,A,a@example.org,"{}","1. März 2026, 08:00","{}",,,11,"{}",-\n'
)
FIRST, SECOND = (Student(id="1", lms_id="1", name="A", digest=digest) for digest in "ab")


def march(day):
    return datetime(2026, 3, day, tzinfo=UTC).timestamp()


def read(sheet=ENGLISH, status="Submitted", due="", day=18, student=FIRST, earlier=(), saved_on=31):
    content = sheet.format(status, due, f"{day} March 2026, 9:15").encode()
    table = parse_table(Path("w.csv"), content, len)
    return read_worksheet(table, 7, [student], list(earlier), march(saved_on))


@pytest.mark.parametrize(
    ("sheet", "status", "due", "day"),
    [
        (ENGLISH, "Submitted for grading", "Friday, 20 March 2026, 11:59 PM", 20),
        (ENGLISH, "Submitted - Extension granted until: Friday, 20 March 2026, 11:59 PM", "", 20),
        (
            ENGLISH,
            "Submitted - 1 day late - Graded - Extension granted until: 17 March 2026, 11:59 PM",
            "20 March 2026, 11:59 PM",
            17,
        ),
        (GERMAN, "Zur Bewertung abgegeben", "Freitag, 20. März 2026, 23:59", 20),
        (GERMAN, "Abgegeben - Verlängert bis: Freitag, 20. März 2026, 23:59", "-", 20),
    ],
)
def test_an_extension_outranks_the_students_own_due_date(sheet, status, due, day):
    [row] = read(sheet, status, due)
    assert (row.name, row.is_draft) == ("A", False)
    assert (row.submitted_at, row.due_at) == ("2026-03-18T09:15:00", f"2026-03-{day}T23:59:00")


def test_an_extension_that_cannot_be_read_is_kept_as_text():
    assert "Never" in read(status="Submitted - Extended: 20 Never 2026, 23:59")[0].due_at
    assert read()[0].due_at == ""


@pytest.mark.parametrize(
    ("sheet", "status"),
    [
        (ENGLISH, "Draft (not submitted) - Overdue: 2 days"),
        (GERMAN, "Entwurf (nicht abgegeben)"),
    ],
)
def test_a_draft_is_known_in_any_language(sheet, status):
    assert read(sheet, status)[0].is_draft


def test_a_resubmission_gets_no_time_from_the_worksheet_of_the_first():
    rows = read(day=14)
    assert (rows[0].describes(FIRST), rows[0].describes(SECOND)) == (True, False)
    rows = read(day=14, student=SECOND, earlier=rows)
    assert not rows[0].describes(SECOND)
    rows = read(day=18, student=SECOND, earlier=rows)
    assert rows[0].describes(SECOND)
    assert read(day=14, student=SECOND, earlier=rows) == rows


def test_a_worksheet_that_is_ahead_of_the_download_waits_for_it():
    rows = read(day=18, earlier=read(day=18, earlier=read(day=14)))
    assert not rows[0].describes(FIRST)
    assert rows[0].comes_after(FIRST)
    rows = read(day=18, student=SECOND, earlier=rows)
    assert rows[0].describes(SECOND)
    assert not rows[0].comes_after(SECOND)


def downloaded(student, day):
    return student.model_copy(update={"downloaded_at": march(day)})


@pytest.mark.parametrize("first_day", [None, 12])
def test_a_worksheet_from_before_the_download_gives_no_time(first_day):
    rows = read(day=first_day) if first_day else []
    student = downloaded(SECOND, 20)
    rows = read(day=14, student=student, earlier=rows, saved_on=15)
    assert not (rows[0].describes(student) and rows[0].submitted_at)
    rows = read(day=14, student=student, earlier=rows, saved_on=20)
    assert rows[0].describes(student) and rows[0].submitted_at


def test_a_time_after_the_download_is_that_of_another_upload():
    early, late = downloaded(FIRST, 15), downloaded(FIRST, 20)
    rows = read(day=18, student=early, earlier=read(day=18, student=early))
    assert rows[0].comes_after(early)
    assert read(day=18, student=late, earlier=rows)[0].describes(late)


@pytest.mark.parametrize(
    ("file_days", "days", "believed"),
    [
        ([20, 20, 20], [12, 13, 14], "123"),
        ([20, 20, 20], [12, 13, None], ""),
        ([12, 13, 14], [12, 13, 14], "123"),
        ([12, 13, 17], [12, 13, 14], "12"),
        ([20, 20, 25], [12, 13, 14], "123"),
    ],
    ids=["by download", "one is lacking", "by upload", "one came later", "one was edited"],
)
def test_the_rows_show_the_age_of_a_worksheet_that_was_saved_again(file_days, days, believed):
    lines, students = ["Identifier,Full name,Status,Grade,Last modified (submission)"], []
    for number, file_day, day in zip("123", file_days, days, strict=True):
        time = f"{day} March 2026 0:00" if day else "-"
        lines.append(f"Participant {number},N{number},Submitted,,{time}")
        student = Student(id=number, lms_id=number, digest="a", file_time=march(file_day))
        students.append(downloaded(student, 20))
    table = parse_table(Path("w.csv"), "\n".join(lines).encode(), len)
    rows = read_worksheet(table, 3, students, [], march(31))
    assert "".join(row.student for row in rows if row.submitted_at) == believed
