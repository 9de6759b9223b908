"""Gradescope's `submission_metadata.json`, which lists a student's or a group's earlier uploads."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, ValidationError


class EarlierSubmission(BaseModel):
    submission_time: AwareDatetime
    autograder_error: bool | None = None
    results: dict[str, Any] | None = None
    """This is the results.json that it got. There is none while it is still being graded."""

    @property
    def extra_data(self) -> dict[str, Any]:
        extra = (self.results or {}).get("extra_data")
        return extra if isinstance(extra, dict) else {}

    @property
    def grader_failed(self) -> bool:
        return bool(self.autograder_error) or self.extra_data.get("status") == "grader-error"

    @property
    def had_hint(self) -> bool:
        """One without results counts, or uploading many at once would give a hint for each."""
        return self.extra_data.get("hint") is not False


class SubmissionMetadata(BaseModel):
    created_at: AwareDatetime
    previous_submissions: list[EarlierSubmission]

    def within(self, window: timedelta) -> list[EarlierSubmission]:
        """List the submissions in the window before this one, the oldest first.

        The clock is never asked, so a later rerun counts the same ones. Those on which the
        autograder failed are left out, since their authors were told to submit again.
        """
        recent = []
        for earlier in self.previous_submissions:
            age = self.created_at - earlier.submission_time
            if timedelta(0) < age <= window and not earlier.grader_failed:
                recent.append(earlier)
        return sorted(recent, key=lambda earlier: earlier.submission_time)


def read_metadata(path: Path) -> SubmissionMetadata | None:
    """Give None where there is nothing to count from. `otter grade` leaves the file empty."""
    try:
        return SubmissionMetadata.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
