"""The two tables that most checks read their evidence from. A call costs the same whatever its
size, so each holds many experiments."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.answer import Answer, Seen
from pipegrade.checks.rows import MOST_LEVELS, Data, Split, is_continuous, is_number, raw_part
from pipegrade.results import Histogram
from pipegrade.seam.replies import bad_reply

UNSEEN = "~unseen~"
"""Sorts last, so that it leaves the codes of the other categories alone."""
_GRID = 24
_REPEATS = 4
_MOST_TEST_ROWS = 200
_BLANKED = 40


@dataclass(frozen=True, eq=False)
class Usual:
    """Test rows, training rows, then a typical row with one column varied, and rows with a gap
    where real rows have gaps. Nothing here is new to a fitted answer."""

    rows: pd.DataFrame
    test: slice
    train: slice
    varied: dict[str, slice]


@dataclass(frozen=True, eq=False)
class Curve:
    """How the output follows one input column while the others stay put."""

    output: int
    """The output column that follows it most closely."""
    inputs: np.ndarray
    outputs: np.ndarray


def split_for(answer: Answer) -> Split:
    """The student's split; but a step that writes into its input has spoilt those tables."""
    return _prepared(answer)[0]


def usual(answer: Answer) -> tuple[Usual, Seen]:
    """Raises the prerequisites: not attempted, crashed, text left."""
    return _prepared(answer)[1:]


def features(answer: Answer) -> tuple[Usual, np.ndarray]:
    table, seen = usual(answer)
    if seen.features is None:
        answer.work.doubt(f"What {answer.label} does to its rows can't be seen from outside.")
        raise answer.failure(
            "opaque",
            f"What {answer.label} gives its model can't be seen",
            "It predicts without a step that transforms the rows, so there is no table to check.",
            "Build it as a pipeline: the preprocessing first, and the model last.",
        )
    return table, seen.features


def moved_by(answer: Answer, column: str) -> np.ndarray:
    """The output columns that change when `column` does."""
    table, output = features(answer)
    block = output[table.varied.get(column, slice(0))]
    return np.flatnonzero(differs(block, block[:1]).any(axis=0))


def curve(answer: Answer, column: str) -> Curve | None:
    """For a numeric column; None where it doesn't reach the output."""
    table, output = features(answer)
    moved = moved_by(answer, column)
    if not len(moved) or not is_number(table.rows[column]):
        return None
    inputs = table.rows[column].iloc[table.varied[column]].to_numpy(float)
    block = output[table.varied[column]]
    closeness = [rank_correlation(inputs, block[:, index]) for index in moved]
    best = int(moved[np.argmax(np.round(closeness, 6))])
    return Curve(best, inputs, block[:, best])


def required_curve(answer: Answer, column: str) -> Curve:
    if (found := curve(answer, column)) is None:
        raise answer.failure(
            "columns",
            f"{answer.label} loses {column}",
            f"Changing {column} changes nothing that comes out, so its treatment can't be judged.",
            f"Check that {column} is listed in one of the groups.",
        )
    return found


def typical_rows(answer: Answer, /, **varied: np.ndarray) -> pd.DataFrame:
    """Rows that are alike but for the given columns."""
    table = usual(answer)[0]
    train = table.rows.iloc[table.train]
    rows = train.iloc[np.zeros(len(next(iter(varied.values()))), int)].reset_index(drop=True)
    for name in table.varied:
        rows.loc[:, name] = typical(train[name])
    return rows.assign(**varied)


def features_of(answer: Answer, rows: pd.DataFrame) -> np.ndarray:
    """For rows within the range of the training rows, which any answer must accept."""
    features(answer)
    seen = answer.observe(rows)
    if seen.features is None:
        error = seen.error or bad_reply("it is not a table of numbers").error
        raise answer.crashed(error, "on rows like the training rows")
    return seen.features


def source_of(answer: Answer, output: int) -> str | None:
    """The input column that an output column comes from."""
    return next((name for name in answer.data.features if output in moved_by(answer, name)), None)


def awkward(answer: Answer) -> tuple[pd.DataFrame, Seen]:
    """Real rows, rows with a gap in each column in turn, and rows with unseen categories."""

    def compute() -> tuple[pd.DataFrame, Seen]:
        split = split_for(answer)
        rows = _awkward_rows(split, answer.data)
        return rows, answer.observe(rows, predicted=len(rows))

    return answer.once("awkward", compute)


@functools.lru_cache(maxsize=4)
def real_rows(split: Split) -> pd.DataFrame:
    """Some test rows, and the training rows whose gaps a statistic may have filled."""
    train = split.train.rows
    gaps = {row for _, column in train.items() for row in np.flatnonzero(column.isna())[:10]}
    return pd.concat(
        [split.test.rows[:_MOST_TEST_ROWS], train.iloc[sorted(gaps)]], ignore_index=True
    )


def with_gap(split: Split, column: str) -> pd.DataFrame:
    rows = split.train.rows[:_REPEATS]
    values = rows[column].astype(object) if rows[column].dtype == bool else rows[column]
    return rows.assign(**{column: values.where(np.zeros(len(rows), bool))})


def with_unseen(split: Split, column: str) -> pd.DataFrame:
    known = split.train.rows[column]
    value: Any = known.max() + 1 if is_number(known) else UNSEEN
    return split.train.rows[:_REPEATS].assign(**{column: value})


def is_sound(seen: Seen) -> bool:
    finite = seen.features is None or bool(np.isfinite(seen.features).all())
    return finite and not seen.error and seen.text is None


def differs(first: np.ndarray, second: np.ndarray, tolerance: float = 1e-6) -> np.ndarray:
    return ~np.isclose(first, second, rtol=tolerance, atol=tolerance / 100, equal_nan=True)


def histogram(
    title: str, values: np.ndarray, mark: float | None = None, label: str = ""
) -> Histogram | None:
    values = values[np.abs(values) < 1e100]
    if not len(values):
        return None
    counts, edges = np.histogram(values, np.linspace(values.min(), values.max() + 1e-6, 25))
    return Histogram(
        title=title, edges=edges.tolist(), counts=counts.tolist(), mark=mark, mark_label=label
    )


def _prepared(answer: Answer) -> tuple[Split, Usual, Seen]:
    def look(split: Split) -> tuple[Split, Usual, Seen]:
        table = _usual_rows(split, answer.data)
        return split, table, answer.observe(table.rows, predicted=table.test.stop)

    def compute() -> tuple[Split, Usual, Seen]:
        answer.require("transformer", "model")
        split, table, seen = look(answer.split)
        train, test = split.train.positions, split.test.positions
        if seen.changes_input and train is not None and test is not None:
            again = look(
                Split(raw_part(answer.data, train), raw_part(answer.data, test), split.source)
            )
            if is_sound(again[2]):
                split, table, seen = again
        _require_numbers(answer, table.rows, seen)
        return split, table, seen

    return answer.once("usual", compute)


def _require_numbers(answer: Answer, rows: pd.DataFrame, seen: Seen) -> None:
    if seen.text is not None:
        holders = [name for name in rows if (rows[name] == seen.text).any()]
        raise answer.failure(
            "text",
            f"Text is left in {holders[0] if holders else 'the output'}",
            f"{answer.label} lets the value `{seen.text}` through, and a model needs numbers.",
            "Send every column of categories through an encoder.",
        )
    # A model that refuses NaN is no crash to explain: the check for NaN says where it came from.
    if seen.error and (seen.features is None or np.isfinite(seen.features).all()):
        raise answer.crashed(seen.error, "on rows like the training rows")


@functools.lru_cache(maxsize=4)
def _usual_rows(split: Split, data: Data) -> Usual:
    train, test = split.train.rows, split.test.rows
    real = pd.concat([test, train], ignore_index=True)
    columns = [name for name in data.features if name in train and train[name].notna().any()]
    grids = {name: _grid(train[name]) for name in columns}
    gappy = [name for name in columns if data.table[name].isna().any()]
    donors = _spread_of_rows(train) + len(test)
    count = sum(map(len, grids.values()))
    extra = np.concatenate([np.full(count, len(test)), np.tile(donors, len(gappy))])
    rows = real.iloc[np.concatenate([np.arange(len(real)), extra])].reset_index(drop=True)
    varied, start = {}, len(real)
    for name in columns:
        values = rows[name].copy()
        varied[name] = slice(start, start := start + len(grids[name]))
        values.iloc[len(real) : len(real) + count] = typical(train[name])
        values.iloc[varied[name]] = grids[name]
        if name in gappy:
            first = len(real) + count + gappy.index(name) * len(donors)
            values = values.mask(np.isin(np.arange(len(rows)), np.arange(len(donors)) + first))
        rows[name] = values
    return Usual(rows, slice(0, len(test)), slice(len(test), len(real)), varied)


def typical(column: pd.Series) -> Any:
    if is_continuous(column):
        return column.quantile(0.5, interpolation="lower")
    return column.value_counts().index[0]


def _grid(column: pd.Series) -> np.ndarray:
    """For a continuous column: values across its range, then each a little higher, for slopes."""
    if not is_continuous(column):
        return np.asarray(column.value_counts().index[:MOST_LEVELS])
    levels = np.unique(column.dropna().to_numpy())
    points = np.unique(np.quantile(levels[:-1], np.linspace(0, 1, _GRID), method="lower"))
    spread = np.subtract(*np.quantile(levels, [0.75, 0.25]))
    nudge = 1 if levels.dtype.kind in "iu" else spread / 500
    return np.concatenate([points, np.minimum(points + nudge, levels[-1])]).astype(levels.dtype)


def _spread_of_rows(rows: pd.DataFrame) -> np.ndarray:
    """Rows from all over the table, with each number's extremes."""
    numbers = [c for _, c in rows.items() if is_number(c) and c.notna().any()]
    extremes = [position for column in numbers for position in (column.argmin(), column.argmax())]
    return np.unique([*np.linspace(0, len(rows) - 1, _BLANKED).astype(int), *extremes])


@functools.lru_cache(maxsize=4)
def _awkward_rows(split: Split, data: Data) -> pd.DataFrame:
    train = split.train.rows
    columns = [name for name in data.features if name in train]
    parts = [real_rows(split), *(with_gap(split, name) for name in columns)]
    parts += [with_unseen(split, name) for name in columns if not is_continuous(train[name])]
    return pd.concat(parts, ignore_index=True)


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    finite = np.isfinite(second)
    ranks = [np.unique(values[finite], return_inverse=True)[1] for values in (first, second)]
    return abs(np.asarray(np.corrcoef(ranks))[0, 1]) if all(rank.any() for rank in ranks) else 0.0
