"""A student's work once it has been read: what intake hands to the judge."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Cell:
    kind: Literal["code", "markdown", "raw"]
    source: str
    tags: tuple[str, ...] = ()
    ran: bool = False
    """The saved notebook shows that the cell ran for its author without an error."""
    printed: str = ""
    """The beginning of the text that it printed for its author."""
    checks: tuple[str, ...] = ()
    """The questions that its metadata tells otter to check after it."""
    error: str = ""
    """The type of the error with which the saved notebook shows it to have failed."""


@dataclass
class Submission:
    filename: str
    cells: list[Cell]
    """Messages number them from 1, text cells included."""
    files: dict[str, bytes] = field(default_factory=dict)
    """What was handed in beside the notebook, by safe relative path."""
    written: dict[str, str] = field(default_factory=dict)
    """The answer to each written question; empty text where there is none."""
    notes: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    """Why a person should look."""
    from_colab: bool = False
    python: str = ""
    """The version in the notebook's metadata, such as `3.12.4`."""


class Unreadable(Exception):
    """Nothing can be graded. The message says why, and what the student should do."""
