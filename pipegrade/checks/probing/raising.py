"""From an error to the step that raised it, or to the earlier mistake that it comes from."""

from pipegrade.checks.probing import mistakes
from pipegrade.checks.probing.hints import hint_for
from pipegrade.checks.probing.mistakes import Mistake
from pipegrade.checks.probing.steps import Step, Steps, fills
from pipegrade.runner.replies import CodeError
from pipegrade.runner.work import CodePlace


def never_fitted(label: str, error: CodeError, place: CodePlace) -> Mistake:
    message = f"{label} is made here, but has learned nothing, so it can't take any rows."
    return Mistake("error", f"{label} is not fitted", message, hint_for(error), place)


def failing_step(steps: Steps, error: CodeError) -> Mistake | None:
    """`steps` have raised this very error again."""
    step = steps.failed
    if step is None:
        return None
    earlier = _bad_input(steps, step, error)
    if earlier:
        return earlier
    place = steps.place_of_step(step)
    if not place.line:
        return None
    return Mistake(
        "error",
        f"`{step.name}` raises an error",
        f"`{step.name}` can't work on the columns that it gets here, so the answer is unfinished.",
        hint_for(error),
        with_error(place, error),
    )


def with_error(place: CodePlace, error: CodeError) -> CodePlace:
    """scikit-learn follows the first line of a message with pages of general advice."""
    first_line = error.summary.replace(": \n", ": ", 1).partition("\n")[0][:300]
    return place._replace(excerpt=f"{place.excerpt}\n{first_line}".strip())


def _bad_input(steps: Steps, step: Step, error: CodeError) -> Mistake | None:
    """A model that refuses text or gaps is right to, so the steps before it are to change."""
    if step.given is None or error.type not in ("ValueError", "TypeError"):
        return None
    if step.given.texts and step.is_model:
        return mistakes.source_of_text(steps)
    is_about_gaps = "NaN" in error.message or "infinity" in error.message
    if not step.given.gaps or not is_about_gaps:
        return None
    # A step that refuses its own columns' gaps may be the very imputer that should fill them.
    group = steps.group(step)
    if not step.is_model and group.given and group.given.gaps and group.parent is not None:
        members = [other for other in steps.singles if steps.group(other) is group]
        if not any(map(fills, members)):
            return None
    return mistakes.source_of_gaps(steps)
