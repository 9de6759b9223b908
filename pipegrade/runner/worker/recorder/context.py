"""What the parts of the recorder share during one run."""

import contextlib
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.hook import hook
from pipegrade.runner.worker.recorder.lineage import Lineage, Table
from pipegrade.runner.worker.recorder.notes import Event, Notes
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import Orders
from pipegrade.runner.worker.recorder.targets import Targets
from pipegrade.runner.worker.recorder.whole_groups import Groups
from pipegrade.runner.worker.student_code import excerpt, student_frames
from pipegrade.runner.worker.tracebacks import CELLS

_SURE_ROUNDS, _MOST_ROWS_IN_A_LOOP = 25, 200_000
"""A loop's later rounds send their tables only as long as these have had few rows in all."""


class Place(NamedTuple):
    site: str
    cell: int | None
    line: int
    excerpt: str


class Score(NamedTuple):
    value: Any
    """A number, or an array such as the points of a curve."""
    ids: np.ndarray


class Context:
    def __init__(self, orders: Orders) -> None:
        self.orders, self.lineage, self.notes = orders, Lineage(), Notes()
        self.targets, self.groups = Targets(), Groups(orders)
        self.cell = 0
        self.skipped_samplers: dict[str, Any] = {}
        """By their sites: those that a repair has put off until the rows are split."""
        self.first_splits: dict[str, list[Any]] = {}
        """The results of the first few splits, by their keys."""
        self.swappable_steps = WeakValueDictionary[int, Any]()
        """The steps and models that were fitted on altered rows, by their `id`."""
        self.scores: dict[int, Score] = {}
        """Each score that the code has got, by its `id`."""
        self.scales: dict[tuple[str, str], float] = {}
        """The size of each metric's first score. Reversed ones keep it, as code may round them."""
        self._random_state: np.ndarray | None = None

    def paused(self) -> contextlib.AbstractContextManager[None]:
        """Student code that runs meanwhile isn't recorded, as when a call is made once more."""
        return hook.heard_by(None, hook.visits)

    def held_out(self, table: Table) -> np.ndarray:
        return np.isin(table.rows.ids, self.orders.held_out_ids)

    def altered(self, table: Table) -> np.ndarray:
        return np.isin(table.rows.ids, self.orders.altered_ids)

    def place(self, operation: Operation) -> Place:
        """An operation in a module is placed at the cell that called it, and quoted too."""
        site = operation.site
        if site.cell is None:
            for frame in student_frames(operation.frame):
                if frame.f_code.co_filename in CELLS:
                    cell, lines = CELLS[frame.f_code.co_filename]
                    call = excerpt(lines, frame.f_lineno, frame.f_lineno)
                    module, inner = site.name.partition(":")[0], site.excerpt.split("\n")[:2]
                    quoted = "\n".join([call, f"# In {module}:", *inner])
                    return Place(site.name, cell, frame.f_lineno, quoted)
        return Place(site.name, site.cell, site.line, site.excerpt)

    def about(self, operation: Operation) -> Event:
        """Give an operation's place, and the calls that led there."""
        calls = [str(frame.f_lineno) for frame in student_frames(operation.frame)]
        path = " ".join([operation.key.partition("#")[0], *calls])
        return {"place": tuple(self.place(operation)), "path": path, "cell": self.cell}

    def note(self, kind: str, operation: Operation, **details: Any) -> Event:
        return self.notes.add(kind, operation.key, **self.about(operation), **details)

    def describe(self, operation: Operation, ids: np.ndarray | None, **values: Any) -> Event:
        """Give the ids of a use's rows and, for each of its tables, a hash of each row."""
        if ids is None:
            return {"lost": operation.visit <= _SURE_ROUNDS}
        if operation.visit > max(_SURE_ROUNDS, _MOST_ROWS_IN_A_LOOP // max(len(ids), 1)):
            return {}
        described = {"ids": self.notes.array(ids)}
        for name, table in values.items():
            if containers.is_table(table) and containers.row_count(table) == len(ids):
                described[name] = self.notes.array(containers.row_hashes(containers.columns(table)))
        return described if all(described.values()) else {"lost": True}  # there was no room

    def start_statement(self) -> None:
        self._random_state = None

    def repeat_random_numbers(self, key: str) -> None:
        """Let a call draw what it drew in the original run, whatever others have drawn before."""
        noted = self.notes.original("random", key)
        state: Any = np.random.get_state()
        own = np.append(state[1], state[2:])
        expected = self.notes.original_array(noted["ids"]) if noted else self._random_state
        if expected is not None and np.array_equal(own, expected) and not noted:
            return
        if expected is not None and self.notes.has_original:
            own, (position, has_spare, spare) = expected, expected[-3:]
            words = expected[:-3].astype(np.uint32)
            np.random.set_state(("MT19937", words, int(position), int(has_spare), spare))
        self._random_state = own
        self.notes.add("random", key, ids=self.notes.array(own))
