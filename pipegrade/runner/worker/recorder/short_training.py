"""An audit that runs late gives models fewer trees and fewer iterations."""

from typing import Any

from sklearn.base import BaseEstimator

from pipegrade.runner.worker.recorder import hurrying
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.operation import Operation

_MOST_WHEN_LATE = {"n_estimators": 10, "max_iter": 50}
_UNLIMITED, _MOST_ITERATIONS = -1, 100_000
"""Without a limit, one support vector machine on unscaled columns may take all the time."""


class ShortTraining:
    """scikit-learn checks a model's settings as each fit begins, also in a pipeline or a search."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._is_late = False
        check_settings = BaseEstimator._validate_params

        def check_and_limit(model: Any) -> None:
            check_settings(model)
            if hasattr(type(model), "predict"):
                self._limit(model)

        if context.orders.hurries:
            BaseEstimator._validate_params = check_and_limit

    def before(self, operation: Operation) -> None:
        """The operation may train models."""
        hurrying.note_if_late(operation, self._context)
        self._is_late = "late" in operation.facts

    def _limit(self, model: Any) -> None:
        settings = vars(model)
        if settings.get("max_iter") == _UNLIMITED:
            settings["max_iter"] = _MOST_ITERATIONS
            self._context.notes.latest("limited", "iterations")
        for name, most in _MOST_WHEN_LATE.items():
            if self._is_late and (settings.get(name) or 0) > most:
                settings[name] = most
                self._context.notes.latest("hurry", name)
