"""Telling from a saved notebook which environment it was written in."""

import ast
import os
import re
from dataclasses import dataclass

from pipegrade.config import COLAB, Config
from pipegrade.runner.environments.catalog import Environment, environments_of
from pipegrade.runner.worker.magics import parse_cell
from pipegrade.submission import Submission

FORCE_VARIABLE = "PIPEGRADE_ENVIRONMENT"
# In the order of how often a difference changes what a notebook does.
_LIBRARIES = ["pandas", "scikit-learn", "numpy"]
_PRINTED_LINE = re.compile(r"(?m)^Python \d+\.\d+\S*(, [\w-]+ \d\S*)+$")
_F_STRING = re.compile(r"""\b[rR]?[fF][rR]?["']""")
_FIRST_PYTHON_OF_PANDAS_3 = [3, 11]
_UNKNOWN_MAJOR_GAP = 0.5
"""An unknown version is a worse match than an equal one, and a better one than any other."""
_FAR = 99.0


@dataclass(frozen=True)
class EnvironmentChoice:
    environments: list[Environment]
    """The likeliest comes first."""
    has_evidence: bool
    """The notebook shows which pandas its author had."""
    certain: bool
    """It also shows that the first has the author's pandas and scikit-learn."""


def choose(config: Config, submission: Submission) -> EnvironmentChoice:
    """Rank a course's environments for a notebook, unless the course names the one to use."""
    known = environments_of(config, newer_python=_has_newer_syntax(submission))
    if forced := config.pipegrade.environment or os.environ.get(FORCE_VARIABLE):
        only = config.only_in(forced).pipegrade.environment
        return EnvironmentChoice([known[only]], has_evidence=True, certain=True)

    # The printed line is from the notebook's last run, whereas metadata outlives a move.
    printed = _printed_versions(submission)
    if "pandas" in printed:
        return _nearest(list(known.values()), printed)
    if submission.from_colab and COLAB in known:
        ranked = sorted(known.values(), key=lambda environment: environment.name != COLAB)
        # Colab writes no Python version, so a notebook that has one was saved elsewhere too.
        return EnvironmentChoice(ranked, has_evidence=True, certain=not submission.python)
    python = _release(submission.python)
    if len(python) == 2 and python < _FIRST_PYTHON_OF_PANDAS_3:
        return _nearest(list(known.values()), {"pandas": "2"})
    # A newer Python runs old and new libraries alike, so its version is no evidence.
    return EnvironmentChoice(list(known.values()), has_evidence=False, certain=False)


def changes_a_selection(submission: Submission) -> bool:
    """Say whether the code may write into a table through a part of it, as in `df[a][b] = 0`.

    pandas 2 then changes the table, and pandas 3 leaves it alone without an error.
    """
    for cell in submission.cells:
        if cell.kind != "code":
            continue
        try:
            tree = parse_cell(cell.source)
        except SyntaxError:
            continue
        if any(map(_writes_into_a_part, ast.walk(tree))):
            return True
    return False


def _writes_into_a_part(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Subscript() | ast.Attribute())):
            return any(keyword.arg == "inplace" for keyword in node.keywords)
        case ast.Subscript(ctx=ast.Store(), value=ast.Attribute(attr="loc" | "iloc", value=owner)):
            return isinstance(owner, ast.Subscript | ast.Attribute)
        case ast.Subscript(ctx=ast.Store(), value=ast.Subscript() | ast.Attribute()):
            return True
    return False


def _printed_versions(submission: Submission) -> dict[str, str]:
    """Read the line that the handout's first cell prints."""
    for cell in submission.cells:
        if line := _PRINTED_LINE.search(cell.printed):
            versions = dict(part.split() for part in line[0].split(", "))
            return {name: versions[name] for name in _LIBRARIES if name in versions}
    return {}


def _nearest(environments: list[Environment], versions: dict[str, str]) -> EnvironmentChoice:
    ranked = sorted(environments, key=lambda environment: _distance(environment, versions))
    certain = all(
        _release(versions.get(name, "0")) == _release(ranked[0].pinned_version(name))
        for name in ("pandas", "scikit-learn")
    )
    return EnvironmentChoice(ranked, has_evidence=True, certain=certain)


def _distance(environment: Environment, versions: dict[str, str]) -> list[float]:
    """Major versions count before minor ones. numpy, which may not be pinned, counts last."""
    majors, minors = [], []
    for name in _LIBRARIES:
        theirs = _release(versions.get(name, ""))
        ours = _release(environment.pinned_version(name))
        major_gap, minor_gap = _UNKNOWN_MAJOR_GAP, _FAR
        if theirs and ours:
            major_gap = abs(theirs[0] - ours[0])
        if major_gap == 0 and len(theirs) == len(ours) == 2:
            minor_gap = abs(theirs[1] - ours[1])
        majors.append(major_gap)
        minors.append(minor_gap)
    return [*majors[:2], *minors[:2], *majors[2:], *minors[2:]]


def _release(version: str) -> list[int]:
    """Give the major and the minor number."""
    return [int(number) for number in re.findall(r"\d{1,4}", version)[:2]]


def _has_newer_syntax(submission: Submission) -> bool:
    """Say whether a cell that ran for its author has an f-string that our Python can't read."""
    for cell in submission.cells:
        if not cell.ran:
            continue
        try:
            parse_cell(cell.source)
        except SyntaxError as error:
            if _F_STRING.search(cell.source) or "f-string" in error.msg:
                return True
    return False
