"""In an audit: ways in which held-out rows may reach a model, and that no twin would show."""

import numpy as np

from pipegrade.leakage.dependencies import statements_of
from pipegrade.leakage.held_out import Evaluation
from pipegrade.leakage.record import Event, Record
from pipegrade.leakage.untested import in_words
from pipegrade.runner.worker.recorder.orders import MADE_UP


def reason_for(record: Record, evaluations: list[Evaluation]) -> str:
    for evaluation in evaluations:
        for find in (_made_up_test_rows, _unseen_watching, _trained_further, _before_summing_up):
            if reason := find(record, evaluation):
                return reason
    return ""


def _made_up_test_rows(record: Record, evaluation: Evaluation) -> str:
    for event in evaluation.events:
        fit = record.fit_of(event) or event
        if event.copied_at and event.copied_at != fit.copied_at and MADE_UP in record.ids(event):
            return (
                f"`{event.copied_at.excerpt}` makes up test rows from the labels of the others. "
                "Score the model on real rows only."
            )
    return ""


def _unseen_watching(record: Record, evaluation: Evaluation) -> str:
    test_rows = {event.ids for event in evaluation.events if evaluation.is_final}
    for watched in record.of("validation"):
        if watched.absent and watched.ids in test_rows:
            return (
                f"{in_words(watched.place.cell, watched.place.line)} watches the test rows with a "
                "library that isn't installed. That is a leak if it stops the training or keeps "
                "the best round. Watch validation rows instead."
            )
    return ""


def _trained_further(record: Record, evaluation: Evaluation) -> str:
    last_uses = {event.path: event for event in evaluation.events if evaluation.scored}
    for latest in filter(None, map(record.fit_of, last_uses.values())):
        earlier = record.fit(latest.continues)
        while earlier and not np.isin(record.ids(earlier), evaluation.held_out).any():
            earlier = record.fit(earlier.continues)
        if earlier:
            return (
                f"`{latest.place.excerpt}` goes on training a model that has seen the rows which "
                "score it. Unless it is reset first, that is a leak: make a new model."
            )
    return ""


def _before_summing_up(record: Record, evaluation: Evaluation) -> str:
    """Where held-out rows are sums, as of a customer's orders, a twin leaves the orders alone."""
    held_out = record.with_partners(evaluation.held_out)
    for sums in record.of("summed up"):
        are_held_out = np.isin(record.array(sums.sides[0]), held_out).any()
        if are_held_out and (call := _learning_before(record, sums)):
            return (
                f"`{call.place.excerpt}` works something out from rows that are later summed "
                "up into test rows. That is a leak if its result goes into the sums."
            )
    return ""


def _learning_before(record: Record, sums: Event) -> Event | None:
    needed = {statement.key for statement in statements_of(record, [sums])}
    for event in record.of("learned", "summed up"):
        if event is sums:
            break
        if event.kind != "learned" or event.statement not in needed:
            continue
        shared = record.row_set(event) & record.row_set(sums)
        if 2 * len(shared) > len(record.row_set(sums)):  # or else it may be of one group
            return event
    return None
