import pytest

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marks.class_options import read_options, save_options
from pipegrade.marks.memberships import WorksheetRow
from pipegrade.marks.times import parse_due
from pipegrade.reports.update import write_reports
from tests.marks.helpers import add_row, handed_in, remember, totals
from tests.reports.helpers import enter, feedback, grades, result, store

DUE = "2026-03-14 23:59 Europe/Prague"
ON_THE_SITE = "2026-03-14 23:59"


def marked(out, due=DUE, system="folder", **fields):
    """One student, who has earned 10 points and loses 10% a day."""
    handed_in(out, Student(id="1", lms_id="1", **fields), system=system)
    enter(out, "1", "why", mark="2")
    remember(out, due=due, late_penalty="10%")


@pytest.mark.parametrize(
    "time, total",
    [
        ("2026-03-14T22:59:00Z", "10"),
        ("2026-03-14T22:59:01Z", "9"),
        ("2026-03-15 14:59:00.000000000 -08:00", "9"),
        ("2026-03-16T00:00:00", "8"),
        ("2026-04-30T12:00:00", "0"),
    ],
)
def test_each_started_day_costs_its_share(out, time, total):
    marked(out, submitted_at=time)
    assert totals(out) == {"1": total}


def test_a_day_ends_at_the_same_time_on_the_clock_when_summer_time_ends(out):
    marked(out, "2026-10-24 23:59 Europe/Prague", submitted_at="2026-10-25T23:30:00+01:00")
    assert totals(out) == {"1": "9"}


def test_the_penalty_is_a_line_of_its_own_and_follows_later_marks(out):
    marked(out, late=True)
    write_reports(out)
    store(out, result("1", q1=1))
    enter(out, "1", "why", mark="1")
    write_reports(out)
    row = grades(out)["1"]
    assert [row[name] for name in ("earned", "late_penalty", "total")] == ["6", "0.6", "5.4"]
    assert "Late penalty" in feedback(out, "1")


@pytest.mark.parametrize(
    "question, mark, total",
    [
        ("extension", "1", "8"),
        ("extension", "2,5", "10"),
        ("extension", "2026-03-16", "9"),
        ("extension", "16/03/2026 23:59", "9"),
        ("late", "Waived", "10"),
        ("late", "1", "9"),
        ("late", "2 days", "8"),
        ("extension", "2 Days", "9"),
        ("extension", "58 hours", "10"),
        ("extension", "1 week", "10"),
    ],
)
def test_an_extension_or_a_waiver(out, question, mark, total):
    marked(out, submitted_at="2026-03-17T09:00:00")
    assert totals(out) == {"1": "7"}
    add_row(out, student="1", question=question, mark=mark)
    assert totals(out) == {"1": total}


@pytest.mark.parametrize("extension", ["0", "0 days", "2026-03-01", "2025-03-16"])
@pytest.mark.parametrize(
    "fields, total", [({"late": True}, "9"), ({"submitted_at": "2026-03-14T09:00:00"}, "10")]
)
def test_an_extension_that_gives_no_time_is_refused(out, extension, fields, total):
    marked(out, **fields)
    add_row(out, student="1", question="extension", mark=extension)
    for _ in range(2):
        assert totals(out) == {"1": total}
        assert "gives no time beyond the due time" in write_reports(out).warnings[0]
    remember(out, due="2024-03-14")
    enter(out, "1", "extension", changed="")
    assert write_reports(out).warnings == []
    assert "extension" not in feedback(out, "1")


def test_an_extension_never_brings_the_due_time_forward(out):
    marked(out, submitted_at="2026-03-20T09:00:00")
    add_row(out, student="1", question="extension", mark="2026-03-16")
    assert totals(out) == {"1": "6"}
    remember(out, due="2026-03-19 23:59 Europe/Prague")
    assert totals(out) == {"1": "9"}


@pytest.mark.parametrize("extension, total", [("3", "10"), ("1", "8"), ("2026-03-16", "9")])
def test_an_extension_counts_against_the_days_that_were_entered(out, extension, total):
    marked(out, late=True)
    add_row(out, student="1", question="late", mark="3")
    add_row(out, student="1", question="extension", mark=extension)
    assert totals(out) == {"1": total}


@pytest.mark.parametrize("read_before", [True, False])
@pytest.mark.parametrize("question, mark", [("late", "waived"), ("late", "0"), ("extension", "2")])
def test_a_resubmission_inherits_nothing(out, fill, question, mark, read_before):
    marked(out, late=True, digest="1")
    add_row(out, student="1", question=question, mark=mark)
    if read_before:
        assert totals(out) == {"1": "10"}
    handed_in(out, Student(id="1", lms_id="1", late=True, digest="2"))
    assert totals(out) == {"1": "pending"}
    run = fill("id,Lab\n1,\n", "--partial")
    assert (run.filled, "earlier submission" in run.said) == (b"id,Lab\n1,\n", True)
    enter(out, "1", question, changed="")
    if question == "extension":
        enter(out, "1", "late", mark="2")
    assert fill("id,Lab\n1,\n").filled == b"id,Lab\n1,10\n"


def test_an_old_waiver_that_makes_no_difference_holds_nothing(out, fill):
    marked(out, late=True, digest="1")
    add_row(out, student="1", question="late", mark="waived")
    handed_in(out, Student(id="1", lms_id="1", late=False, digest="2"))
    assert fill("id,Lab\n1,\n").filled == b"id,Lab\n1,10\n"


@pytest.mark.parametrize("days, cell", [("0", "10"), ("2", "8"), ("waived", "10")])
def test_unknown_lateness_holds_the_grade(out, fill, days, cell):
    marked(out)
    run = fill("id,Lab\n1,\n", "--partial")
    assert (run.code, run.filled) == (1, b"id,Lab\n1,\n")
    assert "Nothing says when" in grades(out)["1"]["attention"]
    enter(out, "1", "late", mark=days)
    assert fill("id,Lab\n1,\n").filled.decode() == f"id,Lab\n1,{cell}\n"


@pytest.mark.parametrize(
    "row, total, waits",
    [
        ({}, "7", ""),
        ({"due_at": "2026-03-16T23:59:00"}, "9", ""),
        ({"due_at": "2026-03-14T23:55:00"}, "7", ""),
        ({"due_at": "2026-03-12T23:59:00"}, "pending", "earlier due time"),
        ({"due_at": "Someday"}, "pending", "can't be read"),
        ({"is_draft": True}, "pending", "draft"),
        ({"digest": "earlier"}, "pending", "no time for this submission"),
    ],
)
def test_what_moodle_says_of_one_student(out, row, total, waits):
    marked(out, ON_THE_SITE, system="moodle", digest="1")
    row = WorksheetRow(student="1", group="", submitted_at="2026-03-17T09:00:00", **row)
    save_options(out, read_options(out).model_copy(update={"worksheet": [row]}))
    assert totals(out) == {"1": total}
    now = write_reports(out)
    assert (now.grades[0].is_held, waits in now.grades[0].lateness.unknown) == (bool(waits), True)
    assert "without a zone" in now.late_rule


@pytest.mark.parametrize(
    "day, extension, total", [(16, "2", "10"), (18, "2", "pending"), (18, "2026-03-17", "9")]
)
def test_an_extension_that_is_also_in_moodle_is_not_counted_twice(out, day, extension, total):
    marked(out, ON_THE_SITE, system="moodle")
    times = {"submitted_at": f"2026-03-{day}T09:00:00", "due_at": "2026-03-16T23:59:00"}
    row = WorksheetRow(student="1", group="", **times)
    save_options(out, read_options(out).model_copy(update={"worksheet": [row]}))
    add_row(out, student="1", question="extension", mark=extension)
    assert totals(out) == {"1": total}


def test_one_member_can_have_an_extension(out):
    marked(out, late=True)
    remember(out, groups="student,group\n1,g\n2,g\n")
    add_row(out, student="2", question="extension", mark="2")
    assert totals(out) == {"1": "9", "2": "10"}


def test_an_extension_whose_month_is_unclear_is_refused(out):
    marked(out, late=True)
    add_row(out, student="1", question="extension", mark="3/4/2026")
    with pytest.raises(UserError, match=r"line 3: .*either number could be the month"):
        write_reports(out)


def test_a_total_set_by_hand_is_final_and_that_is_said(out):
    marked(out, late=True)
    add_row(out, student="1", question="total", mark="6")
    assert totals(out) == {"1": "6"}
    assert "is final" in write_reports(out).warnings[0]


@pytest.mark.parametrize(
    "fields, warning",
    [
        ({"due": None, "submitted_at": "2026-03-17T09:00:00"}, "needs a due time"),
        ({"system": "moodle"}, "grading worksheet"),
    ],
)
def test_a_penalty_that_cannot_be_taken_is_named(out, fields, warning):
    marked(out, **fields)
    now = write_reports(out)
    assert warning in now.warnings[0]
    assert (now.grades[0].is_held, now.attention) == (True, {})


@pytest.mark.parametrize(
    "time, grade",
    [
        ("Monday, 16 March 2026, 11:30 AM", "8"),
        ("domingo, 15 de marzo de 2026, 23:59", "9"),
        ("Samstag, 14. März 2026, 23:59", "10"),
        ("2026年 03月 16日(月曜日) 00:10", "8"),
        ("Someday, 16 Never 2026, 11:30", ""),
    ],
)
def test_moodles_times_are_read_in_the_sites_language(out, fill, time, grade):
    marked(out, ON_THE_SITE, system="moodle", name="Student A")
    sheet = (
        "Identifier,Name,Due,Lab,Maximum,Modified (submission),Modified (grade)\n"
        'Participant 1,Student A,"1 May 2026, 10:00",{},10,"{}","1 June 2026, 10:00"\n'
    )
    run = fill(sheet.format("", time))
    assert run.filled.decode() == sheet.format(grade, time)
    assert run.code == (grade == "")


@pytest.mark.parametrize(
    "time, due, advice, comparable_due, cell",
    [
        ("2026-03-15T03:00", "2026-03-15 03:59 UTC", "without a zone", "2026-03-14 23:59", "9"),
        ("2026-03-15T04:30Z", ON_THE_SITE, "course's zone", f"{ON_THE_SITE} America/Chicago", "10"),
    ],
)
def test_a_time_with_a_zone_is_not_compared_with_one_without(
    out, fill, time, due, advice, comparable_due, cell
):
    marked(out, due, submitted_at=time)
    run = fill("id,Lab\n1,\n", "--partial")
    assert (run.code, run.filled, advice in run.said) == (1, b"id,Lab\n1,\n", True)
    assert run.said.count("be compared") == 1 and "pipegrade mark" not in run.said
    assert advice in grades(out)["1"]["attention"]
    assert fill("id,Lab\n1,\n", "--due", comparable_due).filled.decode() == f"id,Lab\n1,{cell}\n"


def test_a_named_zone_is_also_that_of_the_sites_times(out, fill):
    marked(out, f"{ON_THE_SITE} America/Chicago", submitted_at="2026-03-15T03:00")
    run = fill("id,Lab\n1,\n")
    assert (run.code, run.filled) == (0, b"id,Lab\n1,9\n")
    assert "taken to be in America/Chicago" in run.said


@pytest.mark.parametrize("day, penalty", [(13, "10"), (15, "0")])
def test_a_zone_that_cannot_matter_holds_nothing(out, fill, day, penalty):
    marked(out, submitted_at=f"2026-03-{day}T09:00")
    assert fill("id,Lab\n1,\n", "--late-penalty", penalty).filled == b"id,Lab\n1,10\n"


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T23:59:59+01:00",
        "2026-03-14 Europe/Prague",
        "14 March 2026 11:59:59 pm CET",
        "14.3.2026 22:59:59 UTC",
    ],
)
def test_a_due_time_as_people_type_it(text):
    assert parse_due(text).time == parse_due("2026-03-14T22:59:59Z").time


@pytest.mark.parametrize(
    "option, message",
    [
        ({"due": "03/04/2026"}, "either number could be the month"),
        ({"due": "2026-13-01"}, "is not a date"),
        ({"due": "2026-03-14 Europe/Nowhere"}, "no time zone named"),
        ({"late_penalty": "110"}, "from 0 to 100"),
        ({"late_penalty": "nan"}, "from 0 to 100"),
    ],
)
def test_options_that_cannot_be_read_are_refused(out, option, message):
    with pytest.raises(UserError, match=message):
        remember(out, **option)


@pytest.mark.parametrize("days, cell", [("0", "10"), ("1", "10"), ("3", "8")])
def test_an_extension_waits_where_the_download_only_says_late(out, fill, days, cell):
    marked(out, late=True)
    add_row(out, student="1", question="extension", mark="1")
    run = fill("id,Lab\n1,\n", "--partial")
    assert run.filled == b"id,Lab\n1,\n"
    assert "whether the extension was met" in run.said and "Enter the days late" in run.said
    enter(out, "1", "late", mark=days)
    assert fill("id,Lab\n1,\n").filled.decode() == f"id,Lab\n1,{cell}\n"
