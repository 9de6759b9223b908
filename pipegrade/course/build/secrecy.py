"""Proving that the release holds no solution, hidden test or hidden setup."""

import ast
import re
import textwrap
from collections.abc import Iterator

import nbformat
from nbformat import NotebookNode
from otter.assign.solutions import OTTER_INCLUDE_TAG, replace_solutions

from pipegrade.course.build.allowances import QUOTED_CODE, how_to_allow
from pipegrade.course.build.master import PUBLIC_SETUP_TAG, SETUP_TAG, has_tag
from pipegrade.course.build.mistakes import Mistakes, place
from pipegrade.course.build.outline import Outline
from pipegrade.course.build.public_setup import Helpers
from pipegrade.course.build.question_blocks import QuestionBlock
from pipegrade.course.build.testfiles import as_file

# Shorter statements, such as `k = 5`, turn up elsewhere by chance.
SHORTEST_SECRET = 20
_IMPORTS_PIPEGRADE = re.compile(r"\b(from|import)\s+pipegrade\b")

LEFT_IN_CODE = {
    r"#\s*(?:(?:BEGIN|END)\s+)?SOLUTION(?:\s+NO PROMPT)?\s*$|(?i:\S\s*#\s*solution\s*$)"
    r"|(?i:^\s*#\s*(?:begin|end)\s+solution\s*$)": (
        "this solution would be in the release. Write its marker in capitals, and put the cell "
        "between raw cells `# BEGIN SOLUTION` and `# END SOLUTION`."
    ),
    r"(?i)#\s*BEGIN\s*TEST\s*CONFIG|\A\s*#+\s*hidden(?: test)?\s*#*$": (
        "this test would be in the release as an ordinary cell. Put it between raw cells "
        "`# BEGIN TESTS` and `# END TESTS`."
    ),
    r"^\s*(?:from|import)\s+pipegrade\b": (
        f"this cell would be in the release, and students don't have pipegrade. Tag it {SETUP_TAG}."
    ),
}
LEFT_IN_TEXT = {
    r"(?i)\A\s*#\s*(?:(?:BEGIN|END)\s*(?:QUESTION|SOLUTION|TESTS?|PROMPT)|ASSIGNMENT CONFIG)\b": (
        "otter didn't take this for a marker, so what it marks would be in the release. A marker "
        "is a raw cell, such as `# BEGIN TESTS`."
    ),
}


def check_master(
    outline: Outline, helpers: Helpers, files: dict[str, bytes], mistakes: Mistakes
) -> None:
    """Look at what otter will release, before it runs, so that other mistakes don't hide these."""
    cells = list(outline.given)
    public = [(f"the {PUBLIC_SETUP_TAG} cell", helpers.module)]
    if _IMPORTS_PIPEGRADE.search(helpers.module):
        problem = (
            "students don't have pipegrade. Here you can import only its quick checks, with "
            "`from pipegrade.checks.quick import ...`."
        )
        mistakes.add(outline.public_setup[0], problem)
    for question in outline.questions:
        for cell in question.solution:
            if cell.cell_type == "code":
                _check_marks_whole_lines(cell, mistakes)
                outline_only = "\n".join(replace_solutions(cell.source.split("\n"), "python"))
                cells.append(nbformat.from_dict({**cell, "source": outline_only}))
        for case in (case for case in question.cases if not case.hidden):
            public.append((f"a public test of {question.name}", case.cell.source))
            if found := _IMPORTS_PIPEGRADE.search(case.cell.source):
                problem = (
                    "students don't have pipegrade. Give this test `hidden: true`. Quick checks "
                    f"are imported in a cell tagged {PUBLIC_SETUP_TAG}."
                )
                mistakes.add(case.cell, problem, _line_at(case.cell, found.start()))
    others = public + [(path, content.decode(errors="replace")) for path, content in files.items()]
    _check(cells, others, outline, mistakes)


def check_release(release: NotebookNode, outline: Outline, mistakes: Mistakes) -> None:
    """Look at what otter has really written."""
    tests = release.metadata.otter.tests
    public = [(f"a public test of {name}", as_file(test)) for name, test in tests.items()]
    _check([cell for cell in release.cells if "place" in cell.metadata], public, outline, mistakes)


def _check(
    cells: list[NotebookNode], others: list[tuple[str, str]], outline: Outline, mistakes: Mistakes
) -> None:
    for cell in cells:
        _check_no_marker_left(cell, mistakes)
    texts = [(place(cell), cell.source) for cell in cells] + others
    squeezed = [(where, _squeeze(text)) for where, text in texts]
    for question in outline.questions:
        if QUOTED_CODE in question.allowed:
            continue
        for cell, what, secret in _secrets(question):
            needle = _squeeze(secret)
            places = [where for where, text in squeezed if needle in text]
            if not places or len(needle) < SHORTEST_SECRET:
                continue
            first = secret.strip().split("\n")[0]
            mistakes.add(
                cell,
                f"{what} of {question.name} is in the release, at {places[0]}: `{first}`. "
                f"Change it in one of the two places. {how_to_allow(QUOTED_CODE)}",
                _line_at(cell, max(cell.source.find(first), 0)),
            )


def _squeeze(text: str) -> str:
    return "".join(text.split())


def _line_at(cell: NotebookNode, position: int) -> int:
    return cell.source[:position].count("\n") + 1


def _check_no_marker_left(cell: NotebookNode, mistakes: Mistakes) -> None:
    patterns = (LEFT_IN_CODE if cell.cell_type == "code" else {}) | LEFT_IN_TEXT
    for pattern, problem in patterns.items():
        if found := re.search(pattern, cell.source, re.MULTILINE):
            mistakes.add(cell, problem, _line_at(cell, len(cell.source[: found.end()].rstrip())))


def _check_marks_whole_lines(cell: NotebookNode, mistakes: Mistakes) -> None:
    for number, line in enumerate(cell.source.split("\n"), 1):
        code = re.sub(r"""(["']).*?\1|#.*""", "", line)
        depth = sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
        if depth and re.search(r"# ?SOLUTION\s*$", line):
            mistakes.add(
                cell,
                "`# SOLUTION` hides one line, so the rest of this statement would be in the "
                "release. Put it between lines `# BEGIN SOLUTION` and `# END SOLUTION` instead.",
                number,
            )


def _secrets(question: QuestionBlock) -> Iterator[tuple[NotebookNode, str, str]]:
    for cell in question.solution:
        if cell.cell_type == "code":
            for statement in _removed_statements(cell.source):
                yield cell, "the solution", statement
        elif not has_tag(cell, OTTER_INCLUDE_TAG):
            yield cell, "the solution", cell.source
    public = _squeeze("".join(case.cell.source for case in question.cases if not case.hidden))
    for case in question.cases:
        if not case.hidden:
            continue
        if case.function:
            code = ast.get_source_segment(case.cell.source, case.function) or ""
            yield case.cell, "a hidden test", code
        else:
            code = re.sub(r"(?s)\A.*END\s*TEST\s*CONFIG|\A\s*#[^\n]*", "", case.cell.source)
            if "assert" in code and _squeeze(code) not in public:
                yield case.cell, "a hidden test", code


def _removed_statements(source: str) -> Iterator[str]:
    """What otter cuts from an answer cell, without imports and bare calls, which any cell has."""
    kept = set(replace_solutions(source.split("\n"), "python"))
    try:
        statements = ast.parse(textwrap.dedent(source)).body
    except SyntaxError:  # a cell with magics
        return
    while statements:
        statement = statements.pop()
        if source.split("\n")[statement.lineno - 1] in kept:
            statements += getattr(statement, "body", [])
        elif not isinstance(statement, ast.Import | ast.ImportFrom | ast.Expr):
            yield ast.get_source_segment(source, statement) or ""
