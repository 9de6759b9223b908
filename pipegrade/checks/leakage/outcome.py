"""What an answer makes of fixed rows, in a form that two runs or two batches can be compared in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing import probes, sides
from pipegrade.checks.probing.answer import Answer, Observation
from pipegrade.checks.probing.rows import is_number
from pipegrade.checks.probing.tables import real_rows

_MOST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that an answer accepts, and what it makes of them."""

    rows: pd.DataFrame
    as_array: bool
    seen: Observation

    def request(self, answer: Answer, rows: pd.DataFrame | None = None) -> dict[str, Any]:
        """Give the arguments of the `observe` operation for these rows, or for others like them."""
        given = (self.rows if rows is None else rows).reset_index(drop=True)
        is_model = answer.require("transformer", "model") == "model"
        return {
            "rows": given.to_numpy() if self.as_array else given,
            "predicted": len(given) if is_model else 0,
        }

    def observe(self, answer: Answer, rows: pd.DataFrame | None = None, **more: Any) -> Observation:
        request = self.request(answer, rows)
        return answer.seen("observe", len(request["rows"]), request["predicted"], **request | more)

    def traced_request(
        self, answer: Answer, rows: pd.DataFrame | None = None
    ) -> tuple[str, dict[str, Any]]:
        request = self.request(answer, rows)
        request["rows"] = answer.with_own_names(request["rows"])
        return "observe", request | {"route": answer.route}


def sample_for(answer: Answer) -> Sample:
    return answer.once("sample", lambda: _own_rows(answer) or _raw_rows(answer))


def second_call(answer: Answer, sample: Sample) -> Observation:
    return answer.once("second call", lambda: sample.observe(answer, again=True))


def drawn_at_random(answer: Answer, sample: Sample) -> tuple[np.ndarray, bool]:
    """Give the output columns that differ in a second call, and whether predictions may too.

    Which draw a row gets depends on how many rows came before it, even with a fixed seed.
    """
    first, second = sample.seen, second_call(answer, sample)
    columns = np.zeros(0 if first.features is None else first.features.shape[1], bool)
    old, new = first.features, second.features
    if old is not None and new is not None and old.shape == new.shape:
        columns[:] = probes.differs(old, new).any(axis=0)
    return columns, bool(columns.any() or changed_predictions(first, second).any())


def changed_predictions(first: Observation, second: Observation) -> np.ndarray:
    if first.predictions is None or second.predictions is None:
        return np.zeros(0, bool)
    tables = [
        pd.DataFrame({"prediction": seen.predictions, "score": seen.scores}).infer_objects()
        for seen in (first, second)
    ]
    return np.asarray(changed_cells(*tables).any(axis=1))


def changed_cells(first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    """Compare two tables of the same shape, in which numbers may differ by rounding."""
    changed = np.zeros(first.shape, bool)
    for number, ((_, own), (_, other)) in enumerate(
        zip(first.items(), second.items(), strict=True)
    ):
        if is_number(own) and is_number(other):
            numbers = (column.to_numpy(float, na_value=np.nan) for column in (own, other))
            changed[:, number] = probes.differs(*numbers)
        else:
            values = [column.to_numpy(object, na_value=None) for column in (own, other)]
            changed[:, number] = values[0] != values[1]
    return changed


def in_order_of(reference: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Put the columns that both have in the same places. A set may order them anew in each run."""
    order, free = np.full(table.shape[1], -1), list(range(table.shape[1]))
    for place in np.flatnonzero(~probes.differs(reference, table).any(axis=0)):
        order[place] = place
        free.remove(int(place))
    for place in np.flatnonzero(order < 0):
        same = ~probes.differs(reference[:, [place]], table[:, free]).any(axis=0)
        if same.any():
            order[place] = free.pop(int(same.argmax()))
    order[order < 0] = free
    return table[:, order]


def _raw_rows(answer: Answer) -> Sample:
    rows, seen = probes.observe_edge_cases(answer)
    if seen.error or seen.text is not None:  # other checks say why; go on with what it accepts
        rows = real_rows(probes.split_for(answer))
        seen = answer.observe(rows, predicted=len(rows))
    return Sample(rows, False, seen)


def _own_rows(answer: Answer) -> Sample | None:
    """An answer may take rows that the notebook has prepared, such as a scaled array."""
    answer.require("transformer", "model")
    if answer.split.source == "variables":
        return None
    data = answer.data
    held_out = sides.held_out_rows(answer.work, data.split, data.table)
    split = held_out and held_out.split and sides.sides_of_split(answer.work, held_out.split)
    for own in (sides.named_sides(answer.work, data.split), split):
        if own and list(own.train) == list(own.test):
            gaps = own.train.isna()
            with_gaps = own.train[(gaps & (gaps.cumsum() <= 10)).any(axis=1).to_numpy()]
            parts = [own.test[:_MOST_ROWS], own.train[:_MOST_ROWS], with_gaps[:_MOST_ROWS]]
            rows = pd.concat(parts, ignore_index=True)
            seen = Sample(rows, own.are_arrays, Observation()).observe(answer)
            if not seen.error and seen.text is None:
                return Sample(rows, own.are_arrays, seen)
    return None
