"""Answers that are in a text cell, where they can't run. One wrong key puts them there."""

from pipegrade.intake.colab import AFTER_CELL_MAGIC
from pipegrade.intake.likeness import ANSWER_TAG, Release, plain
from pipegrade.intake.script_cells import statement_cells
from pipegrade.runner.worker.magics import without_timing
from pipegrade.runner.worker.names import defined_names, words
from pipegrade.submission import Cell


def answers_in_text(cells: list[Cell], release: Release) -> dict[int, list[str]]:
    """For each such cell, by position, list the needed names that no code cell defines."""
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    working = _assigned(code.splitlines())
    used = words(code)
    found = {}
    for position, cell in enumerate(cells):
        if cell.kind == "code":
            continue
        lines = [line for line in cell.source.splitlines() if plain(line) not in release.prose]
        is_all_given = release.lines.issuperset(filter(None, map(plain, lines)))
        if is_all_given:
            continue
        # A tag tells that the cell was code. Without one, only a name that is asked for does.
        was_code = not release.code_tags.isdisjoint(set(cell.tags) - {ANSWER_TAG})
        needed = release.names | used if was_code else release.names
        missing = (_assigned(lines) - working) & needed
        if missing:
            found[position] = sorted(missing)
    return found


def with_exported_answers(cells: list[Cell], release: Release) -> list[Cell]:
    """Run the comments after a cell magic in Colab's export, if the answer is only there."""
    answers = answers_in_text(cells, release)
    restored: list[Cell] = []
    for position, cell in enumerate(cells):
        if position in answers and AFTER_CELL_MAGIC in cell.tags:
            restored += statement_cells(cell.source)
        else:
            restored.append(cell)
    return restored


def _assigned(lines: list[str]) -> set[str]:
    statements = (without_timing(line.strip()) for line in lines)
    return defined_names(statements, blanks_count=False)
