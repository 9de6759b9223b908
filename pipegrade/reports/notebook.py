"""A student's notebook is read from the results folder as it ran. An output may hold anything."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from markupsafe import Markup

from pipegrade.marks.cell_text import shortened

NOTEBOOK_NAME = "notebook.ipynb"
OLD_PAGE_NAME = "notebook.html"
HANDOUT_NAME = "handout.ipynb"
_OUTPUT_LIMIT = 20_000
_SOURCE_LIMIT = 200_000
# Base64 that starts with the PNG signature.
_PNG = re.compile(r"iVBORw0KGg[A-Za-z0-9+/]+={0,2}")


class Output(NamedTuple):
    kind: Literal["text", "error", "image"]
    content: str
    """For an image, this is a PNG file in base64."""


@dataclass(frozen=True)
class NotebookCell:
    number: int
    """Cells are counted from 1, text cells included, as in findings."""
    kind: str
    source: str
    tags: tuple[str, ...] = ()
    outputs: tuple[Output, ...] = ()
    html: Markup | None = None
    """The first release kept a text cell only as it had rendered it."""

    @property
    def sets_up_otter(self) -> bool:
        return self.source.startswith("# Initialize Otter")


def read_notebook(folder: Path) -> list[NotebookCell]:
    """Read the notebook in a student's folder. A missing or damaged one has no cells."""
    if not (folder / NOTEBOOK_NAME).exists() and (folder / OLD_PAGE_NAME).exists():
        return _read_old_page(folder / OLD_PAGE_NAME)
    return read_cells(folder / NOTEBOOK_NAME)


def read_cells(path: Path) -> list[NotebookCell]:
    try:
        return cells_of(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return []


def cells_of(notebook: dict[str, Any]) -> list[NotebookCell]:
    return [
        NotebookCell(
            number,
            kind=_text(cell.get("cell_type")),
            source=shortened(re.sub(r"\r\n?", "\n", _text(cell.get("source"))), _SOURCE_LIMIT),
            tags=tuple(cell.get("metadata", {}).get("tags", [])),
            outputs=tuple(map(_output, cell.get("outputs", []))),
        )
        for number, cell in enumerate(notebook.get("cells", []), 1)
    ]


def _output(output: Any) -> Output:
    if not isinstance(output, dict):
        return Output("text", "")
    if output.get("output_type") == "error":
        summary = f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
        text = _text(output.get("traceback"), "\n") or summary
        return Output("error", shortened(text, _OUTPUT_LIMIT))
    data = output.get("data")
    if not isinstance(data, dict):
        return Output("text", shortened(_text(output.get("text")), _OUTPUT_LIMIT))
    image = "".join(_text(data.get("image/png")).split())
    if _PNG.fullmatch(image):
        return Output("image", image)
    return Output("text", shortened(_text(data.get("text/plain")), _OUTPUT_LIMIT))


def _text(value: Any, joint: str = "") -> str:
    lines = value if isinstance(value, list) else [value]
    return joint.join(line for line in lines if isinstance(line, str))


def _read_old_page(path: Path) -> list[NotebookCell]:
    """The first release stored only a page. It escaped all text, so every `<` starts its markup."""
    page = path.read_text(encoding="utf-8", errors="replace")
    cells = []
    for number, section in enumerate(page.split('<section class="cell"')[1:], 1):
        if prose := re.search(r'(?s)<div class="prose">(.*)</div>\s*</div>', section):
            rendered = Markup(prose[1])
            cells.append(NotebookCell(number, "markdown", rendered.striptags(), html=rendered))
            continue
        source, outputs = "", []
        for kind, text, image in re.findall(
            r'<pre class="(\w+)">([^<]*)</pre>|<img [^>]*base64,([^"]*)">', section
        ):
            if kind == "source":
                source = Markup(text).unescape().removeprefix("\n")
            else:
                outputs.append(Output(kind or "image", image or Markup(text).unescape()))
        cells.append(NotebookCell(number, "code", source, outputs=tuple(outputs)))
    return cells
