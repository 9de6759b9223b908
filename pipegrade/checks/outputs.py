"""A table that the student made must be what their transformer makes of the rows."""

import numpy as np
import pandas as pd

from pipegrade.checks.leakage import uses
from pipegrade.checks.leakage.uses import AnswerUses
from pipegrade.checks.probing import outside, probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.rows import Part
from pipegrade.leakage.engine import Incomparable
from pipegrade.leakage.locate import Difference
from pipegrade.leakage.verdicts import Leak, Leaks, Verdict

_TOLERANCE = 1e-4  # a table may have been stored in single precision


def is_training_output(table: Answer, transformer: Answer) -> None:
    """`table` holds the training rows as `transformer` prepares them.

    It may be an array, a DataFrame or a sparse matrix, in single precision too. A table that
    differs, and that changes when the notebook runs with other test rows, is a leak.

    Codes: `mismatch`, `leakage`.

    Example:
        checks.is_training_output(*task.answers(env, "X_train_ready", "preprocess"))
    """
    _is_output(table, transformer, training=True)


def is_test_output(table: Answer, transformer: Answer) -> None:
    """`table` holds the test rows as `transformer` prepares them, without fitting again.

    A table that comes from a second fit on the test rows, or in which one test row depends on
    others, is a leak. The test rows must also hold their columns as the training rows do.

    Codes: `mismatch`, `leakage`, `unlike-rows`.

    Example:
        checks.is_test_output(*task.answers(env, "X_test_ready", "preprocess"))
    """
    _is_output(table, transformer, training=False)
    if probes.observe_table(transformer)[1].changes_input:
        return  # a step of its own has changed the tables
    for column in outside.unlike_columns(probes.split_for(transformer), table.data):
        if len(probes.moved_by(transformer, column)):
            raise table.failure_for(outside.changed_on_one_side(table.work, table.data, column))


def _is_output(table: Answer, transformer: Answer, training: bool) -> None:
    usual, output = probes.features(transformer)
    table.require()
    given, split = _numbers(table), probes.split_for(transformer)
    if training:
        expected, part, source = output[usual.train], split.train, table.data.split[0]
    else:
        expected, part, source = output[usual.test], split.test, table.data.split[1]
    if _same(given, expected):
        return
    refitted = transformer.seen("fit_transform", None, rows=part.rows, labels=part.labels).features
    fitted_again = _same(given, refitted)
    if training and fitted_again:  # some encoders cross-fit their own training rows
        return
    if given is not None and _same_but_for_chance(given, transformer, part):
        return
    if fitted_again or _in_step(given, expected):
        verdict = _dependence_on_test_rows(table, len(part.rows), training)
        if fitted_again and not isinstance(verdict, Leaks):
            verdict = Leaks([Leak("second-fit", table.work.place_of(table.name))])
        if isinstance(verdict, Leaks):  # Or else it is a mismatch, whatever else it may be.
            uses.report(table, verdict)
    raise table.failure(
        "mismatch",
        f"{table.label} is not what {transformer.label} makes of `{source}`",
        f"{_difference(given, expected, transformer)} New rows would then be prepared in another "
        "way than these.",
        f"Make it from `{source}` with {transformer.label}, fitted once, on the training rows.",
    )


def _dependence_on_test_rows(table: Answer, count: int, training: bool) -> Verdict:
    """Compare the table's rows, of which it should have `count`, with those in a twin run."""

    def compare(first: Answer, second: Answer, twin: AnswerUses) -> list[Difference]:
        old, new = _numbers(first), _numbers(second)
        if old is None or new is None or min(len(old), len(new)) < count:
            raise Incomparable("it has other rows")
        rows = np.arange(count) if training else twin.alike
        if _same(old[rows], new[rows]):
            return []
        return [twin.in_variable(table)]

    return uses.dependence_on_test_rows(table, compare)


def _numbers(table: Answer) -> np.ndarray | None:
    return table.seen("numbers", None).features


def _same(first: np.ndarray | None, second: np.ndarray | None) -> bool:
    if first is None or second is None or first.shape != second.shape:
        return False
    return bool(np.allclose(first, second, _TOLERANCE, _TOLERANCE, equal_nan=True))


def _in_step(given: np.ndarray | None, expected: np.ndarray) -> bool:
    """The right rows in the right order, or a twin would compare one row with another."""
    if given is None or given.shape != expected.shape:
        return False
    return bool((pd.DataFrame(given).corrwith(pd.DataFrame(expected)) > 0.99).any())


def _same_but_for_chance(given: np.ndarray, transformer: Answer, part: Part) -> bool:
    """An imputer may draw at random, or break ties by a row's place in the batch."""
    if _same(given, transformer.observe(part.rows).features):
        return True
    twice = transformer.observe(pd.concat([part.rows, part.rows])).features
    if twice is None or twice.shape != (2 * len(given), given.shape[1]):
        return False
    first, second = np.split(twice, 2)
    complete = part.rows.notna().all(axis=1).to_numpy()
    return not _same(first, second) and _same(given[complete], first[complete])


def _difference(given: np.ndarray | None, expected: np.ndarray, transformer: Answer) -> str:
    if given is None:
        return "It is not a table of numbers."
    if given.shape != expected.shape:
        return f"It has the shape {given.shape}, where {transformer.label} gives {expected.shape}."
    row, column = np.argwhere(probes.differs(given, expected, _TOLERANCE))[0]
    name = probes.source_of(transformer, column) or f"column {column}"
    return (
        f"In row {row} it has {given[row, column]:.4g} for {name}, where {transformer.label} gives "
        f"{expected[row, column]:.4g}."
    )
