"""What pipegrade does with each of otter's settings: honour it, warn of it, or refuse it."""

from datetime import timedelta
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    ValidationError,
    model_validator,
)

from pipegrade.config import AUDIT_QUESTION, Config, CourseConfig, problems_in
from pipegrade.lab import Lab
from pipegrade.results import Note, QuestionResult

RATE_LIMITING = (
    "otter.plugins.builtin.RateLimiting",
    "otter.plugins.builtin.rate_limiting.RateLimiting",
)
OUR_PLUGIN = "pipegrade.routes.otter_plugin.Safeguards"
# With these values, otter does what pipegrade does anyway. Any other key must be off or empty.
_AS_WE_DO = {"lang": "python", "force_public_test_summary": True}
_CHECKED_APART = {"seed_variable", "plugins", "show_hidden", "show_all_public"}
# These change neither a score nor what students see.
_IDLE = {
    *("assignment_id", "autograder_dir", "course_id", "filtering", "log_level", "logo"),
    *("miniconda_path", "pagebreaks", "pdf_via_html", "print_score", "print_summary"),
    *("serialized_variables", "zips"),
}


class RateLimit(BaseModel):
    """The settings of otter's `RateLimiting` plugin. The units of time add up to one window."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    allowed_submissions: NonNegativeInt
    weeks: NonNegativeFloat = 0
    days: NonNegativeFloat = 0
    hours: NonNegativeFloat = 0
    minutes: NonNegativeFloat = 0
    seconds: NonNegativeFloat = 0
    milliseconds: NonNegativeFloat = 0
    microseconds: NonNegativeFloat = 0

    @property
    def units(self) -> dict[str, float]:
        return self.model_dump(exclude={"allowed_submissions"}, exclude_defaults=True)

    @property
    def window(self) -> timedelta:
        return timedelta(**self.units)

    @model_validator(mode="after")
    def _has_a_window(self) -> Self:
        if not self.units:
            raise ValueError('give the length of the window, such as "days": 1')
        return self


def rate_limits(config: Config) -> list[RateLimit]:
    """List the limits that must all hold. The build has refused any that is invalid."""
    return [
        RateLimit.model_validate(settings)
        for name, settings in _plugins(config)
        if name in RATE_LIMITING
    ]


def plugins_not_run(config: Config) -> list[str]:
    return [name for name, _ in _plugins(config) if name not in (*RATE_LIMITING, OUR_PLUGIN)]


def with_our_plugin(config: Config) -> list[Any]:
    """List the plugins for a lab's zip: its own, and ours for `otter run`."""
    listed = [entry for entry in _listed_plugins(config) if entry != OUR_PLUGIN]
    return [*listed, OUR_PLUGIN]


def refused_settings(config: Config) -> dict[str, str]:
    """Say by key which settings would change a score or what students see, but can't here."""
    extra = config.model_extra or {}
    refused = {}
    for key, value in extra.items():
        is_ours = key.startswith("pipegrade_")  # such as the reader of a stock zip leaves
        if is_ours or key in _CHECKED_APART or key in _IDLE:
            continue
        has_effect = value != _AS_WE_DO[key] if key in _AS_WE_DO else bool(value)
        if key in CourseConfig.model_fields:
            refused[key] = f"`{key}` belongs under `pipegrade` in otter_config.json."
        elif has_effect:
            refused[key] = (
                f"pipegrade's grader has no setting `{key}`, and would ignore it. Remove it. "
                "docs/configuration.md lists the settings."
            )
    if extra.get("show_hidden") is False and config.pipegrade.hidden_visibility != "hidden":
        refused["show_hidden"] = (
            "`show_hidden` is false, but `pipegrade.hidden_visibility` in otter_config.json shows "
            "the hidden tests. Set that to `hidden`, or `show_hidden` to true."
        )
    if problem := _problem_with_plugins(config):
        refused["plugins"] = problem
    return refused


def idle_settings(config: Config) -> list[str]:
    """Word a warning for each setting that only stock otter has a use for."""
    return [
        f"`{key}` has no effect, except under `otter run`."
        for key, value in (config.model_extra or {}).items()
        if key in _IDLE and value
    ]


def apply_scoring(judged: dict[str, QuestionResult], lab: Lab) -> list[Note]:
    """Apply `points_possible` and `score_threshold`, and return what a student must be told.

    The lab's questions already have their scaled points.
    """
    threshold = lab.config.score_threshold
    if threshold is None and lab.config.points_possible is None:
        return []
    questions = [question for question in lab.autograded if question.name != AUDIT_QUESTION]
    most = earned = 0.0
    for question in questions:
        most += judged[question.name].max_score
        earned += judged[question.name].score
    if not most:
        return []
    for question in questions:
        _rescale(judged[question.name], question.points)
    if threshold is None:
        return []
    passes = round(earned / most, 9) >= threshold
    for question in questions:
        judged[question.name].score = question.points if passes else 0
    rule = f"{100 * threshold:g}% of the tests' points earn all of them, and less earns none"
    return [Note(message=f"The autograded part is pass or fail: {rule}.")]


def _rescale(result: QuestionResult, points: float) -> None:
    factor = points / result.max_score if result.max_score else 0
    result.score, result.max_score = round(result.score * factor, 6), points
    for case in result.cases:
        case.points = round(case.points * factor, 6)


def _listed_plugins(config: Config) -> list[Any]:
    listed = (config.model_extra or {}).get("plugins") or []
    return listed if isinstance(listed, list) else [listed]


def _plugins(config: Config) -> list[tuple[str, Any]]:
    """List each plugin's name and settings. Otter takes a name alone, or a mapping from one."""
    plugins: list[tuple[str, Any]] = []
    for entry in _listed_plugins(config):
        if isinstance(entry, dict):
            plugins += entry.items()
        else:
            plugins.append((str(entry), {}))
    return plugins


def _problem_with_plugins(config: Config) -> str:
    if others := plugins_not_run(config):
        return (
            f"of otter's `plugins`, only {RATE_LIMITING[0]} runs in pipegrade's grader. "
            f"Remove {', '.join(others)}."
        )
    try:
        rate_limits(config)
    except ValidationError as error:
        return f"in the settings of RateLimiting, {'; '.join(problems_in(error))}."
    return ""
