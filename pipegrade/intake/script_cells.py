"""Cutting Python text into top-level statements, even where it has magics or syntax errors."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pipegrade.submission import Cell

# Python's own parser and tokenizer give up at the first error, which would cost all that follows.
TOKEN = re.compile(
    r"""\#[^\n]* | \\. | [\n()\[\]{}]
    | (?P<long>'{3}|"{3}) (?>\\.|(?!(?P=long))[^\\])*+ (?P=long)
    | (?P<short>['"]) (?>\\.|(?!(?P=short))[^\\\n])*+ (?P=short)?""",
    re.VERBOSE | re.DOTALL,
)
OPENS_BLOCK = re.compile(r"\s*(@|(async|class|def|for|if|match|try|while|with)\b)")
CONTINUES_BLOCK = re.compile(r"\s|(elif|else|except|finally)\b")
BARE_STRING = re.compile(r'"""((?>(?!""").)*+)"""\s*', re.DOTALL)


def statement_cells(text: str) -> Iterator[Cell]:
    """Make a code cell of each statement, and text cells of free-standing comments and strings."""
    statement: list[str] = []
    between: list[str] = []
    for line in _logical_lines(text):
        if not line.strip() or line.lstrip().startswith("#"):
            between.append(line)
            continue
        if statement and _continues(statement, line):
            statement += [*between, line]
        else:
            yield from _cells(statement, between)
            statement = [line]
        between = []
    yield from _cells(statement, between)


def uncommented(text: str) -> str:
    return re.sub(r"(?m)^# ?", "", text).strip("\n")


def _logical_lines(text: str) -> Iterator[str]:
    """Join lines inside strings and brackets. A bracket that is never closed joins nothing."""
    ends: list[int] = []
    opened: list[int] = []
    for token in TOKEN.finditer(text):
        if token[0] == "\n":
            ends.append(token.end())
        elif token[0] in "([{":
            opened.append(len(ends))
        elif token[0] in ")]}" and opened:
            del ends[opened.pop() :]
    return (text[start:end] for start, end in pairwise([0, *ends, len(text)]))


def _continues(statement: list[str], line: str) -> bool:
    if statement[-1].startswith("@"):
        return True
    return bool(CONTINUES_BLOCK.match(line) and OPENS_BLOCK.match(statement[0]))


def _cells(statement: list[str], comments: list[str]) -> Iterator[Cell]:
    source = "".join(statement).rstrip()
    if prose := BARE_STRING.fullmatch(source):
        yield Cell("markdown", prose[1].strip("\n"))
    elif source:
        yield Cell("code", source)
    if (remark := uncommented("".join(comments))).strip():
        yield Cell("markdown", remark)
