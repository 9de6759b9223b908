"""Which kind of model a pipeline ends in, told by how its predictions follow rows and labels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.observation import Observation
from pipegrade.checks.probing.steps import named
from pipegrade.checks.probing.tables import distinct_training_rows, real_rows
from pipegrade.checks.undecided import cannot_tell
from pipegrade.runner.work import CodePlace

_ROWS = 402
_LARGEST_K = 50
_AGREEMENT = 0.97
_RIDGE_ROWS = 12
_WIDE = 10
"""On columns with larger values than this, a penalty is lost in rounding."""
_KIND = "its kind of model"
_SURE = 1e-6
"""A probability this near to 0 or 1 no longer shows its log-odds."""


def ends_in_neighbours(answer: Answer, k: int | None = None) -> None:
    """The model's last step lets the nearest training rows vote, and `k` of them if that is given.

    A subclass, a wrapper and a student's own k-NN pass, with any distance and any weights.

    Codes: `wrong-model`.

    Example:
        checks.ends_in_neighbours(model, k=7)
    """
    # A copy of the last step is fitted on random labels. Either its predictions are those of a vote
    # that we count ourselves, or giving more rows a label never makes that label less likely, which
    # holds for a vote with any distance and any weights.
    trial = _first_vote(answer)
    if trial is None:
        cannot_tell(answer, _KIND)
        return
    agreement = trial.agreement_by_k("euclidean", k)
    if k is None and agreement.max() >= _AGREEMENT:
        return
    agreement = np.maximum(agreement, trial.agreement_by_k("cityblock", k))
    if agreement.max() >= _AGREEMENT:
        if k is None:
            return
        if k > len(agreement):
            _require_steps_of(k, answer, trial)
        elif agreement[k - 1] < _AGREEMENT:
            raise _another_k(answer, k, int(agreement.argmax()) + 1)
        return
    more_votes = [trial.chances(answer, more) for more in (0, 3, 8, 20)]
    if any(chances is None for chances in more_votes):
        cannot_tell(answer, _KIND)
        return
    chances = np.array(more_votes, float)
    ever_falls = (np.diff(chances, axis=0) < -1e-9).any()
    tells_rows_apart = np.ptp(chances, axis=1).any()
    if ever_falls or not tells_rows_apart:
        raise _another_model(answer, "k-NN", "doesn't let the nearest rows vote")
    if k is not None:
        _require_steps_of(k, answer, trial)


@dataclass(frozen=True)
class _Vote:
    """A copy of the last step that is fitted on the first of some rows, with random labels."""

    rows: pd.DataFrame
    ranks: np.ndarray
    """A random rank for each row that votes. The lower half has the positive class."""
    classes: np.ndarray
    """The negative and the positive class."""
    features: np.ndarray
    says_positive: np.ndarray
    """Its prediction for each of the other rows."""

    def chances(self, answer: Answer, more: int) -> np.ndarray | None:
        """Give `more` further rows the positive class, and return how likely that then is."""
        labels = _labels(self.classes, self.ranks, more)
        seen = _observe_last_step(answer, self.rows, labels, scored=True)
        if seen.scores is not None or seen.predictions is None:
            return seen.scores
        return np.asarray(seen.predictions == self.classes[-1])

    def agreement_by_k(
        self, distance: Literal["euclidean", "cityblock"], asked_k: int | None
    ) -> np.ndarray:
        """For k = 1, 2, ..., the share of the predictions that a plain or a weighted vote gives."""
        from scipy.spatial.distance import cdist

        voters, asked = np.split(self.features, [len(self.ranks)])
        distances = cdist(asked, voters, distance)
        nearest = np.argsort(distances, axis=1)[:, : max(_LARGEST_K, asked_k or 0)]
        signs = _labels(np.array([-1, 1]), self.ranks)[nearest]
        weighted = signs / (np.take_along_axis(distances, nearest, 1) + 1e-12)
        shares = []
        for votes in (signs, weighted):
            says_positive = votes.cumsum(axis=1) > 0
            shares.append((says_positive == self.says_positive[:, None]).mean(axis=0))
        return np.max(shares, axis=0)


def _first_vote(answer: Answer) -> _Vote | None:
    """A few hundred rows vote, or all training rows for a k that is larger than that."""
    distinct, train = _distinct_rows(answer), probes.split_for(answer).train
    classes = np.unique(train.labels)[[0, -1]]
    all_rows = pd.concat([train.rows, distinct], ignore_index=True)
    for rows, count in ((distinct, len(distinct) // 2), (all_rows, len(train.rows))):
        ranks = np.random.RandomState(0).permutation(count)
        seen = _observe_last_step(answer, rows, _labels(classes, ranks), scored=False)
        if seen.predictions is not None and seen.features is not None:
            says_positive = seen.predictions[count:] == classes[-1]
            return _Vote(rows, ranks, classes, seen.features, says_positive)
    return None


def _labels(classes: np.ndarray, ranks: np.ndarray, more: int = 0) -> np.ndarray:
    is_positive = ranks < len(ranks) // 2 + more
    return classes[is_positive.astype(int)]


def _require_steps_of(k: int, answer: Answer, trial: _Vote) -> None:
    """Whatever the distance, an equal vote of k rows gives probabilities in steps of 1/k."""
    chances = trial.chances(answer, more=0)
    if chances is not None and chances.dtype == float:
        for count in range(1, len(trial.ranks) + 1):
            votes = chances * count
            if np.abs(votes - votes.round()).max() > 1e-6:
                continue
            if count != k:
                raise _another_k(answer, k, count)
            return
    why = "Its probabilities aren't those of an equal vote, and its distance is not a usual one."
    cannot_tell(answer, "its number of neighbours", why)


def _another_k(answer: Answer, wanted: int, found: int) -> Failure:
    name, place = _last_step(answer)
    return answer.failure(
        "wrong-model",
        f"{answer.label} doesn't ask {wanted} neighbours",
        f"{name} lets the {found} nearest rows vote. Its score can't be compared with that of a "
        "model with another k.",
        f"Set the number of neighbours to {wanted}.",
        place=place,
    )


def ends_in_logistic_regression(answer: Answer) -> None:
    """The model's log-odds are a weighted sum of the columns that its last step receives.

    This is for a target with two classes. Any penalty, solver or class weights pass.

    Codes: `wrong-model`.

    Example:
        checks.ends_in_logistic_regression(model)
    """
    answer.require("model")
    table, output = probes.features(answer)
    seen = probes.observe_table(answer)[1]
    is_logistic = None
    # With as many columns as rows, any probabilities fit a weighted sum.
    is_narrow = 2 * probes.width_of(answer) < len(output[table.test])
    if is_narrow and seen.sums is None:
        is_logistic = _has_linear_log_odds(Observation(output[table.test], scores=seen.scores))
    if is_logistic is None:
        # A wrapper may hide the probabilities, and easy labels may leave too few rows in doubt.
        rows = _distinct_rows(answer)
        classes = np.unique(probes.split_for(answer).train.labels)[[0, -1]]
        labels = _labels(classes, np.random.RandomState(0).permutation(len(rows)))
        refitted = _observe_last_step(answer, rows, labels, scored=True, narrow=True)
        if refitted.scores is None:
            cannot_tell(answer, _KIND, "It gives no probabilities.")
            return
        is_logistic = _has_linear_log_odds(refitted)
    if not is_logistic:
        how = "doesn't give probabilities from a weighted sum of the columns"
        raise _another_model(answer, "logistic regression", how)


def _has_linear_log_odds(seen: Observation) -> bool | None:
    """None where there are no probabilities, or so few in doubt that any would fit a sum."""
    if seen.scores is None or seen.features is None:
        return None
    if seen.scores.min() < 0 or seen.scores.max() > 1:
        return False
    in_doubt = (seen.scores > _SURE) & (seen.scores < 1 - _SURE)
    usable = in_doubt & np.isfinite(seen.features).all(axis=1)
    if usable.mean() < 0.5:
        return None
    chances = seen.scores[usable]
    return _weights(seen.features[usable], np.log(chances / (1 - chances))) is not None


def ends_in_ridge(answer: Answer) -> None:
    """The model's last step is a linear regression with a penalty on its squared weights.

    Any alpha above zero passes.

    Codes: `wrong-model`.

    Example:
        checks.ends_in_ridge(model)
    """
    # A copy of the last step is fitted on so few rows that a penalty shows.
    labels = np.random.RandomState(0).uniform(1, 5, _RIDGE_ROWS)
    rows = _distinct_rows(answer)
    seen = _observe_last_step(answer, rows, labels, scored=False, narrow=True)
    if seen.features is not None and np.median(np.abs(seen.features), axis=0).max() > _WIDE:
        seen = _observe_last_step(answer, rows, labels, scored=False, scaled=True, narrow=True)
    if seen.predictions is None or seen.features is None:
        cannot_tell(answer, _KIND)
        return
    predictions = seen.predictions.astype(float)
    weights = _weights(seen.features, predictions)
    if weights is None:
        how = "doesn't predict a weighted sum of the columns"
        raise _another_model(answer, "ridge regression", how)
    # Ridge stops where the gradient of the squared error is alpha times the weights.
    used = np.abs(weights) > 1e-9
    gradient = (labels - predictions[:_RIDGE_ROWS]) @ seen.features[:_RIDGE_ROWS, used]
    size = np.linalg.norm(gradient)
    if size < 1e-9 or gradient @ weights[used] < 0.99 * size * np.linalg.norm(weights):
        how = "is linear, but has no penalty on its squared weights"
        raise _another_model(answer, "ridge regression", how)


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
    answer: Answer, rows: pd.DataFrame, labels: np.ndarray, scored: bool, **options: bool
) -> Observation:
    """The last step is fitted on as many of the first rows as there are labels."""
    given = pd.Series(labels, name=answer.data.target)
    seen = answer.seen(
        "observe_last_step", len(rows), len(rows), rows=rows, labels=given, scored=scored, **options
    )
    if seen.error:
        return Observation()
    features = probes.features_of(answer, rows) if seen.features is None else seen.features
    if not np.isfinite(features).all():
        return Observation()
    return Observation(features, seen.predictions, seen.scores)


def _weights(table: np.ndarray, values: np.ndarray) -> np.ndarray | None:
    """The weights that turn the columns into `values`, beside an intercept, if any do."""
    units = np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1)
    scaled, centred = (table - table.mean(axis=0)) / units, values - values.mean()
    weights = np.linalg.lstsq(scaled, centred, rcond=None)[0]
    is_linear = np.abs(scaled @ weights - centred).max() <= 1e-3 * centred.std() + 1e-9
    return weights / units if is_linear else None
