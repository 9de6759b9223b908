"""Cross-validations and searches for the best settings, which a rerun needn't repeat."""

import contextlib
import copy
import inspect
import time
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from pipegrade.runner.worker.recorder import containers, hurrying, refusals, repairs, scoring
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation, parameters_of
from pipegrade.runner.worker.recorder.training import note_training

_LONGEST_SEARCH = 5
"""In seconds. An audit needs what a search is given, and not the settings that it would find."""


def is_cross_validation(operation: Operation) -> bool:
    return operation.is_sklearns and {"estimator", "X", "cv"} <= parameters_of(operation.function)


def cross_validate(operation: Operation, context: Context) -> Any:
    signature = inspect.signature(operation.function)
    given = signature.bind(*operation.arguments, **operation.options).arguments
    trained = given["estimator"], given["X"], given.get("y")
    event = note_training("cross-validation", operation, context, *trained)
    event["grouped"] = given.get("groups") is not None
    result = _repeated_outcome(operation, context, event)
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


def search(operation: Operation, context: Context, event: Event, table: Any, labels: Any) -> Any:
    """Fit a grid search or a randomized search. A rerun tries only the one that is to win."""
    operation.facts |= {"score", "search"}
    model, outcome = operation.owner, _repeated_outcome(operation, context, event) or {}
    means = outcome.get(f"mean_test_{model.refit}", outcome.get("mean_test_score", np.nan))
    is_repeated = np.isfinite(means).any() and not callable(model.refit)
    candidates: list[dict[str, Any]] = []

    def run_search(evaluate: Any, callback_ctx: Any = None) -> None:
        more = {} if callback_ctx is None else {"callback_ctx": callback_ctx}
        type(model)._run_search(model, lambda listed, **_: candidates.extend(listed), **more)
        if is_repeated:
            evaluate([candidates[np.nanargmax(means) % len(candidates)]])
        elif context.orders.audit:
            event["shortened"] = _evaluate_in_time(evaluate, candidates)
        else:
            evaluate(candidates)
        context.repeat_random_numbers(f"{operation.key} refit")

    vars(model)["_run_search"] = run_search
    try:
        shorter = hurrying.with_fewer_rows(operation, context, table, labels)
        if shorter:
            operation.run_on(shorter, context.lineage)
        else:
            operation.run()
    finally:
        del vars(model)["_run_search"]
    if is_repeated and len(means) <= len(candidates):
        model.cv_results_ |= outcome | _as_results(candidates[: len(means)])
        model.best_index_, model.best_score_ = np.nanargmax(means), np.nanmax(means)
    results = model.cv_results_
    numbers = [name for name in results if scoring.are_numbers(results[name])]
    event["outcome"] = {name: results[name] for name in numbers}
    return model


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
    if not (context.orders.hurries and hurrying.is_late_at(operation, context)):
        return operation.run()
    context.notes.latest("hurry", "folds")
    with contextlib.suppress(ValueError):  # it may ask for more rows than half of them
        return operation.function(**given | {"cv": 2})
    return operation.run()


def _as_results(candidates: list[dict[str, Any]]) -> dict[str, Any]:
    results: dict[str, Any] = {"params": candidates}
    for number, candidate in enumerate(candidates):
        for name, value in candidate.items():
            column = results.setdefault(f"param_{name}", np.ma.masked_all(len(candidates), object))
            column[number] = value
    return results


def _evaluate_in_time(evaluate: Any, candidates: list[Any]) -> bool:
    """Say whether some candidates were left out. A call fails only if all of its candidates do."""
    began, count = time.process_time(), 1
    while count < len(candidates) and not _succeeds(evaluate, candidates[:count]):
        count *= 2
    if count >= len(candidates):
        evaluate(candidates)
        return False
    seconds = (time.process_time() - began) * len(candidates) / count
    is_long = seconds > _LONGEST_SEARCH or hurrying.is_late()
    rest = candidates[count : count + 1] if is_long else candidates[count:]
    _succeeds(evaluate, rest)
    return count + len(rest) < len(candidates)


def _succeeds(evaluate: Any, candidates: list[Any]) -> bool:
    try:
        evaluate(candidates)
    except ValueError:
        return False
    return True


def _repeated_outcome(operation: Operation, context: Context, event: Event) -> Any:
    """Give the original run's scores, perhaps reversed, unless this run is to work out its own."""
    before = context.notes.original(event["kind"], operation.key)
    if (
        context.orders.measures
        or "outcome" not in before
        or before["settings"] != event["settings"]
    ):
        return None
    if any(scoring.is_reversed(context, table.rows.ids) for table in operation.tables):
        return scoring.opposite(before["outcome"], operation.visit)
    is_same = "rows" in event and before.get("rows") == event["rows"]
    is_same = is_same and before.get("labels") == event.get("labels")
    # An audit compares what the call is given, and has no use for what comes out.
    return copy.deepcopy(before["outcome"]) if is_same or context.orders.audit else None
