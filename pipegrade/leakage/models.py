"""The uses in code that no lab describes: what its models are given, and what they predict."""

from collections import Counter, defaultdict

import numpy as np

from pipegrade.leakage.dependencies import needed_statements
from pipegrade.leakage.engine import Incomparable, Uses
from pipegrade.leakage.evaluations import Evaluation
from pipegrade.leakage.kinds import kind_of, may_join_test_rows
from pipegrade.leakage.locate import OF_THE_MODEL, Difference, Origin
from pipegrade.leakage.record import Event, Record, Statement, each_once, record_of
from pipegrade.leakage.traces import column_of
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import UNKNOWN, Orders, Reach, known, pack

_OF_TEST_ROWS = ("test", "output")
_OF_SCORES = ("score", "metric")
"""The predictions that meet the labels: anywhere, or in a metric that says how many are right."""


class ModelUses(Uses):
    def __init__(self, record: Record, evaluation: Evaluation, orders: Orders) -> None:
        """`orders` are those of the run that has the `record`."""
        self._evaluation, self.by_folds = evaluation, evaluation.by_folds
        self.twin = _orders_for_twin(record, evaluation, orders)
        self._altered = self.twin.altered_ids
        self._candidates: set[str] = set()
        self.choices: list[Event] = []
        """The events that may hold the best of several candidates."""
        if not evaluation.may_choose:
            self._candidates = _candidates(record, evaluation)
            self.choices = _possible_choices(record, evaluation, self._candidates)
        self.excused: list[Origin] = []
        """The origins that were found to be no leaks."""

    def differences(self, first: Work, second: Work) -> list[Difference]:
        runs = _Runs(record_of(first), record_of(second), self._altered)
        events = [each for each in self._evaluation.events if each.path not in runs.reordered]
        compared = []
        for event in events:
            own, other = runs.first.same(event), runs.second.same(event)
            if own and other and own.ids and other.ids:
                compared.append((event, runs.compare(own, other)))
        differences = _without_probes(compared) + self._other_choices(runs)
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
        return needed_statements(record, [event.statement for event in self._evaluation.events])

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
            # A blend may be weighted by scores. Their calls were given the labels too.
            is_weight = origin.part == "metric" and len(origin.step.counts) > 1
            return origin.is_score and (origin.choice is not None or is_weight)
        if origin.is_score:
            return evaluation.is_final
        if origin.is_about_categories or kind == "category-list":
            return False
        if origin.part in _OF_TEST_ROWS:
            return evaluation.scored and not may_join_test_rows(origin, kind)
        return True

    def _other_choices(self, runs: "_Runs") -> list[Difference]:
        """Find the places that hold one candidate in the first run, and another in the second."""
        found = []
        first, second = _latest_by_place(runs.first), _latest_by_place(runs.second)
        for event in self.choices:
            own, other = first.get((event.kind, event.path)), second.get((event.kind, event.path))
            if (
                own
                and other
                and event.path not in runs.reordered
                and self._holds_another(own, other)
            ):
                found.append(Difference("choice", (own.key, other.key)))
        return found

    def _holds_another(self, own: Event, other: Event) -> bool:
        if own.kind == "threshold" and own.values != other.values:
            return True
        mine, theirs = [*own.values, own.fit], [*other.values, other.fit]
        if self._candidates.isdisjoint(
            {*mine, *own.earlier_values} ^ {*theirs, *other.earlier_values}
        ):
            return False  # it ranks them all, and picks none
        pairs = zip(mine, theirs, strict=False)
        return any(a != b and {a, b} <= self._candidates for a, b in pairs)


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
    return twin._replace(reverse="all" if evaluation.repeated else "held-out")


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


def _possible_choices(record: Record, evaluation: Evaluation, candidates: set[str]) -> list[Event]:
    """Give the places that hold a candidate after it was scored, and thresholds for these rows."""
    choices = []
    for event in record.of("pick", "predict"):
        if candidates & {*event.values, event.fit} and event.path not in evaluation.paths:
            choices.append(event)
    for event in record.of("threshold"):
        if np.isin(record.ids(event), evaluation.held_out).all():
            choices.append(event)
    return choices


def _target_of(record: Record, evaluation: Evaluation) -> str:
    """Give the column that all these models learn, if any. One's target may be another's input."""
    known_targets = {fit.labels: fit.target for fit in record.of("fit") if fit.target}
    fits = filter(None, map(record.fit_of, evaluation.events))
    targets = {known_targets.get(fit.labels, "") for fit in fits if fit.labels}
    return targets.pop() if len(targets) == 1 else ""


def _without_probes(compared: list[tuple[Event, list[Difference]]]) -> list[Difference]:
    """A loop may shuffle or set a column of the test rows, to see how a model depends on it."""
    honest = {event.fit for event, differences in compared if not differences}
    rounds = Counter((event.kind, event.path, event.fit) for event, _ in compared)
    kept = []
    for event, differences in compared:
        if event.fit in honest and rounds[event.kind, event.path, event.fit] > 1:
            differences = [each for each in differences if each.part in OF_THE_MODEL]
        kept += differences
    return kept


def _latest_by_place(record: Record) -> dict[tuple[str, str], Event]:
    return {(event.kind, event.path): event for event in record.of("pick", "predict", "threshold")}


def _models_by_place(record: Record) -> dict[str, list[str]]:
    models = defaultdict(list)
    for event in record.of("predict", "comparison", "cross-validation"):
        fit = record.fit_of(event) or event
        # A fit in the loop itself has the key of its round, whichever model it is.
        key = "" if fit.statement == event.statement else fit.key
        models[event.path].append(f"{key} {fit.settings} {fit.ids}")
    return models


class _Runs:
    """Two runs side by side."""

    def __init__(self, first: Record, second: Record, altered: np.ndarray) -> None:
        self.first, self.second, self._altered = first, second, altered
        own, others = _models_by_place(first), _models_by_place(second)
        self.reordered = {
            path
            for path, models in own.items()
            if models != others[path] and sorted(models) == sorted(others[path])
        }
        """The places where a loop goes through the same models in the order of their scores."""

    def compare(self, own: Event, other: Event) -> list[Difference]:
        steps = (own.key.partition("@")[0], other.key.partition("@")[0])
        if own.kind == "table":
            return [Difference("training", steps)] if self._changed(own, other, "rows") else []
        if own.kind in ("fit", "cross-validation"):
            return self._of_training(own, other)
        fit, other_fit = self.first.fit_of(own), self.second.fit_of(other)
        if fit is None or other_fit is None or own.fit != other.fit:
            return [Difference("model", steps)]
        if differences := self._of_training(fit, other_fit):
            return differences
        if _count_unknown(self.first.ids(fit)) != _count_unknown(self.second.ids(other_fit)):
            raise Incomparable("a model is trained on other rows, which can't be traced")
        return self._of_scoring(own, other, steps)

    def _of_scoring(self, own: Event, other: Event, steps: tuple[str, str]) -> list[Difference]:
        """The model is the same in both runs. Compare what it is given, and what it predicts."""
        if own.kind == "comparison":
            part = "metric" if self._is_metric(own, other) else "score"
        elif rows := self._changed(own, other, "rows"):
            return [Difference("test", steps, rows=rows)]
        else:
            part = "output"
        return [Difference(part, steps)] if self._has_other(own, other, "output") else []

    def _is_metric(self, own: Event, other: Event) -> bool:
        """Say whether predictions are scored on the same rows and labels in both runs."""
        if not own.scored or own.ids != other.ids:
            return False
        if self._has_other(own, other, "labels"):  # both may only have got another unit
            return False
        return len(np.unique(self.first.array(own.output))) > 1  # or else it is a baseline

    def _of_training(self, own: Event, other: Event) -> list[Difference]:
        rows = [np.setdiff1d(known(ids), self._altered) for ids in self._ids(own, other)]
        # A label may well be a later row's value, as in a forecast, but most labels may not.
        has_other_labels = 2 * len(self._changed(own, other, "labels")) > len(rows[0])
        has_other_rows = not np.array_equal(rows[0], rows[1]) or self._changed(own, other, "rows")
        has_other_settings = (own.settings, own.stopped_by) != (other.settings, other.stopped_by)
        if has_other_rows or has_other_labels or has_other_settings:
            return [Difference("training", (own.key, other.key))]
        return []

    def _has_other(self, own: Event, other: Event, table: str) -> bool:
        if own.applied.get(table) != other.applied.get(table):
            return True
        return bool(self._changed(own, other, table))

    def _changed(self, own: Event, other: Event, table: str) -> tuple[int, ...]:
        """Give the ids of the unaltered rows that differ."""
        first = self.first.array(getattr(own, table))
        second = self.second.array(getattr(other, table))
        ids, other_ids = self._ids(own, other)
        if len(first) != len(ids) or len(second) != len(other_ids):
            return ()
        if not np.array_equal(ids, other_ids):
            ids, mine, theirs = np.intersect1d(ids, other_ids, return_indices=True)
            first, second = first[mine], second[theirs]
        is_unaltered = (ids >= 0) & ~np.isin(ids, self._altered)
        return tuple(ids[is_unaltered & (first != second)].tolist())

    def _ids(self, own: Event, other: Event) -> tuple[np.ndarray, np.ndarray]:
        return self.first.ids(own), self.second.ids(other)


def _count_unknown(ids: np.ndarray) -> int:
    return int(np.count_nonzero(ids == UNKNOWN))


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
