"""A few extreme rows must not set the scale for all the others."""

from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.prepared import plot_prepared, prepared_values
from pipegrade.checks.probing.steps import changes, named


def resists_outliers(answer: Answer, column: str, limit: float = 0.2) -> None:
    """The middle half of the column's training values comes out at least `limit` wide.

    Use it with `on_common_scale`, since a column that isn't scaled is wide too.

    Codes: `crushed`, `columns`.

    Example:
        checks.resists_outliers(scaler, "weight", 0.2)
    """
    values = prepared_values(answer, probes.required_curve(answer, column))
    width = float(values.quantile(0.75) - values.quantile(0.25)) if len(values) else 0.0
    answer.measure(f"middle half of {column}", width, limit, higher_is_better=True)
    if width >= limit:
        return
    raw = probes.split_for(answer).train.rows[column]
    extreme = raw.iloc[(raw - raw.median()).abs().argmax()]
    steps = answer.steps_for(column)
    scaler = steps.last(changes)
    raise answer.failure(
        "crushed",
        f"Outliers crush {column}",
        f"{named(scaler, answer.label)} takes its unit from extreme values such as {extreme:.6g}, "
        f"where the median of {column} is {raw.median():.4g}. The middle half of the rows comes "
        f"out only {width:.2g} wide, and should be at least {limit:g}, or they all look alike.",
        "Take the unit from a statistic that extreme rows can't move, or pull in the tail first.",
        plot_prepared(column, values),
        place=steps.place_of_step(scaler),
    )
