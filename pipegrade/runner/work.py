"""The one interface through which checks reach a student's work, and its form across a pipe."""

import re
import weakref
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from pipegrade.results import Measurement
from pipegrade.runner.replies import CodeError
from pipegrade.runner.run import Run
from pipegrade.runner.worker.names import assignment_to
from pipegrade.runner.worker.recorder.orders import Orders
from pipegrade.runner.worker.student_code import excerpt


class CodePlace(NamedTuple):
    """A statement of the student's."""

    cell: int | None = None
    line: int | None = None
    excerpt: str = ""


class Source(NamedTuple):
    """A cell that has run, or the function that a pytest test gave."""

    cell: int | None
    text: str
    first_line: int = 1


Reruns = dict[Orders, Run]
_MOST_RERUNS = 3
_lasting_memories: weakref.WeakKeyDictionary[Run, dict[Any, Any]] = weakref.WeakKeyDictionary()


class Work(ABC):
    """A notebook's variables at one moment."""

    def __init__(self) -> None:
        self.memory: dict[Any, Any] = {}
        """What checks have found out already, so that they share their calls and fits."""
        self.lasting_memory: dict[Any, Any] = {}
        """What they have found out that also holds at the notebook's later questions."""
        self.review_reasons: list[str] = []
        self.undecided: list[tuple[str, str]] = []
        """For each check that passed without a verdict, its variable, if it names one, and why."""
        self.measurements: list[Measurement] = []
        self.absent: set[str] = set()
        """Names that checks found unanswered."""
        self.leaking: set[str] = set()
        """Names in which they found a leak."""

    @abstractmethod
    def ask(self, operation: str, **arguments: Any) -> Any:
        """Have the run perform an operation. Gives plain data or a StudentError."""

    @abstractmethod
    def read(self, path: str) -> bytes:
        """Return one of the lab's files, as handed out."""

    def original(self) -> "Work | None":
        """Return the run to compare reruns with, or None where the work can't be run again."""
        return self

    def rerun(self, orders: Orders) -> "Work":
        """Return the same code's work, run again with these orders up to the same moment."""
        if orders not in self.memory:
            self.memory[orders] = self._run_again(orders)
        return self.memory[orders]

    def _run_again(self, orders: Orders) -> "Work":
        raise NotImplementedError

    def recorded(self) -> list[Any]:
        """Return what the cells so far have recorded, such as what each split did with its rows."""
        return []

    def request_review(self, reason: str) -> None:
        """Ask for a person to look. It costs no points."""
        self.review_reasons.append(reason)

    def cannot_judge(self, reason: str, variable: str = "") -> None:
        """Leave to a person what a check can neither pass nor fail. It costs no points.

        A doubt that names a `variable` is dropped if its test fails anyway.
        """
        self.undecided.append((variable, reason))

    def new_errors(self) -> list[CodeError]:
        """What failed in this rerun, and not in the original."""
        return []

    def cell_of(self, name: str) -> int | None:
        return None

    def place_of(self, name: str) -> CodePlace:
        """Return the statement that gave the variable its value."""
        return CodePlace()

    def sources(self) -> list[Source]:
        """Return the code that has run so far, in its order."""
        return []

    def ask_for_place(self, operation: str, **arguments: Any) -> Any:
        """Like `ask`, in a run that has noted where each estimator was made."""
        return self.ask(operation, **arguments)

    def error_behind(self, name: str) -> CodeError | None:
        """The error that most likely left this variable undefined or unfitted."""
        return None


class PipedWork(Work):
    def __init__(self, run: Run, reruns: Reruns) -> None:
        """`reruns` is kept from one question to the next, so that a twin goes on where it was."""
        super().__init__()
        self.run, self._reruns = run, reruns
        self.lasting_memory = _lasting_memories.setdefault(run, {})

    def ask(self, operation: str, **arguments: Any) -> Any:
        return self.run.ask(operation, arguments)

    def read(self, path: str) -> bytes:
        return self.run.files[path]

    def _run_again(self, orders: Orders) -> Work:
        run = self.run
        rerun = self._reruns.pop(orders, None) or Run(
            run.cells, run.files, run.settings, run, orders
        )
        # Others give their memory back. One that is asked again starts anew.
        for age, (other, finished) in enumerate(reversed(self._reruns.items()), 1):
            if age >= _MOST_RERUNS or other.held_out != orders.held_out:
                finished.close()
        self._reruns[orders] = rerun
        rerun.advance(run.position)
        if orders.audit or orders.measures:  # only its record is needed
            rerun.close()
        return PipedWork(rerun, self._reruns)

    def recorded(self) -> list[Any]:
        return [entry for report in self.run.reports.values() for entry in report.recorded]

    def new_errors(self) -> list[CodeError]:
        before = self.run.original.errors() if self.run.original else []
        known = {(number, error.statement) for number, error in before}
        return [
            error for number, error in self.run.errors() if (number, error.statement) not in known
        ]

    def cell_of(self, name: str) -> int | None:
        return max(
            (n for n, report in self.run.reports.items() if name in report.bound), default=None
        )

    def place_of(self, name: str) -> CodePlace:
        cell = self.cell_of(name)
        return place_in(dict(self.run.cells)[cell], cell, name) if cell else CodePlace()

    def sources(self) -> list[Source]:
        return [Source(*cell) for cell in self.run.cells[: self.run.position]]

    def error_behind(self, name: str) -> CodeError | None:
        sources, since = dict(self.run.cells), self.cell_of(name) or 0
        mention = re.compile(rf"^[^#\n]*\b{re.escape(name)}\b", re.MULTILINE)
        assignment = re.compile(rf"^[\w, \t]*\b{re.escape(name)}\b[\w, \t]*(=|\.fit)", re.MULTILINE)
        errors = [(number, error) for number, error in self.run.errors() if number >= since]
        for pattern in (assignment, mention):
            found = [error for number, error in errors if pattern.search(sources[number])]
            if found:
                # An accident was passed over, so it explains less than an error that wasn't.
                return min(found, key=lambda error: error.environment_error)
        return None


def place_in(source: str, cell: int | None, name: str) -> CodePlace:
    lines = assignment_to(name, source)
    if lines is None:
        return CodePlace(cell)
    return CodePlace(cell, lines[0], excerpt(source.split("\n"), *lines))
