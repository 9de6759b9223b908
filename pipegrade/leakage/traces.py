"""Two traced runs side by side: what differs at each step, and what can be told from one step.

A part of a value that differs is known by its two digests, one from each run.
"""

from collections import Counter, defaultdict

from pipegrade.leakage.record import Record, Step
from pipegrade.runner.worker.recorder.orders import COLUMN, COMPARISONS, FRACTION, FRACTIONS, ROWS

Pair = tuple[str | None, str | None]
Pairs = dict[str, Pair]
"""The digests of each part that differs, by the part's name."""
Writer = tuple[int, str]
"""The order of a step, and the name of a part that it wrote."""


class Traces:
    def __init__(self, control: Record, twin: Record) -> None:
        self.steps = control.steps
        self.order = {step.key: order for order, step in enumerate(self.steps)}
        self.twins = {step.key: step for step in twin.steps}
        self.writers: dict[Pair, list[Writer]] = defaultdict(list)
        """The steps that wrote each pair without having read it."""
        for order, step in enumerate(self.steps):
            self._add_writer(order, step)
        self._handlers = _handlers_in(self.steps), _handlers_in(twin.steps)
        self.decisions = [order for order, step in enumerate(self.steps) if self._goes_apart(step)]
        """The orders of the steps where an `if` or a loop is given another value in the twin."""

    def _goes_apart(self, step: Step) -> bool:
        return step.kind in ("decision", "loop") and bool(self.differing(step, "reads"))

    def _add_writer(self, order: int, step: Step) -> None:
        reads = self.differing(step, "reads")
        passed_on = set(reads.values())
        for name, pair in self.differing(step, "writes").items():
            if step.kind == "loop end":  # any step inside the loop explains it better
                self.writers[pair].insert(0, (order, name))
            elif pair not in passed_on:
                self.writers[pair].append((order, name))
        # A list, a text or the result of `+=` is first seen when it is stored.
        if step.kind in ("value", "return", "store"):
            for name, pair in reads.items():
                self.writers.setdefault(pair, [(order, name)])

    def differing(self, step: Step, field: str) -> Pairs:
        twin = self.twins.get(step.key)
        return differing_parts(getattr(step, field), getattr(twin, field)) if twin else {}

    def writers_before(self, pair: Pair, now: int) -> list[Writer]:
        return [writer for writer in self.writers.get(pair, []) if writer[0] < now]

    def statements_that_handle(self, pair: Pair, now: int) -> set[str]:
        """Give those that read or wrote either digest, in the run that has it."""
        own, twins = self._handlers
        earlier = {statement for statement, order in own[pair[0]].items() if order < now}
        return earlier | set(twins[pair[1]])

    def scores_held_out_rows(self, step: Step) -> bool:
        """A twin also reverses the scores of the rows that a loop's other rounds hold out."""
        is_reversed = "reversed" in self.twins[step.key].facts
        return "score" in step.facts and (step.has_held_out_rows or is_reversed)

    def learns_from_held_out_rows(self, step: Step) -> bool:
        """A statistic or a fit leaks even if its rows have been leaked into before."""
        twin = self.twins[step.key]
        if step.held == twin.held or step.shape != twin.shape:
            return False
        if "fit" not in step.facts:
            return "summary" in step.facts and step.has_held_out_rows
        has_learned = any(name.startswith("changed") for name in self.differing(step, "writes"))
        return has_learned and step.counts[0][1] > 0

    def only_counts_values(self, step: Step) -> bool:
        """In one run alone, a result may equal the number of distinct values by chance."""
        return "count" in step.facts & self.twins[step.key].facts

    def only_counts_rows(self, step: Step) -> bool:
        """A later date gives a table of days more rows."""
        return "row count" in step.facts & self.twins[step.key].facts

    def may_choose(self, step: Step, written: str) -> bool:
        """Say whether the step weighs several values, and gives something other than a score."""
        twin = self.twins[step.key]
        results = {step.writes.get(written) or ROWS, twin.writes.get(written) or ROWS}
        is_an_input = results <= set(step.reads.values()) & set(twin.reads.values())
        if is_an_input or "calls a score" in step.facts:
            return True
        if step.kind == "operator" and step.name not in COMPARISONS:
            return False
        if "search" in step.facts:
            return "model" in step.facts
        for result in results:
            if result.startswith((FRACTION, FRACTIONS, ROWS)):
                return False  # it may be a score still
        return _has_several_values(self.differing(step, "reads"))


def _handlers_in(steps: list[Step]) -> dict[str | None, dict[str, int]]:
    """For each digest, the statements that read or write it, with the order of their first step."""
    handlers: dict[str | None, dict[str, int]] = defaultdict(dict)
    for order, step in enumerate(steps):
        for digest in (*step.reads.values(), *step.writes.values()):
            handlers[digest].setdefault(step.statement, order)
    return handlers


def differing_parts(first: dict[str, str], second: dict[str, str]) -> Pairs:
    if first == second:
        return {}
    pairs = {name: (first.get(name), second.get(name)) for name in first | second}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def bearing_on(column: str, step: Step, reads: Pairs) -> Pairs:
    """Leave out what a step reads that can't bear on this column of its result."""
    if step.facts & {"fit", "search"}:  # a fit starts afresh
        reads = {name: pair for name, pair in reads.items() if not _was_learned_before(name)}
    is_positional = column.isdigit() and "selection" not in step.facts
    if not column or is_positional:
        return reads
    # Of a table or a statistic that has a column of this name, only that column counts.
    having = _values_with(column, step.reads) - _single_columns(step)
    relevant = {}
    for name, pair in reads.items():
        if _value_of(name) not in having or column_of(name) == column:
            relevant[name] = pair
    return relevant


def apart_from_filters(step: Step, reads: Pairs) -> tuple[Pairs, Pairs]:
    """Tell the values that a step reads from what it picks their rows by, such as a mask."""
    table = {"item": "0", "method": "self"}.get(step.kind)
    if "selection" not in step.facts or table is None:
        return reads, {}
    values = {name: pair for name, pair in reads.items() if name.startswith(table)}
    return values, {name: pair for name, pair in reads.items() if name not in values}


def without_functions(reads: Pairs) -> Pairs:
    return {name: pair for name, pair in reads.items() if "()" not in _value_of(name)}


def takes_in(label: str, step: Step, reads: Pairs) -> bool:
    """Say whether the step makes something of the labels, other than codes for them."""
    with_labels = _values_with(label, reads)
    if not with_labels or step.facts & {"selection", "listing"}:
        return False
    if step.returned:  # it has handed whole rows to a function of the student's
        return True
    can_combine = step.is_call or len(step.counts) > 1
    return can_combine and not with_labels.isdisjoint(_single_columns(step))


def column_of(name: str) -> str:
    return name.partition(COLUMN)[2]


def _value_of(name: str) -> str:
    return name.partition(COLUMN)[0]


def _values_with(column: str, parts: Pairs | dict[str, str]) -> set[str]:
    return {_value_of(name) for name in parts if column_of(name) == column}


def _single_columns(step: Step) -> set[str]:
    widths = Counter(map(_value_of, step.reads))
    return {value for value, width in widths.items() if width == 1}


def _has_several_values(reads: Pairs) -> bool:
    """A digest's first character says what kind of value it stands for."""
    kinds = [(first or second or " ")[0] for first, second in reads.values()]
    return FRACTIONS in kinds or len(kinds) - kinds.count(ROWS) > 1


def _was_learned_before(name: str) -> bool:
    return name.endswith((".learned", ".fit")) and "()" not in name
