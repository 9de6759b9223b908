"""What `pipegrade build` does with each lab, and what it says."""

from collections.abc import Callable
from pathlib import Path

from pipegrade.batch.terminal import count, say
from pipegrade.course.build.course import Source, find_sources
from pipegrade.course.build.generated_files import orphans
from pipegrade.course.build.stages import Draft, build_lab, draft_lab
from pipegrade.course.build.trial import try_grading
from pipegrade.errors import UserError


def build_labs(names: list[str], check: bool) -> bool:
    """Whether the course's generated files are now current."""
    current = for_each_lab(names, _check if check else _build)
    left_over = [] if names else orphans(Path.cwd())
    for path in left_over:
        say(f"extra: {path}/ has no lab under source/. Delete it.")
    return current and not (check and left_over)


def for_each_lab(names: list[str], action: Callable[[Source], bool]) -> bool:
    """A mistake in one lab doesn't stop the others."""
    results, mistakes = [], []
    for source in find_sources(names):
        try:
            results.append(action(source))
        except UserError as error:
            mistakes.append(str(error))
        except OSError as error:
            mistakes.append(f"{error.filename or source.name}: {error.strerror or error}.")
    if mistakes:
        raise UserError("\n".join(mistakes))
    return all(results)


def _build(source: Source) -> bool:
    draft, changed = build_lab(source)
    _warn(draft)
    name, lab = source.name, draft.lab
    points = sum(question.points for question in lab.autograded)
    say(f"{name}: the solution earns {points:g} of {points:g} points.")
    if source.is_local:
        say(f"  {count(len(changed), 'file')} changed in release/, solutions/ and autograder/.")
    say(f"  Hand out dist/{name}-release.zip. For Gradescope: dist/{name}-autograder.zip.")
    return True


def _warn(draft: Draft) -> None:
    for warning in draft.warnings:
        say(f"warning: {warning}")


def _check(source: Source) -> bool:
    draft = draft_lab(source)
    _warn(draft)
    if changed := draft.differences():
        for path, problem in changed.items():
            say(f"{problem}: {path}")
        say(f"{source.name} is out of date. Run: pipegrade build {source.name}")
        return False
    try_grading(draft.lab, draft.solution, draft.outline)
    say(f"{source.name} is up to date.")
    return True
