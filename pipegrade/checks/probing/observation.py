"""What an answer made of some rows, read from a worker's reply, which isn't trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipegrade.runner.replies import CodeError, bad_reply


@dataclass(frozen=True, eq=False)
class Observation:
    """What an answer made of some rows."""

    features: np.ndarray | None = None
    """A transformer's output, or the input of a model's last step, where that can be seen."""
    predictions: np.ndarray | None = None
    scores: np.ndarray | None = None
    """The probability of the last class, or the decision function."""
    error: CodeError | None = None
    text: str | None = None
    """The first value that isn't a number."""
    changes_input: bool = False
    """The answer has changed the very table that it was given, if that was watched."""
    sums: np.ndarray | None = None
    """For an output that was too wide to send, how many columns each feature is the sum of."""


def read_observation(reply: Any, length: int | None, votes: int) -> Observation:
    """The reply must have `length` rows, if that is given, and `votes` predictions."""
    try:
        seen = _read(reply, votes)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise bad_reply("it is not one result for each row") from None
    if seen.features is not None and length not in (None, len(seen.features)):
        raise bad_reply(f"{length} rows went in and {len(seen.features)} came out")
    return seen


def _read(reply: Any, votes: int) -> Observation:
    """Raises an ordinary error for a reply of any other shape."""
    features = reply.get("features")
    if features is not None:
        _require(features.ndim == 2 and features.dtype == float)
    error = text = predictions = scores = None
    if "error" in reply:
        error = CodeError.model_validate(reply["error"])
    if "text" in reply:
        text = str(reply["text"])[:80]
    if votes and not error:
        predictions, scores = reply["predictions"], reply.get("scores")
        _require(predictions.shape == (votes,))
        _require(all(map(np.isscalar, predictions.tolist())))
    if scores is not None:
        _require(scores.shape == (votes,) and scores.dtype == float)
    sums = reply.get("sums")
    if sums is not None:
        _require(sums.shape == features.shape[1:] and sums.dtype == float)
        _require(np.isfinite(sums).all())
    changes_input = reply.get("changes_input") is True
    return Observation(features, predictions, scores, error, text, changes_input, sums)


def _require(is_as_expected: bool) -> None:
    if not is_as_expected:
        raise ValueError
