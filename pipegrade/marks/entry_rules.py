"""What a TA may enter. The marking page and the mark sheet are held to the same rules."""

import math
import re
from dataclasses import dataclass
from datetime import timedelta

from pipegrade.marks.autograded import Verdict
from pipegrade.marks.cell_text import in_words, is_respelt_id, loose, number_text, parse_number
from pipegrade.marks.entries import (
    ACCEPTED,
    ADDS,
    DEDUCTS,
    DIRECTION,
    EXTENSION,
    LATE,
    SUBMISSION,
    TOTAL,
    WAIVED,
    Key,
    Mark,
)
from pipegrade.marks.lateness import UNTIL, LatePolicy
from pipegrade.marks.owners import Owners
from pipegrade.marks.times import EXAMPLE, parse_typed_time
from pipegrade.text import folded, one_line

MOST_DAYS = 365
_DURATION = re.compile(r"(?P<number>.*?) ?(?P<unit>d|days?|h|hours?|w|weeks?)?")
_DAYS_IN = {"d": 1, "h": 1 / 24, "w": 7}


@dataclass
class EntryRules:
    points: dict[str, float]
    """The most that each question and the total are worth."""
    owners: Owners
    verdicts: dict[str, Verdict]
    policy: LatePolicy

    @property
    def questions(self) -> list[str]:
        return [LATE, EXTENSION, SUBMISSION, *self.points]

    def has_rubric(self, question: str) -> bool:
        return question in self.points and question != TOTAL

    def read(self, key: Key, typed: str) -> str:
        """Give a typed mark as the log keeps it, or raise a ValueError that says why it is none."""
        word = folded(typed)
        if not word:
            return ""
        if (key.question, word) in ((TOTAL, ACCEPTED), (LATE, WAIVED)):
            return word
        if key.scope == "rubric" and key.owner == DIRECTION:
            return _read_direction(word)
        if key.question == SUBMISSION:
            return self._read_choice(key, one_line(typed))
        if key.question == EXTENSION:
            return _read_days(word) or _read_until(typed)
        if key.question == LATE:
            days = _read_days(word)
            if not days:
                raise ValueError(f"must be the number of days late, or {WAIVED!r}")
            return days
        return self._read_points(key, word)

    def _read_points(self, key: Key, word: str) -> str:
        most, number = self.points[key.question], parse_number(word)
        least = -most if key.scope == "rubric" else 0
        if number is None or not least <= number <= most:
            raise ValueError(f"is not a number from {number_text(least)} to {number_text(most)}")
        return number_text(number + 0.0)  # Adding 0 turns -0 into 0.

    def why_no_effect(self, key: Key, value: str) -> str:
        """Say why a mark that `read` gave can have no effect, if so."""
        if not value or key.scope == "rubric":
            return ""
        if key.question == SUBMISSION:
            return self._why_no_choice(key, value)
        if key.question == EXTENSION and self._grants_nothing(key, value):
            return "the extension gives no time beyond the due time"
        if key.question == LATE and value == WAIVED and self._is_on_time(key):
            return "the work came in on time, so there is no penalty to waive"
        if key.question == TOTAL and value == ACCEPTED:
            return self._why_no_acceptance(key)
        return ""

    def _read_choice(self, key: Key, typed: str) -> str:
        ids = [hand_in.id for hand_in in self.owners.hand_ins_of(key)]
        if typed in ids:
            return typed
        fitting = [each for each in ids if loose(each) == loose(typed)]
        if not fitting and not typed.isdigit():
            fitting = [each for each in ids if is_respelt_id(typed, each)]
        if len(fitting) == 1:
            return fitting[0]
        return typed

    def _why_no_choice(self, key: Key, value: str) -> str:
        if key.scope != "alone" or not self.owners.people[key.owner].ambiguity:
            return "there are no submissions to choose from"
        ids = [hand_in.id for hand_in in self.owners.hand_ins_of(key)]
        return "" if value in ids else f"the submissions to choose from are {in_words(ids)}"

    def _grants_nothing(self, key: Key, value: str) -> bool:
        extension = Mark(value, parse_number(value))
        granted = [self.policy.granted(person, extension) for person in self.owners.people_of(key)]
        return set(granted) == {timedelta()}

    def _is_on_time(self, key: Key) -> bool:
        for hand_in in self.owners.hand_ins_of(key):
            for person in self.owners.people_of(key):
                lateness = self.policy.lateness(hand_in, person)
                if lateness.late is not False or lateness.unknown:
                    return False
        return True

    def _why_no_acceptance(self, key: Key) -> str:
        found = (self.verdicts.get(hand_in.id) for hand_in in self.owners.hand_ins_of(key))
        verdicts = [verdict for verdict in found if verdict and verdict.score is not None]
        if not verdicts:
            return "there is no score to accept. Enter a total, which may be 0"
        if not any(verdict.reasons for verdict in verdicts):
            return "there is no review to accept"
        return ""


def _read_direction(word: str) -> str:
    for direction in (ADDS, DEDUCTS):
        if direction in (word, f"{word}s"):
            return direction
    raise ValueError(f"must be {ADDS!r} or {DEDUCTS!r}")


def _read_days(text: str) -> str:
    """Read `2`, `2 days`, `36 hours` or `1 week` as days. Anything else gives nothing."""
    match = _DURATION.fullmatch(text)
    number = parse_number(match["number"]) if match else None
    if match is None or number is None:
        return ""
    days = number * _DAYS_IN[(match["unit"] or "d")[0]]
    if not 0 <= days <= MOST_DAYS:
        raise ValueError(f"is not a number of days from 0 to {MOST_DAYS}")
    # Four decimals are kept, and rounding must not shorten an extension.
    return number_text(math.ceil(round(days * 10_000, 3)) / 10_000)


def _read_until(typed: str) -> str:
    try:
        time = parse_typed_time(re.sub(f"(?i)^{UNTIL}", "", one_line(typed)))
    except ValueError as problem:
        cause = str(problem).removesuffix(".")
        raise ValueError(
            f"must be a number of days, or a time such as {EXAMPLE}: {cause}"
        ) from None
    return UNTIL + time.isoformat(" ", "seconds")
