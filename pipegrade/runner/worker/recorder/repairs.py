"""Running a leaking operation as it should have been written, to see what the leak was worth."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.lineage import Rows, Table, picked
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.orders import MADE_UP


def is_wanted(operation: Operation, context: Context) -> bool:
    return operation.site.name in dict(context.orders.repairs)


def on_training_rows(operation: Operation, context: Context) -> Any:
    """Take the statistic, or make the fit, without the held-out rows."""
    held_out = np.frombuffer(dict(context.orders.repairs)[operation.site.name], np.int32)
    training = {}
    for table in operation.tables:
        kept = np.flatnonzero(~np.isin(table.rows.ids, held_out))
        training[id(table.value)] = containers.take(table.value, kept)
    with context.paused():
        if "fit" not in operation.facts:
            result = operation.run_on(training, context.lineage)
        elif all(map(containers.row_count, training.values())):
            result = operation.fit_on(training, context.lineage)
        else:  # a second fit, on the test rows alone, is left out
            result = operation.without_fitting()
    context.notes.add("repair", operation.site.name)
    return result


def split_before_copying(
    operation: Operation, context: Context, parent: Table
) -> tuple[list[Any], list[Rows]] | None:
    """Split the distinct rows, and only then add the copies of the training rows."""
    if not _has_copies_to_repair(context, parent) or operation.name != "train_test_split":
        return None
    site, options = parent.rows.copied_at.site, dict(operation.options)
    distinct = _each_once(parent)
    if options.get("stratify") is not None:
        options["stratify"] = containers.take(options["stratify"], distinct)
    training, test = operation.function(distinct, **options)
    training = _with_copies(parent, training)
    results = [
        containers.take(each, side) for each in operation.arguments for side in (training, test)
    ]
    sides = [picked(replace(parent.rows, copied_at=None), side, None) for side in (training, test)]
    if sampler := context.skipped_samplers.get(site):
        with context.paused():
            results[0], results[2] = sampler.fit_resample(results[0], results[2])
        ids = np.full(containers.row_count(results[0]), MADE_UP)
        ids[: len(training)] = sides[0].ids
        sides[0] = Rows(ids)
    context.notes.add("repair", site)
    return results, sides


def fold_before_copying(operation: Operation, context: Context, given: dict[str, Any]) -> bool:
    """Change the arguments of a cross-validation so that copies are only ever trained on."""
    if not operation.tables or not _has_copies_to_repair(context, operation.surest_table):
        return False
    parent = operation.surest_table
    site = parent.rows.copied_at.site
    if sampler := context.skipped_samplers.get(site):
        from imblearn.pipeline import Pipeline

        given["estimator"] = Pipeline([("sampler", sampler), ("model", given["estimator"])])
    else:
        distinct = _each_once(parent)
        labels = containers.take(given["y"], distinct)
        folds = check_cv(given.get("cv"), labels, classifier=True).split(distinct, labels)
        given["cv"] = [(_with_copies(parent, distinct[a]), distinct[b]) for a, b in folds]
    context.notes.add("repair", site)
    return True


def _has_copies_to_repair(context: Context, parent: Table) -> bool:
    place = parent.rows.copied_at
    return place is not None and place.site in dict(context.orders.repairs)


def _each_once(table: Table) -> np.ndarray:
    return np.sort(np.unique(table.rows.ids, return_index=True)[1])


def _with_copies(table: Table, positions: np.ndarray) -> np.ndarray:
    copies = np.flatnonzero(np.isin(table.rows.ids, table.rows.ids[positions]))
    return np.append(positions, np.setdiff1d(copies, positions))
