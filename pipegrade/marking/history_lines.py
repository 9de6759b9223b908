"""The history of an answer or a submission, as the page lists it."""

from dataclasses import dataclass
from datetime import datetime

from pipegrade.marking.undo import TYPING
from pipegrade.marks.cell_text import shortened
from pipegrade.marks.entries import Key
from pipegrade.marks.log import Entry, Step
from pipegrade.marks.mark_record import Record

_SOURCES = {"upgrade": "before the log", "page": "another window"}


@dataclass
class HistoryLine:
    time: str
    source: str
    key: Key
    text: str


def history_lines(record: Record, keys: list[Key], window: str) -> list[HistoryLine]:
    """List the entries for these keys, the latest first. Of typing, only the end is listed."""
    entries = [entry for key in keys for entry in record.log.history(key)]
    lines, typed = [], set()
    for entry in sorted(entries, key=lambda entry: -entry.step):
        step = record.log.step(entry.step)
        is_restated = step.source == "pipegrade" and entry.text == entry.replaced
        if is_restated or step.gesture in typed:
            continue
        if step.gesture.startswith(TYPING) and not entry.is_implied:
            typed.add(step.gesture)
        time = f"{datetime.fromisoformat(step.time).astimezone():%b %d %H:%M}"
        lines.append(HistoryLine(time, _source(step, window), entry.key, entry_text(record, entry)))
    return lines


def entry_text(record: Record, entry: Entry) -> str:
    """Say what an entry holds, with the rubric items' own words."""
    if entry.column == "comment":
        return f"“{shortened(entry.value, 300)}”" if entry.value else "no comment"
    parts = [entry.value] if entry.value else []
    items = record.rubric(entry.key.question)
    for name in entry.rubric:
        item = items.get(name)
        parts.append(f"{shortened(item.comment, 40)} ({item.points:+g})" if item else name)
    return ", ".join(parts) or "nothing"


def _source(step: Step, window: str) -> str:
    source = _SOURCES.get(step.source, step.source)
    if step.source == "page" and step.window == window:
        source = "this window"
    return f"{source}, undo" if step.undoes else source
