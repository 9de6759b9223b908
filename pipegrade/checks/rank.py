"""A linear model without a penalty needs columns that don't repeat each other."""

import numpy as np

from pipegrade.checks import robustness
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.tables import real_rows

_TOLERANCE = 1e-6  # a table may have been stored in single precision


def full_rank(answer: Answer) -> None:
    """Beside an intercept, no column of the prepared training rows follows from the others.

    Codes: `rank`, `nan`.

    Example:
        checks.full_rank(encoder)
    """
    table, output = probes.features(answer)
    design = output[table.train]
    if not np.isfinite(design).all():
        robustness.no_nan(answer)
    # Centring takes the intercept out, and equal lengths keep a column's unit from mattering.
    largest = np.abs(design).max(axis=0)
    varying = np.ptp(design, axis=0) > 1e-12 * largest
    design = design / np.where(varying, largest, np.inf)
    design -= design.mean(axis=0)
    design /= np.where(varying, np.linalg.norm(design, axis=0), 1)
    _, sizes, directions = np.linalg.svd(design, full_matrices=False)
    rank, width = int((sizes > _TOLERANCE).sum()), design.shape[1]
    if rank == width:
        probes.doubt_sums(answer)
        return
    repeated = np.flatnonzero((directions[:rank] ** 2).sum(axis=0) < 1 - _TOLERANCE)
    sources = [probes.source_of(answer, int(at)) for at in repeated]
    raise _repeated_columns(answer, list(dict.fromkeys(filter(None, sources))))


def _repeated_columns(answer: Answer, sources: list[str]) -> Failure:
    """`sources` are the inputs from which the columns that repeat each other are made."""
    title = "A column follows from the others"
    harm = "Without a penalty, many sets of weights then fit equally well, and none can be read."
    rows = probes.split_for(answer).train.rows
    for name in sources:
        if len(probes.moved_by(answer, name)) >= rows[name].nunique() > 1:
            encoder, place = probes.encoder_of(answer, name)
            what = (
                f"{encoder} gives every level of {name} a 0/1 column. They always add up to 1, "
                "which the model's intercept is already."
            )
            hint = "Leave out one level of each category, which becomes the reference."
            return answer.failure("rank", title, f"{what} {harm}", hint, place=place)
    what, hint = "One column never changes.", "Leave it out: the model adds an intercept itself."
    if sources:
        what = f"One of the columns made from {', '.join(sources)} follows from the others."
        hint = "Use each piece of information once."
    place = answer.follow(real_rows(answer.split)).place_of_whole()
    return answer.failure("rank", title, f"{what} {harm}", hint, place=place)
