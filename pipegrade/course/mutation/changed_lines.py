"""Whether a mutant's findings mark a line that was changed to make it."""

import difflib

from pipegrade.course.build.stages import Draft
from pipegrade.course.mutation.mutants import Mutant
from pipegrade.results import Finding, Result
from pipegrade.routes.nbgrader import without_markers


def findings_of(result: Result) -> list[Finding]:
    return [finding for question in result.questions.values() for finding in question.findings]


def marks_the_change(draft: Draft, mutant: Mutant, result: Result) -> bool:
    places = [cell.metadata.get("place") for cell in draft.solution.cells]
    cell = places.index(mutant.cell.metadata.place) + 1
    lines, changed = mutant.graded_source.split("\n"), _changed_lines(mutant)
    for finding in findings_of(result):
        if finding.cell == cell and changed & _marked_lines(finding, lines):
            return True
    return False


def _changed_lines(mutant: Mutant) -> set[int]:
    """Where a whole line is left out, those on both sides of the gap count as changed."""
    before = without_markers(mutant.cell.source).lstrip("\n").split("\n")
    after = without_markers(mutant.source).lstrip("\n").split("\n")
    preamble = mutant.graded_source.count("\n") + 1 - len(after)
    changed: set[int] = set()
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    for kind, _, _, start, end in matcher.get_opcodes():
        if kind == "delete":
            changed |= {start, start + 1}
        elif kind != "equal":
            changed.update(range(start + 1, end + 1))
    return {preamble + line for line in changed}


def _marked_lines(finding: Finding, lines: list[str]) -> set[int]:
    """An excerpt may go on with an error's message, which is no line of the cell."""
    if finding.line is None:
        return set()
    marked = {finding.line}
    for quoted, line in zip(finding.excerpt.split("\n")[1:], lines[finding.line :], strict=False):
        if quoted.strip() != line.strip():
            break
        marked.add(max(marked) + 1)
    return marked
