"""Which part of the recorder an operation goes to."""

import ast
from typing import Any

import numpy as np

from pipegrade.runner.worker.absent_libraries import is_placeholder
from pipegrade.runner.worker.recorder import (
    arithmetic,
    containers,
    cross_validations,
    fits,
    hurrying,
    outdated,
    refusals,
    repairs,
    scoring,
    splitting,
    subscripts,
    summaries,
    sums,
    swapping,
)
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import fit_of, is_estimator, plain_values
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.results_of import follow_rows
from pipegrade.runner.worker.recorder.rewriting import PASSING
from pipegrade.runner.worker.recorder.sources import Reader, is_reading, is_writing


def handle(operation: Operation, context: Context, reader: Reader) -> Any:
    if context.orders.every_table:
        _note_tables(operation, context)
    if operation.site.kind in PASSING:
        _note_pick(operation, context, operation.arguments[0])
        return operation.run()
    if operation.is_call:
        return _call(operation, context, reader)
    if operation.site.kind == "store":
        return subscripts.store(operation, context)
    if subscript := subscripts.subscript_of(operation, context):
        return subscripts.read_rows(operation, context, subscript)
    if operation.tables:
        return _other(operation, context, reader)
    if operation.site.kind == "operator":
        return arithmetic.operate(operation, context)
    if operation.site.kind == "attribute":
        return swapping.attribute(operation, context)
    return operation.run()


def _call(operation: Operation, context: Context, reader: Reader) -> Any:
    context.repeat_random_numbers(operation.key)
    if context.orders.audit:
        if hurrying.is_plot(operation):
            return hurrying.no_plot()
        operation.name = outdated.NEW_METHODS.get(operation.name, operation.name)
        operation.adapt = outdated.with_old_arguments
        refusals.give_plain_numbers(operation, context)
        operation.function = operation.adapt(operation.function)
    for model in filter(fit_of, operation.given):  # it may be the one that is saved
        _note_pick(operation, context, model)
    if is_reading(operation):
        return reader.read(operation)
    if is_writing(operation):
        return reader.write(operation)
    if cross_validations.is_cross_validation(operation):
        return cross_validations.cross_validate(operation, context)
    if operation.tables and operation.name == "fit_resample":
        return splitting.resample(operation, context)
    if fits.is_fit(operation):
        sums.note_learning(operation, context)
        return fits.fit(operation, context)
    if fits.is_prediction(operation):
        return fits.predict(operation, context)
    if not operation.tables:
        return reader.admit_if_new(operation, arithmetic.call(operation, context))
    if is_estimator(operation.owner) and operation.name.endswith("transform"):
        return fits.transform(operation, context)
    if splitting.divides_arrays(operation):
        return splitting.divide(operation, context)
    if splitting.yields_folds(operation):
        return splitting.folds(operation, context)
    return _other(operation, context, reader)


def _other(operation: Operation, context: Context, reader: Reader) -> Any:
    """Its result has rows, is a score, or sums its tables up."""
    result = follow_rows(operation, context)
    if fits.is_trained_by(operation, result):
        fits.note_trained(operation, context, result)
        return result
    ids = scoring.note_comparison(operation, context)
    is_summary = summaries.is_summary(operation, context, result)
    if ids is not None and (is_summary or isinstance(result, tuple)):
        return scoring.scored(operation, context, result, scoring.predictions_in(operation), ids)
    if not is_summary:
        return summaries.outvoted_in_each_row(operation, context, result)
    for fit in filter(None, map(fit_of, operation.given)):  # such as a scorer
        return scoring.scored(operation, context, result, fit, operation.surest_table.rows.ids)
    operation.facts.add("summary")
    if repairs.is_wanted(operation, context):
        return repairs.on_training_rows(operation, context)
    result = summaries.outvoted(operation, context, result)
    return sums.follow(operation, context, reader, result)


def _note_pick(operation: Operation, context: Context, value: Any) -> None:
    """Note the last plain value at each site, which may be the best of several settings."""
    if operation.site.kind in ("decision", "loop", "operand") or operation.rows_of(value):
        return
    if context.orders.audit and context.notes.has("predict") and not _is_typed(operation.site.node):
        event = context.notes.latest("pick", operation.key.partition("#")[0])
        event |= context.about(operation) | {"key": operation.key, "values": plain_values(value)}
        event.setdefault("all_values", []).extend(event["values"])


def _is_typed(node: ast.AST) -> bool:
    """A grade such as `3 if score > 0.8 else 1` may equal a setting by chance."""
    if isinstance(node, ast.IfExp):
        return _is_typed(node.body) and _is_typed(node.orelse)
    return isinstance(node, ast.Constant)


def _note_tables(operation: Operation, context: Context) -> None:
    """For a model without `fit`: note the tables that are computed with, and those compared."""
    if operation.visit > 2 or operation.site.kind in ("value", "return", "store"):
        return
    is_scored = _may_score_by_hand(operation)
    for number, table in enumerate(operation.tables):
        described = context.describe(operation, table.rows.ids, rows=table.value)
        event = context.note("table", operation, scored=is_scored, **described)
        event |= {"key": f"{operation.key}@{number}", "is_wide": containers.width(table.value) > 1}


def _may_score_by_hand(operation: Operation) -> bool:
    """It compares two columns of the same rows, calls an absent library, or reads row by row."""
    columns = [table.rows.ids for table in operation.tables if containers.width(table.value) == 1]
    if len(columns) == 2 and np.array_equal(columns[0], columns[1]):
        return True
    if is_placeholder(operation.function) or is_placeholder(operation.owner):
        return True
    is_in_a_loop = operation.site.kind == "item" and operation.visit == 2
    return is_in_a_loop and np.isscalar(operation.arguments[1])
