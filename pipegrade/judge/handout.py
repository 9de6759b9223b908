"""The handout's given cells, and which of a student's cells are their versions of them."""

import functools
import json
from dataclasses import dataclass
from typing import Any

from pipegrade.intake.likeness import ANSWER_TAG
from pipegrade.lab import Lab
from pipegrade.runner.run import CellFacts
from pipegrade.runner.worker.names import bound_in, parse_plain, words
from pipegrade.submission import Cell, Submission

ILLUSTRATION_TAG = "illustration"
REQUIREMENTS_TAG = "requirements"


@dataclass(frozen=True)
class _Given:
    source: str
    tags: frozenset[str]
    new_names: frozenset[str]
    """The names that no earlier cell of the handout binds."""


@dataclass(frozen=True)
class Handout:
    given: list[_Given]
    illustrations: set[str]
    asked: set[str]
    """The names that only answer cells bind."""
    code_lines: set[str]
    texts: list[str]
    """The sources of its text cells."""
    requirements: list[str]
    """The text cells that state rules for every question."""


@functools.lru_cache(maxsize=4)
def read_handout(release: str) -> Handout:
    handout, known = Handout([], set(), set(), set(), [], []), set[str]()
    for cell in json.loads(release)["cells"]:
        source, tags = "".join(cell["source"]).strip(), cell.get("metadata", {}).get("tags", [])
        if cell["cell_type"] != "code":
            handout.texts.append(source)
            if REQUIREMENTS_TAG in tags:
                handout.requirements.append(source)
            continue
        handout.code_lines.update(code_lines([source]))
        new_names = bound_in(source) - known
        if ILLUSTRATION_TAG in tags:
            handout.illustrations.add(source)
            continue
        known |= new_names
        if ANSWER_TAG in tags or "= ..." in source:
            handout.asked.update(new_names)
        elif parse_plain(source) and "otter.Notebook(" not in source:
            handout.given.append(_Given(source, frozenset(tags), new_names))
    return handout


def code_lines(sources: list[str]) -> set[str]:
    """Give the lines of these cells that are neither blank nor a comment."""
    lines = {line.strip() for source in sources for line in source.splitlines()}
    return {line for line in lines if line and not line.startswith("#")}


def cell_facts(submission: Submission, lab: Lab | None = None) -> dict[int, CellFacts]:
    """Give the facts for each code cell, by its number. Without a lab, no cell is given."""
    versions: dict[int, tuple[str, list[str]]] = {}
    variables: tuple[tuple[str, Any], ...] = ()
    if lab:
        versions = _versions_of_given_cells(submission, read_handout(lab.release))
        if seed_variable := (lab.config.model_extra or {}).get("seed_variable"):
            variables = ((seed_variable, lab.config.seed),)
    facts = {}
    for number, cell in _code_cells(submission).items():
        facts[number] = CellFacts(cell.ran, cell.printed, versions.get(number), variables)
    return facts


def _code_cells(submission: Submission) -> dict[int, Cell]:
    return {number: cell for number, cell in enumerate(submission.cells, 1) if cell.kind == "code"}


def _versions_of_given_cells(
    submission: Submission, handout: Handout
) -> dict[int, tuple[str, list[str]]]:
    """For each changed given cell, give the handout's source, and its names that are in use."""
    cells = _code_cells(submission)
    unchanged = {cell.source.strip() for cell in cells.values()}
    used = words("\n".join(unchanged))
    versions: dict[int, tuple[str, list[str]]] = {}
    for given in handout.given:
        if given.source in unchanged:
            continue
        for number in _cells_like(given, handout, cells):
            if handout.asked.isdisjoint(bound_in(cells[number].source)):
                # One cell of the student's may stand for several given ones.
                source, names = versions.get(number, ("", []))
                names = sorted({*names, *(bound_in(given.source) & used)})
                versions[number] = f"{source}\n{given.source}", names
    return versions


def _cells_like(given: _Given, handout: Handout, cells: dict[int, Cell]) -> list[int]:
    """A version has the given cell's tag, or else is the first cell to bind one of its names."""
    own_tags = set(given.tags)
    for other in handout.given:
        if other is not given:
            own_tags -= other.tags
    tagged = [number for number, cell in cells.items() if not own_tags.isdisjoint(cell.tags)]
    if tagged:
        return tagged
    for number, cell in cells.items():
        if given.new_names & bound_in(cell.source):
            return [number]
    return []
