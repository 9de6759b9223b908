"""The templates, and the filters through which all text reaches a page."""

import base64
import hashlib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from pipegrade.marks.text import number_text, printable, shortened
from pipegrade.reports.markdown import CODE_SPAN
from pipegrade.reports.plots import drawing

TEMPLATES = Path(__file__).with_name("templates")
PROSE_LIMIT = 20_000
STATUS_LABELS = {
    "graded": "graded",
    "review": "review",
    "unreadable": "unreadable",
    "grader-error": "grader error",
    "not-graded": "not graded yet",
}


def render(template: str, **values: Any) -> str:
    return printable(_environment().get_template(template).render(values))


def with_code(text: str) -> Markup:
    return Markup(CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


# A class's notebooks share most of their text cells.
@lru_cache(maxsize=256)
def _markdown_html(text: str) -> Markup:
    return Markup(_markdown().render(text))


def prose(text: str) -> Markup:
    """Markdown without raw HTML, images or links."""
    return _markdown_html(shortened(text, PROSE_LIMIT))


@cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("image", lambda *_: "<em>[image]</em>")
    parser.add_render_rule("link_open", lambda *_: "")
    parser.add_render_rule("link_close", lambda *_: "")
    return parser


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
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    environment.filters.update(code=with_code, prose=prose, number=number_text, drawing=drawing)
    return environment
