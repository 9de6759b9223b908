"""Scoring a student's model on held-out rows, as it was fitted or in cross-validation."""

import copy
import inspect
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.metrics import Metric, Predictions
from pipegrade.checks.probing.rows import Part
from pipegrade.runner.replies import StudentError, bad_reply

Fold = tuple[np.ndarray, np.ndarray]
"""The positions of the rows to fit on, and of the rows to score."""
Folds = Any
"""What scikit-learn takes as `cv`: a number, a splitter, or pairs of positions."""


def predict(
    model: Answer,
    metric: Metric,
    scored: Part,
    fit: Part | None = None,
    operation: str = "predict",
    **options: Any,
) -> Predictions:
    """With `fit`, a fresh copy is fitted on those rows first. `options` go to the worker."""
    # Without its index, a row's label can't be looked up.
    arguments = {"rows": scored.rows.reset_index(drop=True), "methods": metric.methods, **options}
    if fit:
        labels = pd.Series(fit.labels, name=model.data.target)
        arguments["fit"] = fit.rows.reset_index(drop=True), labels
    try:
        return _validated(model.ask(operation, **arguments), scored, fit)
    except StudentError as problem:
        when = (
            "when a copy is fitted on other raw rows" if fit else "on rows like the training rows"
        )
        raise model.crashed(problem.error, when) from None


def score_on(
    model: Answer, metric: Metric, scored: Part, fit: Part | None = None, **options: Any
) -> float:
    return metric.score(scored.rows, scored.labels, predict(model, metric, scored, fit, **options))


def take(part: Part, rows: np.ndarray) -> Part:
    positions = None if part.positions is None else part.positions[rows]
    return Part(part.rows.iloc[rows], part.labels[rows], positions)


def balanced_folds(labels: np.ndarray, count: int) -> list[Fold]:
    """Deal the rows out in the order of their labels, so that the folds are alike."""
    shuffled = np.random.RandomState(0).permutation(len(labels))
    fold_of = np.empty(len(labels), int)
    fold_of[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % count
    return [(np.flatnonzero(fold_of != n), np.flatnonzero(fold_of == n)) for n in range(count)]


def splitter_folds(folds: Folds, part: Part, groups: np.ndarray | None) -> list[Fold]:
    """A splitter that shuffles gets a seed if it has none, so that every student gets its folds."""
    if not hasattr(folds, "split"):
        return _as_arrays(folds)
    splitter = copy.copy(folds)
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = 0
    return _as_arrays(splitter.split(part.rows, part.labels, groups))


def students_folds(
    model: Answer, folds: Folds, part: Part, groups: np.ndarray | None, seed: int | None
) -> list[Fold]:
    """Return the folds that `cross_val_score` makes in the student's process.

    They are made there, since releases of scikit-learn share out groups differently.
    """
    described: Any = folds
    if not isinstance(folds, int):
        names = inspect.signature(type(folds)).parameters
        is_own = type(folds).__module__.startswith("sklearn.")
        if not is_own or not all(hasattr(folds, name) for name in names):
            return splitter_folds(folds, part, groups)
        described = type(folds).__name__, {name: getattr(folds, name) for name in names}
    try:
        reply = model.ask("folds", splitter=described, labels=part.labels, groups=groups, seed=seed)
        try:
            everything = np.arange(len(part.labels))
            return [(everything[train], everything[held]) for train, held in _as_arrays(reply)]
        except (TypeError, ValueError, IndexError):
            raise bad_reply("it is not a list of folds") from None
    except StudentError as problem:
        raise model.crashed(problem.error, "in cross-validation") from None


def _as_arrays(folds: Iterable[Any]) -> list[Fold]:
    return [(np.asarray(train), np.asarray(held)) for train, held in folds]


def _validated(reply: Any, scored: Part, fit: Part | None) -> Predictions:
    try:
        outputs, classes, again = dict(reply["outputs"]), reply["classes"], reply.get("again")
        count = len(scored.labels)
        for name, output in outputs.items():
            if name != "predict" and (len(output) != count or output.dtype != float):
                raise ValueError
        outputs["predict"] = _one_for_each_row(outputs["predict"], count)
        if again is not None:
            again = _one_for_each_row(again, count)
        if classes is None:
            classes = pd.Series((fit or scored).labels).drop_duplicates().sort_values()
        return Predictions(outputs, pd.Series(classes).infer_objects().to_numpy(), again)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise bad_reply("it is not one result for each row") from None


def _one_for_each_row(predictions: Any, count: int) -> np.ndarray:
    values = pd.Series(predictions).infer_objects().to_numpy()
    if len(values) != count or not all(map(np.isscalar, values.tolist())):
        raise ValueError
    return values
