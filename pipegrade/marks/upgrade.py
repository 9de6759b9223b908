"""Reading the marks of older releases, where `marks.csv` was the record. It happens once.

Their sheet is read like any saved sheet whose view is unknown. This module adds what differs:
`ref` held the version of the work, the page kept a journal beside the sheet, a rubric had no
direction, and the first release gave partners a row each.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from pipegrade.marks.autograded import Verdict, outcome_text, written_answers
from pipegrade.marks.cell_text import (
    comment_cell,
    comment_from_cell,
    number_text,
    parse_number,
    unescape_formulas,
)
from pipegrade.marks.entries import (
    ACCEPTED,
    ADDS,
    EXTENSION,
    LATE,
    SUBMISSION,
    TOTAL,
    Key,
    direction_key,
)
from pipegrade.marks.folder import read_result
from pipegrade.marks.log import Entry, Step
from pipegrade.marks.mark_record import BOTH_WAYS
from pipegrade.marks.owners import Ref
from pipegrade.marks.sheet import REFUSED, MarkSheet
from pipegrade.marks.table import Row
from pipegrade.marks.versions import text_hash
from pipegrade.results import Result
from pipegrade.text import folded

JOURNAL_NAME = ".marks-journal"
_OTHER_WORK = "other"
_PAGE_GAVE = "the marking page gave"
_OLD_HASH = re.compile(r"[0-9a-f]{8}")
_OLD_REVIEW = re.compile(r"([0-9a-f]{8}-\d+-[0-9a-f]*)-[0-9a-f]{4}")


class _Edit(BaseModel):
    """A change that the page made to some cells of one row."""

    key: Key
    before: dict[str, str]
    after: dict[str, str]
    ref: str = ""


class _Revision(BaseModel):
    number: int
    edits: list[_Edit]


def part_the_partners(sheet: MarkSheet) -> None:
    """The first release gave partners a row each. Overrides, and marks that differ, stay so."""
    owners = sheet.rules.owners
    for key, rows in list(sheet.rows.items()):
        if key.scope != "group" or len(owners.hand_ins[key.owner].submitters) == 1:
            continue
        if not _is_for_each_partner(sheet, key, rows):
            continue
        for row in list(rows):
            owner = Ref.parse(sheet.file.get(row, "ref")).owner
            if owner in owners.people and not sheet.file.get(row, "for"):
                rows.remove(row)
                sheet.rows.setdefault(Key(owner, key.question, "alone"), []).append(row)
        if not rows:
            del sheet.rows[key]


def _is_for_each_partner(sheet: MarkSheet, key: Key, rows: list[Row]) -> bool:
    entries = {(sheet.file.get(row, "mark"), sheet.file.get(row, "comment")) for row in rows}
    entries.discard(("", ""))
    has_points = any(folded(mark) not in ("", ACCEPTED) for mark, _ in entries)
    return len(entries) > 1 or (has_points and key.question not in sheet.record.written)


def put_back_the_journal(out: Path, sheet: MarkSheet) -> None:
    """Write into the sheet what the page entered after the sheet was last opened."""
    values: dict[tuple[Key, str], list[str]] = defaultdict(list)
    for edit in _missed_edits(out, sheet):
        if edit.key.question not in sheet.rules.questions or not sheet.rules.owners.knows(edit.key):
            continue
        if edit.key not in sheet.rows:
            hand_in = sheet.rules.owners.hand_ins.get(edit.key.owner)
            is_solo = edit.key.scope == "group" and hand_in and not hand_in.is_shared
            said = "" if is_solo else edit.key.scope
            sheet.file.put(sheet.row(edit.key), {"ref": edit.ref, "for": said})
        for column, after in edit.after.items():
            values[edit.key, column] += [edit.before[column], after]
    # The mark comes last, since a conflict over it fills `changed`.
    for key, column in sorted(values, key=lambda cell: cell[1] == "mark"):
        present = comment_from_cell(sheet.cell(key, column))
        cells = _cells_after(column, present, values[key, column])
        if "comment" in cells:
            cells["comment"] = comment_cell(cells["comment"])
        for row in sheet.rows[key]:
            sheet.file.put(row, cells)
        sheet.file.saved_columns.update(cells)


def _missed_edits(out: Path, sheet: MarkSheet) -> Iterator[_Edit]:
    path = out / JOURNAL_NAME
    if not path.exists():
        return
    seen = int(sheet.file.revision) if sheet.file.revision.isdecimal() else 0
    for line in path.read_bytes().splitlines():
        # A process that was killed may have left half a line.
        with suppress(ValidationError):
            revision = _Revision.model_validate_json(line)
            if revision.number > seen:
                yield from revision.edits


def _cells_after(column: str, present: str, values: list[str]) -> dict[str, str]:
    """`values` are those that the page went through. Where the sheet has another, that stands."""
    first, last = values[0], values[-1]
    number = parse_number(present)
    if present in values or (number is not None and number_text(number) in values):
        return {column: last}
    if column == "comment":
        return {column: f"{present}\n{last}".strip()}
    if column == "rubric":
        items = {*present.split(), *last.split()} - ({*first.split()} - {*last.split()})
        return {column: " ".join(sorted(items))}
    if column == "mark":
        return {"changed": f"{_PAGE_GAVE} {last or 'no mark'}"} if present else {column: last}
    return {}


def as_of_older_sheet(entry: Entry, sheet: MarkSheet) -> Entry:
    """Take from a row what the log can't tell: the work that it showed, and its flag."""
    key = entry.key
    if key.scope == "rubric":
        return entry
    own_rows = [row for row in sheet.rows[key] if sheet.own_ref(key, row)]
    if key.scope == "group" and own_rows:
        is_one_students = len(sheet.rules.owners.hand_ins[key.owner].submitters) == 1
        entry.is_solo = is_one_students and not sheet.cell(key, "for")
    if entry.column == "comment":
        return entry
    entry.doubt = _doubt_in(unescape_formulas(sheet.cell(key, "changed")))
    if key.question in (LATE, EXTENSION):
        return entry
    for row in sheet.rows[key]:
        was_added_by_hand = not sheet.file.get(row, "ref")
        if row in own_rows or was_added_by_hand:
            version = _version_shown(sheet, key, row)
            if version:
                entry.about = version
            break
    return entry


def _doubt_in(note: str) -> str:
    """Turn a row's `changed` cell into the reason why its entry must be confirmed."""
    if note.startswith(_PAGE_GAVE):
        return f"was made in a spreadsheet, and {note.partition(':')[0]}"
    if note and not note.startswith(REFUSED):
        return "was flagged in the sheet"
    return ""


def _version_shown(sheet: MarkSheet, key: Key, row: Row) -> str:
    """Give the version of the work in a row, or nothing if it is the present one or unknown."""
    version, shown = Ref.parse(sheet.file.get(row, "ref")).revision, sheet.file.get(row, "answer")
    if review := _OLD_REVIEW.fullmatch(version):
        return review[1]
    if not _OLD_HASH.fullmatch(version):
        version = ""
    if key.question == SUBMISSION:
        return version
    if version and key.question != TOTAL:
        return version
    for hand_in in sheet.rules.owners.hand_ins_of(key):
        if key.question == TOTAL:
            result = read_result(sheet.file.path.parent, hand_in.id)
            is_present_work = result is None or _is_same_review(version, shown, result)
        else:
            is_present_work = _is_same_answer(shown, sheet.rules.verdicts.get(hand_in.id), key)
        if is_present_work:
            return ""
    return _OTHER_WORK


def _is_same_answer(shown: str, verdict: Verdict | None, key: Key) -> bool:
    """Where either text is missing, nothing shows a change."""
    if verdict is None or key.question not in verdict.marked:
        return True
    return folded(shown) in ("", folded(verdict.marked[key.question].shown))


def _is_same_review(version: str, shown: str, result: Result) -> bool:
    """The first release's hash covered the reasons, and the last twice. The row shows them."""
    if shown and not f"{shown} ".startswith(f"{outcome_text(result)} "):
        return False
    if not version or shown.endswith("[…]"):
        return True
    words = re.sub(r"(; ?)'(?=\"*[=+\-@])", r"\1", shown).split()
    return any(
        version == text_hash(*words, result.file, *words[start:], written_answers(result))
        for start in range(len(words) + 1)
    )


def keep_the_totals(step: Step, sheet: MarkSheet) -> None:
    """Where the same entries would now give other points, keep the old ones and ask a person."""
    marks = {entry.key: entry for entry in step.entries if entry.column == "mark"}
    items, written = _items_without_a_direction(marks), sheet.record.written
    for key, entry in marks.items():
        if key.question == EXTENSION:
            _doubt_the_extension(entry, marks.get(key._replace(question=LATE)), sheet)
        elif key.question != LATE:
            is_by_rubric = entry.rubric and not entry.value and not _is_autograded(key, sheet)
            if is_by_rubric and key.question in items:
                _keep_rubric_points(entry, items[key.question], sheet.rules.points[key.question])
            entry.keeps_total = bool(entry.doubt)
    for question, points in items.items():
        # Items that go both ways were added up from 0, which nobody has said is right.
        if min(points.values()) < 0 < max(points.values()):
            guess = Entry(key=direction_key(question), value=ADDS, keeps_total=True)
            step.entries.append(guess.but(doubt=BOTH_WAYS if question in written else ""))


def _items_without_a_direction(marks: dict[Key, Entry]) -> dict[str, dict[str, float]]:
    """Give the points of each rubric item by question and id, where no direction is said."""
    items: dict[str, dict[str, float]] = {}
    for key, entry in marks.items():
        if direction_key(key.question) in marks:
            continue
        if key.scope == "rubric":
            items.setdefault(key.question, {})[key.owner] = parse_number(entry.value) or 0
        for name in entry.rubric:  # An item may have a comment, and no points.
            items.setdefault(key.question, {}).setdefault(name, 0)
    return items


def _doubt_the_extension(extension: Entry, days_late: Entry | None, sheet: MarkSheet) -> None:
    if extension.doubt or not sheet.rules.policy.options.late_penalty:
        return
    if sheet.rules.why_no_effect(extension.key, extension.value):
        extension.doubt = (
            "gives no time beyond the due time, but could change the penalty before the upgrade. "
            "Remove it, and waive the penalty if that was meant"
        )
    elif days_late and parse_number(days_late.value):
        extension.doubt = "had no effect beside the days late before the upgrade"
        extension.keeps_total = True


def _is_autograded(key: Key, sheet: MarkSheet) -> bool:
    verdicts = (sheet.rules.verdicts.get(each.id) for each in sheet.rules.owners.hand_ins_of(key))
    return any(key.question in verdict.scores for verdict in verdicts if verdict)


def _keep_rubric_points(entry: Entry, items: dict[str, float], most: float) -> None:
    """An answer started from full marks if its own items only deducted. Now the rubric decides."""
    own = [items.get(name, 0) for name in entry.rubric]
    every = [0, *items.values()]
    if _only_deduct(own) == _only_deduct(every) and any(every):
        return
    points = sum(own)
    if _only_deduct(own):
        points += most
    entry.value = number_text(min(max(points, 0), most))
    if not entry.doubt:
        entry.doubt = (
            f"keeps the {entry.value} points that its rubric items gave before the upgrade, "
            "which the rubric would not give now"
        )


def _only_deduct(points: list[float]) -> bool:
    return min(points) < 0 and max(points) <= 0
