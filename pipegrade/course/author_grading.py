"""Grading an author's own notebooks, exactly as students' work will be graded."""

import dataclasses
import os
from collections.abc import Callable, Iterable

from pipegrade.batch.jobs import Order
from pipegrade.batch.pool import Pool, grade_on
from pipegrade.errors import UserError
from pipegrade.judge.evidence import FORCE_VARIABLE
from pipegrade.lab import Lab
from pipegrade.results import Graded


def environment_names(lab: Lab) -> list[str]:
    """Return the environments in which this lab's submissions may be graded, the main one first."""
    course = lab.config.pipegrade
    forced = course.environment or os.environ.get(FORCE_VARIABLE)
    return [forced] if forced else course.environment_names


def in_environment(lab: Lab, name: str | None = None) -> Lab:
    """Without this, an answer that loses points would get a second try in another environment."""
    config = lab.config.only_in(name or environment_names(lab)[0])
    # An author must see what each test catches, also in a lab that is pass or fail.
    config = config.with_settings({"score_threshold": None, "points_possible": None})
    return dataclasses.replace(lab, config=config)


def unavailable(environment: str) -> UserError:
    return UserError(
        f"The environment {environment} can't be built. Connect to the network, or choose another "
        "with --environment."
    )


def grade_notebooks(
    pool: Pool,
    notebooks: Iterable[tuple[Lab, bytes]],
    advance: Callable[[int], None] = lambda count: None,
) -> list[Graded]:
    """Return the results in the order of the notebooks."""
    orders = (
        Order(lab, str(number), {f"{lab.name}.ipynb": notebook})
        for number, (lab, notebook) in enumerate(notebooks)
    )
    results = []
    for graded in grade_on(pool, orders):
        results.append(graded)
        advance(1)
    return sorted(results, key=lambda graded: int(graded.result.student))
