"""Cross-validations, which a rerun needn't repeat."""

import contextlib
import copy
import inspect
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv

from pipegrade.runner.worker.recorder import (
    containers,
    hurrying,
    own_steps,
    refusals,
    repairs,
    scoring,
    splitting,
)
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import plain_values
from pipegrade.runner.worker.recorder.fits import note_trained
from pipegrade.runner.worker.recorder.lineage import Table, picked
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation, parameters_of
from pipegrade.runner.worker.recorder.training import note_training, repeated_outcome


def is_cross_validation(operation: Operation) -> bool:
    return operation.is_sklearns and {"estimator", "X", "cv"} <= parameters_of(operation.function)


def cross_validate(operation: Operation, context: Context) -> Any:
    signature = inspect.signature(operation.function)
    given = signature.bind(*operation.arguments, **operation.options).arguments
    trained = given["estimator"], given["X"], given.get("y")
    event = note_training("cross-validation", operation, context, *trained)
    event["scored"] = operation.name.startswith("cross_val")  # and not a curve
    seed = getattr(given.get("cv"), "random_state", None)
    event["settings"]["seed of the folds"] = "".join(plain_values(seed))
    if context.orders.audit:
        own_steps.note_for_folds(operation, context, event, *trained)
    if given.get("groups") is not None:
        event["groups"] = context.notes.array(containers.hashes(np.ravel(given["groups"])))
    result = repeated_outcome(operation, context, event)
    if result is None:
        with context.paused():
            result = _run_folds(operation, context, event, given)
    if operation.name.endswith("predict"):
        for table in operation.tables[:1]:
            context.lineage.remember(result, replace(table.rows, fit=operation.key))
        return result
    operation.facts |= {"score", "search"}
    if scoring.are_numbers(result):
        event["outcome"] = copy.deepcopy(result)
    scores: Any = result.get("test_score") if isinstance(result, dict) else result
    if isinstance(scores, np.ndarray) and scoring.are_numbers(scores):
        metric = given["scoring"] if isinstance(given.get("scoring"), str) else "score"
        context.note(
            "score", operation, fit=operation.key, metric=metric, score=float(scores.mean())
        )
    return result


def _run_folds(operation: Operation, context: Context, event: Event, given: dict[str, Any]) -> Any:
    try:
        if given.get("return_estimator"):
            return _with_known_models(operation, context, given)
        if repairs.fold_before_copying(operation, context, given):
            return operation.run_with(operation.function, (), given)
        if operation.name in ("cross_val_score", "cross_validate"):
            return _score_in_a_hurry(operation, context, given)
        return _with_two_folds_when_late(operation, context, given)
    except Exception:
        rows = given["X"], given.get("y")
        tree = refusals.tree_in_place_of(given["estimator"], operation, context, event, *rows)
        if tree is None:
            raise
    return operation.run_with(operation.function, (), given | {"estimator": tree})


def _with_known_models(operation: Operation, context: Context, given: dict[str, Any]) -> Any:
    """The code gets the model of each fold, and may score it on any rows."""
    model, table, labels = given["estimator"], given["X"], given.get("y")
    splitter = check_cv(given.get("cv"), labels, classifier=is_classifier(model))
    natural = splitter.split(table, labels, given.get("groups"))
    folds = list(splitting.pinned_folds(operation, context, natural, context.about(operation)))
    result = operation.run_with(operation.function, (), given | {"cv": folds})
    for number, (fitted, (training, _)) in enumerate(zip(result["estimator"], folds, strict=True)):
        tables = [
            Table(containers.take(value, training), picked(rows, training, None))
            for value, rows in operation.tables
        ]
        key = f"{operation.key}@{number}"
        note_trained(replace(operation, key=key, tables=tables, facts=set()), context, fitted)
    return result


def _score_in_a_hurry(operation: Operation, context: Context, given: dict[str, Any]) -> Any:
    """Where fewer rows will do, so will one fold, whose score stands for each."""
    shorter = hurrying.with_fewer_rows(operation, context, given["X"], given.get("y"))
    if not shorter:
        return operation.run()
    count = check_cv(given.get("cv")).get_n_splits(given["X"], given["y"], given.get("groups"))
    given = {name: shorter.get(id(value), value) for name, value in given.items()}
    is_held_out = np.arange(containers.row_count(given["X"])) % 5 == 4
    given["cv"] = [(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out))]
    result = operation.function(**given)
    if isinstance(result, dict):
        return {name: np.repeat(values, count) for name, values in result.items()}
    return np.repeat(result, count)


def _with_two_folds_when_late(operation: Operation, context: Context, given: dict[str, Any]) -> Any:
    """Such as `cross_val_predict` and `learning_curve`, whose results need every row."""
    if "late" not in operation.facts:
        return operation.run()
    context.notes.latest("hurry", "folds")
    with contextlib.suppress(ValueError):  # it may ask for more rows than half of them
        return operation.function(**given | {"cv": 2})
    return operation.run()
