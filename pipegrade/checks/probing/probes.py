"""An answer's output on the shared tables, from which most checks read their evidence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipegrade.checks.probing import common_mistakes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.comparing import closest_column, differs
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.hints import POSITIONS
from pipegrade.checks.probing.observation import Observation
from pipegrade.checks.probing.rows import Split, is_continuous, is_number, raw_part
from pipegrade.checks.probing.steps import NOWHERE, Step, Steps, changes, encodes, fills, named
from pipegrade.checks.probing.tables import (
    ProbeTable,
    edge_case_rows,
    probe_table,
    typical,
    varied_rows,
)
from pipegrade.results import Histogram
from pipegrade.runner.replies import CodeError, bad_reply
from pipegrade.runner.work import CodePlace

UNSEEN_HINT = "Tell the encoder what to do with a category that it doesn't know: `handle_unknown`."


@dataclass(frozen=True, eq=False)
class Curve:
    """How the output follows one input column while the others stay put."""

    output: int
    """The output column that follows it most closely."""
    inputs: np.ndarray
    outputs: np.ndarray


def split_for(answer: Answer) -> Split:
    """Return the student's split, or its rows as in the file if a step has overwritten them."""
    return _observed(answer)[0]


def observe_table(answer: Answer) -> tuple[ProbeTable, Observation]:
    """Run the answer on the probe table. Fails if it is missing, crashes or leaves text."""
    return _observed(answer)[1:]


def features(answer: Answer) -> tuple[ProbeTable, np.ndarray]:
    table, seen = observe_table(answer)
    if seen.features is None:
        answer.work.request_review(
            f"What {answer.label} does to its rows can't be seen from outside."
        )
        raise answer.failure(
            "opaque",
            f"What {answer.label} gives its model can't be seen",
            "It predicts without a step that transforms the rows, so there is no table to check.",
            "Build it as a pipeline: the preprocessing first, and the model last.",
        )
    return table, seen.features


def width_of(answer: Answer) -> int:
    """Count the columns that come out, of which `features` may have added some up."""
    sums = observe_table(answer)[1].sums
    return features(answer)[1].shape[1] if sums is None else int(sums.sum())


def doubt_sums(answer: Answer, outputs: np.ndarray | int | slice = slice(None)) -> None:
    """Leave the verdict to a person if it rests on one of the features that are sums of columns."""
    sums = observe_table(answer)[1].sums
    if sums is not None and np.any(sums[outputs] > 1):
        answer.work.cannot_judge(
            f"{answer.label} could not be tested column by column. Its {width_of(answer)} columns "
            "are too many, so the tests saw sums of them."
        )


def moved_by(answer: Answer, column: str) -> np.ndarray:
    """Return the output columns that change when `column` does."""
    table, output = features(answer)
    block = output[table.varied.get(column, slice(0))]
    return np.flatnonzero(differs(block, block[:1]).any(axis=0))


def curve(answer: Answer, column: str) -> Curve | None:
    """Return how the output follows a numeric column, or None if it doesn't depend on it."""
    return answer.once(("curve", column), lambda: _find_curve(answer, column))


def _find_curve(answer: Answer, column: str) -> Curve | None:
    table, output = features(answer)
    moved = moved_by(answer, column)
    if not len(moved) or not is_number(table.rows[column]):
        return None
    inputs = table.rows[column].iloc[table.varied[column]].to_numpy(float)
    block = output[table.varied[column]]
    best = int(moved[closest_column(inputs, block[:, moved])])
    doubt_sums(answer, best)
    return Curve(best, inputs, block[:, best])


def required_curve(answer: Answer, column: str) -> Curve:
    if (found := curve(answer, column)) is None:
        raise left_out(answer, column)
    return found


def left_out(answer: Answer, column: str) -> Failure:
    """Make the finding for a column on which the output doesn't depend."""
    title, why = f"{column} is left out", "so the model can't learn from it"
    given = list(map(str, split_for(answer).train.rows))
    if column not in given:
        rows = answer.data.split[0]
        message = f"`{rows}` has no column {column}, {why}."
        hint = "Keep the split as it was given, and let a step of the pipeline change the columns."
        if dummies := [name for name in given if name.startswith(f"{column}_")]:
            message = f"`{rows}` has `{dummies[0]}` in place of {column}."
            hint = (
                "That comes from `get_dummies` before the split. Split the raw columns, and let "
                "an encoder in the pipeline learn the categories."
            )
        return answer.failure("columns", title, message, hint, place=NOWHERE)
    steps = answer.steps_for(column)
    step = next(filter(_loses_column, reversed(steps.all)), None)
    message = f"Nothing that comes out of {named(step, answer.label)} depends on {column}, {why}."
    hint = f"Keep {column} in what this step returns."
    if step is None or step.layout == "groups":
        message = f"{column} is in none of the groups of columns, {why}."
        hint = f"List {column} in the group that suits it."
        if steps.chooses_by_position:
            hint = f"{hint} {POSITIONS}"
    place = steps.place_of_step(step) if step else NOWHERE
    return answer.failure("columns", title, message, hint, place=place)


def _loses_column(step: Step) -> bool:
    if step.is_model or not step.given or not step.result:
        return False
    return step.given.moving.size > 0 and step.result.moving.size == 0


def filler_of(answer: Answer, column: str) -> tuple[Steps, Step | None]:
    """Follow a row with a gap in the column, and find the step after which the gap is gone."""
    rows = varied_rows(answer.split, answer.data, column).reset_index(drop=True)
    rows = rows.assign(**{column: rows[column].mask(rows.index == len(rows) // 2)})
    steps = answer.follow(rows, column=column)
    return steps, steps.first(fills)


def encoder_of(answer: Answer, column: str) -> tuple[str, CodePlace]:
    """Name and place the step that turns a column of categories into numbers."""
    steps = answer.steps_for(column)
    step = steps.last(encodes) or steps.first(changes)
    return named(step, answer.label), steps.place_of_choice(step)


def typical_rows(answer: Answer, /, **varied: np.ndarray) -> pd.DataFrame:
    """Return copies of a typical row that differ only in the given columns."""
    table = observe_table(answer)[0]
    train = table.rows.iloc[table.train]
    rows = train.iloc[np.zeros(len(next(iter(varied.values()))), int)].reset_index(drop=True)
    for name in table.varied:
        rows.loc[:, name] = typical(train[name])
    return rows.assign(**varied)


def features_of(answer: Answer, rows: pd.DataFrame) -> np.ndarray:
    """Return the output for rows like the training rows, which any answer must accept."""
    features(answer)
    seen = answer.observe(rows)
    if seen.features is None:
        error = seen.error or bad_reply("it is not a table of numbers").error
        raise answer.crashed(error, "on rows like the training rows", rows)
    return seen.features


def source_of(answer: Answer, output: int) -> str | None:
    """Return the input column that an output column comes from."""
    return next((name for name in answer.data.features if output in moved_by(answer, name)), None)


def observe_edge_cases(answer: Answer) -> tuple[pd.DataFrame, Observation]:
    """Run the answer on real rows, on a gap in each column in turn, and on unseen categories."""

    def compute() -> tuple[pd.DataFrame, Observation]:
        split = split_for(answer)
        rows = edge_case_rows(split, answer.data)
        return rows, answer.observe(rows, predicted=len(rows))

    return answer.once("edge cases", compute)


def is_finite_table(seen: Observation) -> bool:
    finite = seen.features is None or bool(np.isfinite(seen.features).all())
    return finite and not seen.error and seen.text is None


def histogram(
    title: str, values: np.ndarray, mark: float | None = None, label: str = ""
) -> Histogram | None:
    values = values[np.abs(values) < 1e100]
    if not len(values):
        return None
    counts, edges = np.histogram(values, np.linspace(values.min(), values.max() + 1e-6, 25))
    return Histogram(
        title=title, edges=edges.tolist(), counts=counts.tolist(), mark=mark, mark_label=label
    )


def _observed(answer: Answer) -> tuple[Split, ProbeTable, Observation]:
    def observe(split: Split) -> tuple[Split, ProbeTable, Observation]:
        table = probe_table(split, answer.data)
        return split, table, answer.observe(table.rows, predicted=table.test.stop, watched=True)

    def compute() -> tuple[Split, ProbeTable, Observation]:
        answer.require("transformer", "model")
        split, table, seen = observe(answer.split)
        train, test = split.train.positions, split.test.positions
        if seen.changes_input and train is not None and test is not None:
            again = observe(
                Split(raw_part(answer.data, train), raw_part(answer.data, test), split.source)
            )
            if is_finite_table(again[2]):
                split, table, seen = again
        if seen.error and seen.features is None:
            _blame_new_category(answer, split, seen.error)
        _require_numbers(answer, table.rows, seen)
        return split, table, seen

    return answer.once("table", compute)


def _blame_new_category(answer: Answer, split: Split, error: CodeError) -> None:
    train, test = split.train.rows, split.test.rows
    for name in (name for name in answer.data.features if name in train):
        new = test[~test[name].isin(train[name]) & test[name].notna()][:1]
        if is_continuous(train[name]) or not len(new):
            continue
        known = answer.observe(new.assign(**{name: typical(train[name])}))
        if not known.error and answer.observe(new).error:
            raise unseen_category(answer, name, new, error)


def unseen_category(
    answer: Answer, column: str, rows: pd.DataFrame, error: CodeError | None
) -> Failure:
    """Make the finding for rows whose category is new, and which give no ordinary output."""
    steps = answer.follow(rows, column=column)
    failed = steps.failed
    if failed and not failed.is_model:
        name, place, outcome = f"`{failed.name}`", steps.place_of_step(failed), "raises an error"
    else:
        steps = answer.steps_for(column)
        encoder = steps.last(encodes) or steps.first(changes)
        name, place = named(encoder, answer.label), steps.place_of_step(encoder)
        outcome = "gives no ordinary row of numbers"
    return answer.failure(
        "unseen-category",
        f"A new category of {column} is not handled",
        f"{name} {outcome} for a category that was not in the training rows. A rare category can "
        "be missing from those and turn up later.",
        UNSEEN_HINT,
        error=error,
        place=place,
    )


def _require_numbers(answer: Answer, rows: pd.DataFrame, seen: Observation) -> None:
    if seen.text is not None:
        unplaced = common_mistakes.text_left(_column_with(seen.text, rows), seen.text, NOWHERE)
        raise answer.failure_for(common_mistakes.source_of_text(answer.follow(rows)) or unplaced)
    # A model that refuses NaN is no crash to explain: the check for NaN says where it came from.
    has_gaps = seen.features is not None and not np.isfinite(seen.features).all()
    if seen.error and not has_gaps:
        raise answer.crashed(seen.error, "on rows like the training rows", rows)


def _column_with(text: str, rows: pd.DataFrame) -> str:
    for name in rows.columns:
        if (rows[name] == text).any():
            return name
    return "the output"
