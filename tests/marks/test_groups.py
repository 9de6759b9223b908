import json

import pytest

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marks.memberships import read_groups_file
from pipegrade.reports.update import write_reports
from tests.marks.helpers import add_row, handed_in, remember, totals
from tests.reports.helpers import enter, feedback, grades, read_rows

PAIR = "student,group\na,Team 1\nb,Team 1\n"


@pytest.mark.parametrize("submitter", ["a", "Team 1", "team_1"])
def test_one_marking_gives_every_member_a_grade_and_feedback(out, submitter):
    handed_in(out, Student(id=submitter))
    remember(out, groups=PAIR)
    assert write_reports(out).pending == 1
    assert [row["for"] for row in read_rows(out / "marks.csv")] == ["group"]
    enter(out, submitter, "why", mark="1.5", comment="Well put.")
    assert totals(out) == {"a": "9.5", "b": "9.5"}
    assert "Well put." in feedback(out, "a") and "Well put." in feedback(out, "b")
    assert json.loads((out / "students/b/result.json").read_bytes())["student"] == "b"
    assert grades(out)["b"]["group"] == "Team 1"


@pytest.mark.parametrize(
    "row, expected",
    [
        ({"student": "a"}, {"a": "7", "b": "10"}),
        ({"student": "B"}, {"a": "10", "b": "7"}),
        ({"student": "team 1"}, {"a": "7", "b": "7"}),
        ({"student": "b", "for": "group"}, {"a": "7", "b": "7"}),
    ],
)
def test_an_added_row_is_for_the_member_or_group_that_it_names(out, row, expected):
    handed_in(out, Student(id="a"))
    remember(out, groups=PAIR)
    write_reports(out)
    enter(out, "a", "why", mark="2")
    add_row(out, **row, question="q1", mark="1")
    assert totals(out) == totals(out) == expected


def test_a_copy_of_the_groups_row_with_a_members_id_is_for_that_member(out):
    handed_in(out, Student(id="a"))
    remember(out, groups=PAIR)
    write_reports(out)
    enter(out, "a", "why", mark="2")
    add_row(out, **read_rows(out / "marks.csv")[0] | {"student": "b", "mark": "0"})
    assert totals(out) == totals(out) == {"a": "10", "b": "8"}


@pytest.mark.parametrize("read_between", [True, False])
@pytest.mark.parametrize("shared, total", [("2", "7"), ("", "3.5")])
def test_marks_from_before_the_groups_are_shared_but_an_extension_stays_private(
    out, fill, read_between, shared, total
):
    handed_in(out, Student(id="a", submitted_at="2026-03-15T09:00"))
    remember(out, due="2026-03-14", late_penalty="50")
    enter(out, "a", "why", mark="2")
    enter(out, "a", "q1", mark="1")
    enter(out, "a", "extension", mark="2", comment="For your surgery.")
    enter(out, "a", "total", comment="Get well.")
    if read_between:
        write_reports(out)
    remember(out, groups=PAIR)
    run = fill("id,Lab\na,\nb,\n", "--partial")
    assert run.filled == b"id,Lab\na,7\nb,\n"
    assert "before the groups were known" in run.said
    enter(out, "a", "extension", mark=shared, changed="")
    assert totals(out) == {"a": "7", "b": total}
    for private in ("surgery", "Get well"):
        assert private in feedback(out, "a") and private not in feedback(out, "b")


def test_marks_follow_a_submission_to_which_a_partner_is_added(out):
    handed_in(out, Student(id="b", digest="1"))
    enter(out, "b", "why", mark="2")
    enter(out, "b", "q1", mark="1")
    write_reports(out)
    pair = [Student(id=own, digest="1", partners=[other]) for own, other in ("ab", "ba")]
    handed_in(out, *pair)
    assert totals(out) == totals(out) == {"a": "7", "b": "7"}


def test_a_corrected_groups_file_takes_the_grade_from_who_left(out):
    handed_in(out, Student(id="a"))
    remember(out, groups=PAIR)
    write_reports(out)
    remember(out, groups=PAIR.replace("b,", "c,"))
    assert set(totals(out)) == {"a", "c"}
    assert not (out / "students/b").exists()


def test_when_both_partners_hand_in_a_person_chooses(out, fill):
    handed_in(out, Student(id="a", digest="1"), Student(id="b", digest="2"), q1=[4, 1])
    enter(out, "a", "why", mark="2")
    enter(out, "b", "why", mark="2")
    remember(out, groups=PAIR + "c,Team 1\n")
    attention = write_reports(out).attention
    assert all("more than one submission: a and b" in attention[each][0] for each in "abc")
    assert totals(out) == {"a": "pending", "b": "pending", "c": ""}
    sheet = "id,Lab\na,\nb,\nc,\n"
    run = fill(sheet)
    assert (run.code, run.filled.decode()) == (1, sheet)
    for member in "abc":
        enter(out, member, "submission", mark="b")
    run = fill(sheet)
    assert (run.code, run.filled) == (0, b"id,Lab\na,7\nb,7\nc,7\n")
    assert "marks for a, but those submissions count for nobody" in run.said

    handed_in(out, Student(id="a", digest="3"), Student(id="b", digest="2"), q1=[4, 1])
    assert "changed since one was chosen" in write_reports(out).attention["a"][0]


def test_partners_who_hand_in_the_same_files_are_marked_once(out):
    handed_in(out, Student(id="a", digest="1", late=True), Student(id="b", digest="1", late=False))
    remember(out, groups=PAIR, late_penalty="10")
    now = write_reports(out)
    assert (now.pending, now.attention) == (1, {})
    assert "both b and a handed in the same files" in now.warnings[0]
    assert [grade.penalty for grade in now.grades] == [0, 0]


def test_someone_in_two_groups_gets_neither_grade_until_a_person_chooses(out):
    handed_in(out, Student(id="a"), Student(id="c"), q1=[4, 1])
    enter(out, "a", "why", mark="2")
    enter(out, "c", "why", mark="2")
    remember(out, groups=PAIR + "b,Team 2\nc,Team 2\n")
    assert totals(out) == {"a": "10", "b": "", "c": "7"}
    assert "Team 1 and Team 2" in write_reports(out).attention["b"][0]
    enter(out, "b", "submission", mark="x")
    assert "to choose from are a and c" in write_reports(out).warnings[0]
    enter(out, "b", "submission", mark="c")
    assert (totals(out)["b"], write_reports(out).attention) == ("7", {})


def test_a_groups_file_that_contradicts_gradescope_is_named(out):
    handed_in(out, Student(id="a", partners=["c"]), Student(id="c", partners=["a"]))
    remember(out, groups=PAIR)
    assert "no group: c" in " ".join(write_reports(out).warnings)


def test_a_later_file_of_one_gradescope_partner_needs_a_choice(out):
    handed_in(out, Student(id="a", digest="new"), Student(id="b", digest="old", partners=["a"]))
    assert set(write_reports(out).attention) == {"a", "b"}


def test_groups_without_work_and_work_without_a_group_are_named(out):
    handed_in(out, Student(id="typo"))
    remember(out, groups=PAIR)
    assert write_reports(out).warnings == [
        "These groups have no submission: Team 1.",
        "These handed in, but are in no group: typo.",
    ]


WORKSHEET = (
    "Identificador,Nombre completo,Estado,Grupo,Calificación,Calificación máxima\n"
    "Participante 7,Student A,Enviado,Equipo 2,{},10\n"
    "Participante 8,Student B,Enviado,Equipo 1,{},10\n"
    "Participante 9,Student C,Enviado,Equipo 1,{},10\n"
)


@pytest.mark.parametrize("groups", [None, "student,group\n8,Equipo 1\nParticipant 9,Equipo 1\n"])
def test_a_moodle_groups_number_may_be_a_participants_too(out, fill, groups):
    folders = [Student(id=n, lms_id=n, name=f"Equipo {k}") for n, k in (("7", 1), ("8", 2))]
    handed_in(out, *folders, q1=[4, 1], system="moodle")
    remember(out, groups=groups)
    enter(out, "7", "why", mark="2")
    enter(out, "8", "why", mark="2")
    run = fill(WORKSHEET.format("", "", ""), column="Calificación")
    assert (run.code, run.filled.decode()) == (0, WORKSHEET.format(7, 10, 10))
    assert totals(out) == {"student-7": "7", "student-8": "10", "9": "10"}
    add_row(out, student="7", question="total", mark="1")
    with pytest.raises(UserError, match="both a group and a student"):
        write_reports(out)


def test_moodles_worksheet_wins_over_ids_that_it_does_not_know(out, fill):
    handed_in(out, Student(id="1", lms_id="1", name="Equipo 1"), system="moodle")
    remember(out, groups="student,group\nb,Equipo 1\nc,Equipo 1\n")
    enter(out, "1", "why", mark="2")
    assert totals(out) == {"b": "10", "c": "10"}
    run = fill(WORKSHEET.format("", "", ""), column="Calificación")
    assert (run.code, run.filled.decode()) == (0, WORKSHEET.format("", 10, 10))
    assert "doesn't know b and c" in run.said


def test_a_persons_name_is_never_taken_for_a_group(out, fill):
    handed_in(out, Student(id="1", lms_id="1", name="Student A"), system="moodle")
    assert fill(WORKSHEET.format("", "", ""), column="Calificación").filled is None


def test_members_may_be_listed_by_another_id_than_the_download_has(out, fill):
    team = Student(id="101", lms_id="101", name="team1", files=["team1_101_9_demo.ipynb"])
    handed_in(out, team, system="canvas")
    enter(out, "101", "why", mark="2")
    remember(out, groups=PAIR)
    sheet = "Student,ID,SIS Login ID,Lab\nA,101,a,{}\nB,102,b,{}\n"
    assert fill(sheet.format("", "")).filled.decode() == sheet.format(10, 10)


def test_a_members_id_never_leaves_the_results_folder(out):
    handed_in(out, Student(id="a"))
    remember(out, groups="student,group\na,=1+1\n../../b,=1+1\n")
    write_reports(out)
    assert len(list(out.glob("students/*/feedback.html"))) == 2
    assert grades(out)["a"]["group"] == read_rows(out / "marks.csv")[0]["name"] == "'=1+1"


@pytest.mark.parametrize(
    "content",
    [
        "Pairs for lab 3\r\n\r\nGROUP;Student \r\nTeam 1; a\r\n;\r\nTeam 1;b\r\n;alone\r\n",
        "name,canvas_user_id,login_id,group_name\nA,a,x,Team 1\nB,b,y,Team 1\n",
    ],
)
def test_a_groups_file_as_people_save_it(tmp_path, content):
    (path := tmp_path / "groups.csv").write_bytes(content.encode("utf-16"))
    found = [(each.student, each.group) for each in read_groups_file(path)]
    assert found == [("a", "Team 1"), ("b", "Team 1")]


@pytest.mark.parametrize(
    "content, message",
    [
        ("one,other\na,b\n", "needs the columns 'student' and 'group'"),
        ("student,group\n,Team 1\n", "line 2: the group 'Team 1' has no student"),
        ("student,group\n1.23457E+15,Team 1\n", "line 2: a spreadsheet has rounded"),
    ],
)
def test_a_groups_file_that_cannot_be_read_is_refused(out, content, message):
    handed_in(out, Student(id="a"))
    with pytest.raises(UserError, match=message):
        remember(out, groups=content)
    assert not (out / "options.json").exists()
