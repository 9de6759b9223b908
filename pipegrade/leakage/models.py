"""The uses in code that no lab describes: what its models are given, and what they predict."""

from collections import Counter

import numpy as np

from pipegrade.leakage.choices import Choices
from pipegrade.leakage.dependencies import statements_of
from pipegrade.leakage.engine import Incomparable, Uses
from pipegrade.leakage.held_out import Evaluation
from pipegrade.leakage.kinds import kind_of, may_join_test_rows
from pipegrade.leakage.locate import OF_THE_MODEL, Difference, Origin
from pipegrade.leakage.record import Event, Record, Statement, each_once, record_of
from pipegrade.leakage.runs import Runs
from pipegrade.leakage.traces import column_of
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import Orders, Reach, checksum, pack

_OF_TEST_ROWS = ("test", "output")
_OF_SCORES = ("score", "metric")
"""The predictions that meet the labels: anywhere, or in a metric that says how many are right."""


class ModelUses(Uses):
    def __init__(self, record: Record, evaluation: Evaluation, orders: Orders) -> None:
        """`orders` are those of the run that has the `record`."""
        self._evaluation, self.by_folds = evaluation, evaluation.by_folds
        self.twin = _orders_for_twin(record, evaluation, orders)
        self.choices = Choices(record, evaluation)
        self.excused: list[Origin] = []
        """The origins that were found to be no leaks."""

    def differences(self, first: Work, second: Work) -> list[Difference]:
        runs = Runs(record_of(first), record_of(second), self.twin.altered_ids)
        events = [each for each in self._evaluation.events if each.path not in runs.reordered]
        compared = []
        for event in events:
            own, other = runs.first.same(event), runs.second.same(event)
            if own and other and own.ids and other.ids:
                compared.append((event, runs.compare(own, other)))
        differences = _without_probes(compared) + self.choices.differences(runs)
        if not self._evaluation.is_final:
            differences = [each for each in differences if each.part not in _OF_SCORES]
        if not differences and len(compared) < len(events):
            raise Incomparable("the code doesn't get as far")
        return list(dict.fromkeys(differences))

    def is_altered(self, first: Work, second: Work) -> bool:
        for event in self._evaluation.events:
            own, other = record_of(first).same(event), record_of(second).same(event)
            if own and other and (own.rows or own.labels) != (other.rows or other.labels):
                return True
        return all(event.kind == "fit" and not event.search for event in self._evaluation.events)

    def statements(self, record: Record) -> list[Statement]:
        return statements_of(record, self._evaluation.events)

    def is_leak(self, origin: Origin) -> bool:
        if self._counts(origin):
            return True
        self.excused.append(origin)
        return False

    def defines_the_classes(self, origin: Origin) -> bool:
        """Which classes there are, and where each of them begins, is a part of the task."""
        if not self.twin.classes or origin.is_score:
            return False
        columns = set(map(column_of, origin.step.held))
        leaves_out_rare_ones = origin.is_filter and columns == {self.twin.target}
        return origin.is_in_classes or leaves_out_rare_ones

    def _counts(self, origin: Origin) -> bool:
        kind, evaluation = kind_of(origin, self.twin.target, self.by_folds), self._evaluation
        if self.defines_the_classes(origin):
            return False
        if kind == "adjusted-predictions":
            return True
        if origin.part in ("choice", *_OF_SCORES):
            return origin.is_score and self._decides(origin)
        if origin.is_score:
            return evaluation.is_final or self._chooses_within_its_round(origin)
        if origin.is_about_categories or kind == "category-list":
            return False
        if origin.part in _OF_TEST_ROWS:
            return evaluation.scored and not may_join_test_rows(origin, kind)
        return True

    def _decides(self, score: Origin) -> bool:
        """Say whether it picks a winner, or weights a blend. Then its call had the labels too."""
        if score.choice is None:
            return score.part == "metric" and len(score.step.counts) > 1
        return score.part != "choice" or self._may_decide_between_rounds(score)

    def _may_decide_between_rounds(self, origin: Origin) -> bool:
        """What rests on the last round alone picks none of them, even if it equals a seed."""
        held_out, rounds = self._evaluation.held_out, self._evaluation.rounds
        if not rounds:
            return True
        counts = [(len(rows), int(np.isin(rows, held_out).sum())) for rows in rounds]
        of_earlier_rounds = set(counts[:-1]) - set(counts[-1:])
        return not of_earlier_rounds.isdisjoint(origin.step.counts)

    def _chooses_within_its_round(self, origin: Origin) -> bool:
        """A loop may choose by the mean of its scores, but not each round's model by its own."""
        count = len(self._evaluation.held_out)
        is_own_score = origin.step.counts[:1] == [(count, count)]
        return is_own_score and origin.choice is not None and self._evaluation.is_one_round


def _orders_for_twin(record: Record, evaluation: Evaluation, orders: Orders) -> Orders:
    kept = record.with_partners(_first_quarter(record, evaluation))
    held_out = each_once(np.append(kept, record.with_partners(evaluation.held_out)))
    twin = orders._replace(
        held_out=pack(held_out), kept=len(kept), reach=Reach.NEW_COUNTS, measures=False
    )
    twin = twin._replace(classes=_classes_of(record, evaluation))
    if evaluation.may_choose:
        return twin
    if target := _target_of(record, evaluation):
        twin = twin._replace(target=target, relabelled=pack(kept))
    other_rounds = tuple(checksum(each) for each in evaluation.rounds)
    return twin._replace(reverses=True, other_rounds=other_rounds)


def _classes_of(record: Record, evaluation: Evaluation) -> bytes:
    for event in evaluation.events:
        training = record.fit_of(event) or event
        if training.has_classes and training.labels:
            codes = np.unique(record.array(training.labels), return_inverse=True)[1]
            return pack(np.array([record.ids(training), codes]))
    return b""


def _first_quarter(record: Record, evaluation: Evaluation) -> np.ndarray:
    """Where folds keep groups together, give the rows of a quarter of the groups."""
    for event in evaluation.events:
        ids, groups = record.ids(event), record.array(event.groups)
        if len(groups) == len(ids) > 0:
            distinct = list(dict.fromkeys(groups))
            return ids[np.isin(groups, distinct[: max(len(distinct) // 4, 1)])]
    return evaluation.held_out[: len(evaluation.held_out) // 4]


def _target_of(record: Record, evaluation: Evaluation) -> str:
    """Give the column that all these models learn, if any. One's target may be another's input."""
    known_targets = {fit.labels: fit.target for fit in record.of("fit") if fit.target}
    fits = filter(None, map(record.fit_of, evaluation.events))
    targets = {known_targets.get(fit.labels, "") for fit in fits if fit.labels}
    return targets.pop() if len(targets) == 1 else ""


def _without_probes(compared: list[tuple[Event, list[Difference]]]) -> list[Difference]:
    """A model that is scored may also be given changed rows, to see how it depends on a column."""
    probes = _only_shown([event for event, _ in compared])
    in_loops = _repeated_uses(compared)
    kept = []
    for event, differences in compared:
        if event.key in probes or (event.kind, event.path, event.fit) in in_loops:
            differences = [each for each in differences if each.part in OF_THE_MODEL]
        kept += differences
    return kept


def _repeated_uses(compared: list[tuple[Event, list[Difference]]]) -> set[tuple[str, str, str]]:
    """A loop may shuffle or set each column, for a model that is also given unchanged rows."""
    honest = {event.fit for event, differences in compared if not differences}
    rounds: Counter[tuple[str, str, str]] = Counter()
    for event, _ in compared:
        if event.fit in honest:
            rounds[event.kind, event.path, event.fit] += 1
    return {use for use, count in rounds.items() if count > 1}


def _only_shown(events: list[Event]) -> set[str]:
    """Give the keys of predictions that meet no labels, although others of the same model do."""
    scored = set()
    for event in events:
        if event.scored or event.has_labels:
            scored |= {event.key, *event.predictions}
    predictions = [event for event in events if event.kind == "predict"]
    with_scores = {each.fit for each in predictions if each.key in scored}
    return {each.key for each in predictions if each.fit in with_scores} - scored
