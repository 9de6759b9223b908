"""What each family of models needs from its preprocessing, and what it doesn't."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from pipegrade.checks import levels
from pipegrade.checks.columns import uses_every_column
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.steps import changes, named
from pipegrade.checks.probing.tables import with_gap
from pipegrade.checks.robustness import no_nan, survives_unseen_category
from pipegrade.checks.scale import on_common_scale

Family = Literal["distance", "linear", "tree"]
_MODELS = {
    "distance": "a model that measures distances",
    "linear": "a linear or neural model",
    "tree": "a tree",
}


def suits_family(
    answer: Answer, family: Family, *, numbers: Sequence[str] = (), categories: Sequence[str] = ()
) -> None:
    """These columns are prepared as a family of models needs them.

    `"linear"`, which also serves for neural models, needs gaps filled, `numbers` scaled and
    `categories` without an order. `"distance"` also needs a column for every level. `"tree"` needs
    numbers unchanged, with their gaps, and one column for each category. A scaler does a tree no
    harm, so use that only where the notebook asks for no more than a tree needs. For every family,
    each column must be used and an unseen level must not crash.

    Codes: `model-family`, `columns`, `unseen-category`.

    Example:
        checks.suits_family(recipe, "linear", numbers=["weight"], categories=["depot"])
    """
    if family not in _MODELS:
        raise ValueError(f"The family is {family!r}, and must be one of {list(_MODELS)}.")
    uses_every_column(answer, [*numbers, *categories])
    try:
        if family == "tree":
            _require_untouched(answer, numbers)
            _require_one_code(answer, categories)
            return
        no_nan(answer)
        on_common_scale(answer, numbers)
        survives_unseen_category(answer, categories)
        for column in categories:
            levels.require_no_order(answer, column)
        if family == "distance":
            levels.keeps_every_level(answer, categories)
    except Failure as failure:
        found = failure.finding
        if found.code not in ("nan", "unscaled", "false-order", "dropped-level", "model-family"):
            raise
        need = f"{answer.label} is meant for {_MODELS[family]}."
        reworded = {"code": "model-family", "message": f"{found.message} {need}"}
        raise Failure(found.model_copy(update=reworded)) from None


def _require_untouched(answer: Answer, numbers: Sequence[str]) -> None:
    split = probes.split_for(answer)
    for column in numbers:
        if (curve := probes.curve(answer, column)) is None:
            continue
        if (changed := probes.differs(curve.inputs, curve.outputs)).any():
            steps = answer.steps_for(column)
            step = steps.first(changes)
            raise answer.failure(
                "model-family",
                f"{column} is changed for nothing",
                f"{named(step, answer.label)} turns {curve.inputs[changed][0]:.4g} into "
                f"{curve.outputs[changed][0]:.4g}. A tree only asks which values are larger, so it "
                "gains nothing, and its splits can no longer be read in real units.",
                "Pass the numbers through as they are.",
                place=steps.place_of_choice(step),
            )
        seen = answer.observe(with_gap(split, column))
        if seen.error:
            raise answer.crashed(seen.error, f"on a row with no {column}", with_gap(split, column))
        filled = np.array([]) if seen.features is None else seen.features[:, curve.output]
        if len(filled := filled[~np.isnan(filled)]):
            steps, step = probes.filler_of(answer, column)
            raise answer.failure(
                "model-family",
                f"Gaps in {column} are filled for nothing",
                f"{named(step, answer.label)} fills a gap in {column} with {filled[0]:.4g}. A "
                "tree can learn where a gap belongs, but not once the gap is hidden.",
                "Pass the numbers through as they are, with their NaN.",
                place=steps.place_of_choice(step),
            )


def _require_one_code(answer: Answer, categories: Sequence[str]) -> None:
    for column in categories:
        levels.level_codes(answer, column)
        if (width := len(probes.moved_by(answer, column))) > 1:
            encoder, place = probes.encoder_of(answer, column)
            raise answer.failure(
                "model-family",
                f"{column} is spread over {width} columns",
                f"{encoder} gives each level a column. A tree can pick any level out of one "
                "column of codes, so more columns only make the table wider.",
                "Give each level a number, in one column.",
                place=place,
            )
        levels.unseen_code(answer, column)
