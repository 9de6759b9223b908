"""A check that can't tell doesn't pass in silence."""

from pipegrade.checks.probing.answer import Answer

NO_REFIT = "A copy of it can't be fitted on other rows."


def cannot_tell(answer: Answer, what: str, why: str = NO_REFIT) -> None:
    """Leave the verdict to a person. `what` is a phrase such as "its kind of model"."""
    answer.work.cannot_judge(f"{answer.label} could not be tested for {what}. {why}", answer.name)
