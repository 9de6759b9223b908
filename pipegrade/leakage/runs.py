"""Two runs of audited code side by side, and how a use of rows differs between them."""

from collections import defaultdict

import numpy as np

from pipegrade.leakage.engine import Incomparable
from pipegrade.leakage.locate import Difference
from pipegrade.leakage.record import Event, Record
from pipegrade.runner.worker.recorder.orders import UNKNOWN, known


class Runs:
    def __init__(self, first: Record, second: Record, altered: np.ndarray) -> None:
        self.first, self.second, self._altered = first, second, altered
        self.reordered = _reordered_places(first, second)
        """The places where a loop goes through the same models in the order of their scores."""

    def compare(self, own: Event, other: Event) -> list[Difference]:
        steps = (own.step, other.step)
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
            return [Difference("training", (own.step, other.step))]
        if own.copied_at and self._has_other_added_rows(own, other):
            return [Difference("training", added_at=own.copied_at)]
        return []

    def _has_other_added_rows(self, own: Event, other: Event) -> bool:
        """Rows that were never read have been made from others, as in SMOTE by hand."""
        first, second = self.first.array(own.rows), self.second.array(other.rows)
        if own.ids != other.ids or len(first) != len(second) or not len(first):
            return False
        return bool((first != second)[self.first.ids(own) == UNKNOWN].any())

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


def _reordered_places(first: Record, second: Record) -> set[str]:
    others, places = _models_by_place(second), set()
    for path, models in _models_by_place(first).items():
        if models != others[path] and sorted(models) == sorted(others[path]):
            places.add(path)
    return places


def _models_by_place(record: Record) -> dict[str, list[str]]:
    models = defaultdict(list)
    for event in record.of("predict", "comparison", "cross-validation"):
        fit = record.fit_of(event) or event
        # A fit in the loop itself has the key of its round, whichever model it is.
        key = "" if fit.statement == event.statement else fit.key
        models[event.path].append(f"{key} {fit.settings} {fit.ids}")
    return models
