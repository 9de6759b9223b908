"""Harm that a notebook does to its split outside the pipeline."""

import functools
import re

import numpy as np
import pandas as pd

from pipegrade.checks.probing import assignments, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.common_mistakes import Mistake
from pipegrade.checks.probing.rows import Data, Part, Split, is_number
from pipegrade.runner.work import Work

_FEWEST_ROWS = 20
_MOST_MISLABELLED = 0.2
_TIMES_CHANCE = 3
_NEGLIGIBLE = 0.25
"""A difference below this share of a column's standard deviation doesn't count."""


@functools.lru_cache(maxsize=8)
def unlike_columns(split: Split, data: Data) -> list[str]:
    """List the columns in which one raw value has become another in training and test rows."""
    if split.train.positions is None or split.test.positions is None:
        return []
    unlike = []
    for column in data.features:
        if column not in split.train.rows:
            continue
        if _are_unlike(_pairs(split.train, data, column), _pairs(split.test, data, column)):
            unlike.append(column)
    return unlike


def _are_unlike(train: pd.DataFrame, test: pd.DataFrame) -> bool:
    if min(len(train), len(test)) < _FEWEST_ROWS:
        return False
    if _is_raw(train) and _is_raw(test):
        return False
    if all(is_number(column) for _, column in (*train.items(), *test.items())):
        return _numbers_differ(train, test)
    return _levels_differ(train, test)


def training_rows_changed(answer: Answer) -> Mistake | None:
    """Find a column that the answer uses, and that is changed in the training rows alone."""
    split, data, seen = probes.split_for(answer), answer.data, probes.observe_table(answer)[1]
    if seen.changes_input:
        return None  # a step of its own has changed the tables
    for column in unlike_columns(split, data):
        is_used = seen.features is None or len(probes.moved_by(answer, column)) > 0
        if is_used and not _is_raw(_pairs(split.train, data, column)):
            return changed_on_one_side(answer.work, data, column)
    return None


def changed_on_one_side(work: Work, data: Data, column: str) -> Mistake:
    train, test = data.split[:2]
    statements = assignments.changes_to_one(work, (train, test))
    return Mistake(
        "unlike-rows",
        f"{column} is not treated alike in `{train}` and `{test}`",
        f"{column} is changed outside the pipeline, and not in the same way in both tables. What "
        "the steps learn from the training rows then doesn't hold for test rows or for new ones.",
        f"Leave `{train}` and `{test}` as they were split, and make this change a step of the "
        "pipeline.",
        assignments.likeliest(statements, rf"\b{re.escape(str(column))}\b"),
    )


def parted_from_labels(work: Work, split: Split, data: Data) -> Mistake | None:
    """Find training rows that no longer stand beside their own labels, however those are coded."""
    train = split.train
    if train.positions is None:
        return None
    pairs = pd.DataFrame({"raw": data.labels[train.positions], "own": train.labels}).dropna()
    if len(pairs) < _FEWEST_ROWS:
        return None
    if data.is_classification or not is_number(pairs["own"]):
        is_parted = _share_of_strays(pairs, pairs) > _MOST_MISLABELLED
    else:
        is_parted = abs(pairs["raw"].rank().corr(pairs["own"].rank())) < 0.5
    if not is_parted:
        return None
    rows, labels = data.split[0], data.split[2]
    statements = assignments.changes_to_one(work, (rows, labels))
    return Mistake(
        "label-order",
        f"`{rows}` and `{labels}` are no longer in the same order",
        "`fit` pairs rows with labels by their position, and not by their index. So each row gets "
        "another row's label, and the model learns noise.",
        f"Reorder both together or neither. To look at sorted rows, don't store them in `{rows}`.",
        assignments.likeliest(statements, r"sort|sample|shuffle|permutation|reindex|merge|loc\["),
    )


def _pairs(part: Part, data: Data, column: str) -> pd.DataFrame:
    """Give each row's value in the lab's table, and in the student's."""
    raw = data.table[column].to_numpy()[part.positions]
    return pd.DataFrame({"raw": raw, "own": part.rows[column].to_numpy()}).dropna()


def _is_raw(pairs: pd.DataFrame) -> bool:
    return bool((pairs["raw"].to_numpy(object) == pairs["own"].to_numpy(object)).all())


def _numbers_differ(train: pd.DataFrame, test: pd.DataFrame) -> bool:
    """Half of the training rows show the change. The other half shows how well it can be told."""
    known = train[::2].groupby("raw")["own"].median()

    def misfit(pairs: pd.DataFrame) -> float:
        expected = np.interp(pairs["raw"], known.index, known.to_numpy())
        return float((pairs["own"] - expected).abs().quantile(0.8))

    unit = min(train["own"].std(), test["own"].std())
    return misfit(test) > _TIMES_CHANCE * misfit(train[1::2]) + _NEGLIGIBLE * unit + 1e-9


def _levels_differ(train: pd.DataFrame, test: pd.DataFrame) -> bool:
    return _share_of_strays(train, test) > 0.5 + _share_of_strays(train, train)


def _share_of_strays(known: pd.DataFrame, pairs: pd.DataFrame) -> float:
    """Give the share of `pairs` whose own value isn't the usual one of its raw value in `known`."""
    usual: dict[object, object] = {}
    for raw, own in known.astype(object).value_counts().index:
        usual.setdefault(raw, own)
    strays = [usual[raw] != own for raw, own in pairs.itertuples(index=False) if raw in usual]
    return float(np.mean(strays)) if len(strays) >= _FEWEST_ROWS else 0.0
