"""What `feedback.zip` holds for each system."""

import ast
import io
import re
import zipfile

import nbformat
import pytest

from pipegrade.intake.student import Student
from pipegrade.marks.class_options import read_options, save_options
from pipegrade.marks.memberships import WorksheetRow
from pipegrade.reports.handback import canvas_upload
from pipegrade.reports.update import write_reports
from tests.reports.helpers import SKEW, code, enter, make_class, result, set_options, store

FINDING = SKEW.model_copy(update={"line": 2, "excerpt": "y = 2", "hint": "<b>$\\a$\r1 +"})


def handed_back(out):
    write_reports(out)
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def from_canvas(out, upload):
    student = Student(id="101", lms_id="101", files=[f"student_101_9001_{upload}"])
    verdict = result("101", q1=1, finding=FINDING)
    outputs = [{"output_type": "display_data", "data": {"image/png": "iVBORw0KGgoAAAAA"}}]
    cells = [{"cell_type": "markdown", "source": "A\nlab"}, code("x = 1\ny = 2", outputs=outputs)]
    store(make_class(out, [verdict], [student], "canvas"), verdict, cells)
    [(name, content)] = handed_back(out).items()
    return name, content


@pytest.mark.parametrize(
    "user, files, name",
    [
        ("101", ["student_LATE_101_9001_a_1_2.ipynb"], "student_101_9001_feedback.ipynb"),
        ("48101", ["team_1_48101_9001_a.ipynb"], "team1_48101_9001_feedback.ipynb"),
        ("48101", ["7_48101_9001_a.ipynb"], "group7_48101_9001_feedback.ipynb"),
        ("anon_aB3", ["anon_aB3_9001_a.ipynb"], "anon_aB3_9001_feedback.ipynb"),
        ("anon_aB3", ["LATE_anon_aB3_9001_a.PY"], "anon_aB3_9001_feedback.py"),
        ("1", ["s_1_7_a.ipynb", "s_1_8_a-1.ipynb", "s_1_9_helpers.py"], "s_1_8_feedback.ipynb"),
        ("1", ["download/s_1_7_lab.zip/lab/a.ipynb"], "s_1_7_feedback.zip"),
    ],
)
def test_a_canvas_name_has_both_ids_and_no_other_number(user, files, name):
    assert canvas_upload(Student(id=user, lms_id=user, files=files)).feedback_name == name


def test_an_uploaded_notebook_gets_a_notebook(tmp_path):
    _, content = from_canvas(tmp_path, "lab.ipynb")
    notebook = nbformat.reads(content.decode(), 4)
    nbformat.validate(notebook)
    score, finding, *_, pointer, own = notebook.cells
    assert "5 of 8 points so far" in score.source
    assert "cell 2, line 2" in finding.source
    assert "np.cbrt" in finding.source
    assert "&lt;b&gt;" in finding.source
    assert "2 | y = 2" in pointer.source
    for here, there in [(finding, pointer), (pointer, finding)]:
        anchor = re.search(r"]\(#(.*)\)", here.source)[1]
        assert f'id="{anchor}"' in there.source
    assert (own.source, list(own.outputs[0].data)) == ("x = 1\ny = 2", ["image/png"])


def test_the_set_up_cell_is_folded_in_the_notebook(tmp_path):
    student = Student(id="101", lms_id="101", files=["student_101_9001_lab.ipynb"])
    make_class(tmp_path, [result("101")], [student], "canvas")
    store(tmp_path, result("101"), [code("# Initialize Otter\nimport otter"), code("x = 1")])
    [content] = handed_back(tmp_path).values()
    *_, set_up, own = nbformat.reads(content.decode(), 4).cells
    assert (set_up.metadata.cellView, set_up.metadata.jupyter.source_hidden) == ("form", True)
    assert own.metadata == {}


def test_an_uploaded_script_gets_the_same_code_with_comments(tmp_path):
    _, content = from_canvas(tmp_path, "lab.py")
    assert ast.unparse(ast.parse(content)) == "x = 1\ny = 2"
    assert b"# >>> Finding 1: Fare is still skewed\n#   2 | y = 2\n" in content
    assert b"5 of 8 points so far" in content


def test_an_uploaded_zip_gets_a_zip_with_the_page(tmp_path):
    _, content = from_canvas(tmp_path, "lab.zip")
    page = zipfile.ZipFile(io.BytesIO(content)).read("feedback.html")
    assert b"See cell 2, line 2" in page


def test_an_uploaded_pdf_gets_a_pdf(tmp_path):
    name, content = from_canvas(tmp_path, "lab.pdf")
    assert (name, content[:5]) == ("student_101_9001_feedback.pdf", b"%PDF-")


def test_the_report_names_those_whom_canvas_cannot_reach(tmp_path):
    assert from_canvas(tmp_path, "lab.docx")[0] == "101/feedback.html"
    assert "attached to for 101" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "system, upload, shared",
    [
        ("canvas", "Red_7_9001_lab.html", "Red_7_9001_feedback.html"),
        (
            "moodle",
            "Red_7_assignsubmission_file/lab.ipynb",
            "Red_7_assignsubmission_file_/feedback.html",
        ),
    ],
)
def test_a_groups_file_tells_no_member_of_anothers_own_mark(tmp_path, system, upload, shared):
    group = Student(id="7", lms_id="7", name="Red", files=[upload])
    set_options(make_class(tmp_path, [result("7")], [group], system), {"a": "Red", "b": "Red"})
    assert b"Feedback for a, b" in handed_back(tmp_path)[shared]
    enter(tmp_path, "b", "q1", mark="0.25", comment="You were absent.")
    files = handed_back(tmp_path)
    assert set(files) == {shared, "a/feedback.html", "b/feedback.html"}
    for private in (b"You were absent.", b"0.25"):
        assert [name for name in files if private in files[name]] == ["b/feedback.html"]


def test_on_moodle_without_groups_each_partner_gets_their_own_page(tmp_path):
    first = Student(id="31", lms_id="31", name="A", files=["A_31_assignsubmission_file/lab.ipynb"])
    make_class(tmp_path, [result("31")], [first], "moodle")
    worksheet = [WorksheetRow(student="32", name="B", group="")]
    set_options(tmp_path, {"31": "Red", "32": "Red"})
    save_options(tmp_path, read_options(tmp_path).model_copy(update={"worksheet": worksheet}))
    assert list(handed_back(tmp_path)) == [
        f"{start}_assignsubmission_file_/feedback.html" for start in ("A_31", "B_32")
    ]
