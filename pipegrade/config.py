"""`otter_config.json`: otter's own keys at the top, and ours under `pipegrade`."""

import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from pipegrade.errors import UserError

CONFIG_NAME = "otter_config.json"
Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    cell_seconds: PositiveFloat = 30
    total_seconds: PositiveFloat = 300
    memory_mb: PositiveInt = 2048
    processes: PositiveInt = 64
    output_kb: PositiveInt = 2048
    file_mb: PositiveInt = 100


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    hidden_visibility: Visibility = "after_published"
    limits: Limits = Limits()


class Config(BaseModel):
    """Keys that only otter reads are kept, and passed on to it."""

    model_config = ConfigDict(extra="allow", frozen=True)

    seed: int = Field(default=42, ge=0, lt=2**32, strict=True)
    pipegrade: Settings = Settings()

    @property
    def limits(self) -> Limits:
        return self.pipegrade.limits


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
        problems = (
            f"{where}, at {'.'.join(map(str, problem['loc'])) or 'the top'}: "
            + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        )
        raise UserError(
            "\n".join([*problems, "docs/configuration.md lists the settings."])
        ) from None
