"""Remembering what scikit-learn finds out about a class, which it would look up again in each call.

On a lab's small tables, these look-ups are a fifth of a fit. The answers stay the same.
"""

import functools
import sys
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

_EXAMPLES = {type(example): example for example in (np.empty(0), pd.DataFrame(), pd.Series())}


def cache_lookups() -> None:
    _cache_parameter_names()
    _cache_table_protocols()


def _cache_parameter_names() -> None:
    """`clone` and `get_params` read the signature of `__init__`."""
    look_up = BaseEstimator._get_param_names.__func__

    @functools.cache
    def names_for(cls: type, constructor: Any) -> tuple[str, ...]:
        return tuple(look_up(cls))

    def parameter_names(cls: Any) -> list[str]:
        return list(names_for(cls, cls.__init__))

    BaseEstimator._get_param_names = classmethod(parameter_names)


def _cache_table_protocols() -> None:
    """Newer releases ask narwhals, for every table, which of many protocols it follows."""
    module: Any = sys.modules.get("narwhals._utils")
    look_up = getattr(module, "_hasattr_static", None)
    if look_up is None:
        return

    @functools.cache
    def class_has(cls: type, name: str) -> bool:
        return look_up(_EXAMPLES[cls], name)

    def has_attribute(value: Any, name: str) -> bool:
        cls: Any = type(value)
        return class_has(cls, name) if cls in _EXAMPLES else look_up(value, name)

    module._hasattr_static = has_attribute
