"""One execution of an operation in student code, such as a call, a subscript or a sum."""

import ast
import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from pipegrade.runner.worker.recorder.containers import items_of
from pipegrade.runner.worker.recorder.lineage import Lineage, Rows, Table
from pipegrade.runner.worker.recorder.rewriting import Site

NO_OWNER: Any = object()
NO_RESULT: Any = object()
_compiled_calls: dict[tuple[str, str], CodeType] = {}


@dataclass(eq=False)
class Operation:
    site: Site
    key: str
    """It names the same execution in every run."""
    visit: int
    """How often the site has been reached in the running top-level statement, from 1."""
    function: Callable[..., Any]
    name: str
    owner: Any
    """The object whose method is called, or whose item or attribute is read or stored."""
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    frame: FrameType | None
    """The student's frame, as long as the operation runs."""
    tables: list[Table] = field(default_factory=list)
    """The tables with known rows that it was given."""
    adapt: Callable[[Any], Any] = field(default=lambda function: function)
    """What was done to `function`, and so is done to the same method of another table."""
    result: Any = NO_RESULT
    error: BaseException | None = None
    changed: list[Any] = field(default_factory=list)
    """The objects that it changed in place."""
    facts: set[str] = field(default_factory=set)
    """What handlers have found it to be, such as a "fit", a "score" or a "selection"."""

    @property
    def is_call(self) -> bool:
        return self.site.kind in ("call", "method")

    @property
    def can_sum_up(self) -> bool:
        """Say whether it may make one value of many rows, which of the operators only `@` does."""
        return self.is_call or self.name == "matmul"

    @property
    def is_method(self) -> bool:
        """Say whether it calls a method, which the code may hold under a name of its own."""
        return self.is_call and self.owner is not NO_OWNER

    @property
    def takes_items_one_by_one(self) -> bool:
        if self.site.kind == "item":
            return isinstance(self.arguments[1], int)
        is_iterator = isinstance(self.function, type) and issubclass(self.function, Iterator)
        return self.site.kind == "loop" or is_iterator  # such as `zip`

    @property
    def is_sklearns(self) -> bool:
        return str(getattr(self.function, "__module__", "")).startswith("sklearn.")

    @property
    def statement(self) -> str:
        return self.key.partition("/")[0]

    @property
    def given(self) -> list[Any]:
        """Give the arguments, with what their short lists, dicts and lists of pairs hold."""
        given = []
        for value in (*self.arguments, *self.options.values()):
            for item in items_of(value):
                given += items_of(item) if type(item) is tuple else [item]
        return given

    @property
    def inputs(self) -> list[Any]:
        if self.is_method:
            return [*items_of(self.owner), *self.given]
        return self.given

    @property
    def surest_table(self) -> Table:
        return min(self.tables, key=lambda table: table.rows.guessed)

    def rows_of(self, value: Any) -> Rows | None:
        return next((table.rows for table in self.tables if table.value is value), None)

    def surest_rows_of(self, *values: Any) -> Rows | None:
        """Give the rows of tables that share theirs, as features and their labels do."""
        found = filter(None, map(self.rows_of, values))
        return min(found, key=lambda rows: rows.guessed, default=None)

    def replace(self, table: Any, other: Any) -> None:
        """Give it another table with the same rows in place of one of its arguments."""

        def new(value: Any) -> Any:
            return other if value is table else value

        self.arguments = tuple(map(new, self.arguments))
        self.options = {name: new(value) for name, value in self.options.items()}
        self.tables = [Table(new(each.value), each.rows) for each in self.tables]

    def run(self) -> Any:
        return self.run_with(self.function, self.arguments, self.options)

    def attempt(self, *arguments: Any) -> Any:
        """Run with other arguments, and leave no result or error behind."""
        return self._call(self.function, arguments, self.options)

    def run_with(self, function: Any, arguments: Any, options: dict[str, Any]) -> Any:
        try:
            self.result = self._call(function, arguments, options)
        except BaseException as error:
            self.error = error
            raise
        return self.result

    def run_on(self, others: dict[int, Any], lineage: Lineage, method: str = "") -> Any:
        """Run with other tables in place of those whose `id` is a key, or run another method."""

        def other(value: Any) -> Any:
            if id(value) in others:
                return others[id(value)]
            if holder := lineage.holder_of(value):
                return holder.operation.run_on(others, lineage)
            if type(value) in (list, tuple) and any(id(item) in others for item in items_of(value)):
                return type(value)(map(other, value))
            return value

        function = self.function
        if self.is_method:
            function = self.adapt(getattr(other(self.owner), method or self.name))
        options = {name: other(value) for name, value in self.options.items()}
        return self._call(function, list(map(other, self.arguments)), options)

    def fit_on(self, others: dict[int, Any], lineage: Lineage) -> Any:
        """Fit on other tables. A `fit_transform` still transforms its own."""
        self.run_on(others, lineage, "fit")
        return self.without_fitting()

    def without_fitting(self) -> Any:
        method = self.name.partition("fit_")[2]
        return getattr(self.owner, method)(self.tables[0].value) if method else self.owner

    def _call(self, function: Any, arguments: Any, options: dict[str, Any]) -> Any:
        if self.frame is None or not self.is_call:
            return function(*arguments, **options)
        # Libraries look at their caller: `query` for its variables, and a warning for its line.
        variables = dict(self.frame.f_locals)
        variables.update(__function__=function, __arguments__=arguments, __options__=options)
        code = _compiled_call(self.site, self.frame.f_code.co_filename)
        return eval(code, self.frame.f_globals, variables)


def parameters_of(function: Any) -> frozenset[str]:
    """Give the names of a Python function's parameters, and none for anything else."""
    function = getattr(function, "__func__", function)
    return _parameters_of(function) if inspect.isfunction(function) else frozenset()


@functools.lru_cache(maxsize=1024)
def _parameters_of(function: Any) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)


def _compiled_call(site: Site, file: str) -> CodeType:
    """Give a call that has the place of the student's own."""
    if (site.name, file) not in _compiled_calls:
        call = ast.parse("__function__(*__arguments__, **__options__)", mode="eval")
        for node in ast.walk(call.body):
            ast.copy_location(node, site.node)
        _compiled_calls[site.name, file] = compile(call, file, "eval")
    return _compiled_calls[site.name, file]
