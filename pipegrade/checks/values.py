"""A value, or what a function returns, against the expected one."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipegrade.checks.probing.answer import Answer

_HINT = "Work a small example by hand, and compare it with what your code gives."


def matches(answer: Answer, expected: Any, *, tolerance: float = 1e-6, hint: str = _HINT) -> None:
    """The answer is the expected number, text, list or table, whatever container it comes in.

    For what a function returns, pass `answer.called(...)`. Numbers may be off by `tolerance`, times
    their size where that is above 1. Entries are paired by label where both sides have the same
    labels, and else by position. An expected set accepts any order. The finding shows what the
    student got and `hint`, and never what was expected.

    Codes: `wrong-value`.

    Example:
        checks.matches(task.answer(env, "spread").called([1, 5, 9]), 8)
    """
    given = answer.value()
    try:
        problem = _difference(given, expected, tolerance)
    except (TypeError, ValueError, OverflowError):  # nested or ragged beyond comparing
        problem = f"is a {type(given).__name__} whose entries are not plain numbers or text"
    if problem:
        raise answer.failure(
            "wrong-value",
            f"{answer.label} is not what was asked for",
            f"{answer.label} {problem}.",
            hint,
        )


def _difference(given: Any, expected: Any, tolerance: float) -> str | None:
    if isinstance(expected, set | frozenset):
        return _set_difference(given, expected)
    given, expected = _labelled(given), _labelled(expected)
    given = _aligned(given, expected)
    found, wanted = _cells(given), _cells(expected)
    if found.squeeze().shape != wanted.squeeze().shape:
        return f"is {_shape_in_words(found)}, where the question asks for {_shape_in_words(wanted)}"
    pairs = zip(found.ravel(), wanted.ravel(), strict=True)
    wrong = [at for at, pair in enumerate(pairs) if not _same(*pair, tolerance)]
    if not wrong:
        return None
    shown = _shown(found.ravel()[wrong[0]])
    if found.size == 1:
        value = found.ravel()[0]
        if isinstance(value, str) and value.strip() == wanted.ravel()[0]:
            return f"is {shown}, with white space that doesn't belong there"
        return f"is {shown}, which is not the right value"
    return (
        f"is wrong in {len(wrong)} of its {found.size} values, first "
        f"{_place(given, found, wrong[0])}, where it has {shown}"
    )


def _set_difference(given: Any, expected: set[Any] | frozenset[Any]) -> str | None:
    members = _cells(given).ravel().tolist()
    if extra := [member for member in members if member not in expected]:
        return f"holds {_shown(extra[0])}, which doesn't belong there"
    if absent := len(expected - set(members)):
        return f"lacks {absent} of the entries that belong there"
    return "holds an entry twice" if len(members) > len(expected) else None


def _labelled(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    columns = value and not any(map(pd.api.types.is_scalar, value.values()))
    return pd.DataFrame(value) if columns else pd.Series(value, dtype=object)


def _aligned(given: Any, expected: Any) -> Any:
    if isinstance(given, pd.DataFrame) and isinstance(expected, pd.Series) and 1 in given.shape:
        given = given.iloc[:, 0] if given.shape[1] == 1 else given.iloc[0]
    if isinstance(given, pd.Series | pd.DataFrame) and type(given) is type(expected):
        for axis, (own, labels) in enumerate(zip(given.axes, expected.axes, strict=True)):
            if own.is_unique and len(own) == len(labels) and set(own) == set(labels):
                given = given.reindex(labels, axis=axis)
    return given


def _cells(value: Any) -> np.ndarray:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    return np.array(value.toarray() if sparse.issparse(value) else value, dtype=object)


def _same(found: Any, wanted: Any, tolerance: float) -> bool:
    if not pd.api.types.is_scalar(found):
        return False
    if pd.isna(found) or pd.isna(wanted):
        return bool(pd.isna(found) and pd.isna(wanted))
    both_numbers = all(isinstance(each, numbers.Real | np.bool_) for each in (found, wanted))
    if both_numbers and np.isfinite(float(wanted)):
        return abs(float(found) - float(wanted)) <= tolerance * max(1, abs(float(wanted)))
    return bool(found == wanted)


def _shape_in_words(cells: np.ndarray) -> str:
    if cells.size == 1:
        return "a single value"
    if cells.ndim == 2 and cells.size:
        return f"a table of {cells.shape[0]} × {cells.shape[1]} values"
    return f"a collection of {cells.size} values"


def _place(given: Any, cells: np.ndarray, at: int) -> str:
    if isinstance(given, pd.Series):
        return f"at {_shown(given.index[at])}"
    if cells.ndim != 2:
        return f"at position {at}"
    row, column = divmod(at, cells.shape[1])
    name = given.columns[column] if isinstance(given, pd.DataFrame) else column
    return f"in row {row} of column {_shown(name)}"


def _shown(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    if isinstance(value, str):  # the quotes show a space at either end
        return f"`{str(value)[:60]!r}`"
    return f"`{str(value)[:60]}`"
