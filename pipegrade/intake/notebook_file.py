"""A notebook's JSON to cells. Nothing is validated: all that can be understood is kept."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pipegrade.submission import Cell, Unreadable
from pipegrade.text import with_unix_line_ends

CONFLICT = re.compile(r"^<{7}(?: .*)?\r?$", re.MULTILINE)
NBGRADER_TEST = re.compile(r"(.+)-test-\d+")
NBGRADER_TEST_SOURCE = re.compile(
    r"# Check (\S+)\n(?:# A hidden test |.*\n_run_check\()", re.DOTALL
)
MAX_CELLS = 10_000
MAX_VALUES = 10_000_000
"""A parsed JSON value takes many times the memory of its text."""
MAX_PRINTED = 2000


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    assignment: str = ""
    """The lab that otter's metadata names."""
    from_colab: bool = False
    python: str = ""

    @property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")


def parse_notebook(name: str, text: str) -> Notebook:
    """Read a notebook in any version of nbformat. `name` is used in messages."""
    top = _mapping(_parse_json(name, text))
    sheets = [top, *map(_mapping, _sequence(top.get("worksheets")))]
    if not any("cells" in sheet for sheet in sheets):
        raise Unreadable(
            f"`{name}` is JSON, but not a notebook: it has no cells. "
            "Download the notebook from Jupyter as .ipynb and hand that in."
        )
    raw_cells = [cell for sheet in sheets for cell in _sequence(sheet.get("cells"))]
    if len(raw_cells) > MAX_CELLS:
        raise Unreadable(f"`{name}` has over {MAX_CELLS:,} cells. Delete those you don't need.")
    metadata = _mapping(top.get("metadata"))
    return Notebook(
        notebook_cells(raw_cells),
        assignment=_text(_mapping(metadata.get("otter")).get("assignment_name")),
        from_colab="colab" in metadata,
        python=_text(_mapping(metadata.get("language_info")).get("version"))[:20],
    )


def notebook_cells(raw_cells: list[Any]) -> list[Cell]:
    checked: set[str] = set()
    return [_cell(_mapping(raw), checked) for raw in raw_cells]


def refuse_conflict(name: str, text: str) -> None:
    if conflict := CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise Unreadable(
            f"`{name}` holds an unresolved git merge conflict (`<<<<<<<` on line {line}). "
            "Keep one version, check that it opens in Jupyter, and hand it in again."
        )


def _parse_json(name: str, text: str) -> Any:
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise Unreadable(f"`{name}` is too large to read. Clear its outputs and hand it in again.")
    text = text.strip(" \t\r\n\0\x1a")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        refuse_conflict(name, text)
        # A cut inside an escape, a number or `null` is reported a few characters before the end.
        at_end = error.pos > len(text) - 6 and "}" not in text[error.pos :]
        if (at_end and not error.msg.startswith("Extra")) or error.msg.startswith("Unterminated"):
            problem = "is truncated: it ends midway, as after an interrupted save or upload"
        else:
            problem = f"is damaged: its JSON is broken at line {error.lineno}, column {error.colno}"
    except (ValueError, RecursionError):
        problem = "is damaged: its JSON can't be read"
    raise Unreadable(
        f"`{name}` {problem}. Save it again from Jupyter, check that it opens, and hand that in."
    )


def _cell(raw: dict[str, Any], checked: set[str]) -> Cell:
    metadata = _mapping(raw.get("metadata"))
    source = _source(raw)
    grade_id = _text(_mapping(metadata.get("nbgrader")).get("grade_id"))
    if test := NBGRADER_TEST.fullmatch(grade_id) or NBGRADER_TEST_SOURCE.match(source):
        question = test[1]
        if question in checked:
            return Cell("code", "")
        checked.add(question)
        return Cell("code", f"grader.check({json.dumps(question)})")
    kept = _tags(metadata, grade_id)

    kind = _text(raw.get("cell_type")).lower()
    if kind in ("markdown", "heading", "text", "html"):
        return Cell("markdown", source, kept)
    for_otter = _mapping(metadata.get("otter"))
    is_ignored = "otter_ignore" in kept or for_otter.get("ignore") is True
    if kind in ("raw", "plaintext") or is_ignored:
        return Cell("raw", source, kept)
    checks = tuple(map(_text, _sequence(for_otter.get("tests"))))
    return _code_cell(raw, source, kept, checks)


def _code_cell(
    raw: dict[str, Any], source: str, tags: tuple[str, ...], checks: tuple[str, ...]
) -> Cell:
    outputs = [_mapping(output) for output in _sequence(raw.get("outputs"))]
    error = "".join(_text(output.get("ename")) for output in outputs)[:MAX_PRINTED]
    return Cell("code", source, tags, _ran(raw, outputs), _printed(outputs), checks, error)


def _source(raw: dict[str, Any]) -> str:
    """Older formats keep a cell's text under other keys."""
    for key in ("source", "input", "code", "text"):
        if raw.get(key):
            return _text(raw[key])
    return ""


def _tags(metadata: dict[str, Any], grade_id: str) -> tuple[str, ...]:
    listed = metadata.get("tags")
    if isinstance(listed, str):
        listed = [listed]
    tags = [*map(_text, _sequence(listed)), grade_id]
    return tuple(dict.fromkeys(filter(None, tags)))


def _ran(raw: dict[str, Any], outputs: list[dict[str, Any]]) -> bool:
    """Tell whether a cell ran without an error. Colab often saves no count for one that did."""
    execution = _mapping(_mapping(raw.get("metadata")).get("executionInfo"))
    failed = any(output.get("output_type") in ("error", "pyerr") for output in outputs)
    if failed or execution.get("status") in ("error", "aborted"):
        return False
    return bool(raw.get("execution_count") or raw.get("prompt_number") or execution or outputs)


def _printed(outputs: list[dict[str, Any]]) -> str:
    streams = [output for output in outputs if output.get("output_type") == "stream"]
    texts = (_text(stream.get("text")) for stream in streams if stream.get("name") != "stderr")
    return "".join(texts)[:MAX_PRINTED]


def _text(value: Any) -> str:
    if isinstance(value, list):
        lines = [line for line in value if isinstance(line, str)]
        # Before nbformat 3, lines were stored without their ends.
        value = ("" if any("\n" in line or "\r" in line for line in lines) else "\n").join(lines)
    if not isinstance(value, str):
        return ""
    # JSON can hold lone surrogates, and UTF-8 can't.
    return with_unix_line_ends(value).encode(errors="replace").decode()


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
