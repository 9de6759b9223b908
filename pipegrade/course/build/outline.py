"""The questions and tests that a master declares. Otter's output is later held against this."""

from dataclasses import dataclass, field

from nbformat import NotebookNode
from otter.assign.blocks import BlockType, is_assignment_config_cell, is_block_boundary_cell
from otter.assign.solutions import remove_ignored_lines, replace_solutions

from pipegrade.course.build.assignment_config import AssignmentConfig
from pipegrade.course.build.master import (
    PUBLIC_SETUP_TAG,
    SETUP_TAG,
    has_tag,
)
from pipegrade.course.build.mistakes import Mistakes, mistake, place
from pipegrade.course.build.question_blocks import (
    QuestionBlock,
    check_tests,
    read_case,
    read_question,
)

# Each with the cell that opened it, the outermost first.
_OpenBlocks = list[tuple[BlockType, NotebookNode]]


@dataclass
class Outline:
    questions: list[QuestionBlock] = field(default_factory=list)
    setup: NotebookNode | None = None
    """The cell that hidden tests share."""
    public_setup: list[NotebookNode] = field(default_factory=list)
    """The cells that public tests share."""
    given: list[NotebookNode] = field(default_factory=list)
    """The cells that students get as they are."""
    closing: list[NotebookNode] = field(default_factory=list)
    """The text cells after the last question."""
    is_well_nested: bool = True


def read_outline(master: NotebookNode, settings: AssignmentConfig, mistakes: Mistakes) -> Outline:
    outline = Outline()
    open_blocks: _OpenBlocks = []
    for cell in master.cells:
        inside = open_blocks[-1][0] if open_blocks else None
        if has_tag(cell, PUBLIC_SETUP_TAG):
            outline.public_setup.append(cell)
        elif has_tag(cell, SETUP_TAG):
            with mistakes.collected():
                _add_setup(outline, cell, settings.ok_format)
        elif kind := _marker(cell, end=True):
            _close_block(outline, open_blocks, kind, cell, mistakes)
        elif kind := _marker(cell, end=False):
            _open_block(outline, open_blocks, kind, cell, mistakes)
        elif inside is BlockType.TESTS:
            outline.questions[-1].test_cells += 1
            with mistakes.collected():
                outline.questions[-1].cases.append(read_case(cell, settings.ok_format, mistakes))
        elif not is_assignment_config_cell(cell):
            with mistakes.collected():
                _check_line_markers(cell)
                _add_cell(outline, cell, inside)
    for kind, cell in open_blocks[-1:]:
        outline.is_well_nested = False
        mistakes.add(cell, f"this block is never closed. Add a raw cell `# END {kind.name}`.")
    for question in outline.questions:
        question.allowed |= settings.allowed
        check_tests(question, outline.is_well_nested, mistakes)
    return outline


def _open_block(
    outline: Outline, blocks: _OpenBlocks, kind: BlockType, cell: NotebookNode, mistakes: Mistakes
) -> None:
    inside = blocks[-1][0] if blocks else None
    belongs_in = None if kind is BlockType.QUESTION else BlockType.QUESTION
    if inside is not belongs_in:
        outline.is_well_nested = False
        lacking = f"END {inside.name}" if inside else "BEGIN QUESTION"
        mistakes.add(cell, f"BEGIN {kind.name} is out of place: {lacking} must come first.")
    # Going on as if the missing markers were there keeps one mistake from causing more.
    if kind is BlockType.QUESTION or not inside:
        blocks[:] = [(BlockType.QUESTION, cell)]
        question = read_question(cell, outline.questions, mistakes)
        question.lead_in, outline.closing = outline.closing, []
        outline.questions.append(question)
    if kind is not BlockType.QUESTION:
        blocks[1:] = [(kind, cell)]


def _close_block(
    outline: Outline, blocks: _OpenBlocks, kind: BlockType, cell: NotebookNode, mistakes: Mistakes
) -> None:
    kinds = [opened for opened, _ in blocks]
    if kind not in kinds:
        outline.is_well_nested = False
        mistakes.add(cell, f"END {kind.name} is out of place: it has no BEGIN.")
        return
    if kind is not kinds[-1]:
        outline.is_well_nested = False
        problem = f"END {kind.name} is out of place: END {kinds[-1].name} must come first."
        mistakes.add(cell, problem)
    del blocks[kinds.index(kind) :]


def _add_cell(outline: Outline, cell: NotebookNode, inside: BlockType | None) -> None:
    if inside is BlockType.SOLUTION:
        outline.questions[-1].solution.append(cell)
        return
    outline.given.append(cell)
    if inside is BlockType.QUESTION and cell.cell_type == "markdown":
        outline.questions[-1].text.append(cell)
    elif cell.cell_type == "markdown":
        outline.closing.append(cell)


def _marker(cell: NotebookNode, end: bool) -> BlockType | None:
    return next((kind for kind in BlockType if is_block_boundary_cell(cell, kind, end)), None)


def _add_setup(outline: Outline, cell: NotebookNode, ok_format: bool) -> None:
    if outline.setup:
        raise mistake(
            cell, f"{place(outline.setup)} is tagged {SETUP_TAG} too. Join the two cells."
        )
    if cell.cell_type != "code":
        raise mistake(cell, f"only a code cell can be tagged {SETUP_TAG}.")
    if ok_format:
        raise mistake(
            cell,
            f"tests in otter's OK format can't see a {SETUP_TAG} cell. Write them as functions, "
            "and put `tests: {ok_format: false}` in the ASSIGNMENT CONFIG.",
        )
    outline.setup = cell


def _check_line_markers(cell: NotebookNode) -> None:
    try:
        lines = remove_ignored_lines(cell.source.split("\n"))
        if cell.cell_type == "code":
            replace_solutions(lines, "python")
    except AssertionError as error:
        raise mistake(cell, f"this cell has {str(error).partition(' in [')[0]}.") from None
