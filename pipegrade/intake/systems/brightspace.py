"""Brightspace: a folder, or a prefix, for each upload: `userid-assignmentid - Name - TIME`."""

import re
from collections import defaultdict

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item
from pipegrade.intake.student import Student, parse_time
from pipegrade.intake.systems.attempts import Attempt, latest_attempt
from pipegrade.intake.systems.plain_folder import is_most_of

NAME = re.compile(
    r"(?P<user>\d+)-\d+ - (?P<name>[^/]+?) ?- (?P<time>(?:(?! - )[^/])*?20\d\d[^/]*?)"
    r"(?:/| - )(?P<original>.*)",
    re.DOTALL,
)
# A file's name can't hold a colon, so 9:30 is written 930.
CLOCK = re.compile(r"(?P<day>.*20\d\d.*?\s)(?P<hour>\d\d?)[_h.]?(?P<minute>\d\d)(?P<half>\D*)")
MONTH_IN_DOUBT = re.compile(r"\d\d?[.-]\d\d?[.-]20\d\d")


def find_entries(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    matches = [(item, match) for item in items if (match := NAME.fullmatch(item.path))]
    if not is_most_of([item for item, _ in matches], items):
        return []
    names: dict[str, str] = {}
    attempts: dict[str, dict[str, Attempt]] = defaultdict(lambda: defaultdict(Attempt))
    for item, match in matches:
        names[match["user"]] = match["name"]
        attempt = attempts[match["user"]][_read_time(match["time"])]
        if match["original"]:
            attempt.files.append(item.at(match["original"]))

    entries = []
    for user, own in attempts.items():
        student = Student(id=user, lms_id=user, name=names[user])
        if len(own) > 1 and not all(map(parse_time, own)):
            student.review.append(
                "The times of this student's uploads can't be read. Check that the latest was "
                "graded, and if not, take the others out of the download."
            )
        entries.append(latest_attempt(student, own, ignored))
    return entries


def _read_time(text: str) -> str:
    """Give a time in any language as `2026-03-14 09:30:00`, or unchanged if it can't be read."""
    import dateparser

    clock = CLOCK.fullmatch(text)
    if not clock or MONTH_IN_DOUBT.match(text):
        return text
    with_colon = clock.expand(r"\g<day>\g<hour>:\g<minute>\g<half>")
    time = dateparser.parse(with_colon, settings={"STRICT_PARSING": True})
    return f"{time:%Y-%m-%d %H:%M:%S}" if time else text
