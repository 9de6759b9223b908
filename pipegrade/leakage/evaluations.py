"""In code that no lab describes: which rows were held out from which models."""

from collections.abc import Iterable

import numpy as np

from pipegrade.leakage import roles
from pipegrade.leakage.dependencies import statements_of
from pipegrade.leakage.held_out import Evaluation
from pipegrade.leakage.record import Event, Record, as_set, each_once


def find_evaluations(record: Record, since: int = 0) -> list[Evaluation]:
    """Give one for each set of held-out rows that is used from the cell `since` on."""
    found = _by_any_predictions(record)
    folded = cross_validations(record, found)
    if not folded and not _has_scores(found):
        found += _by_splits(record) or _without_fits(record)
    roles.mark_validation_rows(record, found, folded)
    kept = []
    for evaluation in roles.some_of_each_loop(record, found) + _by_folds(record, folded, found):
        evaluation.events = [event for event in evaluation.events if event.cell >= since]
        if evaluation.events:
            kept.append(evaluation)
    return sorted(kept, key=lambda each: not each.scored)


def _has_scores(evaluations: Iterable[Evaluation]) -> bool:
    return any(each.scored for each in evaluations)


def _by_folds(record: Record, folded: list[Event], others: list[Evaluation]) -> list[Evaluation]:
    """All cross-validations that give a final score share one evaluation."""
    final = [event for event in folded if not _only_validates(record, event, others)]
    if not final:
        return []
    rows = each_once(np.concatenate(list(map(record.ids, final))))
    has_test_rows = any(not other.repeated for other in others)
    may_choose = has_test_rows or not _may_score_a_winner(record, final)
    return [Evaluation(rows, final, by_folds=True, may_choose=may_choose)]


def _may_score_a_winner(record: Record, folded: list[Event]) -> bool:
    """Folds may choose among models, but then can't also say how good the winner is."""
    scored = [event for event in folded if event.scored]
    if not scored:
        return False
    needed = {each.key for each in statements_of(record, scored[-1:])}
    scores = record.of("score") + _searches(record)
    return any(each.statement in needed and each.path != scored[-1].path for each in scores)


def _searches(record: Record) -> list[Event]:
    return [fit for fit in record.of("fit") if fit.search]


def _by_any_predictions(record: Record) -> list[Evaluation]:
    """The surest evidence comes first: predictions for rows of which none was trained on."""
    predictions = record.of("predict", "comparison")
    for may_overlap in (False, True):
        found = _by_predictions(record, predictions, may_overlap)
        if found:
            return found
    return _by_predictions(record, record.of("validation"), may_overlap=False)


def cross_validations(record: Record, others: list[Evaluation]) -> list[Event]:
    """A search may look at what it likes, if a model with its training rows is scored on others."""
    tested = set()
    for evaluation in others:
        for fit in map(record.fit_of, evaluation.events):
            if fit and evaluation.scored:
                tested.add(record.row_set(fit))
    searches = [fit for fit in _searches(record) if record.row_set(fit) not in tested]
    return [event for event in record.of("cross-validation") + searches if event.ids]


def _only_validates(record: Record, folds: Event, others: list[Evaluation]) -> bool:
    """Say whether a model with the rows of this cross-validation is scored on others afterwards."""
    for evaluation in others:
        for event in evaluation.events:
            fit = record.fit_of(event)
            is_test = evaluation.scored and record.position(event) > record.position(folds)
            if is_test and fit and record.row_set(fit) == record.row_set(folds):
                return True
    return False


def last_cell_with_a_use(record: Record) -> int:
    uses = record.of("predict", "cross-validation", "table") + _searches(record)
    return max((event.cell for event in uses), default=0)


def _by_predictions(record: Record, events: list[Event], may_overlap: bool) -> list[Evaluation]:
    """With `may_overlap`, a prediction for all rows counts for those that weren't trained on."""
    found: dict[frozenset[int], Evaluation] = {}
    trained_on: dict[str, np.ndarray] = {}
    for event in events:
        fit, is_scored = record.fit_of(event), event.scored or event.has_labels
        if fit is None or not fit.ids or not (is_scored or fit.has_labels):
            continue
        if fit.ids not in trained_on:
            trained_on[fit.ids] = record.with_partners(record.ids(fit), lookups=True)
        rows = each_once(record.ids(event))
        held_out = rows[~np.isin(rows, trained_on[fit.ids])]
        if len(held_out) and (may_overlap or len(held_out) == len(rows)):
            evaluation = found.setdefault(as_set(held_out), Evaluation(held_out, scored=False))
            evaluation.events.append(event)
            evaluation.scored |= is_scored
    return _that_count(record, found)


def _that_count(record: Record, found: dict[frozenset[int], Evaluation]) -> list[Evaluation]:
    has_scores = _has_scores(found.values()) or bool(record.of("cross-validation"))
    test_sides = [as_set(test) for _, _, test in record.splits()]
    kept = []
    for rows, own in found.items():
        if _is_a_look_at_some(rows, found):
            continue
        training = record.ids(own.training(record))
        is_of_same_table = record.source_of(own.held_out) is record.source_of(training)
        # A model that fills gaps also predicts rows of its own table that it wasn't fitted on.
        may_fill_gaps = is_of_same_table and has_scores and rows not in test_sides
        if own.scored or not may_fill_gaps:
            own.scored |= is_of_same_table
            kept.append(own)
    return kept


def _is_a_look_at_some(rows: frozenset[int], found: dict[frozenset[int], Evaluation]) -> bool:
    """Such as `predict(X_test[:5])`. It counts if it scores a model that the whole does not."""
    part = found[rows]
    models = {event.fit for event in part.events}
    for others, whole in found.items():
        scores_them_too = whole.scored and models <= {event.fit for event in whole.events}
        if rows < others and (scores_them_too or not part.scored):
            return True
    return False


def _by_splits(record: Record) -> list[Evaluation]:
    """A model that is only saved still has the test rows of its split."""
    found = []
    for _, training, test in record.splits():
        fits = [fit for fit in record.of("fit") if record.row_set(fit) == as_set(training)]
        held_out = each_once(test[~np.isin(test, training)])
        if fits and len(held_out):
            found.append(Evaluation(held_out, fits))
    return found


def _without_fits(record: Record) -> list[Evaluation]:
    """For a model without `fit`, the uses are the tables of either side that code computes with."""
    if _has_a_fitted_model(record):
        return []
    tables = [table for table in record.of("table") if table.ids]
    candidates = [split.sides[1] for split, _, _ in record.splits()[:1]]
    candidates += [table.ids for table in reversed(tables) if table.scored]
    for name in dict.fromkeys(candidates):
        held_out = each_once(record.array(name))
        if uses := _tables_of_both_sides(record, tables, as_set(held_out)):
            return [Evaluation(held_out, uses)]
    return []


def _has_a_fitted_model(record: Record) -> bool:
    """Say whether a model that has learned labels predicts rows of a table."""
    for prediction in record.of("predict"):
        fit = record.fit_of(prediction)
        if prediction.ids and fit and fit.has_labels:
            return True
    return False


def _tables_of_both_sides(record: Record, tables: list[Event], rows: frozenset[int]) -> list[Event]:
    """Give none unless some tables have just these rows, and others have as many other rows."""
    training, test = [], []
    for table in tables:
        own = record.row_set(table)
        if own.isdisjoint(rows) and len(own) >= len(rows):
            training.append(table)
        # A score by hand may well take the mean of the test labels, which is one column.
        elif own == rows and (table.is_wide or table.scored):
            test.append(table)
    if rows and training and test:
        return training + test
    return []
