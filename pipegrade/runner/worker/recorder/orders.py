"""What the engine asks of one run. The judge imports this too, so it needs only NumPy."""

import zlib
from typing import NamedTuple

import numpy as np

UNKNOWN = -1
"""The id of a row that can't be traced to a table that was read."""
MADE_UP = -2
"""The id of a row that a sampler has added, as a copy or a blend of others."""
COLUMN = "\n"
"""In the name of a value's part, it stands between the value and one of its columns."""
FRACTION, FRACTIONS, ROWS = "f", "F", "t"
"""A part's digest begins with one of these if it is a float, many floats, or a column of rows."""
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


class Reach:
    """How far a twin's values go. Code that fails on some may accept the next lower."""

    NONE = 0
    CONTINUOUS_ONLY = 1
    WITHIN_RANGE = 2
    BEYOND_RANGE = 3
    NEW_COUNTS = 4
    NEW_CATEGORIES = 5


class Orders(NamedTuple):
    """Equal orders give equal runs, so that the questions of a lab can share a twin."""

    held_out: bytes = b""
    """The ids of the held-out rows, in their order, as `pack` gives them."""
    kept: int = 0
    """So many of the first held-out rows stay as they are, to show what the others do to them."""
    reach: int = Reach.NONE
    target: str | None = None
    """The column of the labels, if it is known."""
    classes: bytes = b""
    """For a classifier in an audit: the ids of its training rows, and then their classes."""
    relabelled: bytes = b""
    """The ids of kept rows that get other labels all the same, and keep only their features."""
    reverses: bool = False
    """The scores of the held-out rows come out reversed in a twin."""
    other_rounds: tuple[int, ...] = ()
    """So do those of the rows that a loop holds out in its other rounds, named by `checksum`."""
    is_last: bool = False
    """This twin turns what the others have left as it was. See `swapping` and `arithmetic`."""
    trace: bool = False
    """Note what each operation reads and writes."""
    repairs: tuple[tuple[str, bytes], ...] = ()
    """The sites of operations that are to do without some rows, and the ids of those rows."""
    measures: bool = False
    """Its scores are its own, to be set beside the original's. Other reruns repeat those."""
    every_table: bool = False
    """No use of held-out rows was seen. So note each table that the code computes with, and number
    the rows of made-up arrays and of small groups too."""
    audit: bool = False
    """Put up with old and absent libraries, since only the rows matter."""
    patience: float = 30
    """The CPU seconds that an audit gives a loop whose rounds are alike."""
    stand_in: str | None = None
    """The file that an audit reads in place of one that can't be found."""
    leave_out: tuple[tuple[int, int], ...] = ()
    """The cell and the position of each statement that needn't run."""
    other_guess: str = ""
    """In an audit: placeholders make up another "truth" or another "value" than at first."""

    @property
    def held_out_ids(self) -> np.ndarray:
        return np.frombuffer(self.held_out, np.int32)

    @property
    def altered_ids(self) -> np.ndarray:
        return self.held_out_ids[self.kept :]

    @property
    def changed_ids(self) -> np.ndarray:
        """Give those of the rows that this run alters or relabels."""
        relabelled = np.frombuffer(self.relabelled, np.int32)
        return np.append(relabelled, self.altered_ids) if self.is_twin else relabelled

    @property
    def hurries(self) -> bool:
        """Say whether models may be trained less well than the code asks."""
        return self.audit and not self.measures

    @property
    def is_twin(self) -> bool:
        return self.reach > Reach.NONE


def pack(ids: np.ndarray) -> bytes:
    return np.asarray(ids, np.int32).tobytes()


def checksum(ids: np.ndarray) -> int:
    return zlib.crc32(pack(np.unique(known(ids))))


def known(ids: np.ndarray) -> np.ndarray:
    return ids[ids >= 0]
