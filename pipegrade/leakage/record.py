"""What the recorder noted in a run. It comes from beside student code, so its shape is checked."""

import functools
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from pipegrade.runner.replies import CodeError
from pipegrade.runner.work import CodePlace, Work
from pipegrade.runner.worker.recorder.orders import known

_ONLY_FOR_RERUNS = {
    *("random", "late", "summary", "outcome", "groups of one", "count", "known rows"),
    *("correlations", "duplicates", "predictions", "compared", "statistic"),
}
_NO_ROWS = np.zeros(0, int)


class Place(NamedTuple):
    site: str = ""
    cell: int | None = None
    line: int | None = None
    excerpt: str = ""

    @property
    def in_code(self) -> CodePlace:
        return CodePlace(self.cell, self.line, self.excerpt)


class Event(BaseModel):
    """A use of rows, a split or a statement. Arrays are given by their names in the record."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    kind: str
    key: str
    """It names the same event in every run."""
    place: Place = Place()
    path: str = ""
    """The operation and the calls that led to it: the same in each round of a loop."""
    cell: int = 0
    """The cell that was running, which may have called a function of another."""
    ids: str = ""
    rows: str = ""
    labels: str = ""
    output: str = ""
    """The ids of a use's rows, and a hash for each of their features, labels and predictions."""
    lost: bool = False
    """Its rows could not be traced."""
    sides: list[str] = []
    """The ids of a split's training and test rows, or of the rows that a join has paired.

    For a selection, they are positions among `ids`.
    """
    picked_at: Place | None = None
    copied_at: Place | None = None
    kept_by_predictions: Place | None = None
    """Where its rows were picked by what a model had predicted for them."""
    applied: dict[str, str] = {}
    """For the "output" and the "labels": a digest of the numbers that were applied to them."""
    fit: str = ""
    """The key of the fit that made the model."""
    predictions: set[str] = set()
    """For a comparison: the keys of the predictions that it sets against labels."""
    continues: str = ""
    """For a fit that doesn't start afresh: the key of the one before it."""
    stopped_by: str = ""
    """For a fit that keeps the round that is best on other rows: a hash of each of those."""
    settings: dict[str, str] = {}
    target: str = ""
    """For a fit: the column of a table that was read, whose values are its labels."""
    seed: str = ""
    values: list[str] = []
    all_values: set[str] = set()
    """For a pick: the plain values that were last assigned there, and those of every round."""
    metric: str = ""
    score: float = 0
    reason: str = ""
    scored: bool = False
    has_labels: bool = False
    """A fit has been given real labels, or a comparison has shown that it has them."""
    has_classes: bool = False
    is_wide: bool = False
    search: bool = False
    shortened: bool = False
    """A search tried only some of its candidates."""
    groups: str = ""
    """For a cross-validation that keeps groups together: a hash of each row's group."""
    absent: bool = False
    """The model is a placeholder for one of an absent library."""
    failed: bool = False
    first_id: int = 0
    count: int = 0
    """These two are for a table that was read."""

    @property
    def statement(self) -> str:
        return self.key.partition("/")[0]

    @property
    def step(self) -> str:
        """The key of its operation, which may have made several events."""
        return self.key.partition("@")[0]


class Statement(BaseModel):
    """A top-level statement."""

    key: str
    cell: int
    position: int
    reads: set[str]
    writes: set[str] = set()
    binds: set[str]
    """The names that it gives new values, whatever they held before."""
    seconds: float = 0
    effect: bool = False
    """It wrote a file."""
    imports: bool = False
    """It is an import, which may be slow, and may have effects that its names don't show."""
    chained: bool = False
    """It changes a table through a chain of subscripts, which this pandas ignores."""
    unfinished: CodeError | None = None
    """An error that its author may not have had, and for which a table went unchanged."""
    lost_fit: CodeError | None = None
    """An error for which a model wasn't fitted."""


class Step(BaseModel):
    """One operation of a traced run. Its values are given as a digest for each named part."""

    key: str
    place: Place
    kind: str
    name: str
    reads: dict[str, str]
    writes: dict[str, str] = {}
    """Both leave the altered rows out."""
    returned: dict[str, str]
    """What functions of the student's worked out, when a library called them."""
    held: dict[str, str]
    """The altered rows of each column that a call was given."""
    shape: str
    """A digest of its tables' widths, and of which unaltered rows they have."""
    counts: list[tuple[int, int]]
    """For each of its tables, the number of rows, and how many of them are held out."""
    facts: set[str]

    @property
    def has_held_out_rows(self) -> bool:
        return any(held_out for _, held_out in self.counts)

    @property
    def is_call(self) -> bool:
        return self.kind in ("call", "method")

    @functools.cached_property
    def statement(self) -> str:
        return self.key.partition("/")[0]


class Record:
    def __init__(self, recorded: list[Any]) -> None:
        self.events: list[Event] = []
        self.statements: list[Statement] = []
        self.steps: list[Step] = []
        self._arrays: dict[str, np.ndarray] = {}
        self._sets: dict[str, frozenset[int]] = {}
        for entry in recorded:
            if entry["kind"] == "array":
                self._arrays[entry["key"]] = np.ravel(entry["values"])
            elif entry["kind"] == "step":
                self.steps.append(Step.model_validate_json(entry["text"]))
            elif entry["kind"] == "statement":
                self.statements.append(Statement.model_validate(entry))
            elif entry["kind"] not in _ONLY_FOR_RERUNS:
                self.events.append(Event.model_validate(entry))
        self._by_key = {(event.kind, event.key): event for event in self.events}
        self._positions = {id(event): number for number, event in enumerate(self.events)}

    def position(self, event: Event) -> int:
        return self._positions[id(event)]

    def of(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    def same(self, event: Event) -> Event | None:
        """Give this run's version of another run's event."""
        return self._by_key.get((event.kind, event.key))

    def fit_of(self, event: Event) -> Event | None:
        return self.fit(event.fit)

    def fit(self, key: str) -> Event | None:
        return self._by_key.get(("fit", key))

    def array(self, name: str) -> np.ndarray:
        return self._arrays.get(name, _NO_ROWS)

    def ids(self, event: Event) -> np.ndarray:
        return self.array(event.ids)

    def row_set(self, event: Event) -> frozenset[int]:
        if event.ids not in self._sets:
            self._sets[event.ids] = as_set(self.ids(event))
        return self._sets[event.ids]

    def splits(self) -> list[tuple[Event, np.ndarray, np.ndarray]]:
        """Give each split, with its training rows and its test rows."""
        splits = [event for event in self.of("split") if len(event.sides) == 2]
        return [(each, self.array(each.sides[0]), self.array(each.sides[1])) for each in splits]

    def with_partners(self, ids: np.ndarray, lookups: bool = False) -> np.ndarray:
        """Add the rows of other tables that were joined to these.

        A table in which several rows look up the same one, as of countries, needs `lookups`.
        """
        for join in reversed(self.of("join")):
            own, partners = map(self.array, join.sides)
            if lookups or len(np.unique(partners)) == len(partners):
                ids = np.append(ids, partners[np.isin(own, ids)])
        return each_once(ids)

    def source_of(self, ids: np.ndarray) -> Event | None:
        """Give the table that was read, and that most of these rows are from."""
        rows = np.sort(known(ids))
        if not len(rows):
            return None
        middle = rows[len(rows) // 2]
        for source in self.of("source"):
            if source.first_id <= middle < source.first_id + source.count:
                return source
        return None


def record_of(work: Work) -> Record:
    if Record not in work.memory:
        work.memory[Record] = Record(work.recorded())
    return work.memory[Record]


def each_once(ids: np.ndarray) -> np.ndarray:
    """Give the known ids, in their order."""
    ids = known(ids)
    return ids[np.sort(np.unique(ids, return_index=True)[1])]


def as_set(ids: np.ndarray) -> frozenset[int]:
    return frozenset(known(ids).tolist())
