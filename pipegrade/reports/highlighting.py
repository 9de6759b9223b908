"""Python source becomes coloured lines of HTML."""

import keyword
import re
from functools import lru_cache

from markupsafe import Markup, escape

# Pygments would take several times as long as all the rest of a student's page.
TOKEN = re.compile(
    r"(?P<remark>#.*)"
    r"""|(?P<string>"{3}(?s:.*?)(?:"{3}|\Z)|'{3}(?s:.*?)(?:'{3}|\Z)"""
    r"""|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)"""
    rf"|(?P<keyword>(?:{'|'.join(keyword.kwlist)})\b)"
    r"""|\w+|[^\w#"']+"""
)


# A class's notebooks share their given cells.
@lru_cache(maxsize=256)
def highlighted_lines(source: str) -> tuple[Markup, ...]:
    pieces = []
    for token in TOKEN.finditer(source):
        text = str(escape(token[0]))
        if token.lastgroup:
            start = f'<i class="{token.lastgroup}">'
            text = start + text.replace("\n", f"</i>\n{start}") + "</i>"
        pieces.append(text)
    return tuple(map(Markup, "".join(pieces).split("\n")))
