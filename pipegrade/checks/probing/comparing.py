"""Comparing columns of numbers."""

import numpy as np


def differs(first: np.ndarray, second: np.ndarray, tolerance: float = 1e-6) -> np.ndarray:
    return ~np.isclose(first, second, rtol=tolerance, atol=tolerance / 100, equal_nan=True)


def closest_column(values: np.ndarray, table: np.ndarray) -> int:
    """Return the first of the columns whose order follows that of `values` most closely."""
    if table.shape[1] == 1:
        return 0
    closeness = [_rank_correlation(values, column) for column in table.T]
    return int(np.argmax(np.round(closeness, 6)))


def is_straight(inputs: np.ndarray, outputs: np.ndarray) -> bool:
    """Say whether the outputs are a straight-line function of the inputs."""
    known = np.isfinite(inputs)
    inputs, outputs = inputs[known], outputs[known]
    if not np.isfinite(outputs).all():
        return False
    if len(np.unique(inputs)) < 3 or not np.ptp(outputs):
        return True
    return bool(abs(np.corrcoef(inputs, outputs)[0, 1]) > 1 - 1e-9)


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    finite = np.isfinite(second)
    ranks = [np.unique(values[finite], return_inverse=True)[1] for values in (first, second)]
    if not all(rank.any() for rank in ranks):
        return 0.0
    return abs(np.asarray(np.corrcoef(ranks))[0, 1])
