"""Any output of a student's object as a table of floats, for a reply to the judge."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipegrade.runner.worker.text_input import WIDEST, dense


def numbers(table: Any) -> dict[str, Any]:
    """A table of any type as floats, or else the first text in it.

    Where `dense` adds columns up, "sums" says how many each of the resulting columns holds.
    """
    if not sparse.issparse(table):
        reply = _dense_numbers(table)
        if "features" not in reply or reply["features"].shape[1] <= WIDEST:
            return reply
        table = sparse.csr_matrix(reply["features"])
    reply = _dense_numbers(dense(table))
    if table.shape[1] > WIDEST:
        reply["sums"] = dense(sparse.csr_matrix(np.ones((1, table.shape[1]))))[0]
    return reply


def _dense_numbers(table: Any) -> dict[str, Any]:
    if not isinstance(table, pd.DataFrame | pd.Series | np.ndarray):
        table = np.asarray(table, dtype=object)
    if table.ndim not in (1, 2):
        raise TypeError("the result is not a table of rows and columns")
    try:
        return {"features": np.asarray(table, dtype=float).reshape(len(table), -1)}
    except (TypeError, ValueError):
        cells = pd.DataFrame(table).astype(object)
    values = cells.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    text = np.argwhere(np.isnan(values) & cells.notna().to_numpy())
    if not len(text):
        return {"features": values}
    return {"text": str(cells.iat[tuple(text[0])])[:80], "text_column": int(text[0][1])}
