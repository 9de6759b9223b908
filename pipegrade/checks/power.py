"""A power that is learned follows the rows; one that is typed in fits a single table."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from pipegrade.checks import probes
from pipegrade.checks.answer import Answer
from pipegrade.checks.columns import uses_every_column


def learns_its_power(answer: Answer, column: str, limit: float) -> None:
    """Fitted again on a column of another shape, it brings the absolute skewness under `limit`."""
    width, train = probes.features(answer)[1].shape[1], probes.split_for(answer).train
    uses_every_column(answer, [column])
    if (curve := probes.curve(answer, column)) is None:
        return
    ranks = np.random.RandomState(0).permutation(len(train.rows)) + 0.5
    bell = np.array([NormalDist().inv_cdf(rank / len(ranks)) for rank in ranks])
    # One needs a square root and the other a logarithm, so no fixed power straightens both.
    for values in ((7 + 1.8 * bell) ** 2, np.exp(3.5 + 0.7 * bell)):
        rows = train.rows.assign(**{column: values})
        seen = answer.observe(rows, fit=(rows, train.labels))
        if seen.error:
            raise answer.crashed(seen.error, f"when we fitted it again on other values of {column}")
        if seen.features is None or seen.features.shape[1] != width:
            continue  # its columns follow the data, so we can't tell which one this became
        shaped = seen.features[:, curve.output]
        skew = float(pd.Series(shaped).skew())
        answer.measure(f"skewness of another {column}", abs(skew), limit, higher_is_better=False)
        if not abs(skew) < limit:
            raise answer.failure(
                "fixed-power",
                f"{answer.label} doesn't learn the shape of {column}",
                f"We fitted it again on values of {column} with skewness "
                f"{pd.Series(values).skew():.2f}, and they came out with {skew:.2f}; that should "
                f"lie between −{limit:g} and {limit:g}. A power that suits one table bends the "
                "next too much or too little.",
                "Let a step choose the power in `fit`, and don't type one in.",
                probes.histogram(f"The other {column}, as it came out", shaped),
            )
