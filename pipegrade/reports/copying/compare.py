"""A whole class is compared by hashes, and only the texts that are shown are read again.

Only what a person words freely is compared. Short right code agrees by being right.
"""

from collections import defaultdict
from dataclasses import dataclass

from pipegrade.marks.classes import ClassGrades
from pipegrade.marks.folder import read_result, student_folder
from pipegrade.reports.copying import rare_passages
from pipegrade.reports.copying.own_words import Words, own_comments, words_of
from pipegrade.reports.copying.pairs import Pair, Similarity
from pipegrade.reports.handback import by_submission
from pipegrade.reports.notebook import HANDOUT_NAME, NotebookCell, read_cells, read_notebook
from pipegrade.reports.pages import render

MOST_SHOWN = 200


@dataclass(frozen=True)
class Aspect:
    """An aspect is one way in which two submissions can be alike."""

    what: str
    rule: rare_passages.Thresholds
    question: str | None = None
    """It names the written question, or is None for the comments."""


Matches = dict[Aspect, rare_passages.TextMatch]
Pieces = list[tuple[str, bool]]
"""This is a text, cut into pieces, each with whether both submissions have it."""


def compare_class(grades: ClassGrades) -> tuple[list[Pair], str]:
    """Return the pairs, those with most in common first, and the page that shows them."""
    submissions = by_submission(grades)
    handout = read_cells(grades.out / HANDOUT_NAME)
    found = _find_matches(grades, list(submissions), handout)
    ranked = sorted(found, key=lambda both: -_passages_in(found[both]))

    pairs = []
    for first, second in ranked:
        similarities = [
            Similarity(what=aspect.what, share=match.share)
            for aspect, match in found[first, second].items()
        ]
        pairs.append(Pair(first=first, second=second, similarities=similarities))
    page = render(
        "copying.html",
        lab=grades.roster.lab,
        submissions=submissions,
        pairs=pairs,
        sides=[_sides(grades, both, found[both], handout) for both in ranked[:MOST_SHOWN]],
        most_holders=rare_passages.most_holders(len(submissions)),
    )
    return pairs, page


def _find_matches(
    grades: ClassGrades, ids: list[str], handout: list[NotebookCell]
) -> dict[tuple[str, str], Matches]:
    hashes = defaultdict(list)
    for submission in ids:
        for aspect, words in _own_words(grades, submission, handout).items():
            hashes[aspect].append(rare_passages.passages(words, aspect.rule))

    texts = [cell.source for cell in handout if not cell.sets_up_otter]
    texts += [question.prompt for question in grades.roster.lab.questions if question.manual]
    given = words_of("\n".join(texts))
    teams = _teams(grades, ids)
    found: dict[tuple[str, str], Matches] = defaultdict(dict)
    for aspect, own in hashes.items():
        given_hashes = rare_passages.passages(given, aspect.rule)
        for match in rare_passages.closest_matches(own, given_hashes, teams, aspect.rule):
            found[ids[match.first], ids[match.second]][aspect] = match
    return found


def _own_words(
    grades: ClassGrades, submission: str, handout: list[NotebookCell]
) -> dict[Aspect, Words]:
    result = read_result(grades.out, submission)
    written = result.written if result else {}
    words = {}
    for question in grades.roster.lab.questions:
        if question.manual:
            aspect = Aspect(
                f"The answer to “{question.label}”", rare_passages.ANSWERS, question.name
            )
            answer = written.get(question.name)
            words[aspect] = words_of(answer.answer if answer else "")
    cells = read_notebook(student_folder(grades.out, submission))
    words[Aspect("Comments", rare_passages.COMMENTS)] = words_of(own_comments(cells, handout))
    return words


def _teams(grades: ClassGrades, ids: list[str]) -> list[set[str]]:
    """For each submission, collect all the people for whom it could count."""
    teams: dict[str, set[str]] = defaultdict(set)
    for person in grades.groups.people:
        for hand_in in person.candidates:
            teams[hand_in.id] |= {person.student.id, *person.student.partners}
    return [teams[submission] for submission in ids]


def _passages_in(matches: Matches) -> int:
    return sum(len(match.shared) for match in matches.values())


def _sides(
    grades: ClassGrades, both: tuple[str, str], matches: Matches, handout: list[NotebookCell]
) -> list[list[Pieces]]:
    """For each match, cut both texts at their shared passages."""
    texts = [_own_words(grades, submission, handout) for submission in both]
    sides = []
    for aspect, match in matches.items():
        pieces = [
            rare_passages.split_at_shared(own[aspect], match.shared, aspect.rule) for own in texts
        ]
        sides.append([list(each) for each in pieces])
    return sides
