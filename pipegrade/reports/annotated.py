"""Findings and a notebook become HTML, with links from each finding to its line and back.

Several notebooks can share a page if each has its own `prefix`, which starts every id.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from pipegrade.reports.causes import Cause, place_of
from pipegrade.reports.notebook import NotebookCell
from pipegrade.reports.pages import render
from pipegrade.results import Finding, Note


@dataclass(frozen=True)
class Pointer:
    """A pointer marks the place in the notebook that a finding or a note tells of."""

    name: str
    """It is `finding-1` or `note-1`, for example."""
    label: str
    lines: range
    """It is empty where only the cell is known."""

    @property
    def is_finding(self) -> bool:
        return self.name.startswith("finding")


def pointers_by_cell(
    cells: Sequence[NotebookCell], causes: Sequence[Cause], notes: Sequence[Note] = ()
) -> dict[int, list[Pointer]]:
    remarks: list[tuple[str, str, Finding | Note]] = []
    for cause in causes:
        label = f"Finding {cause.number}: {cause.finding.title}"
        remarks.append((f"finding-{cause.number}", label, cause.finding))
    for number, note in enumerate(notes, 1):
        remarks.append((f"note-{number}", f"Note {number}", note))
    by_number = {cell.number: cell for cell in cells}
    pointers = defaultdict(list)
    for name, label, remark in remarks:
        if cell := by_number.get(remark.cell or 0):
            pointers[cell.number].append(Pointer(name, label, _quoted_lines(cell, remark)))
    return dict(pointers)


def causes_html(causes: Sequence[Cause], cells: Sequence[NotebookCell], prefix: str = "") -> Markup:
    """A finding links to its line if `cells`, which the page shows elsewhere, hold it."""
    shown = {cell.number for cell in cells}
    return Markup(
        render("causes.html", causes=causes, shown=shown, place_of=place_of, prefix=prefix)
    )


def notes_html(notes: Sequence[Note], cells: Sequence[NotebookCell], prefix: str = "") -> Markup:
    shown = {cell.number for cell in cells}
    return Markup(render("notes.html", notes=notes, shown=shown, place_of=place_of, prefix=prefix))


def notebook_html(
    cells: Sequence[NotebookCell],
    causes: Sequence[Cause] = (),
    prefix: str = "",
    notes: Sequence[Note] = (),
) -> Markup:
    pointers = pointers_by_cell(cells, causes, notes)
    return Markup(render("cells.html", cells=cells, pointers=pointers, prefix=prefix))


def _quoted_lines(cell: NotebookCell, remark: Finding | Note) -> range:
    """Find the remark's line, and those right after it that its excerpt quotes too."""
    lines = [line.strip() for line in cell.source.split("\n")]
    if cell.kind == "markdown" or not remark.line or not 0 < remark.line <= len(lines):
        return range(0)
    quoted = {line.strip() for line in remark.excerpt.splitlines()[1:]} - {""}
    last = remark.line
    while last < len(lines) and lines[last] in quoted:
        quoted.remove(lines[last])
        last += 1
    return range(remark.line, last + 1)
