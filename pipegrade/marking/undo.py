"""Taking back what a window entered. An undo is one more step of the log."""

from pipegrade.marks.entries import Column, Key
from pipegrade.marks.log import Entry, Log, Step

TYPING = "typing"
"""This starts the gesture of a field, which is saved many times as it is typed in."""


def last_gesture(log: Log, window: str) -> list[Step]:
    """List the steps of the last thing that a window did and has not undone, the first first."""
    undone: set[int] = set()
    steps: list[Step] = []
    for step in reversed(log.steps):
        if step.source != "page" or step.window != window:
            continue
        undone.update(step.undoes)
        if step.undoes or step.number in undone:
            continue
        if steps and step.gesture != steps[0].gesture:
            break
        steps.insert(0, step)
        if not step.gesture.startswith(TYPING):
            break
    return steps


def reversal(log: Log, steps: list[Step]) -> list[Entry] | None:
    """Give the entries that put back what these steps replaced, or None if that has moved on."""
    first_entries: dict[tuple[Key, Column], Entry] = {}
    for step in steps:
        for entry in step.entries:
            first_entries.setdefault((entry.key, entry.column), entry)
    entries = []
    for (key, column), first in first_entries.items():
        now = log.standing(key, column)
        left = log.standing(key, column, steps[-1].number)
        if [entry.text for entry in now] != [entry.text for entry in left]:
            if first.is_implied:
                continue
            return None
        before = log.standing(key, column, first.step - 1) or [Entry(key=key, column=column)]
        for entry in before:
            # A rubric's direction that nobody has said stays a guess.
            is_implied = entry.is_implied and first.is_implied
            entries.append(entry.but(is_implied=is_implied).replacing(now))
    return entries
