"""Two texts match if they share passages that few others in the class have.

A passage is a run of a few words. Only texts that share a rare passage are ever compared, so the
cost grows with the class and not with its square.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pipegrade.reports.copying.own_words import Words


@dataclass(frozen=True)
class Thresholds:
    passage_length: int
    fewest_shared: int
    """Two texts with fewer rare passages in common merely agree."""
    least_share: float
    """They must have this share in common, of the rare passages of the one that has fewer."""
    always_enough: int
    """So many rare passages count whatever their share, as when one answer of many is copied."""


ANSWERS = Thresholds(passage_length=4, fewest_shared=12, least_share=0.35, always_enough=60)
# Comments on the same steps share stock phrases, so they must have more in common.
COMMENTS = Thresholds(passage_length=5, fewest_shared=20, least_share=0.6, always_enough=100)


@dataclass(frozen=True)
class TextMatch:
    first: int
    second: int
    """These are positions among the texts that were compared."""
    share: float
    shared: np.ndarray
    """These are the hashes of the rare passages that both have."""


def passages(text: Words, rule: Thresholds) -> np.ndarray:
    """Hash the passage that starts at each word. The hashes hold for this process only."""
    length = rule.passage_length
    starts = range(len(text.words) - length + 1)
    return np.array([hash(text.words[start : start + length]) for start in starts], np.int64)


def most_holders(class_size: int) -> int:
    """A passage that more submissions have is what the class shares."""
    return min(max(4, class_size // 20), 20)


def closest_matches(
    hashes: list[np.ndarray], given: np.ndarray, teams: list[set[str]], rule: Thresholds
) -> list[TextMatch]:
    """Find the closest match of each text that has one, so four equal texts aren't six pairs.

    `given` are the handout's passages. Texts whose `teams` have a person in common are no match.
    """
    own = [np.setdiff1d(each, given) for each in hashes]
    if len(own) < 2:
        return []
    known, columns, holders = np.unique(np.concatenate(own), False, True, True)
    rows = np.repeat(np.arange(len(own)), [len(each) for each in own])
    # Without the handout, its text shows only in that everybody has it.
    most = most_holders(len(own)) if len(given) else min(most_holders(len(own)), len(own) - 1)
    rare = holders[columns] <= most
    table = sparse.csr_array(
        (np.ones(rare.sum(), np.int32), (rows[rare], columns[rare])), (len(own), len(known))
    )
    sizes = table.sum(axis=1)
    both = sparse.triu(table @ table.T, 1, "coo")
    shares = both.data / np.minimum(sizes[both.row], sizes[both.col])
    alike = (both.data >= rule.fewest_shared) & (shares >= rule.least_share)
    found = np.flatnonzero(alike | (both.data >= rule.always_enough))
    found = found[np.lexsort((both.col[found], both.row[found], -both.data[found]))]

    matches, matched = [], set[int]()
    for at in found:
        first, second = int(both.row[at]), int(both.col[at])
        if not ({first, second} <= matched or teams[first] & teams[second]):
            matched |= {first, second}
            shared = np.intersect1d(table[[first]].indices, table[[second]].indices)
            matches.append(TextMatch(first, second, float(shares[at]), known[shared]))
    return matches


def split_at_shared(
    text: Words, shared: np.ndarray, rule: Thresholds
) -> Iterable[tuple[str, bool]]:
    """Cut the whole text into pieces, each with whether it lies in a shared passage."""
    runs: list[list[int]] = []  # the first and the last word of each
    for first in np.flatnonzero(np.isin(passages(text, rule), shared)).tolist():
        last = first + rule.passage_length - 1
        if runs and first <= runs[-1][1] + 1:
            runs[-1][1] = last
        else:
            runs.append([first, last])
    done = 0
    for first_word, last_word in runs:
        start, end = text.spans[first_word][0], text.spans[last_word][1]
        yield text.text[done:start], False
        yield text.text[start:end], True
        done = end
    yield text.text[done:], False
