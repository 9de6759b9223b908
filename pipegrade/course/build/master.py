"""Reading a master notebook, so that each cell knows its place in the author's file."""

import ast
import json
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode
from otter.assign.blocks import extract_all_fenced_otter_cells
from otter.assign.utils import AssignNotebookFormatException, is_ignore_cell

from pipegrade.course.build.course import Source, read_text, short_path
from pipegrade.course.build.mistakes import Mistakes, mistake
from pipegrade.errors import UserError

SETUP_TAG = "hidden-setup"
PUBLIC_SETUP_TAG = "public-setup"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def read_master(source: Source, mistakes: Mistakes) -> NotebookNode:
    """Otter's fenced markers become raw cells, and the cells that it ignores are left out."""
    path = _master_path(source)
    text = read_text(path)
    if path.suffix == ".ipynb":
        cells = _notebook_cells(text, path)
    else:
        cells = _script_cells(text, path, mistakes)
    _require_otters_format(cells, path)
    master = nbformat.v4.new_notebook(metadata={"kernelspec": KERNEL})
    for cell in cells:
        if not cell.source.strip() and not cell.metadata.get("tags") and cell.cell_type != "code":
            continue
        for tag in cell.metadata.get("tags", []):
            meant = get_close_matches(str(tag).lower(), [SETUP_TAG, PUBLIC_SETUP_TAG], cutoff=0.8)
            if meant and meant[0] != tag:
                mistakes.add(cell, f"the tag {tag} hides nothing. Spell it {meant[0]}.")
                cell.metadata.tags = meant[:1]
        try:
            parts = extract_all_fenced_otter_cells([cell])
        except AssignNotebookFormatException:
            mistakes.add(cell, "an ```otter block isn't closed. End it with ```.")
            continue
        for part in parts:
            part.metadata["place"] = cell.metadata.place
            # Otter looks for a marker in a cell's very first line.
            if part.cell_type == "raw":
                part.source = part.source.strip()
        master.cells += [part for part in parts if not is_ignore_cell(part)]
    return master


def parse(cell: NotebookNode) -> ast.Module:
    try:
        return ast.parse(cell.source)
    except SyntaxError as error:
        raise mistake(cell, f"this isn't valid Python: {error.msg}.", error.lineno or 1) from None


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def is_setup(cell: NotebookNode) -> bool:
    """Say whether the cell is for the tests, and so is no cell of the handout."""
    return has_tag(cell, SETUP_TAG) or has_tag(cell, PUBLIC_SETUP_TAG)


def read_settings(cell: NotebookNode, text: str) -> dict[str, Any]:
    """The YAML under a marker. `text` starts at the cell's first line."""
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise mistake(
            cell,
            f"these settings aren't valid YAML: {getattr(error, 'problem', error)}. "
            "Write `key: value`, with quotes around a value that holds a colon.",
            mark.line + 1 if mark else 1,
        ) from None
    if not isinstance(settings, dict):
        raise mistake(
            cell, "write each setting here as `key: value`, with a space after the colon."
        )
    return settings


def line_of_setting(cell: NotebookNode, key: object) -> int:
    found = re.search(rf"(?m)^[ \t]*{re.escape(str(key))}[ \t]*:", cell.source)
    return cell.source[: found.start()].count("\n") + 1 if found else 1


def _master_path(source: Source) -> Path:
    script, notebook = (source.folder / f"{source.name}{end}" for end in (".py", ".ipynb"))
    if script.is_file() and notebook.is_file():
        raise UserError(
            f"Both {short_path(script)} and {notebook.name} are there, and a lab has one master. "
            "Move away the one that you don't edit."
        )
    if not script.is_file() and not notebook.is_file():
        raise UserError(
            f"{short_path(source.folder)} has no master. Name it after its folder: "
            f"{script.name} or {notebook.name}."
        )
    return script if script.is_file() else notebook


def _require_otters_format(cells: list[NotebookNode], path: Path) -> None:
    text = "\n".join(cell.source for cell in cells)
    if re.search(r"(?mi)^\s*#\s*BEGIN QUESTION", text):
        return
    if any("nbgrader" in cell.metadata for cell in cells) or "### BEGIN HIDDEN TESTS" in text:
        kind = "an nbgrader source"
        advice = (
            "Put each answer and its tests between otter's markers, as in the lab that "
            "`pipegrade new LAB` writes. The build then makes an nbgrader course of it too."
        )
    elif re.search(r"(?m)^```\s*BEGIN QUESTION", text):
        kind = "in the format of otter before version 4"
        advice = (
            "Give each question raw cells as markers, as in the lab that `pipegrade new` writes."
        )
    elif "otter.Notebook(" in text and "grader.check(" in text:
        kind = "a notebook that otter assign has written"
        advice = "Give the master that it was made from, or grade with its autograder zip."
    else:
        return
    raise UserError(f"{short_path(path)} is {kind}, and not an otter master. {advice}")


def _notebook_cells(text: str, path: Path) -> list[NotebookNode]:
    try:
        json.loads(text)
        return _placed(nbformat.reads(text, as_version=4).cells, path, [])
    except json.JSONDecodeError as error:
        problem = f", line {error.lineno}: this isn't JSON ({error.msg})"
    except (nbformat.ValidationError, ValueError, AttributeError, KeyError, TypeError):
        problem = ": this isn't a notebook"
    raise UserError(
        f"{short_path(path)}{problem}. Look for a merge conflict, or save it again from Jupyter."
    )


def _script_cells(text: str, path: Path, mistakes: Mistakes) -> list[NotebookNode]:
    try:
        cells = jupytext.reads(text, fmt="py:percent").cells
    except (yaml.YAMLError, ValueError, nbformat.ValidationError) as error:
        raise UserError(f"{short_path(path)} isn't in jupytext's percent format: {error}") from None
    lines = enumerate(text.split("\n"), 1)
    _placed(cells, path, [number for number, line in lines if re.match(r"\s*#\s*%%(\s|$)", line)])
    for cell in cells:
        # A tag that jupytext can't read would put a hidden cell into the release.
        if {"incorrectly_encoded_metadata"} & {*cell.metadata} or not isinstance(
            cell.metadata.get("tags", []), list
        ):
            mistakes.add(cell, 'write the cell\'s tags like this: # %% tags=["q1"]', 0)
            cell.metadata.tags = []
    return cells


def _placed(cells: list[NotebookNode], path: Path, starts: list[int]) -> list[NotebookNode]:
    """`starts` are the lines of the `# %%` markers; text before the first makes one more cell."""
    if len(starts) not in (len(cells), len(cells) - 1):
        starts = []
    starts = [0] * (len(cells) - len(starts)) + starts
    for number, (cell, start) in enumerate(zip(cells, starts, strict=True), 1):
        cell.metadata["place"] = {"file": short_path(path), "cell": number, "line": start}
    return cells
