"""What the engine concludes."""

from dataclasses import dataclass, field

from pipegrade.results import Worth
from pipegrade.runner.work import CodePlace


@dataclass(frozen=True)
class Clean:
    """A twin was run, and nothing that matters changed."""


@dataclass
class Leak:
    kind: str
    place: CodePlace
    call: str = ""
    """The name of the function or method that received the held-out rows."""
    rows: int = 0
    """How many rows it received."""
    held_out: int = 0
    """How many of those are held out."""
    sites: tuple[str, ...] = ()
    """The operations at this place that a repair has to change. None, if it can't be repaired."""
    worth: Worth | None = None


@dataclass(frozen=True)
class Leaks:
    found: list[Leak] = field(default_factory=list)
    """In the order of the code."""


@dataclass(frozen=True)
class Untested:
    reason: str
    """One or more whole sentences."""


Verdict = Clean | Leaks | Untested
