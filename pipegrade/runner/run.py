"""One run of a notebook, which outlives its workers: after a crash it runs again without the
statement that crashed."""

import os
from collections import defaultdict
from errno import EDQUOT, ENOSPC
from typing import Any, NamedTuple

from pydantic import ValidationError

from pipegrade.runner.limits import Interrupted, Stopped, UsedTooMuch, check_total_time
from pipegrade.runner.process import Process
from pipegrade.runner.replies import CellReport, CodeError, StudentError
from pipegrade.runner.settings import RunSettings
from pipegrade.runner.worker.recorder.orders import Orders

Cells = list[tuple[int, str]]
"""The number and the source of each code cell."""
STOPPED = "Stopped"
_WHOLE_CELL = -1
_RECORD = Orders()


class CellFacts(NamedTuple):
    """What is known about a cell beside its source, and helps it to run here."""

    ran: bool = False
    """It ran for its author, so a statement that fails here is passed over."""
    printed: str = ""
    """What it printed for its author, which shows what they typed for `input()`."""
    handout: tuple[str, list[str]] | None = None
    """For a changed given cell: the handout's version, and the names that this may supply."""
    variables: tuple[tuple[str, int], ...] = ()
    """Names to set before it runs, with their values: otter's `seed_variable`."""


class Run:
    def __init__(
        self,
        cells: Cells,
        files: dict[str, bytes],
        settings: RunSettings,
        original: "Run | None" = None,
        orders: Orders | None = _RECORD,
        facts: dict[int, CellFacts] | None = None,
    ) -> None:
        """A rerun of `original` has its facts, and leaves out what that run couldn't finish."""
        self.cells, self.files, self.settings, self.original = cells, files, settings, original
        self.orders = orders
        """What the worker's recorder is to do. Without them, the code runs as it was written."""
        self.facts: dict[int, CellFacts] = original.facts if original else facts or {}
        self.reports: dict[int, CellReport] = {}
        self.protections: dict[str, bool] = {}
        self.left_out: dict[int, list[CodeError]] = defaultdict(list)
        self.position = 0
        """How many cells the run is meant to have behind it."""
        self.was_interrupted = False
        """A time limit or the system ended a worker of this run or of a rerun."""
        self.met_full_disk = False
        self._first: Run = original._first if original else self
        self._process: Process | None = None
        self._done = 0
        self._stepwise = False

    def advance(self, position: int) -> None:
        self.position = position
        while self._done < position and not self.settings.out_of_time:
            number, source = self.cells[self._done]
            try:
                process = self._started()
            except Stopped:  # time has run out
                return
            try:
                self.reports[number] = self._run_cell(process, number, source)
                self._done += 1
            except Stopped as stop:
                self._leave_out(stop, number, source, process.watch.statement)

    def ask(self, operation: str, arguments: dict[str, Any], **codec_hooks: Any) -> Any:
        self.advance(self.position)
        try:
            check_total_time(self.settings)
            process = self._started()
            return process.ask(operation, arguments, **codec_hooks)
        except StudentError as problem:
            self._look_for_full_disk(process, [problem.error])
            raise
        except Stopped as stop:
            if error := self._blame(stop):
                raise StudentError(error) from None
        return self.ask(operation, arguments, **codec_hooks)

    def errors(self) -> list[tuple[int, CodeError]]:
        """Give each error with the cell that was running, in the notebook's order."""
        return [
            (number, error)
            for number, _ in self.cells[: self.position]
            for error in sorted(
                self.left_out[number] + self.reports.get(number, CellReport()).errors,
                key=lambda error: error.statement,
            )
        ]

    def close(self) -> None:
        process, self._process, self._done = self._process, None, 0
        if process:
            process.close()

    def _started(self) -> Process:
        if self._process is None:
            orders = {
                "seed": self.settings.seed,
                "seeds_once": self.settings.seeds_once,
                "rerun": self.original is not None or bool(self.orders and self.orders.audit),
                "stepwise": self._stepwise,
            }
            self._process = Process(self.settings, self.files, orders)
            self.protections = self._process.protections
            if self.orders:
                self._process.ask("record", self.orders._asdict())
        return self._process

    def _leave_out(self, stop: Stopped, number: int, source: str, statement: int) -> None:
        """Have the next worker pass over the statement, or over its cell if that didn't help."""
        error = self._blame(stop)
        if error is None:
            return
        error.cell, error.statement = number, statement
        if any(other.statement == statement for other in self.left_out[number]):
            error.statement = _WHOLE_CELL
        if statement >= 0:
            error.line = statement // 1000
            error.text = "".join(source.split("\n")[error.line - 1 :][:1]).strip()[:300]
        self.left_out[number].append(error)

    def _blame(self, stop: Stopped) -> CodeError | None:
        """Close the worker. Give no error where the notebook must run again to show the cause."""
        self.close()
        self._first.was_interrupted |= isinstance(stop, Interrupted)
        if isinstance(stop, UsedTooMuch) and not self._stepwise:
            self._stepwise = True  # from now on, the limits are checked after each statement
            return None
        return CodeError(type=STOPPED, message=str(stop), environment_error=True)

    def _run_cell(self, process: Process, number: int, source: str) -> CellReport:
        skip = [error.statement for run in {self, self._first} for error in run.left_out[number]]
        needless = self.orders.leave_out if self.orders else ()
        skip += [position for cell, position in needless if cell == number]
        if _WHOLE_CELL in skip:
            return CellReport()
        before = self.original.reports.get(number, CellReport()) if self.original else CellReport()
        cell = {
            "source": source,
            "number": number,
            "skip": skip,
            "last": before.stopped_at,
            "original": before.recorded,
            **self.facts.get(number, CellFacts())._asdict(),
        }
        try:
            report = CellReport.model_validate(process.ask("cell", cell))
        except (StudentError, ValidationError):
            raise Stopped("it broke the tools that run the notebook") from None
        self._look_for_full_disk(process, report.errors)
        process.watch.check_files()
        for error in report.errors:
            if "MemoryError" in error.bases:  # what it hoarded would starve the later cells
                process.watch.statement = error.statement
                raise Stopped(f"it needed more than {self.settings.limits.memory_mb} MB of memory")
        if len(repr(report.outputs)) > self.settings.limits.output_kb * 1024:
            report.outputs = []
        return report

    def _look_for_full_disk(self, process: Process, errors: list[CodeError]) -> None:
        """The disk may have room again by now, and the notebook may have hidden the error."""
        causes = [os.strerror(code) for code in (ENOSPC, EDQUOT)]
        reported = any(cause in error.message for error in errors for cause in causes)
        self._first.met_full_disk |= reported or process.watch.disk_is_full()
