"""A notebook exported as a Python script or as Markdown, back to cells."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

from pipegrade.intake import colab
from pipegrade.intake.notebook_file import Notebook, notebook_cells, refuse_conflict
from pipegrade.intake.script_cells import statement_cells
from pipegrade.submission import Cell, Unreadable

MAX_MARKED_LINES = 20_000
"""jupytext's time grows with the square of a file's length."""
# `# %%` is jupytext's, VS Code's and Spyder's; `# In[3]:` is Jupyter's. `# %%time` is neither.
PERCENT_MARKER = re.compile(r"^# ?(%%( .*)?|In\[[ \d]*\]: *|<codecell> *)$", re.MULTILINE)
LIGHT_MARKER = re.compile(r"^# \+( \[markdown\].*| \w+=.*)?$", re.MULTILINE)
LONG_MARKER = re.compile(r"(?m)^((?:# ?%%|# \+|```|<!-- #).{400}).+")
"""jupytext's time also grows with the square of a marker's metadata, so the rest is cut off."""
HEADER = re.compile(r"\A(?:#.*\n){0,2}?(?:# )?---\n(?:.*\n){1,200}?(?:# )?---\n")
TEXT_THEN_CODE = re.compile(
    r"(?m)^(# ?%%.{0,200}\[(?:markdown|md)\].*\n(?>(?!# ?%%)#.*\n|\n)*+)(?=\w)"
)
CHECK = re.compile(r"^grader\.check\(", re.MULTILINE)
OLD_MAGIC = re.compile(r"""get_ipython\(\)\.magic\(u?(['"])(\w+) ?""")
# jupytext's own rule would also take a comment such as `# copy the table` for a command.
ANY_MAGIC = re.compile(r"(?m)(\A(?=# %%)|^ *(?!# %%))# (?=(%%?|!|\w+ *= *[%!])[a-zA-Z])")
MAGIC_WITH_CODE = re.compile(r"(?m)(\A(?=# %%)|^ *(?!# %%))# (?=%%[a-z]|%(time|prun|run) )")


def parse_script(name: str, text: str) -> Notebook:
    refuse_conflict(name, text)
    # IPython 9 has dropped the method that older exports call.
    text = OLD_MAGIC.sub(r"get_ipython().run_line_magic('\2', \1", text)
    header = HEADER.match(text)
    if header and re.search(r"jupyte(r|xt):", header[0]):
        text, magics = text[header.end() :], ANY_MAGIC
    else:
        # Only jupytext's header proves that its author didn't comment a magic out on purpose.
        magics = MAGIC_WITH_CODE

    if name.lower().endswith((".md", ".qmd", ".rmd")):
        cells = _read_with_jupytext(name, text, _markdown_format(text))
        return Notebook([_with_magics(cell, magics) for cell in cells])
    if colab.is_export(text):
        return Notebook(list(colab.script_cells(text)), from_colab=True)
    if marker := PERCENT_MARKER.search(text):
        unmarked, rest = text[: marker.start()], text[marker.start() :]
        marked = _read_with_jupytext(name, TEXT_THEN_CODE.sub(r"\1# %%\n", rest), "py:percent")
    elif LIGHT_MARKER.search(text) or magics is ANY_MAGIC:
        unmarked, marked = "", _read_with_jupytext(name, text, "py:light")
    else:
        unmarked, marked = text, []
    cells = list(statement_cells(unmarked))
    for cell in marked:
        cells += _cut_further(_with_magics(cell, magics))
    return Notebook(cells)


def _markdown_format(text: str) -> str:
    if "```{code-cell}" in text:
        return "md:myst"
    return "Rmd:rmarkdown" if "```{python" in text else "md:markdown"


def _read_with_jupytext(name: str, text: str, form: str) -> list[Cell]:
    import jupytext

    if text.count("\n") > MAX_MARKED_LINES:
        raise Unreadable(
            f"`{name}` has over {MAX_MARKED_LINES:,} lines. Hand in the notebook (.ipynb) instead."
        )
    # The file's own header could name a format for which jupytext starts another program.
    options = "  jupytext: {main_language: python, comment_magics: false}"
    header = ["---", "jupyter:", options, "---"]
    prefix = "# " if form.startswith("py") else ""
    text = "".join(f"{prefix}{line}\n" for line in header) + "\n" + LONG_MARKER.sub(r"\1", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return notebook_cells(jupytext.reads(text, form).cells)
    except Exception:  # jupytext has no error class of its own for a damaged file.
        raise Unreadable(
            f"`{name}` is damaged: its cell markers can't be read. "
            "Hand in the notebook (.ipynb) instead."
        ) from None


def _with_magics(cell: Cell, magics: re.Pattern[str]) -> Cell:
    if cell.kind != "code":
        return cell
    return replace(cell, source=magics.sub(r"\1", cell.source.strip("\n")))


def _cut_further(cell: Cell) -> Iterator[Cell]:
    """Separate what a script holds under one marker, but a notebook in several cells."""
    if cell.kind != "code" or cell.source.startswith("%%"):
        yield cell
        return
    statements = list(statement_cells(cell.source))
    code = [statement.source for statement in statements if statement.kind == "code"]
    if not code or (len(code) > 1 and CHECK.search(cell.source)):
        # A question is judged at a check cell of its own.
        yield from statements
        return
    # Jupyter writes a text cell as comments after the code cell before it.
    end = cell.source.rindex(code[-1]) + len(code[-1])
    yield replace(cell, source=cell.source[:end])
    yield from statement_cells(cell.source[end:])
