"""Telling whether the work has changed since it was marked.

A version has up to three parts, between hyphens: a hash of what was marked, the number of reasons
for a review, and the start of the digest of the student's files.
"""

import hashlib
from dataclasses import dataclass

from pipegrade.marks.cell_text import number_text, sheet_text, shortened

ANSWER_LIMIT = 2000
ANY_VERSION = "*"
"""An entry whose author's view is unknown is about whatever work there is when it is read."""


@dataclass(frozen=True, slots=True)
class Marked:
    """What a mark is given to: an answer, an autograded score, a review or a submission."""

    text: str
    version: str

    @property
    def shown(self) -> str:
        """The `answer` cell of its row in the mark sheet."""
        return sheet_text(shortened(self.text, ANSWER_LIMIT))


def marked_text(text: str) -> Marked:
    return Marked(text, text_hash(text))


def submission_version(digest: str, work: str = "", reasons: int = 0) -> str:
    return f"{work}-{reasons}-{digest[:6]}"


def is_same_work(marked: str, present: str) -> bool:
    """Compare two versions. Fewer reasons are no change, nor is a part that one of them lacks."""
    if marked in (present, ANY_VERSION) or not present:
        return True
    if not marked:
        return False
    old_work, old_reasons, old_digest = _parts(marked)
    work, reasons, digest = _parts(present)
    has_same_files = old_digest == digest or "" in (old_digest, digest)
    return old_work == work and reasons <= old_reasons and has_same_files


def _parts(version: str) -> tuple[str, int, str]:
    if version.count("-") != 2:
        return version, 0, ""
    work, reasons, digest = version.split("-")
    return work, int(reasons), digest


def autograded_text(score: float, codes: list[str]) -> str:
    return f"autograded: {number_text(score)}" + (f" ({', '.join(codes)})" if codes else "")


def text_hash(*parts: str) -> str:
    """Make a short hash of words, whatever their spacing."""
    content = " ".join(" ".join(parts).split()).encode(errors="replace")
    return hashlib.sha256(content).hexdigest()[:8]
