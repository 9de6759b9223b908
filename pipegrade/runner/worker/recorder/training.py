"""What a fit or a cross-validation is given: its model's settings, its rows and their labels."""

from typing import Any

from pipegrade.runner.worker.recorder import containers, targets
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import settings_of, used_columns
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation


def note_training(
    kind: str, operation: Operation, context: Context, model: Any, table: Any, labels: Any
) -> Event:
    rows = operation.surest_rows_of(table, labels)
    if rows is None and containers.is_table(labels):
        rows = context.lineage.search(labels)
    ids = None if rows is None else rows.ids
    used = used_columns(model, table)
    described = context.describe(operation, ids, rows=used, labels=labels)
    event = context.note(kind, operation, settings=settings_of(model), **described)
    if rows is None:
        return event
    if rows.copied_at:
        event["copied_at"] = tuple(rows.copied_at)

    is_described = "rows" in described and "labels" in described
    if not (context.orders.audit and is_described and operation.visit == 1):
        return event
    event["target"] = context.targets.column_of(labels, rows.ids)
    # Another model's predictions may well equal the labels.
    if not rows.fit and targets.is_among_the_inputs(labels, used):
        event["reason"] = (
            f"`{context.place(operation).excerpt}` trains a model on inputs of which one column "
            "equals the labels. If that column is the target, leave it out of the inputs."
        )
    return event
