"""How late a submission is, and what share of the earned total that costs."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from pipegrade.intake.student import parse_time
from pipegrade.marks.cell_text import number_text
from pipegrade.marks.class_options import Options
from pipegrade.marks.entries import NO_MARK, Mark
from pipegrade.marks.groups import HandIn, Person
from pipegrade.marks.times import EXAMPLE, Due, parse_typed_time, time_text

UNTIL = "until "
"""This starts an extension that is a time. It keeps a spreadsheet from respelling the date."""
NO_TIME = "Nothing says when this submission came in."
NO_DUE_TIME = "The late penalty needs a due time. Give it with --due."
NO_WORKSHEET = (
    "No late penalty is taken yet: Moodle's times are in its grading worksheet. "
    "Give that to `pipegrade gradebook`."
)
_OTHER_WORKSHEET = (
    "Moodle's worksheet has no time for this submission, or seems to be older than the download. "
    "Downloading the submissions and the worksheet again may give one."
)
_DOWNLOADS_DIFFER = "One Canvas download has this submission as late, and another as on time."
_WORKSHEETS_DIFFER = "Two of Moodle's worksheets give this student different due times."
_EARLIER_IN_MOODLE = "Moodle gives this student an earlier due time than --due."
_TWO_EXTENSIONS = (
    "This student has a later due time in Moodle and extra days from you, which may be the same "
    "extension. Write yours as a date, or remove it."
)
_EXTENSION_UNTIMED = (
    'The download only says "late", so nothing shows whether the extension was met. Days late '
    "count from the original due time."
)
_SITE_ZONE_UNKNOWN = (
    "The LMS's times have no time zone, so they can't be compared with a --due in UTC or with an "
    "offset. Give --due again without a zone, as the LMS shows it."
)
_DUE_ZONE_UNKNOWN = (
    "The download's times have a time zone, so they can't be compared with a --due that has none. "
    f"Give --due again with the course's zone, as in '{EXAMPLE} America/New_York'."
)
_NEWER_WORK = (
    "By Moodle's worksheet, this submission has changed since the download. Download the "
    "submissions again and grade them, unless the files are the same."
)
DRAFT = "Moodle has this as a draft that was never submitted."
FOR_THE_WHOLE_CLASS = (NO_DUE_TIME, NO_WORKSHEET, _SITE_ZONE_UNKNOWN, _DUE_ZONE_UNKNOWN)
"""These causes of unknown lateness are mended by one command, and not student by student."""
_DAY, _MINUTE = timedelta(days=1), timedelta(minutes=1)


@dataclass(slots=True)
class Lateness:
    late: bool | None = None
    """It is None where nothing tells."""
    days: int | None = None
    """The started days after the due time and any extension. It is None where there is no time."""
    percent: float = 0
    text: str = ""
    """Whole sentences for the student. It is empty where there is nothing to say."""
    spared: bool = False
    """Whether a penalty is not taken only because a TA has set the total."""
    unknown: str = ""
    """Why the penalty can't be known, as a sentence for a TA. The grade waits meanwhile."""
    keeps_total: bool = False
    """Whether there is a likely penalty all the same, so that a total can be shown."""

    @property
    def needs_a_person(self) -> bool:
        return bool(self.unknown) and self.unknown not in FOR_THE_WHOLE_CLASS


@dataclass
class LatePolicy:
    """The due time and the penalty of a class."""

    options: Options
    system: str

    def lateness(
        self,
        hand_in: HandIn,
        person: Person,
        late: Mark = NO_MARK,
        extension: Mark = NO_MARK,
        is_final: bool = False,
    ) -> Lateness:
        """`late` and `extension` are the TA's entries. A total set by hand `is_final`."""
        if late.points is not None:
            lateness = self._as_entered(late.points, person, extension)
        else:
            lateness = self._as_downloaded(hand_in, person, extension)
        if late.waived or is_final or not self.options.late_penalty:
            lateness.unknown = ""
        # These two put the work itself in doubt, so they hold the grade even without a penalty.
        is_unconfirmed = not (late.typed or is_final)
        if hand_in.is_draft and is_unconfirmed:
            lateness.unknown, lateness.keeps_total = DRAFT, False
        if hand_in.has_newer_upload and is_unconfirmed:
            lateness.unknown, lateness.keeps_total = _NEWER_WORK, False

        if lateness.late:
            self._take_penalty(lateness, late.waived, is_final)
        elif lateness.needs_a_person:
            lateness.text = "A person will check when this was handed in, so the score may change."
        lateness.text = "\n".join(filter(None, [lateness.text, late.comment, extension.comment]))
        return lateness

    def _take_penalty(self, lateness: Lateness, is_waived: bool, is_final: bool) -> None:
        penalty = self.options.late_penalty
        if is_waived:
            lateness.text += " The penalty is waived."
        elif penalty and is_final:
            lateness.spared = True
            lateness.text += " No penalty is taken from the total that your marker set."
        elif penalty:
            lateness.percent = min(100, round(penalty * (lateness.days or 1), 4))
            lateness.text += f" That costs {number_text(lateness.percent)}% of the points earned."

    def granted(self, person: Person, extension: Mark) -> timedelta | None:
        """Give the time that an extension adds. For a date, that is unknown without a due time."""
        if extension.points is not None:
            return extension.points * _DAY
        if not extension.typed:
            return timedelta()
        due = self.options.due
        if due is None:
            return None
        until = due.on_the_same_clock(parse_typed_time(extension.typed.removeprefix(UNTIL)))
        return max(until - _own_due_time(due, person), timedelta())

    def rule(self, hand_ins: list[HandIn]) -> str:
        """Say what is remembered about lateness."""
        due, percent = self.options.due, number_text(self.options.late_penalty)
        if due is None and not self.options.late_penalty:
            return ""
        if due is None:
            return f"A late submission loses {percent}% of the points earned, once."
        zone = "with no time zone" if due.zone_assumed else f"time zone {due.zone_text}"
        sentences = [f"Due {time_text(due.time)} ({zone})."]
        if self._has_times_without_a_zone(hand_ins):
            whose = "The download" if self.system == "folder" else self.system.capitalize()
            meaning = "--due must be the time that the site shows"
            if due.names_the_courses_zone:
                meaning = f"they are taken to be in {due.zone}"
            sentences.append(f"{whose}'s times come without a zone, so {meaning}.")
        if self.options.late_penalty:
            sentences.append(
                f"Each started day after the due time costs {percent}% of the points earned. "
                'Where the download only says "late", it costs that once.'
            )
        return " ".join(sentences)

    def _has_times_without_a_zone(self, hand_ins: list[HandIn]) -> bool:
        for hand_in in hand_ins:
            time = parse_time(hand_in.submitted_at)
            if time and time.tzinfo is None:
                return True
        return self.system == "moodle"

    def _as_entered(self, days_late: float, person: Person, extension: Mark) -> Lateness:
        if not days_late:
            return Lateness(False, 0, text="Your marker counted this as on time.")
        granted = self.granted(person, extension)
        if granted is None:
            return Lateness(unknown=NO_DUE_TIME)
        days = max(0, math.ceil(days_late - granted / _DAY))
        text = f"Your marker counted this as {_days(math.ceil(days_late))} late"
        if granted:
            text += f", which your extension makes {_days(days)}"
        return Lateness(days > 0, days, text=f"{text}.")

    def _as_downloaded(self, hand_in: HandIn, person: Person, extension: Mark) -> Lateness:
        due, submitted = self.options.due, parse_time(hand_in.submitted_at)
        granted = self.granted(person, extension)
        if due and submitted:
            granted = granted or timedelta()
            on_the_clock = due.on_the_same_clock(submitted)
            lateness = _measure(due, on_the_clock, person, granted)
            doubt = _doubt_of_the_deadline(due, on_the_clock, person, extension, granted)
            if doubt:
                return Lateness(unknown=doubt)
            if _depends_on_the_zone(due, submitted, person, granted):
                lateness.unknown = _DUE_ZONE_UNKNOWN if due.zone_assumed else _SITE_ZONE_UNKNOWN
                lateness.keeps_total = True
            return lateness
        if hand_in.student.late is None:
            return Lateness(unknown=self._why_unknown(hand_in))
        if not hand_in.student.late:
            return Lateness(False)
        if granted == timedelta():
            return Lateness(True, text="Handed in late.")
        return Lateness(unknown=_EXTENSION_UNTIMED, keeps_total=True)

    def _why_unknown(self, hand_in: HandIn) -> str:
        if hand_in.submitted_at and self.options.due is None:
            return NO_DUE_TIME
        if hand_in.submitted_at:
            return f"The time of submission, {hand_in.submitted_at!r}, can't be read."
        if self.system == "canvas" and not hand_in.student.added:
            return _DOWNLOADS_DIFFER
        if self.system != "moodle" or hand_in.student.added:
            return NO_TIME
        return _OTHER_WORKSHEET if self.options.worksheet else NO_WORKSHEET


def _own_due_time(due: Due, person: Person) -> datetime:
    own = parse_time(person.due_at)
    return max(due.time, due.on_the_same_clock(own)) if own else due.time


def _depends_on_the_zone(due: Due, submitted: datetime, person: Person, granted: timedelta) -> bool:
    """Two times can be compared if both have a zone, or if both are on the site's own clock."""
    has_zone = submitted.tzinfo is not None
    if has_zone != due.zone_assumed or due.names_the_courses_zone:
        return False
    deadline = _own_due_time(due, person)
    # No two places' clocks are much more than a day apart.
    is_moodles_own = deadline >= due.time + _DAY
    return not is_moodles_own and due.on_the_same_clock(submitted) > deadline + granted - _DAY


def _doubt_of_the_deadline(
    due: Due, submitted: datetime, person: Person, extension: Mark, granted: timedelta
) -> str:
    """Say why a student's own due time in Moodle leaves their days late unknown, if it does."""
    deadline = _own_due_time(due, person) + granted
    days = _days_after(deadline, submitted)
    if days and person.is_due_in_doubt:
        return _WORKSHEETS_DIFFER
    own = parse_time(person.due_at)
    if own is None:
        if days and person.due_at:
            return f"Their own due time in Moodle, {person.due_at!r}, can't be read."
        return ""
    own = due.on_the_same_clock(own)
    # Moodle shows no seconds.
    is_earlier = own + _MINUTE <= due.time
    if is_earlier and not granted and _days_after(own, submitted) != days:
        return _EARLIER_IN_MOODLE
    if extension.points is not None:
        if_it_is_one_extension = max(own, due.time + granted)
        if _days_after(if_it_is_one_extension, submitted) != days:
            return _TWO_EXTENSIONS
    return ""


def _days_after(deadline: datetime, submitted: datetime) -> int:
    """Times of one zone are subtracted by the clock, so a change to summer time moves no day."""
    return max(0, math.ceil((submitted - deadline) / _DAY))


def _measure(due: Due, submitted: datetime, person: Person, granted: timedelta) -> Lateness:
    if submitted <= due.time:
        return Lateness(False, 0)
    deadline = _own_due_time(due, person) + granted
    days = _days_after(deadline, submitted)
    which = "the due time" if deadline == due.time else "the extended due time"
    relation = f"{_days(days)} late: {which} was" if days else f"within {which} of"
    zone = "" if due.zone_assumed else f" ({due.zone_text})"
    text = f"Handed in {time_text(submitted)}, {relation} {time_text(deadline)}{zone}."
    return Lateness(days > 0, days, text=text)


def _days(days: int) -> str:
    return "1 day" if days == 1 else f"{days} days"
