"""Why a run in which no leak was seen doesn't show that there is none."""

import textwrap

from pipegrade.leakage.record import Event, Record, Statement
from pipegrade.runner.replies import CodeError

_NO_TABLE = ("FileNotFoundError", "URLError", "ConnectionError")
_OF_ANOTHER_TABLE = {"KeyError", "TypeError", "ValueError"}
_SAME_EVERYWHERE = {"Stopped", "OSError", "EOFError", "AbsentLibraryError"}


def unfinished_table(needed: list[Statement]) -> str:
    """A statement that failed only here was passed over, and any leak in it went with it."""
    for statement in needed:
        if statement.unfinished:
            return f"{_failure(statement.unfinished)} It would have changed a table that is used."
    return ""


def filter_in_a_split(twin: Record) -> str:
    """A twin keeps each split as it was, and with it any filter that is part of the split."""
    if masks := twin.of("moved training side"):
        return (
            f"`{masks[0].place.excerpt}` picks the training rows by a limit that moves with "
            "the held-out rows. That is sound if it only splits, and a leak if it also filters."
        )
    uses = twin.of("fit", "predict", "cross-validation", "table")
    for mask in twin.of("moved test side"):
        if uses and all(twin.row_set(mask).isdisjoint(twin.row_set(use)) for use in uses):
            return (
                f"`{mask.place.excerpt}` drops rows from the test rows, by a limit that moves with "
                "them. A score without the hard rows is too good."
            )
    return ""


def excuse_authors_failures(
    record: Record, errors: list[CodeError], authors_errors: dict[int, str]
) -> None:
    """A cell that fails here as it did for its author has not trained a model for them either.

    Nor has one that they never ran, and that uses a name which nothing defines.
    """
    first_errors = {error.cell: error for error in reversed(errors)}
    for cell, error in first_errors.items():
        if error.environment_error or error.type != authors_errors.get(cell or 0, "NameError"):
            continue
        for statement in record.statements:
            if statement.cell == cell:
                statement.lost_fit = None
        for fit in record.of("fit"):
            if fit.cell == cell:
                fit.failed = False


def why_incomplete(
    record: Record,
    errors: list[CodeError],
    needed: list[Statement],
    since: int,
    stand_in: str | None,
) -> tuple[str, bool]:
    """Give an audit's reason, if any, and whether other versions of the libraries may do better.

    `needed` are the statements that the uses depend on. There are none if no use was found.
    """
    for statement in needed:
        if statement.chained:
            return _ignored_chain(statement), True
    if cause := _costly_error(record, errors, needed, since):
        return _failure(cause, stand_in), _versions_may_help(cause, errors)
    if reason := _untraced_use(record, since):
        return reason, False
    if needed:
        return _only_easy_rows(record, since), False
    if record.of("source"):
        return "No model is scored on rows that were held out from it.", False
    return "It reads no table whose rows can be followed.", False


def _ignored_chain(statement: Statement) -> str:
    where = in_words(statement.cell, statement.position // 1000)
    chain = "through a chain, such as `df[column].fillna(0, inplace=True)`"
    return f"{where} changes a table {chain}. This pandas ignores that."


def _versions_may_help(cause: CodeError, errors: list[CodeError]) -> bool:
    if cause.type in _NO_TABLE:
        return False
    return any(_SAME_EVERYWHERE.isdisjoint([error.type, *error.bases]) for error in errors)


def _untraced_use(record: Record, since: int) -> str:
    for event in _scored_uses(record):
        if event.cell < since:
            continue
        if event.reason:
            return event.reason
        if event.lost:
            where = in_words(event.place.cell, event.place.line)
            return f"{where} gives a model rows that can't be traced to a table that was read."
    return ""


def _only_easy_rows(record: Record, since: int) -> str:
    """To look at some rows is sound, as long as the model is also scored on all of them."""
    scores = [event for event in record.of("predict", "comparison") if event.scored]
    for fit in dict.fromkeys(score.fit for score in scores if score.cell >= since):
        places = [score.kept_by_predictions for score in scores if score.fit == fit]
        if places[0] and all(places):
            where = in_words(places[0].cell, places[0].line)
            return (
                f"{where} picks test rows by the model's predictions, and only those are scored. "
                "A score without the hard rows is too good."
            )
    return ""


def _costly_error(
    record: Record, errors: list[CodeError], needed: list[Statement], since: int
) -> CodeError | None:
    """Give the first error that has cost a table, a change to one that is used, or a model."""
    if not record.of("source"):
        for error in errors:
            if error.type in _NO_TABLE:
                return error
    for statement in needed:
        if statement.unfinished:
            return statement.unfinished
    for statement in record.statements:
        if statement.lost_fit and statement.cell >= since:
            return statement.lost_fit
    failed_fits = [fit for fit in record.of("fit") if fit.failed and fit.cell >= since]
    if failed_fits or not needed:
        return next(iter(errors), None)
    return None


def _scored_uses(record: Record) -> list[Event]:
    compared = {event.fit for event in record.of("comparison")}
    traced = {event.fit for event in record.of("predict", "comparison") if event.ids}
    uses = record.of("cross-validation")
    for event in record.of("predict"):
        if event.scored or event.fit in compared:
            uses += filter(None, [record.fit_of(event)])
            if event.fit not in traced:
                uses.append(event)
    return uses


def _failure(error: CodeError, stand_in: str | None = None) -> str:
    summary = textwrap.shorten(error.summary, 400, placeholder=" [...]").rstrip(".")
    advice = " Give the table with --data." if error.type in _NO_TABLE else ""
    if stand_in and _OF_ANOTHER_TABLE.intersection([error.type, *error.bases]):
        advice = (
            f" If {stand_in} from --data stands in for its table, see that it is saved as the code "
            "expects, with the same separator, header and columns."
        )
    return f"{in_words(error.cell, error.line)} fails here: {summary}.{advice}"


def in_words(cell: int | None, line: int | None) -> str:
    return f"Cell {cell}, line {line}" if line else f"Cell {cell}"
