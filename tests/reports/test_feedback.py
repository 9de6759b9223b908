"""What a student's page says."""

import re
import shutil
from pathlib import Path

import pytest
from markupsafe import Markup

from pipegrade.intake.student import Student
from pipegrade.marks.classes import read_grades
from pipegrade.reports.annotated import pointers_by_cell
from pipegrade.reports.causes import causes_of, group_causes
from pipegrade.reports.feedback import Feedback, write_feedback
from pipegrade.reports.notebook import Output, cells_of, read_notebook
from pipegrade.reports.update import write_reports
from pipegrade.results import CaseResult, Finding, QuestionResult
from tests.reports.helpers import (
    SKEW,
    code,
    enter,
    feedback,
    make_class,
    result,
    set_options,
    store,
)

FIRST_RELEASE = Path(__file__).with_name("first_release")
LEAK = Finding(
    code="leakage",
    kind="all-rows-statistic",
    title="Age is filled from all rows",
    message="This line takes the median of all rows.",
    cell=2,
    line=1,
    excerpt="x = 1",
)


def changed(finding, **fields):
    return finding.model_copy(update=fields)


def words(out, student):
    return Markup(feedback(out, student).partition("<main>")[2].replace("</h2>", " ")).striptags()


def losing(points, finding):
    case = CaseResult(
        name="t", title="T", hidden=True, points=points, passed=False, finding=finding
    )
    return QuestionResult(score=4 - points, max_score=4, findings=[finding], cases=[case])


def test_one_cause_is_shown_once_with_the_questions_that_it_costs(tmp_path):
    verdict = result("a")
    verdict.questions = {
        "q1": losing(1, changed(LEAK, variable="preprocess")),
        "q2": losing(1.5, changed(LEAK, variable="model", message="So does `model`.")),
    }
    assert [cause.variables for cause in causes_of(verdict)] == [["preprocess", "model"]]
    write_reports(make_class(tmp_path, [verdict]))
    page = words(tmp_path, "a")
    assert page.count(LEAK.message) == page.count('usual = parcels["weight"].median()') == 1
    assert "It costs 1 point in “q1” and 1.5 points in “Step 2: models”." in page
    assert "So does" not in page
    report = Markup((tmp_path / "report.html").read_text(encoding="utf-8")).striptags()
    assert "leakage in q1, q2" in report


@pytest.mark.parametrize(
    "question, mark, said",
    [
        ("q1", "4", "It costs 1.5 points in “Step 2: models”. Your marker gave the points back in"),
        ("q1", "3.5", "models”. Your marker gave some of the points back in “q1”."),
        ("q1", "2", "It costs 1 point in “q1” and 1.5 points in"),
        ("total", "10", "leakage. Your marker set your total"),
    ],
)
def test_a_finding_costs_only_what_the_marker_has_not_given_back(tmp_path, question, mark, said):
    verdict = result("a")
    verdict.questions, verdict.score = {"q1": losing(1, LEAK), "q2": losing(1.5, LEAK)}, 5.5
    write_reports(make_class(tmp_path, [verdict]))
    enter(tmp_path, "a", question, mark=mark)
    write_reports(tmp_path)
    assert said in words(tmp_path, "a")


@pytest.mark.parametrize("score, said", [(4, "It costs no points."), (0, "It costs 4 points in")])
def test_the_cost_is_what_a_question_that_is_pass_or_fail_lost(score, said):
    verdict = result("a")
    verdict.questions["q1"] = changed(losing(1, LEAK), score=score)
    assert causes_of(verdict)[0].costs_text.startswith(said)


@pytest.mark.parametrize(
    "other",
    [
        changed(LEAK, variable="model", line=2),
        changed(LEAK, cell=3),
        changed(LEAK, code="nan"),
    ],
)
def test_another_mistake_is_another_cause(other):
    assert len(group_causes([LEAK, other])) == 2


def test_all_that_is_wrong_at_one_line_is_told_together():
    other = changed(LEAK, title="Fare is filled from all rows", message="So is Fare.")
    assert [cause.other_messages for cause in group_causes([LEAK, other])] == [["So is Fare."]]


def test_findings_without_a_quoted_line_are_one_cause_only_if_their_words_agree():
    assert len(group_causes([SKEW, changed(SKEW, variable="model")])) == 1
    assert len(group_causes([SKEW, changed(SKEW, variable="model", message="Other.")])) == 2


@pytest.mark.parametrize(
    "line, excerpt, marked",
    [
        (2, "b = f(\n    1,\n)", [2, 3, 4]),
        (2, "cell 1, line 2: b = f(\nTypeError", [2]),
        (None, "", []),
        (99, "gone", []),
    ],
)
def test_the_quoted_lines_are_marked(line, excerpt, marked):
    cells = cells_of({"cells": [code("a = 1\r\nb = f(\r\n    1,\r\n)\r\nc = 2")]})
    causes = group_causes([changed(LEAK, cell=1, line=line, excerpt=excerpt)])
    [pointer] = pointers_by_cell(cells, causes)[1]
    assert list(pointer.lines) == marked


@pytest.mark.parametrize("cell", [None, 2, 99])
def test_every_link_leads_to_the_page_itself_even_for_an_unknown_code(tmp_path, cell):
    finding = changed(LEAK, code="our-own", cell=cell)
    write_reports(make_class(tmp_path, [result("a", q1=0, finding=finding)]))
    page = feedback(tmp_path, "a")
    assert LEAK.message in page
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="([^"]*)"', page)) <= {f"#{name}" for name in ids}


@pytest.mark.parametrize("name, said", [("colab", "versions of Colab"), ("gpu", "environment gpu")])
def test_the_environment_is_stated(tmp_path, name, said):
    write_reports(make_class(tmp_path, [result("a", environment=name)]))
    assert said in words(tmp_path, "a")


def test_every_member_reads_the_group_the_penalty_and_the_rubric(tmp_path):
    student = Student(id="a", name="Student A", submitted_at="2026-03-02T09:00:00Z")
    make_class(tmp_path, [result("a")], [student])
    set_options(tmp_path, {"a": "Red", "b": "Red"}, due="2026-03-01T12:00+00:00", percent="10")
    write_reports(tmp_path)
    enter(tmp_path, "r1", "why", **{"for": "rubric"}, mark="2", comment="Names the distances.")
    enter(tmp_path, "a", "why", rubric="r1")
    write_reports(tmp_path)
    for member, partner in [("a", "b"), ("b", "Student A")]:
        page = words(tmp_path, member)
        assert f"Group: Red, with {partner}. 9 of 10 points" in page
        assert "Names the distances. (+2)" in page
        assert "Late penalty −1 Handed in 2026-03-02 09:00, 1 day late" in page
        assert "x = 2" in page
    report = Markup((tmp_path / "report.html").read_text(encoding="utf-8")).striptags()
    assert "2 students (2 autograded) with 1 submission" in report
    assert "Due 2026-03-01 12:00 (time zone UTC" in report
    assert report.count("1 day late 4 4 2 8 -1 9") == 2


def test_nothing_is_pending_under_a_total_that_a_ta_has_set(tmp_path):
    write_reports(make_class(tmp_path, [result("a")]))
    enter(tmp_path, "a", "total", mark="7")
    write_reports(tmp_path)
    assert "7 of 10 points" in words(tmp_path, "a")
    for name in ("students/a/feedback.html", "report.html", "answers.html"):
        assert "pending" not in (tmp_path / name).read_text(encoding="utf-8")


def test_one_students_page_is_refreshed_alone(tmp_path):
    write_reports(make_class(tmp_path, [result("a"), result("b")]))
    for student in "ab":
        enter(tmp_path, student, "why", mark="1")
    grades = read_grades(tmp_path)
    write_feedback(grades, grades.by_student["a"])
    assert "9 of 10 points" in words(tmp_path, "a")
    assert "8 of 8 points so far" in words(tmp_path, "b")


def test_a_folder_from_the_first_release_shows_its_notebooks(tmp_path):
    out = shutil.copytree(FIRST_RELEASE, tmp_path / "results")
    text, source, empty = read_notebook(out / "students/s001")
    assert text.html == "<h1>A <em>lab</em></h1>\n<pre><code>&lt;/div&gt;\n</code></pre>\n"
    assert source.source == '\nif a < b & c:\n    print("</pre>")'
    assert source.outputs == (
        Output("text", "</pre>\n"),
        Output("image", "iVBORw0KGgoAAAAA"),
        Output("error", "KeyError: 'Age'"),
    )
    assert (empty.number, empty.source) == (3, "")
    write_reports(out)
    page = feedback(out, "s001")
    for shown in (text.html, 'href="#finding-1-place"', 'id="finding-1-place"', "iVBORw0KGgo"):
        assert shown in page


def test_a_page_is_made_again_only_when_its_result_or_marks_change(tmp_path, monkeypatch):
    write_reports(make_class(tmp_path, [result(student) for student in "abc"]))
    made = []
    monkeypatch.setattr(Feedback, "page", lambda self: made.append(self.grade.student.id) or "")
    enter(tmp_path, "a", "why", comment="Good.")
    store(tmp_path, result("b"), [code("other = 1")])
    write_reports(tmp_path)
    assert made == ["a", "b"]
