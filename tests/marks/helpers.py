"""A class with groups and times, made without grading."""

from pipegrade.marks.class_options import GivenOptions
from pipegrade.reports.update import write_reports
from tests.reports.helpers import LAB, grades, make_class, read_rows, result, save_rows


def handed_in(out, *students, q1=None, system="folder"):
    """Each has 8 autograded points unless `q1` says less, and a written answer worth 2."""
    points = q1 or [4] * len(students)
    results = [result(student.id, q1=own) for student, own in zip(students, points, strict=True)]
    write_reports(make_class(out, results, list(students), system))


def remember(out, groups=None, due=None, late_penalty=None):
    path = out.with_name("groups.csv")
    if groups:
        path.write_text(groups, encoding="utf-8")
    GivenOptions(path if groups else None, due, late_penalty).remember(out, LAB.name)


def add_row(out, **cells):
    save_rows(out / "marks.csv", [*read_rows(out / "marks.csv"), cells])


def totals(out):
    write_reports(out)
    return {student: row["total"] for student, row in grades(out).items()}
