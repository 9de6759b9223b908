"""What each top-level statement reads and changes, how long it takes, and whether it failed."""

import ast
import contextlib
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pipegrade.runner.worker import statements
from pipegrade.runner.worker.names import (
    bound_names,
    bound_since,
    changed_names,
    changed_through_a_chain,
    identities_in,
    read_names,
)
from pipegrade.runner.worker.recorder import containers, undone
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.sources import is_reading, path_of

_CHAINS_FAIL = int(pd.__version__.split(".")[0]) >= 3
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Lambda)


class TopLevel:
    def __init__(self, context: Context, namespace: Mapping[str, Any]) -> None:
        self._context, self._namespace = context, namespace
        self._read_when_called: dict[str, set[str]] = {}
        self._event: Event = {}
        self._changed: set[int] = set()
        self._unsaved: dict[str, dict[str, Any]] = {}
        """By a file's name: the error of a statement that may have saved a table in it."""

    @contextlib.contextmanager
    def running(self, statement: ast.stmt, key: str) -> Iterator[None]:
        writes = changed_names(statement)
        is_assignment = isinstance(statement, ast.Assign)
        event = self._event = self._context.notes.add(
            "statement",
            key,
            cell=self._context.cell,
            position=statements.position(statement),
            reads=sorted(self._names_read_by(statement, writes)),
            binds=sorted(bound_names(statement)) if is_assignment else [],
            imports=isinstance(statement, ast.Import | ast.ImportFrom),
            chained=_CHAINS_FAIL and self._changes_through_a_chain(statement),
        )
        self._changed, began = set(), time.monotonic()
        before = identities_in(self._namespace)
        try:
            yield
        finally:
            # A function or another script may bind a name too.
            writes |= self._names_of_changed_objects() | {*bound_since(before, self._namespace)}
            event["writes"] = sorted(writes)
            event["seconds"] = time.monotonic() - began

    def _names_read_by(self, statement: ast.stmt, writes: set[str]) -> set[str]:
        """A statement that calls a function reads all that the function reads."""
        reads = read_names(statement)
        for name in list(reads):
            reads |= self._read_when_called.get(name, set())
        if any(isinstance(node, _DEFINITIONS) for node in ast.walk(statement)):
            self._read_when_called |= dict.fromkeys(writes, reads)
        if isinstance(statement, ast.For):
            return reads - bound_names(statement.target)
        return reads

    def note(self, operation: Operation) -> None:
        self._changed.update(map(id, operation.changed))
        if "effect" in operation.facts:
            self._event["effect"] = True
        if self._unsaved and is_reading(operation):
            name = os.path.basename(path_of(operation) or "")
            if name in self._unsaved:
                self._event.setdefault("unfinished", self._unsaved[name])

    def note_failure(
        self, statement: ast.stmt, variables: Mapping[str, Any], error: dict[str, Any]
    ) -> None:
        """Note that the running statement, or one inside it, has failed or was left out."""
        self._event["binds"] = []
        if statements.may_fit(statement):
            self._event.setdefault("lost_fit", error)
        if error.get("environment_error"):  # or else it failed for its author too
            self._note_undone(statement, variables, error)

    def note_caught(
        self, left_out: list[ast.stmt], variables: Mapping[str, Any], error: dict[str, Any]
    ) -> None:
        """The code's own `try` has left these statements out, perhaps only here."""
        for statement in left_out:
            if self._reads_a_table(statement, variables):
                self._note_undone(statement, variables, error)

    def _note_undone(
        self, statement: ast.stmt, variables: Mapping[str, Any], error: dict[str, Any]
    ) -> None:
        for value in undone.values_changed_by(statement, variables):
            if self._context.lineage.rows_of(value):
                self._event.setdefault("unfinished", error)
                self._changed.add(id(value))
        if isinstance(statement, ast.Expr) and self._reads_a_table(statement, variables):
            self._unsaved |= dict.fromkeys(undone.files_named_by(statement, variables), error)

    def _reads_a_table(self, statement: ast.stmt, variables: Mapping[str, Any]) -> bool:
        return any(map(self._context.lineage.rows_of, undone.values_read_by(statement, variables)))

    def _names_of_changed_objects(self) -> set[str]:
        names: set[str] = set()
        if self._changed:
            for name, value in list(self._namespace.items()):
                if not self._changed.isdisjoint(map(id, [value, *containers.items_of(value)])):
                    names.add(str(name))
        return names

    def _changes_through_a_chain(self, statement: ast.stmt) -> bool:
        """Since pandas 3, `table[column].fillna(0, inplace=True)` leaves the table as it was."""
        names = changed_through_a_chain(statement)
        return any(isinstance(self._namespace.get(name), pd.DataFrame) for name in names)
