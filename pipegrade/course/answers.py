"""Known right and wrong answers: small text files, each a patch on the solution notebook."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipegrade.course.build.course import read_text, short_path
from pipegrade.errors import UserError

NOT_COMPARED = "any"
SHARED_NAME = "_shared.py"


@dataclass
class Patch:
    tag: str
    is_new_cell: bool
    place: str
    source: str = ""


@dataclass
class KnownAnswer:
    name: str
    place: str = ""
    description: str = ""
    expect: dict[str, list[str]] = field(default_factory=dict)
    """The finding codes that each question must get, or `any`. A right answer names none."""
    patches: list[Patch] = field(default_factory=list)
    quotes: dict[str, list[str]] = field(default_factory=dict)
    """The code that each question's expected findings must show to the student."""

    def is_wrong_in(self, question: str) -> bool:
        return NOT_COMPARED not in self.expect.get(question, [NOT_COMPARED])


def read_answers(lab_folder: Path) -> list[KnownAnswer]:
    folder = lab_folder / "answers"
    shared = read_text(folder / SHARED_NAME) if (folder / SHARED_NAME).is_file() else ""
    return [_read_answer(path, shared) for path in sorted(folder.glob("[!._]*.py"))]


def answer_notebook(answer: KnownAnswer, solution: bytes) -> bytes:
    """The solution notebook with this answer in it, and without outputs."""
    notebook = json.loads(solution)
    patches = {number: _patches_for(cell, answer) for number, cell in enumerate(notebook["cells"])}
    used = [patch for found in patches.values() for patch in found]
    for patch in answer.patches:
        if used.count(patch) != 1:
            raise UserError(
                f"{patch.place}: {used.count(patch)} code cells are tagged {patch.tag}, and it "
                f"must be one. The lab's tags are: {', '.join(_tags(notebook))}."
            )
    cells = []
    for number, cell in enumerate(notebook["cells"]):
        cells.append(cell)
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
        for patch in patches[number]:
            if patch.is_new_cell:
                cells.append({**cell, "id": f"added-{len(cells)}", "metadata": {}})
            (cells[-1] if patch.is_new_cell else cell)["source"] = patch.source
    return json.dumps({**notebook, "cells": cells}, indent=1).encode()


def _patches_for(cell: dict[str, Any], answer: KnownAnswer) -> list[Patch]:
    return [patch for patch in answer.patches if patch.tag in _code_tags(cell)]


def _tags(notebook: dict[str, Any]) -> list[str]:
    tags = []
    for cell in notebook["cells"]:
        tags += _code_tags(cell)
    return [tag for tag in dict.fromkeys(tags) if not tag.startswith("otter_")]


def _code_tags(cell: dict[str, Any]) -> list[str]:
    if cell["cell_type"] != "code":
        return []
    return cell["metadata"].get("tags", [])


def _read_answer(path: Path, shared: str) -> KnownAnswer:
    answer = KnownAnswer(path.stem, short_path(path))
    for number, line in enumerate(read_text(path).split("\n"), 1):
        place = f"{answer.place}, line {number}"
        if re.match(r"#\s*%%", line):
            answer.patches.append(_patch(line, place, answer.patches))
        elif re.match(r"(?i)#\s*expect(s|ed)?\s*:", line):
            found = re.fullmatch(r"#\s*expect:\s*(\S+)\s+([\w-]+)\s*", line)
            if found is None:
                raise UserError(f"{place}: write a question and one code: # expect: q1 leakage")
            answer.expect.setdefault(found[1], []).append(found[2])
        elif re.match(r"(?i)#\s*quotes?\s*:", line):
            found = re.fullmatch(r"#\s*quotes:\s*(\S+)\s+(\S.*?)\s*", line)
            if found is None:
                raise UserError(f"{place}: write a question and its code: # quotes: q1 .fit(X, y)")
            answer.quotes.setdefault(found[1], []).append(found[2])
        elif answer.patches:
            answer.patches[-1].source += f"{line}\n"
        elif line.startswith("#") or not line.strip():
            answer.description = f"{answer.description} {line.lstrip('# ')}".strip()
        else:
            raise UserError(f"{place}: say which cell this code replaces, with a line: # %% TAG")
    if not answer.patches:
        raise UserError(f"{answer.place} changes no cell. Start its code with a line: # %% TAG")
    for name in answer.quotes:
        if not answer.is_wrong_in(name):
            raise UserError(
                f"{answer.place} quotes a line for {name}, but expects no finding there. "
                f"Add a line such as: # expect: {name} leakage"
            )
    answer.patches[0].source = f"{shared.strip()}\n\n{answer.patches[0].source}"
    for patch in answer.patches:
        patch.source = patch.source.strip("\n")
    return answer


def _patch(line: str, place: str, earlier: list[Patch]) -> Patch:
    found = re.fullmatch(r"#\s*%%\s+(after\s+)?(\S+)\s*", line)
    if found is None:
        raise UserError(f"{place}: write `# %% TAG` or `# %% after TAG`.")
    patch = Patch(tag=found[2], is_new_cell=bool(found[1]), place=place)
    replaced = {other.tag for other in earlier if not other.is_new_cell}
    if patch.tag in replaced and not patch.is_new_cell:
        raise UserError(f"{place}: the cell {patch.tag} is replaced twice. Join the two parts.")
    return patch
