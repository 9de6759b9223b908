"""`grades.csv` has a row for each student, and so for each member of a group."""

import csv
import io

from pipegrade.lab import Manifest
from pipegrade.marks.cell_text import escape_formulas, number_text, sheet_text
from pipegrade.marks.grades import StudentGrade

GRADES_NAME = "grades.csv"
PENDING = "pending"


def grades_table(lab: Manifest, grades: list[StudentGrade]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    questions = [sheet_text(question.name) for question in lab.questions]
    scores = ["score", "max_score", *questions, "total", "max_total"]
    about = ["late", "submitted_at", "attention"]
    # Columns are added at the end, since programs may count them.
    added = ["earned", "late_penalty", "days_late", "group", "submission"]
    writer.writerow(["student", "name", "email", "status", *scores, *about, *added])
    writer.writerows(_row(lab, grade) for grade in grades)
    return text.getvalue().encode("utf-8-sig")


def _row(lab: Manifest, grade: StudentGrade) -> list[str]:
    student = grade.student
    most = sum(question.points for question in lab.questions)
    most_autograded = sum(question.points for question in lab.questions if not question.manual)
    parts = [_cell(part.points, part.pending) for part in grade.parts]
    penalty, submission = None, ""
    if grade.earned is not None:
        penalty = grade.penalty
    if grade.has_result:
        submission = grade.submission.id
    return [
        escape_formulas(student.id),
        *map(sheet_text, [student.name, student.email, grade.status]),
        _cell(grade.autograded),
        _cell(most_autograded),
        *parts,
        _cell(grade.total, grade.is_pending),
        _cell(most),
        {True: "yes", False: "no", None: ""}[grade.lateness.late],
        sheet_text(grade.submitted_at),
        sheet_text(" ".join(grade.attention)),
        _cell(grade.earned),
        _cell(penalty),
        _cell(grade.lateness.days),
        sheet_text(grade.group),
        sheet_text(submission),
    ]


def _cell(number: float | None, is_pending: bool = False) -> str:
    if is_pending:
        return PENDING
    if number is None:
        return ""
    return number_text(number)
