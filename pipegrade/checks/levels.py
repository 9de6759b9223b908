"""What an encoder makes of each level of a category."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.steps import encodes, named
from pipegrade.checks.probing.tables import with_unseen
from pipegrade.checks.robustness import no_nan, survives_unseen_category

_COMMON_SHARE = 0.05
"""Levels below this share of the rows may have been grouped on purpose."""
_MOST_TRIED = 200
_REFITTED = "After a fit on other rows, "


def keeps_every_level(answer: Answer, columns: Sequence[str]) -> None:
    """Each level has a column of its own, and an unseen level looks like no common one.

    Levels with under 5% of the rows may be grouped.

    Codes: `dropped-level`, `false-order`, `unseen-category`, `columns`.

    Example:
        checks.keeps_every_level(encoder, ["depot"])
    """
    survives_unseen_category(answer, columns)
    for column in columns:
        require_no_order(answer, column)
        shares, codes = level_codes(answer, column)
        alone = _equal_rows(codes).sum(axis=1) == 1
        width = probes.differs(codes, codes[:1]).any(axis=0).sum()
        like_unseen = shares[~probes.differs(codes, unseen_code(answer, column)).any(axis=1)]
        if width < alone.sum():
            encoder, place = probes.encoder_of(answer, column)
            raise answer.failure(
                "dropped-level",
                f"A level of {column} has no column",
                f"{encoder} leaves out the column for one of the {len(shares)} levels of {column}. "
                "A model that measures distances then finds some rows nearer than they are.",
                "Drop a level only for a linear model without a penalty.",
                place=place,
            )
        if (like_unseen >= _COMMON_SHARE).any():
            encoder, place = probes.encoder_of(answer, column)
            name = _quoted(like_unseen.index[0])
            raise answer.failure(
                "unseen-category",
                f"An unseen level of {column} passes for {name}",
                f"{name} and a level that {encoder} has never seen come out the same. A model "
                "that measures distances then takes them for neighbours.",
                probes.UNSEEN_HINT,
                place=place,
            )


def fills_gaps_with_levels(answer: Answer, columns: Sequence[str]) -> None:
    """A gap in one of these categories comes out like a known level, or like a mix of them.

    `no_nan` alone passes an encoder that treats a gap as an unseen level, or as a level of its own.

    Codes: `nan`, `columns`.

    Example:
        checks.fills_gaps_with_levels(encoder, ["depot"])
    """
    no_nan(answer)
    for column in columns:
        shares, codes = level_codes(answer, column)
        # Beside a known level, so that the column keeps its type.
        gap = _encoded(answer, column, shares.index.to_series().iloc[[0, 0]].mask([False, True]))[1]
        steps, to_gap = (codes - codes[0]).T, gap - codes[0]
        mix = steps @ np.linalg.lstsq(steps, to_gap, rcond=None)[0]
        if np.abs(mix - to_gap).max() > 1e-4:
            raise gap_as_level(answer, column, "nan")


def groups_rare_levels(
    answer: Answer, column: str, fewest: int, *, level: Callable[[Any], Any] | None = None
) -> None:
    """Levels with `fewest` training rows or more have their own code, and all others share one.

    Unseen levels get the shared code too, and a typed-in list fails. `level` extracts the level
    from a value, such as a town from an address, where the answer must do so.

    Codes: `rare-levels`, `unseen-category`, `columns`.

    Example:
        checks.groups_rare_levels(encoder, "sender", 10)
    """
    probes.features(answer)
    train = probes.split_for(answer).train
    values = _training_column(answer, column).reset_index(drop=True).dropna()
    levels = values.astype(object).map(level) if level else values
    examples = values.groupby(levels, observed=True).first()
    counts = levels.value_counts().reindex(examples.index)
    _require_grouping(answer, column, fewest, counts, _encoded(answer, column, examples), "")

    # Other levels are common now, one is just too rare and one is absent: a fixed list won't do.
    rare = counts[counts < fewest].sort_values(kind="stable").index
    common = counts[counts >= fewest].sort_values(kind="stable").index
    counts = counts.copy()
    counts[rare[-2:]] = fewest
    counts[common[:1]] = fewest - 1
    counts[rare[:1]] = 0
    chosen = np.sort(
        np.concatenate([np.resize(levels.index[levels == name], n) for name, n in counts.items()])
    )
    codes = _encoded(answer, column, examples, (train.rows.iloc[chosen], train.labels[chosen]))
    _require_grouping(answer, column, fewest, counts, codes, _REFITTED)


def gap_as_level(answer: Answer, column: str, code: str) -> Failure:
    """Make the finding for a gap that comes out like none of the known levels."""
    steps, filler = probes.filler_of(answer, column)
    if filler is None or encodes(filler):
        message = f"Gaps in {column} reach {named(filler, 'the encoder')}, which takes them for"
        hint = "Put an imputer before the encoder, also for a column that has no gaps today."
        place = steps.place_of_group(filler)
    else:
        message = f"`{filler.name}` fills gaps in {column} with a new value, which becomes"
        hint = "Fill a gap with a category that the training rows have, such as the commonest."
        place = steps.place_of_step(filler)
    title = f"A gap in {column} becomes a category"
    return answer.failure(code, title, f"{message} one more category.", hint, place=place)


def level_codes(answer: Answer, column: str) -> tuple[pd.Series, np.ndarray]:
    """Each level's share of the training rows, and its output. Common levels must differ."""

    def compute() -> tuple[pd.Series, np.ndarray]:
        probes.features(answer)
        shares = _training_column(answer, column).value_counts(normalize=True).iloc[:_MOST_TRIED]
        shares = shares[shares > 0]
        codes = _encoded(answer, column, shares.index.to_series())
        merged = np.argwhere(np.triu(_equal_rows(codes[shares.to_numpy() >= _COMMON_SHARE]), 1))
        if len(merged):
            if not len(probes.moved_by(answer, column)):
                raise probes.left_out(answer, column)
            first, second = map(_quoted, shares.index[merged[0]])
            encoder, place = probes.encoder_of(answer, column)
            raise answer.failure(
                "columns",
                f"Two levels of {column} can't be told apart",
                f"{first} and {second} come out of {encoder} the same, so the model can't learn "
                "how they differ.",
                "Give each common level a code of its own.",
                place=place,
            )
        return shares, codes

    return answer.once(("levels", column), compute)


def unseen_code(answer: Answer, column: str) -> np.ndarray:
    """The output for a level that no training row has. It may hold NaN."""
    width = level_codes(answer, column)[1].shape[1]
    unseen = with_unseen(probes.split_for(answer), column)
    code = _encoded(answer, column, unseen[column])[0]
    if len(code) != width:
        raise probes.unseen_category(answer, column, unseen, None)
    return code


def require_no_order(answer: Answer, column: str) -> None:
    """Three or more levels don't all lie on one line."""
    shares, codes = level_codes(answer, column)
    distinct = np.flatnonzero(~np.tril(_equal_rows(codes), -1).any(axis=1))
    steps = np.nan_to_num(codes[distinct] - codes[0], posinf=0, neginf=0)
    if len(distinct) < 3 or np.linalg.matrix_rank(steps, np.abs(steps).max() * 1e-5) > 1:
        return
    along = steps[:3, np.abs(steps).max(axis=0).argmax()]
    low, middle, high = map(_quoted, shares.index[distinct[np.argsort(along)]])
    encoder, place = probes.encoder_of(answer, column)
    raise answer.failure(
        "false-order",
        f"The levels of {column} are put in an order",
        f"{column} comes out of {encoder} as one number, so {middle} lies between {low} and "
        f"{high}. A distance or a weight takes that order seriously, though it means nothing.",
        "Give the levels 0/1 columns.",
        place=place,
    )


def _require_grouping(
    answer: Answer, column: str, fewest: int, counts: pd.Series, codes: np.ndarray, preface: str
) -> None:
    rare = counts.to_numpy() < fewest
    wrong = np.argwhere(np.triu(_equal_rows(codes) != np.outer(rare, rare), 1))
    if not len(wrong):
        return
    pair = max(wrong, key=lambda pair: counts.iloc[pair].min())
    first, second = (
        f"{_quoted(name)} ({count} training row{'s' * (count != 1)})"
        for name, count in counts.iloc[pair].items()
    )
    hint = f"Count the levels in `fit`, and group those with fewer than {fewest} rows."
    if not rare[pair].all():
        title = f"A common level of {column} is merged with another"
        what = f"the same code. A level with {fewest} rows or more is worth its own"
    elif counts.iloc[pair].all():
        title = f"Rare levels of {column} are not grouped"
        what = "different codes. From so few rows, a model learns noise"
    else:
        title = f"An unseen level of {column} doesn't join the rare ones"
        what = "different codes. The model has learned nothing about a code that no row had"
        hint = probes.UNSEEN_HINT
    encoder, place = probes.encoder_of(answer, column)
    message = f"{preface}{encoder} gives {first} and {second} {what}."
    raise answer.failure("rare-levels", title, message, hint, place=place)


def _training_column(answer: Answer, column: str) -> pd.Series:
    if column not in probes.observe_table(answer)[0].varied:
        raise probes.left_out(answer, column)
    return probes.split_for(answer).train.rows[column]


def _encoded(
    answer: Answer, column: str, values: pd.Series, fit: tuple[Any, Any] | None = None
) -> np.ndarray:
    """The output for a typical row with each of these values in turn."""
    table = probes.observe_table(answer)[0]
    probes.doubt_sums(answer, probes.moved_by(answer, column))
    rows = table.rows.iloc[[table.varied[column].start] * len(values)]
    rows = rows.assign(**{column: values.array})
    seen = answer.observe(rows, fit)
    if seen.features is None:
        raise probes.unseen_category(answer, column, rows, seen.error)
    return seen.features


def _quoted(level: Any) -> str:
    return f"`{level[:40]!r}`" if isinstance(level, str) else f"`{level}`"


def _equal_rows(codes: np.ndarray) -> np.ndarray:
    """For each pair of rows, whether they are the same."""
    return np.asarray(~probes.differs(codes[:, None], codes).any(axis=2))
