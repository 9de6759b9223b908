"""Following a difference between two traced runs back to the calls that received held-out rows.

A part of a value that differs is known by its two digests, one from each run. It comes from the
latest step that wrote this pair without having read it, however the value travelled since. Only
the statements that its reader depends on count, since another may have the same values by chance.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pipegrade.leakage.dependencies import needed_statements
from pipegrade.leakage.record import Place, Record, Step, record_of
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import COLUMN, FRACTION, FRACTIONS, ROWS

Pair = tuple[str | None, str | None]
Pairs = dict[str, Pair]
OF_THE_MODEL = ("training", "model", "choice")
"""The parts of a difference that bear on a model itself, and not on the rows that score it."""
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


@dataclass(frozen=True)
class Origin:
    """A call that received held-out rows, and whose result reaches a use."""

    step: Step
    order: int
    part: str = ""
    """That of the difference which has led here."""
    choice: tuple[int, Place] | None = None
    """For a score: the order and the place of the step that chooses by it."""
    is_counted: bool = False
    """Only the number of the values that it listed reaches the use."""
    is_listed: bool = False
    """A loop has only listed the rows' values. That is no origin unless a call sums them up."""
    is_own_label: bool = False
    """The step puts a row's label into that row's features."""

    @property
    def is_about_categories(self) -> bool:
        return self.is_counted or "listing" in self.step.facts


class Locator:
    def __init__(
        self, control: Work | Record, twin: Work | Record, label: str | None = None
    ) -> None:
        """With the name of a `label` column, the runs differ in one row's label alone."""
        self._works, self._label = (control, twin), label
        records = [each if isinstance(each, Record) else record_of(each) for each in self._works]
        self._record = records[0]
        self._steps, self._twin_steps = records[0].steps, records[1].steps
        self._needed: dict[str, set[str]] = {}
        """For a statement's key, those of the statements that it depends on."""
        self._order = {step.key: order for order, step in enumerate(self._steps)}
        self._twins = {step.key: step for step in self._twin_steps}
        self._writers: dict[Pair, list[tuple[int, str]]] = defaultdict(list)
        self._found: dict[tuple[int, str], list[Origin]] = {}
        self._follows_decisions = False
        for order, step in enumerate(self._steps):
            passed_on = set(self._differing(step, "reads").values())
            for name, pair in self._differing(step, "writes").items():
                if step.kind == "loop end":  # any step inside the loop explains it better
                    self._writers[pair].insert(0, (order, name))
                elif pair not in passed_on:
                    self._writers[pair].append((order, name))
            # A list, a text or the result of `+=` is first seen when it is stored.
            for name, pair in self._differing(step, "reads").items():
                if step.kind in ("value", "return", "store") and pair not in self._writers:
                    self._writers[pair].append((order, name))

    def origins_of(
        self, differences: list[Difference], is_leak: Callable[[Origin], bool]
    ) -> list[Origin]:
        """Give each origin once, in the order of the code. Decisions are followed if need be."""
        found: list[Origin] = []
        for self._follows_decisions in (False, True):
            self._found.clear()
            for difference in differences:
                origins = [each for each in self._of_use(difference) if not each.is_listed]
                found += [replace(each, part=difference.part) for each in origins]
            if any(map(is_leak, found)):
                break
        distinct = {(each.order, each.part, each.is_counted, each.choice): each for each in found}
        return sorted(distinct.values(), key=lambda origin: origin.order)

    def first_origin(self) -> Origin | None:
        """In the trace of one call, all that its functions return bears on its result."""
        for order, step in reversed(list(enumerate(self._steps))):
            if step.kind in ("return", "store"):
                found = self._of_parts(self._differing(step, "reads"), order)
                if found:
                    return min(found, key=lambda origin: origin.order)
        return None

    def _of_use(self, difference: Difference) -> list[Origin]:
        if difference.steps is None:
            return self._of_variable(difference)
        own, other = difference.steps
        if own not in self._order or other not in self._twins:
            return []
        order, step = self._order[own], self._steps[self._order[own]]
        pairs = _relevant(step, _pairs(step.reads, self._twins[other].reads), "")
        found = self._of_parts(pairs, order)
        if not pairs and difference.part == "output":  # the model learns from the rows it is given
            return [Origin(step, order)]
        return found

    def _of_variable(self, difference: Difference) -> list[Origin]:
        """Follow a lab's answer back from the end of the run."""
        parts = [work.ask("parts", **difference.question)[0] for work in self._works]  # type: ignore
        pairs = _pairs(*parts)
        wanted = {name: pairs[name] for name in pairs if _column(name) in difference.columns}
        variable = difference.question["route"][0]  # type: ignore[index]
        # A function in a pytest test is one statement, which shows no names.
        needed = needed_statements(self._record, names=[variable]) or self._record.statements
        self._needed[_AFTER_THE_RUN] = {statement.key for statement in needed}
        return self._of_parts(wanted or pairs, len(self._steps))

    def _of_parts(self, pairs: Pairs, now: int) -> list[Origin]:
        found = []
        for pair in dict.fromkeys(pairs.values()):
            origins = self._of_latest(self._needed_writers(pair, now))
            if self._follows_decisions and all(each.is_listed for each in origins):
                origins = self._by_decision(pair, now) or origins
            if not origins and self._writers.get(pair, [(now,)])[0][0] >= now:
                origins = self._in_same_statement(now)
            found += origins
        return list({(each.order, each.is_counted, each.choice): each for each in found}.values())

    def _of_latest(self, writers: list[tuple[int, str]]) -> list[Origin]:
        for order, written in reversed(writers):
            if origins := self._of_step(order, written):
                return origins
        return []

    def _writers_before(self, pair: Pair, now: int) -> list[tuple[int, str]]:
        return [writer for writer in self._writers.get(pair, []) if writer[0] < now]

    def _needed_writers(self, pair: Pair, now: int) -> list[tuple[int, str]]:
        reader = self._steps[now].statement if now < len(self._steps) else _AFTER_THE_RUN
        if reader not in self._needed:
            self._needed[reader] = {each.key for each in needed_statements(self._record, [reader])}
        earlier = self._writers_before(pair, now)
        return [each for each in earlier if self._steps[each[0]].statement in self._needed[reader]]

    def _of_step(self, order: int, written: str) -> list[Origin]:
        """Give the origins of one part of a step's result."""
        step = self._steps[order]
        part = step.writes.get(written) or step.reads.get(written) or ""
        key = (order, f"{_column(written)} {part[:1]}")
        if key not in self._found:
            self._found[key] = []
            found = self._explain(step, order, written)
            is_score = any("score" in each.step.facts for each in found)
            if step.is_call and (part.startswith(FRACTION) or is_score):
                found = [_summed_up_at(step, each) for each in found]
            elif step.kind not in ("value", "return"):
                found = [each for each in found if not each.is_listed]
            if "count" in step.facts & self._twins[step.key].facts:  # in one run it may be chance
                found = [replace(each, is_counted=True) for each in found]
            if self._may_choose(step, written):
                found = [_chosen_at(step, order, each) for each in found]
            self._found[key] = found
        return self._found[key]

    def _explain(self, step: Step, order: int, written: str) -> list[Origin]:
        own = [Origin(step, order)]
        has_held_out = any(held_out for _, held_out in step.counts)
        if "score" in step.facts and has_held_out:
            return own
        reads = _relevant(step, self._differing(step, "reads"), _column(written))
        if self._takes_in_the_label(step, reads):
            return [Origin(step, order, is_own_label=True)]
        returned = self._of_parts(self._differing(step, "returned"), order)
        earlier = self._of_parts(reads, order) + returned
        if self._learns_from_held_out_rows(step):
            return returned + earlier if returned else earlier + own
        if reads or earlier:
            return earlier
        if not has_held_out:
            return self._from_nowhere(step, order, written)
        # It was given the same for the other rows, and so it has mixed the held-out ones in.
        if "selection" in step.facts:
            others = self._differing(step, "reads")
            return self._of_parts(others, order) if others else own
        can_mix = step.is_call or step.kind == "loop end" or "listing" in step.facts
        return own if can_mix else []

    def _takes_in_the_label(self, step: Step, reads: Pairs) -> bool:
        """Say whether the step makes something of the labels, other than codes for them."""
        owners = [_owner(name) for name in reads if _column(name) == self._label]
        if not owners or step.facts & {"selection", "listing"}:
            return False
        if step.returned:  # it has handed whole rows to a function of the student's
            return True
        widths = Counter(map(_owner, step.reads))
        has_them_alone = any(widths[owner] == 1 for owner in owners)
        return has_them_alone and (step.is_call or len(step.counts) > 1)

    def _from_nowhere(self, step: Step, order: int, written: str) -> list[Origin]:
        """It has loaded an earlier value from a file, or was given what can't be looked into."""
        pair = self._differing(step, "writes").get(written, (None, None))
        if earlier := self._writers_before(pair, order):
            return self._of_latest(earlier)
        return self._in_same_statement(order)

    def _learns_from_held_out_rows(self, step: Step) -> bool:
        """A statistic or a fit leaks even if its rows have been leaked into before."""
        twin = self._twins[step.key]
        if step.held == twin.held or step.shape != twin.shape:
            return False
        if "fit" not in step.facts:
            return "summary" in step.facts and any(held_out for _, held_out in step.counts)
        has_learned = any(name.startswith("changed") for name in self._differing(step, "writes"))
        return has_learned and step.counts[0][1] > 0

    def _may_choose(self, step: Step, written: str) -> bool:
        """Say whether the step weighs several values, and gives something other than a score."""
        twin = self._twins[step.key]
        results = {step.writes.get(written) or ROWS, twin.writes.get(written) or ROWS}
        is_an_input = results <= set(step.reads.values()) & set(twin.reads.values())
        if is_an_input or "calls a score" in step.facts:
            return True
        if "search" in step.facts:
            return "model" in step.facts
        for result in results:
            if result.startswith((FRACTION, FRACTIONS, ROWS)):
                return False  # it may be a score still
        return _has_several_values(self._differing(step, "reads"))

    def _in_same_statement(self, now: int) -> list[Origin]:
        """A list, a text or a `not` is no step. What went into it was worked out just before."""
        found: list[Origin] = []
        if now == len(self._steps):
            return found
        for order in range(now - 1, -1, -1):
            if self._steps[order].place[1:3] != self._steps[now].place[1:3]:
                break
            if (order, "") not in self._found:
                self._found[order, ""] = []
                self._found[order, ""] = self._of_results(order)
            found += self._found[order, ""]
            if not all(each.is_listed for each in found):
                break
        return found

    def _of_results(self, order: int) -> list[Origin]:
        step = self._steps[order]
        if step.kind == "loop end":
            return [Origin(step, order, is_listed=True)]
        pairs = self._differing(step, "writes") or self._differing(step, "reads")
        explained = {name: pair for name, pair in pairs.items() if pair in self._writers}
        return self._of_parts(explained, order + 1)

    def _by_decision(self, pair: Pair, now: int) -> list[Origin]:
        """A value may differ because an `if` or a loop went another way where it was handled."""
        handled = {step.statement for step in self._steps[:now] if pair[0] in _digests(step)}
        handled |= {step.statement for step in self._twin_steps if pair[1] in _digests(step)}
        # In a loop, a later round may be the one that has gone another way.
        own = self._steps[now].statement if now < len(self._steps) else ""
        ahead = range(now, len(self._steps))
        later = [order for order in ahead if self._steps[order].statement == own]
        for order in [*range(now - 1, -1, -1), *later]:
            step = self._steps[order]
            if step.kind not in ("decision", "loop") or step.statement not in handled:
                continue
            if (order, "decision") not in self._found:
                self._found[order, "decision"] = []
                found = self._of_parts(self._differing(step, "reads"), order)
                self._found[order, "decision"] = [_chosen_at(step, order, each) for each in found]
            if self._found[order, "decision"]:
                return self._found[order, "decision"]
        return []

    def _differing(self, step: Step, field: str) -> Pairs:
        twin = self._twins.get(step.key)
        return _pairs(getattr(step, field), getattr(twin, field)) if twin else {}


def _pairs(first: dict[str, str], second: dict[str, str]) -> Pairs:
    if first == second:
        return {}
    pairs = {name: (first.get(name), second.get(name)) for name in first | second}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _relevant(step: Step, reads: Pairs, column: str) -> Pairs:
    """Leave out what a step reads that can't bear on this column of its result."""
    if step.facts & {"fit", "search"}:  # a fit starts afresh
        reads = {name: pair for name, pair in reads.items() if not _was_learned_before(name)}
    is_positional = column.isdigit() and "selection" not in step.facts
    if not column or is_positional:
        return reads
    # Of a table or a statistic that has a column of this name, only that column counts.
    widths = Counter(map(_owner, step.reads))
    having = {_owner(name) for name in step.reads if _column(name) == column}
    relevant = {}
    for name, pair in reads.items():
        has_the_column = _owner(name) in having and widths[_owner(name)] > 1
        if not has_the_column or _column(name) == column:
            relevant[name] = pair
    return relevant


def _has_several_values(reads: Pairs) -> bool:
    """A digest's first character says what kind of value it stands for."""
    kinds = [(first or second or " ")[0] for first, second in reads.values()]
    return FRACTIONS in kinds or len(kinds) - kinds.count(ROWS) > 1


def _was_learned_before(name: str) -> bool:
    return name.endswith((".learned", ".fit")) and "()" not in name


def _summed_up_at(step: Step, origin: Origin) -> Origin:
    """The loop that listed the values has counted the rows, and the call is the one to change."""
    if not origin.is_listed:
        return origin
    call = origin.step.model_copy(update={"place": step.place, "name": step.name})
    return replace(origin, step=call, is_listed=False)


def _chosen_at(step: Step, order: int, origin: Origin) -> Origin:
    """The first step that turns scores into something else is the one that chooses."""
    if "score" not in origin.step.facts or origin.choice:
        return origin
    return replace(origin, choice=(order, step.place))


def _digests(step: Step) -> set[str]:
    return {*step.reads.values(), *step.writes.values()}


def _owner(name: str) -> str:
    return name.partition(COLUMN)[0]


def _column(name: str) -> str:
    return name.partition(COLUMN)[2]
