"""Telling what a file is from its content, since its name may be anything."""

import re

from pipegrade.intake.archive import HAND_IN_ALONE, MAX_BYTES, File
from pipegrade.intake.notebook_file import Notebook, parse_notebook
from pipegrade.intake.paths import base_name
from pipegrade.intake.script import parse_script
from pipegrade.submission import Unreadable
from pipegrade.text import decode, with_unix_line_ends

MAX_TEXT = 20 * 2**20
MAX_LINES = 100_000
"""Both count the cells' own text, not their outputs."""
DOWNLOAD_IT = "In Jupyter or Colab choose File > Download, and hand in the .ipynb file."
OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"\s*<[!?A-Za-z]": "a web page",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf": "an office document",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a picture",
    rb"Rar!|7z\xbc\xaf": "a RAR or 7z archive",
    rb"PK\x05\x06": "an empty zip",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"\[InternetShortcut\]|L\x01\x14\x02|bookmark|https?://": "a link or a shortcut",
}
NOTEBOOK_KEYS = re.compile(rb'"(cells|cell_type|worksheets|nbformat)"\s*:')
# A notebook that has lost its start must not be run as one long Python expression.
JSON_TEXT = re.compile(r'\A\s*[{\[]|"cell_type\\?": ?\\?"code')
DATA_ENDINGS = (".csv", ".tsv", ".json", ".log", ".yml", ".yaml", ".tex", ".svg")


def is_notebook(file: File) -> bool:
    """Tell whether a file is meant as a notebook, though it may be damaged or something else."""
    if ".ipynb" in base_name(file.path).lower() and not _other_format(file):
        return True
    return file.path.lower().endswith(".ipynb") or _starts_like_notebook(file)


def may_be_script(file: File) -> bool:
    return not (file.path.lower().endswith(DATA_ENDINGS) or _other_format(file))


def read_cells(file: File) -> Notebook:
    """Read a notebook, or a script that stands for one."""
    if problem := wrong_format(file):
        raise Unreadable(problem)
    text = decode(file.content)
    if _starts_like_notebook(file) or JSON_TEXT.search(text):
        notebook = parse_notebook(file.name, text)
        _refuse_if_long(file, "\n".join(cell.source for cell in notebook.cells))
        return notebook
    text = with_unix_line_ends(text.rstrip("\0\x1a"))
    if "\0" in text and not file.path.endswith(".py"):
        raise Unreadable(f"`{file.name}` is neither a notebook nor Python code. {DOWNLOAD_IT}")
    _refuse_if_long(file, text)
    return parse_script(file.name, text)


def _refuse_if_long(file: File, text: str) -> None:
    if len(text) > MAX_TEXT or text.count("\n") > MAX_LINES:
        raise Unreadable(
            f"`{file.name}` has over {MAX_TEXT >> 20} MB or {MAX_LINES:,} lines of code and text. "
            "Take out pasted data and pictures, and hand it in again."
        )


def wrong_format(file: File) -> str | None:
    """Say why this file can't be a notebook or a script, or return None if it may be one."""
    if len(file.content) > MAX_BYTES:
        return f"`{file.name}` is over {MAX_BYTES >> 20} MB. Clear its outputs. {HAND_IN_ALONE}"
    if not file.content.strip(b"\0 \t\r\n\xef\xbb\xbf\xff\xfe"):
        return f"`{file.name}` is empty. Save the notebook, check its size, and hand it in again."
    if kind := _other_format(file):
        return f"`{file.name}` is {kind}, not a notebook. {DOWNLOAD_IT}"
    return None


def _head(file: File) -> bytes:
    """Take the file's start, reduced to ASCII's bytes if it is UTF-16 or UTF-32."""
    return re.sub(
        rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)", b"", file.content[:8192].replace(b"\0", b"")
    )


def _other_format(file: File) -> str | None:
    head = _head(file)
    return next((kind for start, kind in OTHER_FORMATS.items() if re.match(start, head)), None)


def _starts_like_notebook(file: File) -> bool:
    if not _head(file).lstrip().startswith((b"{", b"<<<<<<<")):
        return False
    # Colab puts metadata first, and the state of its widgets can fill megabytes.
    return bool(NOTEBOOK_KEYS.search(_head(file)) or NOTEBOOK_KEYS.search(file.content))
