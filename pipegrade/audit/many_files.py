"""Audits several files at once, and keeps each verdict until the command has finished."""

import json
import os
import queue
import threading
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from pipegrade.audit.report import Report
from pipegrade.audit.verdict import AuditOptions, FileAudit
from pipegrade.digest import digest
from pipegrade.errors import UserError
from pipegrade.files import write_atomically
from pipegrade.intake.unassigned import Found, find_work
from pipegrade.judge.evidence import FORCE_VARIABLE
from pipegrade.lab import PACKAGE
from pipegrade.runner.environments.cache import cache_folder

_REPORT = TypeAdapter(Report)


def count_files(paths: list[Path]) -> int:
    """Refuse a path without any code, before anything runs."""
    total = 0
    for path in dict.fromkeys(paths):
        count = sum(1 for _ in find_work([path], guess_tables=False))
        if count == 0:
            raise UserError(f"There is no notebook (.ipynb) or script (.py) in {path}.")
        total += count
    return total


def audit_files(options: AuditOptions, jobs: int) -> Generator[tuple[int, Report]]:
    """Give each file's position and its report, as they are finished.

    A job is a thread, since nearly all its time is spent waiting for a worker.
    """
    saved = _SavedReports(options)
    finished: queue.SimpleQueue[tuple[int, Report | Exception]] = queue.SimpleQueue()
    running: dict[int, tuple[FileAudit, Path]] = {}

    def audit(position: int, file_audit: FileAudit) -> None:
        try:
            finished.put((position, file_audit.run()))
        except Exception as error:  # one file must not cost the others their verdicts
            finished.put((position, error))

    def next_finished() -> tuple[int, Report]:
        position, outcome = finished.get()
        file_audit, path = running.pop(position)
        if isinstance(outcome, Exception):
            return position, _failure(file_audit.name, outcome)
        saved.write(path, outcome)
        return position, outcome

    try:
        for position, found in enumerate(find_work(options.paths, not options.data)):
            path = saved.path_of(found)
            if report := saved.read(path):
                yield position, report
                continue
            file_audit = FileAudit(found, options)
            running[position] = file_audit, path
            threading.Thread(target=audit, args=[position, file_audit], daemon=True).start()
            if len(running) == jobs:
                yield next_finished()
        while running:
            yield next_finished()
    finally:
        for file_audit, _ in running.values():
            file_audit.stop()
    saved.delete()


def _failure(name: str, error: Exception) -> Report:
    cause = f"{type(error).__name__}: {error}".rstrip(".")
    reason = f"The audit failed, which is not the student's fault: {cause}. Run it again."
    return Report(name, reason=reason)


class _SavedReports:
    """What an interrupted command leaves for the next. Auditing goes on if it can't be written."""

    def __init__(self, options: AuditOptions) -> None:
        self._folder = cache_folder() / "unfinished-audits"
        installed = max(path.stat().st_mtime for path in PACKAGE.rglob("*.py"))
        self._options = [
            *(installed, os.environ.get(FORCE_VARIABLE)),
            *(options.seconds, digest(options.data), repr(options.config)),
        ]
        self._paths: list[Path] = []

    def path_of(self, found: Found) -> Path:
        """The name changes with all that a verdict depends on."""
        work = found.submission
        described: list[object] = [self._options, found.name, found.problem, found.script]
        described.append(sorted(found.withheld))
        if work:
            described += [repr(work.cells), digest(work.files), work.from_colab, work.python]
        path = self._folder / f"{digest({'': json.dumps(described).encode()})}.json"
        self._paths.append(path)
        return path

    def read(self, path: Path) -> Report | None:
        try:
            return _REPORT.validate_json(path.read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, path: Path, report: Report) -> None:
        with suppress(OSError, ValueError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, _REPORT.dump_json(report))

    def delete(self) -> None:
        for path in self._paths:
            with suppress(OSError):
                path.unlink()
