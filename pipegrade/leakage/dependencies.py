"""Which of a run's top-level statements some uses or variables depend on."""

from collections.abc import Iterable

from pipegrade.leakage.record import Record, Statement

_SLOW = 0.05
"""In seconds. A quicker statement is run again anyway, in case it has an effect that isn't seen."""


def needed_statements(
    record: Record, keys: Iterable[str] = (), names: Iterable[str] = ()
) -> list[Statement]:
    """Give the statements with these keys, and all that they and these variables are made from."""
    keys, wanted, needed = set(keys), set(names), list[Statement]()
    for statement in reversed(record.statements):
        is_on_the_way = bool(needed or wanted) and statement.effect
        if statement.key in keys or statement.writes & wanted or is_on_the_way:
            needed.append(statement)
            wanted = (wanted - statement.binds) | statement.reads
    return needed[::-1]


def needless_statements(record: Record, keys: Iterable[str]) -> tuple[tuple[int, int], ...]:
    """Give the cell and the position of each statement that a rerun may leave out."""
    needed = {statement.key for statement in needed_statements(record, keys)}
    found, is_after_the_last = [], True
    for statement in reversed(record.statements):
        is_after_the_last &= statement.key not in needed
        if is_after_the_last or (statement.key not in needed and statement.seconds > _SLOW):
            found.append((statement.cell, statement.position))
    return tuple(found)
