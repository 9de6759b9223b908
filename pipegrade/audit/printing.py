"""Verdicts in a terminal: as text or JSON, with a progress bar."""

import json
import shutil
import sys
import textwrap
from collections import Counter

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from pipegrade.audit.report import Report, as_json, ranked_leaks, worth_in_words
from pipegrade.results import Finding, Note
from pipegrade.text import one_line, printable


class Listing:
    """Prints verdicts in the order of the files, whichever is finished first."""

    def __init__(self, total: int, in_json: bool) -> None:
        self._in_json = in_json
        self._reports: dict[int, Report] = {}
        self._printed = 0
        console = Console(stderr=True)
        self.bar = Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=sys.stdout.isatty(),  # verdicts that go to a file must get there
            disable=not console.is_terminal,
        )
        self._task = self.bar.add_task("Auditing", total=total)

    def add(self, position: int, report: Report) -> None:
        self._reports[position] = report
        self.bar.advance(self._task)
        while not self._in_json and self._printed in self._reports:
            print(describe(self._reports[self._printed]), flush=True)
            self._printed += 1

    def finish(self) -> list[Report]:
        """Print the rest and the summary, also after an interruption, and give all reports."""
        reports = [self._reports[position] for position in sorted(self._reports)]
        if self._in_json:
            print(json.dumps(as_json(reports), indent=2))
            return reports
        for report in reports[self._printed :]:
            print(describe(report))
        if worst := ranking(reports):
            print(f"\n{worst}")
        print(f"\n{summary(reports)}")
        return reports


def describe(report: Report) -> str:
    lines = [f"{report.verdict:<9} {one_line(report.file)}"]
    if report.verdict == "untested":
        lines.append(_paragraph(report.reason, 2))
    for sentence in report.substitutes:
        lines.append(_paragraph(sentence, 2))
    for finding in report.findings:
        heading = f"{_place(report, finding).capitalize()}: {finding.title}"
        if finding.worth:
            heading += f" ({worth_in_words(finding)})"
        lines += [_paragraph(heading, 2), _quoted(finding)]
        lines += [_paragraph(finding.message, 4), _paragraph(f"Fix: {finding.hint}", 4)]
    for note in report.notes:
        if note.line is None:
            lines.append(_paragraph(f"Note: {note.message}", 2))
        else:
            lines.append(_paragraph(f"Note on {_place(report, note)}: {note.message}", 2))
            lines.append(_quoted(note))
    return printable("\n".join(lines))


def ranking(reports: list[Report]) -> str:
    """List each leaking file's worst leak. It is empty where there is nothing to compare."""
    leaking = ranked_leaks(reports)
    if len(leaking) < 2 or not leaking[0].findings[0].worth:
        return ""
    lines = ["Leaks, by how much they change the score:"]
    for rank, report in enumerate(leaking, 1):
        worst = report.findings[0]
        worth = worth_in_words(worst) or "no figure"
        lines.append(one_line(f"{rank}. {report.file}, {_place(report, worst)}: {worth}"))
    return printable("\n  ".join(lines))


def summary(reports: list[Report]) -> str:
    counts = Counter(report.verdict for report in reports)
    files = "1 file" if len(reports) == 1 else f"{len(reports)} files"
    verdicts = (
        f"{counts['clean']} clean, {counts['leak']} with a leak, {counts['untested']} untested"
    )
    return f"{files}: {verdicts}."


def _place(report: Report, remark: Finding | Note) -> str:
    return f"line {remark.line}" if report.is_script else f"cell {remark.cell}, line {remark.line}"


def _quoted(remark: Finding | Note) -> str:
    return textwrap.indent(remark.excerpt, "    | ")


def _paragraph(text: str, indent: int) -> str:
    width, margin = min(100, shutil.get_terminal_size().columns), " " * indent
    return textwrap.fill(text, width, initial_indent=margin, subsequent_indent=margin)
