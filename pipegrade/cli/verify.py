"""`pipegrade verify`"""

from contextlib import closing
from typing import Annotated

import typer

from pipegrade.cli.build import Labs
from pipegrade.errors import UserError


def verify(
    labs: Labs = None,
    mutate: Annotated[
        bool,
        typer.Option(
            "--mutate",
            help="Grade small wrong versions of the solution instead, and list those that pass.",
        ),
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="QUESTION",
            help="With --mutate: only this question, or with 'q1 TEXT' only its mutants whose "
            "name holds TEXT, and none that is marked as acceptable. May be repeated.",
        ),
    ] = None,
    environments: Annotated[
        list[str] | None,
        typer.Option(
            "--environment",
            metavar="NAME",
            help="Grade everything in this environment, such as colab. May be repeated.",
            show_default="all answers in current, and the right ones in each other",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Answers graded at once.", show_default="all cores"),
    ] = None,
) -> None:
    """Test a lab's tests, by grading its known right and wrong answers.

    Exit code: 0 passed, 1 failed, 2 could not run.
    """
    from pipegrade.batch.pool import LocalPool, default_jobs
    from pipegrade.course.build.course import Source
    from pipegrade.course.build.each_lab import for_each_lab
    from pipegrade.course.build.stages import draft_lab
    from pipegrade.course.mutation.survivors import mutate_lab
    from pipegrade.course.verify import verify_lab

    chosen_mutants = only or []
    chosen_environments = environments or []
    _check_options(mutate, chosen_mutants, chosen_environments)
    job_count = jobs or default_jobs()
    pool = LocalPool(job_count)  # one for all labs, since a job takes seconds to start

    def action(source: Source) -> bool:
        if mutate:
            return mutate_lab(draft_lab(source), chosen_mutants, job_count, *chosen_environments)
        return verify_lab(source, pool, chosen_environments)

    with closing(pool):
        if not for_each_lab(labs or [], action):
            raise typer.Exit(1)


def _check_options(mutate: bool, only: list[str], environments: list[str]) -> None:
    if only and not mutate:
        raise UserError("--only chooses among mutants. Add --mutate, or leave it out.")
    if mutate and len(environments) > 1:
        raise UserError("--mutate works in one environment. Give --environment once.")
