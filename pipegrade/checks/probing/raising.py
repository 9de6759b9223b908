"""From an error to the step that raised it, or to the earlier mistake that it comes from."""

import re

from pipegrade.checks.probing import common_mistakes
from pipegrade.checks.probing.common_mistakes import Mistake
from pipegrade.checks.probing.hints import NEEDS_NAMES, hint_for
from pipegrade.checks.probing.steps import Step, Steps, fills
from pipegrade.runner.replies import CodeError
from pipegrade.runner.work import CodePlace

_MOST_LINES_OF_CODE = 5


def never_fitted(label: str, error: CodeError, place: CodePlace) -> Mistake:
    message = f"{label} is made here, but has learned nothing, so it can't take any rows."
    title = f"{label} is not fitted"
    return Mistake("error", title, message, hint_for(error), with_error(place, error))


def failing_step(steps: Steps, error: CodeError) -> Mistake | None:
    """`steps` have raised this very error again."""
    step = steps.failed
    if step is None:
        return None
    earlier = _bad_input(steps, step, error) or _names_lost(steps, step, error)
    if earlier:
        return earlier
    if steps.error and steps.error.cell:
        return None  # the student's own function raised it, and that line says more
    place = steps.place_of_step(step)
    if _is_borrowed(step) and "InvalidParameterError" not in error.bases:
        place = steps.place_of_group(step)
    if not place.line:
        return None
    return Mistake(
        "error",
        f"`{step.name}` raises an error",
        f"`{step.name}` fails as it is set up here, so the answer could not be finished.",
        hint_for(error),
        with_error(place, error),
    )


def with_error(place: CodePlace, error: CodeError) -> CodePlace:
    """scikit-learn follows the first line of a message with pages of general advice."""
    first_line = error.summary.replace(": \n", ": ", 1).partition("\n")[0][:300]
    code = place.excerpt.split("\n")[:_MOST_LINES_OF_CODE]
    return place._replace(excerpt="\n".join([*code, first_line]).strip())


def _is_borrowed(step: Step) -> bool:
    """A step from another cell that other objects hold too may well suit their columns."""
    if not step.made or not step.chosen or step.layout != "single":
        return False
    return step.is_used_elsewhere and step.made.cell != step.chosen.cell


def _names_lost(steps: Steps, step: Step, error: CodeError) -> Mistake | None:
    """Find the earlier step that made an array of the table whose names this one needs."""
    if not re.search(NEEDS_NAMES, error.message) or step.given is None or step.given.names:
        return None
    for earlier in reversed(steps.all):
        is_neighbour = earlier.parent == step.parent and earlier.finished
        if is_neighbour and earlier.given and earlier.given.names:
            return Mistake(
                "error",
                f"`{step.name}` gets no column names",
                f"`{earlier.name}` comes before `{step.name}` here, and passes on an array, in "
                "which columns have no names.",
                'Choose columns by name first, or keep them: `set_output(transform="pandas")`.',
                with_error(steps.place_of_order(earlier, step), error),
            )
    return None


def _bad_input(steps: Steps, step: Step, error: CodeError) -> Mistake | None:
    """A model that refuses text or gaps is right to, so the steps before it are to change."""
    if step.given is None or error.type not in ("ValueError", "TypeError"):
        return None
    if step.given.texts and step.is_model:
        return common_mistakes.source_of_text(steps)
    is_about_gaps = "NaN" in error.message or "infinity" in error.message
    if not step.given.gaps or not is_about_gaps:
        return None
    if _is_meant_to_fill(steps, step):
        return None
    return common_mistakes.source_of_gaps(steps)


def _is_meant_to_fill(steps: Steps, step: Step) -> bool:
    """A step that refuses its own columns' gaps may be the very imputer that should fill them."""
    group = steps.group(step)
    if step.is_model or group.parent is None:
        return False
    if not group.given or not group.given.gaps:
        return False
    members = [other for other in steps.singles if steps.group(other) is group]
    return not any(map(fills, members))
