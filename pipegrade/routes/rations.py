"""What a submission may show, given those before it: a hint, and any results at all."""

import math
from dataclasses import dataclass
from datetime import timedelta

from pipegrade.judge.otter_settings import RateLimit, rate_limits
from pipegrade.lab import Lab
from pipegrade.marks.cell_text import in_words, number_text, shortened
from pipegrade.reports.causes import Cause, causes_of, place_of
from pipegrade.reports.markdown import code_block, inline
from pipegrade.reports.notebook import cells_of
from pipegrade.results import Graded
from pipegrade.routes.submission_metadata import SubmissionMetadata

DAY = timedelta(days=1)
_LINE_LIMIT = 300


@dataclass
class Allowance:
    shows_results: bool = True
    """It is false past a limit of otter's `RateLimiting`."""
    gives_hint: bool = False
    about_limits: str = ""
    """This tells the student of the limits on submissions."""
    about_hints: str = ""
    """This tells the student how many hints are left, or when the next one comes."""
    for_staff: str = ""


def allowance_of(lab: Lab, metadata: SubmissionMetadata | None) -> Allowance:
    limits = rate_limits(lab.config)
    hints = lab.config.pipegrade.hints_in(lab.name)
    if lab.config.pipegrade.hidden_visibility == "visible":
        hints = 0  # The findings themselves are shown.
    if not limits and not hints:
        return Allowance()
    if metadata is None:
        return Allowance(
            for_staff="submission_metadata.json couldn't be read, so earlier submissions weren't "
            "counted. This one got no hint, and no limit on submissions was applied."
        )

    allowance, sentences = Allowance(), []
    for limit in limits:
        earlier = len(metadata.within(limit.window))
        if earlier >= limit.allowed_submissions:
            allowance.shows_results = False
        sentences.append(_about_limit(limit, earlier))
    allowance.about_limits = " ".join(sentences)
    if hints and allowance.shows_results:
        allowance.gives_hint, allowance.about_hints = _ration_hints(hints, metadata)
    return allowance


def hint_markdown(graded: Graded, lab: Lab) -> str:
    """Say what was found and where, without points, test names or anything that a test printed."""
    causes = causes_of(graded.result, lab.manifest)
    sources = {cell.number: cell.source for cell in cells_of(graded.notebook or {})}
    found = "no mistake"
    if causes:
        found = _counted(len(causes), "mistake")
    paragraphs = [f"The tests found {found}."]
    for cause in causes:
        paragraphs.append(f"**{inline(_what(cause))}** ({inline(_where(cause))})")
        paragraphs.append(_quoted_line(cause, sources))
    if graded.result.status == "review":
        paragraphs.append("The autograder isn't sure of this submission, so a person will look.")
    return "\n\n".join(filter(None, paragraphs))


def _quoted_line(cause: Cause, sources: dict[int, str]) -> str:
    """Quote the line that the finding marks, if the notebook has it."""
    cell, line = cause.finding.cell, cause.finding.line
    if cell is None or not line:
        return ""
    lines = sources.get(cell, "").split("\n")
    if line > len(lines):
        return ""
    return code_block(shortened(lines[line - 1], _LINE_LIMIT))


def _what(cause: Cause) -> str:
    # The title of an ordinary otter test's finding has that test's name in it.
    return "A test fails" if cause.finding.code == "failed-test" else cause.finding.title


def _where(cause: Cause) -> str:
    if cause.finding.cell is not None:
        return place_of(cause.finding)
    return "in " + in_words([f"“{cost.label}”" for cost in cause.costs.values()])


def _ration_hints(hints: int, metadata: SubmissionMetadata) -> tuple[bool, str]:
    """Decide whether this submission gets a hint, and word what is left."""
    used = [earlier.submission_time for earlier in metadata.within(DAY) if earlier.had_hint]
    gives_hint = len(used) < hints
    if gives_hint:
        used.append(metadata.created_at)
    rule = f"You get {_counted(hints, 'hint')} in 24 hours, shared with any partners."
    if len(used) < hints:
        return gives_hint, f"{rule} You have {hints - len(used)} left."
    wait = used[-hints] + DAY - metadata.created_at
    hours = _counted(max(1, math.ceil(wait / timedelta(hours=1))), "hour")
    return gives_hint, f"{rule} None is left. Submit again in {hours} for the next."


def _about_limit(limit: RateLimit, earlier: int) -> str:
    window = " ".join(_counted(size, unit.removesuffix("s")) for unit, size in limit.units.items())
    allowed = _counted(limit.allowed_submissions, "submission")
    return f"You see the results of {allowed} in {window}, and this is number {earlier + 1}."


def _counted(number: float, noun: str) -> str:
    return f"{number_text(number)} {noun}{'' if number == 1 else 's'}"
