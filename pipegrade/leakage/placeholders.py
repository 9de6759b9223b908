"""Whether placeholders for absent libraries may have hidden a leak from the twins."""

import numpy as np

from pipegrade.leakage.dependencies import statements_of
from pipegrade.leakage.held_out import Evaluation, events_of
from pipegrade.leakage.record import Event, Record, record_of
from pipegrade.runner.work import PipedWork, Work
from pipegrade.runner.worker.absent_libraries import why_needed
from pipegrade.runner.worker.recorder.orders import Orders, known


def why_unproven(work: PipedWork, orders: Orders, evaluations: list[Evaluation]) -> str:
    """Give the reason why work in which no twin has shown a leak isn't clean, if there is one.

    `orders` are those for a rerun without altered rows.
    """
    record = record_of(work)
    suspects = record.of("absent-change", "absent-threshold")
    for evaluation in evaluations:
        suspects += _that_know_both_sides(record, evaluation)
    if suspects:
        return why_needed(suspects[0].reason)

    uses = _uses(record, evaluations)
    needed = {each.key for each in statements_of(record, uses)}
    for kind in ("value", "truth"):
        guesses = [event for event in record.of(f"guessed-{kind}") if event.statement in needed]
        if guesses and _gets_other_rows(work, work.rerun(orders._replace(other_guess=kind)), uses):
            return why_needed(guesses[0].reason)
    return ""


def _that_know_both_sides(record: Record, evaluation: Evaluation) -> list[Event]:
    """Find the uses by a placeholder that was given training and held-out rows in one table."""
    uses = {(use.statement, use.ids) for use in _uses(record, [evaluation])}
    found = []
    for call in record.of("absent-call"):
        if (call.statement, call.ids) not in uses:
            continue
        for earlier in call.sides:
            is_held_out = np.isin(known(record.array(earlier)), evaluation.held_out)
            if is_held_out.any() and not is_held_out.all():
                found.append(call)
    return found


def _uses(record: Record, evaluations: list[Evaluation]) -> list[Event]:
    events = events_of(evaluations)
    fits = [fit for fit in map(record.fit_of, events) if fit]
    return [event for event in events + fits if event.kind != "comparison"]


def _gets_other_rows(work: PipedWork, rerun: Work, uses: list[Event]) -> bool:
    """Say whether other guesses change what a model is given, or make the code fail before it."""
    if work.run.settings.out_of_time:
        return True
    for use in uses:
        other = record_of(rerun).same(use)
        if other is None and rerun.new_errors():
            return True
        # An array's name is its digest.
        if other and (use.ids, use.rows, use.labels) != (other.ids, other.rows, other.labels):
            return True
    return False
