"""Which rows an answer was last fitted on, and whether two models share a fitted step."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing import outside, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.observation import Observation
from pipegrade.checks.probing.rows import Part
from pipegrade.checks.probing.steps import read_place
from pipegrade.checks.undecided import cannot_tell

_COMPARED_ROWS = 200
_MOST_REFITS = 6
_NEGLIGIBLE = 0.01
"""A mean difference below this share of a column's standard deviation doesn't count."""
_TIMES_CHANCE = 3


def fitted_on_training_rows(answer: Answer) -> None:
    """The answer behaves like a copy that is fitted on all the training rows and their labels.

    This finds a fit on part of the rows, a step that another model fitted again, and a column that
    was changed in the training rows alone. Call `no_leakage` first.

    Codes: `other-rows`, `unlike-rows`.

    Example:
        checks.no_leakage(model)
        checks.fitted_on_training_rows(model)
    """
    split, seen = probes.split_for(answer), probes.observe_table(answer)[1]
    has_own_rows = split.source == "variables" and not seen.changes_input
    if has_own_rows and (one_sided := outside.training_rows_changed(answer)):
        raise answer.failure_for(one_sided)
    rows = split.test.rows[:_COMPARED_ROWS]
    is_alike = _is_like_a_copy(answer, split.train, rows)
    if is_alike:
        return
    what = "which rows it learned from"
    if is_alike is None:
        cannot_tell(answer, what)
    elif has_own_rows:
        raise _fitted_otherwise(answer, rows)
    else:
        why = (
            f"`{answer.data.split[0]}` no longer holds the raw training rows, and a copy that is "
            "fitted on those of the lab's table behaves otherwise."
        )
        cannot_tell(answer, what, why)


def _is_like_a_copy(answer: Answer, train: Part, rows: pd.DataFrame) -> bool | None:
    """Compare it on `rows` with copies that are fitted on `train`. None if that can't be done."""
    first = _all_numbers(_observe_copy(answer, rows, (train.rows, train.labels), seed=0))
    if first is None:
        return None
    # The probe table starts with the same rows, which mostly saves a call.
    known = _all_numbers(probes.observe_table(answer)[1], len(rows))
    if known is not None and _is_among(known, [first]):
        return True
    own, copies = _all_numbers(answer.observe(rows, predicted=len(rows))), [first]
    if own is None:
        return None
    # Further copies, with other orders of the rows and other seeds, show how much is chance.
    order = np.arange(len(train.rows))
    for seed in range(1, _MOST_REFITS):
        if _is_among(own, copies):
            return True
        order = np.random.RandomState(seed - 1).permutation(order)
        fit = train.rows.iloc[order], train.labels[order]
        refitted = _all_numbers(_observe_copy(answer, rows, fit, seed))
        if refitted is None:
            return None
        copies.append(refitted)
    return _is_among(own, copies)


def _fitted_otherwise(answer: Answer, rows: pd.DataFrame) -> Failure:
    if answer.require() == "model":
        parted = outside.parted_from_labels(answer.work, answer.split, answer.data)
        if parted:
            return answer.failure_for(parted)
    steps, name = answer.follow(rows), answer.data.split[0]
    title = f"{answer.label} is not fitted on all of `{name}`"
    message = f"{answer.label} has learned from other rows or labels than those of `{name}`."
    hint = f"Fit it on `{name}` as a whole, after the last change to that table."
    if not steps.all:
        return answer.failure("other-rows", title, message, hint)
    last = max(steps.all, key=lambda step: step.fit_order)
    if steps.all[0].fitted and last.fitted != steps.all[0].fitted:
        message = f"This line fits the `{last.name}` of {answer.label} again, on something else."
        hint = "A pipeline fits the very objects that you put in it. Copy a step with `clone`."
    return answer.failure("other-rows", title, message, hint, place=steps.place_of_fit(last))


def makes_new_steps(function: Answer, first: Sequence[Any], second: Sequence[Any]) -> None:
    """A function that returns a model builds it from new steps in each call.

    `first` and `second` are the arguments of two calls. Sharing a step that learns nothing passes.

    Codes: `shared-steps`.

    Example:
        checks.makes_new_steps(task.answer(env, "make_model"), [3], [10])
    """
    function.called(*first).require("model")
    train = function.split.train
    scores = function.seen(
        "score_around_second_call",
        len(train.rows),
        first=tuple(first),
        second=tuple(second),
        rows=train.rows,
        labels=pd.Series(train.labels, train.rows.index, name=function.data.target),
    ).features
    if scores is None:
        cannot_tell(function, "shared steps", "Its models can't be fitted on the training rows.")
        return
    alone, after = scores.T
    if np.abs(after - alone).mean() <= _NEGLIGIBLE / 10 * alone.std():
        return
    shared = function.ask_for_place("shared_step", first=tuple(first), second=tuple(second))
    raise function.failure(
        "shared-steps",
        f"The models from {function.label} share a step",
        f"Every model from {function.label} holds the same object as a step. A pipeline fits the "
        "very objects that you put in it, so fitting one model changes the others.",
        "Create every step inside the function, so that each call makes new ones.",
        place=read_place(function.work, shared),
    )


def _observe_copy(
    answer: Answer, rows: pd.DataFrame, fit: tuple[pd.DataFrame, np.ndarray], seed: int
) -> Observation:
    return answer.seen(
        "observe_with_seed",
        len(rows),
        len(rows) if answer.require() == "model" else 0,
        seed=seed,
        rows=rows.reset_index(drop=True),
        fit=(fit[0].reset_index(drop=True), pd.Series(fit[1], name=answer.data.target)),
        predicted=len(rows),
        # Where a seeded step draws in `transform`, its draws depend on the calls before.
        again=seed % 2 == 1,
    )


def _all_numbers(seen: Observation, count: int | None = None) -> np.ndarray | None:
    """The prepared columns and a model's scores or predictions, for the first `count` rows."""
    parts = [seen.features, seen.predictions if seen.scores is None else seen.scores]
    numeric = [part[:count] for part in parts if part is not None and part.dtype.kind in "biuf"]
    if seen.error or not numeric:
        return None
    return np.nan_to_num(np.column_stack(numeric).astype(float), posinf=0, neginf=0)


def _is_among(own: np.ndarray, copies: list[np.ndarray]) -> bool:
    """Whether each column is about as near to some copy as the copies are to each other."""
    alike = [copy for copy in copies if copy.shape == own.shape]
    if not alike:
        return False
    nearest = np.min([np.abs(own - copy).mean(axis=0) for copy in alike], axis=0)
    pairs = itertools.combinations_with_replacement(alike, 2)
    chance = np.max([np.abs(first - second).mean(axis=0) for first, second in pairs], axis=0)
    return bool((nearest <= _TIMES_CHANCE * chance + _NEGLIGIBLE * own.std(axis=0) + 1e-9).all())
