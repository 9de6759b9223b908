"""Which of a run's top-level statements some uses or variables depend on."""

from collections.abc import Iterable

from pipegrade.leakage.record import Event, Record, Statement
from pipegrade.runner.worker.names import Piece, slice_for

_SLOW = 0.05
"""In seconds. A quicker statement is run again anyway, in case it has an effect that isn't seen."""
_FILES = "<files>"
"""The files count as one variable, which every statement may read."""


def needed_statements(
    record: Record, keys: Iterable[str] = (), names: Iterable[str] = ()
) -> list[Statement]:
    """Give the statements with these keys, and all that they and these variables are made from."""
    keys, wanted = set(keys), set(names)
    if wanted:
        wanted.add(_FILES)
    pieces = []
    for statement in record.statements:
        reads, writes = statement.reads | {_FILES}, set(statement.writes)
        if statement.effect:
            writes.add(_FILES)
        is_asked_for = statement.key in keys
        pieces.append(Piece(statement, reads, writes, statement.binds, is_asked_for))
    return [piece.code for piece in slice_for(wanted, pieces)]


def statements_of(record: Record, events: Iterable[Event]) -> list[Statement]:
    return needed_statements(record, [event.statement for event in events])


def statements_behind(record: Record, names: list[str]) -> list[Statement]:
    """A function in a pytest test is one statement, which shows no names. Then all are needed."""
    return needed_statements(record, names=names) or record.statements


def needless_statements(record: Record, keys: Iterable[str]) -> tuple[tuple[int, int], ...]:
    """Give the cell and the position of each statement that a rerun may leave out."""
    needed = {statement.key for statement in needed_statements(record, keys)}
    found, unmade = [], set[str]()
    for statement in record.statements:
        # What comes after the last needed statement is left out, as is what would only fail.
        is_costly = statement.seconds > _SLOW or statement.reads & unmade or not needed
        if statement.key not in needed and is_costly and not (needed and statement.imports):
            found.append((statement.cell, statement.position))
            unmade |= statement.writes
        else:
            unmade -= statement.binds
        needed.discard(statement.key)
    return tuple(found)
