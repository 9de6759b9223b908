"""From a student's files to a result, in the environment that the notebook was written in."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from pipegrade.errors import MachineError
from pipegrade.intake.handed_in import read_submission
from pipegrade.judge.best import best_attempt
from pipegrade.judge.evidence import choose
from pipegrade.judge.stock_otter import seeds_once
from pipegrade.lab import Lab
from pipegrade.results import Graded, Result
from pipegrade.runner import template
from pipegrade.runner.environments.cache import interpreter
from pipegrade.runner.environments.catalog import Environment
from pipegrade.runner.settings import RunSettings
from pipegrade.submission import Unreadable


def grade(
    lab: Lab,
    student: str,
    files: dict[str, bytes],
    *,
    secrets: Sequence[Path] = (),
    confine: bool = True,
    deadline: float | None = None,
    keeps_templates: bool = True,
) -> Graded:
    """Never raises: an unreadable file and a fault of ours are statuses, without a score.

    All runs end by `deadline`, a value of `time.monotonic()`. Without `keeps_templates`, only one
    environment is in memory at a time, which suits a small machine that grades one submission.
    """

    def grade_in(environment: Environment) -> Graded:
        python = interpreter(environment)
        if not keeps_templates:
            template.close_others(python)
        template.current(python)
        # Imported only now, while the template does its own imports.
        from pipegrade.judge.attempt import grade_once

        hidden = [*secrets, *filter(None, [lab.origin])]
        settings = RunSettings(lab.config.limits, lab.config.seed, list(lab.files), hidden, confine)
        settings.python, settings.deadline = python, deadline
        settings.seeds_once = seeds_once(lab)
        blank = Result.unscored(lab, student, "graded")
        blank.environment = environment.name
        return grade_once(lab, submission, settings, blank)

    try:
        submission = read_submission(files, lab)
        return best_attempt(submission, choose(lab.config, submission), grade_in)
    except Unreadable as refusal:
        return Graded(Result.unscored(lab, student, "unreadable", str(refusal)))
    except MachineError as error:
        return Graded(Result.unscored(lab, student, "grader-error", str(error)))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = (
            f"The grader failed, which is not the student's fault: {type(error).__name__}: {error} "
            f"({Path(place.filename).name}, line {place.lineno}). Grade again, or mark by hand."
        )
        return Graded(Result.unscored(lab, student, "grader-error", reason))
