"""A small lab, and the ways in which its notebook reaches a grader."""

import io
import json
import tarfile
import zipfile

from pipegrade.config import Config
from pipegrade.intake.handed_in import read_submission
from pipegrade.lab import Lab, Manifest, Question

PLACEHOLDER = "_Type your answer here, replacing this text._"
WHY = "**Why** does the mean move when one value is extreme?"
WHEN = "When would you report the median\nrather than the mean?"
Q1 = "mean_height = heights.mean()\nspread = heights.std()"
Q2 = "def centre(values):\n    return values - values.mean()\n\ncentred = centre(heights)"
DATA = b"height\n1\n2\n"


def cell(kind, source, *tags):
    extra = {"outputs": [], "execution_count": None} if kind == "code" else {}
    metadata = {"tags": list(tags)} if tags else {}
    return {"cell_type": kind, "metadata": metadata, "source": source.splitlines(True), **extra}


def notebook(*cells, assignment=None):
    metadata = {"otter": {"assignment_name": assignment}} if assignment else {}
    return {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}


def heights(q1=Q1, q2=Q2, why=PLACEHOLDER, when=PLACEHOLDER):
    return notebook(
        cell("code", 'import otter\ngrader = otter.Notebook("heights.ipynb")'),
        cell("markdown", "# Heights of trees\n\nMeasure the middle and the spread of a column."),
        cell("code", 'import pandas as pd\nheights = pd.read_csv("data/trees.csv").height', "load"),
        cell("code", q1, "q1", "otter_answer_cell"),
        cell("code", 'grader.check("q1")'),
        cell("markdown", f"<!-- BEGIN QUESTION -->\n\n{WHY}"),
        cell("markdown", why, "otter_answer_cell"),
        cell("markdown", "<!-- END QUESTION -->\n\n## Next\n\nNow move the column to zero."),
        cell("code", q2, "q2", "otter_answer_cell"),
        cell("code", 'grader.check("q2")'),
        cell("markdown", f"<!-- BEGIN QUESTION -->\n\n{WHEN}"),
        cell("markdown", when, "otter_answer_cell"),
        cell("markdown", "<!-- END QUESTION -->\n\n## Hand in\n\nSave the notebook and upload it."),
        assignment="heights",
    )


def saved(content, encoding="utf-8"):
    return json.dumps(content, indent=1, ensure_ascii=False).encode(encoding)


def stripped(content):
    for part in [content, *content["cells"]]:
        part["metadata"] = {}
    return content


BLANK = saved(
    heights("mean_height = ...\nspread = ...", "def centre(values):\n    ...\n\ncentred = ...")
)
WORKED = saved(heights())
LAB = Lab(
    manifest=Manifest(
        name="heights",
        title="Heights of trees",
        questions=[
            Question(name="q1", points=1),
            Question(name="why", points=1, manual=True, prompt=WHY),
            Question(name="q2", points=1),
            Question(name="when", points=1, manual=True, prompt=WHEN),
        ],
    ),
    tests={"q1": "def test(mean_height, spread): ...", "q2": "def test(centre, centred): ..."},
    files={"data/trees.csv": DATA},
    release=BLANK.decode(),
    config=Config(),
)


def read(content, name="heights.ipynb"):
    return read_submission({name: content if isinstance(content, bytes) else saved(content)}, LAB)


def code(submission):
    return [cell.source for cell in submission.cells if cell.kind == "code"]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def tarred(files, compression=""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def write_tree(folder, files):
    for name, content in files.items():
        path = folder / name
        if name.endswith("/"):
            path.mkdir(parents=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return folder
