"""From the cells of work that no lab describes to a verdict, with every leak and its worth."""

import contextlib
import time
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from pipegrade.leakage import blind_spots, untested
from pipegrade.leakage.dependencies import statements_of
from pipegrade.leakage.engine import DISTURBED, UNREADABLE
from pipegrade.leakage.evaluations import find_evaluations, last_cell_with_a_use
from pipegrade.leakage.held_out import Evaluation, events_of
from pipegrade.leakage.kinds import finding_for
from pipegrade.leakage.record import Record, record_of
from pipegrade.leakage.survey import Survey
from pipegrade.results import Finding, Note
from pipegrade.runner.run import CellFacts, Cells, Run
from pipegrade.runner.settings import WALL_FACTOR, RunSettings
from pipegrade.runner.work import PipedWork
from pipegrade.runner.worker.absent_libraries import OTHER_VERSION
from pipegrade.runner.worker.recorder.orders import Orders

_SHARE_OF_FIRST_RUN = 0.4
"""Of the time that is left. The rest is for testing what the first run has got to."""
_SHARE_OF_A_LOOP = 0.25
"""Of the time that a cell may take."""


@dataclass
class AuditedCode:
    cells: Cells
    files: dict[str, bytes]
    settings: RunSettings
    facts: dict[int, CellFacts]
    stand_in: str | None = None
    """The one of `files` that is read in place of a table that can't be found."""
    authors_errors: dict[int, str] = field(default_factory=dict)
    """For each cell that failed for its author, the type of the error."""


@dataclass
class AuditOutcome:
    findings: list[Finding] = field(default_factory=list)
    why_untested: str = ""
    """It is empty where there are findings."""
    notes: list[Note] = field(default_factory=list)
    environment_matters: bool = False
    """Something failed here that may work with other versions of the libraries."""
    stood_in: list[str] = field(default_factory=list)
    """The names of the tables for which one of another name was read."""
    absent: list[str] = field(default_factory=list)
    """The libraries for which placeholders were used."""


def audit_code(code: AuditedCode, since: int = 0, give_way: bool = False) -> AuditOutcome:
    """Only scores from the cell `since` on count, or else the last ones before it.

    With `give_way`, no twin runs if the code may run better in another environment.
    """
    patience = _SHARE_OF_A_LOOP * code.settings.limits.cell_seconds
    orders = Orders(audit=True, patience=patience, stand_in=code.stand_in)
    try:
        work = _first_run(code, orders)
        record = record_of(work)
        if record.of("source", "fit", "cross-validation") and not find_evaluations(record):
            orders = orders._replace(every_table=True)
            work = _first_run(code, orders)
        return _outcome(code, work, orders, since, give_way)
    except UNREADABLE:
        return AuditOutcome(why_untested=DISTURBED.reason)


def _first_run(code: AuditedCode, orders: Orders) -> PipedWork:
    settings = code.settings
    run = Run(code.cells, code.files, settings, orders=orders, facts=code.facts)
    seconds = _SHARE_OF_FIRST_RUN * (settings.limits.total_seconds - settings.used_seconds)
    cpu_limit = settings.used_seconds + seconds
    wall_limit = time.monotonic() + WALL_FACTOR * seconds
    with contextlib.closing(run):
        while run.position < len(code.cells) and not settings.out_of_time:
            run.advance(run.position + 1)
            if settings.used_seconds > cpu_limit or time.monotonic() > wall_limit:
                break
    return PipedWork(run, {})


def _outcome(
    code: AuditedCode, work: PipedWork, orders: Orders, since: int, give_way: bool
) -> AuditOutcome:
    record = record_of(work)
    since = min(since, last_cell_with_a_use(record))
    evaluations = find_evaluations(record, since)
    outcome = _of_first_run(code, work, evaluations, since)
    if give_way and outcome.environment_matters:
        return outcome
    survey = Survey(work, orders)
    survey.find_all(evaluations, since)
    _add_results(outcome, survey, work)
    return outcome


def _of_first_run(
    code: AuditedCode, work: PipedWork, evaluations: list[Evaluation], since: int
) -> AuditOutcome:
    """Give what is known before any twin has run."""
    record = record_of(work)
    errors = [error for cell, error in work.run.errors() if cell >= since]
    untested.excuse_authors_failures(record, errors, code.authors_errors)
    needed = statements_of(record, events_of(evaluations))
    reason, versions_may_help = untested.why_incomplete(
        record, errors, needed, since, code.stand_in
    )
    outcome = AuditOutcome(environment_matters=versions_may_help)
    outcome.stood_in = _replaced_tables(record, code.stand_in or "")
    for library in record.of("absent"):
        outcome.absent.append(library.key)
        if reason and library.key.endswith(OTHER_VERSION):
            outcome.environment_matters = True
    outcome.why_untested = reason or blind_spots.reason_for(record, evaluations)
    return outcome


def _add_results(outcome: AuditOutcome, survey: Survey, work: PipedWork) -> None:
    outcome.why_untested = _why_untested(work.run, outcome.why_untested, survey)
    outcome.notes = survey.notes
    lengths = {source.count for source in record_of(work).of("source")}
    for leak in survey.leaks:
        length = leak.rows if leak.rows in lengths else 0
        outcome.findings.append(finding_for(leak, "the training rows", length))
    if outcome.findings and outcome.why_untested:
        message = f"There may be more leaks, since not all could be tested. {outcome.why_untested}"
        outcome.notes.append(Note(message=message))
        outcome.why_untested = ""


def _why_untested(run: Run, why_incomplete: str, survey: Survey) -> str:
    was_cut_short = survey.why_untested and run.settings.out_of_time
    if was_cut_short or run.position < len(run.cells):
        seconds = run.settings.limits.total_seconds
        return f"It needs more than its {seconds:g} seconds. Give it more with --seconds."
    return why_incomplete or survey.why_untested


def _replaced_tables(record: Record, stand_in: str) -> list[str]:
    """Name the tables for which one of another name was read."""
    return [event.key for event in record.of("stand-in") if _stem(event.key) != _stem(stand_in)]


def _stem(name: str) -> str:
    return PureWindowsPath(name).stem.lower()
