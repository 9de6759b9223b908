"""The worker's end of the stand-ins that ordinary otter tests get in place of objects."""

import builtins
import operator
import types
from collections.abc import Callable
from typing import Any

from pipegrade.runner.worker.codec import Handle

_SINGLE_VALUES = (type(None), types.EllipsisType, bool, int, float, str, bytes)
_CONTAINERS = (list, tuple, set, frozenset, dict)


def _name_of_module(namespace: dict[str, Any], name: str) -> str | None:
    value = namespace[name]
    return value.__name__ if isinstance(value, types.ModuleType) else None


def _are_copied_exactly(namespace: dict[str, Any], names: list[str]) -> bool:
    """Tell whether no test could tell copies of these variables from the real ones.

    That takes Python's own types and no subclass, and no object that is reached in two ways.
    """
    waiting = [namespace[name] for name in names]
    for at, value in enumerate(waiting):
        if isinstance(value, float | str | bytes) and any(value is each for each in waiting[:at]):
            return False
    seen = set()
    while waiting:
        value = waiting.pop()
        if type(value) in _SINGLE_VALUES:
            continue
        if type(value) not in _CONTAINERS or id(value) in seen:
            return False
        seen.add(id(value))
        waiting.extend(value)
        if isinstance(value, dict):
            waiting.extend(value.values())
    return True


_ACTIONS: dict[str, Callable[..., Any]] = {
    "call": lambda function, arguments, keywords: function(*arguments, **keywords),
    "list": list,
    "is_class_of": lambda kind, value: isinstance(value, kind),
    "module": _name_of_module,
    "are_copied_exactly": _are_copied_exactly,
    **{name: getattr(operator, name) for name in ("getitem", "contains", "eq", "truth")},
    **{
        name: getattr(builtins, name)
        for name in ("getattr", "setattr", "len", "repr", "str", "float", "next")
    },
}


class Handles:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._objects: list[Any] = [namespace]

    def keep(self, value: Any) -> Handle:
        self._objects.append(value)
        return Handle(len(self._objects) - 1)

    def resolve(self, handle: Handle) -> Any:
        return self._objects[handle.number]

    def act(self, action: str, arguments: tuple[Any, ...]) -> Any:
        return _ACTIONS[action](*arguments)
