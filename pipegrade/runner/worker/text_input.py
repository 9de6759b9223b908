"""Checks hand over tables, but a model of text takes one column, as a Series."""

import contextlib
from typing import Any

import pandas as pd
from scipy import sparse

WIDEST = 2000
_KEPT = 128
_FOLDED = 256


def as_taken(subject: Any, rows: Any) -> Any:
    """Return the rows in the form that a fitted model or transformer takes."""
    if may_take_column(subject, rows):
        use = subject.predict if hasattr(subject, "predict") else subject.transform
        # A vectorizer takes a table too, but reads the names of its columns as the documents.
        with contextlib.suppress(Exception):
            if use(pd.Series(["some text", "more text"], name=rows.columns[0])).shape[0] == 2:
                return rows.iloc[:, 0]
    return rows


def may_take_column(subject: Any, rows: Any) -> bool:
    is_one_column = isinstance(rows, pd.DataFrame) and rows.shape[1] == 1
    return (
        is_one_column and rows.dtypes.iloc[0].kind == "O" and not hasattr(subject, "n_features_in_")
    )


def dense(table: Any) -> Any:
    """Return a sparse table as an array. A column for each word of a vocabulary may not fit in
    memory, so those in the middle of a very wide table are added up in groups."""
    width = table.shape[1]
    if width <= WIDEST:
        return table.toarray()
    middle = [_KEPT + column % _FOLDED for column in range(width - 2 * _KEPT)]
    targets = [*range(_KEPT), *middle, *range(_KEPT + _FOLDED, 2 * _KEPT + _FOLDED)]
    return (table @ sparse.csr_matrix(([1.0] * width, (range(width), targets)))).toarray()
