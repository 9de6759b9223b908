"""Dates and times as people type them, and as Moodle spells them in a site's language."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, tzinfo
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel

from pipegrade.errors import UserError
from pipegrade.text import one_line

EXAMPLE = "2026-03-14 23:59"
_END_OF_DAY = time(23, 59, 59)
_DAY_AND_MONTH = re.compile(r"(?<![\d./-])(\d\d?)[./-] ?(\d\d?)[./-] ?\d{2,4}")
_NAMED_ZONE = re.compile(r"(?P<time>.+) (?P<zone>[A-Za-z]+/[\w/+-]+)")


class Due(BaseModel):
    clock: str
    """The time on the clocks of `zone`, in ISO 8601."""
    zone: str
    """A name such as `Europe/Prague`, or an offset such as `+0100`."""
    zone_assumed: bool

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.clock).replace(tzinfo=_find_zone(self.zone))

    def on_the_same_clock(self, moment: datetime) -> datetime:
        """Convert a time to the due time's zone. A time without a zone is taken to be in it."""
        zone = self.time.tzinfo
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    @property
    def names_the_courses_zone(self) -> bool:
        """UTC or an offset fixes the moment, but says nothing of the clock that the LMS shows."""
        return not self.zone_assumed and "/" in self.zone and not self.zone.startswith("Etc/")

    @property
    def zone_text(self) -> str:
        return f"UTC{self.zone}".removesuffix("+0000") if self.zone[0] in "+-" else self.zone


def parse_due(text: str) -> Due:
    """Read the value of `--due`. Without a zone, it is in this computer's."""
    named = _NAMED_ZONE.fullmatch(one_line(text))
    try:
        if named:
            moment, zone = parse_typed_time(named["time"]), named["zone"]
            if moment.tzinfo:
                moment = moment.astimezone(_find_zone(zone))
        else:
            moment = parse_typed_time(text)
            zone = moment.strftime("%z") or _local_zone(moment)
        _find_zone(zone)
    except ValueError as problem:
        raise UserError(
            f"--due: {problem} Write it as '{EXAMPLE}' or '{EXAMPLE} Europe/Prague'."
        ) from None
    clock = moment.replace(tzinfo=None).isoformat()
    return Due(clock=clock, zone=zone, zone_assumed=not (named or moment.tzinfo))


@lru_cache(maxsize=4096)
def parse_typed_time(text: str) -> datetime:
    """Read a time, or raise a ValueError that says why not. A date alone means that day's end."""
    text = one_line(text)[:100]
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment if len(text) > 10 else datetime.combine(moment, _END_OF_DAY)
    if numbers := _DAY_AND_MONTH.search(text):
        first, second = map(int, numbers.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError(f"in {text!r}, either number could be the month.")
    # The library would take 2026-13-01 for the 13th of January.
    no_month = re.match(r"\d{4}[./-](1[3-9]|[2-9]\d)", text)
    found = _parser().get_date_data(text)
    if found.date_obj is None or no_month:
        raise ValueError(f"{text!r} is not a date with a year, a month and a day.")
    if found.period == "time":
        return found.date_obj
    return datetime.combine(found.date_obj, _END_OF_DAY, found.date_obj.tzinfo)


def time_text(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00")


@cache
def _parser() -> Any:
    from dateparser.date import DateDataParser

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "RETURN_TIME_AS_PERIOD": True}
    return DateDataParser(settings=settings)


@cache
def _find_zone(name: str) -> tzinfo:
    if name[0] in "+-":
        return datetime.strptime(name, "%z").tzinfo or UTC
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError(f"there is no time zone named {name!r}.") from None


def _local_zone(moment: datetime) -> str:
    """Name this computer's zone, or give its offset at that moment where it has no name."""
    from tzlocal import get_localzone_name

    with suppress(LookupError, ValueError):
        if name := get_localzone_name():
            return name
    return moment.astimezone().strftime("%z")
