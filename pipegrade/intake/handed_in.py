"""From the files that a student handed in to the cells that are graded."""

from pathlib import PurePosixPath

from pipegrade.intake.archive import File, Unpacked, unpack
from pipegrade.intake.choice import choose, listed
from pipegrade.intake.file_types import is_notebook
from pipegrade.intake.likeness import Release
from pipegrade.intake.notebook_file import CONFLICT
from pipegrade.intake.paths import base_name, folder_of, is_checkpoint
from pipegrade.intake.stray_text import with_stray_text
from pipegrade.intake.text_answers import answers_in_text, with_exported_answers
from pipegrade.intake.written import QuestionPlace, find_places, written_answer
from pipegrade.lab import Lab
from pipegrade.submission import Submission

LONGEST_PATH = 800
_RELEASES: dict[str, tuple[Release, list[QuestionPlace]]] = {}


def read_submission(files: dict[str, bytes], lab: Lab) -> Submission:
    """Read the work on this lab, or raise `Unreadable` if none of the files can be graded."""
    release, places = _release_of(lab)
    unpacked = unpack(files)
    choice = choose(unpacked, release)
    graded = choice.chosen.file
    cells = with_exported_answers(choice.chosen.notebook.cells, release)
    beside = files_beside(graded, unpacked)
    overruled = _drop_lab_files(beside, lab)
    conflicts = [
        f"Cell {number} holds an unresolved merge conflict, so it can't run."
        for number, cell in enumerate(cells, 1)
        if cell.kind == "code" and CONFLICT.search(cell.source)
    ]
    in_text = [
        f"Cell {position + 1} is a text cell, but it seems to hold an answer: no code cell "
        f"defines {listed(names)}. Text doesn't run. To grade it, make it a code cell again."
        for position, names in answers_in_text(cells, release).items()
    ]
    answers = {place.question: written_answer(cells, place) for place in places}
    answers, about_answers = with_stray_text(answers, cells, release, places)
    return Submission(
        filename=graded.name,
        cells=cells,
        files=without_collisions(beside, {*lab.files, f"{lab.name}.ipynb"}),
        written=answers,
        notes=choice.notes + overruled + about_answers,
        review=choice.review + conflicts + in_text,
        from_colab=choice.chosen.notebook.from_colab,
        python=choice.chosen.notebook.python,
    )


def _release_of(lab: Lab) -> tuple[Release, list[QuestionPlace]]:
    """What is the same for every student is worked out once."""
    if lab.digest not in _RELEASES:
        release = Release(lab)
        _RELEASES[lab.digest] = release, find_places(release.cells, lab.written)
    return _RELEASES[lab.digest]


def files_beside(graded: File, unpacked: Unpacked) -> dict[str, bytes]:
    home = folder_of(graded.path).removesuffix(".ipynb_checkpoints/")
    archives = [a for a in unpacked.archives if not graded.name.startswith(f"{a.name}/")]
    # Where two archives have the same path, the notebook's own comes last and wins.
    files = sorted(
        [*archives, *unpacked.files], key=lambda file: file.name.startswith(folder_of(graded.name))
    )
    beside = {}
    for file in files:
        if file is graded or not file.path.startswith(home):
            continue
        path = file.path.removeprefix(home)
        is_left_out = path.startswith("tests/") or is_notebook(file) or is_checkpoint(path)
        if not is_left_out:
            beside[path] = file.content
    return beside


def _drop_lab_files(files: dict[str, bytes], lab: Lab) -> list[str]:
    """Remove the student's copies of the lab's files, and return a note for each that differs."""
    notes = []
    for path in list(files):
        name = base_name(path).lower()
        ours = [data for own, data in lab.files.items() if base_name(own).lower() == name]
        if ours and files.pop(path).splitlines() not in map(bytes.splitlines, ours):
            notes.append(f"Your `{path}` differs from the lab's file. The lab's was used.")
    return notes


def without_collisions(files: dict[str, bytes], taken: set[str]) -> dict[str, bytes]:
    """Drop files whose path is also a folder's, which an archive allows and a disk doesn't."""
    folders = {str(folder) for path in [*files, *taken] for folder in PurePosixPath(path).parents}
    return {
        path: content
        for path, content in files.items()
        if path not in folders
        and taken.isdisjoint(map(str, PurePosixPath(path).parents))
        and len(path.encode()) <= LONGEST_PATH
    }
