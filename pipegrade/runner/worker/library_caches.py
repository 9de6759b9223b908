"""Remembering what the libraries would look up again in each call, or in each worker.

On a lab's small tables, these look-ups are a fifth of a fit. The answers stay the same.
"""

import functools
import importlib.metadata
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

_TABLE_CLASSES = (np.ndarray, pd.DataFrame, pd.Series)


def cache_lookups() -> None:
    _cache_parameter_names()
    _cache_by_class("narwhals.stable.v2.dependencies", "is_into_dataframe", _is_table_class)
    _cache_by_class("narwhals.stable.v2.dependencies", "is_into_series", _is_table_class)
    _cache_by_class("sklearn.utils._tags", "_find_tags_provider", _is_scikit_learn_class)
    # A handout's first cell prints versions, each of which is parsed from a long file.
    importlib.metadata.version = functools.cache(importlib.metadata.version)


def _cache_parameter_names() -> None:
    """`clone` and `get_params` read the signature of `__init__`."""
    look_up = BaseEstimator._get_param_names.__func__

    @functools.cache
    def names_for(cls: type, constructor: Any) -> tuple[str, ...]:
        return tuple(look_up(cls))

    def parameter_names(cls: Any) -> list[str]:
        return list(names_for(cls, cls.__init__))

    BaseEstimator._get_param_names = classmethod(parameter_names)


def _cache_by_class(module_name: str, name: str, is_known: Callable[[type], bool]) -> None:
    """Have a function answer once for each known class, if this release has the function."""
    module = sys.modules.get(module_name)
    look_up = getattr(module, name, None)
    if look_up is None:
        return
    answers: dict[type, Any] = {}

    @functools.wraps(look_up)
    def look_up_once(value: Any, *arguments: Any, **options: Any) -> Any:
        cls = type(value)
        if cls in answers:
            return answers[cls]
        answer = look_up(value, *arguments, **options)
        if is_known(cls):
            answers[cls] = answer
        return answer

    setattr(module, name, look_up_once)


def _is_table_class(cls: type) -> bool:
    return cls in _TABLE_CLASSES


def _is_scikit_learn_class(cls: type) -> bool:
    return cls.__module__.startswith("sklearn.")
