"""`otter_config.json`: otter's own keys at the top, and ours under `pipegrade`."""

import json
import re
from typing import Annotated, Any, Literal, Self

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from pipegrade.errors import UserError

CONFIG_NAME = "otter_config.json"
Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
CURRENT, COLAB = "current", "colab"
AUDIT_QUESTION = "leakage_audit"
"""Its points come on top of those that otter's settings describe."""


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    cell_seconds: PositiveFloat = 30
    total_seconds: PositiveFloat = 300
    memory_mb: PositiveInt = 2048
    processes: PositiveInt = 64
    output_kb: PositiveInt = 2048
    file_mb: PositiveInt = 100


def _check_requirement(line: str) -> str:
    try:
        return str(Requirement(line))
    except InvalidRequirement:
        raise ValueError('name a library as pip does, such as "statsmodels==0.14.6"') from None


def _check_python(version: str) -> str:
    if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", version):
        raise ValueError('give a Python of 3.11 or later in two numbers, such as "3.12"')
    return version


def _check_name(name: str) -> str:
    if name == CURRENT:
        raise ValueError("`current` has pipegrade's own versions; add to it with `libraries`")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name):
        raise ValueError("use only letters, digits, - and _ in the name")
    return name


def _check_hints(hints: object) -> object:
    counts = list(hints.values()) if isinstance(hints, dict) else [hints]
    if not all(type(count) is int and count >= 0 for count in counts):
        raise ValueError('give a whole number, such as 3, or one for each lab: {"lab1": 3}')
    return hints


def _is_unset(value: object) -> bool:
    return not value


def _is_none(value: object) -> bool:
    return value is None


Libraries = list[Annotated[str, AfterValidator(_check_requirement)]]
EnvironmentName = Annotated[str, AfterValidator(_check_name)]
Hints = Annotated[int | dict[str, int], BeforeValidator(_check_hints)]


class EnvironmentConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    python: Annotated[str, AfterValidator(_check_python)] | None = None
    libraries: Libraries = []


class CourseConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    hidden_visibility: Visibility = "after_published"
    limits: Limits = Limits()
    # Unset keys aren't written, so that a configuration without them keeps its digest.
    audit_points: float = Field(
        default=0, ge=0, strict=True, allow_inf_nan=False, exclude_if=_is_unset
    )
    """What a further question is worth, which a notebook passes if the audit finds no leak."""
    libraries: Libraries = Field(default=[], exclude_if=_is_unset)
    environments: dict[EnvironmentName, EnvironmentConfig | None] = Field(
        default={}, exclude_if=_is_unset
    )
    environment: str = Field(default="", exclude_if=_is_unset)
    """The only environment to grade in, whatever a notebook shows."""
    hints_per_day: Hints = Field(default=0, exclude_if=_is_unset)
    """How many submissions in 24 hours get a hint on Gradescope: in all labs, or by lab."""

    def hints_in(self, lab: str) -> int:
        if isinstance(self.hints_per_day, dict):
            return self.hints_per_day.get(lab, 0)
        return self.hints_per_day

    @property
    def other_environments(self) -> dict[str, EnvironmentConfig]:
        """All but `current`, less those that the course has set to null."""
        every = {COLAB: EnvironmentConfig(), **self.environments}
        return {name: given for name, given in every.items() if given is not None}

    @property
    def environment_names(self) -> list[str]:
        return [CURRENT, *self.other_environments]

    @model_validator(mode="after")
    def _names_a_known_environment(self) -> Self:
        if self.environment and self.environment not in self.environment_names:
            raise ValueError(f"`environment` must be one of {', '.join(self.environment_names)}")
        return self


class Config(BaseModel):
    """Otter's other keys are kept, and passed on to it. `judge.otter_settings` sorts them."""

    model_config = ConfigDict(extra="allow", frozen=True, allow_inf_nan=False)

    seed: int = Field(default=42, ge=0, lt=2**32, strict=True)
    pipegrade: CourseConfig = CourseConfig()
    points_possible: float | None = Field(default=None, ge=0, strict=True, exclude_if=_is_none)
    """The total to which the autograded points are scaled."""
    score_threshold: float | None = Field(
        default=None, ge=0, le=1, strict=True, exclude_if=_is_none
    )
    """The share of the autograded points that earns all of them. Less earns none."""

    @property
    def limits(self) -> Limits:
        return self.pipegrade.limits

    def with_settings(self, settings: dict[str, Any]) -> Self:
        """Give a copy in which a master's own settings win over the course's."""
        return self.model_validate(self.model_dump() | settings)

    def scaled(self, points: dict[str, float]) -> dict[str, float]:
        """Scale the autograded questions' points so that they add up to `points_possible`."""
        counted = {name: value for name, value in points.items() if name != AUDIT_QUESTION}
        total = sum(counted.values())
        if self.points_possible is None or not total:
            return points
        factor = self.points_possible / total
        scaled = {name: round(value * factor, 4) for name, value in counted.items()}
        # One question takes what rounding left over, or three thirds of 10 would make 9.9999.
        largest = max(scaled, key=scaled.__getitem__)
        scaled[largest] = round(scaled[largest] + self.points_possible - sum(scaled.values()), 4)
        return points | scaled

    def only_in(self, environment: str) -> Self:
        """Give a copy that grades every notebook in the environment of this name."""
        if environment not in (names := self.pipegrade.environment_names):
            raise UserError(
                f"There is no environment named {environment!r}. Give one of: {', '.join(names)}."
            )
        course = self.pipegrade.model_copy(update={"environment": environment})
        return self.model_copy(update={"pipegrade": course})


def parse_config(content: bytes, where: str) -> Config:
    """`where` names the file in error messages."""
    try:
        return Config.model_validate(json.loads(content))
    except json.JSONDecodeError as error:
        raise UserError(
            f"{where}, line {error.lineno}, column {error.colno}: {error.msg}. "
            "It must be JSON: double quotes, no comments, no comma before a closing bracket."
        ) from None
    except UnicodeDecodeError:
        raise UserError(f"{where} is not UTF-8 text. Save it again as UTF-8.") from None
    except ValidationError as error:
        problems = [f"{where}, {problem}" for problem in problems_in(error)]
        raise UserError(
            "\n".join([*problems, "docs/configuration.md lists the settings."])
        ) from None


def problems_in(error: ValidationError) -> list[str]:
    """Word each invalid setting, with its key."""
    problems = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"])) or "the top"
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "no such setting"
        problems.append(f"at {key}: {message}")
    return problems
