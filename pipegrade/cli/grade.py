"""`pipegrade grade`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipegrade.cli.options import DueOption, GroupsOption, LatePenaltyOption
from pipegrade.errors import UserError
from pipegrade.text import printable

if TYPE_CHECKING:
    from pipegrade.lab import Lab
    from pipegrade.marks.class_options import GivenOptions

NEEDS_A_PERSON = 1
INTERRUPTED = 130
GO_ON = "Finished results are kept: the same command goes on where this one stopped."


def grade(
    lab: Annotated[str, typer.Argument(metavar="LAB", help="A lab's name, or an autograder zip.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    submissions: Annotated[
        Path | None,
        typer.Argument(
            metavar="[SUBMISSIONS]",
            help="A notebook, a folder, or an LMS download, zipped or not. "
            "Leave it out to regrade the submissions that DIR holds.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="How many to grade at once.", show_default="one for each core"
        ),
    ] = None,
    container: Annotated[
        bool, typer.Option("--container", help="Grade inside a Docker or podman container.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    groups: GroupsOption = None,
    due: DueOption = None,
    late_penalty: LatePenaltyOption = None,
) -> None:
    """Grade submissions. Run it again to resume, or to regrade what has changed.

    Exit code: 0 all graded, 1 some need a person, 2 could not run.
    """
    from pipegrade.marks.class_options import GivenOptions

    try:
        given = GivenOptions(groups, due, late_penalty)
        code = _grade(lab, submissions, out, jobs, container, scheduler, given)
    except KeyboardInterrupt:
        print(f"\nInterrupted. {GO_ON}", file=sys.stderr)
        code = INTERRUPTED
    except UserError as error:
        # It may name a student's file.
        raise UserError(printable(str(error))) from None
    except OSError as error:
        cause = f"{error.filename or out}: {error.strerror or error}"
        raise UserError(f"{printable(cause)}. Put that right. {GO_ON}") from None
    raise typer.Exit(code)


def _grade(
    name: str,
    submissions: Path | None,
    out: Path,
    jobs: int | None,
    container: bool,
    address: str | None,
    given: "GivenOptions",
) -> int:
    from pipegrade.audit_question import with_audit_question
    from pipegrade.batch.place import check_place
    from pipegrade.judge.stock_otter import read_stock_zip
    from pipegrade.lab import find_lab
    from pipegrade.marks.folder import ROSTER_NAME

    _check_where_to_grade(container, address)
    lab = with_audit_question(read_stock_zip(Path(name)) or find_lab(name))
    _warn_about(lab)
    has_results = (out / ROSTER_NAME).exists()
    if has_results and submissions and submissions.resolve() == out.resolve():
        submissions = None
    check_place(out, submissions)
    if container:
        from pipegrade.routes.container import grade_in_container

        given.remember(out, lab.name)
        return grade_in_container(lab, submissions or out, out, jobs)

    from pipegrade.batch.grade_class import grade_class

    grades = grade_class(lab, submissions, out, jobs, address, given)
    return NEEDS_A_PERSON if grades.attention else 0


def _check_where_to_grade(container: bool, address: str | None) -> None:
    from pipegrade.runner.safety import require_confinement

    if container and address is not None:
        raise UserError(
            "--container grades on this machine and --scheduler on others. Give only one of them."
        )
    if address == "":
        raise UserError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    if not (container or address):
        require_confinement("Add --container, which needs Docker or podman.")


def _warn_about(lab: "Lab") -> None:
    from pipegrade.batch.terminal import say
    from pipegrade.judge.otter_settings import refused_settings
    from pipegrade.judge.stock_otter import is_stock
    from pipegrade.lab import outdated_warning

    if warning := outdated_warning(lab):
        say(f"Warning: {warning}")
    for key, problem in refused_settings(lab.config).items():
        # Otter writes many settings of its own into a zip, which change no score.
        if key == "plugins" or not is_stock(lab):
            say(f"Warning: {problem}")
