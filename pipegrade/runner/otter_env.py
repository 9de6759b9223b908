"""The `env` of an ordinary otter test, across the pipe.

Plain data arrives as a copy. Anything else is a stand-in that forwards calls, attributes and
indexing. It doesn't pretend to be the object: `isinstance` and `clone` see the stand-in.
"""

import builtins
import contextlib
import importlib
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from pipegrade.runner.replies import StudentError
from pipegrade.runner.work import PipedWork
from pipegrade.runner.worker.codec import Handle, NotPlain

_NAMESPACE = Handle(0)
OUR_OWN_COPY = {
    *("collections", "hashlib", "math", "numbers", "re", "statistics", "string"),
    *("numpy", "pandas", "scipy", "scipy.stats"),
}
"""These libraries only compute. A test gets the judge's, which the student can't have changed."""


class PipedEnv(Mapping[str, Any]):
    def __init__(self, work: PipedWork) -> None:
        self.work = work

    def __getitem__(self, name: str) -> Any:
        value = self.act("getitem", _NAMESPACE, name)
        if isinstance(value, StandIn):
            return self.library_named(name) or value
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self.act("list", _NAMESPACE))

    def __len__(self) -> int:
        return self.act("len", _NAMESPACE)

    def __contains__(self, name: object) -> bool:
        return self.act("contains", _NAMESPACE, name) is True

    def library_named(self, name: str) -> ModuleType | None:
        """Give the judge's copy of the library that a variable such as `np` stands for, if any."""
        module = self.act("module", _NAMESPACE, name)
        if isinstance(module, str) and module in OUR_OWN_COPY:
            return importlib.import_module(module)
        return None

    def are_copied_exactly(self, names: list[str]) -> bool:
        return self.act("are_copied_exactly", _NAMESPACE, names) is True

    def act(self, action: str, *arguments: Any) -> Any:
        try:
            return self.work.run.ask(
                "remote",
                {"action": action, "arguments": arguments},
                stand_in=_handle_of,
                resolve=lambda handle: StandIn(self, handle),
            )
        except StudentError as problem:
            raise _as_builtin(problem) from problem


class StandIn:
    def __init__(self, env: PipedEnv, handle: Handle) -> None:
        vars(self).update(_act=lambda action, *rest: env.act(action, handle, *rest), _handle=handle)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return self._act("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._act("setattr", name, value)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._act("call", arguments, keywords)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._act("list"))

    def __instancecheck__(self, instance: Any) -> bool:
        return self._act("is_class_of", instance)

    def __hash__(self) -> int:
        return hash(self._handle)


for _method, _action in {
    **{name: name for name in ("getitem", "contains", "eq", "len", "repr", "str", "float", "next")},
    "bool": "truth",
}.items():
    setattr(StandIn, f"__{_method}__", lambda self, *rest, a=_action: self._act(a, *rest))


def _handle_of(value: Any) -> Handle:
    if isinstance(value, StandIn):
        return value._handle
    raise NotPlain(f"a {type(value).__name__} can't be sent across the pipe to the student's code")


def _as_builtin(problem: StudentError) -> Exception:
    """So that a test's `except ValueError`, and `hasattr`, work as they would in a kernel."""
    for name in problem.error.bases:
        kind = getattr(builtins, name, None)
        if isinstance(kind, type) and issubclass(kind, Exception):
            with contextlib.suppress(TypeError):
                return kind(problem.error.message)
    return RuntimeError(problem.error.summary)
