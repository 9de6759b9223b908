"""Other values for held-out rows.

The table's length and its gaps stay, and most values come from the held-out rows themselves, which
have passed every filter. So sound code runs as before, and treats all other rows as before.
"""

import contextlib
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from pipegrade.runner.worker.recorder import containers
from pipegrade.runner.worker.recorder.orders import Orders, Reach

UNSEEN = "~unseen~"
"""A new category. It sorts last, so that it leaves the codes of the others alone."""
MOST_LEVELS = 12
"""A column of numbers with more distinct values is continuous."""
_FEWEST_LEVELS_OF_A_COUNT = 6


def altered(table: Any, ids: np.ndarray, orders: Orders) -> Any:
    """Give a table that has just been read as the twin is to have it."""
    is_altered, is_held_out = np.isin(ids, orders.altered_ids), np.isin(ids, orders.held_out_ids)
    if not orders.is_twin or not is_altered.any():
        return table
    frame = containers.as_frame(table).copy()
    for position, (name, column) in enumerate(frame.items()):
        with contextlib.suppress(TypeError, ValueError):  # such as a column of lists
            if name == orders.target:
                new = _with_other_labels(column, is_altered, orders.reach)
            else:
                new = _altered_column(column, is_altered, is_held_out, orders.reach, position)
            frame.isetitem(position, new)
    return containers.like(table, frame)


def far_off(rows: pd.Series, column: pd.Series) -> pd.Series:
    """Give values with the gaps of `rows` that drag the mean, median or mode of `column` along."""
    known = column.dropna()
    if _is_continuous(known):
        top = np.sort(known.to_numpy())[-max(2, len(known) // 10) :]
        values = np.random.default_rng(len(known.unique())).choice(top, len(rows))
    elif known.nunique() > 1 and column.dtype.kind not in "mM":
        values = np.repeat(known.value_counts().index[1:2].to_numpy(), len(rows))
    else:
        return rows
    present = rows.notna().to_numpy()
    return _with(rows, np.flatnonzero(present), values[present])


def commonest(rows: pd.Series, column: pd.Series) -> pd.Series:
    """Give values with the gaps of `rows` that leave the mode of `column` where it is."""
    present = np.flatnonzero(rows.notna())
    return _with(rows, present, column.value_counts().index[:1].repeat(len(present)))


def _altered_column(
    column: pd.Series, is_altered: np.ndarray, is_held_out: np.ndarray, reach: int, position: int
) -> pd.Series:
    present = column.notna().to_numpy()
    rows = np.flatnonzero(is_altered & present)
    held_out, others = column[is_held_out & present], column[~is_held_out & present]
    if not len(rows) or (column.dtype.kind in "iu" and column.is_unique):
        return column  # such numbers are keys
    if (later := _later_date(column)) is not None:
        latest = np.flatnonzero(column == column.iloc[later[0]])
        row = latest[-1] if is_altered[latest[-1]] else rows[-1]
        return _with(column, [row], [later[1]]) if reach >= Reach.BEYOND_RANGE else column
    if _is_prose(column):
        longer = [f"{text} {column.dropna().iloc[0]}" for text in column.iloc[rows]]
        return _with(column, rows, longer)
    is_group = column.dtype.kind != "f" and 2 * column.nunique() < len(column)
    if is_group and len(others) and not held_out.isin(others).any():
        return column  # the split goes by it

    # Each value keeps its first row, so that an encoder lists the same values in the same order.
    repeats = rows[column.duplicated().to_numpy()[rows]]
    changed = column
    if _is_continuous(column):
        values = np.sort(held_out.to_numpy())
        tenth, chance = max(2, len(values) // 10), np.random.default_rng(position)
        if column.dtype.kind == "f":
            changed = _with(column, rows, chance.choice(values[-tenth:], len(rows)))
        else:
            # Whole numbers may name groups. A row that moves to a lower one stays behind its rows
            # in any sort, where a lag would otherwise look back at it.
            lower = np.minimum(column.to_numpy()[rows], chance.choice(values[:tenth], len(rows)))
            changed = _with(column, rows, lower)
    elif reach > Reach.CONTINUOUS_ONLY and len(repeats):
        levels = sorted(held_out.unique(), key=None if _is_number(column) else str)
        has_first = (column.iloc[repeats] == levels[0]).all()
        level = levels[min(int(has_first), len(levels) - 1)]
        changed = _with(column, repeats, [level] * len(repeats))
    new = _new_values(column, reach)
    # Each column gets its new values in rows of its own, so that no row is strange in all.
    places = (repeats if len(repeats) else rows)[::-1]
    return _with(changed, places[(2 * position + np.arange(len(new))) % len(places)], new)


def _new_values(column: pd.Series, reach: int) -> list[Any]:
    known = column.dropna()
    if reach < Reach.BEYOND_RANGE:
        return []
    if _is_continuous(known):
        low, top = known.min(), known.max()
        new = [float(top) + (float(top) - float(low)) / 2]
        if known.dtype.kind != "f":
            return [min(int(new[0]), np.iinfo(np.asarray(known).dtype).max)]
        return [*new, low / 2] if low > 0 else new
    if _is_number(known) and reach >= Reach.NEW_COUNTS:
        fewest = 3 if reach == Reach.NEW_CATEGORIES else _FEWEST_LEVELS_OF_A_COUNT
        return [known.max() + 1] if known.nunique() >= fewest else []
    if reach == Reach.NEW_CATEGORIES and _is_text(known):
        # Free text, such as a name, keeps its form, so that code which parses it still runs.
        stem = known.iloc[0] if 2 * known.nunique() > len(known) else ""
        return [f"{stem}{UNSEEN}"]
    return []


def _with_other_labels(column: pd.Series, is_altered: np.ndarray, reach: int) -> pd.Series:
    """With wrong labels, whichever model did best on these rows now does worst."""
    rows = np.flatnonzero(is_altered & column.notna().to_numpy())
    old = column.iloc[rows]
    if reach == Reach.CONTINUOUS_ONLY or not len(rows):
        return column
    if _is_continuous(column):
        return _with(column, rows, (old.max() - old + old.min()).to_numpy())
    levels = pd.Index(column.dropna().unique())
    return _with(column, rows, levels[(levels.get_indexer(old) + 1) % len(levels)])


def _later_date(column: pd.Series) -> tuple[int, Any] | None:
    """For a column of dates, give the position of the latest, and a date that is a week later."""
    week = pd.Timedelta(days=7)
    if column.dtype.kind == "M":
        return int(column.argmax()), column.max() + week
    if not _is_text(column):
        return None
    with warnings.catch_warnings(action="ignore"):
        spelling = guess_datetime_format(column.dropna().iloc[0])
        if spelling is None or "%m" not in spelling.replace("%b", "%m").replace("%B", "%m"):
            return None
        dates = pd.to_datetime(column, format=spelling, errors="coerce")
    return int(dates.argmax()), (dates.max() + week).strftime(spelling)


def _with(column: pd.Series, rows: Any, values: Any) -> pd.Series:
    changed = column.copy()
    if len(rows):
        changed.iloc[rows] = pd.Series(list(values)).astype(column.dtype).array
    return changed


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _is_continuous(column: pd.Series) -> bool:
    return _is_number(column) and column.nunique() > MOST_LEVELS


def _is_text(column: pd.Series) -> bool:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return not is_category and pd.api.types.infer_dtype(column, skipna=True) == "string"


def _is_prose(column: pd.Series) -> bool:
    """More words in such a column move a vocabulary and its weights. Names are shorter."""
    if not _is_text(column) or 2 * column.nunique() < len(column):
        return False
    return bool(column.dropna().str.count(" ").mean() >= 4)
