"""In audited code: a winner that is picked by test scores, whether or not it is scored again."""

from collections import defaultdict

import numpy as np

from pipegrade.leakage.held_out import Evaluation
from pipegrade.leakage.locate import Difference
from pipegrade.leakage.record import Event, Record
from pipegrade.leakage.runs import Runs


class Choices:
    def __init__(self, record: Record, evaluation: Evaluation) -> None:
        self.events: list[Event] = []
        """The places that hold a candidate after it was scored, and thresholds for these rows."""
        self._candidates: set[str] = set()
        self._held_out = evaluation.held_out
        if evaluation.may_choose:
            return
        self._candidates = _candidates(record, evaluation)
        for event in record.of("pick", "predict"):
            if self._held_by(event) and event.path not in evaluation.paths:
                self.events.append(event)
        self.events += self._thresholds(record)

    def differences(self, runs: Runs) -> list[Difference]:
        """Find the places that hold one candidate in the first run, and another in the second."""
        found = []
        first, second = self._latest_by_place(runs.first), self._latest_by_place(runs.second)
        for event in self.events:
            own, other = first.get((event.kind, event.path)), second.get((event.kind, event.path))
            if own is None or other is None or event.path in runs.reordered:
                continue
            if self._holds_another(own, other):
                found.append(Difference("choice", (own.key, other.key)))
        return found

    def _thresholds(self, record: Record) -> list[Event]:
        """A loop's other rounds have thresholds for other rows, and may choose those by these."""
        events = record.of("threshold")
        return [each for each in events if np.isin(record.ids(each), self._held_out).all()]

    def _latest_by_place(self, record: Record) -> dict[tuple[str, str], Event]:
        events = record.of("pick", "predict") + self._thresholds(record)
        return {(event.kind, event.path): event for event in events}

    def _held_by(self, event: Event) -> set[str]:
        return self._candidates & {*event.all_values, event.fit}

    def _holds_another(self, own: Event, other: Event) -> bool:
        if own.kind == "threshold":
            return own.values != other.values
        if self._held_by(own) == self._held_by(other):
            return False  # it ranks them all, and picks none
        pairs = zip([*own.values, own.fit], [*other.values, other.fit], strict=False)
        return any(a != b and {a, b} <= self._candidates for a, b in pairs)


def _candidates(record: Record, evaluation: Evaluation) -> set[str]:
    """Give the models that are scored side by side, and the settings in which they differ."""
    fits = {}
    for event in record.of("predict"):
        fit = record.fit_of(event)
        if fit and event.path in evaluation.paths:
            fits[fit.key] = fit
    if len(fits) < 2:
        return set()
    settings = _differing_settings(list(fits.values()))
    if not evaluation.repeated:
        return settings | set(fits)
    # To choose a setting over many splits is sound, and to choose one of the splits is not.
    seeds = {split.seed for split in record.of("split")}
    if settings:
        return seeds - settings
    return seeds | set(fits)


def _differing_settings(fits: list[Event]) -> set[str]:
    values_by_name = defaultdict(set)
    for fit in fits:
        for name, value in fit.settings.items():
            values_by_name[name].add(value)
    differing = set()
    for values in values_by_name.values():
        if len(values) > 1:
            differing |= values
    return differing
