"""Findings and notes as Markdown in which a student's text can't become markup."""

import html
import re

from pipegrade.marks.text import one_line, printable
from pipegrade.results import Finding, Note

CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def finding_markdown(finding: Finding) -> str:
    place = [f"`{name.replace('`', '')}`" for name in (finding.code, finding.variable) if name]
    if finding.cell is not None:
        place.append(f"cell {finding.cell}")
    heading = f"**{_inline(finding.title)}** ({_inline(', '.join(place))})"
    paragraphs = [heading, _inline(finding.message), _block(finding.excerpt), _inline(finding.hint)]
    return "\n\n".join(filter(None, paragraphs))


def note_markdown(note: Note) -> str:
    place = "" if note.cell is None else f" (cell {note.cell})"
    return "\n\n".join(filter(None, [_inline(note.message) + place, _block(note.excerpt)]))


def _inline(text: str) -> str:
    pieces = CODE_SPAN.split(one_line(text))
    return "".join(f"`{piece}`" if at % 2 else _escaped(piece) for at, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    # The last two alternatives keep bare addresses from becoming links.
    marked = re.sub(r"[\\`*_\[\]#|~$]|:(?=//)|(?<=www)\.", r"\\\g<0>", text)
    return html.escape(marked, quote=False)


def _block(text: str) -> str:
    text = printable(text).strip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}" if text else ""
