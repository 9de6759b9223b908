"""A master's ASSIGNMENT CONFIG, brought in line with what every grading route can do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from otter.assign import Assignment
from otter.assign.blocks import is_assignment_config_cell
from pydantic import ValidationError

from pipegrade.config import CONFIG_NAME, Config, problems_in
from pipegrade.course.build.allowances import read_allowances
from pipegrade.course.build.course import Source, read_text, short_path, source_labs
from pipegrade.course.build.master import line_of_setting, read_settings
from pipegrade.course.build.mistakes import Mistakes, mistake, place
from pipegrade.errors import UserError
from pipegrade.judge.otter_settings import idle_settings, refused_settings
from pipegrade.lab import built_labs, bundled_course, course_config, read_folder
from pipegrade.routes.package import EXTRA_REQUIREMENTS

KEPT = (
    "check_all_cell",
    "export_cell",
    "seed",
    "show_question_points",
    "strip_solutions_from_all_cells",
)
_FURTHER_PACKAGES = (
    "name the libraries for notebooks under `pipegrade.libraries` in otter_config.json, and those "
    f"that only tests import in autograder/{EXTRA_REQUIREMENTS}"
)
UNUSED = {
    "environment": _FURTHER_PACKAGES,
    "ignore_modules": "a student's log is never read",
    "python_version": "name a Python under `pipegrade.environments` in otter_config.json",
    "requirements": _FURTHER_PACKAGES,
    "runs_on": "one handout works on Colab and elsewhere",
    "save_environment": "a student's log is never read",
    "solutions_pdf": "the build makes no PDF",
    "template_pdf": "the build makes no PDF",
    "tests.files": "the public tests are always in the notebook",
    "tests.url_prefix": "the public tests are always in the notebook",
}


@dataclass
class AssignmentConfig:
    for_otter: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    hidden_files: dict[str, bytes] = field(default_factory=dict)
    grading: dict[str, Any] = field(default_factory=dict)
    """The master's own values for keys of otter_config.json, which win over the course's."""
    allowed: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    @property
    def ok_format(self) -> bool:
        return bool(self.for_otter["tests"]["ok_format"])


def read_assignment(master: NotebookNode, source: Source, mistakes: Mistakes) -> AssignmentConfig:
    stated: dict[str, Any] = {}
    config = AssignmentConfig(files=_read_path(source, "data"))
    course = _read_course_config(source)
    config.warnings += [f"{CONFIG_NAME}: {each}" for each in idle_settings(course)]
    for cell in filter(is_assignment_config_cell, master.cells):
        config.allowed |= read_allowances(cell, mistakes)
        with mistakes.collected():
            settings = _valid_settings(cell, source, mistakes)
            stated |= settings
            _add_files(config, cell, source, settings, mistakes)
            config.warnings += _warnings_of_unused(cell, settings)
            own = _grading_settings(cell, settings)
            config.warnings += _check_grading_settings(cell, own, course, mistakes)
            config.grading |= own
    for path in config.hidden_files:
        config.files.pop(path, None)
    config.for_otter = {
        # Otter's own default is a cell that needs LaTeX.
        "export_cell": False,
        **{key: stated[key] for key in KEPT if key in stated},
        "name": source.name,
        "files": sorted(config.files),
        "tests": {"ok_format": (stated.get("tests") or {}).get("ok_format", True)},
    }
    return config


def _valid_settings(cell: NotebookNode, source: Source, mistakes: Mistakes) -> dict[str, Any]:
    valid, stated = {}, read_settings(cell, cell.source)
    if shared := stated.get("config_file"):
        if (source.folder / str(shared)).is_file():
            stated = read_settings(cell, read_text(source.folder / str(shared))) | stated
        else:
            absent = f"there is no file {shared} as seen from {short_path(source.folder)}."
            mistakes.add(cell, absent, line_of_setting(cell, "config_file"))
    for key, value in stated.items():
        problem = _problem_with(key, value)
        if problem:
            mistakes.add(cell, problem, line_of_setting(cell, key))
        else:
            valid[key] = value
    return valid


def _problem_with(key: str, value: Any) -> str:
    is_list = isinstance(value or [], list)
    if not is_list:
        if key == "plugins":
            return "`plugins` must be a list."
        if key in ("files", "autograder_files"):
            return f"`{key}` must be a list, as in `{key}: [data, helpers.py]`."
    if key == "init_cell" and value is False:
        return "`init_cell` can't be off, since the first cell holds the public tests. Remove it."
    if key == "student_files" and value:
        return (
            "pipegrade has no `student_files`. Remove it, and leave those files out of `files`: "
            "a lab's own file takes the place of a student's."
        )
    try:
        Assignment({key: value}, require_valid_keys=True)
    except Exception as error:  # fica raises several kinds
        return f"otter refuses the setting `{key}`: {error}"
    return ""


def _warnings_of_unused(cell: NotebookNode, settings: dict[str, Any]) -> list[str]:
    stated = dict(settings)
    for key, value in (settings.get("tests") or {}).items():
        stated[f"tests.{key}"] = value
    warnings = []
    for key, why in UNUSED.items():
        if stated.get(key):
            line = line_of_setting(cell, key.partition(".")[0])
            warnings.append(f"{place(cell, line)}: `{key}` has no effect: {why}.")
    return warnings


def _add_files(
    config: AssignmentConfig,
    cell: NotebookNode,
    source: Source,
    settings: dict[str, Any],
    mistakes: Mistakes,
) -> None:
    config.files |= _listed_files(cell, source, settings, "files", mistakes)
    hidden = _listed_files(cell, source, settings, "autograder_files", mistakes)
    for path, content in hidden.items():
        # As in otter, a file that is itself listed for students is no secret.
        if path not in (settings.get("files") or []):
            config.hidden_files[path] = content


def _read_course_config(source: Source) -> Config:
    """Read otter_config.json, and refuse what grading would have to ignore."""
    here = Path.cwd()
    config = course_config(here if (here / CONFIG_NAME).is_file() else source.course)
    problems = list(refused_settings(config).values())
    hints = config.pipegrade.hints_per_day
    if isinstance(hints, dict):
        labs = {*source_labs(here), *source_labs(source.course), *built_labs(bundled_course())}
        problems += [
            f"`hints_per_day` names {name}, but the labs are {', '.join(sorted(labs))}."
            for name in hints
            if name not in labs
        ]
    if problems:
        raise UserError("\n".join(f"{CONFIG_NAME}: {problem}" for problem in problems))
    return config


def _grading_settings(cell: NotebookNode, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the master's grading settings, under the names that they have in otter_config.json."""
    found = {}
    if isinstance(settings.get("generate"), dict):
        found = {key: value for key, value in settings["generate"].items() if value is not None}
    if settings.get("plugins"):
        found["plugins"] = [*found.get("plugins", []), *settings["plugins"]]
    seed = settings.get("seed")
    if isinstance(seed, dict) and seed.get("variable"):
        found |= {"seed": seed.get("autograder_value"), "seed_variable": seed["variable"]}
    needs_seed = "seed" in found or "seed_variable" in found
    if needs_seed and not _is_valid_seed(found.get("seed")):
        problem = "give the seed for grading (`autograder_value`) as a whole number, such as 42."
        raise mistake(cell, problem, line_of_setting(cell, "seed"))
    return found


def _is_valid_seed(seed: Any) -> bool:
    return type(seed) is int and 0 <= seed < 2**32


def _check_grading_settings(
    cell: NotebookNode, settings: dict[str, Any], course: Config, mistakes: Mistakes
) -> list[str]:
    """Refuse what grading would have to ignore, and return warnings about what has no effect."""
    line = line_of_setting(cell, "generate")
    try:
        config = Config(pipegrade=course.pipegrade).with_settings(settings)
    except ValidationError as error:
        raise mistake(cell, f"in `generate`, {'; '.join(problems_in(error))}.", line) from None
    for key, problem in refused_settings(config).items():
        mistakes.add(cell, problem, max(line, line_of_setting(cell, key)))
    return [f"{place(cell, line)}: in `generate`, {each}" for each in idle_settings(config)]


def _listed_files(
    cell: NotebookNode, source: Source, settings: dict[str, Any], key: str, mistakes: Mistakes
) -> dict[str, bytes]:
    private = ("answers", "tests", "acceptable.toml", f"{source.name}.py", f"{source.name}.ipynb")
    folder, line = short_path(source.folder), line_of_setting(cell, key)
    files: dict[str, bytes] = {}
    for path in map(str, settings.get(key) or []):
        parts = Path(path).parts
        if not parts or Path(path).is_absolute() or ".." in parts or parts[0] in private:
            advice = f"List only what lies inside {folder}, and not {', '.join(private)}."
            mistakes.add(cell, f"`{key}` can't hold {path}. {advice}", line)
        elif found := _read_path(source, Path(path).as_posix()):
            files |= found
        else:
            mistakes.add(cell, f"`{key}` lists {path}, but {folder} has no such file.", line)
    return files


def _read_path(source: Source, path: str) -> dict[str, bytes]:
    if (source.folder / path).is_file():
        return {path: (source.folder / path).read_bytes()}
    return {f"{path}/{name}": data for name, data in read_folder(source.folder / path).items()}
