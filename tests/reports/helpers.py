"""A results folder made without grading, and a TA who edits its mark sheet."""

import csv
import json

from pipegrade.files import write_atomically
from pipegrade.intake.student import Student
from pipegrade.lab import Manifest, Question
from pipegrade.marks.class_options import GivenOptions
from pipegrade.marks.folder import ROSTER_NAME, Roster
from pipegrade.results import (
    CaseResult,
    Finding,
    Histogram,
    QuestionResult,
    Result,
    WrittenAnswer,
)

LAB = Manifest(
    name="demo",
    title="A demo lab",
    questions=[
        Question(name="q1", points=4),
        Question(name="q2", points=4, title="Step 2: models"),
        Question(name="why", points=2, manual=True, prompt="Why **scale**?"),
    ],
)
SKEW = Finding(
    code="skew",
    title="Fare is still skewed",
    message="`Fare` reaches the model with skewness 4.6.",
    hint="Reshape it before scaling.",
    variable="preprocess",
    cell=2,
    plot=Histogram(title="Fare", edges=[-1, 0, 1, 2, 3], counts=[90, 20, 0, 1], mark=0),
)


def result(student, q1=4, answer="Distances.", finding=SKEW, **fields):
    case = CaseResult(name="t", title="It works", hidden=True, points=4, passed=q1 == 4)
    questions = {
        "q1": QuestionResult(score=q1, max_score=4, findings=[finding] * (q1 < 4), cases=[case]),
        "q2": QuestionResult(score=4, max_score=4),
    }
    return Result(
        **{"status": "graded", "file": "demo.ipynb", **fields},
        student=student,
        lab=LAB.name,
        score=q1 + 4,
        max_score=8,
        questions=questions,
        written={"why": WrittenAnswer(max_score=2, answer=answer)},
    )


def scoreless(student, status="unreadable", reason="It is a PDF. Hand in the notebook."):
    return Result(student=student, lab=LAB.name, status=status, max_score=8, reasons=[reason])


def code(source, **fields):
    return {"cell_type": "code", "source": source, **fields}


def store(out, result, cells=None):
    folder = out / "students" / result.student
    write_atomically(folder / "result.json", result.model_dump_json())
    if result.score is not None:
        cells = cells or [code(f"x = {n}") for n in range(3)]
        write_atomically(folder / "notebook.ipynb", json.dumps({"cells": cells}))


def make_class(out, results, students=None, system="folder", lab=LAB):
    students = students or [Student(id=each.student, lms_id=each.student) for each in results]
    roster = Roster(lab=lab, system=system, students=students)
    write_atomically(out / ROSTER_NAME, roster.model_dump_json())
    for each in results:
        store(out, each)
    return out


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_rows(path, rows, encoding="utf-8-sig", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        columns = dict.fromkeys(column for row in rows for column in row)
        writer = csv.DictWriter(file, list(columns), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def enter(out, student, question, /, **cells):
    """Fills in the student's row for the question, adding one if need be."""
    rows = read_rows(out / "marks.csv")
    row = next((r for r in rows if (r["student"], r["question"]) == (student, question)), None)
    if row is None:
        rows.append(row := {"student": student, "question": question})
    row.update(cells)
    save_rows(out / "marks.csv", rows)


def grades(out):
    return {row["student"]: row for row in read_rows(out / "grades.csv")}


def feedback(out, student):
    return (out / "students" / student / "feedback.html").read_text(encoding="utf-8")


def set_options(out, groups, due=None, percent=None):
    """`groups` has each student's group."""
    save_rows(out / "groups.csv", [{"student": s, "group": g} for s, g in groups.items()])
    GivenOptions(out / "groups.csv", due, percent).remember(out, LAB.name)
