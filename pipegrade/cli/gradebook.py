"""`pipegrade gradebook`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipegrade.cli.grade import NEEDS_A_PERSON
from pipegrade.cli.options import DueOption, GroupsOption, LatePenaltyOption
from pipegrade.errors import UserError

if TYPE_CHECKING:
    from pipegrade.marks.class_options import GivenOptions
    from pipegrade.marks.classes import ClassGrades
    from pipegrade.marks.folder import Roster
    from pipegrade.marks.gradebook import Gradebook, Outcome

_STORED = ("marks.csv", "marks.log", "grades.csv", "class.json", "options.json")


def gradebook(
    results: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder that `pipegrade grade` wrote.")
    ],
    export: Annotated[
        Path, typer.Argument(metavar="GRADEBOOK.csv", help="The gradebook as you exported it.")
    ],
    column: Annotated[str, typer.Option(metavar="NAME", help="The column to fill.")],
    out: Annotated[Path, typer.Option(metavar="FILLED.csv", help="Where to write the copy.")],
    scale: Annotated[
        bool, typer.Option("--scale", help="Scale to the points that the export gives the column.")
    ] = False,
    scale_to: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Scale to this many points.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Fill in the points so far where marks are pending.")
    ] = False,
    id_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that holds the students' ids.")
    ] = None,
    groups: GroupsOption = None,
    due: DueOption = None,
    late_penalty: LatePenaltyOption = None,
) -> None:
    """Fill one column of a gradebook, and bring marks.csv into the totals and the feedback.

    Exit code: 0 every submission is filled in, 1 some need a person, 2 could not run.
    """
    from pipegrade.batch.terminal import say
    from pipegrade.files import write_atomically
    from pipegrade.marks.class_options import GivenOptions
    from pipegrade.marks.folder import locked, read_roster
    from pipegrade.marks.gradebook import NEEDING_A_PERSON, PENDING, Gradebook
    from pipegrade.reports.update import write_reports
    from pipegrade.text import printable

    try:
        roster = read_roster(results)
        given = GivenOptions(groups, due, late_penalty)
        book = Gradebook(export, column, roster.system, id_column)
        most = sum(question.points for question in roster.lab.questions)
        target = _target(book, most, scale, scale_to)
        with locked(results):
            _check_places(results, export, out)
            _remember(results, given, book, roster)
            grades = write_reports(results)
        factor = _factor(most, target)
        outcome = book.fill(grades.grades, factor, partial)
        write_atomically(out, book.to_bytes())
    except UserError as error:
        raise UserError(printable(str(error))) from None
    except OSError as error:
        cause = f"{error.filename or out}: {error.strerror or error}"
        raise UserError(f"{printable(cause)}. Put that right, and run this again.") from None

    scaling = ""
    if factor:
        scaling = f", scaled from {most:g} to {target:g} points"
    _say_filled(book, outcome, grades, scaling)
    for warning in grades.warnings:
        say(f"Warning: {warning}")
    if outcome.lists[PENDING]:
        say(_how_to_finish(results, grades))
    say(f"Gradebook: {out}")
    for advice in book.upload_advice(outcome):
        say(advice)
    say(f"Feedback: {results / 'feedback.zip'}")
    if any(outcome.lists.get(kind) for kind in NEEDING_A_PERSON):
        raise typer.Exit(NEEDS_A_PERSON)


def _remember(results: Path, given: "GivenOptions", book: "Gradebook", roster: "Roster") -> None:
    """Store the options, and what Moodle's worksheet says of those who handed in."""
    from pipegrade.marks.class_options import read_options, save_options
    from pipegrade.marks.worksheet import read_worksheet

    options = given.over(read_options(results))
    if roster.system == "moodle":
        saved_at = book.table.path.stat().st_mtime
        options.worksheet = read_worksheet(
            book.table, book.column, roster.students, options.worksheet, saved_at
        )
    save_options(results, options)


def _factor(most: float, target: float | None) -> float | None:
    if not target or most in (0, target):
        return None
    return target / most


def _say_filled(book: "Gradebook", outcome: "Outcome", grades: "ClassGrades", scaling: str) -> None:
    from pipegrade.batch.terminal import say
    from pipegrade.marks.gradebook import HEADINGS

    say(
        f"Filled {outcome.filled} of {len(grades.grades)} students into {book.label!r}, "
        f"matched by {' and '.join(outcome.matched_by)}{scaling}."
    )
    if grades.late_rule:
        say(grades.late_rule)
    for heading in filter(outcome.lists.get, HEADINGS):
        say(f"{heading} ({len(outcome.lists[heading])})")
        for line in outcome.lists[heading]:
            say(f"  {line}")


def _how_to_finish(results: Path, grades: "ClassGrades") -> str:
    from pipegrade.marks.grades import SEE_THE_WARNING

    waiting = [grade for grade in grades.grades if grade.so_far is not None and grade.waiting_for]
    if all(grade.waiting_for == [SEE_THE_WARNING] for grade in waiting):
        return "Do as the warning says, and run this again."
    advice = f"Finish with `pipegrade mark {results}` and run this again"
    if all(grade.is_held for grade in waiting):
        return f"{advice}."
    return f"{advice}, or add --partial."


def _target(book: "Gradebook", most: float, scale: bool, scale_to: float | None) -> float | None:
    """Give the points to scale to, or None where the grades are entered as they are."""
    if scale_to is not None:
        if not 0 < scale_to <= 1e6:
            raise UserError(f"--scale-to is {scale_to:g}. Give the column's points, such as 100.")
        return scale_to
    if scale:
        if not book.points:
            raise UserError(
                f"{book.table.path} doesn't plainly say what {book.label!r} is out of. "
                "Use --scale-to POINTS."
            )
        return book.points
    if book.points and not math.isclose(book.points, most):
        raise UserError(
            f"{book.label!r} is out of {book.points:g} points, and the lab out of {most:g}. Add "
            f"--scale to scale the grades, or --scale-to {most:g} to enter them as they are."
        )
    return None


def _check_places(results: Path, export: Path, out: Path) -> None:
    from pipegrade.marks.folder import UNFINISHED_NAME
    from pipegrade.marks.sheet_file import SheetFile

    if (results / UNFINISHED_NAME).exists():
        raise UserError(
            f"Grading into {results} was interrupted, so scores may be missing or old. "
            "Run the same `pipegrade grade` command again first."
        )
    for workbook in SheetFile(results).unread_workbooks():
        raise UserError(
            f"{results / workbook} is newer than marks.csv, and is not read. "
            "Save it as marks.csv, or move it out of that folder."
        )
    taken = [export, *(results / name for name in _STORED)]
    if out.is_dir() or (out.exists() and any(out.samefile(p) for p in taken if p.exists())):
        raise UserError(
            f"--out {out} must not be overwritten. Give a new file, such as filled.csv."
        )
