"""One submission in an /autograder folder, as Gradescope and `otter grade` lay it out.

run_autograder has already written a "not graded" result, which stands if we crash.
"""

import json
import time
from pathlib import Path

from pipegrade.audit_question import with_audit_question
from pipegrade.files import write_atomically
from pipegrade.imports import import_otter_lazily, skip_iri_grammar
from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import list_folder
from pipegrade.intake.student import Student
from pipegrade.judge import grade
from pipegrade.lab import MANIFEST_NAME, Lab, read_folder, unpack_lab
from pipegrade.results import Graded, Result
from pipegrade.routes.gradescope import results_json
from pipegrade.routes.rations import allowance_of
from pipegrade.routes.submission_metadata import read_metadata
from pipegrade.submission import Unreadable

# Leaves time to start and to write the result before run_autograder's own limit.
MOST_SECONDS = 480.0
STUDENT = "submission"


def grade_submission(root: Path) -> None:
    deadline = time.monotonic() + MOST_SECONDS
    skip_iri_grammar()
    import_otter_lazily()
    lab = with_audit_question(read_source(root / "source"))
    allowance = allowance_of(lab, read_metadata(root / "submission_metadata.json"))
    graded = _grade(lab, root, deadline)
    result, results = graded.result, results_json(graded, lab, allowance)
    write_atomically(root / "results" / "results.json", json.dumps(results, indent=2))
    print(f"Status: {result.status}")
    print(f"Environment: {result.environment}")
    for name, held in result.protections.items():
        print(f"Protection, {name}: {'active' if held else 'NOT available here'}")

    from pipegrade.routes.otter_results import results_pickle

    write_atomically(root / "results" / "results.pkl", results_pickle(result))


def read_source(source: Path) -> Lab:
    packed = read_folder(source)
    if MANIFEST_NAME not in packed:  # `otter grade`, whose image has only the copies in tests/
        packed |= read_folder(source / "tests")
    return unpack_lab(packed, source)


def _grade(lab: Lab, root: Path, deadline: float) -> Graded:
    try:
        files = Entry(Student(id=STUDENT), list(list_folder(root / "submission", {}))).read()
    except Unreadable as error:
        return Graded(Result.unscored(lab, STUDENT, "unreadable", str(error)))
    return grade(lab, STUDENT, files, secrets=[root], deadline=deadline, keeps_templates=False)
