"""Record, twin, compare, locate: does any use of the rows change when only the held-out ones do?"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from pipegrade.leakage.dependencies import needed_statements
from pipegrade.leakage.kinds import leaks_at
from pipegrade.leakage.locate import OF_THE_MODEL, Difference, Locator, Origin
from pipegrade.leakage.record import Record, Statement, each_once, record_of
from pipegrade.leakage.untested import filter_in_a_split
from pipegrade.leakage.verdicts import Clean, Leak, Leaks, Untested, Verdict
from pipegrade.runner.replies import StudentError
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import Orders, Reach, pack

_BY_CHANCE = Untested("It changes from run to run, even with the same data and the same seed.")
_NO_LINE = Untested("It changes with the held-out rows, but the line that causes it isn't known.")
DISTURBED = Untested("The code disturbed the tools that watch it.")
UNREADABLE = (ValueError, LookupError, TypeError, StudentError)
"""What reading a record may raise, if student code has tampered with it."""


class Incomparable(Exception):
    """The two runs can't be compared. The message completes "With other held-out rows, ..."."""


class Uses(ABC):
    """Some held-out rows, and what they must not influence: an answer, or an audit's models."""

    twin: Orders
    """The orders for the boldest twin. Those with a lower reach follow if it can't be compared."""
    by_folds: bool = False

    @abstractmethod
    def differences(self, first: Work, second: Work) -> list[Difference]:
        """Compare the uses in two runs, or raise `Incomparable`."""

    @abstractmethod
    def is_altered(self, first: Work, second: Work) -> bool:
        """Say whether the twin's held-out rows have reached the uses at all."""

    @abstractmethod
    def statements(self, record: Record) -> list[Statement]:
        """Give the statements that the uses depend on."""

    @abstractmethod
    def is_leak(self, origin: Origin) -> bool:
        """Say whether this way of depending on the held-out rows counts."""


class _Outcome(NamedTuple):
    """What one twin has shown."""

    verdict: Verdict
    is_final: bool = True
    """If not, a milder twin may tell more."""


_CLEAN = _Outcome(Clean())


def find_leaks(original: Work, uses: Uses) -> Verdict:
    """Try the boldest twin first, and milder ones for as long as there is no final verdict."""
    verdict: Verdict = _NO_LINE
    is_unexplained = False
    for reach in range(uses.twin.reach, Reach.NONE, -1):
        orders = uses.twin._replace(reach=reach)
        try:
            verdict, is_final = _try_twin(original, uses, orders)
        except Incomparable as reason:
            if not isinstance(verdict, Clean):
                verdict = _untested(original.rerun(orders), reason)
            continue
        if is_final and isinstance(verdict, Clean):
            verdict = _with_last_twin(original, uses, orders)
        is_unexplained |= verdict is _NO_LINE
        if is_final:
            break
    if is_unexplained and isinstance(verdict, Clean):
        return _NO_LINE  # A milder twin doesn't clear what a bolder one has found.
    return verdict


def _try_twin(original: Work, uses: Uses, orders: Orders) -> _Outcome:
    """Sound work shows no difference, and so ends here after two runs."""
    twin = original.rerun(orders)
    suspected = uses.differences(original, twin)
    if suspected:
        outcome = _trace(original, uses, orders, suspected)
        if outcome != _CLEAN:
            return outcome
    elif not uses.is_altered(original, twin):
        raise Incomparable("the rows that are scored stay the same")
    return _unless_doubtful(twin, orders)


def _with_last_twin(original: Work, uses: Uses, orders: Orders) -> Verdict:
    """This twin has changed no use. But a call on the way to one may depend on its rows."""
    record = record_of(original.rerun(orders))
    suspects = {event.statement for event in record.of("for the last twin")}
    if not any(each.key in suspects for each in uses.statements(record)):
        return Clean()
    try:
        verdict = _try_twin(original, uses, orders._replace(is_last=True)).verdict
    except Incomparable:
        return Clean()  # Sound code needn't run on swapped columns, or with a score that fails.
    return verdict if isinstance(verdict, Leaks) or verdict is _NO_LINE else Clean()


def _trace(original: Work, uses: Uses, orders: Orders, suspected: list[Difference]) -> _Outcome:
    """Make both runs again with a trace, which also rules out chance."""
    # A difference is easier to follow if the kept rows keep their labels too.
    traced = orders._replace(trace=True, relabelled=b"")
    unchanged = traced._replace(reach=Reach.NONE, is_last=False)
    control, twin = original.rerun(unchanged), original.rerun(traced)
    differences = uses.differences(control, twin)
    if not differences and any(each.part in OF_THE_MODEL for each in suspected):
        # It may take all the labels to turn a choice.
        twin = original.rerun(orders._replace(trace=True))
        differences = uses.differences(control, twin)
    if uses.differences(original, control):
        return _Outcome(_BY_CHANCE) if differences else _CLEAN
    added_at = [each.added_at for each in differences if each.added_at]
    if added_at:
        return _Outcome(Leaks([Leak("copied-rows", added_at[0].in_code)]))
    if differences:
        origins = Locator(control, twin).origins_of(differences, uses.is_leak)
        outcome = _judge(origins, uses, control, twin)
        if outcome != _CLEAN:
            return outcome
    return _Outcome(_by_own_label(original, uses, unchanged, suspected))


def _by_own_label(
    original: Work, uses: Uses, unchanged: Orders, suspected: list[Difference]
) -> Verdict:
    """A test row's features may follow an earlier row's label, as a lag does, but not its own."""
    rows = [row for difference in suspected for row in difference.rows]
    if not rows or not uses.twin.relabelled:
        return Clean()
    # The trace leaves the other held-out rows out, since a lag does take this label to them.
    held_out = each_once(np.append(rows[0], unchanged.held_out_ids))
    unchanged = unchanged._replace(held_out=pack(held_out), kept=1)
    control = original.rerun(unchanged)
    relabelled = original.rerun(unchanged._replace(relabelled=pack(np.array(rows[:1]))))
    differences = [each for each in uses.differences(control, relabelled) if rows[0] in each.rows]
    if not differences:
        return Clean()
    locator = Locator(control, relabelled, label=unchanged.target)
    origins = locator.origins_of(differences, lambda origin: origin.is_own_label)
    if shown := [origin for origin in origins if origin.is_own_label]:
        return Leaks(leaks_at(shown, unchanged.target, uses.by_folds))
    return Untested(
        f"A test row's features change with its own label, {unchanged.target}. If that is one of "
        "the inputs, leave it out."
    )


def _judge(origins: list[Origin], uses: Uses, control: Work, twin: Work) -> _Outcome:
    leaking = [origin for origin in origins if uses.is_leak(origin)]
    shown = [origin for origin in leaking if not _follows_a_failure(origin, control, twin)]
    if shown:
        return _Outcome(Leaks(leaks_at(shown, uses.twin.target, uses.by_folds)))
    if origins and not leaking:
        # Other categories change every column after them, which may hide a leak.
        may_hide_a_leak = any(origin.is_about_categories for origin in origins)
        return _Outcome(Clean(), is_final=not may_hide_a_leak)
    if not origins and twin.new_errors():  # a failure may cause any difference
        return _Outcome(_untested(twin, Incomparable("it comes out differently")), is_final=False)
    return _Outcome(_NO_LINE, is_final=False)


def _follows_a_failure(origin: Origin, control: Work, twin: Work) -> bool:
    """A table that only the twin left unfinished can make any later call seem to mix the rows."""
    if origin.is_about_categories or not twin.new_errors():
        return False
    excused = {each.key for each in record_of(control).statements if each.unfinished}
    excused.add(origin.step.statement)
    needed = needed_statements(record_of(twin), [origin.step.statement])
    return any(each.unfinished and each.key not in excused for each in needed)


def _unless_doubtful(twin: Work, orders: Orders) -> _Outcome:
    reason = filter_in_a_split(record_of(twin))
    if not reason:
        return _CLEAN
    # A new year moves a split that takes the last years, and only a bold twin has one.
    return _Outcome(Untested(reason), is_final=orders.reach < Reach.NEW_COUNTS)


def _untested(twin: Work, reason: Incomparable) -> Untested:
    for error in twin.new_errors()[:1]:
        where = f"cell {error.cell}" if error.cell else "the code"
        return Untested(f"With other held-out rows, {where} fails ({error.summary[:200]}).")
    return Untested(f"With other held-out rows, {reason}.")
