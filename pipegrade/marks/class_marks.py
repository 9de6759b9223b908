"""A class's log and mark sheet, kept in step with each other and with the work on file."""

from pathlib import Path

from pipegrade.marks import upgrade
from pipegrade.marks.cell_text import sheet_text
from pipegrade.marks.entries import (
    ACCEPTED,
    COLUMNS,
    DIRECTION,
    EXTENSION,
    LATE,
    SUBMISSION,
    TOTAL,
    Key,
    direction_key,
)
from pipegrade.marks.entry_rules import EntryRules
from pipegrade.marks.groups import HandIn, Person
from pipegrade.marks.log import Overtaken, Work
from pipegrade.marks.mark_record import Record
from pipegrade.marks.sheet import MarkSheet
from pipegrade.marks.sheet_changes import SheetChanges
from pipegrade.marks.sheet_file import SheetFile
from pipegrade.marks.synced_files import SyncedFiles
from pipegrade.marks.upkeep import keep_up
from pipegrade.marks.versions import submission_version, text_hash

_HINTS = {LATE: "days late, or waived", EXTENSION: "extra days, or a new due time"}
_REVIEW_HINT = f"To accept the score, enter {ACCEPTED} as the mark."
_DIRECTION_HINT = "adds (from 0), or deducts (from full marks)"


class ClassMarks:
    """Making one takes in what was saved in the sheet."""

    def __init__(self, file: SheetFile, record: Record, rules: EntryRules) -> None:
        self.record, self._rules, self._owners = record, rules, rules.owners
        self._synced = SyncedFiles(record, rules)
        is_taken_in = self._synced.take_in_their_sheet(file)
        self._synced.merge_logs()
        self.sheet = MarkSheet(file, record, rules)
        self._unsaved = ""
        if not is_taken_in:
            self._take_in_sheet(file.path.parent)
        self.counted = {person: self._choose(person) for person in self._owners.people.values()}
        """The submission that counts for each person, if any."""
        keep_up(record, self._owners, self._work())
        self._synced.check_other_sheets()

    @property
    def is_outdated(self) -> bool:
        """Whether someone else has saved the sheet, or made an entry, since they were read."""
        return any(part.is_outdated for part in (self.record.log, self.sheet.file, self._synced))

    @property
    def warnings(self) -> list[str]:
        return [*self.sheet.warnings, *self._synced.warnings, *filter(None, [self._unsaved])]

    def unread_rows(self, submission: str, student: str) -> list[str]:
        """Say why each row that a TA has filled in for them doesn't count yet."""
        in_the_sheet = self.sheet.unread_rows(submission, student)
        return in_the_sheet + self._synced.unread_rows(submission, student)

    def keys_with_entries(self) -> list[Key]:
        """List the keys of this class for which something stands."""
        log, keys = self.record.log, []
        for key in log.keys:
            if key.question not in self._rules.questions or not self._owners.knows(key):
                continue
            standing = [entry for column in COLUMNS for entry in log.standing(key, column)]
            if not all(entry.is_blank for entry in standing):
                keys.append(key)
        return keys

    def write_sheet(self, keys: list[Key]) -> None:
        """Bring the rows of these keys up to date, and save the sheet."""
        steps = self.record.log.steps
        if not steps:
            return
        for question in sorted(self.record.written):
            if self.record.rubric(question):
                keys = [*keys, direction_key(question)]
        for key in dict.fromkeys(keys):
            self.sheet.show(key, self._answer_cell(key))
        self.sheet.file.set_revision(steps[-1].revision)
        if self.sheet.file.is_edited:
            with self.record.log.lock:
                if self.is_outdated:
                    raise Overtaken
                self._unsaved = self.sheet.file.save()

    def _take_in_sheet(self, out: Path) -> None:
        is_first = not self.record.log.steps
        if not self.sheet.view:
            upgrade.part_the_partners(self.sheet)
        if is_first:
            upgrade.put_back_the_journal(out, self.sheet)
        step = SheetChanges(self.sheet).step()
        if is_first:
            step.source = "upgrade"
            upgrade.keep_the_totals(step, self.sheet)
        if step.entries:
            self.record.add(step)
        if is_first:
            (out / upgrade.JOURNAL_NAME).unlink(missing_ok=True)

    def _choose(self, person: Person) -> HandIn | None:
        if person.ambiguity:
            chosen = self.record.log.shown(Key(person.student.id, SUBMISSION, "alone"), "mark")
            for hand_in in person.candidates:
                if hand_in.id == chosen.value:
                    return hand_in
        return person.default

    def _work(self) -> dict[str, Work]:
        work = {}
        for hand_in in dict.fromkeys(self._owners.hand_ins.values()):
            versions = dict.fromkeys(_HINTS, submission_version(hand_in.student.digest))
            work[hand_in.id] = own = Work(versions=versions, is_shared=hand_in.is_shared)
            if verdict := self._rules.verdicts.get(hand_in.id):
                own.versions |= {name: marked.version for name, marked in verdict.marked.items()}
        for person, counted in self.counted.items():
            own = work.setdefault(person.student.id, Work())
            own.counted = counted.id if counted else ""
            if person.ambiguity:
                candidates = sorted(f"{h.id} {h.student.digest}" for h in person.candidates)
                own.versions[SUBMISSION] = text_hash(*candidates)
        return work

    def _answer_cell(self, key: Key) -> str | None:
        """Say what a key's row is about. It is None where the work is unknown at present."""
        if key.scope == "rubric":
            return _DIRECTION_HINT if key.owner == DIRECTION else None
        if key.question in _HINTS:
            return _HINTS[key.question]
        hand_in = self._owners.hand_ins.get(key.owner)
        if key.scope == "alone":
            person = self._owners.people[key.owner]
            if key.question == SUBMISSION:
                return sheet_text(person.ambiguity)
            hand_in = self.counted[person]
        verdict = self._rules.verdicts.get(hand_in.id) if hand_in else None
        if verdict is None or key.question not in verdict.marked:
            return None
        shown = verdict.marked[key.question].shown
        if key.question == TOTAL and verdict.reasons and verdict.score is not None:
            return f"{shown} {_REVIEW_HINT}"
        return shown
