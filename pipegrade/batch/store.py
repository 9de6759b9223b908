"""The results folder. One atomic write of result.json finishes a student: what was graded, the
verdict and its history are all in that file, so no interruption can set them at odds."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from pipegrade.batch.history import Move, moves_between
from pipegrade.batch.inputs import Inputs
from pipegrade.errors import UserError
from pipegrade.files import write_atomically
from pipegrade.reports.roster import ROSTER_NAME, Roster
from pipegrade.results import Result

STUDENTS = "students"
RESULT_NAME = "result.json"
PAGE_NAME = "notebook.html"
LOG_NAME = "regrades.txt"
UNFINISHED_NAME = ".unfinished"
REPORTS = ("grades.csv", "marks.csv", "report.html", "answers.html", "feedback.zip")
ANOTHER_FOLDER = "Give another folder with --out."


class Record(Result):
    """A result as it is stored."""

    inputs: Inputs
    history: list[Move]

    def why_regrade(self, inputs: Inputs, protections: Mapping[str, bool]) -> str:
        """Empty if this result stands. `protections` are those that a run would have now."""
        if changed := inputs.changed_since(self.inputs):
            return f"{' and '.join(changed)} changed"
        if self.status == "grader-error":
            return "tried again"
        if any(protections.get(name) and not held for name, held in self.protections.items()):
            return "more protections available"
        return ""


def check_place(out: Path, submissions: Path) -> None:
    """Refuse a folder where results would be mixed with, or written over, other files."""
    place, source = out.resolve(), submissions.resolve()
    ours = (out / ROSTER_NAME).exists() or any(out.glob(f"{STUDENTS}/*/{RESULT_NAME}"))
    # Intake passes over a results folder among the submissions, but any other is a student's.
    a_students = place.is_relative_to(source) and out.exists() and not ours
    if place == source or a_students or source.is_relative_to(place / STUDENTS):
        raise UserError(
            f"Results in {out} would be mixed with the submissions in {submissions}, which are "
            f"never changed. {ANOTHER_FOLDER}"
        )
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. {ANOTHER_FOLDER}")
    if not ours and (found := [name for name in REPORTS if (out / name).exists()]):
        raise UserError(
            f"{out / found[0]} isn't from pipegrade and would be lost. {ANOTHER_FOLDER}"
        )


class Store:
    """To be used while the folder is locked."""

    def __init__(self, out: Path, lab_name: str) -> None:
        self.out, self._lab_name = out, lab_name

    def roster(self) -> Roster | None:
        try:
            roster = Roster.model_validate(self._load(self.out / ROSTER_NAME))
        except ValidationError:
            return None
        self._require_lab(roster.lab.name)
        return roster

    def record(self, student: str) -> Record | None:
        """None if there is none, or if it is damaged."""
        try:
            record = Record.model_validate(self._load(self.folder(student) / RESULT_NAME))
        except ValidationError:
            return None
        self._require_lab(record.lab)
        return record

    def page(self, student: str) -> str | None:
        path = self.folder(student) / PAGE_NAME
        return path.read_text(encoding="utf-8") if path.is_file() else None

    def folder(self, student: str) -> Path:
        return self.out / STUDENTS / student

    def students_with_results(self) -> list[str]:
        return sorted(path.parent.name for path in self.out.glob(f"{STUDENTS}/*/{RESULT_NAME}"))

    def begin(self, roster: Roster) -> None:
        for pattern in (".*.partial", f"{STUDENTS}/*/.*.partial"):
            for left_by_a_kill in self.out.glob(pattern):
                left_by_a_kill.unlink()
        (self.out / UNFINISHED_NAME).touch()
        write_atomically(self.out / ROSTER_NAME, _as_json(roster))
        for student in roster.students:
            self.folder(student.id).mkdir(parents=True, exist_ok=True)

    def end(self) -> None:
        (self.out / UNFINISHED_NAME).unlink()

    def save(
        self, student: str, result: Result, page: str | None, inputs: Inputs, why: str
    ) -> None:
        old = self.record(student)
        history = [*old.history, *moves_between(old, result, why)] if old else []
        own = {"student": student, "inputs": inputs, "history": history}
        if page is None:
            (self.folder(student) / PAGE_NAME).unlink(missing_ok=True)
        else:
            write_atomically(self.folder(student) / PAGE_NAME, page)
        write_atomically(
            self.folder(student) / RESULT_NAME, _as_json(Record.model_validate(dict(result) | own))
        )

    def log(self, lines: list[str]) -> list[str]:
        """Add the lines that the log of regrades lacks, and return those."""
        path = self.out / LOG_NAME
        logged = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
        if new := sorted(set(lines).difference(logged)):
            write_atomically(path, "".join(f"{line}\n" for line in logged + new))
        return new

    def _load(self, path: Path) -> object:
        try:
            content = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        version = content.get("format") if isinstance(content, dict) else None
        if isinstance(version, int) and version > 1:
            raise UserError(
                f"{path} is from a newer pipegrade (format {version}). "
                "Upgrade pipegrade, or give another folder with --out."
            )
        return content

    def _require_lab(self, name: str) -> None:
        if name != self._lab_name:
            raise UserError(
                f"{self.out} holds results of the lab {name!r}, not {self._lab_name!r}. "
                + ANOTHER_FOLDER
            )


def _as_json(model: Record | Roster) -> str:
    # Pydantic's own writer refuses the lone surrogates that a student's text may hold.
    return json.dumps(model.model_dump(), indent=2, ensure_ascii=False) + "\n"
