"""What a leak is worth: the code's own score with it, and in a run in which it is repaired."""

import numpy as np

from pipegrade.leakage.record import Event, Record, record_of
from pipegrade.leakage.verdicts import Leak
from pipegrade.results import Worth
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import Orders


def with_repairs(orders: Orders, leaks: list[Leak], held_out: bytes) -> Orders:
    repairs = tuple((site, held_out) for leak in leaks for site in leak.sites)
    return orders._replace(held_out=held_out, repairs=orders.repairs + repairs)


def is_repaired(work: Work, orders: Orders) -> bool:
    done = {event.key for event in record_of(work).of("repair")}
    return all(site in done for site, _ in orders.repairs)


def worth_of(original: Work, repairs: Orders, scores: list[Event]) -> Worth | None:
    """Give the one of these scores that the repairs move most, if such a run can be made."""
    if not scores or not repairs.repairs:
        return None
    repaired = original.rerun(repairs._replace(measures=True))
    if not is_repaired(repaired, repairs):
        return None
    if record_of(original).of("hurry", "limited"):  # its scores are not the code's own
        original = original.rerun(repairs._replace(measures=True, repairs=()))
    records = record_of(original), record_of(repaired)
    if any(fit.shortened for record in records for fit in record.of("fit")):
        return None
    found = []
    for score in scores:
        own, other = (record.same(score) for record in records)
        if own and other and np.isfinite([own.score, other.score]).all():
            found.append(
                Worth(metric=_name_of(score), with_leak=own.score, without_leak=other.score)
            )
    return max(found, key=_relative_change, default=None)


def scores_of(record: Record, fits: set[str], held_out: np.ndarray) -> list[Event]:
    """Give the scores of these fits or cross-validations on the held-out rows."""
    placeholders = {fit.key for fit in record.of("fit", "cross-validation") if fit.absent}
    scores = []
    for score in record.of("score"):
        is_on_those_rows = not score.ids or np.isin(held_out, record.ids(score)).all()
        if is_on_those_rows and score.fit in fits - placeholders:
            scores.append(score)
    return _final_scores(record, scores)


def _final_scores(record: Record, scores: list[Event]) -> list[Event]:
    """A number that is worked out from predictions in several steps may not be the score yet."""
    uses = {event.key for event in record.of("comparison", "predict", "cross-validation")}
    return [score for score in scores if score.key in uses] or scores[-1:]


def _name_of(score: Event) -> str:
    if score.metric in ("score", "mean", "sum"):
        return "score"
    name = score.metric.replace("_", " ")
    return name if name.endswith(("score", "error", "loss")) else f"{name} score"


def _relative_change(worth: Worth) -> float:
    size = max(abs(worth.with_leak), abs(worth.without_leak))
    return abs(worth.with_leak - worth.without_leak) / size if size else 0
