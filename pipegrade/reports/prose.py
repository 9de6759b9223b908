"""Markdown with formulas becomes HTML in which a student's text can't become markup."""

import html
import re
from functools import cache, lru_cache
from typing import Any
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from pipegrade.marks.cell_text import shortened

PROSE_LIMIT = 20_000
_FORMULA_LIMIT = 2000
_OTTER_MARK = re.compile(r"<!-- (BEGIN|END) QUESTION -->")
# A few macros can expand to gigabytes.
_DEFINITION = re.compile(r"\\(def|let|(re)?newcommand|newenvironment|DeclareMathOperator)")
# Commands such as \href, \style and \hspace set others, which could link, or cover the page.
_SAFE_ATTRIBUTES = {
    *("accent", "columnalign", "display", "displaystyle", "fence", "form", "largeop"),
    *("linethickness", "mathvariant", "movablelimits", "stretchy"),
}


def prose(text: str) -> Markup:
    """Raw HTML is shown as text, and images and links are left out."""
    return _rendered(_OTTER_MARK.sub("", shortened(text, PROSE_LIMIT)))


# A class's notebooks share most of their text cells.
@lru_cache(maxsize=256)
def _rendered(text: str) -> Markup:
    return Markup(_parser().render(text))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    # Without `allow_digits`, "from $5 to $10" is no formula.
    dollarmath_plugin(
        parser, allow_labels=False, allow_digits=False, double_inline=True, renderer=_formula
    )
    amsmath_plugin(parser, renderer=lambda latex: _formula(latex, {"display_mode": True}))
    parser.add_render_rule("image", lambda *_: "<em>[image]</em>")
    parser.add_render_rule("link_open", lambda *_: "")
    parser.add_render_rule("link_close", lambda *_: "")
    return parser


def _formula(latex: str, options: dict[str, Any]) -> str:
    """Browsers draw MathML by themselves. A formula that can't be converted is shown as typed."""
    as_typed = f"<code>{escape(latex)}</code>"
    if len(latex) > _FORMULA_LIMIT or _DEFINITION.search(latex):
        return as_typed
    try:
        math = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter's errors have no common base class.
        return as_typed
    for element in math.iter():
        _make_safe(element)
    return tostring(math, encoding="unicode", method="html")


def _make_safe(element: Element) -> None:
    kept = {name: value for name, value in element.items() if name in _SAFE_ATTRIBUTES}
    if element.tag == "mspace" and not element.get("width", "-").startswith("-"):
        kept["width"] = "0.3em"
    element.attrib = kept
    # The converter writes symbols as entities, and its own writer would unescape all text.
    element.text = html.unescape(element.text or "")
