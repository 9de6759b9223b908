"""Record, twin, compare, locate: does any use of the rows change when only the held-out ones do?"""

from abc import ABC, abstractmethod

from pipegrade.leakage.dependencies import needed_statements
from pipegrade.leakage.kinds import leaks_at
from pipegrade.leakage.locate import Difference, Locator, Origin
from pipegrade.leakage.record import record_of
from pipegrade.leakage.verdicts import Clean, Leaks, Untested, Verdict
from pipegrade.runner.replies import StudentError
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import Orders, Reach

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
    def is_leak(self, origin: Origin) -> bool:
        """Say whether this way of depending on the held-out rows counts."""


def find_leaks(original: Work, uses: Uses) -> Verdict:
    """Try the boldest twin first, and milder ones for as long as there is no verdict."""
    verdict: Verdict = _NO_LINE
    is_unexplained = False  # A milder twin doesn't clear what a bolder one has found.
    for reach in range(uses.twin.reach, Reach.NONE, -1):
        orders = uses.twin._replace(reach=reach)
        try:
            # Sound work ends here, after one more run.
            if _twin_agrees(original, uses, orders):
                return _NO_LINE if is_unexplained else _unless_doubtful(original.rerun(orders))
            # Both runs are made again, with a trace. That also rules out chance.
            control = original.rerun(orders._replace(reach=Reach.NONE, trace=True))
            twin = original.rerun(orders._replace(trace=True))
            differences = uses.differences(control, twin)
            if not differences:
                return _NO_LINE if is_unexplained else Clean()
            if uses.differences(original, control):
                return _BY_CHANCE
        except Incomparable as reason:
            if not isinstance(verdict, Clean):
                verdict = _untested(original.rerun(orders), reason)
            continue

        origins = Locator(control, twin).origins_of(differences, uses.is_leak)
        leaking = [origin for origin in origins if uses.is_leak(origin)]
        if shown := [each for each in leaking if not _follows_a_failure(each, control, twin)]:
            return Leaks(leaks_at(shown, uses.twin.target, uses.by_folds))
        if leaking:
            verdict, is_unexplained = _NO_LINE, True
            continue
        if origins and not any(origin.is_about_categories for origin in origins):
            return Clean()
        # Other categories may hide a leak, and a failure may cause any difference. So go on.
        if origins:
            verdict = Clean()
        elif twin.new_errors():
            verdict = _untested(twin, Incomparable("it comes out differently"))
        else:
            verdict, is_unexplained = _NO_LINE, True
    return verdict


def _twin_agrees(original: Work, uses: Uses, orders: Orders) -> bool:
    twin = original.rerun(orders)
    if uses.differences(original, twin):
        return False
    if not uses.is_altered(original, twin):
        raise Incomparable("the rows that are scored stay the same")
    return True


def _follows_a_failure(origin: Origin, control: Work, twin: Work) -> bool:
    """A table that only the twin left unfinished can make any later call seem to mix the rows."""
    if origin.is_about_categories or not twin.new_errors():
        return False
    excused = {each.key for each in record_of(control).statements if each.unfinished}
    excused.add(origin.step.statement)
    needed = needed_statements(record_of(twin), [origin.step.statement])
    return any(each.unfinished and each.key not in excused for each in needed)


def _unless_doubtful(twin: Work) -> Verdict:
    """A twin keeps each split as it was, and with it any filter that is part of the split."""
    for event in record_of(twin).of("doubtful split"):
        return Untested(
            f"`{event.place.excerpt}` picks the training rows by a limit that moves with the "
            "held-out rows. That is sound if it only splits, and a leak if it also filters."
        )
    return Clean()


def _untested(twin: Work, reason: Incomparable) -> Untested:
    for error in twin.new_errors()[:1]:
        where = f"cell {error.cell}" if error.cell else "the code"
        return Untested(f"With other held-out rows, {where} fails ({error.summary[:200]}).")
    return Untested(f"With other held-out rows, {reason}.")
