"""Other values for held-out rows.

The table's length and its gaps stay, and most values come from the held-out rows themselves, which
have passed every filter. So sound code runs as before, and treats all other rows as before.
"""

import contextlib
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.orders import Orders, Reach
from pipegrade.runner.worker.recorder.whole_groups import is_kept_whole

UNSEEN = "~unseen~"
"""A new category. It sorts last, so that it leaves the codes of the others alone."""
MOST_LEVELS = 12
"""A column of numbers with more distinct values is continuous."""
_FEWEST_LEVELS_OF_A_COUNT, _FEWEST_WORDS_OF_PROSE = 6, 4


def altered(table: Any, ids: np.ndarray, orders: Orders) -> Any:
    """Give a table that has just been read as the twin is to have it."""
    is_changed = np.isin(ids, orders.changed_ids)
    if not is_changed.any():
        return table
    is_held_out = np.isin(ids, orders.held_out_ids)
    frame = containers.as_named_frame(table).copy()
    for position, (name, column) in enumerate(frame.items()):
        # A column of lists, say, stays as it is.
        with contextlib.suppress(TypeError, ValueError), warnings.catch_warnings(action="ignore"):
            if str(name) == orders.target:
                column = _with_other_labels(column, is_changed, is_held_out, orders.reach)
            elif orders.is_twin:
                column = _altered_column(column, ids, orders, position)
            frame.isetitem(position, column)
    return containers.like(table, frame)


def far_off(rows: pd.Series, column: pd.Series) -> pd.Series:
    """Give values with the gaps of `rows` that drag the mean, median or mode of `column` along."""
    known = column.dropna()
    if is_continuous(known):
        top = np.sort(known.to_numpy())[-max(2, len(known) // 10) :]
        values = np.random.default_rng(len(known.unique())).choice(top, len(rows))
    elif 1 < known.nunique() <= len(known) / 2 and column.dtype.kind not in "mM":
        values = np.repeat(_rare_level(known, rows).to_numpy(), len(rows))
    else:
        return rows
    present = rows.notna().to_numpy()
    return _with(rows, np.flatnonzero(present), values[present])


def beyond_range(rows: pd.Series, column: pd.Series) -> pd.Series:
    """Like `far_off`, and one value raises the maximum, even of a column with few levels."""
    values = far_off(rows, column)
    if not _is_number(column):
        return values
    present = np.flatnonzero(rows.notna())[:1]
    return _with(values, present, [column.max() + 1] * len(present))


def _rare_level(column: pd.Series, rows: pd.Series) -> pd.Index:
    """Give the rarest level that only other rows have, or else the second commonest."""
    counts = column.value_counts()
    levels = counts.index[counts > 0][1:]
    of_others = levels[~levels.isin(rows)]
    return of_others[-1:] if len(of_others) else levels[:1]


def commonest(rows: pd.Series, column: pd.Series) -> pd.Series:
    """Give values with the gaps of `rows` that leave the mode of `column` where it is."""
    present = np.flatnonzero(rows.notna())
    return _with(rows, present, column.value_counts().index[:1].repeat(len(present)))


def _altered_column(column: pd.Series, ids: np.ndarray, orders: Orders, position: int) -> pd.Series:
    present, reach = column.notna().to_numpy(), orders.reach
    rows = np.flatnonzero(np.isin(ids, orders.altered_ids) & present)
    if not len(rows):
        return column
    if _is_key(column) or _holds_dates(column):
        return _with_later_value(column, rows) if reach >= Reach.BEYOND_RANGE else column
    if _has_levels(column) and is_kept_whole(column, ids, orders):
        can_move = reach >= Reach.NEW_COUNTS and _is_number(column)
        return _with_later_value(column, rows) if can_move else column
    if _is_text(column) and 2 * column.nunique() > len(column):
        return _with_longer_texts(column, rows, reach)
    held_out = column[np.isin(ids, orders.held_out_ids) & present]
    return _with_other_values(column, rows, held_out, reach, position)


def _with_other_values(
    column: pd.Series, rows: np.ndarray, held_out: pd.Series, reach: int, position: int
) -> pd.Series:
    changed = column
    if is_continuous(column):
        changed = _with(column, rows, _extreme_values(column.iloc[rows], held_out, position))
    elif len(repeats := _repeats_among(column, rows)):
        # Each value keeps its first row, so that an encoder lists the same values in their order.
        rows = repeats
        if reach > Reach.CONTINUOUS_ONLY:
            changed = _with_one_level(column, rows, held_out)
    # Each column gets its new values in rows of its own, so that no row is strange in all.
    return _with_new_values(changed, np.roll(rows, 2 * position), _new_values(column, reach))


def _with_new_values(column: pd.Series, rows: np.ndarray, new: list[Any]) -> pd.Series:
    """They go into the middle of these rows, since a lag pushes the last ones out of the table."""
    places = (len(rows) // 2 + np.arange(len(new))) % len(rows)
    return _with(column, rows[places], new)


def _repeats_among(column: pd.Series, rows: np.ndarray) -> np.ndarray:
    return rows[column.duplicated().to_numpy()[rows]]


def _with_one_level(column: pd.Series, rows: np.ndarray, held_out: pd.Series) -> pd.Series:
    """These rows all get the lowest level, or the highest if they have the lowest already."""
    levels = sorted(held_out.unique(), key=None if _is_number(column) else str)
    level = levels[0]
    if (column.iloc[rows] == level).all():
        level = levels[-1]
    return _with(column, rows, [level] * len(rows))


def _has_levels(column: pd.Series) -> bool:
    return column.dtype.kind not in "fM" and 2 * column.nunique() < len(column)


def _extreme_values(old: pd.Series, held_out: pd.Series, seed: int) -> np.ndarray:
    values, chance = np.sort(held_out.to_numpy()), np.random.default_rng(seed)
    tenth = max(2, len(values) // 10)
    if old.dtype.kind == "f":
        return chance.choice(values[-tenth:], len(old))
    # Whole numbers may name groups. A row that moves to a lower group stays behind that group's
    # rows in a sort, so no lag of theirs looks back at it. Categories move down for this too.
    return np.minimum(old.to_numpy(), chance.choice(values[:tenth], len(old)))


def _with_longer_texts(column: pd.Series, rows: np.ndarray, reach: int) -> pd.Series:
    """More words move a vocabulary and its weights. A name keeps its form, so it can be parsed."""
    texts = column.dropna()
    spaces = texts.str.count(" ").mean()
    if spaces >= _FEWEST_WORDS_OF_PROSE:
        return _with(column, rows, column.iloc[rows] + f" {texts.iloc[0]}")
    if spaces >= 1 and reach > Reach.WITHIN_RANGE:
        # Every other row takes the name before it, which moves the count of a title or a surname.
        column = _with(column, rows[1::2], column.iloc[rows[:-1:2]])
    if reach == Reach.NEW_CATEGORIES:
        return _with(column, rows, column.iloc[rows] + UNSEEN)
    # Rows that share a text, such as a ticket, come to share another.
    repeats = _repeats_among(column, rows)
    return _with(column, repeats, [column.iloc[rows].min()] * len(repeats))


def _new_values(column: pd.Series, reach: int) -> list[Any]:
    known = column.dropna()
    if reach >= Reach.BEYOND_RANGE and is_continuous(known):
        return _values_beyond(known)
    if reach >= Reach.NEW_COUNTS and _is_number(known):
        fewest = 3 if reach == Reach.NEW_CATEGORIES else _FEWEST_LEVELS_OF_A_COUNT
        if known.nunique() >= fewest:
            return [known.max() + 1]
    if reach == Reach.NEW_CATEGORIES and _is_text(known):
        return [UNSEEN]
    return []


def _values_beyond(known: pd.Series) -> list[Any]:
    low, top = known.min(), known.max()
    higher = float(top) + (float(top) - float(low)) / 2
    if known.dtype.kind != "f":
        return [min(int(higher), np.iinfo(np.asarray(known).dtype).max)]
    return [higher, low / 2] if low > 0 else [higher]


def _with_other_labels(
    column: pd.Series, is_changed: np.ndarray, is_held_out: np.ndarray, reach: int
) -> pd.Series:
    """With wrong labels, whichever model did best on these rows now does worst."""
    rows = np.flatnonzero(is_changed & column.notna().to_numpy())
    old, held_out = column.iloc[rows], column[is_held_out]
    if reach == Reach.CONTINUOUS_ONLY or not len(rows):
        return column
    if is_continuous(column):
        mirrored = _with(column, rows, (held_out.max() - old + held_out.min()).to_numpy())
        return _with_new_values(mirrored, rows, _new_values(column, reach))
    # The code may drop the rows of some labels, but not of those that it holds out.
    usable = held_out if held_out.nunique() > 1 else column
    levels = pd.Index(usable.dropna().unique())
    return _with(column, rows, levels[(levels.get_indexer(old) + 1) % len(levels)])


def _holds_dates(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or _spelling_of_dates(column) is not None


def _spelling_of_dates(column: pd.Series) -> str | None:
    """The first date may not show whether the day or the month comes first, but a later one may."""
    if not _is_text(column):
        return None
    first = column.dropna().iloc[0]
    spellings = [guess_datetime_format(first, dayfirst=is_first) for is_first in (False, True)]
    if not re.search("%[mbB]", spellings[0] or ""):
        return None
    return max(
        filter(None, spellings),
        key=lambda spelling: pd.to_datetime(column, format=spelling, errors="coerce").count(),
    )


def _with_later_value(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """Only the last key, date or group moves, so the others still sort and merge as before."""
    spelling, values = _spelling_of_dates(column), column
    if spelling:
        values = pd.to_datetime(column, format=spelling, errors="coerce")
    latest = rows[values.iloc[rows] == values.iloc[rows].max()]
    later = values.max() + (1 if _is_number(values) else pd.Timedelta(days=7))
    return _with(column, latest, [later.strftime(spelling) if spelling else later] * len(latest))


def _with(column: pd.Series, rows: Any, values: Any) -> pd.Series:
    changed = column.copy()
    if len(rows):
        changed.iloc[rows] = pd.Series(list(values)).astype(column.dtype).array
    return changed


def _is_key(column: pd.Series) -> bool:
    return column.dtype.kind in "iu" and column.is_unique


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def is_continuous(column: pd.Series) -> bool:
    return _is_number(column) and column.nunique() > MOST_LEVELS


def _is_text(column: pd.Series) -> bool:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return not is_category and pd.api.types.infer_dtype(column, skipna=True) == "string"
