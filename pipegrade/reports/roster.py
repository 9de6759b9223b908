"""`class.json`: who handed in, and for which lab."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.lab import Manifest

ROSTER_NAME = "class.json"


class Roster(BaseModel):
    format: Literal[1] = 1
    lab: Manifest
    system: str
    """Where the download came from: `canvas`, `moodle`, ..."""
    students: list[Student]
    ignored: dict[str, str] = {}
    """Files of the download that are nobody's submission, and why."""


def read_roster(out: Path) -> Roster:
    path = out / ROSTER_NAME
    try:
        return Roster.model_validate_json(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(
            f"{out} holds no results: it has no {ROSTER_NAME}. "
            "Give the folder that `pipegrade grade` wrote with --out."
        ) from None
    except ValidationError:
        raise UserError(
            f"{path} is damaged or from a newer pipegrade. Run `pipegrade grade` again."
        ) from None
