import subprocess
import sys
import zipfile

import pytest

from pipegrade.intake.student import Student
from pipegrade.reports.overview import lessons_of
from pipegrade.reports.update import write_reports
from pipegrade.results import Finding, Note
from tests.reports.helpers import enter, feedback, grades, make_class, read_rows, result, scoreless


@pytest.fixture
def out(tmp_path):
    results = [
        result("a", q1=1),
        result("r", status="review", reasons=["The hidden twin crashed."]),
        result("p"),
        scoreless("u"),
        scoreless("e", "grader-error", "Traceback of a hidden test"),
    ]
    students = [Student(id=each) for each in "aruen"] + [Student(id="p", review=["Two folders."])]
    return make_class(tmp_path, results, students)


def test_the_summary_says_who_needs_a_person(out):
    summary = write_reports(out)
    statuses = {"graded": 2, "review": 1, "unreadable": 1, "grader-error": 1, "not-graded": 1}
    assert summary.counts == statuses
    assert set(summary.attention) == set("ruenp")
    assert summary.attention["p"] == ["Two folders."]
    assert summary.pending == 3


def test_no_score_is_never_a_zero(out):
    write_reports(out)
    for student in "uen":
        assert {grades(out)[student][column] for column in ("score", "q1", "why", "total")} == {""}
    assert "No score yet" in feedback(out, "u")


def test_only_reasons_meant_for_the_student_reach_them(out):
    write_reports(out)
    assert "It is a PDF" in feedback(out, "u")
    for student in "re":
        assert "hidden t" not in feedback(out, student)
        assert "person will look" in feedback(out, student)
    assert "The hidden twin crashed." in (out / "report.html").read_text(encoding="utf-8")


def test_an_error_that_cost_points_is_not_also_a_note(tmp_path):
    finding = Finding(code="error", title="An error", message="", excerpt="IndexError")
    notes = [Note(message="Stopped.", excerpt=error) for error in ("IndexError", "NameError")]
    write_reports(make_class(tmp_path, [result("a", q1=0, finding=finding, notes=notes)]))
    page = feedback(tmp_path, "a")
    assert page.count("IndexError") == page.count("NameError") == 1


def test_a_damaged_result_is_not_graded_and_loses_its_old_feedback(out):
    write_reports(out)
    (out / "students/a/result.json").write_text("{")
    assert write_reports(out).counts["not-graded"] == 2
    assert not (out / "students/a/feedback.html").exists()


def test_only_what_changed_is_written_again(out):
    def files():
        paths = (path for path in out.rglob("*") if path.is_file())
        return {(path.relative_to(out).as_posix(), path.stat().st_ino) for path in paths}

    write_reports(out)
    before = files()
    write_reports(out)
    assert files() == before
    enter(out, "a", "why", mark="1", comment="Well put.")
    write_reports(out)
    assert [name for name, _ in files() - before if "/" in name] == ["students/a/feedback.html"]
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        assert archive.namelist() == [f"{student}/feedback.html" for student in "aruep"]
        page = archive.read("a/feedback.html").decode()
    assert "Well put." in page
    assert page == feedback(out, "a")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", "a;=1", "\x00=1"])
def test_no_cell_is_a_formula(tmp_path, text):
    student = Student(id="-a", name=text, email=text, submitted_at=text, review=[text])
    write_reports(make_class(tmp_path, [result("-a", answer=text)], [student]))
    for name in ("grades.csv", "marks.csv"):
        cells = [cell for row in read_rows(tmp_path / name) for cell in row.values()]
        pieces = [piece.strip() for cell in cells for piece in cell.split(";")]
        assert "'-a" in pieces
        assert not [piece for piece in pieces if piece.startswith(tuple("=+-@"))]
    enter(tmp_path, "'-a", "why", mark="1")
    assert write_reports(tmp_path).pending == 0


def test_refreshing_the_reports_imports_no_scientific_library(out):
    write_reports(out)
    enter(out, "a", "why", mark="1")
    code = (
        "import pathlib, sys; from pipegrade.reports.update import write_reports;"
        "write_reports(pathlib.Path(sys.argv[1]));"
        "print({'numpy', 'pandas', 'matplotlib', 'nbconvert'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, out], text=True) == "set()\n"


def test_ok_on_an_unreadable_file_leaves_it_in_the_report(tmp_path):
    write_reports(make_class(tmp_path, [scoreless("u")]))
    enter(tmp_path, "u", "total", mark="ok")
    write_reports(tmp_path)
    assert "1 needs a person" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_student_counts_once_for_a_code_under_its_general_title(tmp_path):
    twice = result("a", q1=0)
    twice.questions["q2"] = twice.questions["q1"]
    [lesson] = lessons_of(write_reports(make_class(tmp_path, [twice, result("b", q1=0)])).grades)
    assert (lesson.title, lesson.students) == ("A column keeps its long tail", 2)
    assert lesson.by_question == {"q1": 2, "q2": 1}
