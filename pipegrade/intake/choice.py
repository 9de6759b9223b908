"""Which of a student's files to grade."""

import re
from dataclasses import dataclass

from pipegrade.intake.archive import HAND_IN_ALONE, File, Unpacked
from pipegrade.intake.file_types import (
    DOWNLOAD_IT,
    is_notebook,
    may_be_script,
    read_cells,
    wrong_format,
)
from pipegrade.intake.likeness import Likeness, Release
from pipegrade.intake.notebook_file import Notebook
from pipegrade.intake.paths import base_name, is_checkpoint
from pipegrade.submission import Unreadable

MAX_NAMED = 5
MAX_CANDIDATES = 50
UNTOUCHED, CHANGED, ANSWERED = range(3)
SCRIPT_NAME = re.compile(r"\.(i?py|[qr]?md)(\.\w+)?$|\.txt$|^[^.]*$", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    file: File
    notebook: Notebook
    likeness: Likeness

    @property
    def is_worked_lab(self) -> bool:
        return self.likeness.verdict == "this lab" and bool(self.likeness.work)

    @property
    def may_be_the_lab(self) -> bool:
        return self.likeness.verdict != "other" and bool(self.notebook.code.strip())

    @property
    def progress(self) -> int:
        if not self.is_worked_lab:
            return UNTOUCHED
        return ANSWERED if self.likeness.answered else CHANGED


@dataclass
class ChosenFile:
    chosen: Candidate
    notes: list[str]
    review: list[str]


def choose(unpacked: Unpacked, release: Release) -> ChosenFile:
    """Choose the file to grade: a notebook, else a script, else one of Jupyter's checkpoints."""
    files = [file for file in unpacked.files if not is_checkpoint(file.path)]
    candidates, problems = _candidates(files, unpacked, release)
    problems = problems[:MAX_NAMED]
    plausible = [candidate for candidate in candidates if candidate.may_be_the_lab]
    if not plausible:
        if problems:
            raise Unreadable(" ".join(problems))
        raise Unreadable(_why_none(candidates, files, release))
    chosen = _best(plausible, release)
    if problems and not chosen.likeness.work:
        # The work is in the damaged file, and the blank copy would score a false zero.
        raise Unreadable(" ".join(problems))

    notes = _notes(chosen, candidates)
    review = _review_reasons(chosen, plausible, release)
    remarks = [f"`{chosen.file.name}` was graded, but: {problem}" for problem in problems]
    # A file that can't be read may hold later work, unless the lab's own notebook is in order.
    if _is_in_order(chosen, release):
        return ChosenFile(chosen, notes + remarks, review)
    return ChosenFile(chosen, notes, review + remarks)


def _is_in_order(chosen: Candidate, release: Release) -> bool:
    return chosen.is_worked_lab and _has_labs_name(chosen.file, release)


def _candidates(
    files: list[File], unpacked: Unpacked, release: Release
) -> tuple[list[Candidate], list[str]]:
    """Read as many kinds of file as it takes to find answers, and say why any can't be read."""
    notebooks = list(filter(is_notebook, files))
    candidates, problems = _read_all(notebooks, release)
    problems += unpacked.problems

    if _furthest(candidates) < ANSWERED:
        scripts, script_problems = _read_all(_scripts(files, candidates), release)
        if notebooks or problems:
            # A module beside a notebook is its helper, unless it is plainly the lab itself.
            candidates += _ahead_of(candidates, scripts)
        else:
            candidates += scripts
        if not notebooks and _furthest(scripts) == UNTOUCHED:
            problems += script_problems
    if _furthest(candidates) < ANSWERED:
        saved = [file for file in unpacked.files if is_checkpoint(file.path)]
        checkpoints, _ = _read_all(list(filter(is_notebook, saved)), release)
        candidates += _ahead_of(candidates, checkpoints)
    return candidates, problems


def _ahead_of(known: list[Candidate], others: list[Candidate]) -> list[Candidate]:
    reached = _furthest(known)
    return [other for other in others if other.progress > reached]


def _best(candidates: list[Candidate], release: Release) -> Candidate:
    best = max(candidates, key=lambda candidate: _rank(candidate, release))
    # Of copies with the same code, the one with the most text has the written answers.
    copies = [other for other in candidates if other.likeness.work == best.likeness.work]
    return max([best, *copies], key=lambda copy: (copy.is_worked_lab, copy.likeness.own_text))


def listed(names: list[str]) -> str:
    rest = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:MAX_NAMED]) + rest


def _furthest(candidates: list[Candidate]) -> int:
    return max((candidate.progress for candidate in candidates), default=UNTOUCHED)


def _has_labs_name(file: File, release: Release) -> bool:
    return base_name(file.path) == f"{release.name}.ipynb"


def _scripts(files: list[File], notebooks: list[Candidate]) -> list[File]:
    """List the files that may be an export of the notebook, which no test or used module is."""
    code = "\n".join(candidate.notebook.code for candidate in notebooks)
    modules = {f"{name}.py" for name in re.findall(r"(?:import|from|%run(?: -i)?) +(\w+)", code)}
    scripts = []
    for file in files:
        if not may_be_script(file) or is_notebook(file):
            continue
        is_used_module = base_name(file.path) in modules
        is_test = "tests" in file.path.split("/")[-2:-1]
        if not is_used_module and not is_test:
            scripts.append(file)
    return scripts


def _read_all(files: list[File], release: Release) -> tuple[list[Candidate], list[str]]:
    candidates, problems = [], []
    if len(files) > MAX_CANDIDATES:
        files = sorted(files, key=lambda file: release.name not in base_name(file.path).lower())
        problems.append(f"Only {MAX_CANDIDATES} of {len(files)} files were tried. {HAND_IN_ALONE}")
    for file in files[:MAX_CANDIDATES]:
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
        _has_labs_name(candidate.file, release),
        len(likeness.work),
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


def _holds_other_work(other: Candidate, chosen: Candidate) -> bool:
    """A blank copy, an equal copy, an earlier draft or a scratch notebook holds no other work."""
    theirs, ours = other.likeness, chosen.likeness
    is_draft = theirs.answered < ours.answered and set(theirs.work) <= set(ours.work)
    if not theirs.work or theirs.work == ours.work or is_draft:
        return False
    return other.is_worked_lab or not chosen.is_worked_lab


def _review_reasons(chosen: Candidate, plausible: list[Candidate], release: Release) -> list[str]:
    name, reasons = chosen.file.name, []
    if others := [other.file.name for other in plausible if _holds_other_work(other, chosen)]:
        reasons.append(
            f"Several files hold different work on this lab. `{name}` was graded; "
            f"check whether the student meant {listed(others)}."
        )
    if chosen.likeness.verdict == "unclear":
        reasons.append(f"`{name}` has little in common with {release.name}: it may be another lab.")
    if not (is_notebook(chosen.file) or SCRIPT_NAME.search(name)):
        reasons.append(f"`{name}` was run as Python code: check that it is.")
    if is_checkpoint(chosen.file.path):
        reasons.append(
            f"Only Jupyter's checkpoint `{name}` holds readable work. It may be outdated."
        )
    return reasons


def _why_none(candidates: list[Candidate], files: list[File], release: Release) -> str:
    notebooks = [candidate for candidate in candidates if is_notebook(candidate.file)]
    if not notebooks:
        for file in files:
            problem = wrong_format(file)
            if problem:
                return problem
    hand_in = f"Hand in the `{release.name}.ipynb` that you worked in."
    wrong_lab = _why_the_wrong_lab(notebooks or candidates, release)
    if wrong_lab:
        return f"{wrong_lab} {hand_in}"
    if notebooks:
        return f"`{notebooks[0].file.name}` is empty: it has no code. {hand_in}"
    if files:
        names = [file.name for file in files]
        return f"There is no notebook, only {listed(names)}. {DOWNLOAD_IT}"
    return f"The submission is empty: it holds no notebook. {hand_in}"


def _why_the_wrong_lab(candidates: list[Candidate], release: Release) -> str:
    with_code = [candidate for candidate in candidates if candidate.notebook.code.strip()]
    for candidate in with_code:
        other = release.other_name(candidate.notebook)
        if other:
            name = candidate.file.name
            return f"`{name}` is the wrong lab: it is `{other}`, not `{release.name}`."
    for candidate in with_code:
        if is_notebook(candidate.file) or candidate.file.path.lower().endswith(".py"):
            return (
                f"`{candidate.file.name}` is the wrong lab or the wrong file: it lacks the "
                f"names that `{release.name}` asks for, such as "
                f"{listed(sorted(release.names)[:3])}."
            )
    return ""
