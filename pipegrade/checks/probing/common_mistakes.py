"""Mistakes that several checks run into. Each is worded here, so that it is one finding."""

from typing import NamedTuple

import numpy as np

from pipegrade.checks.probing.comparing import differs, is_straight
from pipegrade.checks.probing.hints import POSITIONS
from pipegrade.checks.probing.steps import NOWHERE, Step, Steps, Table, reshapes, scales
from pipegrade.runner.work import CodePlace


class Mistake(NamedTuple):
    """The parts of a finding that don't depend on the answer in which it showed."""

    code: str
    title: str
    message: str
    hint: str
    place: CodePlace = NOWHERE


def unfilled_gap(column: str, place: CodePlace) -> Mistake:
    return Mistake(
        "nan",
        f"Gaps in {column} are not filled",
        f"No step fills a gap in {column}, and most models refuse a row with a gap.",
        f"Start the steps for {column} with an imputer. A column that is complete today needs one "
        "too, since a new row can have a gap anywhere.",
        place,
    )


def text_left(column: str, text: str, place: CodePlace) -> Mistake:
    return Mistake(
        "text",
        f"Text is left in {column}",
        f"No step turns {column} into numbers, so text such as `{text!r}` would reach the model.",
        f"Add an encoder to the steps for {column}.",
        place,
    )


def not_reshaped(column: str, steps: Steps) -> Mistake:
    hint = f"A scaler changes units and not shape. Add a step that pulls in the tail of {column}."
    return Mistake(
        "skew",
        f"{column} is not reshaped",
        f"No step reshapes {column}, so it keeps its long tail, and a few extreme rows squeeze the "
        "rest together.",
        f"{hint} {POSITIONS}" if steps.chooses_by_position else hint,
        steps.place_of_group(),
    )


def wrong_order(
    column: str, steps: Steps, scaler: Step | None = None, curve: Step | None = None
) -> Mistake:
    what, place = f"A scaler comes before the step that reshapes {column}", steps.place_of_group()
    if scaler and curve:
        what = f"`{scaler.name}` comes before `{curve.name}` here"
        place = steps.place_of_order(scaler, curve)
    elif first := steps.first(reshapes):  # one step of the student's own does both
        place = steps.place_of_step(first)
    return Mistake(
        "shape-order",
        f"{column} is scaled before it is reshaped",
        f"{what}. A log or a power is meant for the raw values. On scaled ones it straightens "
        "less, and half of them may be negative.",
        "Order the steps for each column: fill gaps, reshape, scale.",
        place,
    )


def scaled_first(column: str, steps: Steps) -> Mistake | None:
    """Find a scaler before the reshaping step, in rows in which only the column varies."""
    scaler, curve = steps.first(scales), steps.first(reshapes)
    if scaler and curve and steps.is_before(scaler, curve):
        return wrong_order(column, steps, scaler, curve)
    return None


def source_of_gaps(steps: Steps, column: str | None = None) -> Mistake | None:
    """Find the steps that give NaN or infinity, or that let a gap through."""
    for step in _passing_on(steps):
        if not step.result or not step.result.gaps:
            continue
        at = step.result.gaps[0]
        name = column or _name_of(steps, step, step.result, at)
        members = _members(steps, step)
        maker = next(filter(_makes_gaps, members), None)
        if maker is None:
            return unfilled_gap(name, steps.place_of_group(step))
        for earlier in members:
            if steps.is_before(earlier, maker) and _scales_column(earlier, at):
                return wrong_order(name, steps, earlier, maker)
        return Mistake(
            "nan",
            f"`{maker.name}` makes {name} NaN or infinite",
            f"`{maker.name}` gives no finite number for some values of {name}, and most models "
            "refuse such a row.",
            "A logarithm needs values above zero, a root needs none below zero, and a division "
            "needs a divisor other than zero. Choose a step that takes every value of this column.",
            steps.place_of_step(maker),
        )
    return None


def source_of_text(steps: Steps) -> Mistake | None:
    """Find the steps that let text through."""
    for step in _passing_on(steps):
        if step.result and step.result.texts:
            at, text = next(iter(step.result.texts.items()))
            name = _name_of(steps, step, step.result, at)
            return text_left(name, text, steps.place_of_group(step))
    return None


def _passing_on(steps: Steps) -> list[Step]:
    """List the last step of each group of columns, and then the very last that gave a table."""
    done = [step for step in steps.singles if step.result and not step.is_model]
    if not done:
        return []
    last_of_group = {id(steps.group(step)): step for step in done}
    in_groups = [step for step in last_of_group.values() if _is_in_finished_groups(steps, step)]
    last = done[-1]
    # Where a step for all columns comes last, what the groups left open may have been mended.
    if not _is_in_finished_groups(steps, last):
        if _makes_gaps(last):
            return [last]
        if last.result and last.result.is_clean:
            return []
    return [*in_groups, last]


def _is_in_finished_groups(steps: Steps, step: Step) -> bool:
    for holder in steps.holders(step):
        if holder.layout == "groups":
            return holder.finished
    return False


def _members(steps: Steps, last: Step) -> list[Step]:
    return [step for step in steps.singles if steps.group(step) is steps.group(last)]


def _makes_gaps(step: Step) -> bool:
    if not step.given or not step.result:
        return False
    return len(step.result.gaps) > 0 and not step.given.gaps


def _scales_column(step: Step, at: int) -> bool:
    if not step.given or not step.result or step.given.values.shape != step.result.values.shape:
        return False
    if at >= step.given.width:
        return False
    before, after = step.given.values[:, at], step.result.values[:, at]
    known = np.isfinite(before)
    return bool(differs(before[known], after[known]).any()) and is_straight(before, after)


def _name_of(steps: Steps, step: Step, table: Table, at: int) -> str:
    """An array has the names of the last table before it that is just as wide."""
    for candidate in [table, step.given, *(holder.given for holder in steps.holders(step))]:
        if candidate and candidate.names and candidate.width == table.width:
            return candidate.names[at]
    return "a column"
