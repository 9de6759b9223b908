"""An nbgrader course, made from the same masters as the otter labs."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from otter.assign.blocks import (
    BlockType,
    get_cell_config,
    is_assignment_config_cell,
    is_block_boundary_cell,
)
from otter.assign.solutions import remove_ignored_lines, replace_solutions

from pipegrade.config import CONFIG_NAME, Config, CourseConfig
from pipegrade.errors import UserError
from pipegrade.files import write_atomically
from pipegrade.lab import Lab
from pipegrade.routes.nbgrader_tests import NbgraderTests, check_cells, helper_cell, quoted

_CONFIG = Path(__file__).with_name("nbgrader_config.py.in")
BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
_OTTER_MARKERS = re.compile(
    r"^[^\n]*# BEGIN PROMPT.*?# END PROMPT[^\n]*\n?"
    r"|^[ \t]*# (BEGIN|END) SOLUTION[^\n]*\n?"
    r"|[ \t]*# ?(SOLUTION( NO PROMPT)?|SEED|END SOLUTION)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)


def write_nbgrader_lab(
    lab: Lab, master: NotebookNode, course_dir: Path, tests: NbgraderTests | None = None
) -> None:
    """Adds one lab to the course, or replaces it. `master` still has its otter markers."""
    tests = tests or NbgraderTests(lab.tests)
    cells = [new_code_cell(helper_cell(tests.helpers), metadata=_metadata("helper", locked=True))]
    cells += _converted(lab, master, tests)
    if len(cells) > 1 and cells[1].cell_type == "markdown":
        cells[:2] = cells[1], cells[0]  # the title comes first
    for number, cell in enumerate(cells, 1):
        cell.id = f"cell-{number}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})

    folder = course_dir / "source" / lab.name
    shutil.rmtree(folder, ignore_errors=True)
    write_atomically(folder / f"{lab.name}.ipynb", nbformat.writes(notebook) + "\n")
    for path, content in lab.files.items():
        write_atomically(folder / path, content)
    # The leakage twin looks beside the notebook. Students get this file, so otter's keys stay out.
    for_twin = Config(seed=lab.config.seed, pipegrade=CourseConfig(limits=lab.config.limits))
    if for_twin != Config():
        write_atomically(folder / CONFIG_NAME, for_twin.model_dump_json(indent=2) + "\n")
    settings = Template(_CONFIG.read_text(encoding="utf-8")).substitute(
        seconds=round(lab.config.limits.total_seconds) or 1, seed=lab.config.seed
    )
    write_atomically(course_dir / "nbgrader_config.py", settings)


def _converted(lab: Lab, master: NotebookNode, tests: NbgraderTests) -> Iterator[NotebookNode]:
    question, block = "", None
    inside: list[tuple[BlockType | None, NotebookNode]] = []
    for cell in master.cells:
        is_setup = {"hidden-setup", "public-setup"} & {*cell.metadata.get("tags", [])}
        if is_assignment_config_cell(cell) or is_setup:
            continue
        if is_block_boundary_cell(cell, BlockType.QUESTION):
            question, inside = get_cell_config(cell)["name"], []
        elif is_block_boundary_cell(cell, BlockType.QUESTION, end=True):
            yield from _question_cells(lab, question, inside, tests)
            question = ""
        elif begun := _block_marked_by(cell):
            block = begun
        elif _block_marked_by(cell, end=True):
            block = None
        elif not question:
            yield _copy(cell)
        elif block != BlockType.TESTS:
            inside.append((block, _copy(cell)))


def _copy(cell: NotebookNode) -> NotebookNode:
    source = "\n".join(remove_ignored_lines(cell.source.split("\n")))
    if cell.cell_type == "markdown":
        source = source.replace("`grader.check` cell", "check cell")
    copy = getattr(nbformat.v4, f"new_{cell.cell_type}_cell")(source)
    if "tags" in cell.metadata:
        copy.metadata.tags = list(cell.metadata.tags)
    if cell.get("attachments"):
        copy.attachments = cell.attachments
    return copy


def _block_marked_by(cell: NotebookNode, end: bool = False) -> BlockType | None:
    for block in BlockType:
        if is_block_boundary_cell(cell, block, end=end):
            return block
    return None


def _question_cells(
    lab: Lab, name: str, parts: list[tuple[BlockType | None, NotebookNode]], tests: NbgraderTests
) -> list[NotebookNode]:
    written = next((question for question in lab.written if question.name == name), None)
    cells: list[NotebookNode] = []
    answers: list[NotebookNode] = []
    for block, cell in parts:
        is_given = "otter_include" in cell.metadata.get("tags", [])
        if block == BlockType.SOLUTION and not is_given:
            if cell.cell_type == "code":
                cell.source = _answer_source(name, cell.source)
            elif not written or any(answer.cell_type == "markdown" for answer in answers):
                continue  # an explanation of the solution, with no answer to take its place
            answers.append(cell)
            cell.metadata.update(_metadata(f"{name}-answer-{len(answers)}", solution=True))
        cells.append(cell)

    if written:
        if not answers:
            answers.append(new_markdown_cell())
            cells += answers
        marked = next((cell for cell in answers if cell.cell_type == "markdown"), answers[0])
        marked.metadata.update(_metadata(name, solution=True, points=written.points))
    elif name in tests.files:
        cells += _test_cells(lab, name, tests)
    return cells


def _test_cells(lab: Lab, name: str, tests: NbgraderTests) -> Iterator[NotebookNode]:
    points = {question.name: question.points for question in lab.autograded}
    factor = lab.config.scaled(points)[name] / points[name] if points[name] else 1
    for number, check in enumerate(check_cells(name, tests.files[name], tests.helpers), 1):
        metadata = _metadata(f"{name}-test-{number}", locked=True, points=check.points * factor)
        yield new_code_cell(check.source, metadata=metadata)


def _answer_source(question: str, source: str) -> str:
    """Runs as the solution, and is otter's outline once nbgrader has cut the marked regions."""
    outline = "\n".join(replace_solutions(source.split("\n"), "python")).strip("\n")
    literal = quoted(outline)
    if "\n" not in literal:
        raise UserError(
            f"An answer cell of {question} uses both kinds of triple quotes outside its solution, "
            "which nbgrader's copy can't hold. Use one kind."
        )
    opening, *_, closing = literal.split("\n")
    return "\n".join([BEGIN, opening, END, outline, BEGIN, closing, without_markers(source), END])


def without_markers(source: str) -> str:
    """A solution's code, without otter's markers and the prompts meant for students."""
    return _OTTER_MARKERS.sub("", source).strip("\n")


def _metadata(
    grade_id: str, *, solution: bool = False, locked: bool = False, points: float | None = None
) -> dict[str, Any]:
    fields = {"schema_version": 3, "grade_id": grade_id, "task": False}
    fields |= {"grade": points is not None, "solution": solution, "locked": locked}
    return {"nbgrader": fields if points is None else fields | {"points": points}}
