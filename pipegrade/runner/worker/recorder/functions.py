"""Rewriting student code that stands in no cell: a module, or the functions of a pytest test."""

import ast
import contextlib
import dis
import functools
import gc
import importlib.machinery
import linecache
import os
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pipegrade.runner.worker.recorder.containers import is_table
from pipegrade.runner.worker.recorder.hook import hook
from pipegrade.runner.worker.recorder.rewriting import HOOK, Rewriter
from pipegrade.runner.worker.student_code import is_student_code

_MOST_OBJECTS = 20_000


def rewrite_modules_in(folder: str) -> None:
    """From now on, rewrite each module that is imported from this folder."""
    loader = importlib.machinery.SourceFileLoader
    compile_source = loader.source_to_code

    def source_to_code(self: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
        if os.path.abspath(path).startswith(folder):
            data = rewritten(ast.parse(data), os.fspath(path))
        return compile_source(self, data, path, *more, **options)

    loader.source_to_code = source_to_code  # type: ignore[method-assign]
    sys.dont_write_bytecode = True  # a parallel job would load the rewritten code


def rewritten(tree: ast.Module, file: str, quick: bool = True) -> ast.Module:
    lines = [line.rstrip("\n") for line in linecache.getlines(file)]
    name = os.path.relpath(file) if os.path.isabs(file) else file
    return ast.fix_missing_locations(Rewriter(None, name, lines, quick).visit(tree))


@contextlib.contextmanager
def rewriting_functions_of(value: Any) -> Iterator[None]:
    """For a while, give rewritten code to each function of the student's that the value uses."""
    originals = {function: function.__code__ for function in functions_used_by(value)}
    for function, code in originals.items():
        other = _rewritten_code(code.co_filename).get(_place_of(code))
        if other and other.co_freevars == code.co_freevars:
            function.__code__ = other
            function.__globals__[HOOK] = hook
    try:
        yield
    finally:
        for function, code in originals.items():
            function.__code__ = code


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> set[str]:
    """Give the global names that the code uses."""
    instructions = [each for nested in _nested(code) for each in dis.get_instructions(nested)]
    return {each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}


def is_students(value: type | ModuleType) -> bool:
    name = value.__module__ if isinstance(value, type) else value.__name__
    file = getattr(sys.modules.get(name), "__file__", None)
    return is_student_code(file) if file else name == "__main__"


def functions_used_by(root: Any) -> list[FunctionType]:
    found, waiting, seen = [], [root], dict[int, Any]()
    while waiting and len(seen) < _MOST_OBJECTS:
        value = waiting.pop()
        if id(value) in seen or is_table(value):
            continue
        seen[id(value)] = value
        if isinstance(value, FunctionType):
            if is_student_code(value.__code__.co_filename):
                found.append(value)
                waiting += [value.__globals__.get(name) for name in names_in(value.__code__)]
            waiting += [value.__closure__, value.__defaults__, value.__kwdefaults__]
        elif isinstance(value, type | ModuleType):
            if is_students(value):
                waiting += vars(value).values()
        else:
            waiting += gc.get_referents(value)
    return found


@functools.cache
def _rewritten_code(file: str) -> dict[Any, CodeType]:
    source = "".join(linecache.getlines(file))
    try:
        plain = compile(source, file, "exec", dont_inherit=True)
        tree = rewritten(ast.parse(source), file, quick=False)  # each function once, as in `plain`
        module = compile(tree, file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}
    pairs = zip(_nested(plain), _nested(module), strict=False)
    return {_place_of(own): other for own, other in pairs if own.co_name == other.co_name}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _place_of(code: CodeType) -> tuple[Any, ...]:
    """Several lambdas may stand on one line."""
    columns = tuple(code.co_positions()) if code.co_name == "<lambda>" else ()
    return code.co_qualname, code.co_firstlineno, columns
