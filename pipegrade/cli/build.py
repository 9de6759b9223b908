"""`pipegrade build`"""

from typing import Annotated

import typer

Labs = Annotated[
    list[str] | None,
    typer.Argument(metavar="[LAB]...", help="Labs under source/.", show_default="all"),
]


def build(
    labs: Labs = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and fail if generated files are stale.")
    ] = False,
) -> None:
    """Make each lab's release, solution, tests and zips from its master.

    Exit code: 0 done, 1 --check found stale files, 2 a lab has a mistake.
    """
    from pipegrade.course.build.each_lab import build_labs

    raise typer.Exit(0 if build_labs(labs or [], check) else 1)
