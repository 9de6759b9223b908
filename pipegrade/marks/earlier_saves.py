"""Several saves of the mark sheet may start from the same view, and nothing says whose they are.

A spreadsheet that stays open saves its changes again, and they count only once. A change that a
later save lacks was either taken back or made in another TA's copy, so it becomes a conflict.
"""

import secrets

from pipegrade.marks.entries import Column, Key
from pipegrade.marks.log import Entry, Step
from pipegrade.marks.sheet import MarkSheet

Cells = dict[tuple[Key, Column], Entry]


def without_earlier_saves(changes: Cells, sheet: MarkSheet) -> Step:
    """Make the step for a save, given all the cells in which it differs from its view."""
    step = Step(source="marks.csv", view=sheet.view, window=secrets.token_hex(4))
    saves = _earlier_saves(sheet)
    new = dict(changes)
    for window, earlier in saves.items():
        for cell in earlier.keys() & changes.keys():
            if earlier[cell].says_the_same(changes[cell]):
                new.pop(cell, None)
                step.window = window
    if not sheet.view:
        step.entries = [entry for entry in new.values() if not _stands(entry, sheet)]
        return step
    for earlier in saves.values():
        if not _is_another_tas_share(earlier, changes, sheet):
            new |= _taken_back(earlier, changes, sheet, list(saves.values()))
    step.entries = list(new.values())
    return step


def _earlier_saves(sheet: MarkSheet) -> dict[str, Cells]:
    """Give the latest changes of each copy of the sheet that was made from the same view."""
    saves: dict[str, Cells] = {}
    for step in sheet.record.log.steps[sheet.view :]:
        if step.source not in ("marks.csv", "upgrade") or step.view != sheet.view:
            continue
        cells = saves.setdefault(step.window, {})
        for entry in step.entries:
            if not entry.is_implied:
                cells[entry.key, entry.column] = entry
    return saves


def _is_another_tas_share(earlier: Cells, changes: Cells, sheet: MarkSheet) -> bool:
    """Two TAs who divide the class each mark several answers that the other leaves alone.

    One TA who has filled the wrong rows moves the same marks to others.
    """
    theirs, ours = _marked_answers(earlier, sheet), _marked_answers(changes, sheet)
    only_theirs = theirs.keys() - ours.keys()
    if len(only_theirs) < 2 or len(only_theirs) <= len(theirs) / 2 or not changes:
        return False
    were_moved = _in_a_row(theirs) in _in_a_row(ours)
    return not were_moved


def _marked_answers(cells: Cells, sheet: MarkSheet) -> dict[Key, str]:
    marks = {}
    for (key, column), entry in cells.items():
        is_answer = key.scope == "group" and key.question in sheet.record.written
        if is_answer and column == "mark" and not entry.is_blank:
            marks[key] = entry.text
    return marks


def _in_a_row(marks: dict[Key, str]) -> str:
    return "|" + "|".join(marks.values()) + "|"


def _taken_back(earlier: Cells, changes: Cells, sheet: MarkSheet, saves: list[Cells]) -> Cells:
    """Find the cells that an earlier save changed, and that are as in the view again."""
    taken_back = {}
    for cell in earlier:
        key, column = cell
        is_left_out = key not in sheet.rows and key.question in sheet.record.written
        if cell in changes or key in sheet.refusals or (is_left_out and key.scope == "group"):
            continue
        shown = sheet.record.log.shown(key, column, sheet.view)
        # Each conflict is raised once, so that it stays settled.
        if not any(save[cell].says_the_same(shown) for save in saves if cell in save):
            taken_back[cell] = shown.but(is_implied=False).replacing([])
    return taken_back


def _stands(entry: Entry, sheet: MarkSheet) -> bool:
    return any(map(entry.says_the_same, sheet.record.log.standing(entry.key, entry.column)))
