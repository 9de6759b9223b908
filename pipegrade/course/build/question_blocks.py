"""One question of a master: its settings, its tests, and how they share its points."""

import ast
import math
import re
from dataclasses import dataclass, field
from typing import Any

from nbformat import NotebookNode
from otter.assign.blocks import BlockType, is_block_boundary_cell
from otter.assign.question_config import QuestionConfig
from otter.assign.tests_manager import BEGIN_TEST_CONFIG_REGEX, END_TEST_CONFIG_REGEX
from otter.test_files import TestCase, TestFile

from pipegrade.course.build.allowances import read_allowances
from pipegrade.course.build.master import (
    SETUP_TAG,
    line_of_setting,
    parse,
    read_settings,
)
from pipegrade.course.build.mistakes import Mistakes, mistake, place

MESSAGES = ("success_message", "failure_message")
QUESTION_KEYS = ("name", "points", "manual", "check_cell", "export", "all_or_nothing")


@dataclass
class Case:
    cell: NotebookNode
    hidden: bool
    settings: dict[str, Any]
    function: ast.FunctionDef | None
    """None in otter's OK format, where a test is a doctest."""
    points: float = 0


@dataclass
class QuestionBlock:
    """One question."""

    cell: NotebookNode
    config: QuestionConfig
    allowed: set[str]
    is_clear: bool
    """Its own settings have no mistake."""
    test_cells: int = 0
    """This counts also the tests that have a mistake, and so aren't among `cases`."""
    lead_in: list[NotebookNode] = field(default_factory=list)
    """The text cells between the question before it and this one."""
    text: list[NotebookNode] = field(default_factory=list)
    solution: list[NotebookNode] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.config.name)

    @property
    def points(self) -> float:
        if self.config.manual:
            return float(self.config.points or 0)
        return round(sum(case.points for case in self.cases), 9)


def read_question(
    cell: NotebookNode, earlier: list[QuestionBlock], mistakes: Mistakes
) -> QuestionBlock:
    settings, count = {}, len(mistakes.found)
    with mistakes.collected():
        settings = _valid_settings(cell, read_settings(cell, cell.source), QUESTION_KEYS, mistakes)
        name = settings.get("name")
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]*", name):
            settings.pop("name", None)
            if is_block_boundary_cell(cell, BlockType.QUESTION):
                problem = (
                    "give this question a name that starts with a letter, as in `name: q1`. "
                    "After that it may hold letters, digits and the signs _ . -"
                )
                mistakes.add(cell, problem)
        for other in earlier:
            if other.name.lower() == str(name).lower():
                mistakes.add(cell, f"{place(other.cell)} is named {name} too. Rename one of them.")
    config = QuestionConfig({"name": "this question", **settings})
    is_clear = len(mistakes.found) == count
    return QuestionBlock(cell, config, read_allowances(cell, mistakes), is_clear)


def read_case(cell: NotebookNode, ok_format: bool, mistakes: Mistakes) -> Case:
    if cell.cell_type != "code" or not cell.source.strip():
        raise mistake(cell, "each cell of a TESTS block must be a test. Move or delete this one.")
    lines = cell.source.split("\n")
    written = _test_settings(cell, lines)
    known = ("name", "points", "hidden", *MESSAGES)
    settings = _valid_settings(cell, written or {}, known, mistakes)
    # A test with a misspelt setting counts as hidden, so that it isn't blamed for what it uses.
    is_misspelt = len(settings) < len(written or {})
    has_hidden_comment = bool(re.match(r"\s*#.*\bhidden\b", lines[0], re.I))
    hidden = settings.get("hidden", is_misspelt or has_hidden_comment)
    body = parse(cell).body
    if written is not None:
        body = body[1:]
    if ok_format:
        return Case(cell, hidden, settings, None)
    for key in MESSAGES:
        if re.search(r'["\\\n]', str(settings.get(key, ""))):
            mistakes.add(
                cell,
                f"this {key} holds a double quote, a backslash or a line break, which breaks the "
                "test file that otter writes. Use single quotes, and keep it on one line.",
                line_of_setting(cell, key),
            )
    match body:
        case [ast.FunctionDef() as function] | [ast.FunctionDef() as function, ast.Expr()]:
            return Case(cell, hidden, settings, function)
    raise mistake(
        cell,
        "a test cell holds one function, and after it at most a call of that function. "
        f"Put imports inside the function, and what hidden tests share in the {SETUP_TAG} cell.",
    )


def _valid_settings(
    cell: NotebookNode, settings: dict[str, Any], known: tuple[str, ...], mistakes: Mistakes
) -> dict[str, Any]:
    valid = {}
    for key, value in settings.items():
        problem = None
        if key not in known:
            problem = f"there is no setting `{key}` here. Use: {', '.join(known)}."
        elif key == "points" and not _are_points(value, several=known == QUESTION_KEYS):
            problem = f"points must be a number such as 2 or 0.5, not {value!r}."
        elif key not in ("name", "points", *MESSAGES) and not isinstance(value, bool):
            problem = f"`{key}` must be true or false, not {value!r}."
        if problem:
            mistakes.add(cell, problem, line_of_setting(cell, key))
        else:
            valid[key] = value
    return valid


def _are_points(value: object, several: bool = False) -> bool:
    """A question may also give a list of points, or `each`, for its tests."""
    if value is None:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return several and all(map(_are_points, value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return 0 <= value < math.inf


def _test_settings(cell: NotebookNode, lines: list[str]) -> dict[str, Any] | None:
    """Give None for a test without a TEST CONFIG."""
    begins = _lines_matching(BEGIN_TEST_CONFIG_REGEX, lines)
    ends = _lines_matching(END_TEST_CONFIG_REGEX, lines)
    if not begins:
        return None
    if begins[0] != 0 or not ends:
        raise mistake(
            cell,
            'a test\'s settings start in the cell\'s first line, with """ # BEGIN TEST CONFIG, '
            'and end with """ # END TEST CONFIG.',
        )
    return read_settings(cell, "\n".join(["", *lines[1 : ends[0]]]))


def _lines_matching(marker: str, lines: list[str]) -> list[int]:
    return [number for number, line in enumerate(lines) if re.match(marker, line.strip(), re.I)]


def check_tests(question: QuestionBlock, is_well_nested: bool, mistakes: Mistakes) -> None:
    _check_test_names(question, mistakes)
    if not (is_well_nested and question.is_clear):
        return
    stated = question.config.points
    if _mixes_tests_and_manual(question):
        mistakes.add(
            question.cell,
            f"{question.name} must have either tests or `manual: true`. If it needs both, make it "
            "two questions.",
        )
    elif question.config.manual and isinstance(stated, list | dict):
        mistakes.add(question.cell, f"points must be a number such as 2 or 0.5, not {stated!r}.")
    elif question.cases and len(question.cases) == question.test_cells:
        if isinstance(stated, dict):
            stated = [stated.get("each", 1)] * len(question.cases)
        with mistakes.collected():
            _share_points(question, stated)


def _check_test_names(question: QuestionBlock, mistakes: Mistakes) -> None:
    seen: dict[str, Case] = {}
    for case in question.cases:
        if case.function is None:
            continue
        first = seen.setdefault(case.function.name, case)
        if first is not case:
            mistakes.add(
                case.cell,
                f"two tests are named {case.function.name}, so otter would lose the one at "
                f"{place(first.cell)}. Rename one of them.",
                case.function.lineno,
            )


def _mixes_tests_and_manual(question: QuestionBlock) -> bool:
    """Say whether it has both, or has neither and yet is worth points, unlike one for practice."""
    if question.config.manual:
        return bool(question.test_cells)
    return not question.test_cells and bool(question.config.points)


def _share_points(question: QuestionBlock, stated: float | list[float] | None) -> None:
    given = [case.settings.get("points") for case in question.cases]
    total = sum(filter(None, given))
    mismatch = mistake(
        question.cell,
        f"{question.name} says `points: {stated}`, but its {len(given)} tests are given "
        f"{total:g}. Make them agree, or leave out the question's.",
    )
    cases = [TestCase("", "", False, points, None, None) for points in given]
    try:
        resolved = TestFile.resolve_test_file_points(stated, cases)
    except ValueError:
        raise mismatch from None
    for case, shared in zip(question.cases, resolved, strict=True):
        case.points = shared.points
    if isinstance(stated, int | float) and not math.isclose(stated, question.points):
        raise mismatch
