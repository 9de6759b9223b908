"""What a person should look at in a notebook that stock otter or nbgrader has run.

Neither tool has a status `review`, so the reasons are read from the cells' outputs.
"""

from nbformat import NotebookNode

from pipegrade.results import DOUBT

_RAN = "pipegrade_ran"
_OF_THE_MACHINE = ("ModuleNotFoundError", "FileNotFoundError")
_TIMEOUTS = ("CellTimeoutError", "KeyboardInterrupt")


def note_cells_that_ran(notebook: NotebookNode) -> None:
    """Note which cells ran without an error for their author, before the outputs are replaced."""
    for cell in notebook.cells:
        has_run = cell.get("execution_count") or cell.get("outputs")
        if has_run and not _errors(cell):
            cell.metadata[_RAN] = True


def printed_doubts(cell: NotebookNode) -> list[str]:
    streams = [output for output in cell.get("outputs", []) if output.output_type == "stream"]
    lines = "".join(stream.text for stream in streams).splitlines()
    return [line.partition(DOUBT)[2] for line in lines if DOUBT in line]


def failures_only_here(cell: NotebookNode, is_test: bool = False) -> list[str]:
    """Name the errors that the author may not have had. A test's own failure is none of them."""
    reasons = []
    for error in _errors(cell):
        is_unexpected = cell.metadata.get(_RAN) or error.ename in _OF_THE_MACHINE
        if error.ename in _TIMEOUTS or (is_unexpected and not is_test):
            reasons.append(
                "Points were lost after a failure that may not have happened on the student's "
                f"machine ({error.ename}: {error.evalue[:200]})."
            )
    return reasons


def _errors(cell: NotebookNode) -> list[NotebookNode]:
    return [output for output in cell.get("outputs", []) if output.output_type == "error"]
