"""`marks.log` is the one record of what TAs have entered. It only ever grows.

Each line is a step: entries that were made together, and count together or not at all. An entry
stands until a later one names it in `replaces`. Its author can only replace what they saw, so two
entries that were made unaware of each other both stand, and are a conflict if they differ.
"""

import json
import os
import secrets
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from pipegrade.errors import UserError
from pipegrade.files import copy_permissions
from pipegrade.marks.entries import Column, Key
from pipegrade.marks.folder import file_lock

LOG_NAME = "marks.log"
SHEET_NAME = "marks.csv"

Source = Literal["page", "marks.csv", "upgrade", "pipegrade"]


class Entry(BaseModel):
    """A value for one cell. The points and the rubric items of a key are one cell, `mark`."""

    key: Key
    column: Column = "mark"
    value: str = ""
    rubric: tuple[str, ...] = ()
    about: str = ""
    """The version of the submission's work that its author saw."""
    is_solo: bool = False
    """Whether, as far as its author knew, the submission was one student's."""
    doubt: str = ""
    """Why it must be confirmed, whatever becomes of the work."""
    keeps_total: bool = False
    """Whether an older release counted it despite the doubt, so that the total is still shown."""
    is_implied: bool = False
    """Whether nobody typed it, and it follows from another entry of its step."""
    replaces: list[int] = []
    """The steps whose entries for this cell it replaces."""
    replaced: str = ""
    """What those entries said."""
    step: int = 0

    @property
    def is_blank(self) -> bool:
        return not (self.value or self.rubric)

    @property
    def text(self) -> str:
        return " ".join([self.value, *self.rubric]).strip()

    def says_the_same(self, other: "Entry") -> bool:
        return self.value == other.value and set(self.rubric) == set(other.rubric)

    def replacing(self, earlier: list["Entry"]) -> "Entry":
        replaced = " or ".join(entry.text for entry in earlier)
        return self.but(replaces=[entry.step for entry in earlier], replaced=replaced)

    def but(self, **changes: object) -> "Entry":
        return self.model_copy(update=changes)


class Work(BaseModel):
    """What there is to mark under one id. It tells what an older copy of the sheet showed."""

    versions: dict[str, str] = {}
    """The version of the work, by question."""
    is_shared: bool = False
    counted: str = ""
    """The id of the submission that counts for the student with this id."""


class Step(BaseModel):
    source: Source
    entries: list[Entry] = []
    work: dict[str, Work] = {}
    """The work that is new or has changed, by id."""
    window: str = ""
    """The page's window that it came from, or the copy of the sheet."""
    gesture: str = ""
    """Steps of one window in a row that share this, such as of typing, are undone together."""
    undoes: list[int] = []
    view: int = 0
    """The last step that the page or the sheet showed. It is 0 where that is unknown."""
    revision: str = ""
    """Its number, and random digits that tell it from the steps of another folder's log."""
    origin: str = ""
    """Its revision in the log in which it was made, if that was another computer's."""
    time: str = ""

    @property
    def first_revision(self) -> str:
        return self.origin or self.revision

    @property
    def number(self) -> int:
        return int(self.revision.partition("-")[0])


class Overtaken(Exception):
    """Someone else has added to the log, or saved the sheet, since they were read."""


def marks_lock(out: Path) -> FileLock:
    return file_lock(out / ".marks-lock")


class Log:
    """Wherever a method takes `at`, it answers as of that step."""

    def __init__(self, out: Path, name: str = LOG_NAME) -> None:
        self.path, self.lock = out / name, marks_lock(out)
        self.steps: list[Step] = []
        self._entries: dict[Key, list[Entry]] = defaultdict(list)
        self._work: dict[str, list[tuple[int, Work]]] = defaultdict(list)
        self._numbers: dict[str, int] = {}
        self._stamp = self._read_stamp()
        self._whole_bytes = 0
        if self.path.exists():
            self._read()

    @property
    def is_outdated(self) -> bool:
        return self._read_stamp() != self._stamp

    @property
    def keys(self) -> list[Key]:
        return list(self._entries)

    @property
    def owners_of_work(self) -> list[str]:
        return list(self._work)

    def step(self, number: int) -> Step:
        return self.steps[number - 1]

    def number_of(self, revision: str) -> int:
        """Give the number of the step with this revision, or 0 if this log has none."""
        return self._numbers.get(revision, 0)

    def history(self, key: Key) -> list[Entry]:
        return self._entries.get(key, [])

    def standing(self, key: Key, column: Column, at: int | None = None) -> list[Entry]:
        """List the entries for a cell that nothing has replaced, the oldest first."""
        standing: list[Entry] = []
        for entry in self.history(key):
            if at is not None and entry.step > at:
                break
            if entry.column == column:
                standing = [old for old in standing if old.step not in entry.replaces]
                standing.append(entry)
        return standing

    def shown(self, key: Key, column: Column, at: int | None = None) -> Entry:
        """Give the latest entry for a cell, or a blank one."""
        standing = self.standing(key, column, at)
        return standing[-1] if standing else Entry(key=key, column=column)

    def work(self, owner: str, at: int | None = None) -> Work | None:
        for number, work in reversed(self._work.get(owner, [])):
            if at is None or number <= at:
                return work
        return None

    def last_change_of_work(self, owner: str) -> int:
        return self._work[owner][-1][0] if owner in self._work else 0

    def append(self, step: Step) -> None:
        """Put a step on the disk. If that fails, it is taken back and never counts."""
        number = len(self.steps) + 1
        step.revision = f"{number}-{secrets.token_hex(3)}"
        step.time = step.time or datetime.now(UTC).isoformat(timespec="seconds")
        step.entries = [entry.but(step=number) for entry in step.entries]
        line = b"\n" + json.dumps(step.model_dump(exclude_defaults=True)).encode()
        is_new = not self.path.exists()
        with self.lock:
            if self.is_outdated:
                raise Overtaken
            try:
                self._write(line)
            finally:
                self._stamp = self._read_stamp()
        if is_new:
            copy_permissions(self.path.with_name(SHEET_NAME), self.path)
        self._whole_bytes += len(line)
        self._take(step)

    def _write(self, line: bytes) -> None:
        with self.path.open("ab", buffering=0) as file:
            file.truncate(self._whole_bytes)
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(self._whole_bytes)
                raise

    def _read(self) -> None:
        lines = self.path.read_bytes().split(b"\n")
        end = -1
        for line_number, line in enumerate(lines, 1):
            end += 1 + len(line)
            if not line.strip():
                continue
            try:
                content = json.loads(line)
            except ValueError:
                if line_number == len(lines):
                    return  # A kill left half of a step, which was never reported as saved.
                raise self._damaged(line_number) from None
            try:
                step = Step.model_validate(content)
                is_next = step.number == len(self.steps) + 1
            except ValueError:
                is_next = False
            if not is_next:
                raise self._damaged(line_number)
            self._take(step)
            self._whole_bytes = end

    def _take(self, step: Step) -> None:
        self.steps.append(step)
        number = len(self.steps)
        self._numbers[step.revision] = number
        for entry in step.entries:
            self._entries[entry.key].append(entry)
        for owner, work in step.work.items():
            self._work[owner].append((number, work))

    def _damaged(self, line_number: int) -> UserError:
        return UserError(
            f"{self.path}, line {line_number} is damaged, or is from a newer pipegrade. Put back a "
            "copy of the file, or move it out of that folder to go on with what "
            f"{SHEET_NAME} holds."
        )

    def _read_stamp(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns
