"""Notebooks that were handed out before the lab changed.

They are held to today's tests, which may ask for something that their own text doesn't.
"""

import hashlib
import re
import textwrap

from pipegrade.judge.handout import Handout, read_handout
from pipegrade.lab import Lab
from pipegrade.results import Finding, QuestionResult, ReviewReason
from pipegrade.submission import Submission

# A text cell that has this share of a text's words is taken for another version of it.
_SHARED_WORDS = 1 / 3
_SENTENCE_END = re.compile(r"(?<=[.?!:])\**\s+|\n\s*\n|\n\s*(?:[-*]|\d+\.) ")
# A prompt to predict is quoted, and asks nothing of an answer.
_QUOTED_LINE = re.compile(r"(?m)^>.*")
_MOST_QUOTED = 3


def lost_on_other_wording(
    submission: Submission, lab: Lab, judged: dict[str, QuestionResult], failed_cells: set[int]
) -> list[ReviewReason]:
    """Give a reason for review for each question that may have cost points for what the student's
    copy of it doesn't say. `failed_cells` are the numbers of the cells that raised an error."""
    handout = read_handout(lab.release)
    theirs = [cell.source for cell in submission.cells if cell.kind == "markdown"]
    reasons = []
    for question in lab.autograded:
        doubtful = [
            finding
            for finding in judged[question.name].findings
            if not _is_wrong_in_any_wording(finding, submission, failed_cells)
        ]
        if not doubtful:
            continue
        lost_for = "; ".join(dict.fromkeys(finding.title for finding in doubtful))
        reworded, absent = [], []
        for text in [question.prompt, *handout.requirements]:
            lacking = _sentences_lacking(text, theirs, handout.texts)
            if _has_other_version(text, theirs, handout.texts):
                reworded += lacking
            else:
                absent += lacking
        if reworded:
            reason = (
                f"The student's copy of {question.label} is worded otherwise than today's, so see "
                f"whether it asks for what they lost points on: {lost_for}. It lacks "
                f"{_quoted(reworded, doubtful)}."
            )
        elif absent and not _has_todays_stamp(submission, handout):
            reason = (
                f"The submission lacks the text of {question.label}, and doesn't show that it is "
                "from today's handout. If students had another, see whether that asks for what "
                f"they lost points on: {lost_for}."
            )
        else:
            continue
        reasons.append(ReviewReason(reason, (question.name,)))
    return reasons


def _is_wrong_in_any_wording(
    finding: Finding, submission: Submission, failed_cells: set[int]
) -> bool:
    """Leakage is, and so are a cell that crashes and a blank that their own copy has."""
    if finding.code == "error":
        return finding.cell in failed_cells
    if finding.code == "missing":
        name = re.findall(r"\w+", finding.variable or "")[:1]
        return any(set(name) <= _words(cell.source) for cell in submission.cells)
    return finding.code == "leakage"


def stamp_of(texts: list[str]) -> str:
    """Make the comment by which a handout's code, even in a script, tells its text cells."""
    wording = hashlib.sha256(_squeezed("".join(texts)).encode())
    return f"# Version of the text: {wording.hexdigest()[:8]}"


def _has_todays_stamp(submission: Submission, handout: Handout) -> bool:
    stamp = stamp_of(handout.texts).removeprefix("# ")  # In a script, a comment becomes text.
    return any(stamp in cell.source for cell in submission.cells)


def _has_other_version(text: str, theirs: list[str], todays: list[str]) -> bool:
    unchanged = {_squeezed(source) for source in todays}
    changed = [source for source in theirs if _squeezed(source) not in unchanged]
    words = _words(text)
    return any(len(words & _words(source)) > _SHARED_WORDS * len(words) for source in changed)


def _sentences_lacking(text: str, theirs: list[str], todays: list[str]) -> list[str]:
    """Give the sentences of today's text that none of the student's text cells has."""
    in_theirs, in_todays = _squeezed("".join(theirs)), _squeezed("".join(todays))
    lacking = []
    for sentence in _SENTENCE_END.split(_QUOTED_LINE.sub("", text)):
        # The master's text may have lines that no handout has.
        if _squeezed(sentence) in in_todays and _squeezed(sentence) not in in_theirs:
            lacking.append(" ".join(sentence.replace("**", "").lstrip("- ").split()))
    return lacking


def _quoted(sentences: list[str], findings: list[Finding]) -> str:
    """Quote the sentences that are most like the findings."""
    told = _words(" ".join(f"{each.title} {each.message} {each.hint}" for each in findings).lower())

    def share_told(sentence: str) -> float:
        words = _words(sentence.lower())
        return len(words & told) / max(len(words), 1)

    likeliest = sorted(sentences, key=share_told, reverse=True)
    shown = [f'"{textwrap.shorten(sentence, 200)}"' for sentence in likeliest[:_MOST_QUOTED]]
    if len(sentences) > _MOST_QUOTED:
        shown.append(f"and {len(sentences) - _MOST_QUOTED} more of today's sentences")
    return ", ".join(shown)


def _squeezed(text: str) -> str:
    """Drop line breaks, spaces and emphasis, which change no requirement."""
    return re.sub(r"[\s*_`]", "", text).lower()


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
