"""The "conflicted copies" that Dropbox and the like leave beside a file that two computers wrote.

Each service names them in its own way and language, but all add to the name and keep its ending.
"""

from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.marks.class_options import OPTIONS_NAME
from pipegrade.marks.entry_rules import EntryRules
from pipegrade.marks.folder import ROSTER_NAME
from pipegrade.marks.log import LOG_NAME, SHEET_NAME, Log
from pipegrade.marks.mark_record import Record
from pipegrade.marks.merged_logs import merge_log
from pipegrade.marks.sheet import MarkSheet
from pipegrade.marks.sheet_changes import SheetChanges
from pipegrade.marks.sheet_file import SheetFile

_EVERYONE = ""


class SyncedFiles:
    """Other logs are merged into ours. Another sheet may be unfinished, so its grades only wait."""

    def __init__(self, record: Record, rules: EntryRules) -> None:
        self._record, self._rules = record, rules
        self._out = record.log.path.parent
        self._stamps = self._read_stamps()
        self._refuse_other_settings()
        self._logs = [Log(self._out, path.name) for path in self._copies_of(LOG_NAME)]
        self._unread: dict[str, list[str]] = {}
        self.warnings = [
            f"The entries of {log.path.name} count too. They are now in {LOG_NAME}, so you can "
            "delete that copy."
            for log in self._logs
        ]

    @property
    def is_outdated(self) -> bool:
        return self._read_stamps() != self._stamps

    def take_in_their_sheet(self, file: SheetFile) -> bool:
        """Read a sheet that is a view of another log into that log, and tell whether it is one."""
        record = self._record_of(file)
        if record is self._record:
            return False
        step = self._changes(file, record).step()
        if step.entries:
            record.add(step)
            self._stamps = self._read_stamps()
        return True

    def merge_logs(self) -> None:
        for log in self._logs:
            merge_log(log, self._record.log)

    def check_other_sheets(self) -> None:
        """Note whose entries are only in a copy of the sheet."""
        for path in self._copies_of(SHEET_NAME):
            owners = self._owners_of_unread_entries(path)
            if not owners:
                continue
            problem = (
                f"`{path.name}` has entries that are not read. To take them in, save it as "
                f"{SHEET_NAME} and delete it. Otherwise move it out of the results."
            )
            self.warnings.append(problem)
            for owner in owners:
                self._unread.setdefault(owner, []).append(problem)

    def unread_rows(self, submission: str, student: str) -> list[str]:
        problems = []
        for owner in (_EVERYONE, submission, student):
            problems += self._unread.get(owner, [])
        return list(dict.fromkeys(problems))

    def _owners_of_unread_entries(self, path: Path) -> set[str]:
        try:
            file = SheetFile(self._out, path.name)
        except UserError:
            return set()  # It is some other table.
        record = self._record_of(file)
        try:
            entries = self._changes(file, record).typed_and_unread()
        except UserError:
            return {_EVERYONE}
        keys = [entry.key for entry in entries]
        return {_EVERYONE if key.scope == "rubric" else key.owner for key in keys}

    def _changes(self, file: SheetFile, record: Record) -> SheetChanges:
        return SheetChanges(MarkSheet(file, record, self._rules))

    def _record_of(self, file: SheetFile) -> Record:
        if not self._record.log.number_of(file.revision):
            for log in self._logs:
                if log.number_of(file.revision):
                    return Record(log, self._record.lab)
        return self._record

    def _refuse_other_settings(self) -> None:
        for name in (ROSTER_NAME, OPTIONS_NAME):
            for path in self._copies_of(name):
                raise UserError(
                    f"{path} is a second {name}, so two computers may have graded at once. Move it "
                    "out of that folder, and run the latest `pipegrade grade` of each again."
                )

    def _copies_of(self, name: str) -> list[Path]:
        stem, ending = name.split(".")
        return sorted(filter(Path.is_file, self._out.glob(f"{stem}[!a-z]*.{ending}")))

    def _read_stamps(self) -> dict[Path, int]:
        paths = [*self._copies_of(LOG_NAME), *self._copies_of(SHEET_NAME)]
        return {path: path.stat().st_mtime_ns for path in paths}
