"""In code that no lab describes: which rows were held out from which models."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from pipegrade.leakage.dependencies import statements_of
from pipegrade.leakage.record import Event, Record, as_set, each_once

_MOST_TESTED_ROUNDS = 5


@dataclass
class Evaluation:
    """Some held-out rows, with the uses that they must not influence."""

    held_out: np.ndarray
    events: list[Event] = field(default_factory=list)
    by_folds: bool = False
    """The events are cross-validations, in which each row is held out from the others."""
    scored: bool = True
    """False for rows whose labels the code doesn't have, such as a competition's."""
    rounds: list[np.ndarray] = field(default_factory=list)
    """If a loop scores in the same way on other rows, as in folds: the rows of each round."""
    is_one_round: bool = False
    """That loop scores no other rows between the first and the last of these events."""
    may_choose: bool = False
    """These are validation rows: other rows are predicted after them."""

    @property
    def repeated(self) -> bool:
        return bool(self.rounds)

    @property
    def is_final(self) -> bool:
        """Say whether these are test rows, by whose score nothing may be chosen."""
        return not (self.may_choose or self.repeated)

    @property
    def paths(self) -> set[str]:
        return {event.path for event in self.events}

    def training(self, record: Record) -> Event:
        """Give the fit of its first model, or the first of its events if that has none."""
        return record.fit_of(self.events[0]) or self.events[0]


def find_evaluations(record: Record, since: int = 0) -> list[Evaluation]:
    """Give one for each set of held-out rows that is used from the cell `since` on."""
    found = _by_any_predictions(record)
    folded = cross_validations(record, found)
    if not folded and not _has_scores(found):
        found += _by_splits(record) or _without_fits(record)
    _mark_validation_rows(record, found)
    kept = []
    for evaluation in _some_of_each_loop(record, found) + _by_folds(record, folded, found):
        evaluation.events = [event for event in evaluation.events if event.cell >= since]
        if evaluation.events:
            kept.append(evaluation)
    return sorted(kept, key=lambda each: not each.scored)


def events_of(evaluations: list[Evaluation]) -> list[Event]:
    return [event for evaluation in evaluations for event in evaluation.events]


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
    predictions = [event for event in record.of("predict") if event.ids]
    if any(fit and fit.has_labels for fit in map(record.fit_of, predictions)):
        return []
    tables = [table for table in record.of("table") if table.ids]
    candidates = [split.sides[1] for split, _, _ in record.splits()[:1]]
    candidates += [table.ids for table in reversed(tables) if table.scored]
    for name in dict.fromkeys(candidates):
        held_out = each_once(record.array(name))
        if uses := _tables_of_both_sides(record, tables, as_set(held_out)):
            return [Evaluation(held_out, uses)]
    return []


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


def _mark_validation_rows(record: Record, evaluations: list[Evaluation]) -> None:
    for own in evaluations:
        own.may_choose = any(_is_tested_by(record, own, other) for other in evaluations)


def _is_tested_by(record: Record, own: Evaluation, other: Evaluation) -> bool:
    """Say whether a model of the same table later predicts rows that no choice can have seen."""
    if record.position(other.events[-1]) < record.position(own.events[0]):
        return False
    if other.paths <= own.paths:  # it is the loop's next round
        return False
    training, others = (record.ids(each.training(record)) for each in (own, other))
    if record.source_of(training) is not record.source_of(others):
        return False
    return not np.isin(other.held_out, np.append(own.held_out, training)).any()


def _some_of_each_loop(record: Record, evaluations: list[Evaluation]) -> list[Evaluation]:
    loops: list[list[Evaluation]] = []
    for evaluation in evaluations:
        for rounds in loops:
            if evaluation.paths <= rounds[0].paths:
                rounds.append(evaluation)
                break
        else:
            loops.append([evaluation])
    return [each for rounds in loops for each in _that_stand_for_all(record, rounds)]


def _that_stand_for_all(record: Record, rounds: list[Evaluation]) -> list[Evaluation]:
    first, last = rounds[0], rounds[-1]
    if first is last:
        return rounds
    # A loop over the share of test rows is no cross-validation.
    are_alike = abs(len(first.held_out) - len(last.held_out)) <= 1
    if are_alike or not as_set(first.held_out) < as_set(last.held_out):
        _mark_rounds(record, rounds)
    is_of_same_table = record.source_of(first.held_out) is record.source_of(last.held_out)
    if is_of_same_table and not np.isin(first.held_out, last.held_out).any():
        return [rounds[1]]  # the second fold also shows what is left over from the first
    varied = [first]
    for before, each in itertools.pairwise(rounds):
        if each is last or not _have_same_rows(record, before, each):
            varied.append(each)
    some = np.linspace(0, len(varied) - 1, _MOST_TESTED_ROUNDS).astype(int)
    return [varied[number] for number in np.unique(some)]


def _have_same_rows(record: Record, *rounds: Evaluation) -> bool:
    """A loop may go through several tables, or through several ways to prepare one."""
    versions = []
    for fit in (each.training(record) for each in rounds):
        versions.append(set(zip(record.ids(fit), record.array(fit.rows), strict=False)))
    return not versions[0].isdisjoint(versions[1])


def _mark_rounds(record: Record, rounds: list[Evaluation]) -> None:
    first, second = rounds[:2]
    is_one_round = record.position(first.events[-1]) < record.position(second.events[0])
    for each in rounds:
        each.rounds, each.is_one_round = [other.held_out for other in rounds], is_one_round
