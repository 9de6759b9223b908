"""Running otter's own assign and generate, in a temporary folder."""

import copy
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import nbformat
import otter.assign
import yaml
from nbformat import NotebookNode
from otter.assign.blocks import is_assignment_config_cell

from pipegrade.course.build.assignment_config import AssignmentConfig
from pipegrade.course.build.course import temporary_folder
from pipegrade.course.build.master import is_setup
from pipegrade.errors import UserError


@dataclass
class Assigned:
    release: NotebookNode
    solution: NotebookNode
    tests: dict[str, str]
    generated_zip: bytes


def run_otter(name: str, master: NotebookNode, settings: AssignmentConfig, seed: int) -> Assigned:
    config = yaml.safe_dump({**settings.for_otter, "generate": {"seed": seed}})
    prepared = copy.deepcopy(master)
    kept = [nbformat.v4.new_raw_cell(f"# ASSIGNMENT CONFIG\n{config}")]
    for cell in prepared.cells:
        if not is_setup(cell) and not is_assignment_config_cell(cell):
            kept.append(cell)
    prepared.cells = kept
    for number, cell in enumerate(prepared.cells):  # An older notebook's cells have no ids.
        cell["id"] = f"cell-{number}"
    inputs = {**settings.files, f"{name}.ipynb": nbformat.writes(prepared).encode()}
    with temporary_folder(inputs) as work, temporary_folder({}) as out:
        try:
            otter.assign.main(str(work / f"{name}.ipynb"), str(out), no_run_tests=True)
        except Exception as error:  # Otter has no error class of its own for a bad master.
            file = master.cells[0].metadata.place.file
            raise UserError(f"{file}: otter assign refuses this master: {error}") from None
        generated = next((out / "autograder").glob(f"{name}-autograder_*.zip")).read_bytes()
        release = nbformat.read(out / "student" / f"{name}.ipynb", as_version=4)
        solution = nbformat.read(out / "autograder" / f"{name}.ipynb", as_version=4)
    tests = {}
    with zipfile.ZipFile(io.BytesIO(generated)) as archive:
        for path in archive.namelist():
            if path.startswith("tests/"):
                tests[Path(path).stem] = archive.read(path).decode()
    return Assigned(release, solution, tests, generated)
