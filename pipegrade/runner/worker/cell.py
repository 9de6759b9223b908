"""Running one cell a statement at a time, so that one which fails only here costs itself alone."""

import ast
import asyncio
import contextlib
import inspect
import sys
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from pipegrade.runner.worker import statements, tracebacks
from pipegrade.runner.worker.failures import Names
from pipegrade.runner.worker.given_cells import GivenCell
from pipegrade.runner.worker.magics import code_to_run
from pipegrade.runner.worker.names import bound_names, changed_names, read_names
from pipegrade.runner.worker.recorder.rewriting import Rewriter
from pipegrade.runner.worker.student_code import caller_of

_MOST_ERRORS = 20
_MOST_PASSES = 200
"""Past this many errors inside blocks, a loop such as `while True: input()` is ended."""

_guarded: list[ast.stmt] = []
"""Every statement inside a block or a function, in all cells so far."""
_lines_with_a_handler: dict[str, dict[int, list[ast.stmt]]] = {}


@dataclass
class RunningCell:
    shell: Any
    source: str
    number: int
    skip: list[int]
    """The positions of the statements to leave out."""
    last: int | None
    """The position of the last top-level statement to run."""
    ran: bool = False
    """The cell ran for its author without an error."""
    given: GivenCell | None = None
    errors: list[dict[str, Any]] = field(default_factory=list)
    stopped_at: int | None = None
    _statement: int = -1
    _passes: int = 0
    _file: str = ""
    _statements: dict[int, ast.stmt] = field(default_factory=dict)
    """The running top-level statement and those inside it, by their positions."""

    def run(self) -> None:
        try:
            tree = self._parse()
        except Exception as error:
            self.record(error)
            tree = ast.Module([], [])
        _lines_with_a_handler[self._file] = statements.lines_with_a_handler(tree)
        assigned = bound_names(tree) if self.given else set()
        for statement in tree.body:
            if self.last is not None and statements.position(statement) > self.last:
                break
            with self._recording(statement):
                if self.stopped_at is not None:
                    self._note_failure(statement, self.errors[-1] if self.errors else {})
                elif not self._run_statement(statement, shown=statement is tree.body[-1]):
                    self.stopped_at = statements.position(statement)
        if self.given:
            missing = self.given.missing if self.errors else self.given.missing & assigned
            with self._recording(ast.Pass(lineno=0, col_offset=0)):
                self.given.supply(missing)
            for failure in self.errors:
                failure["mended"] = not self.given.missing

    def starts(self, position: int) -> bool:
        """Say whether the statement is to run, and tell the judge if so."""
        if position in self.skip:
            self.shell.failures.any_so_far = True
            if statement := self._statements.get(position):
                where = {"cell": self.number, "line": statement.lineno, "environment_error": True}
                self._note_failure(
                    statement, where | {"type": "Stopped", "message": "it passed a limit"}
                )
            return False
        self._statement = position
        self.shell.announce(position)
        return True

    def passes_over(self, number: int, frame: FrameType) -> bool:
        """Say whether to go on after the error of a statement inside a block or a function."""
        error = sys.exc_info()[1]
        self._passes += 1
        if error is None or self._passes > _MOST_PASSES:
            return False
        if _may_be_handled(frame):
            self._note_caught(error, frame)
            return False
        return self.record(error, _guarded[number], frame)

    def record(
        self,
        error: BaseException,
        statement: ast.stmt | None = None,
        frame: FrameType | None = None,
    ) -> bool:
        """Note the error, and say whether the cell goes on.

        With the `frame` of a statement inside another, the error is only noted if the cell goes on.
        """
        described, names = tracebacks.describe_error(error), _names(statement or ast.Pass())
        if "cell" not in described:
            line = error.lineno if isinstance(error, SyntaxError) else None
            described |= tracebacks.place(self.number, self.source.split("\n"), line)
        cause = self.shell.failures.explain(described, names, self.ran)
        goes_on = bool(cause["environment_error"] or self.given)
        if isinstance(error, MemoryError):  # the judge leaves the statement out
            cause, goes_on = described, False
        if frame and not goes_on:
            return False
        if statement:
            self._note_failure(statement, cause, frame)
        entry = cause | {"statement": self._statement}
        if entry not in self.errors and len(self.errors) < _MOST_ERRORS:
            self.errors.append(entry)
            self.shell.outputs.error(described["type"], described["message"])
        if cause["environment_error"]:
            self.shell.failures.remember(cause, names)
        if self.given and statement:
            self.given.mend(statement, self._execute)
        return goes_on

    def _recording(self, statement: ast.stmt) -> contextlib.AbstractContextManager[None]:
        self._statements = {
            statements.position(node): node
            for node in ast.walk(statement)
            if isinstance(node, ast.stmt)
        }
        recorder = self.shell.recorder
        return recorder.recording(statement) if recorder else contextlib.nullcontext()

    def _note_failure(
        self, statement: ast.stmt, error: dict[str, Any], frame: FrameType | None = None
    ) -> None:
        if self.shell.recorder:
            variables = self.shell.user_ns | (dict(frame.f_locals) if frame else {})
            self.shell.recorder.top_level.note_failure(statement, variables, error)

    def _note_caught(self, error: BaseException, frame: FrameType) -> None:
        left_out = _lines_with_a_handler.get(frame.f_code.co_filename, {}).get(frame.f_lineno)
        if not left_out or not self.shell.recorder:
            return
        described = tracebacks.describe_error(error)
        is_about_the_data = isinstance(error, LookupError | ValueError)  # its author had it too
        if described["environment_error"] or (self.ran and not is_about_the_data):
            variables = self.shell.user_ns | dict(frame.f_locals)
            self.shell.recorder.top_level.note_caught(left_out, variables, described)

    def _parse(self) -> ast.Module:
        code = code_to_run(self.source, self.shell.transform_cell)
        self._file = self.shell.compile.cache(code, self.number)
        tracebacks.CELLS[self._file] = self.number, self.source.split("\n")
        if not (self.ran or self.given):
            return ast.parse(code)
        tree, syntax_errors = statements.parse_around_errors(code)
        for error in syntax_errors:
            self.record(error)
        return tree

    def _run_statement(self, statement: ast.stmt, shown: bool) -> bool:
        if not self.starts(statements.position(statement)):
            return True
        try:
            self._execute(statement, shown)
        except BaseException as error:
            return self.record(error, statement) or self.shell.is_rerun
        return True

    def _execute(self, statement: ast.stmt, shown: bool = False) -> None:
        shell = self.shell
        for node in shell.transform_ast(ast.Module([statements.copy_of(statement)], [])).body:
            statements.guard_inside(node, _register)
            if shell.recorder:
                node = Rewriter(self.number, "", self.source.split("\n")).visit(node)
            is_value = shown and isinstance(node, ast.Expr)
            tree = ast.Expression(node.value) if is_value else ast.Module([node], [])
            with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
                code = shell.compile(tree, self._file, "eval" if is_value else "exec")
            value = eval(code, shell.user_ns)
            if code.co_flags & inspect.CO_COROUTINE:
                value = asyncio.run(value)
            shell.show(value, quietly=self.source.rstrip().endswith(";"))


def _names(statement: ast.stmt) -> Names:
    return Names(read_names(statement), changed_names(statement))


def _register(statement: ast.stmt) -> int:
    _guarded.append(statements.copy_of(statement))  # as it was written
    return len(_guarded) - 1


def _may_be_handled(frame: FrameType | None) -> bool:
    """A library that calls the student's function, or their own `try`, may expect the error."""
    while frame and frame.f_code.co_filename in _lines_with_a_handler:
        if frame.f_lineno in _lines_with_a_handler[frame.f_code.co_filename]:
            return True
        frame = caller_of(frame)
    return frame is None or frame.f_code is not RunningCell._execute.__code__
