"""The fits of steps and models, and the predictions of models."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from pipegrade.runner.worker.recorder import (
    altering,
    containers,
    hurrying,
    long_loops,
    own_steps,
    refusals,
    repairs,
    scoring,
    searches,
    summaries,
    swapping,
    training,
)
from pipegrade.runner.worker.recorder.containers import is_table, row_count
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import fit_of, is_search, mark, used_columns
from pipegrade.runner.worker.recorder.lineage import Rows
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import UNKNOWN, Reach

_MOST_OUTVOTED_VISITS = 3
_FEWEST_GUESSED_TEST_ROWS = 10


def is_fit(operation: Operation) -> bool:
    is_of_a_model = operation.is_method and hasattr(type(operation.owner), "fit")
    return is_of_a_model and operation.name.removeprefix("partial_").startswith("fit")


def is_prediction(operation: Operation) -> bool:
    """Whatever a fitted model does with rows is a prediction, unless it only prepares them."""
    if not fit_of(operation.owner) or "transform" in operation.name:
        return False
    return any(map(is_table, operation.given)) or operation.name in ("predict", "forecast")


def fit(operation: Operation, context: Context) -> Any:
    model, event = operation.owner, None
    operation.facts.add("fit")
    operation.changed.append(model)
    if operation.name.endswith("fit") and (hasattr(model, "predict") or is_search(model)):
        event = training.note_model(operation, context, model, *_table_and_labels(operation))
    with own_steps.watched(context, operation.given):
        if repairs.is_wanted(operation, context):
            result = repairs.on_training_rows(operation, context)
        elif event and is_search(model) and not hasattr(model, "factor"):  # it doesn't halve
            result = _search(operation, context, event)
        elif event:
            result = _fit_model(operation, context, event)
        else:
            result = _run_fit(operation, context)
    if event:
        training.note_success(operation, context, event, model)
        for fitted in (model, result, vars(model).get("best_estimator_")):
            mark(fitted, operation.key)
    _hand_rows_on(operation, context, result)
    return result


def is_trained_by(operation: Operation, result: Any) -> bool:
    """A library may also train in a function, such as `xgboost.train`."""
    is_model = hasattr(type(result), "predict") and not hasattr(type(result), "fit")
    return operation.is_call and is_model and not fit_of(result)


def note_trained(operation: Operation, context: Context, model: Any) -> None:
    operation.facts.add("fit")
    table, labels, *_ = *(each.value for each in operation.tables), None
    event = training.note_model(operation, context, model, table, labels)
    training.note_success(operation, context, event, model)
    context.lineage.forget(model)
    mark(model, operation.key)


def transform(operation: Operation, context: Context) -> Any:
    with own_steps.watched(context, operation.given):
        result = operation.run()
    _hand_rows_on(operation, context, result)
    return result


def predict(operation: Operation, context: Context) -> Any:
    operation.facts.add("predict")
    fit, (table, labels) = fit_of(operation.owner), _table_and_labels(operation)
    rows = _rows_to_predict(operation, context)
    with own_steps.watched(context, operation.given):
        taken = refusals.predict_as_taken(operation, context, table)
    result = operation.result
    is_score = labels is not None and not is_table(result)
    with context.paused():
        _note_prediction(operation, context, rows, taken, is_score)
    if is_table(result):
        context.lineage.remember(result, _rows_of_predictions(operation, result, rows))
    if rows is None:
        return result
    if isinstance(result, Generator):
        return _each_stage(result, context, _rows_of_predictions(operation, table, rows))
    if is_score:
        return scoring.scored(operation, context, result, fit, rows.ids)
    scoring.repeat_predictions(operation, context, rows.ids)
    return result


def _note_prediction(
    operation: Operation, context: Context, rows: Rows | None, taken: Any, is_score: bool
) -> None:
    """`taken` is the table in the form that the model took."""
    model, (table, labels) = operation.owner, _table_and_labels(operation)
    output = operation.result
    if is_score and context.orders.audit and rows:
        output = model.predict(taken)
    if context.orders.trace and own_steps.depend_on_the_batch(model, taken):
        operation.facts.add("batch")
    ids, used = None if rows is None else rows.ids, used_columns(model, table)
    described = context.describe(operation, ids, rows=used, labels=labels, output=output)
    event = context.note("predict", operation, fit=fit_of(model), **described)
    event["scored"] = is_score and training.are_real_labels(operation, labels)
    if rows:
        event["picked_at"] = rows.picked_at and tuple(rows.picked_at)
        event["copied_at"] = rows.copied_at and tuple(rows.copied_at)
        event["kept_by_predictions"] = rows.kept_by_predictions.get(fit_of(model))


def _each_stage(stages: Iterator[Any], context: Context, rows: Rows) -> Iterator[Any]:
    """A boosted model can give its predictions after each of its trees."""
    for predictions in stages:
        context.lineage.remember(predictions, rows)
        yield predictions


def _rows_to_predict(operation: Operation, context: Context) -> Rows | None:
    table, labels = _table_and_labels(operation)
    rows = operation.surest_rows_of(table, labels)
    if rows is None and is_table(table):
        return context.lineage.guess(table, _FEWEST_GUESSED_TEST_ROWS)
    return rows


def _rows_of_predictions(operation: Operation, predictions: Any, given: Rows | None) -> Rows:
    if given is None or len(given.ids) != row_count(predictions):
        given = Rows(np.full(row_count(predictions), UNKNOWN), guessed=True)
    fit, calls = fit_of(operation.owner), frozenset([operation.key])
    return replace(given.without_predictions(), fit=fit, predictions=calls)


def _fit_model(operation: Operation, context: Context, event: Event) -> Any:
    model, rows = operation.owner, _table_and_labels(operation)
    refusals.forget_tree(model)
    try:
        with long_loops.also_inside(operation, context):
            return _run_fit(operation, context)
    except Exception:
        tree = refusals.tree_in_place_of(model, operation, context, event, *rows)
        if tree is None:
            raise
    refusals.predict_with(tree, model)
    return model


def _search(operation: Operation, context: Context, event: Event) -> Any:
    search, rows = operation.owner, _table_and_labels(operation)
    try:
        return searches.search(operation, context, event, *rows)
    except Exception:
        tree = refusals.tree_in_place_of(search.estimator, operation, context, event, *rows)
        if tree is None:
            raise
    search.estimator = tree
    return searches.search(operation, context, event, *rows)


def _run_fit(operation: Operation, context: Context) -> Any:
    """Fit on the rows as they are, unless this run gives it other columns, fewer rows or more."""
    changed = summaries.changed_columns(operation, context)
    table, labels = _table_and_labels(operation)
    if changed and (columns := swapping.note_fit(operation, context, changed[0])):
        return swapping.fit(operation, context, columns, labels)
    if operation.name == "fit":
        shorter = hurrying.with_fewer_rows(operation, context, table, labels)
        if shorter:
            return operation.run_on(shorter, context.lineage)
    # A model only watches the rows that follow its features and labels.
    trained_on = changed[:2] if "model" in operation.facts else changed
    if any(trained_on) and operation.visit <= _MOST_OUTVOTED_VISITS:
        return _fit_with_more_votes(operation, context, changed)
    return operation.run()


def _fit_with_more_votes(operation: Operation, context: Context, changed: list[set[int]]) -> Any:
    # A new value would give an encoder another column, but a scaler only another range.
    is_bold = context.orders.reach >= Reach.NEW_COUNTS
    keeps_columns = isinstance(operation.owner, OneToOneFeatureMixin) and len(changed) == 1
    values = altering.beyond_range if is_bold and keeps_columns else altering.far_off
    longer = summaries.with_more_rows(operation, context, changed, values)
    result = operation.run_on(longer, context.lineage)
    if is_table(result):
        return containers.take(result, np.arange(len(operation.tables[0].rows.ids)))
    return result


def _hand_rows_on(operation: Operation, context: Context, result: Any) -> None:
    for table in operation.tables[:1]:
        if is_table(result) and len(table.rows.ids) == row_count(result):
            context.lineage.remember(result, table.rows)


def _table_and_labels(operation: Operation) -> tuple[Any, Any]:
    """They may be inside another object. A model of statsmodels got its labels first."""
    options = operation.options
    table, labels, *_ = *operation.arguments, None, None
    table, labels = options.get("X", options.get("x", table)), options.get("y", labels)
    if not is_table(table) and operation.tables:
        values = [each.value for each in operation.tables]
        table, labels, *_ = *sorted(values, key=containers.width)[::-1], None
    return table, labels if is_table(labels) else None
