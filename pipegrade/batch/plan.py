"""Deciding who needs grading, and storing what comes back."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipegrade.batch.inputs import Inputs, files_input
from pipegrade.batch.jobs import Order
from pipegrade.batch.resubmissions import doubt_of_the_order
from pipegrade.batch.store import TRIED_AGAIN, Store, StoredResult
from pipegrade.digest import digest
from pipegrade.intake.student import ORDER_IN_DOUBT, Student
from pipegrade.judge.stock_otter import is_stock
from pipegrade.lab import Lab
from pipegrade.results import Graded, Result, ReviewReason


@dataclass(slots=True)
class PendingResult:
    """This stands for a student who needs a result."""

    student: Student
    why: str
    files_input: str
    notebook: str = ""
    """The name of their file, if they handed in a notebook and nothing else."""


class Plan:
    """Identical submissions are graded once, under a key that is the digest of their files."""

    def __init__(
        self, lab: Lab, store: Store, inputs: Inputs, protections: Mapping[str, bool]
    ) -> None:
        # Only our own build makes sure that no hidden test relies on a public one.
        self._lab = replace(lab, shows_public_tests=is_stock(lab))
        self._store, self._inputs, self._protections = store, inputs, protections
        self._waiting: dict[str, list[PendingResult]] = defaultdict(list)
        self._ordered: dict[str, str] = {}
        self.reasons: Counter[str] = Counter()
        """How many students get a new result, for each reason."""

    def add(self, student: Student, files: dict[str, bytes]) -> None:
        waiting = self._needs(student, files_input(files, student.review))
        if waiting is None:
            return
        if len(files) == 1 and _is_plain_notebook_name(*files):
            [(waiting.notebook, content)] = files.items()
            files = {"": content}
        self._waiting[digest(files)].append(waiting)

    def add_refusal(self, student: Student, refusal: Result) -> None:
        """Store the result of a student whose files couldn't even be taken from the download."""
        if waiting := self._needs(student, files_input({}, student.review + refusal.reasons)):
            self._save(waiting, Graded(refusal))

    def first_tries(self) -> list[str]:
        return [key for key in self._waiting if not self._is_retry(key)]

    def retries(self) -> list[str]:
        return [key for key in self._waiting if self._is_retry(key)]

    def students(self, keys: Iterable[str]) -> int:
        return sum(len(self._waiting[key]) for key in keys)

    def orders(self, keys: Iterable[str], secrets: Sequence[Path]) -> Iterator[Order]:
        for key in keys:
            first = self._waiting[key][0]
            files = self._store.files(first.student) or {}
            if stand_in := self._shared_name(key):
                files = {stand_in: files.get(first.notebook, b"")}
            self._ordered[first.student.id] = key
            yield Order(self._lab, first.student.id, files, secrets)

    def finish(self, graded: Graded) -> int:
        """Store a result for all who wait for it, and return how many they are."""
        key = self._ordered.pop(graded.result.student)
        stand_in, is_retry = self._shared_name(key), self._is_retry(key)
        students = self._waiting.pop(key)
        for waiting in students:
            result = graded.result
            if stand_in:
                result = _with_file_name(result, stand_in, waiting.notebook)
            self._save(waiting, Graded(result, graded.notebook))
            waiting.why = TRIED_AGAIN
        if not is_retry and _may_do_better(graded.result):
            self._waiting[key] = students
        return len(students)

    def _needs(self, student: Student, files: str) -> PendingResult | None:
        record = self._store.record(student.id)
        inputs = self._inputs.model_copy(update={"files": files})
        why = record.why_regrade(inputs, self._protections) if record else "new"
        if not why:
            return None
        self.reasons[why] += 1
        return PendingResult(student, why, files)

    def _is_retry(self, key: str) -> bool:
        return all(waiting.why == TRIED_AGAIN for waiting in self._waiting[key])

    def _shared_name(self, key: str) -> str:
        """Where equal notebooks have different names, make up one that is nobody's."""
        names = {waiting.notebook for waiting in self._waiting[key]}
        return f"{key[:16]}.ipynb" if len(names) > 1 else ""

    def _doubt_of_the_order(self, waiting: PendingResult, result: Result) -> ReviewReason | None:
        """Changed tests move the points, but say nothing new of which files are the older."""
        record = self._store.record(waiting.student.id)
        if record is None or not _is_a_regrade(waiting, record):
            return doubt_of_the_order(waiting.student, result)
        if ORDER_IN_DOUBT not in record.reasons:
            return None
        return ReviewReason(ORDER_IN_DOUBT, tuple(record.reason_questions.get(ORDER_IN_DOUBT, [])))

    def _save(self, waiting: PendingResult, graded: Graded) -> None:
        student, result = waiting.student, graded.result.model_copy()
        reasons = list(student.review)
        if doubt := self._doubt_of_the_order(waiting, result):
            reasons.append(doubt.text)
            if doubt.questions:
                questions = {doubt.text: list(doubt.questions)}
                result.reason_questions = result.reason_questions | questions
        if reasons:
            result.reasons = list(dict.fromkeys(result.reasons + reasons))
            result.status = "review" if result.status == "graded" else result.status
        inputs = self._inputs.model_copy(update={"files": waiting.files_input})
        self._store.save(student.id, Graded(result, graded.notebook), inputs, waiting.why)


def _is_a_regrade(waiting: PendingResult, record: StoredResult) -> bool:
    """Tell whether the same files have had a score before, on a try that went well."""
    has_same_files = record.inputs.files == waiting.files_input
    return has_same_files and record.score is not None and waiting.why != TRIED_AGAIN


def _is_plain_notebook_name(path: str) -> bool:
    return path.endswith(".ipynb") and "/" not in path


def _may_do_better(result: Result) -> bool:
    is_perfect = result.status == "graded" and result.score == result.max_score
    return result.status == "grader-error" or (result.retry and not is_perfect)


def _with_file_name(result: Result, old: str, new: str) -> Result:
    text = json.dumps(result.model_dump()).replace(old, json.dumps(new)[1:-1])
    return Result.model_validate(json.loads(text))
