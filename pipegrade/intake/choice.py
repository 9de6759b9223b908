"""Which of a student's files to grade."""

from dataclasses import dataclass, field

from pipegrade.intake.archive import File, Unpacked
from pipegrade.intake.formats import (
    DOWNLOAD_IT,
    is_notebook,
    may_be_script,
    read_cells,
    wrong_format,
)
from pipegrade.intake.likeness import Likeness, Release, plain_lines
from pipegrade.intake.notebook import Notebook
from pipegrade.intake.paths import base_name, is_checkpoint
from pipegrade.submission import Unreadable

MAX_NAMED = 5


@dataclass(frozen=True)
class Candidate:
    file: File
    notebook: Notebook
    likeness: Likeness

    @property
    def is_worked_lab(self) -> bool:
        return self.likeness.verdict == "this lab" and bool(self.likeness.work)


@dataclass
class Choice:
    chosen: Candidate
    notes: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)


def choose(unpacked: Unpacked, release: Release) -> Choice:
    """Notebooks come first, then scripts, then Jupyter's checkpoints."""
    files = [file for file in unpacked.files if not is_checkpoint(file.path)]
    notebooks = [file for file in files if is_notebook(file)]
    candidates, problems = _read_all(notebooks, release)
    problems += unpacked.problems

    if not any(candidate.is_worked_lab for candidate in candidates):
        others = [file for file in files if not is_notebook(file) and _is_script(file)]
        scripts, script_problems = _read_all(others, release)
        # A module beside a notebook is its helper, unless it is plainly the lab itself.
        candidates += [c for c in scripts if c.is_worked_lab or not (notebooks or problems)]
        if not notebooks:
            problems += script_problems
    if not any(candidate.is_worked_lab for candidate in candidates):
        saved = [file for file in unpacked.files if is_checkpoint(file.path) and is_notebook(file)]
        candidates += [c for c in _read_all(saved, release)[0] if c.is_worked_lab]

    plausible = [c for c in candidates if c.likeness.verdict != "other" and c.notebook.code.strip()]
    if not plausible:
        raise Unreadable(" ".join(problems[:MAX_NAMED]) or _why_none(candidates, files, release))
    chosen = max(plausible, key=lambda candidate: _rank(candidate, release))
    if problems and not chosen.likeness.work:
        # The work is in the damaged file, and the blank copy would score a false zero.
        raise Unreadable(" ".join(problems[:MAX_NAMED]))
    return Choice(chosen, _notes(chosen, candidates), _doubts(chosen, plausible, problems, release))


def listed(names: list[str]) -> str:
    rest = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:MAX_NAMED]) + rest


def _is_script(file: File) -> bool:
    return may_be_script(file) and "tests" not in file.path.split("/")[-2:-1]


def _read_all(files: list[File], release: Release) -> tuple[list[Candidate], list[str]]:
    candidates, problems = [], []
    for file in files:
        try:
            notebook = read_cells(file)
            candidates.append(Candidate(file, notebook, release.compare(notebook)))
        except Unreadable as problem:
            problems.append(str(problem))
    return candidates, problems


def _rank(candidate: Candidate, release: Release) -> tuple[int, ...]:
    likeness = candidate.likeness
    return (
        candidate.is_worked_lab,
        likeness.answered,
        bool(likeness.work),
        len(likeness.work),
        len("".join(plain_lines(candidate.notebook.cells))),
        base_name(candidate.file.path) == f"{release.name}.ipynb",
        -len(candidate.file.name),
    )


def _notes(chosen: Candidate, candidates: list[Candidate]) -> list[str]:
    name, notes = chosen.file.name, []
    if others := [c.file.name for c in candidates if c is not chosen and is_notebook(c.file)]:
        notes.append(f"`{name}` was graded, and not {listed(others)}.")
    if not is_notebook(chosen.file):
        notes.append(f"`{name}` is not a notebook, so it was cut into cells to be graded.")
    if not chosen.likeness.work:
        notes.append(
            f"The code in `{name}` is as it was handed out. "
            "If you worked in another copy, or didn't save, hand in the notebook with your work."
        )
    return notes


def _doubts(
    chosen: Candidate, plausible: list[Candidate], problems: list[str], release: Release
) -> list[str]:
    name, doubts = chosen.file.name, []
    # A blank copy, an equal copy and an earlier draft hold no line that the chosen one lacks.
    rivals = [
        candidate.file.name
        for candidate in plausible
        if not candidate.likeness.work <= chosen.likeness.work
        and (candidate.is_worked_lab or not chosen.is_worked_lab)
    ]
    if rivals:
        doubts.append(
            f"Several files hold different work on this lab. `{name}` has the most and was "
            f"graded; check whether the student meant {listed(rivals)}."
        )
    if chosen.likeness.verdict == "unclear":
        doubts.append(f"`{name}` has little in common with {release.name}: it may be another lab.")
    if is_checkpoint(chosen.file.path):
        doubts.append(
            f"Only Jupyter's checkpoint `{name}` holds readable work. It may be outdated."
        )
    doubts += [f"`{name}` was graded, but: {problem}" for problem in problems[:MAX_NAMED]]
    return doubts


def _why_none(candidates: list[Candidate], files: list[File], release: Release) -> str:
    notebooks = [candidate for candidate in candidates if is_notebook(candidate.file)]
    if not notebooks and (problem := next(filter(None, map(wrong_format, files)), None)):
        return problem
    coded = [c for c in notebooks or candidates if c.notebook.code.strip()]
    hand_in = f"Hand in the `{release.name}.ipynb` that you worked in."
    for candidate in coded:
        name = candidate.file.name
        if other := release.other_name(candidate.notebook):
            return f"`{name}` is the wrong lab: it is `{other}`, not `{release.name}`. {hand_in}"
    for candidate in coded:
        if is_notebook(candidate.file) or candidate.file.path.lower().endswith(".py"):
            return (
                f"`{candidate.file.name}` is the wrong lab or the wrong file: it has none of the "
                f"names that `{release.name}` asks for, such as "
                f"{listed(sorted(release.names)[:3])}. {hand_in}"
            )
    if notebooks:
        return f"`{notebooks[0].file.name}` is empty: it has no code. {hand_in}"
    if files:
        return f"There is no notebook, only {listed([file.name for file in files])}. {DOWNLOAD_IT}"
    return f"The submission is empty: it holds no notebook. {hand_in}"
