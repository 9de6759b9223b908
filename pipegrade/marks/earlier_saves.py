"""Several saves of the mark sheet may start from the same view, and nothing says whose they are.

A spreadsheet that stays open saves its changes again, and they count only once. A change that a
later save lacks was either taken back or made in another TA's copy, so it becomes a conflict.
Such a save may be another copy's, so all of its own changes count anew.

A second copy that has all the changes of the first is taken for a later save of it. That loses
nothing: those values are in the log, and only someone who saw them can have replaced them.
"""

import secrets
from collections import defaultdict

from pipegrade.marks.entries import Column, Key
from pipegrade.marks.log import SHEET_NAME, Entry, Step
from pipegrade.marks.sheet import MarkSheet

Cell = tuple[Key, Column]
Cells = dict[Cell, Entry]
LEFT_OUT = (
    f"is in conflict: one save of {SHEET_NAME} made it, and a later one lacks it. "
    "Keep it if that was another TA's copy"
)


def without_earlier_saves(changes: Cells, sheet: MarkSheet) -> Step:
    """Make the step for a save, given all the cells in which it differs from its view."""
    step = Step(source="marks.csv", view=sheet.view, window=secrets.token_hex(4))
    saves = _earlier_saves(sheet)
    if not sheet.view:
        repeated = set().union(*(_repeated(changes, save) for save in saves.values()))
        new = [entry for cell, entry in changes.items() if cell not in repeated]
        step.entries = [entry for entry in new if not _stands(entry, sheet)]
        return step
    continued = _continued_saves(changes, saves, sheet)
    repeated = set()
    if continued:
        step.window = next(iter(continued))
        repeated = set.intersection(*continued.values())
    step.entries = [entry for cell, entry in changes.items() if cell not in repeated]
    for cell in _taken_back(changes, list(saves.values()), sheet):
        step.entries += _conflict(*cell, sheet)
    return step


def _repeated(changes: Cells, earlier: Cells) -> set[Cell]:
    in_both = earlier.keys() & changes.keys()
    return {cell for cell in in_both if earlier[cell].says_the_same(changes[cell])}


def _continued_saves(
    changes: Cells, saves: dict[str, Cells], sheet: MarkSheet
) -> dict[str, set[Cell]]:
    """Find the copies that this may be a later save of, each with the changes that it repeats."""
    fitting = {}
    for window, earlier in saves.items():
        repeated = _repeated(changes, earlier)
        if repeated and not _taken_back(changes, [earlier], sheet):
            fitting[window] = repeated
    # A copy that explains only a part of what another explains is not the one.
    return {
        window: repeated
        for window, repeated in fitting.items()
        if not any(repeated < other for other in fitting.values())
    }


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


def _taken_back(changes: Cells, saves: list[Cells], sheet: MarkSheet) -> list[Cell]:
    """Find the cells that an earlier save changed, and that are as in the view again."""
    saved: dict[Cell, list[Entry]] = defaultdict(list)
    for save in saves:
        for cell, entry in save.items():
            saved[cell].append(entry)
    taken_back = []
    for cell, entries in saved.items():
        key, column = cell
        is_answer = key.scope == "group" and key.question in sheet.record.written
        is_left_out = is_answer and key not in sheet.rows
        if cell in changes or key in sheet.refusals or is_left_out:
            continue
        # Each conflict is raised once, so that it stays settled.
        in_view = sheet.record.log.shown(key, column, sheet.view)
        if not any(map(in_view.says_the_same, entries)):
            taken_back.append(cell)
    return taken_back


def _conflict(key: Key, column: Column, sheet: MarkSheet) -> list[Entry]:
    """Set the view's value beside the one that stands, which stays in sight until one is chosen."""
    log = sheet.record.log
    in_view = log.shown(key, column, sheet.view).but(is_implied=False).replacing([])
    present = log.shown(key, column)
    is_a_conflict_already = bool(sheet.record.rivals(key, column))
    if is_a_conflict_already or present.says_the_same(in_view):
        return [in_view]
    return [
        in_view.but(doubt=LEFT_OUT),
        present.but(doubt=LEFT_OUT, is_implied=True).replacing([present]),
    ]


def _stands(entry: Entry, sheet: MarkSheet) -> bool:
    return any(map(entry.says_the_same, sheet.record.log.standing(entry.key, entry.column)))
