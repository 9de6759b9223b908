"""Each lab as a student meets it: in a real kernel, on a machine without pipegrade."""

import json
import shutil

import nbformat
import pytest

from pipegrade.lab import built_labs, read_lab
from tests.course.build.helpers import REPOSITORY, environment, run

pytestmark = pytest.mark.slow

# As on Colab. `pipegrade build` runs each solution in a kernel on the grader's own versions.
LIBRARIES = ["scikit-learn==1.6.*", "pandas==2.2.*"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("student") / "venv"
    packages = ["otter-grader~=7.0", "ipykernel", "nbclient", "matplotlib"]
    programs = environment(folder, *packages, *LIBRARIES)
    assert "ModuleNotFound" in run(
        programs / "python", "-c", "import pipegrade", cwd=folder, code=1
    )
    return programs


def executed(programs, folder, notebook):
    """The code cells, after a run under the name that a second download gets."""
    path = folder / f"{notebook.stem} (1).ipynb"
    copy = nbformat.read(notebook, 4)
    elsewhere = f"import sys; assert sys.prefix == {str(programs.parent)!r}, 'wrong kernel'"
    copy.cells.append(nbformat.v4.new_code_cell(elsewhere))
    nbformat.write(copy, path)
    assert notebook.name not in [other.name for other in folder.iterdir()]
    command = [programs / "jupyter-execute", "--allow-errors", "--inplace", path]
    run(*command, cwd=folder)
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def errors(cells):
    return [out.evalue for cell in cells for out in cell.outputs if out.output_type == "error"]


def check_results(cells):
    checks = [cell for cell in cells if cell.source.startswith('grader.check("')]
    return [cell.outputs[-1].data["text/plain"] for cell in checks]


@pytest.mark.parametrize("name", built_labs(REPOSITORY))
def test_the_release_runs_and_its_checks_pass_on_the_solution(programs, name, tmp_path):
    lab = read_lab(REPOSITORY, name)
    shutil.copytree(REPOSITORY / "release" / name / "data", tmp_path / "data")
    (tmp_path / "another.ipynb").write_text(json.dumps({}))

    untouched = executed(programs, tmp_path, REPOSITORY / "release" / name / f"{name}.ipynb")
    assert errors(untouched) == []
    assert ["failed" in text for text in check_results(untouched)] == [True] * len(lab.tests)

    solved = executed(programs, tmp_path, REPOSITORY / "solutions" / name / f"{name}.ipynb")
    assert errors(solved) == []
    passed = ["All test cases passed" in text for text in check_results(solved)]
    assert passed == [True] * len(lab.tests)
