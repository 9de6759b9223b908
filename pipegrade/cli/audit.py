"""`pipegrade audit`"""

import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from pipegrade.errors import UserError
from pipegrade.text import printable

NEEDS_A_PERSON = 1
INTERRUPTED = 130


def audit(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Notebooks, scripts, folders or LMS downloads."),
    ],
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="A table to read in place of one that the code can't find or download. "
            "Repeat it for several.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdicts as JSON.")] = False,
    page: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a web page of all verdicts.")
    ] = None,
    seconds: Annotated[
        int,
        typer.Option(
            min=1,
            metavar="N",
            help="The CPU time that one cell may take. A file may take five times that.",
        ),
    ] = 120,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="How many files to audit at once. Default: one for each core."
        ),
    ] = None,
) -> None:
    """Find leakage in any notebook or script. No lab is needed.

    Exit code: 0 all clean, 1 a leak or an untested file, 2 could not run.
    """
    try:
        code = _audit(paths, data or [], as_json, page, seconds, jobs)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        code = INTERRUPTED
    except UserError as error:
        raise UserError(printable(str(error))) from None  # it may name a student's file
    except OSError as error:
        raise UserError(printable(f"{error.filename}: {error.strerror or error}.")) from None
    raise typer.Exit(code)


def _audit(
    paths: list[Path],
    data: list[Path],
    as_json: bool,
    page: Path | None,
    seconds: int,
    jobs: int | None,
) -> int:
    from pipegrade.audit.given_tables import read_data
    from pipegrade.audit.many_files import audit_files, count_files
    from pipegrade.audit.printing import Listing
    from pipegrade.audit.verdict import AuditOptions
    from pipegrade.batch.pool import default_jobs
    from pipegrade.lab import course_config
    from pipegrade.runner.safety import require_confinement

    if page:
        _check_page_name(page)
    require_confinement(
        "`audit` has no --container: run it on such a machine, or as root in a container."
    )
    _warn_of_missing_protections()
    options = AuditOptions(paths, read_data(data), seconds, course_config(Path.cwd()))
    total = count_files(paths)
    listing = Listing(total, as_json)
    finished = audit_files(options, jobs or default_jobs())
    with suppress(KeyboardInterrupt), listing.bar, closing(finished):
        for position, report in finished:
            listing.add(position, report)
    reports = listing.finish()
    if page:
        from pipegrade.audit.page import class_page

        page.write_text(class_page(reports), encoding="utf-8")
        print(printable(f"The page is {page}."), file=sys.stderr)
    if len(reports) < total:
        print(
            f"Interrupted after {len(reports)} of {total} files. Run the same command to go on.",
            file=sys.stderr,
        )
        return INTERRUPTED
    if all(report.verdict == "clean" for report in reports):
        return 0
    return NEEDS_A_PERSON


def _check_page_name(page: Path) -> None:
    is_html = page.suffix.lower() in (".html", ".htm")
    if not is_html or not page.parent.is_dir():
        raise UserError(
            f"--page {page} must be a name that ends in .html, in a folder that exists."
        )


def _warn_of_missing_protections() -> None:
    from pipegrade.runner.worker.confine import PROTECTIONS, available_protections

    for name, holds in available_protections().items():
        if not holds:
            print(
                f"WARNING: the protection {name} is missing: {PROTECTIONS[name]}", file=sys.stderr
            )
