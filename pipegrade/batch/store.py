"""The results folder. One atomic write of result.json finishes a student: what was graded, the
verdict and its history are all in that file, so no interruption can set them at odds."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field

from pipegrade.batch.history import ScoreChange, changes_between
from pipegrade.batch.inputs import Inputs
from pipegrade.batch.place import ANOTHER_FOLDER, HANDOUT_NAME
from pipegrade.digest import digest
from pipegrade.errors import UserError
from pipegrade.files import write_atomically, write_if_changed
from pipegrade.intake.archive import DAMAGE
from pipegrade.intake.download import PLAIN
from pipegrade.intake.student import Student
from pipegrade.lab import Lab
from pipegrade.marks.cell_text import in_words
from pipegrade.marks.folder import (
    RESULT_NAME,
    ROSTER_NAME,
    STUDENTS,
    UNFINISHED_NAME,
    Roster,
    read_stored,
    student_folder,
    students_with_results,
)
from pipegrade.results import Graded, Result

SUBMISSION_NAME = "submission.zip"
NOTEBOOK_NAME = "notebook.ipynb"
OLD_PAGE_NAME = "notebook.html"
LOG_NAME = "regrades.txt"
TRIED_AGAIN = "tried again"


class StoredResult(Result):
    """A stored result also says what it was made from, and how it has changed."""

    inputs: Inputs
    history: list[ScoreChange]
    copy_of: str = Field(default="", exclude=True)
    """The partner whose result this repeats, for a member of a group who handed in nothing."""

    def why_regrade(self, inputs: Inputs, protections: Mapping[str, bool]) -> str:
        """Say why this result can't stand, if so. `protections` are those that a run has now."""
        if changed := inputs.changed_since(self.inputs):
            return f"{in_words(changed)} changed"
        if self.status == "grader-error":
            return TRIED_AGAIN
        if any(protections.get(name) and not held for name, held in self.protections.items()):
            return "more protections available"
        return TRIED_AGAIN if self.retry else ""

    def is_better_than(self, retried: Result) -> bool:
        if self.score is None or retried.score is None:
            return self.score is not None
        # A result from the notebook's own environment replaces one from a substitute.
        is_final = not retried.retry and retried.environment != self.environment
        return self.score > retried.score and not is_final


def content_digest(files: Mapping[str, bytes]) -> str:
    """Make a digest that is the same for the same contents, whatever the files are called."""
    return digest({hashlib.sha256(content).hexdigest(): b"" for content in files.values()})


class Store:
    """The store reads and writes a results folder, which its caller must have locked."""

    def __init__(self, out: Path, lab: Lab) -> None:
        self.out, self._lab = out, lab

    def roster(self) -> Roster:
        """List who has a folder. Deleting it is the way to take a student out of the class."""
        roster = read_stored(self.out / ROSTER_NAME, Roster)
        roster = roster or Roster(lab=self._lab.manifest, system=PLAIN, students=[])
        self._require_lab(roster.lab.name)
        roster.lab = self._lab.manifest
        students = {s.id: s for s in roster.students if self.folder(s.id).is_dir()}
        for name in students_with_results(self.out):
            # Reading each result refuses a folder of another lab before anything is written.
            if self.record(name) and name not in students:
                students[name] = Student(id=name)
        roster.students = list(students.values())
        return roster

    def record(self, student: str) -> StoredResult | None:
        """Read the student's own result. A missing or damaged one gives None."""
        record = read_stored(self.folder(student) / RESULT_NAME, StoredResult)
        if record is None or record.copy_of:
            return None
        self._require_lab(record.lab)
        return record

    def files(self, student: Student) -> dict[str, bytes] | None:
        """Read the submission on file, if it is whole and the one that the roster describes."""
        try:
            with zipfile.ZipFile(self.folder(student.id) / SUBMISSION_NAME) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
        except PermissionError:
            raise
        except DAMAGE:
            return None
        return files if student.digest in ("", content_digest(files)) else None

    def keep_files(self, student: Student, files: dict[str, bytes]) -> None:
        if self.files(student) == files:
            return
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        write_atomically(self.folder(student.id) / SUBMISSION_NAME, packed.getvalue())

    def folder(self, student: str) -> Path:
        return student_folder(self.out, student)

    def rename(self, old: str, new: str) -> None:
        self.folder(old).rename(self.folder(new))

    def begin(self, roster: Roster) -> None:
        """Mark the folder as unfinished, and write the roster."""
        for pattern in (".*.partial", f"{STUDENTS}/*/.*.partial"):
            for left_by_a_kill in self.out.glob(pattern):
                left_by_a_kill.unlink(missing_ok=True)
        (self.out / UNFINISHED_NAME).touch()
        write_if_changed(self.out / ROSTER_NAME, _as_json(roster))
        write_if_changed(self.out / HANDOUT_NAME, self._lab.release)

    def end(self) -> None:
        (self.out / UNFINISHED_NAME).unlink()

    def save(self, student: str, graded: Graded, inputs: Inputs, why: str) -> None:
        """Store a result. That of a second try is dropped if the first was better."""
        old, result, folder = self.record(student), graded.result, self.folder(student)
        if old and why == TRIED_AGAIN and old.is_better_than(result):
            return
        history = [*old.history, *changes_between(old, result, why)] if old else []
        own = {"student": student, "inputs": inputs, "history": history}
        (folder / OLD_PAGE_NAME).unlink(missing_ok=True)
        if graded.notebook is None:
            (folder / NOTEBOOK_NAME).unlink(missing_ok=True)
        else:
            write_atomically(folder / NOTEBOOK_NAME, json.dumps(graded.notebook))
        write_atomically(
            folder / RESULT_NAME, _as_json(StoredResult.model_validate(dict(result) | own))
        )

    def log(self, lines: list[str]) -> list[str]:
        """Add the lines that the log of regrades lacks, and return those."""
        path = self.out / LOG_NAME
        logged = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
        if new := sorted(set(lines).difference(logged)):
            write_atomically(path, "".join(f"{line}\n" for line in logged + new))
        return new

    def _require_lab(self, name: str) -> None:
        if name != self._lab.name:
            raise UserError(
                f"{self.out} holds results of the lab {name!r}, not {self._lab.name!r}. "
                + ANOTHER_FOLDER
            )


def _as_json(model: StoredResult | Roster) -> str:
    # Pydantic's own writer refuses the lone surrogates that a student's text may hold.
    text = io.StringIO()
    # `dumps` would hold every token of a large class at once.
    json.dump(model.model_dump(), text, indent=2, ensure_ascii=False)
    return text.getvalue() + "\n"
