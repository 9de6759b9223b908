"""Imports in audited code: a placeholder for an absent library, or for a part that it has lost."""

import ast
import builtins
import linecache
import sys
from functools import partial
from types import FrameType, ModuleType
from typing import Any

from pipegrade.runner.worker import absent_libraries, offline_libraries
from pipegrade.runner.worker.absent_libraries import (
    OTHER_VERSION,
    Placeholder,
    Witness,
    is_asked_by_student,
    placeholder_for,
)
from pipegrade.runner.worker.student_code import is_student_code

_ONLY_GIVE_DATA = ("numpy", "pandas")
"""No placeholder could stand in for a part of these, and their own error says more."""
_with_stand_ins: set[ModuleType] = set()


def install(witness: Witness) -> None:
    """From now on, student code that imports an absent library gets a placeholder.

    Placeholders stay out of `sys.modules`, so a real library that looks for an optional one still
    finds none.
    """
    absent_libraries.witness = witness
    real_import = builtins.__import__

    def import_or_placeholder(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        frame = sys._getframe(1)
        if level or not is_student_code(frame.f_code.co_filename):
            return real_import(name, globals, locals, fromlist, level)
        try:
            module = real_import(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            placeholder = _in_place_of(name, bool(fromlist), str(error.name))
            if placeholder is None or _expects_failure(frame):
                raise
            if "*" in (fromlist or ()):
                frame.f_globals["__builtins__"] = _NamesFromStar(placeholder)
            return placeholder
        library = name.partition(".")[0]
        offline_libraries.adapt(library, witness.note_use)
        if library not in _ONLY_GIVE_DATA and not _expects_failure(frame):
            _stand_in_for_removed_parts(sys.modules.get(name))
            for part in fromlist or ():
                _stand_in_for_removed_parts(vars(module).get(part))
        return module

    builtins.__import__ = import_or_placeholder


def _in_place_of(name: str, has_from: bool, missing: str) -> Placeholder | None:
    """Give what the import of this name is to return, if a placeholder will do."""
    if not f"{name}.".startswith(f"{missing}."):
        return None  # it is there, and needs another that isn't
    if _is_part_of_installed(missing):
        # Without `from`, the placeholder would take the name of the whole library.
        return _removed_part(name) if has_from else None
    return placeholder_for(name if has_from else name.partition(".")[0])


def _is_part_of_installed(missing: str) -> bool:
    parent = sys.modules.get(missing.rpartition(".")[0])
    return getattr(parent, "__file__", None) is not None


def _removed_part(path: str) -> Placeholder:
    library, _, part = path.partition(".")
    return placeholder_for(f"{library}{OTHER_VERSION}.{part}")


def _stand_in_for_removed_parts(module: Any) -> None:
    """From now on, student code gets a placeholder for a name that this library's module lacks."""
    if not isinstance(module, ModuleType) or module in _with_stand_ins:
        return
    if is_student_code(getattr(module, "__file__", None) or "<frozen>"):
        return
    _with_stand_ins.add(module)
    own_lookup = vars(module).get("__getattr__", partial(object.__getattribute__, module))

    def look_up(name: str) -> Any:
        try:
            return own_lookup(name)
        except (AttributeError, ImportError):
            if name.startswith("_") or not is_asked_by_student():
                raise
        return _removed_part(f"{module.__name__}.{name}")

    vars(module)["__getattr__"] = look_up


def _expects_failure(frame: FrameType) -> bool:
    """The author of an import under a `try` has provided for a library that is absent."""
    try:
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    except (SyntaxError, ValueError):
        return False
    for node in ast.walk(tree):
        if not isinstance(node, ast.Try) or not node.handlers:
            continue
        if node.lineno <= frame.f_lineno < node.handlers[0].lineno:
            return True
    return False


class _NamesFromStar(dict[str, Any]):
    """The built-in names. After `from absent import *`, any other name may be that library's."""

    def __init__(self, module: Placeholder) -> None:
        super().__init__(vars(builtins))
        self._module = module

    def __missing__(self, name: str) -> Any:
        if name.startswith("_"):
            raise KeyError(name)
        return getattr(self._module, name)
