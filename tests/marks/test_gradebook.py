import subprocess
import sys
import unicodedata

import pytest

from pipegrade.intake.student import Student
from pipegrade.marks.folder import locked
from pipegrade.reports.update import write_reports
from tests.marks.helpers import handed_in
from tests.reports.helpers import enter, feedback, make_class, read_rows, result, scoreless, store

CANVAS = (
    "Student,ID,SIS User ID,Section,Lab (55),Lab 2 (56),Current Score\n"
    "    Points Possible,,,,{points},5.00,(read only)\n"
    '"Á, Student",101,102,A,{a},1.50,30.00\n'
    '"B, Student",102,101,A,{b},,\n'
    '"C, Student",103,00103,A,,2.00,40.00\n'
)
FILLED = (
    "Student,ID,SIS User ID,Section,Lab (55)\n"
    "    Points Possible,,,,{points}\n"
    '"Á, Student",101,102,A,{a}\n'
    '"B, Student",102,101,A,{b}\n'
)
BRIGHTSPACE = (
    "OrgDefinedId,Username,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:20 Weight:5>,"
    "End-of-Line Indicator\r\n#12,#s1,Á,Student,{},#\r\n#11,#s2,B,Student,{},#\r\n"
)
NAMESAKES = "#13,#s3,C,Student,,#\r\n#14,#s4,C,Student,,#\r\n"


def marked_class(out, *ids, system="folder", **fields):
    """The first student has 7.5 of 10, and the others 10."""
    students = [
        Student(id=each, lms_id=each, **{key: values[at] for key, values in fields.items()})
        for at, each in enumerate(ids)
    ]
    make_class(
        out, [result(each, q1=4 if at else 2) for at, each in enumerate(ids)], students, system
    )
    write_reports(out)
    for at, each in enumerate(ids):
        enter(out, each, "why", mark="2" if at else "1.5")


def test_canvas_is_matched_by_its_own_id_and_other_grades_are_left_out(out, fill):
    marked_class(out, "101", "102", system="canvas")
    run = fill(CANVAS.format(points="10.00", a="", b="3.00"))
    assert run.filled.decode() == FILLED.format(points="10.00", a="7.5", b="10")
    assert run.code == 0
    assert "no submission (1)\n  line 5: C, Student, 103" in run.said
    assert "102: 3.00 became 10" in run.said
    assert "7.5 <span" in feedback(out, "101")


def test_canvas_would_take_a_late_penalty_again(out, fill):
    marked_class(out, "101", "102", system="canvas", late=[True, False])
    export = CANVAS.format(points="10.00", a="", b="")
    assert "deduct again" not in fill(export).said
    said = fill(export, "--late-penalty", "10").said
    assert "deduct again" in said
    assert "101: 10% of 7.5 points, once" in said and "To take more, enter the days late" in said


@pytest.mark.parametrize(
    "export, filled",
    [
        (
            "Name,Username,Availability,Total [Total Pts: up to 15 Score] |1,"
            "Lab [Total Pts: 10 Score] |2,Quiz [Total Pts: 5 Score] |3\nA,s1,Yes,4,,4\n",
            "Name,Username,Availability,Lab [Total Pts: 10 Score] |2\nA,s1,Yes,7.5\n",
        ),
        (
            "Username,Email,Note Text Grade <Text>,Lab Points Grade,Talk Grade Symbol,"
            "Quiz Points Grade <Numeric MaxPoints:5>,Adjusted Final Grade Numerator,"
            "End-of-Line Indicator\n#s1,a@example.org,Ill,,Good,4,4,#\n",
            "Username,Email,Lab Points Grade,End-of-Line Indicator\n#s1,a@example.org,7.5,#\n",
        ),
        (
            "Username,Quiz (1),Quiz Points Grade,Lab\ns1,3,4,\n",
            "Username,Quiz (1),Quiz Points Grade,Lab\ns1,3,4,7.5\n",
        ),
    ],
    ids=["Blackboard", "Brightspace", "own sheet"],
)
def test_an_old_export_cannot_undo_other_assignments_grades(out, fill, export, filled):
    marked_class(out, "s1")
    assert fill(export).filled.decode() == filled


@pytest.mark.parametrize(
    "head, row",
    [
        ("Student,ID,Section,Lab (55)\n,,,Manual Posting\nPoints Possible,,,10\n", "N,{},A,{}\n"),
        ("Username,Lab [Total Pts: 10 Score] |2\n", "{},{}\n"),
        ("Username,Lab Points Grade,End-of-Line Indicator\n", "#{},{},#\n"),
    ],
    ids=["Canvas", "Blackboard", "Brightspace"],
)
def test_an_old_export_has_no_row_for_a_held_missing_or_excused_student(out, fill, head, row):
    marked_class(out, "1", "2", "3")
    enter(out, "2", "why", mark="")
    cells = [("1", "4"), ("2", "4"), ("3", "EX"), ("4", "")]
    run = fill(head + "".join(row.format(*each) for each in cells))
    assert run.filled.decode() == head + row.format("1", "7.5")


def test_an_old_worksheet_has_an_empty_cell_for_a_held_or_missing_student(out, fill):
    marked_class(out, "1", "2", system="moodle")
    enter(out, "2", "why", mark="")
    sheet = "Identifier,Lab\nParticipant 1,{}\nParticipant 2,{}\nParticipant 3,{}\n"
    assert fill(sheet.format(4, 4, 4)).filled.decode() == sheet.format(7.5, "", "")


def test_brightspace_is_matched_by_whole_names_and_never_by_the_downloads_numbers(out, fill):
    names = ["Student Á", "B, Student", "Student C"]
    marked_class(out, "11", "12", "13", system="brightspace", name=names)
    run = fill(BRIGHTSPACE.format("", "") + NAMESAKES, "--scale")
    assert run.filled.decode() == BRIGHTSPACE.format("15", "20")
    assert "13 Student C: lines 4 and 5 all fit" in run.said


@pytest.mark.parametrize("ids", [("s1", "s2"), ("12", "11")])
def test_brightspaces_ids_have_a_mark_before_them(out, fill, ids):
    marked_class(out, *ids)
    run = fill(BRIGHTSPACE.format("", ""), "--scale-to", "10")
    assert run.filled.decode() == BRIGHTSPACE.format("7.5", "10")


def test_scaling_is_asked_for_and_rounds_half_up(out, fill):
    marked_class(out, "101", "102", system="canvas")
    export = CANVAS.format(points="1.50", a="", b="")
    refused = fill(export)
    assert (refused.code, refused.filled) == (2, None)
    assert "out of 1.5 points, and the lab out of 10" in refused.said
    assert fill(export, "--scale").filled.decode() == FILLED.format(
        points="1.50", a="1.13", b="1.5"
    )
    assert b",A,75\n" in fill(export, "--scale-to", "100").filled


def test_canvass_row_of_points_is_known_under_another_label(out, fill):
    marked_class(out, "101", system="canvas")
    export = CANVAS.format(points="100", a="", b="").replace("Points Possible", "Puntos posibles")
    assert "out of 100 points, and the lab out of 10" in fill(export).said


@pytest.mark.parametrize("points", ["", "0.00", '"1,000"'])
def test_scaling_needs_plain_points(out, fill, points):
    marked_class(out, "101", system="canvas")
    run = fill(CANVAS.format(points=points, a="", b=""), "--scale")
    assert (run.code, run.filled) == (2, None)
    assert "--scale-to" in run.said


@pytest.mark.parametrize("prefix", ["Participant ", "Teilnehmer/in", "参加者"])
def test_moodle_in_any_language(out, fill, prefix):
    marked_class(
        out, "7", "8", "9", system="moodle", name=["Student Á", "Team-Student B", "Team 9"]
    )
    sheet = (
        "Kennung;Name;ID;Bewertung;Bestwertung\r\n"
        f"{prefix}7;Student Á;8;{{}};5,00\r\n"
        f"{prefix}8;Student B;7;{{}};5,00\r\n"
        f"{prefix}9;Student C;9;;5,00\r\n"
    )
    run = fill(sheet.format("", ""), "--scale", column="Bewertung")
    assert run.filled.decode() == sheet.format("3,75", "5")
    assert "9 Team 9: line 4 has this number, but another name" in run.said
    assert "ignoremodified" in run.said and "before the feedback" in run.said


def test_a_moodle_number_is_never_taken_for_another_id(out, fill):
    marked_class(out, "7", system="moodle")
    run = fill("login,ID number,Lab\ns007,7,\n")
    assert (run.code, run.filled) == (2, None)
    assert "grading worksheet" in run.said


def test_blackboard_keeps_its_header_quotes_and_encoding(out, fill):
    marked_class(out, "s001", system="blackboard")
    sheet = '\ufeff"Name"\t"Username"\t"Lab [Total Pts: 100 Score] |1234"\r\n"Á"\t"S001"\t"{}"\r\n'
    run = fill(sheet.format("Needs Grading").encode("utf-16-le"), "--scale")
    assert run.filled == sheet.format("75").encode("utf-16-le")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "sheet, grade",
    [
        ("Name,Login,Übung\nStudent Á,é01,{}\n", "7.5"),
        ("Name;Login;Übung\r\nÁ, Student;é01;{}\r\n", "7,5"),
        ("Name;Login;Übung;Quiz\rA;é01;{};1.25", "7.5"),
        ('Login,Übung,Quiz\né01,{},"1,25"\n', '"7,5"'),
        ("Übung für März,,\n\nLOGIN ,NAME,ÜBUNG\n,,\n É01 ,Schüler,{}\n\n,,\n", "7.5"),
        ('sep=;\nLogin;Note;Übung\né01;"two\nlines; ""quoted""";{}\n', "7,5"),
    ],
)
def test_files_as_people_save_them(out, fill, encoding, sheet, grade):
    marked_class(out, unicodedata.normalize("NFD", "é01"))
    run = fill(sheet.format("").encode(encoding), column="Übung")
    assert run.filled == sheet.format(grade).encode(encoding)


def test_a_plain_sheet_matches_by_id_or_mail_and_never_by_name(out, fill):
    mails, names = ["", "B@example.org", ""], ["", "", "Student C"]
    marked_class(out, "007", "x", "y", email=mails, name=names)
    sheet = "Name,Student ID,E-mail,Lab\nA,7,,{}\nB,,b@example.org,{}\nStudent C,9,,\n"
    run = fill(sheet.format("", ""))
    assert run.filled.decode() == sheet.format("7.5", "10")
    assert "y Student C: no row has this id" in run.said
    assert run.code == 1


@pytest.mark.parametrize("second", ["ann_final", "Ann 2", "ann2", "new-ann"])
def test_a_submission_without_a_row_holds_the_student_whom_it_is_named_after(out, fill, second):
    marked_class(out, "ann", second, "an")
    run = fill("id,Lab\nann,\nan,\n", "--partial")
    assert (run.code, run.filled) == (1, b"id,Lab\nann,\nan,10\n")
    assert f"delete students/{second} in the results" in run.said
    assert fill(f"id,Lab\nann,\n{second},\n").filled.decode() == f"id,Lab\nann,7.5\n{second},10\n"


def test_ids_that_lost_their_zeros_are_not_guessed(out, fill):
    marked_class(out, "007", "7")
    assert fill("id,Lab\n7,\n007,\n").filled == b"id,Lab\n7,10\n007,7.5\n"
    for sheet, ambiguity in [
        ("id,Lab\n7,\n7,\n", "lines 2 and 3"),
        ("id,Lab\n7,\n", "another student"),
    ]:
        run = fill(sheet)
        assert run.filled.decode() == sheet
        assert ambiguity in run.said


def test_a_number_shared_by_chance_with_another_column_fills_nothing(out, fill):
    marked_class(out, "1", "2", "3")
    run = fill("ID,SIS User ID,Lab\n3,9,\n50,1,\n51,2,\n")
    assert run.filled == b"ID,SIS User ID,Lab\n3,9,\n50,1,7.5\n51,2,10\n"


def test_an_unusual_id_column_can_be_named(out, fill):
    marked_class(out, "12")
    assert "--id-column" in fill("Matrikel,Lab\n12,\n").said
    assert fill("Matrikel,Lab\n12,\n", "--id-column", "matrikel").filled.endswith(b"12,7.5\n")


def test_pending_scoreless_and_excused_cells_are_left(out, fill):
    make_class(out, [result("a"), scoreless("b"), result("c"), result("d")])
    write_reports(out)
    enter(out, "d", "why", mark="1")
    store(out, result("d", answer="Another answer."))
    sheet = "id,Lab\na,1\nb,2\nc,EX\nd,\n"
    run = fill(sheet)
    assert (run.code, run.filled.decode()) == (1, sheet)
    for line in ("a: why is not marked", "b: unreadable", "c: EX", "why was given before"):
        assert line in run.said
    assert fill(sheet, "--partial").filled == b"id,Lab\na,8\nb,2\nc,EX\nd,9\n"


@pytest.mark.parametrize(
    "content, column, message",
    [
        ("id,Quiz\na,\n", "Lab", "Its columns are: 'id', 'Quiz'"),
        ("id,Lab (1),Lab (2)\na,,\n", "Lab", "2 columns that fit"),
        ("id,Lab\na,\n", "id", "not a column for grades"),
        ("id,Lab\nz,\n", "Lab", "No row"),
        ("id,Lab\nStudent, A,5\n", "Lab", "line 2: '5' lies beyond the last column"),
        ('id,Lab\n"a,\n', "Lab", "line 2: the quote"),
        ("", "Lab", "is empty"),
        (b"PK\x03\x04\xff", "Lab", "save it as CSV"),
    ],
)
def test_refusals_name_their_cause(out, fill, content, column, message):
    marked_class(out, "a")
    run = fill(content, column=column)
    assert (run.code, run.filled) == (2, None)
    assert message in run.said


@pytest.mark.parametrize("target", ["export.csv", "results/marks.csv"])
def test_inputs_are_never_overwritten(out, fill, target):
    marked_class(out, "a")
    run = fill("id,Lab\na,\n", to=target)
    assert run.code == 2
    assert b"7.5" not in run.filled


def test_a_review_waits_until_it_is_accepted_in_the_sheet(out, fill):
    write_reports(make_class(out, [result("a", status="review", reasons=["Two notebooks."])]))
    enter(out, "a", "why", mark="2")
    run = fill("id,Lab\na,\n")
    assert (run.code, run.filled) == (1, b"id,Lab\na,\n")
    assert "a: Two notebooks. Accept the score with `A`" in run.said
    run = fill("id,Lab\na,\n", "--partial")
    assert (run.code, run.filled) == (1, b"id,Lab\na,10\n")
    assert "enter ok as the mark" in read_rows(out / "marks.csv")[1]["answer"]
    enter(out, "a", "total", mark="ok")
    run = fill("id,Lab\na,\n")
    assert (run.code, run.filled) == (0, b"id,Lab\na,10\n")


def test_a_mark_under_a_misspelt_question_holds_that_grade(out, fill):
    marked_class(out, "a", "b")
    enter(out, "a", "q11", mark="4")
    run = fill("id,Lab\na,\nb,\n", "--partial")
    assert (run.filled, "Correct that row" in run.said) == (b"id,Lab\na,\nb,10\n", True)
    enter(out, "a", "q11", question="q1")
    assert fill("id,Lab\na,\n").filled == b"id,Lab\na,9.5\n"


def test_marks_that_were_saved_as_a_workbook_stop_it(out, fill):
    marked_class(out, "a")
    (out / "marks.xlsx").touch()
    run = fill("id,Lab\na,\n")
    assert (run.code, run.filled, "Save it as marks.csv" in run.said) == (2, None, True)


def test_it_waits_for_a_finished_grading(out, fill):
    assert "holds no results" in fill("id,Lab\na,\n").said
    marked_class(out, "a")
    with locked(out):
        assert "Another pipegrade command" in fill("id,Lab\na,\n").said
    (out / ".unfinished").touch()
    assert "interrupted" in fill("id,Lab\na,\n").said


def test_no_control_code_reaches_the_terminal(out, fill):
    marked_class(out, "a", "b", name=["", "\x1b[2J"])
    said = fill("id,Lab\na,\n\x1b]0;x\x07y,\n").said
    assert "Unmatched" in said and "Missing" in said
    assert "\x1b" not in said and "\x07" not in said


def test_the_gradebook_and_the_marking_page_need_nothing_that_windows_lacks(out, tmp_path):
    make_class(out, [result("a")])
    (tmp_path / "export.csv").write_text("id,Lab\na,\n")
    program = (
        # The standard library and these packages pick what they need by the platform.
        "import subprocess, sys, filelock, flask, psutil, typer\n"
        "sys.modules.update(dict.fromkeys(['fcntl', 'resource', 'pwd', 'grp', 'termios']))\n"
        "import pipegrade.marking.server, pipegrade.cli\n"
        "pipegrade.cli.main()"
    )
    arguments = ["gradebook", out, "export.csv", "--column", "Lab", "--out", "f.csv", "--partial"]
    subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "f.csv").read_text() == "id,Lab\na,8\n"


def test_a_row_of_sums_does_not_hide_a_worksheets_points(out, fill):
    handed_in(out, Student(id="1", lms_id="1"), system="moodle")
    enter(out, "1", "why", mark="2")
    run = fill("Identifier,Lab,Maximum grade\nParticipant 1,,20\nTotal,,60\n", "--scale")
    assert b"Participant 1,20,20" in run.filled
