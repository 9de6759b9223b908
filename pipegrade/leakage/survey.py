"""Testing each set of held-out rows in audited code, until every leak is found and measured."""

from typing import NamedTuple

from pipegrade.leakage import placeholders, worth
from pipegrade.leakage.dependencies import needless_statements
from pipegrade.leakage.engine import find_leaks
from pipegrade.leakage.held_out import Evaluation, events_of
from pipegrade.leakage.kinds import kind_of
from pipegrade.leakage.models import ModelUses
from pipegrade.leakage.overlap import find_overlaps, scores_with_copies
from pipegrade.leakage.record import Event, record_of
from pipegrade.leakage.verdicts import Leak, Leaks, Untested, Verdict
from pipegrade.results import Note
from pipegrade.runner.work import CodePlace, PipedWork, Work
from pipegrade.runner.worker.recorder.orders import Orders, Reach

_MOST_EVALUATIONS, _MOST_REPAIRED = 20, 4
_NOTES = {
    "category-list": "This line lists the categories of rows that include test rows. That isn't "
    "counted as a leak, but a new category would not be known in advance.",
    "classes": "This line uses rows that include test rows to define the classes. That isn't "
    "counted as a leak, but fixed limits would give new rows the same classes.",
    "unscored": "This line prepares rows that are only predicted with their own statistics. No "
    "score depends on that, but the training rows' statistics would be the right ones.",
}


class _Found(NamedTuple):
    leak: Leak
    held_out: bytes
    scores: list[Event]
    """The scores that it may have flattered."""


class Survey:
    def __init__(self, work: PipedWork, orders: Orders) -> None:
        """`orders` are those of the first run, which `work` is."""
        self._work, self._orders, self._record = work, orders, record_of(work)
        self._found: dict[CodePlace, _Found] = {}
        self._notes: dict[CodePlace, Note] = {}
        self.why_untested = ""

    @property
    def leaks(self) -> list[Leak]:
        return [self._found[place].leak for place in sorted(self._found)]

    @property
    def notes(self) -> list[Note]:
        return list(self._notes.values())

    def find_all(self, evaluations: list[Evaluation], since: int) -> None:
        for leak in find_overlaps(self._record, evaluations, since):
            self._found[leak.place] = _Found(leak, b"", scores_with_copies(self._record, leak))
        for evaluation in evaluations[:_MOST_EVALUATIONS]:
            self._test(self._work, self._orders, evaluation)
        if len(evaluations) > _MOST_EVALUATIONS and not self.why_untested:
            self.why_untested = f"Only {_MOST_EVALUATIONS} of its splits could be tested."
        if not self._found and not self.why_untested:
            orders = self._sliced(events_of(evaluations))
            self.why_untested = placeholders.why_unproven(self._work, orders, evaluations)
        # This comes last, since a verdict matters more than a figure if time runs out.
        for leak, held_out, scores in list(self._found.values())[:_MOST_REPAIRED]:
            if self._record.of("hurry"):  # its models are slow to train in full
                scores = [score for score in scores if score.fit == scores[0].fit]
            orders = worth.with_repairs(self._sliced(scores), [leak], held_out)
            leak.worth = worth.worth_of(self._work, orders, scores)

    def _test(self, work: Work, orders: Orders, evaluation: Evaluation) -> None:
        uses = ModelUses(record_of(work), evaluation, orders)
        fits = {event.fit or event.key for event in evaluation.events}
        scores = worth.scores_of(self._record, fits, evaluation.held_out)
        sliced = self._sliced([*evaluation.events, *uses.choices.events, *scores])
        verdict = self._verdict(work, uses, orders.leave_out or sliced.leave_out)
        self._add_notes(uses, evaluation)
        if isinstance(verdict, Untested) and not orders.repairs:
            self.why_untested = self.why_untested or verdict.reason
        if isinstance(verdict, Leaks):
            count = len(self._found)
            for leak in verdict.found:
                self._found.setdefault(leak.place, _Found(leak, uses.twin.held_out, scores))
            if count < len(self._found) < _MOST_REPAIRED:
                self._test_without(verdict.found, orders, uses.twin, evaluation)

    def _test_without(
        self, leaks: list[Leak], orders: Orders, twin: Orders, evaluation: Evaluation
    ) -> None:
        """With these leaks repaired, either a twin agrees, or it shows the next leak."""
        if not all(leak.sites for leak in leaks):
            return
        repairs = worth.with_repairs(orders, leaks, twin.held_out)
        is_hurried = bool(self._record.of("hurry"))
        repairs = repairs._replace(leave_out=twin.leave_out, measures=not is_hurried)
        repaired = self._work.rerun(repairs)
        if worth.is_repaired(repaired, repairs):
            self._test(repaired, repairs, evaluation)

    def _verdict(
        self, work: Work, uses: ModelUses, leave_out: tuple[tuple[int, int], ...]
    ) -> Verdict:
        """A statement that was left out may have mattered after all. Then all of them run."""
        if self._work.run.settings.out_of_time:
            return Untested("Its time has run out.")
        whole, uses.twin = uses.twin, uses.twin._replace(leave_out=leave_out)
        if work.rerun(uses.twin).new_errors():
            control = work.rerun(uses.twin._replace(reach=Reach.NONE, trace=True, relabelled=b""))
            if control.new_errors():
                uses.twin = whole
        return find_leaks(work, uses)

    def _sliced(self, events: list[Event]) -> Orders:
        keys = [event.statement for event in events]
        return self._orders._replace(leave_out=needless_statements(self._record, keys))

    def _add_notes(self, uses: ModelUses, evaluation: Evaluation) -> None:
        for origin in uses.excused:
            kind, place = kind_of(origin, by_folds=evaluation.by_folds), origin.step.place.in_code
            if uses.defines_the_classes(origin):
                kind = "classes"
            elif origin.is_about_categories:
                kind = "category-list"
            elif kind in ("test-statistic", "second-fit") and not evaluation.scored:
                kind = "unscored"
            if kind in _NOTES and not origin.is_counted:
                self._notes[place] = Note(message=_NOTES[kind], **place._asdict())
