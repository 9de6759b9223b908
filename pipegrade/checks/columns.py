"""Which columns come out, and where they come from."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pipegrade.checks import levels
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.hints import POSITIONS
from pipegrade.checks.probing.rows import MOST_LEVELS, is_continuous, is_number
from pipegrade.checks.probing.steps import changes_width
from pipegrade.checks.probing.tables import real_rows
from pipegrade.runner.work import CodePlace


class _Cause(NamedTuple):
    """Why the number of columns is wrong."""

    message: str
    hint: str
    place: CodePlace


def has_columns(answer: Answer, count: int | Collection[int], *, hint: str | None = None) -> None:
    """Exactly `count` numeric columns come out, or reach the model.

    `count` may list several right numbers, and `hint` replaces the finding's advice. Call
    `uses_every_column` first, which names a column that is left out.

    Codes: `columns`.

    Example:
        checks.has_columns(preprocess, 9)
    """
    counts = sorted(count) if isinstance(count, Collection) else [count]
    width = probes.width_of(answer)
    if width in counts:
        return
    widths = {name: len(probes.moved_by(answer, name)) for name in answer.data.features}
    lacking = counts[-1] - width
    _explain_by_lost_or_empty_column(answer, widths, lacking)
    cause = _encoding_cause(answer, widths, lacking) or _other_cause(answer, widths)
    title = f"{answer.label} makes {width} columns, not {' or '.join(map(str, counts))}"
    raise answer.failure("columns", title, cause.message, hint or cause.hint, place=cause.place)


def uses_every_column(answer: Answer, columns: Sequence[str] | None = None) -> None:
    """Changing any one of these columns changes the output.

    By default they are the task's features. Other checks pass over a column that is left out.

    Codes: `columns`.

    Example:
        checks.uses_every_column(model, ["weight", "distance"])
    """
    columns = answer.data.features if columns is None else columns
    for column in columns:
        if not len(probes.moved_by(answer, column)):
            raise probes.left_out(answer, column)


def _explain_by_lost_or_empty_column(answer: Answer, widths: dict[str, int], lacking: int) -> None:
    """Raise the finding that other checks make of the same mistake."""
    rows = probes.split_for(answer).train.rows
    lost = [name for name in widths if not widths[name]]
    # A question may ask for a few of the columns only, and then the others are rightly left out.
    are_few_lost = lacking > 0 and 2 * len(lost) < len(widths)
    if lost and (lost[0] not in rows or are_few_lost):
        raise probes.left_out(answer, lost[0])
    for name in widths:
        if lacking < 0 and widths[name] and _gap_has_own_column(answer, name):
            raise levels.gap_as_level(answer, name, "columns")


def _gap_has_own_column(answer: Answer, column: str) -> bool:
    table, output = probes.features(answer)
    gaps = table.rows[column].isna().to_numpy()
    if not gaps.any() or is_continuous(table.rows[column]):
        return False
    return bool(((output != output[np.argmin(gaps)]) == gaps[:, None]).all(axis=0).any())


def _encoding_cause(answer: Answer, widths: dict[str, int], lacking: int) -> _Cause | None:
    """`widths` are the output columns of each input, and `lacking` is how many are too few."""
    rows = probes.split_for(answer).train.rows
    used = [name for name in widths if name in rows and widths[name]]
    for name in used:
        has_column_for_each_value = -lacking > rows[name].nunique() / 2
        if is_continuous(rows[name]) and widths[name] > MOST_LEVELS and has_column_for_each_value:
            encoder, place = probes.encoder_of(answer, name)
            message = f"{name} is a quantity, but {encoder} gives each of its values a column."
            return _Cause(message, _with_positions(answer, name, "Encode only categories."), place)
    if lacking <= 0:
        return None
    for name in used:
        if widths[name] == 1 and not is_number(rows[name]) and rows[name].nunique() > 2:
            encoder, place = probes.encoder_of(answer, name)
            message = f"{encoder} turns {name} into one column of codes."
            return _Cause(message, "Give each category a 0/1 column.", place)
    short = [name for name in used if widths[name] == rows[name].nunique() - 1]
    if len(short) == lacking:
        encoder, place = probes.encoder_of(answer, short[0])
        message = f"{encoder} leaves out one category of {' and of '.join(short)}."
        return _Cause(message, "Here every category needs its column, so `drop` none.", place)
    return None


def _with_positions(answer: Answer, column: str, hint: str) -> str:
    return f"{hint} {POSITIONS}" if answer.steps_for(column).chooses_by_position else hint


def _other_cause(answer: Answer, widths: dict[str, int]) -> _Cause:
    """Blame the last step that changes the number of columns, or else the lack of one."""
    steps = answer.follow(real_rows(answer.split))
    shares = ", ".join(f"{name} {width}" for name, width in widths.items())
    message = f"Each input goes into this many of them: {shares}."
    hint = "Count the columns that each input should give, and compare."
    if probes.observe_table(answer)[1].sums is not None:  # The shares would count sums.
        return _Cause("Its steps make another number of columns.", hint, steps.place_of_whole())
    is_any_lost = 0 in widths.values()
    for step in reversed(steps.singles):
        if step.is_model or not changes_width(step):
            continue
        if step.given and step.result:
            # A step that adds columns doesn't explain an input that has none.
            adds_columns = step.result.width > step.given.width
            if not (is_any_lost and adds_columns):
                change = f"`{step.name}` turns {step.given.width} into {step.result.width}."
                return _Cause(f"{change} {message}", hint, steps.place_of_step(step))
        break
    for step in steps.all:
        if step.layout == "groups" and changes_width(step):
            return _Cause(message, hint, steps.place_of_step(step))
    return _Cause(message, hint, steps.place_of_whole())
