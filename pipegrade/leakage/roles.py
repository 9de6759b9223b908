"""Telling test rows from validation rows and from a loop's folds, by which a choice is sound."""

import itertools

import numpy as np

from pipegrade.leakage.held_out import Evaluation
from pipegrade.leakage.record import Event, Record, as_set

_MOST_TESTED_ROUNDS = 5


def mark_validation_rows(record: Record, found: list[Evaluation], folded: list[Event]) -> None:
    """`folded` are the cross-validations, which may test a choice too."""
    tests = found + [Evaluation(record.ids(event), [event]) for event in folded]
    for own in found:
        own.may_choose = any(_is_tested_by(record, own, other) for other in tests)


def _is_tested_by(record: Record, own: Evaluation, other: Evaluation) -> bool:
    """Say whether a model of the same table later predicts rows that no choice has rested on."""
    is_later = record.position(other.events[-1]) > record.position(own.events[0])
    is_next_round = other.paths <= own.paths
    if not is_later or is_next_round or np.isin(other.held_out, own.held_out).any():
        return False
    training, others = (record.ids(each.training(record)) for each in (own, other))
    if np.isin(other.held_out, training).any():
        return bool(np.isin(own.held_out, others).all())  # they are folds of each other
    is_of_same_table = record.source_of(training) is record.source_of(others)
    return is_of_same_table or bool(np.isin(training, others).any())


def some_of_each_loop(record: Record, evaluations: list[Evaluation]) -> list[Evaluation]:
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
    held_out = [each.held_out for each in rounds]
    for each in rounds:
        each.rounds, each.is_one_round = held_out, is_one_round
