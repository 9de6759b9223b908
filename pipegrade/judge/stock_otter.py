"""An autograder zip that stock otter made, which has tests but no handout."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any

from pipegrade.config import CONFIG_NAME, parse_config
from pipegrade.errors import UserError
from pipegrade.lab import MANIFEST_NAME, Lab, Manifest, Question, course_config
from pipegrade.text import decode

_NO_HANDOUT = json.dumps({"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
_SEEDS_ONCE = "pipegrade_seeds_once"
_TEST_FILE = re.compile(r"tests/(?!__init__)([^/]+)\.py")


def read_stock_zip(path: Path) -> Lab | None:
    """Give None for any other file. The current folder's configuration adds our own settings."""
    try:
        with zipfile.ZipFile(path) as archive:
            if MANIFEST_NAME in archive.namelist():
                return None
            entries = {n: archive.read(n) for n in archive.namelist() if not n.endswith("/")}
    except (OSError, zipfile.BadZipFile):
        return None
    settings, tests = _otter_settings(entries, path), _test_sources(entries)
    if not tests:
        raise UserError(
            f"{path} has no tests/*.py at its top. Give the autograder zip that `otter assign`, "
            "`otter generate` or `pipegrade build` wrote."
        )
    settings.setdefault("pipegrade", course_config(Path.cwd()).pipegrade.model_dump())
    settings[_SEEDS_ONCE] = "seed" not in settings or "seed_variable" in settings
    config = parse_config(json.dumps(settings).encode(), f"{path}: {CONFIG_NAME}")
    name, points = _assignment_name(settings, path), config.scaled(_points(tests, path))
    questions = [Question(name=question, points=points[question]) for question in tests]
    return Lab(
        manifest=Manifest(name=name, title=name, questions=questions),
        tests=tests,
        files={n.removeprefix("files/"): entries[n] for n in entries if n.startswith("files/")},
        release=_NO_HANDOUT,
        config=config,
        origin=path.resolve(),
    )


def seeds_once(lab: Lab) -> bool:
    """Otter seeds before each cell only where a zip has a seed, and no variable to hold it."""
    return (lab.config.model_extra or {}).get(_SEEDS_ONCE) is True


def is_stock(lab: Lab) -> bool:
    return lab.release == _NO_HANDOUT


def _test_sources(entries: dict[str, bytes]) -> dict[str, str]:
    """Give each question's test file, with q2 before q10."""
    names = [match[1] for path in entries if (match := _TEST_FILE.fullmatch(path))]
    names.sort(key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), name))
    return {name: decode(entries[f"tests/{name}.py"]) for name in names}


def _otter_settings(entries: dict[str, bytes], origin: Path) -> dict[str, Any]:
    """Give the zip's configuration, without what is unset or secret."""
    try:
        settings = dict(json.loads(entries.get(CONFIG_NAME, b"{}")))
    except (TypeError, ValueError):
        raise UserError(f"The {CONFIG_NAME} in {origin} is not valid JSON.") from None
    if settings.get("lang", "python") != "python" or settings.get("grade_from_log"):
        raise UserError(
            f"{origin} grades R, or grades from otter's log, and pipegrade does neither. "
            "Use `otter run` or `otter grade` for it."
        )
    return {key: value for key, value in settings.items() if value is not None and key != "token"}


def _assignment_name(settings: dict[str, Any], origin: Path) -> str:
    """Otter names its zips like `hw1-autograder_2026_02_19T16_06_19_071294.zip`."""
    in_file_name = re.sub(r"[-_]?autograder.*", "", origin.stem)
    return settings.get("assignment_name") or in_file_name or "assignment"


def _points(tests: dict[str, str], origin: Path) -> dict[str, float]:
    """Give each question's points, as its test file has them."""
    # Imported only for such a zip, since otter is slow to load.
    from pipegrade.judge.otter_files import load

    points = {}
    for name, source in tests.items():
        try:
            points[name] = load(name, source).possible
        except Exception as error:
            raise UserError(
                f"otter can't read tests/{name}.py in {origin} ({type(error).__name__}: {error}). "
                "Mend that test, and generate the zip again."
            ) from None
    return points
