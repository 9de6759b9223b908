"""A target encoding learns from the labels of a level's other rows, and never from a row's own."""

import numpy as np
import pandas as pd

from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.rows import is_number
from pipegrade.checks.probing.steps import encodes
from pipegrade.runner.work import CodePlace

_ROWS = 1000
_SIZES = (4, 25)
"""Rows in a level. Large ones too, since an encoder may leave small ones at the overall mean."""
_MOST_BY_CHANCE = 0.12
_ORDERS = 3
_LEAST_LEARNED = 0.5


def encodes_target(answer: Answer, column: str) -> None:
    """Where the level of `column` decides the label, the encoding follows the label.

    Their correlation must be at least 0.5. The answer is a function of rows and labels that returns
    the encoded rows, or a transformer, whose `fit_transform` is tried.

    Codes: `target-blind`, `nan`, `text`.

    Example:
        checks.encodes_target(task.answer(env, "encode_senders"), "sender")
    """
    levels = np.arange(_ROWS) // _SIZES[-1]
    labels = np.random.RandomState(0).permutation(levels.max() + 1)[levels] % 2
    learned = _correlation(_encoded(answer, column, levels, labels, seed=0), labels)
    answer.measure(
        "correlation with a level's label", learned, _LEAST_LEARNED, higher_is_better=True
    )
    if learned < _LEAST_LEARNED:
        raise answer.failure(
            "target-blind",
            f"The encoding of {column} doesn't follow the target",
            f"Even where {column} alone decides the label, the numbers from {answer.label} hardly "
            f"follow the labels. A model would learn little about {column} from them.",
            "Average the labels that you are given for each level, and return the rows in the "
            "order in which they came.",
            place=_place(answer, column),
        )


def no_own_label(answer: Answer, column: str) -> None:
    """A training row's own label has no part in its encoding.

    Cross-fitting, leave-one-out and encoding from earlier rows pass, and smoothing alone fails. A
    constant passes, so add `encodes_target`. To catch `fit` followed by `transform`, ask for a
    function.

    Codes: `own-label`, `nan`, `text`.

    Example:
        checks.no_own_label(task.answer(env, "encode_senders"), "sender")
    """
    # Levels are made up whose other rows say nothing about a row's label.
    # Chance doesn't repeat itself in another order, so only a suspect gets further ones.
    for seed in range(_ORDERS):
        if (seen := _own_label_correlation(answer, column, seed)) <= _MOST_BY_CHANCE:
            break
    answer.measure("correlation with own label", seen, _MOST_BY_CHANCE, higher_is_better=False)
    if seen > _MOST_BY_CHANCE:
        raise answer.failure(
            "own-label",
            f"The encoding of {column} saw each row's own label",
            f"{answer.label} uses a row's own label for that row's number. A model learns to trust "
            "this column, which new rows can't live up to.",
            "Encode each training row from other rows only. Smoothing doesn't do that, and "
            "neither does `fit` followed by `transform` on the same rows.",
            place=_place(answer, column),
        )


def falls_back_to_mean(answer: Answer, column: str) -> None:
    """A row whose level no other row has is encoded as the overall mean of the labels.

    For labels of 0 and 1, it may be off by 0.05. It takes the same answers as `encodes_target`.

    Codes: `wrong-default`, `nan`, `text`.

    Example:
        checks.falls_back_to_mean(task.answer(env, "encode_senders"), "sender")
    """
    half = _ROWS // 2
    levels = np.append(np.arange(half), half + np.arange(half) // _SIZES[0])
    # Far from 0, 0.5 and 1, and from the mean of most real tables.
    labels = (np.random.RandomState(0).permutation(_ROWS) < 0.73 * _ROWS).astype(int)
    low, high = _two_labels(answer)
    mean = low + (high - low) * labels.mean() if is_number(pd.Series([low])) else labels.mean()
    alone = _encoded(answer, column, levels, labels, seed=0)[:half].mean(axis=0)
    nearest = alone[np.abs(alone - mean).argmin()]
    if abs(nearest - mean) > 0.05 * max(1, abs(mean)):
        raise answer.failure(
            "wrong-default",
            f"A {column} that no other row has doesn't get the overall mean",
            f"{answer.label} gives such a row {nearest:z.2f}, and the mean is {mean:.2f}. "
            "A model takes that for evidence about these rows, where there is none.",
            "Where no other row helps, use the mean of the labels that you are given.",
            place=_place(answer, column),
        )


def _place(answer: Answer, column: str) -> CodePlace:
    """Place the lines of a function that give its numbers, or else the encoder."""
    train = answer.split.train
    rows = train.rows.reset_index(drop=True)
    if answer.require() == "value":
        labels = pd.Series(train.labels, name=answer.data.target)
        return answer.called(rows, labels).place_of_value()
    steps = answer.follow(rows, train.labels, column)
    encoder = next(filter(encodes, steps.singles), None)
    return steps.place_of_step(encoder) if encoder else CodePlace()


def _two_labels(answer: Answer) -> np.ndarray:
    """The labels that stand for 0 and 1 in made-up rows."""
    known = pd.Series(answer.data.labels).dropna()
    if answer.data.is_classification:
        return np.sort(known.value_counts().index[:2].to_numpy())
    return known.agg(["min", "max"]).to_numpy()


def _own_label_correlation(answer: Answer, column: str, seed: int) -> float:
    # When one label leads by the root of a level's size, two of its rows agree exactly half of the
    # time. So the other rows tell nothing, and without the noise of real coin flips.
    groups = [
        (np.arange(size) < (size + np.sqrt(size)) / 2) ^ bool(number % 2)
        for size in _SIZES
        for number in range(_ROWS // size)
    ]
    levels = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    labels = np.concatenate(groups).astype(int)
    output = _encoded(answer, column, levels, labels, seed)
    return max(map(_correlation, np.split(output, len(_SIZES)), np.split(labels, len(_SIZES))))


def _encoded(
    answer: Answer, column: str, levels: np.ndarray, labels: np.ndarray, seed: int
) -> np.ndarray:
    """What a model would be trained on. The rows go in shuffled, and come back in this order."""
    kind, train = answer.require(), answer.split.train
    random = np.random.RandomState(seed)
    order = random.permutation(len(levels))
    names = pd.Series(random.permutation(levels.max() + 1)[levels[order]])
    rows = train.rows.iloc[random.randint(len(train.rows), size=len(order))].reset_index(drop=True)
    rows[column] = names if is_number(answer.data.table[column]) else names.map("L{}".format)
    given = pd.Series(_two_labels(answer)[labels[order]], name=answer.data.target)
    if kind == "value":
        seen = _call_with_index(answer, rows, given).seen("numbers", len(rows))
    else:
        seen = answer.seen("fit_transform", len(rows), rows=rows, labels=given)
    if seen.error:
        raise answer.crashed(seen.error, "on other rows and labels")
    if seen.features is None:
        raise answer.failure(
            "text",
            f"Text is left in what {answer.label} gives",
            f"It lets the value `{seen.text!r}` through, and a model can't compute with text.",
            "Return the encoded numbers only.",
            place=_place(answer, column),
        )
    if gaps := (~np.isfinite(seen.features)).any(axis=1).sum():
        raise answer.failure(
            "nan",
            f"{answer.label} leaves gaps",
            f"It gave NaN or infinity for {gaps} of {len(rows)} rows, which most models refuse.",
            "A level that no other row has still needs a number, such as the mean of the labels.",
            place=_place(answer, column),
        )
    return seen.features[np.argsort(order)]


def _call_with_index(function: Answer, rows: pd.DataFrame, labels: pd.Series) -> Answer:
    """The rows get an index like that after a split: out of order, and with numbers left out."""
    index = 2 * np.random.RandomState(0).permutation(len(rows))
    result = function.called(rows.set_axis(index), labels.set_axis(index))
    try:
        result.require()
    except Failure as failure:
        function.called(rows, labels).require()
        hint = (
            "It works only if the index counts from 0, which it doesn't after a split. Positions, "
            "such as those from `KFold`, go with `iloc`."
        )
        raise Failure(failure.finding.model_copy(update={"hint": hint})) from None
    return result


def _correlation(output: np.ndarray, labels: np.ndarray) -> float:
    """Of the output column that follows the labels most closely."""
    varying = output.T[np.ptp(output, axis=0) > 1e-9]
    scaled = varying / np.abs(varying).max(axis=1, keepdims=True)
    return max((abs(float(np.corrcoef(values, labels)[0, 1])) for values in scaled), default=0.0)
