"""All text reaches a page through these templates and filters."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from pipegrade.digest import digest
from pipegrade.marks.cell_text import number_text
from pipegrade.reports.explanations import ABOUT_EXAMPLES
from pipegrade.reports.highlighting import highlighted_lines
from pipegrade.reports.markdown import CODE_SPAN
from pipegrade.reports.plots import drawing
from pipegrade.reports.prose import prose
from pipegrade.text import printable

TEMPLATES = Path(__file__).with_name("templates")
STATUS_LABELS = {
    "graded": "graded",
    "review": "review",
    "unreadable": "unreadable",
    "grader-error": "grader error",
    "not-graded": "not graded yet",
}


def render(template: str, **values: Any) -> str:
    return printable(_environment().get_template(template).render(values))


def styles() -> Markup:
    """Return the style sheet that all pages share, which covers findings and notebooks too."""
    return Markup(render("page.css"))


@cache
def code_digest() -> str:
    """Fingerprint the code that makes pages, so that none outlasts an upgrade."""
    paths = (path for path in TEMPLATES.parent.rglob("*.*") if path.suffix != ".pyc")
    return digest(
        {path.relative_to(TEMPLATES.parent).as_posix(): path.read_bytes() for path in paths}
    )


def with_code(text: str) -> Markup:
    """Turn plain text into HTML, with the names in backticks set as code."""
    return Markup(CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    environment.globals.update(
        labels=STATUS_LABELS,
        about_examples=ABOUT_EXAMPLES,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    environment.filters.update(
        code=with_code, prose=prose, number=number_text, drawing=drawing, lines=highlighted_lines
    )
    return environment
