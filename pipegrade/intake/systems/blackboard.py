"""Blackboard: flat files named `title_username_attempt_TIME_original`, and a receipt each."""

import os
import re
from collections import defaultdict

from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item
from pipegrade.intake.student import Student
from pipegrade.intake.systems.attempts import Attempt, latest_attempt
from pipegrade.intake.systems.plain_folder import is_most_of
from pipegrade.text import decode

# The word for "attempt" is in the course's language.
NAME = re.compile(
    r"(?P<head>[^/]+?)_(?P<attempt>[^_/\d]+)_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)"
    r"(?:\.txt|_(?P<original>.+))",
    re.DOTALL,
)
# `Name: Full Name (username)`, with the label in the course's language.
RECEIPT = re.compile(r"[^:\n]*: *(?P<name>.*) \((?P<username>[^()\n]+)\)")


def find_entries(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    matches = _named_files(items)
    if not is_most_of([item for item, _ in matches], items):
        return []
    attempts: dict[str, dict[str, Attempt]] = defaultdict(lambda: defaultdict(Attempt))
    for item, match in matches:
        attempt = attempts[match["head"]][f"{match['day']} {match['time'].replace('-', ':')}"]
        if match["original"]:
            attempt.files.append(item.at(match["original"]))
        else:
            attempt.receipts.append(item)
    named = {head: _read_receipts(own) for head, own in attempts.items()}
    title = _title(named)
    entries = []
    for head, (name, username) in named.items():
        if not head.endswith(f"_{username}"):
            username = head.removeprefix(title) if head.startswith(title) else head.split("_")[-1]
        student = Student(id=username, lms_id=username, name=name)
        entries.append(latest_attempt(student, attempts[head], ignored))
    return entries


def _named_files(items: list[Item]) -> list[tuple[Item, re.Match[str]]]:
    """List the files that Blackboard has named, each with the parts of its name."""
    matches = []
    for item in items:
        match = NAME.fullmatch(item.path)
        if match:
            matches.append((item, match))
    words = {match["attempt"] for _, match in matches}
    all_have_a_title = all("_" in match["head"] for _, match in matches)
    # A word that differs from file to file is a student's name, in some other layout.
    if len(words) == 1 and all_have_a_title:
        return matches
    return [(item, match) for item, match in matches if match["attempt"] == "attempt"]


def _read_receipts(attempts: dict[str, Attempt]) -> tuple[str, str]:
    """Read the student's name and username, which are empty if no receipt has them."""
    for attempt in attempts.values():
        for receipt in attempt.receipts:
            if match := RECEIPT.match(decode(receipt.head())):
                return match["name"].strip(), match["username"]
    return "", ""


def _title(named: dict[str, tuple[str, str]]) -> str:
    """Find the assignment's title and its closing underscore. A username may hold one too."""
    for head, (_, username) in named.items():
        if head.endswith(f"_{username}"):
            return head.removesuffix(username)
    shared = os.path.commonprefix(list(named))  # noqa: RUF071
    return shared[: shared.rfind("_") + 1]
