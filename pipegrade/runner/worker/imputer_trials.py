"""Finding the step that fills a column's gaps, and trying a copy of it on values of ours."""

import contextlib
import copy
import sys
from types import FrameType
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.estimator_copies import fitted_copy, safe_copy
from pipegrade.runner.worker.output_numbers import numbers
from pipegrade.runner.worker.text_input import as_taken


def refit_imputer(subject: Any, rows: Any, labels: Any, trials: np.ndarray) -> dict[str, Any]:
    """Fit a copy of the step that fills the gaps in `rows`, once for each column of `trials`.

    A trial replaces the known values: 0 stands for a low one, and 1 for a high one. The reply has
    what the copy makes of each row in those terms, and last of a row that has nothing but gaps.
    """
    gaps = np.isnan(trials[:, 0])
    imputer, given = _imputer_of(safe_copy(subject), rows, gaps)
    table = pd.DataFrame(given).infer_objects()
    column = next(name for name in table if np.array_equal(table[name].isna(), gaps))
    low, high = np.quantile(table[column].dropna().unique(), [0.25, 0.75])
    # Among rows that are equally near, rounding errors would choose anew in each trial.
    noise = np.random.RandomState(1)  # The trials are drawn from other seeds.
    for name in table.select_dtypes(["number", "bool"]):
        table[name] = table[name].astype(float) + noise.uniform(0, 1e-3, len(table))

    def as_given(part: pd.DataFrame) -> Any:
        return part if isinstance(given, pd.DataFrame) else part.to_numpy()

    results = np.full((len(table) + 1, trials.shape[1]), np.nan)
    for trial, result in zip(trials.T, results.T, strict=True):
        table[column] = low + (high - low) * trial
        fitted, output = fitted_copy(imputer, "fit_transform", as_given(table), labels)
        at, result[:-1] = _column_like(trial, output)
        # Beside another row, since `IterativeImputer` gives up on a table without any value.
        blank = as_given(table[:1].reset_index(drop=True).reindex([1, 0]))
        with contextlib.suppress(Exception):
            result[-1] = float(np.asarray(fitted.transform(blank))[0, at])
        result[:] = np.polyval(np.polyfit(result[:-1][~gaps], trial[~gaps], 1), result)
    return numbers(results)


def _imputer_of(subject: Any, rows: Any, gaps: np.ndarray) -> tuple[Any, Any]:
    """Find the innermost step that fills the gaps with various values, and the table it gets."""
    found: list[tuple[Any, Any]] = []

    def watch_call(frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_code.co_name != "transform" or frame.f_code.co_argcount < 2 or found:
            return None
        step, given = (frame.f_locals[name] for name in frame.f_code.co_varnames[:2])
        given = copy.deepcopy(given)

        def watch_return(_frame: FrameType, event: str, output: Any) -> None:
            if event == "return" and _fills_variously(given, output, gaps):
                found.append((step, given))

        frame.f_trace_lines = False
        return watch_return

    tracer = sys.gettrace()
    sys.settrace(watch_call)
    try:
        use = subject.predict if hasattr(subject, "predict") else subject.transform
        use(as_taken(subject, rows).copy())
    finally:
        sys.settrace(tracer)
    return found[0]


def _fills_variously(given: Any, output: Any, gaps: np.ndarray) -> bool:
    with contextlib.suppress(Exception):  # Most steps have no such column.
        table = np.asarray(given)
        at = np.flatnonzero((pd.isna(table) == gaps[:, None]).all(axis=0))[0]
        filled = _column_like(table[:, at].astype(float), output)[1][gaps]
        return bool(np.ptp(filled) > 0)
    return False


def _column_like(values: np.ndarray, table: Any) -> tuple[int, np.ndarray]:
    """Give the position and the values of the column that holds the known `values`, in any unit."""
    known = ~np.isnan(values)
    for at, column in enumerate(np.asarray(table).T):
        with contextlib.suppress(TypeError, ValueError):
            if abs(np.corrcoef(values[known], column[known].astype(float))[0, 1]) > 1 - 1e-9:
                return at, column.astype(float)
    raise LookupError("no column holds the known values")
