"""The recorder of one run. Each operation of the student's code passes through `perform`."""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pipegrade.runner.worker import absent_libraries, statements
from pipegrade.runner.worker.recorder import handlers, own_steps
from pipegrade.runner.worker.recorder.containers import is_table
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import is_estimator
from pipegrade.runner.worker.recorder.hook import hook
from pipegrade.runner.worker.recorder.lineage import Table
from pipegrade.runner.worker.recorder.long_loops import LongLoops
from pipegrade.runner.worker.recorder.notes import CHECK, Event
from pipegrade.runner.worker.recorder.operation import NO_RESULT, Operation
from pipegrade.runner.worker.recorder.orders import Orders
from pipegrade.runner.worker.recorder.row_loops import RowLoop
from pipegrade.runner.worker.recorder.short_training import ShortTraining
from pipegrade.runner.worker.recorder.sources import Reader
from pipegrade.runner.worker.recorder.top_level import TopLevel
from pipegrade.runner.worker.recorder.tracing import Tracer
from pipegrade.runner.worker.recorder.whole_groups import is_grouping

_NO_STATEMENT = ast.Pass(lineno=0, col_offset=0)


class Recorder:
    def __init__(self, namespace: Mapping[str, Any], orders: Orders) -> None:
        self.context = Context(orders)
        self.reader = Reader(self.context)
        self.top_level = TopLevel(self.context, namespace)
        self.tracer = Tracer(self.context)
        self._short_training = ShortTraining(self.context)
        self._long_loops = LongLoops(self.context)
        self.statement = ""
        self._running: list[Operation] = []
        self._in_groups: list[Table] = []
        """The tables whose groups a loop of this statement goes through."""

    def start_cell(self, number: int, original: list[Event]) -> None:
        """In a rerun, `original` is what the original run recorded in this cell."""
        self.context.cell = number
        self.context.notes.start_cell(original)

    def end_cell(self) -> list[Event]:
        return self.context.notes.end_cell()

    @contextlib.contextmanager
    def recording(self, statement: ast.stmt = _NO_STATEMENT) -> Iterator[None]:
        """Record while a top-level statement runs, or other code that counts as one."""
        self.statement = f"{self.context.cell}:{statements.position(statement)}"
        self.context.start_statement()
        self._in_groups = []
        with hook.heard_by(self, {}), self.top_level.running(statement, self.statement):
            yield

    @contextlib.contextmanager
    def outvoting_in_steps(self, arguments: Iterable[Any]) -> Iterator[None]:
        """When a check calls a twin's answer, a step may take a statistic of the whole table."""
        self.statement = CHECK
        try:
            with hook.heard_by(self, {}), own_steps.watched(self.context, arguments):
                yield
        finally:
            self.end_cell()  # its events belong to no cell

    def perform(self, operation: Operation) -> Any:
        self._running.append(operation)
        try:
            if self.context.orders.hurries:
                return self._perform_in_a_hurry(operation)
            return self._perform_whatever_happens(operation)
        except (TypeError, ValueError) as error:
            for given in filter(absent_libraries.is_placeholder, operation.given):
                reason = absent_libraries.why_needed(absent_libraries.library_of(given))
                raise absent_libraries.AbsentLibraryError(reason) from error
            raise
        finally:
            self._running.pop()
            if self.context.orders.trace:
                self.tracer.after(operation)
            self.top_level.note(operation)
            operation.frame, operation.result, operation.error = None, NO_RESULT, None

    def _perform_in_a_hurry(self, operation: Operation) -> Any:
        if operation.is_call and any(map(is_estimator, operation.inputs)):
            self._short_training.before(operation)
        result = self._perform_whatever_happens(operation)
        if operation.facts & {"model", "search"}:
            self._long_loops.count_fit(operation)
        is_loop = operation.site.kind == "loop" and isinstance(result, Iterable)
        if is_loop or "folds" in operation.facts:
            return self._long_loops.rounds(operation, result)
        return result

    def _find_tables(self, operation: Operation) -> None:
        self.reader.adopt_parsed_tables(operation)
        nearby = [table for outer in self._running[:-1] for table in outer.tables]
        operation.tables = self.context.lineage.tables_in(
            operation.inputs, nearby + self._in_groups
        )
        if operation.site.kind == "loop" and is_grouping(operation.arguments[0]):
            self._in_groups = operation.tables
        if operation.takes_items_one_by_one:
            self.context.lineage.go_through(operation.tables)

    def _perform_whatever_happens(self, operation: Operation) -> Any:
        """If the recorder fails, the operation still does what it would have done."""
        with contextlib.suppress(Exception):
            self._find_tables(operation)
        if self.context.orders.trace:
            self.tracer.before(operation)
        try:
            operation.result = handlers.handle(operation, self.context, self.reader)
        except Exception as error:
            if error is operation.error:
                raise
            self.context.notes.add("fault", operation.key, reason=repr(error)[:200])
        result = operation.run() if operation.result is NO_RESULT else operation.result
        if operation.is_call:
            operation.changed += _changed_by(operation, result)
        if operation.site.kind == "loop" and isinstance(result, Iterable):
            return RowLoop(operation, self.context, self.tracer).rounds(result)
        return result


def _changed_by(call: Operation, result: Any) -> list[Any]:
    """A method that returns nothing is there to change its object, as `append` and `insert` are."""
    if result is not None:  # it may have written its result into the table that it was given
        return [table.value for table in call.tables if table.value is result]
    is_changeable = isinstance(call.owner, list | dict | set) or is_table(call.owner)
    return [call.owner] if is_changeable or is_estimator(call.owner) else []
