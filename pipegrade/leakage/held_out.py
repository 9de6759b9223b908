"""In code that no lab describes: a set of held-out rows, and its uses."""

from dataclasses import dataclass, field

import numpy as np

from pipegrade.leakage.record import Event, Record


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


def events_of(evaluations: list[Evaluation]) -> list[Event]:
    return [event for evaluation in evaluations for event in evaluation.events]
