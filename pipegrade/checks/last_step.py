"""Which kind of model a pipeline ends in, told by how its predictions follow rows and labels."""

from typing import Literal

import numpy as np
import pandas as pd

from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.observation import Observation
from pipegrade.checks.probing.steps import named
from pipegrade.checks.probing.tables import distinct_training_rows, real_rows
from pipegrade.runner.work import CodePlace

_ROWS = 402
_LARGEST_K = 50
_AGREEMENT = 0.97
_RIDGE_ROWS = 12


def ends_in_neighbours(answer: Answer, k: int | None = None) -> None:
    """The model's last step lets the nearest training rows vote, and `k` of them if that is given.

    A subclass, a wrapper and a student's own k-NN pass. `k` is tested where the distance is
    Euclidean or Manhattan.

    Codes: `wrong-model`.

    Example:
        checks.ends_in_neighbours(model, k=7)
    """
    # A copy of the last step is fitted on random labels. Either its predictions are those of a vote
    # that we count ourselves, or giving more rows a label never makes that label less likely, which
    # holds for a vote with any distance and any weights.
    rows = _distinct_rows(answer)
    count, random = len(rows) // 2, np.random.RandomState(0)
    classes = np.unique(probes.split_for(answer).train.labels)[[0, -1]]
    order = random.permutation(count)

    def observe(positive: np.ndarray, scored: bool = True) -> Observation:
        return _observe_last_step(answer, rows, classes[positive.astype(int)], scored)

    positive = order < count // 2
    seen = observe(positive, scored=False)
    if seen.predictions is None or seen.features is None:
        return
    predicted = seen.predictions[count:] == classes[-1]
    agreement = _agreement_by_k(seen.features, positive, predicted, "euclidean")
    if k is None and agreement.max() >= _AGREEMENT:
        return
    by_blocks = _agreement_by_k(seen.features, positive, predicted, "cityblock")
    agreement = np.maximum(agreement, by_blocks)
    if agreement.max() >= _AGREEMENT:
        if k is None or k > len(agreement) or agreement[k - 1] >= _AGREEMENT:
            return
        name, place = _last_step(answer)
        raise answer.failure(
            "wrong-model",
            f"{answer.label} doesn't ask {k} neighbours",
            f"{name} lets the {agreement.argmax() + 1} nearest rows vote. Its score can't be "
            "compared with that of a model with another k.",
            f"Set the number of neighbours to {k}.",
            place=place,
        )
    trials = [observe(order < count // 2 + more) for more in (0, 3, 8, 20)]
    if any(trial.predictions is None for trial in trials):
        return
    chances = np.array([_chances(trial, classes[-1]) for trial in trials], float)
    if (np.diff(chances, axis=0) < -1e-9).any() or not np.ptp(chances, axis=1).any():
        raise _another_model(answer, "k-NN", "doesn't let the nearest rows vote")


def ends_in_logistic_regression(answer: Answer) -> None:
    """The model's log-odds are a weighted sum of the columns that its last step receives.

    This is for a target with two classes. Any penalty, solver or class weights pass, and so does a
    model that gives no probabilities to test.

    Codes: `wrong-model`.

    Example:
        checks.ends_in_logistic_regression(model)
    """
    answer.require("model")
    table, output = probes.features(answer)
    scores, output = probes.observe_table(answer)[1].scores, output[table.test]
    if scores is None or not np.isfinite(output).all():
        return
    if scores.min() >= 0 and scores.max() <= 1:
        unsure = (scores > 1e-6) & (scores < 1 - 1e-6)
        log_odds = np.log(scores[unsure] / (1 - scores[unsure]))
        if unsure.any() and _weights(output[unsure], log_odds) is not None:
            return
    how = "doesn't give probabilities from a weighted sum of the columns"
    raise _another_model(answer, "logistic regression", how)


def ends_in_ridge(answer: Answer) -> None:
    """The model's last step is a linear regression with a penalty on its squared weights.

    Any alpha above zero passes. Where the columns are far from scaled, any linear model does.

    Codes: `wrong-model`.

    Example:
        checks.ends_in_ridge(model)
    """
    # A copy of the last step is fitted on so few rows that a penalty shows.
    labels = np.random.RandomState(0).uniform(1, 5, _RIDGE_ROWS)
    seen = _observe_last_step(answer, _distinct_rows(answer), labels, scored=False)
    if seen.predictions is None or seen.features is None:
        return
    predictions = seen.predictions.astype(float)
    weights = _weights(seen.features, predictions)
    if weights is None:
        how = "doesn't predict a weighted sum of the columns"
        raise _another_model(answer, "ridge regression", how)
    if np.median(np.abs(seen.features), axis=0).max() > 10:
        return
    # Ridge stops where the gradient of the squared error is alpha times the weights.
    used = np.abs(weights) > 1e-9
    gradient = (labels - predictions[:_RIDGE_ROWS]) @ seen.features[:_RIDGE_ROWS, used]
    size = np.linalg.norm(gradient)
    if size < 1e-9 or gradient @ weights[used] < 0.99 * size * np.linalg.norm(weights):
        how = "is linear, but has no penalty on its squared weights"
        raise _another_model(answer, "ridge regression", how)


def _chances(seen: Observation, label: object) -> np.ndarray:
    """Return the probabilities of the label, or else whether it is predicted."""
    return np.asarray(seen.predictions == label) if seen.scores is None else seen.scores


def _another_model(answer: Answer, kind: str, how: str) -> Failure:
    name, place = _last_step(answer)
    return answer.failure(
        "wrong-model",
        f"The last step is not {kind}",
        f"{name} {how}. What the preparation does for {kind} can't be learned from another model.",
        f"Make {kind} the last step of the pipeline.",
        place=place,
    )


def _last_step(answer: Answer) -> tuple[str, CodePlace]:
    steps = answer.follow(real_rows(answer.split))
    place = steps.place_of_step(steps.model) if steps.model else CodePlace()
    return named(steps.model, f"The last step of {answer.label}"), place


def _distinct_rows(answer: Answer) -> pd.DataFrame:
    answer.require("model")
    return distinct_training_rows(probes.observe_table(answer)[0], _ROWS)


def _observe_last_step(
    answer: Answer, rows: pd.DataFrame, labels: np.ndarray, scored: bool
) -> Observation:
    """The last step is fitted on as many of the first rows as there are labels."""
    given = pd.Series(labels, name=answer.data.target)
    seen = answer.seen(
        "observe_last_step", len(rows), len(rows), rows=rows, labels=given, scored=scored
    )
    if seen.error:
        return Observation()
    features = probes.features_of(answer, rows) if seen.features is None else seen.features
    if not np.isfinite(features).all():
        return Observation()
    return Observation(features, seen.predictions, seen.scores)


def _agreement_by_k(
    table: np.ndarray,
    positive: np.ndarray,
    predicted: np.ndarray,
    distance: Literal["euclidean", "cityblock"],
) -> np.ndarray:
    """For k = 1, 2, ..., the share of the predictions that a plain or a weighted vote gives."""
    from scipy.spatial.distance import cdist

    voters, asked = np.split(table, [len(positive)])
    distances = cdist(asked, voters, distance)
    nearest = np.argsort(distances, axis=1)[:, :_LARGEST_K]
    signs = np.where(positive, 1, -1)[nearest]
    shares = []
    for votes in (signs, signs / (np.take_along_axis(distances, nearest, 1) + 1e-12)):
        shares.append(((votes.cumsum(axis=1) > 0) == predicted[:, None]).mean(axis=0))
    return np.max(shares, axis=0)


def _weights(table: np.ndarray, values: np.ndarray) -> np.ndarray | None:
    """The weights that turn the columns into `values`, beside an intercept, if any do."""
    units = np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1)
    scaled, centred = (table - table.mean(axis=0)) / units, values - values.mean()
    weights = np.linalg.lstsq(scaled, centred, rcond=None)[0]
    is_linear = np.abs(scaled @ weights - centred).max() <= 1e-3 * centred.std() + 1e-9
    return weights / units if is_linear else None
