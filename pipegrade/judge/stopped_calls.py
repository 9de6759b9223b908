"""A test's call that passes a limit may be a right answer that is only slow, or large."""

from typing import Any

from pipegrade.runner.replies import CodeError, StudentError
from pipegrade.runner.run import STOPPED, Run

# These only look for the line that a finding marks, which changes no score.
_FOR_A_PLACE = ("follow", "follow_error", "returned_at", "shared_step")


class JudgedRun(Run):
    """A run that notes each call that had to be stopped, whatever the test then made of it."""

    _stopped: CodeError | None = None

    def ask(self, operation: str, arguments: dict[str, Any], **codec_hooks: Any) -> Any:
        try:
            return super().ask(operation, arguments, **codec_hooks)
        except StudentError as problem:
            if problem.error.type == STOPPED and operation not in _FOR_A_PLACE:
                self._stopped = problem.error
            raise

    def take_stopped_call(self, told: list[str]) -> list[str]:
        """Give the reason for a review, unless it is among those that are `told` already."""
        error, self._stopped = self._stopped, None
        if error is None or self.settings.out_of_time:
            return []
        if any(error.message in reason for reason in told):
            return []
        return [f"A test's call was stopped, because {error.message}. The answer may be right."]
