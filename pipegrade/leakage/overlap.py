"""A score on rows that the model was trained on. It shows without a twin."""

import numpy as np

from pipegrade.leakage.evaluations import cross_validations
from pipegrade.leakage.held_out import Evaluation
from pipegrade.leakage.record import Event, Place, Record, as_set, each_once
from pipegrade.leakage.verdicts import Leak
from pipegrade.leakage.worth import scores_of
from pipegrade.runner.worker.recorder.orders import MADE_UP, known


def find_overlaps(record: Record, evaluations: list[Evaluation], since: int) -> list[Leak]:
    """Only the scores from the cell `since` on count."""
    found = [
        copied_rows(event.copied_at)
        for event in cross_validations(record, evaluations)
        if event.cell >= since and event.copied_at and _has_copies(record, event)
    ]
    scored = _scored_predictions(record)
    # A model that is also scored on other rows only has its training score shown.
    tested = {event.fit for event, fit in scored if not _count_trained_on(record, event, fit)}
    has_test_rows = bool(tested or record.of("cross-validation"))
    for event, fit in scored:
        if event.cell < since:
            continue
        if fit.key in tested:
            leak = _on_another_split(record, event, fit)
        else:
            leak = _overlap(record, event, fit, has_test_rows)
        if leak:
            found.append(leak)
    return list({leak.place: leak for leak in found}.values())


def copied_rows(place: Place) -> Leak:
    return Leak("copied-rows", place.in_code, sites=(place.site,))


def scores_with_copies(record: Record, leak: Leak) -> list[Event]:
    """Give the test scores of the models that were trained on a leak's copies."""
    trained_on = {}
    for use in record.of("fit", "cross-validation"):
        if use.copied_at and use.copied_at.site in leak.sites:
            trained_on[use.key] = use.ids
    scores = scores_of(record, set(trained_on), np.zeros(0, int))
    return [score for score in scores if score.ids != trained_on[score.fit]]


def _scored_predictions(record: Record) -> list[tuple[Event, Event]]:
    with_labels = [event for event in record.of("comparison") if event.has_labels]
    compared = {(event.fit, event.ids) for event in with_labels}
    keys = {key for event in with_labels for key in event.predictions}
    scored = []
    for event in record.of("predict"):
        fit = record.fit_of(event)
        if fit is None or not fit.ids or not event.ids:
            continue
        if event.scored or event.key in keys or (event.fit, event.ids) in compared:
            scored.append((event, fit))
    return scored


def _overlap(record: Record, event: Event, fit: Event, has_test_rows: bool) -> Leak | None:
    """Give the cause, for a model that is only ever scored on rows that it was trained on."""
    if record.row_set(event) >= record.row_set(fit):
        return _fit_on_a_test_side(record, event, fit)  # or else it is a training score
    if leak := _in_a_split(record, event, fit):
        return leak
    ids, shared = record.ids(event), _count_trained_on(record, event, fit)
    is_training_side = any(np.array_equal(side, ids) for _, side, _ in record.splits())
    if has_test_rows or is_training_side:
        return None
    if fit.copied_at and shared < len(ids):
        return copied_rows(fit.copied_at)
    return Leak("shared-rows", (event.picked_at or event.place).in_code, held_out=shared)


def _fit_on_a_test_side(record: Record, event: Event, fit: Event) -> Leak | None:
    """Other models learn from a split's training rows, and this one from its test rows."""
    if not fit.has_labels or record.row_set(event) != record.row_set(fit):
        return None
    trained_on = {record.row_set(each) for each in record.of("fit")}
    for _, train_side, test_side in record.splits():
        is_test_side = record.row_set(fit) == as_set(test_side)
        if is_test_side and len(test_side) < len(train_side) and as_set(train_side) in trained_on:
            return Leak("second-fit", fit.place.in_code, "fit", len(test_side), len(test_side))
    return None


def _in_a_split(record: Record, event: Event, fit: Event) -> Leak | None:
    """The scored rows are a split's test rows. So either the split's table or the fit is wrong."""
    ids, training = record.ids(event), record.ids(fit)
    for _, train_side, test_side in record.splits():
        if not np.array_equal(np.sort(test_side), np.sort(ids)):
            continue
        has_copies = MADE_UP in ids or np.isin(known(ids), train_side).any()
        if fit.copied_at and has_copies:
            return copied_rows(fit.copied_at)
        sides_are_swapped = len(test_side) > len(train_side) and np.isin(training, ids).all()
        if not sides_are_swapped:
            shared = _count_trained_on(record, event, fit)
            return Leak("fit-on-test", fit.place.in_code, "fit", len(training), shared)
    return None


def _on_another_split(record: Record, event: Event, fit: Event) -> Leak | None:
    """A model from one split is scored on the test rows of another, some of which it knows."""
    shared = _count_trained_on(record, event, fit)
    if fit.copied_at or not shared:
        return None
    for _, train_side, test_side in record.splits():
        if not np.array_equal(test_side, record.ids(event)):
            continue
        divides_its_own_rows = as_set(np.append(train_side, test_side)) <= record.row_set(fit)
        if not divides_its_own_rows:
            return Leak("shared-rows", event.place.in_code, held_out=shared)
    return None


def _has_copies(record: Record, event: Event) -> bool:
    ids = record.ids(event)
    return not event.groups and (MADE_UP in ids or len(each_once(ids)) < len(known(ids)))


def _count_trained_on(record: Record, event: Event, fit: Event) -> int:
    ids, training = record.ids(event), record.ids(fit)
    if not fit.copied_at and len(each_once(training)) < len(known(training)):
        return 0  # a merge has repeated them, each time with other values
    count = int(np.count_nonzero(np.isin(known(ids), training)))
    if event.copied_at in (fit.copied_at, None):  # or else the test rows got blends of their own
        count += int(np.count_nonzero(ids == MADE_UP))
    return count
