"""Turning otter's two notebooks into ones that are the same on every build."""

import hashlib
import json
from collections import Counter
from typing import Any

import nbformat
from nbformat import NotebookNode
from otter.assign.cell_factory import CellFactory
from otter.assign.solutions import ANSWER_CELL_TAG, SOLUTION_CELL_TAG

from pipegrade.course.build.master import KERNEL, has_tag
from pipegrade.course.build.outline import Outline
from pipegrade.course.build.question_blocks import QuestionBlock
from pipegrade.course.build.testfiles import as_file
from pipegrade.routes.nbgrader import without_markers
from pipegrade.routes.nbgrader_tests import installing

LOCKED = {"editable": False, "deletable": False}
PLACEHOLDER = CellFactory.create_markdown_response_cell().source

# Otter's own first cell opens the notebook by its name, to read the tests from its metadata. That
# fails on a renamed copy, and Colab has no file to open. A folder of tests works everywhere.
# The line of versions stays in the saved notebook, and tells the grader which environment to use.
# The stamp tells it which wording the student had, where the text cells are gone.
INIT_CELL = """\
# Initialize Otter: run this cell first. It sets up grader.check, and you needn't read it.
{stamp}
import importlib.metadata as _metadata, pathlib as _pathlib
import platform as _platform, tempfile as _tempfile

_versions = ["Python " + _platform.python_version()]
for _library in ["numpy", "pandas", "scikit-learn"]:
    try:
        _versions.append(_library + " " + _metadata.version(_library))
    except ImportError:
        pass
print(", ".join(_versions))

try:
    import otter
except ImportError:
    get_ipython().run_line_magic("pip", "install --quiet otter-grader~=7.0")
    import otter
{helpers}
_tests = _tempfile.mkdtemp()
for _question, _test in [
{tests}
]:
    _pathlib.Path(_tests, _question + ".py").write_text(_test, errors="backslashreplace")
_notebook = "{name}.ipynb" if _pathlib.Path("{name}.ipynb").exists() else None
grader = otter.Notebook(_notebook, tests_dir=_tests)"""

# Otter has no setting for this. It puts the test's file and line in front of each message.
PLAIN_MESSAGES = """\
from otter.test_files import ExceptionTestFile as _File
_full = _File._generate_error_message
_File._generate_error_message = lambda file, error: (
    str(error) if type(error) is AssertionError and error.args else _full(file, error))"""


def finish(
    notebook: NotebookNode,
    name: str,
    outline: Outline,
    public: dict[str, Any],
    helpers: str,
    stamp: str,
) -> NotebookNode:
    """Cells keep their `place` in the master, for messages; `as_bytes` drops it."""
    cells = [
        _init_cell(name, public, helpers, stamp),
        *_with_check_cells(notebook.cells[1:], outline),
    ]
    cells = _tag_answers(cells, outline)
    seen: Counter[str] = Counter()
    for cell in cells:
        tags = [tag for tag in cell.metadata.get("tags", []) if not tag.startswith("otter_")]
        key = " ".join(tags) or cell.source
        seen[key] += 1
        cell["id"] = hashlib.sha256(f"{name} {key} {seen[key]}".encode()).hexdigest()[:8]
        kept = (*LOCKED, "tags", "jupyter", "cellView", "slideshow", "place")
        cell.metadata = {key: value for key, value in cell.metadata.items() if key in kept}
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    otter = {"assignment_name": name, "OK_FORMAT": notebook.metadata.otter.OK_FORMAT}
    metadata = {
        "kernelspec": KERNEL,
        "language_info": {"name": "python"},
        "otter": {**otter, "tests": public},
    }
    return nbformat.from_dict(
        {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    )


def drop_markers(solution: NotebookNode) -> None:
    """Otter leaves its markers, and the students' prompts, in the solution's code."""
    for cell in solution.cells:
        if cell.cell_type == "code" and has_tag(cell, ANSWER_CELL_TAG):
            cell.source = without_markers(cell.source)


def as_bytes(notebook: NotebookNode) -> bytes:
    bare = nbformat.from_dict(notebook)
    for cell in bare.cells:
        cell.metadata.pop("place", None)
    return (nbformat.writes(bare) + "\n").encode()


def _init_cell(name: str, public: dict[str, Any], helpers: str, stamp: str) -> NotebookNode:
    # Through JSON, to be rid of NotebookNode's repr.
    plain = json.loads(json.dumps(public))
    lines = [f"    ({question!r}, {as_file(test)!r})," for question, test in plain.items()]
    folded = {"jupyter": {"source_hidden": True}, "cellView": "form"}
    if helpers:
        helpers = "\n" + installing(f"{helpers}\n{PLAIN_MESSAGES}") + "\n"
    source = INIT_CELL.format(name=name, tests="\n".join(lines), helpers=helpers, stamp=stamp)
    return nbformat.v4.new_code_cell(source, metadata=LOCKED | folded)


def _with_check_cells(cells: list[NotebookNode], outline: Outline) -> list[NotebookNode]:
    """Otter gives a question with only hidden tests no check cell, but a mark in the metadata."""
    wanted = {question.name for question in outline.questions if question.config.check_cell}
    result = []
    for cell in cells:
        result.append(cell)
        for name in cell.metadata.get("otter", {}).get("tests", []):
            if name in wanted:
                remark = "# This question has only hidden tests, which run after you hand in."
                source = f'{remark}\ngrader.check("{name}");'
                result.append(nbformat.v4.new_code_cell(source, metadata=LOCKED))
    return result


def _tag_answers(cells: list[NotebookNode], outline: Outline) -> list[NotebookNode]:
    """Makes the solution look like a submission, and tags an answer with its question's name."""
    result: list[NotebookNode] = []
    for cell in cells:
        if has_tag(cell, SOLUTION_CELL_TAG):
            tags = [tag for tag in cell.metadata.tags if tag != SOLUTION_CELL_TAG]
            cell.metadata.tags = [*tags, ANSWER_CELL_TAG]
            if result[-1].source == PLACEHOLDER:
                result.pop()
        result.append(cell)
    for question in outline.questions:
        _tag_last_answer(result, question)
    return result


def _tag_last_answer(cells: list[NotebookNode], question: QuestionBlock) -> None:
    places = [cell.metadata.place for cell in question.solution if cell.cell_type == "code"]
    is_tagged_by_author = any(has_tag(cell, question.name) for cell in cells)
    if not places or is_tagged_by_author:
        return
    for cell in cells:
        if cell.metadata.get("place") == places[-1] and has_tag(cell, ANSWER_CELL_TAG):
            cell.metadata.tags.insert(0, question.name)
