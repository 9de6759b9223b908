"""Tomorrow's rows have gaps in new places, and categories that nobody has seen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pipegrade.checks.probing import common_mistakes, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.observation import Observation
from pipegrade.checks.probing.tables import ProbeTable, with_gap, with_unseen


def no_nan(answer: Answer) -> None:
    """Only finite numbers come out, or reach the model, whichever column has a gap.

    That includes a column that is complete in the training rows.

    Codes: `nan`.

    Example:
        checks.no_nan(model)
    """
    table, seen = probes.observe_table(answer)
    if not probes.is_finite_table(seen):
        raise _gaps_in_real_rows(answer, table, probes.features(answer)[1])
    if probes.is_finite_table(probes.observe_edge_cases(answer)[1]):
        return
    split = probes.split_for(answer)
    gaps = {name: with_gap(split, name) for name in table.varied}
    if probes.is_finite_table(_predict_all(answer, pd.concat(gaps.values()))):
        return
    for name, rows in gaps.items():
        if probes.is_finite_table(seen := _predict_all(answer, rows)):
            continue
        steps = answer.follow(rows, column=name)
        mistake = common_mistakes.source_of_gaps(steps, name)
        if mistake is None:  # a step fails on the gap
            mistake = common_mistakes.unfilled_gap(name, answer.steps_for(name).place_of_group())
        raise answer.failure_for(mistake, error=seen.error if seen.features is None else None)


def survives_unseen_category(answer: Answer, columns: Sequence[str]) -> None:
    """A category that wasn't in the training rows gives an ordinary row of numbers.

    A column of numbers gets one above the known ones.

    Codes: `unseen-category`.

    Example:
        checks.survives_unseen_category(model, ["depot", "sender"])
    """
    _, known = probes.observe_table(answer)
    split, tried = probes.split_for(answer), probes.observe_edge_cases(answer)[1]
    if probes.is_finite_table(tried) and _width(tried) == _width(known):
        return
    for name in (name for name in columns if name in split.train.rows):
        rows = with_unseen(split, name)
        seen = _predict_all(answer, rows)
        if probes.is_finite_table(seen) and _width(seen) == _width(known):
            continue
        if not probes.is_finite_table(_predict_all(answer, split.train.rows[: len(rows)])):
            continue  # these rows fail anyway, and the check for NaN says why
        raise probes.unseen_category(answer, name, rows, seen.error)


def _gaps_in_real_rows(answer: Answer, table: ProbeTable, output: np.ndarray) -> Failure:
    bad = ~np.isfinite(output)
    column = int(bad.sum(axis=0).argmax())
    rows = table.rows[bad[:, column]]
    empty = [name for name in table.varied if rows[name].isna().all()]
    name = empty[0] if empty else probes.source_of(answer, column)
    # Ordinary rows beside them show what each step does to the column.
    steps = answer.follow(pd.concat([rows[:20], table.rows[table.train][:40]]), column=name or "")
    mistake = common_mistakes.source_of_gaps(steps, name)
    if mistake is None:
        name = name or f"column {column}"
        mistake = common_mistakes.Mistake(
            "nan",
            f"{name} comes out as NaN or infinite",
            f"{answer.label} gives no finite number for {name} in {len(rows)} rows, and most "
            "models refuse such a row.",
            f"Give {name} an imputer." if empty else "A logarithm needs values above zero.",
        )
    return answer.failure_for(mistake)


def _predict_all(answer: Answer, rows: pd.DataFrame) -> Observation:
    return answer.observe(rows, predicted=len(rows))


def _width(seen: Observation) -> int | None:
    return None if seen.features is None else seen.features.shape[1]
