"""Feedback can be written as each kind of file that students upload.

Canvas attaches a file under the name of the student's own upload, so it must open as that kind.
"""

import io
import json
import textwrap
import warnings
import zipfile
from collections.abc import Callable
from typing import Any

from pipegrade.marks.cell_text import in_words, number_text
from pipegrade.reports.annotated import Pointer, pointers_by_cell
from pipegrade.reports.feedback import FEEDBACK_NAME, Feedback
from pipegrade.reports.markdown import code_block, finding_markdown, inline, note_markdown
from pipegrade.reports.notebook import NotebookCell, Output
from pipegrade.text import one_line, printable

_WIDTH = 88
_LINES_ON_A_PAGE = 60
# The first key folds a cell in Colab, and the second in Jupyter and VS Code.
_FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}}


def add_to_zip(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    # A ZipInfo has a fixed date, so that the same files make the same zip.
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o644 << 16
    archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def as_page(feedback: Feedback) -> bytes:
    return feedback.page().encode()


def as_zip(feedback: Feedback) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        add_to_zip(archive, FEEDBACK_NAME, as_page(feedback))
    return content.getvalue()


def as_notebook(feedback: Feedback) -> bytes:
    """The feedback comes before the student's cells, and each marked one has a pointer above it."""
    pointers = pointers_by_cell(feedback.cells, feedback.causes, feedback.notes)
    pointed_at = {pointer.name for own in pointers.values() for pointer in own}
    cells = []
    for name, text in _sections(feedback, inline):
        if name in pointed_at:
            text = f"{_anchor(name)}{text}\n\n[See it in your notebook ↓](#{name}-place)"
        cells.append(_text_cell(text))
    if feedback.cells:
        cells.append(_text_cell("## Your notebook, with the outputs of the grader's run"))
    for cell in feedback.cells:
        cells += [_pointer_cell(cell, pointer) for pointer in pointers.get(cell.number, [])]
        cells.append(_own_cell(cell))
    notebook = {
        "cells": [{"id": f"cell-{at}", "metadata": {}} | cell for at, cell in enumerate(cells)],
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1).encode()


def as_script(feedback: Feedback) -> bytes:
    """The feedback is a comment at the top, and each marked cell has a pointer above it."""
    pointers = pointers_by_cell(feedback.cells, feedback.causes, feedback.notes)
    parts = [_commented("\n".join(_plain_lines(feedback)))]
    for cell in feedback.cells:
        lines = [f"# %% Cell {cell.number}"]
        for pointer in pointers.get(cell.number, []):
            lines.append(_commented(f">>> {one_line(pointer.label)}\n{_quoted(cell, pointer)}"))
        lines.append(cell.source if cell.kind == "code" else _commented(cell.source))
        parts.append("\n".join(lines))
    return printable("\n\n".join(parts) + "\n").encode()


def as_text(feedback: Feedback) -> bytes:
    return "\n".join(_plain_lines(feedback)).encode()


def as_pdf(feedback: Feedback) -> bytes:
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    lines, content = _plain_lines(feedback), io.BytesIO()
    # The font lacks some scripts, and a warning for each letter would bury the command's output.
    with (
        warnings.catch_warnings(action="ignore"),
        PdfPages(content, metadata={"CreationDate": None}) as pages,
    ):
        for start in range(0, len(lines), _LINES_ON_A_PAGE):
            text = "\n".join(lines[start : start + _LINES_ON_A_PAGE])
            page = Figure(figsize=(8.27, 11.69))
            page.text(0.07, 0.95, text, va="top", family="monospace", size=9.5, parse_math=False)
            pages.savefig(page)
    return content.getvalue()


FORMATS: dict[str, Callable[[Feedback], bytes]] = {
    ".ipynb": as_notebook,
    ".zip": as_zip,
    ".html": as_page,
    ".htm": as_page,
    ".py": as_script,
    ".json": as_notebook,
    ".md": as_text,
    ".txt": as_text,
    ".pdf": as_pdf,
}
"""These are the kinds of file by their suffix, the best first."""


def _score_section(feedback: Feedback, escape: Callable[[str], str]) -> str:
    readers = in_words([reader.name or reader.id for reader in feedback.readers])
    score = [
        f"# Feedback: {escape(feedback.lab.title)}",
        f"For {escape(readers)}. **{' '.join(feedback.headline).strip()}.**",
        *map(escape, feedback.sentences),
        *(f"Your marker: {escape(comment)}" for comment in feedback.comments),
    ]
    rows = []
    for row in feedback.rows:
        rows.append(f"- **{escape(row.question.label)}**: {row.points}")
        for remark in row.remarks:
            rows.append(f"  - {remark}")
        for comment in row.comments:
            rows.append(f"  - Your marker: {escape(comment)}")
    if feedback.penalty:
        rows.append(f"- **Late penalty**: −{number_text(feedback.penalty)}")
    score += ["\n".join(rows), escape(feedback.lateness), escape(feedback.about_the_run)]
    return "\n\n".join(filter(None, score))


def _sections(feedback: Feedback, escape: Callable[[str], str]) -> list[tuple[str, str]]:
    """Write the feedback as pieces of Markdown, each with the name by which a pointer knows it."""
    sections = [("score", _score_section(feedback, escape))]
    for cause in feedback.causes:
        paragraphs = [
            f"## Finding {cause.number}",
            escape(cause.costs_text),
            finding_markdown(cause.finding, escape, cause.other_messages),
        ]
        sections.append((f"finding-{cause.number}", "\n\n".join(paragraphs)))
    for number, note in enumerate(feedback.notes, 1):
        text = f"**Note {number}** (it costs no points by itself). {note_markdown(note, escape)}"
        sections.append((f"note-{number}", text))
    return sections


def _plain_lines(feedback: Feedback) -> list[str]:
    text = "\n\n".join(text for _, text in _sections(feedback, one_line))
    return [piece for line in text.split("\n") for piece in textwrap.wrap(line, _WIDTH) or [""]]


def _commented(text: str) -> str:
    return "\n".join(f"# {line}".rstrip() for line in text.strip("\n").splitlines())


def _quoted(cell: NotebookCell, pointer: Pointer) -> str:
    lines = cell.source.split("\n")
    return "\n".join(f"{number:>3} | {lines[number - 1]}" for number in pointer.lines)


def _anchor(name: str) -> str:
    # Jupyter follows an id, and Colab a name.
    return f'<a id="{name}" name="{name}"></a>\n\n'


def _text_cell(source: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "source": source}


def _pointer_cell(cell: NotebookCell, pointer: Pointer) -> dict[str, Any]:
    paragraphs = [
        f"**⚠ {inline(pointer.label)}**, in the next cell (cell {cell.number}).",
        code_block(_quoted(cell, pointer)),
        f"[Back to the feedback ↑](#{pointer.name})",
    ]
    return _text_cell(_anchor(f"{pointer.name}-place") + "\n\n".join(filter(None, paragraphs)))


def _own_cell(cell: NotebookCell) -> dict[str, Any]:
    if cell.kind != "code":
        kind = "markdown" if cell.kind == "markdown" else "raw"
        return {"cell_type": kind, "source": str(cell.html or cell.source)}
    outputs = [_output(output) for output in cell.outputs if output.content]
    own = {"cell_type": "code", "source": cell.source, "execution_count": None, "outputs": outputs}
    return own | {"metadata": _FOLDED if cell.sets_up_otter else {}}


def _output(output: Output) -> dict[str, Any]:
    if output.kind == "image":
        data = {"image/png": output.content}
        return {"output_type": "display_data", "data": data, "metadata": {}}
    stream = "stderr" if output.kind == "error" else "stdout"
    return {"output_type": "stream", "name": stream, "text": output.content}
