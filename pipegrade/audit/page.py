"""One web page with the verdicts of a class."""

from collections import Counter
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pipegrade.audit.report import Report, ranked_leaks, worth_in_words
from pipegrade.reports.annotated import causes_html, notebook_html, notes_html
from pipegrade.reports.causes import group_causes
from pipegrade.reports.notebook import NotebookCell
from pipegrade.reports.pages import TEMPLATES, with_code
from pipegrade.text import printable


def class_page(reports: list[Report]) -> str:
    """Files that need a person come first, and of those the ones whose leak is worth most."""
    environment = Environment(
        loader=FileSystemLoader([Path(__file__).parent, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters["code"] = with_code
    environment.filters["worth"] = worth_in_words
    ordered = ranked_leaks(reports)
    for verdict in ("untested", "clean"):
        ordered += [report for report in reports if report.verdict == verdict]
    files = [(report, _details(report, f"file-{n}-")) for n, report in enumerate(ordered, 1)]
    counts = Counter(report.verdict for report in reports)
    kinds: Counter[str] = Counter()
    for report in reports:
        kinds.update(sorted({finding.title for finding in report.findings}))
    page = environment.get_template("page.html").render(files=files, counts=counts, kinds=kinds)
    return printable(page)


def _details(report: Report, prefix: str) -> Markup:
    """The findings and notes, and the cells that they point at."""
    wanted = {each.cell for each in report.findings} | {each.cell for each in report.notes}
    cells = [
        NotebookCell(number, cell.kind, cell.source)
        for number, cell in enumerate(report.cells, 1)
        if number in wanted
    ]
    if not cells:
        return Markup()
    causes = group_causes(report.findings)
    notes = notes_html(report.notes, cells, prefix) if report.notes else Markup()
    return (
        causes_html(causes, cells, prefix)
        + notes
        + notebook_html(cells, causes, prefix, report.notes)
    )
