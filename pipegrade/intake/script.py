"""A notebook exported as a Python script or as Markdown, back to cells."""

import re
from collections.abc import Iterator

from pipegrade.intake.notebook import Notebook, refuse_conflict
from pipegrade.intake.statements import statement_cells, uncommented
from pipegrade.submission import Cell

# `# %%` is jupytext's, VS Code's and Spyder's; `# In[3]:` is Jupyter's. `# %%time` is neither.
MARKER = re.compile(r"^(# ?%%(?: .*)?|# In ?\[[ \d*]*\]:? *|# <\w+cell> *)$", re.MULTILINE)
TEXT_MARKER = re.compile(r"\[(markdown|md|raw)\]|<(markdown|raw|heading)cell>")
JUPYTEXT_LINE = re.compile(
    r"^(# [+-]|# \+ (\[markdown\]|\w+=).*|<!-- #(end)?region.*|\+\+\+( \{.*)?)$", re.MULTILINE
)
CHECK = re.compile(r"^grader\.check\(", re.MULTILINE)
COLAB_REMARK = "# Commented out IPython magic to ensure Python compatibility.\n"
COLAB_CELL_MAGIC = re.compile(re.escape(COLAB_REMARK) + r"((?:# *\n)*+# %%(?:.*\n#)*+.*)")
OLD_MAGIC = re.compile(r"""get_ipython\(\)\.magic\(u?(['"])(\w+) ?""")
FENCE = re.compile(r"^``` ?\{?(?:i?python|code-cell).*\n((?:(?!```).*\n)*+)```", re.MULTILINE)


def parse_script(name: str, text: str) -> Notebook:
    refuse_conflict(name, text)
    text = JUPYTEXT_LINE.sub("", text)
    if name.lower().endswith((".md", ".qmd", ".rmd")):
        return Notebook(list(_fenced_cells(text)))
    # IPython 9 has dropped the method that older exports call.
    text = OLD_MAGIC.sub(r"get_ipython().run_line_magic('\2', \1", text)
    head, *marked = MARKER.split(text)
    cells = list(_unmarked_cells(head))
    for marker, body in zip(marked[::2], marked[1::2], strict=True):
        cells += _marked_cells(marker, body.strip("\n"))
    return Notebook(cells)


def _fenced_cells(text: str) -> Iterator[Cell]:
    for position, part in enumerate(FENCE.split(text)):
        if position % 2:
            # MyST puts a cell's metadata before its code.
            yield Cell("code", re.sub(r"\A(:\w+:.*\n)+|\A---\n(.*\n)*?---\n", "", part).strip("\n"))
        elif part.strip():
            yield Cell("markdown", part.strip("\n"))


def _unmarked_cells(text: str) -> Iterator[Cell]:
    """Colab marks no cells, and comments out magics: for a cell magic, the whole cell."""
    for position, part in enumerate(COLAB_CELL_MAGIC.split(text)):
        if position % 2:
            yield Cell("code", uncommented(part))
        elif COLAB_REMARK in part:
            restored = re.sub(r"(?m)^# ( +%|%\w)", r"\1", part.replace(COLAB_REMARK, ""))
            yield from statement_cells(restored)
        else:
            yield from statement_cells(part)


def _marked_cells(marker: str, body: str) -> Iterator[Cell]:
    listed = re.search(r"tags=\[([^]]{0,500})\]", marker)
    tags = tuple(re.findall(r"[\w.-]+", listed[1])) if listed else ()
    if "otter_ignore" in tags:
        yield Cell("raw", body, tags)
        return
    statements = list(statement_cells(body))
    code = [cell.source for cell in statements if cell.kind == "code"]
    if TEXT_MARKER.search(marker) and not code:
        yield Cell("markdown", "\n\n".join(cell.source for cell in statements), tags)
    elif not code or TEXT_MARKER.search(marker) or (len(code) > 1 and CHECK.search(body)):
        # A marker is missing here, and a question is judged at a check cell of its own.
        yield from statements
    else:
        # Jupyter writes a text cell as comments after the code cell before it.
        end = body.rindex(code[-1]) + len(code[-1])
        yield Cell("code", body[:end], tags)
        yield from statement_cells(body[end:])
