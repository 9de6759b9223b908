"""What a TA's entries are for, and the mark that they amount to."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

# Besides the lab's questions, an entry can be for one of these.
TOTAL, LATE, EXTENSION, SUBMISSION = "total", "late", "extension", "submission"
ACCEPTED, WAIVED = "ok", "waived"
# The entry of a rubric that has this in place of an item's id says which way its items count.
DIRECTION = "rubric"
ADDS, DEDUCTS = "adds", "deducts"
GUESSED_DIRECTION = "depends on whether the rubric adds or deducts, which isn't confirmed"

Scope = Literal["group", "alone", "rubric"]
Column = Literal["mark", "comment"]
COLUMNS: tuple[Column, Column] = ("mark", "comment")


class Key(NamedTuple):
    """Whom and what an entry is for. Each key has one row in the mark sheet."""

    owner: str
    """The id of a submission, of a student or of a rubric item, as `scope` says."""
    question: str
    scope: Scope = "group"
    """With `group`, it is for all who share the submission, even if that is one student."""


def direction_key(question: str) -> Key:
    return Key(DIRECTION, question, "rubric")


@dataclass(frozen=True)
class RubricItem:
    id: str
    points: float
    comment: str


@dataclass(slots=True)
class Mark:
    """What stands for one key now."""

    typed: str = ""
    """The points, or a word such as `ok` or `waived`."""
    points: float | None = None
    comment: str = ""
    rubric: list[RubricItem] = field(default_factory=list)
    rubric_start: float | None = None
    """What the items are added to where nothing was autograded. None means that it is unclear."""
    changed: str = ""
    """Why a TA must look at the mark again, as the end of a sentence that starts with "It"."""
    in_conflict: bool = False
    """Whether that is because entries differ. The latest of them is shown meanwhile."""
    keeps_total: bool = False
    """Whether the doubt is from the upgrade of an older folder, whose totals stay as they were."""
    shared: "Mark | None" = None
    """Where a member has an entry of their own, this is the group's."""

    @property
    def is_given(self) -> bool:
        return bool(self.typed or self.rubric)

    @property
    def is_empty(self) -> bool:
        return not (self.is_given or self.comment or self.changed)

    @property
    def accepted(self) -> bool:
        return self.typed == ACCEPTED

    @property
    def waived(self) -> bool:
        return self.typed == WAIVED

    def over(self, shared: "Mark") -> "Mark":
        """Lay one member's entry over the group's. The member reads both comments."""
        if self.is_empty:
            return shared
        only_accepts = self.accepted and shared.points is not None
        winner = self
        if only_accepts or not self.is_given:
            winner = shared
        comments = dict.fromkeys(filter(None, [shared.comment, self.comment]))
        keeps_total = winner.keeps_total
        if self.changed:
            keeps_total = self.keeps_total
        return replace(
            winner,
            comment="\n".join(comments),
            changed=self.changed or winner.changed,
            in_conflict=self.in_conflict or winner.in_conflict,
            keeps_total=keeps_total,
            shared=shared,
        )


NO_MARK = Mark()
"""All keys without entries share this, to save memory in a large class."""
