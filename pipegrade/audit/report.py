"""The verdict on one notebook or script."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from pipegrade.results import Finding, Note
from pipegrade.submission import Cell
from pipegrade.text import with_unix_line_ends

Verdict = Literal["clean", "leak", "untested"]
_CELL_AND_LINE = re.compile(r"^Cell (\d+)(?:, line (\d+))?")
_FIELDS_IN_JSON = {"code", "kind", "cell", "line", "excerpt", "title", "message", "hint", "worth"}


@dataclass
class Report:
    file: str
    findings: list[Finding] = field(default_factory=list)
    """The leak that is worth most comes first."""
    reason: str = ""
    """Why the file is untested."""
    notes: list[Note] = field(default_factory=list)
    environment: str = ""
    cells: list[Cell] = field(default_factory=list)
    is_script: bool = False
    """A script is one cell, so that its lines count from the top of the file."""
    stood_in: dict[str, str] = field(default_factory=dict)
    """For each table that the code asked for in vain, the one of `--data` that it got."""
    absent_libraries: list[str] = field(default_factory=list)
    """The libraries for which placeholders stood in."""

    def __post_init__(self) -> None:
        self.findings = sorted(self.findings, key=_change_of_score, reverse=True)
        if self.stood_in and not self.findings and not self.reason:
            self.reason = (
                "No leak was seen, but the code ran on a table of another name than its own. If it "
                "is the same table, the file is clean."
            )

    @property
    def verdict(self) -> Verdict:
        if self.findings:
            return "leak"
        return "untested" if self.reason else "clean"

    @property
    def substitutes(self) -> list[str]:
        """Say in a sentence each what the code got in place of what it asked for."""
        sentences = []
        for wanted, given in self.stood_in.items():
            sentences.append(f"{given} from --data stood in for {wanted}.")
        if self.absent_libraries:
            names = ", ".join(self.absent_libraries)
            sentence = f"Not installed, and replaced by a placeholder: {names}."
            if self.verdict == "untested" and "`libraries`" not in self.reason:
                sentence += " To install a library, add it to `libraries` in otter_config.json."
            sentences.append(sentence)
        return sentences

    def as_json(self, rank: int | None) -> dict[str, Any]:
        return {
            "file": self.file,
            "verdict": self.verdict,
            "rank": rank,
            "findings": [finding.model_dump(include=_FIELDS_IN_JSON) for finding in self.findings],
            "reason": self.reason,
            "notes": [note.model_dump() for note in self.notes],
            "stood_in": self.stood_in,
            "absent_libraries": self.absent_libraries,
            "environment": self.environment,
        }

    def count_lines_in(self, script: str) -> None:
        """A script runs as many cells, but its author knows only the lines of the file."""
        text = with_unix_line_ends(script)
        offsets = _lines_before_each_cell(self.cells, text)

        def line_in_file(cell: int | str | None, line: int | str | None) -> int:
            return offsets.get(int(cell or 0), 0) + int(line or 1)

        remarks: list[Finding | Note] = [*self.findings, *self.notes]
        for remark in remarks:
            if remark.cell is not None:
                remark.cell, remark.line = 1, line_in_file(remark.cell, remark.line)
        self.reason = _CELL_AND_LINE.sub(lambda m: f"Line {line_in_file(*m.groups())}", self.reason)
        self.cells, self.is_script = [Cell("code", text)], True


def ranked_leaks(reports: list[Report]) -> list[Report]:
    """Give the files that leak, and first those whose score a leak changes most."""
    leaking = [report for report in reports if report.findings]
    return sorted(leaking, key=lambda report: _change_of_score(report.findings[0]), reverse=True)


def as_json(reports: list[Report]) -> list[dict[str, Any]]:
    ranks = {id(report): rank for rank, report in enumerate(ranked_leaks(reports), 1)}
    return [report.as_json(ranks.get(id(report))) for report in reports]


def worth_in_words(finding: Finding) -> str:
    worth = finding.worth
    if worth is None:
        return ""
    return f"{worth.metric} {_score(worth.with_leak)}; without it, {_score(worth.without_leak)}"


def _score(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"


def _change_of_score(finding: Finding) -> float:
    """It is a share of the larger score, so that metrics compare. Without figures it is -1."""
    worth = finding.worth
    if worth is None:
        return -1
    larger = max(abs(worth.with_leak), abs(worth.without_leak))
    return abs(worth.with_leak - worth.without_leak) / larger if larger else 0


def _lines_before_each_cell(cells: list[Cell], script: str) -> dict[int, int]:
    offsets, end = {}, 0
    for number, cell in enumerate(cells, 1):
        first_line = re.escape(cell.source.strip("\n").partition("\n")[0].rstrip())
        found = re.compile(rf"^(# )?{first_line}[ \t]*$", re.MULTILINE).search(script, end)
        if cell.kind == "code" and found:
            blank_lines = len(cell.source) - len(cell.source.lstrip("\n"))
            offsets[number] = script.count("\n", 0, found.start()) - blank_lines
            end = found.end()
    return offsets
