"""What a fit or a cross-validation is given: its model's settings, its rows and their labels."""

import copy
from typing import Any

import numpy as np

from pipegrade.runner.worker.absent_libraries import is_placeholder, library_of, why_needed
from pipegrade.runner.worker.recorder import containers, scoring, targets
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import (
    fit_of,
    is_classifier,
    is_search,
    settings_of,
    used_columns,
)
from pipegrade.runner.worker.recorder.lineage import Rows, Table
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation

_LIBRARIES_OF_NETWORKS = ("keras", "tensorflow")


def note_training(
    kind: str, operation: Operation, context: Context, model: Any, table: Any, labels: Any
) -> Event:
    rows = operation.surest_rows_of(table, labels)
    if rows is None and containers.is_table(labels):
        rows = context.lineage.search(labels)
    used = used_columns(model, table)
    ids = None if rows is None else rows.ids
    described = context.describe(operation, ids, rows=used, labels=labels)
    event = context.note(kind, operation, settings=settings_of(model), **described)
    event["has_classes"] = is_classifier(model)
    if rows and rows.copied_at:
        event["copied_at"] = tuple(rows.copied_at)
    is_described = "rows" in described and "labels" in described
    needs_the_target = context.orders.audit and operation.visit == 1
    if rows and is_described and needs_the_target:
        event |= _about_the_target(operation, context, rows, used, labels)
    return event


def note_model(
    operation: Operation, context: Context, model: Any, table: Any, labels: Any
) -> Event:
    operation.facts.add("model")
    event = note_training("fit", operation, context, model, table, labels)
    event |= {"search": is_search(model), "absent": is_placeholder(model)}
    event |= {"has_labels": are_real_labels(operation, labels), "failed": True}
    if _keeps_what_it_has_learned(operation, model):
        event["continues"] = fit_of(model)
    if is_placeholder(table):
        event["reason"] = why_needed(library_of(table))
    return event


def note_success(operation: Operation, context: Context, event: Event, model: Any) -> None:
    """A fit may score itself as it goes, on rows such as its `validation_data`, and stop early."""
    event["failed"] = False
    table = _last_watched(operation)
    if table is None:
        return
    described = context.describe(operation, table.rows.ids, rows=table.value)
    watched = context.note("validation", operation, fit=operation.key, scored=True, **described)
    if is_placeholder(model):
        # A network needs a callback to stop early. Boosted trees may do so by themselves.
        has_callback = any(map(is_placeholder, operation.given))
        watched["absent"] = has_callback or library_of(model) not in _LIBRARIES_OF_NETWORKS
    elif getattr(model, "best_iteration", 0) or getattr(model, "best_iteration_", 0):
        operation.facts.add("stops early")
        event["stopped_by"] = described.get("rows", "")


def _last_watched(operation: Operation) -> Table | None:
    """Give the features of the last rows that follow those of the training."""
    others = operation.tables[2:]
    if not others or np.isin(others[-1].rows.ids, operation.tables[0].rows.ids).any():
        return None
    return next(each for each in others if np.array_equal(each.rows.ids, others[-1].rows.ids))


def _keeps_what_it_has_learned(operation: Operation, model: Any) -> bool:
    if is_placeholder(model):
        return library_of(model) in _LIBRARIES_OF_NETWORKS
    return operation.name == "partial_fit" or getattr(model, "warm_start", False) is True


def are_real_labels(operation: Operation, labels: Any) -> bool:
    """A model may also be given predictions in their place, as when it explains another."""
    rows = operation.rows_of(labels)
    return labels is not None and not (rows and rows.fit)


def _about_the_target(
    operation: Operation, context: Context, rows: Rows, inputs: Any, labels: Any
) -> Event:
    details = {"target": context.targets.column_of(labels, rows.ids)}
    context.targets.learned.add(details["target"])
    # Another model's predictions may well equal the labels.
    if not rows.fit and targets.is_among_the_inputs(labels, inputs):
        details["reason"] = (
            f"`{context.place(operation).excerpt}` trains a model on inputs of which one column "
            "equals the labels. If that column is the target, leave it out of the inputs."
        )
    return details


def repeated_outcome(operation: Operation, context: Context, event: Event) -> Any:
    """Give the original run's scores, perhaps reversed, unless this run is to work out its own."""
    before = context.notes.original(event["kind"], operation.key)
    if context.orders.measures or "outcome" not in before:
        return None
    if before["settings"] != event["settings"]:
        return None
    if any(scoring.is_reversed(context, table.rows.ids) for table in operation.tables):
        return scoring.opposite(before["outcome"], operation, context)
    # An audit compares what the call is given, and has no use for what comes out.
    if context.orders.audit or _has_same_rows(before, event):
        return copy.deepcopy(before["outcome"])
    return None


def _has_same_rows(before: Event, event: Event) -> bool:
    if "rows" not in event:
        return False
    return (before.get("rows"), before.get("labels")) == (event["rows"], event.get("labels"))
