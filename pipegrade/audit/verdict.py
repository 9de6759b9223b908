"""Audits one notebook or script, in the environment that it was most likely written in."""

import ast
import time
from dataclasses import dataclass, replace
from pathlib import Path

from pipegrade.audit.report import Report
from pipegrade.config import Config
from pipegrade.intake.unassigned import Found
from pipegrade.judge.evidence import choose
from pipegrade.runner import template
from pipegrade.runner.environments.cache import Unavailable, interpreter
from pipegrade.runner.environments.catalog import Environment, own_environment
from pipegrade.runner.environments.light_libraries import LIGHT_LIBRARIES, with_light_libraries
from pipegrade.runner.settings import RunSettings
from pipegrade.runner.worker.magics import parse_cell
from pipegrade.submission import Submission
from pipegrade.text import decode

_RUNS = 5
"""The total limit covers a file's own run, a twin, and the runs that find the line."""


@dataclass(frozen=True)
class AuditOptions:
    """What all files of one command share."""

    paths: list[Path]
    data: dict[str, bytes]
    """The tables of `--data`, by their names."""
    seconds: float
    """The CPU time that one cell may take."""
    config: Config


class FileAudit:
    def __init__(self, found: Found, options: AuditOptions) -> None:
        self.name = found.name
        self._found, self._options = found, options
        times = {"cell_seconds": options.seconds, "total_seconds": _RUNS * options.seconds}
        limits = options.config.limits.model_copy(update=times)
        # One for all environments, so that their runs share the limit.
        self._settings = RunSettings(limits, options.config.seed, data=[], secrets=options.paths)

    def stop(self) -> None:
        """Make `run` end soon. Any thread may call this."""
        self._settings.deadline = 0

    def run(self) -> Report:
        found, submission = self._found, self._found.submission
        if submission is None:
            return Report(found.name, reason=found.problem)
        if not any(cell.ran or cell.error for cell in submission.cells):
            # A script or a cleared notebook shows no outputs, and is handed in because it works.
            cells = [replace(cell, ran=True) for cell in submission.cells]
            submission = replace(submission, cells=cells)
        imported = _imported_libraries(submission)
        report = self._audit_where_it_runs(submission, imported)
        _explain_withheld(report, imported & found.withheld)
        if found.script:
            report.count_lines_in(found.script)
        return report

    def _audit_where_it_runs(self, submission: Submission, imported: set[str]) -> Report:
        """Code that runs whole in no environment may still show a leak in the part that does."""
        environments = choose(self._options.config, submission).environments
        environments.sort(key=lambda each: _count_absent(imported, each))
        reports: dict[Environment, Report] = {}
        gave_way: dict[Environment, str] = {}
        for environment in environments:
            try:
                python = self._python_of(environment, imported)
            except Unavailable:
                continue
            give_way = environment != environments[-1]
            report, may_run_better = self._audit_in(submission, environment, python, give_way)
            if report.findings or not may_run_better or self._settings.out_of_time:
                return report
            reports[environment] = report
            if give_way:
                gave_way[environment] = python
        if not reports:
            own = own_environment()
            gave_way[own] = self._python_of(own, imported)
        for environment, python in gave_way.items():
            reports[environment], _ = self._audit_in(submission, environment, python, False)
            if reports[environment].findings:
                return reports[environment]
        return next(iter(reports.values()))

    def _python_of(self, environment: Environment, imported: set[str]) -> str:
        """The time that an installation takes is not the file's."""
        began = time.monotonic()
        try:
            python = interpreter(environment)
            lacking = [name for name in imported if not environment.has(name)]
            if LIGHT_LIBRARIES.isdisjoint(lacking):
                return python
            return with_light_libraries(environment, python)
        finally:
            if self._settings.deadline:
                self._settings.deadline += time.monotonic() - began

    def _audit_in(
        self, submission: Submission, environment: Environment, python: str, give_way: bool
    ) -> tuple[Report, bool]:
        """Give the verdict, and whether the code may run better in another environment."""
        template.current(python)
        # Imported only now, while the template does its own imports.
        from pipegrade.judge.handout import cell_facts
        from pipegrade.leakage.audit import AuditedCode, audit_code

        lent = _lent_tables(submission, self._options.data)
        files = submission.files | lent
        self._settings.data = [name for name in files if not name.endswith(".py")]
        self._settings.python = python
        cells, authors_errors = [], {}
        for number, cell in enumerate(submission.cells, 1):
            if cell.kind == "code":
                cells.append((number, cell.source))
            if cell.error:
                authors_errors[number] = cell.error
        code = AuditedCode(
            cells=cells,
            files=files,
            settings=self._settings,
            facts=cell_facts(submission),
            stand_in=next(iter(lent), None),
            authors_errors=authors_errors,
        )
        outcome = audit_code(code, give_way=give_way)
        report = Report(
            submission.filename,
            findings=outcome.findings,
            reason=outcome.why_untested,
            notes=outcome.notes,
            environment=environment.name,
            cells=submission.cells,
            stood_in=dict.fromkeys(outcome.stood_in, code.stand_in or ""),
            absent_libraries=sorted(outcome.absent),
        )
        return report, outcome.environment_matters


def _explain_withheld(report: Report, modules: set[str]) -> None:
    """Without a module that it calls, the code is not what its author ran, and gets no verdict."""
    for module in sorted(modules - LIGHT_LIBRARIES):
        is_missed = report.verdict == "untested" and not own_environment().has(module)
        if is_missed or module in report.absent_libraries:
            report.findings = []
            report.reason = (
                f"It imports {module}.py, which lies beside it and counts as another student's "
                "work. If both are one student's, give this file alone."
            )


def _count_absent(imported: set[str], environment: Environment) -> int:
    """The light libraries and a stand-in for otter can be had in any environment."""
    return sum(not environment.has(name) for name in imported - LIGHT_LIBRARIES - {"otter"})


def _lent_tables(submission: Submission, data: dict[str, bytes]) -> dict[str, bytes]:
    """A file's own table wins over one of `--data` with the same name."""
    own = {name.rpartition("/")[2].lower() for name in submission.files}
    return {name: table for name, table in data.items() if name.lower() not in own}


def _imported_libraries(submission: Submission) -> set[str]:
    """Find what the code and its modules import. Nothing is ever installed by these names."""
    sources = [cell.source for cell in submission.cells if cell.kind == "code"]
    sources += [decode(text) for name, text in submission.files.items() if name.endswith(".py")]
    names: set[str] = set()
    for source in sources:
        try:
            tree = parse_cell(source)
        except SyntaxError:
            continue
        for node in ast.walk(tree):
            names.update(_modules_imported_by(node))
    return {name.partition(".")[0] for name in names}


def _modules_imported_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [node.module]
    if isinstance(node, ast.Attribute) and node.attr in ("read_excel", "to_excel"):
        return ["openpyxl"]  # pandas imports it, or xlrd, for these
    return []
