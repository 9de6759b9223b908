"""Running the solution as a student would, in a Jupyter kernel, for its outputs and plots."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from pipegrade.course.build.course import temporary_folder
from pipegrade.course.build.mistakes import place
from pipegrade.errors import UserError
from pipegrade.lab import Lab

SKIP_TAG = "pipegrade-skip"
# Importing otter and scikit-learn in a cold kernel is no part of a cell's limit.
STARTUP_SECONDS = 120
UNSTABLE = re.compile(
    r" at 0x[0-9a-fA-F]+|^(?:CPU times|Wall time): .*\n?|^.* per loop \(.*\n?", re.M
)


def with_outputs(solution: NotebookNode, lab: Lab) -> NotebookNode:
    run = nbformat.from_dict(solution)
    seed = lab.config.seed
    seeding = f"import random, numpy; random.seed({seed}); numpy.random.seed({seed})"
    for cell in run.cells:
        if cell.cell_type == "code" and "grader.export(" in cell.source:
            cell.metadata["tags"] = [SKIP_TAG]
    run.cells.insert(0, nbformat.v4.new_code_cell(seeding))
    # A master may open the notebook's own file, as `otter.Notebook(name)` does.
    with temporary_folder({f"{lab.name}.ipynb": lab.release.encode(), **lab.files}) as folder:
        _run_in_kernel(run, folder, lab)
    result = nbformat.from_dict(solution)
    where, count = lab.name, 0
    for cell, ran in zip(result.cells, run.cells[1:], strict=True):
        if cell.cell_type != "code":
            continue
        count += 1
        # A check cell is ours, so its failure is reported at the answer before it.
        if "place" in cell.metadata:
            where = place(cell)
        _check_outputs(ran, where)
        outputs = [output for output in ran.outputs if output.get("name") != "stderr"]
        cell.outputs = [_stable(output, count, folder, cell.source) for output in outputs]
        cell.execution_count = count
    return result


def _run_in_kernel(notebook: NotebookNode, folder: Path, lab: Lab) -> None:
    # With no folders to search, `python3` is this very interpreter.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook,
        kernel,
        timeout=math.ceil(lab.config.limits.cell_seconds) + STARTUP_SECONDS,
        startup_timeout=STARTUP_SECONDS,
        allow_errors=True,
        coalesce_streams=True,
        skip_cells_with_tag=SKIP_TAG,
    )
    environment = {**os.environ, "TMPDIR": str(folder), "IPYTHONDIR": str(folder / ".ipython")}
    environment.pop("MPLBACKEND", None)
    try:
        client.execute(cwd=str(folder), env=environment, stderr=subprocess.DEVNULL, cleanup_kc=True)
    except (CellTimeoutError, DeadKernelError) as error:
        raise UserError(f"The solution of {lab.name} doesn't finish in Jupyter: {error}") from None


def _check_outputs(cell: NotebookNode, where: str) -> None:
    for output in cell.outputs:
        text = output.get("data", {}).get("text/plain", "")
        if output.output_type == "error":
            problem = f"{output.ename}: {output.evalue}"
            raise UserError(f"{where}: in Jupyter, this cell of the solution stops with {problem}")
        if "grader.check" in cell.source and "Test case failed" in text:
            raise UserError(f"{where}: in Jupyter, this solution fails a public test.\n{text}")


def _stable(output: NotebookNode, count: int, folder: Path, source: str) -> NotebookNode:
    def clean(text: str) -> str:
        for path, short in ((folder, "."), (sys.prefix, "<python>"), (sys.base_prefix, "<python>")):
            text = text.replace(f"{path}/", f"{short}/").replace(str(folder), ".")
        return UNSTABLE.sub("", text)

    if "text" in output:
        output.text = clean(output.text)
    if "execution_count" in output:
        output.execution_count = count
    data = output.get("data", {})
    # A passed check is drawn with a random emoji, and an estimator with 20 kB of style.
    if "grader.check" in source or "sk-container-id" in data.get("text/html", ""):
        data.pop("text/html", None)
    for kind in {"text/plain", "text/html"} & {*data}:
        data[kind] = clean(data[kind])
    return output
