"""`options.json` remembers the groups, the due time and the late penalty of a results folder."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from pipegrade.errors import UserError
from pipegrade.files import write_if_changed
from pipegrade.marks.cell_text import parse_number
from pipegrade.marks.folder import ROSTER_NAME, Roster, read_stored
from pipegrade.marks.memberships import Membership, WorksheetRow, read_groups_file
from pipegrade.marks.times import Due, parse_due
from pipegrade.text import folded

OPTIONS_NAME = "options.json"


class Options(BaseModel):
    format: Literal[1] = 1
    due: Due | None = None
    late_penalty: float = 0
    """The percentage of the earned total that each started day costs."""
    groups: list[Membership] = []
    worksheet: list[WorksheetRow] = []
    """What Moodle's grading worksheet says of those who handed in."""


def read_options(out: Path) -> Options:
    path = out / OPTIONS_NAME
    options = read_stored(path, Options)
    if options is None and path.exists():
        raise UserError(
            f"{path} is damaged. Delete it, and give --groups, --due and --late-penalty again."
        )
    return options or Options()


def save_options(out: Path, options: Options) -> None:
    if options != read_options(out):
        write_if_changed(out / OPTIONS_NAME, options.model_dump_json(indent=2) + "\n")


class GivenOptions:
    """The options on one command line. They are checked at once, and remembered later."""

    def __init__(self, groups: Path | None, due: str | None, late_penalty: str | None) -> None:
        self._values: dict[str, Any] = {}
        if groups is not None:
            self._values["groups"] = read_groups_file(groups)
        if due is not None:
            self._values["due"] = None if folded(due) == "none" else parse_due(due)
        if late_penalty is not None:
            self._values["late_penalty"] = _parse_percent(late_penalty)

    def over(self, remembered: Options) -> Options:
        return remembered.model_copy(update=self._values)

    def remember(self, out: Path, lab_name: str) -> None:
        """Store them in the results folder. One that holds another lab is left as it is."""
        roster = read_stored(out / ROSTER_NAME, Roster) if self._values else None
        if self._values and (roster is None or roster.lab.name == lab_name):
            save_options(out, self.over(read_options(out)))


def _parse_percent(text: str) -> float:
    percent = parse_number(text.strip().removesuffix("%"))
    if percent is None or not 0 <= percent <= 100:
        raise UserError(f"--late-penalty is {text!r}. Give a percentage from 0 to 100, such as 10.")
    return abs(percent)
