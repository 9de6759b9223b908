"""Applying a scikit-learn scorer to predictions that a student's model has made elsewhere."""

import functools
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.checks.probing.rows import Data

Scorer = str | Callable[..., float]
METHODS = ("predict", "predict_proba", "decision_function")
_SHORT_NAMES = {
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "auc": "roc_auc",
}
_TITLES = {
    "neg_root_mean_squared_error": "RMSE",
    "neg_mean_squared_error": "MSE",
    "neg_mean_absolute_error": "MAE",
    "roc_auc": "ROC AUC",
    "roc_auc_ovr": "ROC AUC",
    "r2": "R²",
    "f1": "F1",
}
_WITH_POSITIVE_CLASS = (
    "f1",
    "precision",
    "recall",
    "jaccard",
    "average_precision",
    "neg_brier_score",
)
_WITHOUT_LIMIT = ("mutual_info_score", "positive_likelihood_ratio")
_MOST_CLASSES = 100
_MULTICLASS_AUC = ("roc_auc_ovr", "roc_auc_ovo", "roc_auc_ovr_weighted", "roc_auc_ovo_weighted")


@dataclass(frozen=True, eq=False)
class Predictions:
    outputs: dict[str, np.ndarray]
    """What each of `METHODS` returned, as far as the model has it and the metric needs it."""
    classes: np.ndarray
    """The class of each column of probabilities."""
    again: np.ndarray | None = None
    """What the model predicted once its last step was fitted on other labels, if it was asked."""


@dataclass(frozen=True)
class Metric:
    """Scores follow scikit-learn's convention: higher is better, so an error is negative."""

    name: str
    scorer: Any
    is_named: bool = True

    @property
    def title(self) -> str:
        plain = self.name.removeprefix("neg_").replace("_", " ")
        return _TITLES.get(self.name, plain.replace("f1", "F1").replace("roc auc", "ROC AUC"))

    @property
    def sign(self) -> int:
        """It is -1 for an error, which people report as a positive number."""
        return getattr(self.scorer, "_sign", 1)

    @property
    def best(self) -> float:
        """No score can be higher."""
        if self.sign < 0:
            return 0.0
        has_limit = self.is_named and self.name not in _WITHOUT_LIMIT
        return 1.0 if has_limit else np.inf

    @property
    def methods(self) -> list[str]:
        """Probabilities can cost as much as the predictions, so they are fetched only if needed."""
        needed = getattr(self.scorer, "_response_method", METHODS)
        return ["predict"] if needed == "predict" else list(METHODS)

    def score(self, rows: pd.DataFrame, labels: np.ndarray, predictions: Predictions) -> float:
        """Return NaN for predictions of another kind than the labels."""
        try:
            return self.apply(rows, labels, predictions)
        except (AttributeError, IndexError, TypeError, ValueError):
            return np.nan

    def apply(self, rows: pd.DataFrame, labels: np.ndarray, predictions: Predictions) -> float:
        labels = pd.Series(labels).infer_objects().to_numpy()
        outputs, classes = dict(predictions.outputs), predictions.classes
        if self.methods != ["predict"] and len(outputs) == 1 and len(classes) <= _MOST_CLASSES:
            outputs["predict_proba"] = (outputs["predict"][:, None] == classes).astype(float)
        # F1 and its like take the label 1 for the positive class. Without a 1, we take the last.
        needs_positive = self.is_named and self.name in _WITH_POSITIVE_CLASS
        if needs_positive and len(classes) == 2 and 1 not in classes.tolist():
            labels, outputs["predict"] = labels == classes[1], outputs["predict"] == classes[1]
            classes = np.array([False, True])
        with warnings.catch_warnings(action="ignore"):
            return float(self.scorer(_recorded_model(outputs, classes), rows, labels))


class _Accuracy(Metric):
    """Whole numbers are compared here, so that the judge of most labs needn't load scikit-learn."""

    @property
    def methods(self) -> list[str]:
        return ["predict"]

    def apply(self, rows: pd.DataFrame, labels: np.ndarray, predictions: Predictions) -> float:
        predicted = predictions.outputs["predict"]
        are_whole_numbers = labels.dtype.kind == predicted.dtype.kind == "i"
        if are_whole_numbers and len(labels) == len(predicted) > 0:
            return float(np.mean(labels == predicted))
        return _from_scikit_learn(self.name).apply(rows, labels, predictions)


@functools.lru_cache(maxsize=16)
def metrics_for(scorer: Scorer, data: Data) -> list[Metric]:
    """Return the metric, followed by other readings of its name where that is ambiguous.

    Raises ValueError if even perfect predictions of the target can't be scored.
    """
    table = data.table.dropna(subset=[data.target])
    labels = table[data.target].to_numpy()
    classes = np.unique(labels)
    if isinstance(scorer, str):
        is_ambiguous = _named(scorer).name == "roc_auc" and len(classes) > 2
        metrics = [_named(name) for name in (_MULTICLASS_AUC if is_ambiguous else [scorer])]
    elif next(iter(inspect.signature(scorer).parameters)) == "y_true":
        raise ValueError("Give a metric's name, or wrap its function in make_scorer.")
    else:
        name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "score")
        metrics = [Metric(name.removesuffix("_score"), scorer, is_named=False)]
    try:
        metrics[0].apply(table[data.features], labels, Predictions({"predict": labels}, classes))
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(
            f"The metric {metrics[0].name} doesn't suit {data.target}. For a quantity, give a "
            f"metric such as 'r2' or 'rmse'. scikit-learn says: {error}"
        ) from None
    return metrics


def _named(given: str) -> Metric:
    if given == "accuracy":
        return _Accuracy(given, scorer=None)
    return _from_scikit_learn(given)


@functools.cache
def _from_scikit_learn(given: str) -> Metric:
    # Imported here, so that a lab without scores doesn't make the judge load scikit-learn.
    from sklearn.metrics import get_scorer, get_scorer_names

    known, name = get_scorer_names(), given.lower()
    for candidate in (_SHORT_NAMES.get(name, name), f"neg_{name}"):
        if candidate in known:
            return Metric(candidate, get_scorer(candidate))
    close = ", ".join(get_close_matches(name, [*known, *_SHORT_NAMES], cutoff=0.3))
    raise ValueError(f"scikit-learn has no scorer named {given!r}. Similar names: {close}.")


def _recorded_model(outputs: dict[str, np.ndarray], classes: np.ndarray) -> Any:
    """Return an estimator that answers with these outputs, whichever rows it is given."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    def method(name: str) -> Callable[..., np.ndarray]:
        def replay(self: Any, rows: Any) -> np.ndarray:
            return outputs[name]

        replay.__name__ = name  # A scorer tells the methods apart by their names.
        return replay

    kind = ClassifierMixin if len(outputs) > 1 else RegressorMixin
    members = {name: method(name) for name in outputs} | {"classes_": classes}
    return type("RecordedModel", (kind, BaseEstimator), members)()
