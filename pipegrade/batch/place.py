"""Where results may be written."""

from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.marks.class_options import OPTIONS_NAME
from pipegrade.marks.folder import RESULT_NAME, ROSTER_NAME, STUDENTS, UNFINISHED_NAME

HANDOUT_NAME = "handout.ipynb"
REPORTS = ("grades.csv", "marks.csv", "report.html", "answers.html", "feedback.zip", HANDOUT_NAME)
ANOTHER_FOLDER = "Give another folder with --out."


def check_place(out: Path, submissions: Path | None) -> None:
    """Refuse a folder where results would be mixed with, or written over, other files."""
    holds_results = _holds_results(out)
    if submissions is None:
        if not holds_results:
            raise UserError(f"{out} holds no results to regrade. Give the submissions after LAB.")
        return
    if _would_mix(out.resolve(), submissions.resolve()):
        raise UserError(
            f"Results in {out} would be mixed with the submissions in {submissions}, which are "
            f"never changed. {ANOTHER_FOLDER}"
        )
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. {ANOTHER_FOLDER}")
    if holds_results:
        return
    for name in REPORTS:
        if (out / name).exists():
            raise UserError(
                f"{out / name} isn't from pipegrade and would be lost. {ANOTHER_FOLDER}"
            )


def _holds_results(out: Path) -> bool:
    signs = (ROSTER_NAME, UNFINISHED_NAME, f"{STUDENTS}/*/{RESULT_NAME}")
    return any(any(out.glob(sign)) for sign in signs)


def _would_mix(out: Path, submissions: Path) -> bool:
    if out == submissions or submissions.is_relative_to(out / STUDENTS):
        return True
    # Intake passes over a results folder among the submissions, but any other is a student's.
    if not out.is_relative_to(submissions) or _holds_results(out):
        return False
    return any(path.name != OPTIONS_NAME for path in out.glob("[!.]*"))
