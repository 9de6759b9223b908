"""In a traced run: what each operation read and wrote, apart from the altered rows."""

import ast
import contextlib
import json
import re
from collections import defaultdict
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from pipegrade.runner.worker.recorder import categories, containers
from pipegrade.runner.worker.recorder.containers import digest, width
from pipegrade.runner.worker.recorder.context import Context
from pipegrade.runner.worker.recorder.estimators import fit_of, is_estimator, used_columns
from pipegrade.runner.worker.recorder.functions import functions_used_by
from pipegrade.runner.worker.recorder.lineage import Holder, Table
from pipegrade.runner.worker.recorder.operation import NO_RESULT, Operation
from pipegrade.runner.worker.recorder.orders import ROWS, known
from pipegrade.runner.worker.recorder.parts import Parts, columns_in, is_learned, parts_of
from pipegrade.runner.worker.recorder.rewriting import PASSING
from pipegrade.runner.worker.recorder.targets import are_the_classes

Step = dict[str, Any]
"""`pipegrade.leakage.record.Step` explains the fields."""
_MOST_VALUES = 10_000_000
"""A loop is traced until its operation has been given so many values in all."""
_MOST_VISITS_OF_A_LIST = 10
"""A list of rows that a loop fills would be digested anew in each round."""


class Tracer:
    def __init__(self, context: Context) -> None:
        self._context, self._lineage = context, context.lineage
        self._running: list[Step] = []
        self._callers: dict[int, tuple[Any, str]] = {}
        """By its `id`: an object that has called student code, and a digest of what it got."""
        self._taken: dict[CodeType, Parts] = defaultdict(dict)
        """What each function has worked out from outside tables, while it ran inside a step."""
        self._fits: dict[str, str] = {}
        """For each fit, a digest of all that it was given. Not every model can be looked into."""
        self._used_predictions: set[tuple[str, int]] = set()
        """The statements that have computed with predictions, and how many those were."""

    def before(self, operation: Operation) -> None:
        self._running.append({})
        for _, rows in operation.tables:
            if rows.fit:
                self._used_predictions.add((operation.statement, len(rows.ids)))
        with contextlib.suppress(Exception):
            if _is_worth_a_step(operation):
                self._running[-1] = self._begin(operation)

    def after(self, operation: Operation) -> None:
        step = self._running.pop()
        if not step or operation.result is NO_RESULT:
            return
        with contextlib.suppress(Exception):
            self._end(operation, step)
        for outer in filter(None, self._running[-1:]):
            self._hand_on(operation, step, outer)
        self._send(step)

    def _hand_on(self, operation: Operation, step: Step, outer: Step) -> None:
        """A library has called the student's code, and goes on with what that gives it."""
        if operation.site.kind == "return":
            outer["returned"] |= _with_key(operation, step["reads"])
        elif "in a step" in operation.facts and operation.frame:
            written = _with_key(operation, step["writes"])
            outer["returned"] |= written
            self._taken[operation.frame.f_code] |= written
        if "score" in operation.facts:
            outer["facts"].append("calls a score")

    def taken_by(self, value: Any) -> Parts:
        """A step may take a statistic anew in each call, and keep nothing of it."""
        taken = [self._taken[function.__code__] for function in functions_used_by(value)]
        return {name: part for parts in taken for name, part in parts.items()}

    def end_loop(self, step: Step, is_held_out: np.ndarray, changed: dict[str, Any]) -> None:
        """The loop of this step has had a round for each of these rows."""
        statement, count = step["key"].partition("/")[0], len(is_held_out)
        is_score = is_held_out.all() and (statement, count) in self._used_predictions
        if not is_held_out.any() or (is_held_out.all() and not is_score):
            return
        step.update(key=f"{step['key']} end", kind="loop end")
        if is_score:
            step["facts"].append("score")
        step["counts"].append((count, int(is_held_out.sum())))
        for name, value in changed.items():
            step["writes"] |= parts_of(value, name)
        self._send(step)

    def parts(self, value: Any, name: str = "") -> Parts:
        return parts_of(value, name, self._special_parts)

    def _send(self, step: Step) -> None:
        text = json.dumps(step)
        if self._context.notes.has_room_for(len(text)):
            self._context.notes.add("step", step["key"], text=text)

    def new_step(self, operation: Operation) -> Step:
        step: Step = {"key": operation.key, "kind": operation.site.kind, "name": operation.name}
        step |= {"place": self._context.place(operation), "facts": [], "counts": [], "shape": ""}
        return step | {"reads": {}, "writes": {}, "returned": {}, "held": {}}

    def _begin(self, operation: Operation) -> Step:
        context, step = self._context, self.new_step(operation)
        inputs, shape = _inputs_of(operation), []
        for number, table in enumerate(operation.tables):
            used, altered = self._used_part(operation, table), context.altered(table)
            inputs |= {name: used for name in inputs if inputs[name] is table.value}
            if isinstance(table.value, list) and table.rows.series is not None:
                inputs |= {name: table.rows.series for name in inputs if inputs[name] is used}
            step["counts"].append((len(altered), int(context.held_out(table).sum())))
            if operation.can_sum_up:
                step["held"] |= columns_in(str(number), used, table.rows.ids, altered)
                shape += [str(width(used)), digest(np.sort(table.rows.ids[~altered]).tobytes())]
        step["shape"] = digest(*shape)
        for name, value in inputs.items():
            step["reads"] |= self.parts(value, name)
        return step

    def _end(self, operation: Operation, step: Step) -> None:
        step["facts"] += operation.facts
        self._remember_what_it_got(operation, step)
        if operation.site.kind not in PASSING:
            step["writes"] = self.parts(operation.result, "result")
        for number, changed in enumerate(operation.changed):
            step["writes"] |= self.parts(changed, f"changed{number}")
        if operation.is_call and self._context.groups.confine(operation, operation.result):
            step["facts"].append("within groups")
        rows = self._lineage.rows_of(operation.result)
        if rows and are_the_classes(operation.result, rows.ids, self._context.orders):
            step["facts"].append("classes")
        if operation.is_call or operation.site.kind == "attribute":
            step["facts"] += self._facts_about_categories(operation)

    def _remember_what_it_got(self, operation: Operation, step: Step) -> None:
        """A model or a tuner can't be looked into, and so is known by what it was given."""
        returned = step["returned"].values()
        if "model" in operation.facts:
            given = [part for name, part in step["reads"].items() if not name.startswith("self")]
            self._fits[operation.key] = digest(*given, *step["held"].values(), *returned)
        keeps_them = operation.is_method and operation.result is None
        if returned and keeps_them:
            self._callers[id(operation.owner)] = operation.owner, digest(*returned)
            operation.changed.append(operation.owner)

    def _facts_about_categories(self, operation: Operation) -> list[str]:
        given = operation.tables[0].value if operation.tables else operation.arguments[0]
        result = operation.result
        if "fit" in operation.facts and not containers.is_table(result):
            with self._context.paused():
                result = operation.owner.transform(given)
        if categories.only_counts_values(given, result):
            return ["count"]
        if not operation.tables or "selection" in operation.facts:
            return []
        return ["listing"] if categories.only_lists_values(given, result) else []

    def _used_part(self, operation: Operation, table: Table) -> Any:
        """Leave out the columns that a pipeline drops, or that a `groupby` doesn't name."""
        used = table.value
        if holder := self._lineage.holder_of(operation.owner):
            used = self._named_columns(holder, table)
        for model in filter(is_estimator, operation.inputs[:1]):
            used = used_columns(model, table.value)
        self._lineage.remember(used, table.rows)
        return used

    def _named_columns(self, holder: Holder | None, table: Table) -> Any:
        """Of `table.groupby("class")["age"]`, only these two columns are used."""
        names, is_narrowed = [], False
        while holder and isinstance(table.value, pd.DataFrame):
            texts = [each for each in holder.operation.given if isinstance(each, str)]
            named = [name for name in texts if name in table.value.columns]
            names += named
            is_narrowed |= bool(named) and not holder.operation.is_call
            holder = self._lineage.holder_of(holder.operation.owner)
        used = table.value[list(dict.fromkeys(names))] if is_narrowed else table.value
        self._lineage.remember(used, table.rows)
        return used

    def _special_parts(self, name: str, value: Any) -> Parts | None:
        rows, holder = self._lineage.rows_of(value), self._lineage.holder_of(value)
        if rows and len(known(rows.ids)):
            unaltered = (rows.ids >= 0) & ~np.isin(rows.ids, self._context.orders.altered_ids)
            parts = columns_in(name, value, rows.ids, unaltered)
            if rows.fit:  # two models may predict the same for the few unaltered rows
                parts[f"{name}.fit"] = f"{ROWS}{digest(rows.fit, rows.applied)}"
            return parts
        if fit_of(value) in self._fits:
            settings = {key: each for key, each in vars(value).items() if not is_learned(key)}
            fit = digest(fit_of(value), self._fits[fit_of(value)])
            return self.parts(settings, name) | {f"{name}.fit": f"v{fit}"}
        if id(value) in self._callers and not isinstance(value, list):
            return {f"{name}.got": f"v{self._callers[id(value)][1]}"}
        if holder:
            return self.parts([self._named_columns(holder, each) for each in holder.tables], name)
        return None


def _with_key(operation: Operation, parts: Parts) -> Parts:
    return {operation.key + name: part for name, part in parts.items()}


def _is_worth_a_step(operation: Operation) -> bool:
    size = sum(len(table.rows.ids) * width(table.value) for table in operation.tables)
    if size * (operation.visit - 2) > _MOST_VALUES:
        return False
    first_item = operation.owner[:1] if isinstance(operation.owner, list) else []
    if operation.visit > _MOST_VISITS_OF_A_LIST and np.ndim(first_item) > 1:
        return False
    key = getattr(operation.site.node, "slice", ast.Constant(None))
    return not (_takes_a_column(operation) and isinstance(key, ast.Constant))


def _takes_a_column(operation: Operation) -> bool:
    """A column keeps its digest when it is taken out of its table. Only its name is of interest."""
    table = operation.owner
    if operation.site.kind not in ("item", "attribute") or not isinstance(table, pd.DataFrame):
        return False
    key, columns = operation.arguments[1], table.columns[: containers.MOST_COLUMNS]
    return bool(operation.rows_of(table) and isinstance(key, str) and key in columns)


def _inputs_of(operation: Operation) -> dict[str, Any]:
    if _takes_a_column(operation):
        return {"name": operation.arguments[1]}
    inputs = {str(number): value for number, value in enumerate(operation.arguments)}
    inputs |= operation.options
    if operation.is_method:
        inputs["self"] = operation.owner
    elif operation.is_call:
        inputs["self"] = getattr(operation.function, "__self__", operation.function)
    for text in operation.arguments:
        if isinstance(text, str) and "@" in text and operation.frame:  # as in `query`
            variables = operation.frame.f_globals | dict(operation.frame.f_locals)
            inputs |= {name: variables.get(name) for name in re.findall(r"@(\w+)", text)}
    return inputs
