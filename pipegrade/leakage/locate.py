"""Following a difference between two traced runs back to the calls that received held-out rows.

A part of a value that differs comes from the latest step that wrote it without having read it,
however the value travelled since. Only the statements that its reader depends on count, since
another may have the same values by chance.
"""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pipegrade.leakage.dependencies import needed_statements, statements_behind
from pipegrade.leakage.record import Place, Record, Step, record_of
from pipegrade.leakage.traces import (
    Pair,
    Pairs,
    Traces,
    Writer,
    apart_from_filters,
    bearing_on,
    column_of,
    differing_parts,
    takes_in,
    without_functions,
)
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import FRACTION

OF_THE_MODEL = ("training", "model", "choice")
"""The parts of a difference that bear on a model itself, and not on the rows that score it."""
_CALLS_FOR_A_STEP = 20
_LONGEST_SEARCH = 30
"""In CPU seconds. After that, the line isn't known."""
_AFTER_THE_RUN = ""
"""In place of a statement's key, for a variable that a check has asked for."""


@dataclass(frozen=True)
class Difference:
    """A use that is not the same in two runs."""

    part: str
    """What differs, such as the "training" rows, the "test" rows or the "model"."""
    steps: tuple[str, str] | None = None
    """The keys of the use in each run. What it read there is followed."""
    question: dict[str, Any] | None = None
    """Or else, what to ask each run for the parts of a variable."""
    columns: frozenset[str] = frozenset()
    """The columns of that variable that matter. All do, if there is none."""
    rows: tuple[int, ...] = ()
    """The ids of the test rows whose features differ."""
    added_at: Place | None = None
    """Or else, for rows that were never read and that no trace follows: where they were added."""


@dataclass(frozen=True)
class Origin:
    """A call that received held-out rows, and whose result reaches a use."""

    step: Step = field(compare=False)
    order: int
    part: str = ""
    """That of the difference which has led here."""
    choice: tuple[int, Place] | None = None
    """For a score: the order and the place of the step that chooses by it."""
    is_counted: bool = False
    """Only the number of its rows, or of the values that it listed, reaches the use."""
    is_listed: bool = False
    """A loop has only listed the rows' values. That is no origin unless a call sums them up."""
    is_predicted_from: bool = False
    """Its result has gone through a model on its way to the use."""
    is_filter: bool = False
    """Its result has decided which rows stay."""
    is_in_classes: bool = False
    """Its result has gone into the classes that a classifier learns."""
    is_own_label: bool = False
    """The step puts a row's label into that row's features."""

    @property
    def is_score(self) -> bool:
        facts = self.step.facts
        return "stops early" in facts or ("score" in facts and "batch" not in facts)

    @property
    def is_about_categories(self) -> bool:
        return self.is_counted or "listing" in self.step.facts


class Locator:
    def __init__(
        self, control: Work | Record, twin: Work | Record, label: str | None = None
    ) -> None:
        """With the name of a `label` column, the runs differ in one row's label alone."""
        self._works, self._label = (control, twin), label
        self._record = _as_record(control)
        self._traces = Traces(self._record, _as_record(twin))
        self._steps = self._traces.steps
        self._needed: dict[str, set[str]] = {}
        """For a statement's key, those of the statements that it depends on."""
        self._found: dict[tuple[int, str], list[Origin]] = {}
        self._follows_decisions = False
        self._deadline = time.thread_time() + _LONGEST_SEARCH

    def origins_of(
        self, differences: list[Difference], is_leak: Callable[[Origin], bool]
    ) -> list[Origin]:
        """Give each origin once, in the order of the code. Decisions are followed if need be."""
        found: list[Origin] = []
        with _room_to_follow(self._steps), contextlib.suppress(TimeoutError):
            for self._follows_decisions in (False, True):
                self._found.clear()
                for difference in differences:
                    origins = _without_listed(self._of_use(difference))
                    found += _marked(origins, part=difference.part)
                if any(map(is_leak, found)):
                    break
            return sorted(_each_once(found), key=lambda origin: origin.order)
        return []  # its time has run out

    def first_origin(self) -> Origin | None:
        """In the trace of one call, all that its functions return bears on its result."""
        with _room_to_follow(self._steps), contextlib.suppress(TimeoutError):
            for order, step in reversed(list(enumerate(self._steps))):
                if step.kind in ("return", "store") and (found := self._of_reads(order)):
                    return min(found, key=lambda origin: origin.order)
        return None

    def _of_use(self, difference: Difference) -> list[Origin]:
        if difference.steps is None:
            return self._of_variable(difference)
        own, other = difference.steps
        order, twin = self._traces.order.get(own), self._traces.twins.get(other)
        if order is None or twin is None:
            return []
        step = self._steps[order]
        pairs = bearing_on("", step, differing_parts(step.reads, twin.reads))
        if pairs := pairs | differing_parts(step.returned, twin.returned):
            return self._of_parts(pairs, order)
        # It was given the same for the other rows, so it has used the held-out ones itself.
        uses_them = step.facts & {"batch", "stops early"} and step.has_held_out_rows
        return [Origin(step, order)] if uses_them else []

    def _of_variable(self, difference: Difference) -> list[Origin]:
        """Follow a lab's answer back from the end of the run."""
        parts = [work.ask("parts", **difference.question)[0] for work in self._works]  # type: ignore
        pairs = differing_parts(*parts)
        wanted = {name: pairs[name] for name in pairs if column_of(name) in difference.columns}
        variable = difference.question["route"][0]  # type: ignore[index]
        needed = statements_behind(self._record, [variable])
        self._needed[_AFTER_THE_RUN] = {statement.key for statement in needed}
        return self._of_parts(wanted or pairs, len(self._steps))

    def _of_reads(self, order: int) -> list[Origin]:
        return self._of_parts(self._traces.differing(self._steps[order], "reads"), order)

    def _of_parts(self, pairs: Pairs, now: int) -> list[Origin]:
        """Give the origins of the parts that the step of the order `now` has read."""
        found = []
        for pair in dict.fromkeys(pairs.values()):
            origins = self._of_latest(self._needed_writers(pair, now))
            if self._follows_decisions and not _without_listed(origins):
                origins = self._by_decision(pair, now) or origins
            if not origins and self._is_first_seen(pair, now):
                origins = self._in_same_statement(now)
            found += origins
        return _each_once(found)

    def _is_first_seen(self, pair: Pair, now: int) -> bool:
        writers = self._traces.writers.get(pair)
        return not writers or writers[0][0] >= now

    def _of_latest(self, writers: list[Writer]) -> list[Origin]:
        for order, written in reversed(writers):
            if origins := self._of_step(order, written):
                return origins
        return []

    def _needed_writers(self, pair: Pair, now: int) -> list[Writer]:
        reader = self._statement_at(now)
        if reader not in self._needed:
            self._needed[reader] = {each.key for each in needed_statements(self._record, [reader])}
        earlier = self._traces.writers_before(pair, now)
        return [each for each in earlier if self._statement_at(each[0]) in self._needed[reader]]

    def _statement_at(self, order: int) -> str:
        return self._steps[order].statement if order < len(self._steps) else _AFTER_THE_RUN

    def _once(self, find: Callable[[int], list[Origin]], order: int, question: str) -> list[Origin]:
        """A question that comes up again while it is being answered leads nowhere new."""
        if time.thread_time() > self._deadline:
            raise TimeoutError
        if (order, question) not in self._found:
            self._found[order, question] = []
            self._found[order, question] = find(order)
        return self._found[order, question]

    def _of_step(self, order: int, written: str) -> list[Origin]:
        """Give the origins of one part of a step's result."""
        step = self._steps[order]
        digest = step.writes.get(written) or step.reads.get(written, "")
        question = f"{column_of(written)} {digest[:1]}"
        return self._once(lambda at: self._passed_through(at, written, digest), order, question)

    def _passed_through(self, order: int, written: str, digest: str) -> list[Origin]:
        """Give those origins, with what this step has made of them: a sum, a count or a choice."""
        step, found = self._steps[order], self._explain(order, written)
        scores = [each for each in found if each.is_score]
        if step.is_call and (scores or digest.startswith(FRACTION)):
            found = [_summed_up_at(step, each) for each in found]
        elif scores and step.kind == "operator" and not step.counts:
            found = _without_listed(scores)  # the rest is a part of the score, as in an R² by hand
        elif step.kind not in ("value", "return"):
            found = _without_listed(found)
        if self._traces.may_choose(step, written):
            found = _chosen_at(step, order, found)
        return self._with_marks_of(step, found)

    def _with_marks_of(self, step: Step, found: list[Origin]) -> list[Origin]:
        if self._traces.only_counts_values(step):
            return _marked(found, is_counted=True)
        if "predict" in step.facts:
            return _marked(found, is_predicted_from=True)
        if "classes" in step.facts:
            return [each if each.is_filter else replace(each, is_in_classes=True) for each in found]
        return found

    def _explain(self, order: int, written: str) -> list[Origin]:
        """The step is an origin itself, or it has been given what earlier ones made."""
        step, traces = self._steps[order], self._traces
        if traces.scores_held_out_rows(step):
            return [*self._of_numbers_given(order), Origin(step, order)]
        reads = bearing_on(column_of(written), step, traces.differing(step, "reads"))
        returned = self._of_parts(traces.differing(step, "returned"), order)
        if returned:  # that is all that it has of its functions, whatever else they could reach
            reads = without_functions(reads)
        earlier = self._of_inputs(order, reads) + returned
        if self._takes_the_label_in(step, reads, earlier):
            return [Origin(step, order, is_own_label=True)]
        if traces.only_counts_rows(step) and not earlier:
            return [Origin(step, order, is_counted=True)]
        if traces.learns_from_held_out_rows(step) and not returned:
            return [*earlier, Origin(step, order)]
        if reads or earlier:
            return earlier
        if step.has_held_out_rows:
            return self._by_mixing_rows(order)
        return self._from_nowhere(order, written)

    def _of_inputs(self, order: int, reads: Pairs) -> list[Origin]:
        values, filters = apart_from_filters(self._steps[order], reads)
        of_filters = _marked(self._of_parts(filters, order), is_filter=True)
        return self._of_parts(values, order) + of_filters

    def _takes_the_label_in(self, step: Step, reads: Pairs, earlier: list[Origin]) -> bool:
        if not self._label or not takes_in(self._label, step, reads):
            return False
        # A function that is given whole rows may only use a column that has the label already.
        return not step.returned or not any(origin.is_own_label for origin in earlier)

    def _of_numbers_given(self, order: int) -> list[Origin]:
        """A quantile of the predictions may be taken at the share of one class in the test rows."""
        reads = self._traces.differing(self._steps[order], "reads")
        numbers = {name: pair for name, pair in reads.items() if str(pair[0]).startswith(FRACTION)}
        return [each for each in self._of_parts(numbers, order) if not each.is_score]

    def _by_mixing_rows(self, order: int) -> list[Origin]:
        """It was given the same for the other rows, and so it has mixed the held-out ones in."""
        step = self._steps[order]
        if "selection" in step.facts and self._traces.differing(step, "reads"):
            return self._of_reads(order)  # another column has decided which rows stay
        can_mix = step.facts & {"listing", "selection", "rows into rows"}
        if can_mix or step.is_call or step.kind == "loop end":
            return [Origin(step, order)]
        return []

    def _from_nowhere(self, order: int, written: str) -> list[Origin]:
        """It has loaded an earlier value from a file, or was given what can't be looked into."""
        pair = self._traces.differing(self._steps[order], "writes").get(written, (None, None))
        if earlier := self._traces.writers_before(pair, order):
            return self._of_latest(earlier)
        return self._in_same_statement(order)

    def _in_same_statement(self, now: int) -> list[Origin]:
        """A list, a text or a `not` is no step. What went into it was worked out just before."""
        found: list[Origin] = []
        if now == len(self._steps):
            return found
        for order in range(now - 1, -1, -1):
            if self._steps[order].place[1:3] != self._steps[now].place[1:3]:
                break
            found += self._once(self._of_results, order, "results")
            if _without_listed(found):
                break
        return found

    def _of_results(self, order: int) -> list[Origin]:
        step, traces = self._steps[order], self._traces
        if step.kind == "loop end":
            return [Origin(step, order, is_listed=True)]
        pairs = traces.differing(step, "writes") or traces.differing(step, "reads")
        explained = {name: pair for name, pair in pairs.items() if pair in traces.writers}
        return self._of_parts(explained, order + 1)

    def _by_decision(self, pair: Pair, now: int) -> list[Origin]:
        """A value may differ because an `if` or a loop went another way where it was handled."""
        handling = self._traces.statements_that_handle(pair, now)
        earlier, later = [], []
        for order in self._traces.decisions:
            statement = self._statement_at(order)
            if statement not in handling:
                continue
            if order < now:
                earlier.append(order)
            elif statement == self._statement_at(now):  # it may be a later round of the same loop
                later.append(order)
        for order in [*reversed(earlier), *later]:
            if found := self._once(self._of_reads, order, "decision"):
                return _chosen_at(self._steps[order], order, found)
        return []


@contextlib.contextmanager
def _room_to_follow(steps: list[Step]) -> Iterator[None]:
    """A value may have passed through every step, as the weights in a loop over epochs do."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _CALLS_FOR_A_STEP * len(steps))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _as_record(run: Work | Record) -> Record:
    return run if isinstance(run, Record) else record_of(run)


def _each_once(origins: list[Origin]) -> list[Origin]:
    return list(dict.fromkeys(origins))


def _marked(origins: list[Origin], **marks: Any) -> list[Origin]:
    return [replace(origin, **marks) for origin in origins]


def _without_listed(origins: list[Origin]) -> list[Origin]:
    return [origin for origin in origins if not origin.is_listed]


def _summed_up_at(step: Step, origin: Origin) -> Origin:
    """The loop that listed the values has counted the rows, and the call is the one to change."""
    if not origin.is_listed:
        return origin
    call = origin.step.model_copy(
        update={"place": step.place, "name": step.name, "kind": step.kind}
    )
    return replace(origin, step=call, is_listed=False)


def _chosen_at(step: Step, order: int, origins: list[Origin]) -> list[Origin]:
    """The first step that turns scores into something else is the one that chooses."""
    chosen = []
    for origin in origins:
        if origin.is_score and not origin.choice:
            origin = replace(origin, choice=(order, step.place))
        chosen.append(origin)
    return chosen
