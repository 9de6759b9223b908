"""Searches for the best settings, which a rerun needn't repeat."""

import time
from typing import Any

import numpy as np

from pipegrade.runner.worker.recorder import hurrying, scoring
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.notes import Event
from pipegrade.runner.worker.recorder.operation import Operation
from pipegrade.runner.worker.recorder.training import repeated_outcome

_LONGEST_SEARCH = 5
"""In seconds. An audit needs what a search is given, and not the settings that it would find."""


def search(operation: Operation, context: Context, event: Event, table: Any, labels: Any) -> Any:
    """Fit a grid search or a randomized search. A rerun tries only the one that is to win."""
    operation.facts |= {"score", "search"}
    model, outcome = operation.owner, repeated_outcome(operation, context, event) or {}
    means = outcome.get(f"mean_test_{model.refit}", outcome.get("mean_test_score", np.nan))
    is_repeated = np.isfinite(means).any() and not callable(model.refit)
    candidates: list[dict[str, Any]] = []

    def run_search(evaluate: Any, callback_ctx: Any = None) -> None:
        candidates.extend(_candidates_of(model, callback_ctx))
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
    event["outcome"] = {name: each for name, each in results.items() if scoring.are_numbers(each)}
    return model


def _candidates_of(model: Any, callback_ctx: Any) -> list[dict[str, Any]]:
    """The search lists them for a function that it expects to evaluate them."""
    candidates: list[dict[str, Any]] = []
    more = {} if callback_ctx is None else {"callback_ctx": callback_ctx}
    type(model)._run_search(model, lambda listed, **_: candidates.extend(listed), **more)
    return candidates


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
