"""Copies of a student's estimator, so that no check disturbs the original."""

import contextlib
import copy
from typing import Any

from sklearn.base import clone

from pipegrade.runner.worker.text_input import as_taken, may_take_column


def safe_copy(subject: Any) -> Any:
    try:
        return copy.deepcopy(subject)
    except Exception:
        return subject


def fitted_copy(
    subject: Any, method: str, rows: Any, labels: Any, search: bool = False
) -> tuple[Any, Any]:
    """Give a fresh copy that is fitted by this method, and what the method has returned."""
    if not search:  # A search has chosen its settings; repeating it would only cost time.
        subject = getattr(subject, "best_estimator_", subject)

    def fit(fresh: Any, rows: Any) -> tuple[Any, Any]:
        if hasattr(fresh, method):
            return fresh, getattr(fresh, method)(rows.copy(), copy.copy(labels))
        fresh.fit(rows.copy(), copy.copy(labels))
        return fresh, fresh.transform(rows.copy())

    rows = as_taken(subject, rows)
    # Only a fit shows whether a recipe that was never fitted takes a column or a table.
    if may_take_column(subject, rows):
        with contextlib.suppress(Exception):
            return fit(clone(subject), rows.iloc[:, 0])
    try:
        return fit(clone(subject), rows)
    except Exception:  # some sound classes don't clone, or lose their settings when they do
        return fit(copy.deepcopy(subject), rows)
