"""What an imputer invents, and from what."""

import functools

import numpy as np
import pandas as pd

from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.comparing import is_straight
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.rows import is_continuous, is_number
from pipegrade.checks.probing.steps import named, scales
from pipegrade.checks.probing.tables import ProbeTable, typical
from pipegrade.checks.undecided import cannot_tell

_DONORS = 50
_LARGEST_WEIGHT = 10


def imputes_from_other_columns(answer: Answer, column: str) -> None:
    """Rows that differ get different values for a gap in `column`.

    A mean or a median fails, and so does an imputer that is handed no other column.

    Codes: `imputer-blind`, `columns`.

    Example:
        checks.imputes_from_other_columns(model, "weight")
    """
    imputed = _imputed(answer, column)[1]
    if len(imputed) and not probes.differs(imputed, imputed[0], 1e-5).any():
        raise _same_for_all(answer, column)


def _same_for_all(answer: Answer, column: str) -> Failure:
    steps, imputer = probes.filler_of(answer, column)
    name, value = named(imputer, answer.label), imputed_values(answer, column)[0]
    message = f"{name} fills every gap in {column} with {value:z.1f}, whatever else the row holds."
    hint = "Let an imputer that learns from the other columns be the first to meet the gaps."
    place = steps.place_of_choice(imputer)
    if imputer and imputer.given and imputer.given.width == 1:
        message = f"{name} gets no column but {column}, so it fills every gap with {value:z.1f}."
        hint = f"Hand an imputer that learns from other columns those together with {column}."
        place = steps.place_of_columns(imputer)
    title = f"Every missing {column} gets the same value"
    return answer.failure("imputer-blind", title, message, hint, place=place)


def imputes_at_least(answer: Answer, column: str, lowest: float) -> None:
    """No value that is invented for `column` is below `lowest`.

    `lowest` is in the column's own unit. The real gaps are tried, and rows with extreme values.

    Codes: `impossible-value`, `columns`.

    Example:
        checks.imputes_at_least(model, "weight", 0)
    """
    curve, imputed, real = _imputed(answer, column)
    if not (imputed_values(answer, column) <= curve.inputs.min()).any():
        return
    values = _in_own_units(*_extended_curve(answer, column, curve, lowest), imputed)
    impossible = values < lowest - 1e-4
    if impossible.any():
        steps, imputer = probes.filler_of(answer, column)
        shown = real if (impossible & real).any() else np.ones_like(real)
        raise answer.failure(
            "impossible-value",
            f"An imputed {column} is below {lowest:g}",
            f"{named(imputer, answer.label)} gives {(impossible & shown).sum()} of {shown.sum()} "
            f"rows without {column} an impossible value, down to {values[shown].min():.3g}. The "
            "model then learns from rows that can't exist.",
            "Give the imputer a floor, in the units that it receives.",
            probes.histogram(
                f"Imputed values of {column}", values[shown], lowest, "lowest possible"
            ),
            place=steps.place_of_step(imputer),
        )


def _extended_curve(
    answer: Answer, column: str, curve: probes.Curve, lowest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Follow the curve below the training range, for as long as it keeps its direction.

    It turns back where the answer treats an impossible value as a gap, or as another value.
    """
    table = probes.observe_table(answer)[0]
    inputs, outputs = curve.inputs, curve.outputs
    direction = np.sign(outputs[inputs.argmax()] - outputs[inputs.argmin()])
    far_below = lowest - np.append(0, np.geomspace(1e-3, np.ptp(inputs), 40))
    for below in (far_below, far_below[:1]):
        rows = table.rows.iloc[[table.varied[column].start] * len(below)].assign(**{column: below})
        output = answer.observe(rows).features
        if output is None or output.shape[1] <= curve.output:
            continue
        for value, result in zip(below, output[:, curve.output], strict=True):
            if value >= inputs.min():
                continue
            if not direction * (outputs[inputs.argmin()] - result) >= 0:
                break
            inputs, outputs = np.append(inputs, value), np.append(outputs, result)
        break
    if inputs.min() > far_below[-1] and is_straight(inputs, outputs):
        line = np.polyfit(inputs, outputs, 1)
        return np.append(inputs, far_below[-1]), np.append(outputs, np.polyval(line, far_below[-1]))
    return inputs, outputs


def floor_in_own_units(answer: Answer, column: str) -> None:
    """An imputer's floor for `column` is not the 0 of a scaler that comes before it.

    It fails if the imputed values stop at exactly the column's mean or median.

    Codes: `high-floor`.

    Example:
        checks.imputes_at_least(model, "weight", 0)
        checks.floor_in_own_units(model, "weight")
    """
    curve, imputed, _ = _imputed(answer, column)
    table, output = probes.features(answer)
    known = output[table.train, curve.output][table.rows[column].iloc[table.train].notna()]
    if not probes.differs(imputed, imputed[:1]).any():
        return  # `imputes_from_other_columns` reports that
    values = imputed_values(answer, column)
    lowest = imputed[values.argmin()]
    on_floor = (~probes.differs(imputed, lowest)).sum()
    if on_floor > 1 and np.isclose(lowest, [known.mean(), np.median(known)], atol=1e-6).any():
        steps, imputer = probes.filler_of(answer, column)
        scaler = steps.first(scales)
        place = steps.place_of_step(imputer)
        if scaler and imputer and steps.is_before(scaler, imputer):
            place = steps.place_of_order(scaler, imputer)
        raise answer.failure(
            "high-floor",
            f"No imputed {column} can be below {values.min():.1f}",
            f"{named(scaler, 'A scaler')} comes before {named(imputer, 'the imputer')}, so the "
            f"floor is applied to scaled values. There, 0 stands for the middle of {column}.",
            f"Apply the floor while {column} is still in its own unit, and scale afterwards.",
            probes.histogram(f"Imputed values of {column}", values, values.min(), "your floor"),
            place=place,
        )


def imputer_weighs_fairly(answer: Answer, column: str, *, wide: str) -> None:
    """When the imputer looks for similar rows, the unit of `wide` doesn't decide which they are.

    It fails if a tenth of a standard deviation in `wide` outweighs all the narrow columns together,
    and a smaller unit for `wide` mends that.

    Codes: `unscaled`.

    Example:
        checks.imputer_weighs_fairly(model, "weight", wide="distance")
    """
    # A copy is fitted on a few groups of rows that alone know the column.
    probes.required_curve(answer, column)
    rows = probes.split_for(answer).train.rows
    if wide not in rows or not is_number(rows[wide]):
        return
    step = rows[wide].std() / _LARGEST_WEIGHT
    # A small step can cross the edge of a bin. But fixed edges lie on one side of a value only,
    # and learned ones follow the unit.
    drowns = _drowns_others(answer, column, wide, step)
    if drowns:
        drowns = _drowns_others(answer, column, wide, -step)
    if drowns is None:
        cannot_tell(answer, "the distances in its imputer")
    elif drowns and not _drowns_others(answer, column, wide, step, unit=1000 * step):
        steps, imputer = probes.filler_of(answer, column)
        raise answer.failure(
            "unscaled",
            f"{wide} drowns the other columns in the imputer",
            f"{named(imputer, 'The imputer')} gets {wide} in its own unit, which outweighs all its "
            f'other columns. So "similar rows" only means "similar {wide}".',
            "Put a scaler before the imputer, so that it measures distances on a common scale.",
            place=steps.place_of_group(imputer),
        )


def imputed_values(answer: Answer, column: str) -> np.ndarray:
    """What the probe table's gaps in `column` are filled with, in the column's own unit."""
    curve, imputed, _ = _imputed(answer, column)
    return _in_own_units(curve.inputs, curve.outputs, imputed)


def _drowns_others(
    answer: Answer, column: str, wide: str, step: float, unit: float = 1
) -> bool | None:
    """Whether `step` in `wide` counts for more than all the narrow columns together.

    None where no copy can be tried.
    """
    asked, fit = _distance_trial(probes.observe_table(answer)[0], column, wide, step, unit)
    output = answer.observe(asked, fit=fit).features
    if output is None:
        return None
    at = probes.required_curve(answer, column).output
    if output.shape[1] != probes.features(answer)[1].shape[1]:  # as where it has fewer bins
        telling = np.flatnonzero(probes.differs(output[-2], output[-1]))
        if not len(telling):
            return None
        at = telling[0]
    tested, far_alike, far_unlike, at_low, at_high = output[:, at]
    margin = abs(at_high - at_low) / 10
    sees_narrow_columns = abs(far_alike - at_low) < margin and abs(far_unlike - at_high) < margin
    return bool(sees_narrow_columns and abs(tested - at_high) < margin)


@functools.lru_cache(maxsize=8)
def _distance_trial(
    probe: ProbeTable, column: str, wide: str, step: float, unit: float
) -> tuple[pd.DataFrame, tuple[pd.DataFrame, np.ndarray]]:
    """Make the rows to ask about, and the rows and labels to fit on."""
    train = probe.split.train
    rows = train.rows
    # `near` is a typical row, and `unlike` differs from it in every narrow column.
    near, unlike = {}, {}
    for name in probe.varied:
        near[name] = unlike[name] = typical(rows[name])
        is_narrow = not is_continuous(rows[name]) and rows[name].nunique() > 1
        if is_narrow:
            unlike[name] = rows[name].value_counts().index[1]
    far = {wide: rows[wide].quantile(0.95)}
    low, high = rows[column].quantile([0.1, 0.9])
    groups = [
        near | {wide: near[wide] + step, column: low},
        unlike | {column: high},
        near | far | {column: low},
        unlike | far | {column: high},
    ]
    asked = [group | {column: np.nan} for group in (near, near | far, unlike | far)]

    def table(changes: list[dict[str, object]]) -> pd.DataFrame:
        first = rows.iloc[0].to_dict()
        return pd.DataFrame([first | change for change in changes])

    def in_unit(part: pd.DataFrame) -> pd.DataFrame:
        return part.assign(**{wide: part[wide] / unit})

    donors = pd.concat([rows.assign(**{column: np.nan}), table(groups * _DONORS)])
    fit = in_unit(donors), np.resize(train.labels, len(donors))
    known = [near | {column: low}, near | {column: high}]
    return in_unit(table(asked + known)), fit


def _imputed(answer: Answer, column: str) -> tuple[probes.Curve, np.ndarray, np.ndarray]:
    """The column's curve, its output in rows with a gap, and which of those rows are real."""
    table, output = probes.features(answer)
    curve = probes.required_curve(answer, column)
    gaps = np.flatnonzero(table.rows[column].isna() & np.isfinite(output[:, curve.output]))
    return curve, output[gaps, curve.output], gaps < table.train.stop


def _in_own_units(inputs: np.ndarray, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Read the curve backwards. Where it is flat, the highest input is taken."""
    order = np.argsort(-inputs)
    order = order[np.isfinite(outputs[order])]
    levels, first = np.unique(outputs[order], return_index=True)
    return np.interp(values, levels, inputs[order][first]) if len(levels) else values
