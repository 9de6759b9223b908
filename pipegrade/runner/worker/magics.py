"""From a cell with IPython's magics to plain Python, with each line where its author wrote it."""

import ast
import re
import warnings
from collections.abc import Callable

# These magics only measure or hide what the code does, so the code runs without them.
_WRAPPING_CELL_MAGIC = re.compile(r"\A(\s*)%%(time|capture|prun)\b.*")
_NAMED_CAPTURE = re.compile(r"%%capture(?: +--\S+)* +(\w+)")
_WRAPPING_LINE_MAGIC = re.compile(r"^([ \t]*(?:[\w, ]+= *)?)%time +", re.MULTILINE)
_LEADING_LINES = re.compile(r"\A(?>[ \t]*\n|[ \t]*#.*\n(?=(?>[ \t]*(?:#.*)?\n)*+%%))*+")
_MOST_CHARACTERS_READ = 500_000
"""IPython reads a whole cell again for each magic in it."""


def without_timing(source: str) -> str:
    """Give `x = 1` for `%time x = 1`."""
    return _WRAPPING_LINE_MAGIC.sub(r"\1", source)


def capture_name(source: str) -> str:
    """Give the variable in which `%%capture` is to keep the cell's output, if there is one."""
    found = _NAMED_CAPTURE.match(_LEADING_LINES.sub("", source).lstrip())
    return found[1] if found else ""


def code_to_run(source: str, transform_cell: Callable[[str], str]) -> str:
    """Give the code that does what the cell does. `transform_cell` is that of a running shell."""
    source = without_timing(source)
    body = _LEADING_LINES.sub("", source)
    body = _LEADING_LINES.sub("", _WRAPPING_CELL_MAGIC.sub("", body))
    blank_lines = "\n" * (source.count("\n") - body.count("\n"))
    code = transform_cell(body)
    has_lost_lines = code.rstrip().count("\n") < body.rstrip().count("\n")
    if has_lost_lines and not body.lstrip().startswith("%%"):
        code = transform_cell(code_to_read(body))
    return blank_lines + code


def code_to_read(source: str) -> str:
    """Give the cell with a call in place of each magic, as far as it can be read quickly.

    What follows a cell magic such as `%%writefile` is kept, since it may be Python.
    """
    if not re.search(r"[%!?]", source):
        return source
    # IPython is slow to import, and most commands read no cell.
    from IPython.core.inputtransformer2 import TransformerManager

    manager = TransformerManager()
    lines = [f"{line}\n" for line in without_timing(source).split("\n")]
    for _ in range(_MOST_CHARACTERS_READ // len(source)):
        try:
            has_changed, changed = manager.do_one_token_transform(lines)
        except (SyntaxError, ValueError):  # The parser will say what is wrong.
            has_changed = False
        if not has_changed:
            break
        lines = _with_as_many_lines(changed, lines)
    return "".join(lines).removesuffix("\n")


def _with_as_many_lines(changed: list[str], lines: list[str]) -> list[str]:
    """IPython joins the lines of a magic that backslashes continue. Blank ones take their place."""
    for index, line in enumerate(changed):
        if line != lines[index]:
            blank_lines = ["\n"] * (len(lines) - len(changed))
            return changed[: index + 1] + blank_lines + changed[index + 1 :]
    return changed


def parse_cell(source: str) -> ast.Module:
    """Parse a cell that may have magics, or raise a SyntaxError. One too deep counts as empty."""
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(source)
            except SyntaxError:
                return ast.parse(code_to_read(source))
    except (ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
