"""What a student words freely becomes a row of words, which survives the usual disguises."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pipegrade.reports.highlighting import TOKEN
from pipegrade.reports.notebook import NotebookCell

_TEXT_LIMIT = 60_000
# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
# An assignment, an index, a call or a tuple shows that a comment is code that was switched off.
_CODE = re.compile(r"""[=\[\]{}]|\w\(|\(["']|^#\s*(import|from \S+ import) """)
_LEAST_SHARE_OF_HANDOUT = 0.8


@dataclass(frozen=True)
class Words:
    text: str
    words: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]
    """They say where each word stands in the text."""


def words_of(text: str) -> Words:
    """Take the words without their case or punctuation."""
    text = text[:_TEXT_LIMIT]
    found = list(_WORD.finditer(text))
    words = tuple(word[0].casefold() for word in found)
    return Words(text, words, tuple(word.span() for word in found))


def own_comments(cells: Sequence[NotebookCell], handout: Sequence[NotebookCell]) -> str:
    """Join the comments that the student wrote, one on each line."""
    if not _starts_from(cells, handout):
        return ""  # What another handout gave them can't be told from their own words.
    given = set(_comments(handout))
    own = [comment for comment in _comments(cells) if comment not in given]
    return "\n".join(own)


def _comments(cells: Sequence[NotebookCell]) -> list[str]:
    comments = []
    for cell in cells:
        if cell.kind != "code" or cell.sets_up_otter or "illustration" in cell.tags:
            continue
        for token in TOKEN.finditer(cell.source):
            if token["remark"] and not _CODE.search(token[0]):
                comments.append(token[0].strip())
    return comments


def _starts_from(cells: Sequence[NotebookCell], handout: Sequence[NotebookCell]) -> bool:
    """Tell whether the notebook has nearly all the text cells of today's handout."""
    if not handout:
        return False
    theirs = {cell.source.strip() for cell in cells}
    kept = [
        cell.source.strip() in theirs
        for cell in handout
        if cell.kind == "markdown" and "otter_answer_cell" not in cell.tags
    ]
    return sum(kept) >= _LEAST_SHARE_OF_HANDOUT * len(kept)
