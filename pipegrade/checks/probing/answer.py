"""One of a student's variables, and the few things that a check may ask of it."""

import copy
import hashlib
import re
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pipegrade.checks.probing import assignments, raising
from pipegrade.checks.probing.common_mistakes import Mistake
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.hints import hint_for
from pipegrade.checks.probing.observation import Observation, read_observation
from pipegrade.checks.probing.rows import Data, Split, split_of
from pipegrade.checks.probing.steps import NOWHERE, Steps, ask_for_place, read_place
from pipegrade.checks.probing.tables import real_rows, varied_rows
from pipegrade.results import Finding, Histogram, Measurement
from pipegrade.runner.replies import CodeError, StudentError, bad_reply
from pipegrade.runner.run import STOPPED
from pipegrade.runner.work import CodePlace, Work
from pipegrade.runner.worker import codec

T = TypeVar("T")


class Answer:
    """A student's variable, as `Task.answer` gives it.

    `called`, `attribute`, `item` and `fitted` lead to other answers, and `value` gives plain data.
    `failure` makes a finding about it. The rest is for the checks.
    """

    def __init__(self, work: Work, data: Data, name: str) -> None:
        self.work, self.data, self.name = work, data, name
        self.label = f"`{name}`"
        work.lasting_memory.setdefault("answers", set()).add(name)
        self._steps: tuple[tuple[str, Any], ...] = ()
        self._key: Any = (data, name)

    def called(self, *arguments: Any, **keywords: Any) -> "Answer":
        """Lead to what this function returns."""
        shown = [*map(_brief, arguments), *(f"{k}={_brief(v)}" for k, v in keywords.items())]
        return self._then("call", (arguments, keywords), f"({', '.join(shown)})")

    def attribute(self, name: str) -> "Answer":
        return self._then("attribute", name, f".{name}")

    def item(self, key: Any) -> "Answer":
        return self._then("item", key, f"[{key!r}]")

    def fitted(self) -> "Answer":
        """Lead to a fresh copy that is fitted on the training rows."""
        self.require()
        train = self.split.train
        return self._then("fit", (self.with_own_names(train.rows), train.labels), "")

    def value(self) -> Any:
        """Return a copy of a number, text, array, table, or container of those."""
        self.require()
        try:
            return self.ask("value")
        except StudentError as problem:
            raise self.crashed(problem.error) from None

    @property
    def split(self) -> Split:
        return split_of(self.work, self.data)

    @property
    def route(self) -> tuple[str, tuple[tuple[str, Any], ...]]:
        """The variable's name, and the steps that lead from it to the object."""
        return self.name, self._steps

    def within(self, work: Work) -> "Answer":
        """Return the same variable in another run."""
        other = copy.copy(self)
        other.work = work
        return other

    def once(self, key: Any, compute: Callable[[], T]) -> T:
        """Remember a result or a failure, so that checks share it and report it alike."""
        memory, key = self.work.memory, (self._key, key)
        if key not in memory:
            try:
                memory[key] = compute()
            except Failure as failure:
                memory[key] = failure
        if isinstance(memory[key], Failure):
            raise Failure(memory[key].finding)
        return memory[key]

    def ask(self, operation: str, **arguments: Any) -> Any:
        # Code that hung or crashed once isn't waited for in every later check.
        stopped = (self._key, STOPPED)
        if stopped in self.work.memory:
            raise StudentError(self.work.memory[stopped])
        arguments = {key: self.with_own_names(value) for key, value in arguments.items()}
        try:
            return self.work.ask(operation, route=self.route, **arguments)
        except StudentError as problem:
            if problem.error.type == STOPPED and problem.error.environment_error:
                self.work.memory[stopped] = problem.error
            raise

    def require(self, *kinds: str) -> str:
        """Fail unless it is attempted and, if `kinds` are given, a "model" or a "transformer"."""
        kind, type_name = self.once("kind", self._describe)
        if kinds and kind not in kinds:
            raise self.failure(
                "error",
                f"{self.label} is not a {' or a '.join(kinds)}",
                f"It is a `{type_name}`, which has no "
                f"`{'transform' if 'transformer' in kinds else 'predict'}` to try on rows.",
                "Give this name to the fitted object itself, not to what it returns.",
                place=self.work.place_of(self.name),
            )
        return kind

    def observe(
        self,
        rows: pd.DataFrame,
        fit: tuple[Any, Any] | None = None,
        predicted: int = 0,
        scored: bool = True,
        watched: bool = False,
    ) -> Observation:
        """Return what the answer makes of the rows, or the error that it raises.

        With `fit`, a pair of rows and labels, a fresh copy is fitted on them first. A model also
        predicts the first `predicted` rows. Only with `watched` is a change of the rows noticed.
        """
        kind = self.require("transformer", "model")
        if fit:
            fit = fit[0].reset_index(drop=True), pd.Series(fit[1], name=self.data.target)
        # Without its index, a row's label can't be looked up.
        arguments = {"rows": rows.reset_index(drop=True), "fit": fit, "predicted": predicted}
        votes = predicted if kind == "model" else 0
        return self.seen("observe", len(rows), votes, scored=scored, watched=watched, **arguments)

    def seen(
        self, operation: str, length: int | None, votes: int = 0, /, **arguments: Any
    ) -> Observation:
        """Return an operation's reply, which must have `length` rows and `votes` predictions."""
        try:
            return read_observation(self.ask(operation, **arguments), length, votes)
        except StudentError as problem:
            return Observation(error=problem.error)

    def measure(self, label: str, value: float, limit: float, *, higher_is_better: bool) -> None:
        """Note how far a value is from its limit, which `pipegrade verify` shows."""
        if np.isfinite(value):
            self.work.measurements.append(
                Measurement(
                    label=f"{self.label.strip('`')}: {label}",
                    value=value,
                    limit=limit,
                    higher_is_better=higher_is_better,
                )
            )

    def failure(
        self,
        code: str,
        title: str,
        message: str,
        hint: str,
        plot: Histogram | None = None,
        error: CodeError | None = None,
        kind: str = "",
        place: CodePlace | None = None,
        column: str | None = None,
    ) -> Failure:
        """Make a finding that marks `place`, or else what made the steps for `column`.

        Without either, it marks the error's line, or the lines that give a plain value.
        """
        if place is None:
            place = self._default_place(column, error)
        # The judge asks for a review itself where the error happened in a cell.
        if error and error.environment_error and error.statement == -1:
            self.work.request_review(
                f"{self.label} lost points to something that may not have happened on the "
                f"student's machine: {error.summary}"
            )
        alias = None
        if self._is_estimator() and code != "leakage":
            alias = assignments.place_of_alias(self.work, self.name)
        if alias:
            other, place = alias
            message = f"This line makes {self.label} the same object as `{other}`. {message}"
            hint = f"Build {self.label} from its own steps."
        finding = Finding(
            code=code,
            kind=kind,
            title=title,
            message=message,
            hint=hint,
            variable=self.name,
            cell=place.cell,
            line=place.line,
            excerpt=place.excerpt,
            plot=plot,
        )
        self.findings.append(finding)
        return Failure(finding)

    @property
    def findings(self) -> list[Finding]:
        """What the question's checks have found in this answer so far."""
        return self.once("findings", list)

    def failure_for(
        self, mistake: Mistake, plot: Histogram | None = None, error: CodeError | None = None
    ) -> Failure:
        code, title, message, hint, place = mistake
        return self.failure(code, title, message, hint, plot, error, place=place)

    def follow(self, rows: pd.DataFrame, labels: Any = None, column: str = "") -> Steps:
        """Return what each step does to the rows. With `labels`, a fresh copy is being fitted."""
        arguments = self._rows_to_follow(rows, labels)
        own_name = str(self.split.renamed.get(column, column))
        return Steps(self.work, self.ask_for_place("follow", column=own_name, **arguments))

    def steps_for(self, column: str) -> Steps:
        """Return what each step does to rows in which only this column varies."""
        if column not in self.split.train.rows:
            return Steps(self.work)
        rows = varied_rows(self.split, self.data, column)
        return self.once(("steps", column), lambda: self.follow(rows, column=column))

    def ask_for_place(self, operation: str, **arguments: Any) -> Any:
        if (self._key, STOPPED) in self.work.memory:
            return None
        return ask_for_place(self.work, operation, **{"route": self.route, **arguments})

    def place_of_value(self) -> CodePlace:
        """Place what gives a plain value. Which line of an estimator is wrong, it can't tell."""
        if self._is_estimator():
            return NOWHERE
        kinds = [kind for kind, _ in self._steps]
        if "call" not in kinds:
            return self.work.place_of(self.name)
        call = kinds.index("call")
        arguments, keywords = self._steps[call][1]
        parts = [detail for _, detail in self._steps[call + 1 :] if isinstance(detail, str)]
        reply = self.ask_for_place(
            "returned_at",
            route=(self.name, self._steps[:call]),
            arguments=arguments,
            keywords=keywords,
            mentioning=parts[0] if parts else "",
        )
        return read_place(self.work, reply)

    def crashed(
        self, error: CodeError, when: str = "when it is used", rows: pd.DataFrame | None = None
    ) -> Failure:
        """An error in the answer's own cell explains more than what it led to here."""
        was_stopped = error.type == STOPPED
        cause = None if was_stopped else self.work.error_behind(self.name)
        if cause:
            return self._cell_failed(cause)
        if "NotFittedError" in error.bases and not self._steps:
            place = self.work.place_of(self.name)
            return self.failure_for(raising.never_fitted(self.label, error, place), error=error)
        is_from_library = not was_stopped and not error.cell
        if is_from_library:
            failure = self._failing_step(error, rows)
            if failure:
                return failure
        message = f"{self.label} fails {when}, so what it does could not be judged."
        return self.failure("error", f"{self.label} fails", message, hint_for(error), error=error)

    def _failing_step(self, error: CodeError, rows: pd.DataFrame | None) -> Failure | None:
        """Find the step that raises this error, when it is used or else when it is fitted."""
        if not self._is_estimator():
            return None
        if rows is None:
            rows = real_rows(self.split)
        train = self.split.train
        for given in ((rows, None), (train.rows, train.labels)):
            steps = self.follow(*given)
            if steps.error is None or steps.error.type != error.type:
                continue
            if mistake := raising.failing_step(steps, error):
                return self.failure_for(mistake, error=error)
        return None

    def _cell_failed(self, error: CodeError) -> Failure:
        error = self._first_cause(error)
        key = ("mistake behind", error.cell, error.line, error.summary)
        if key not in self.work.memory:
            self.work.memory[key] = self._mistake_behind(error)
        if self.work.memory[key]:
            return self.failure_for(self.work.memory[key], error=error)
        message = "The answer was not finished, because its code stopped here."
        return self.failure(
            "error", "An error stopped the cell", message, hint_for(error), error=error
        )

    def _first_cause(self, error: CodeError) -> CodeError:
        """A name may be undefined only because an earlier cell stopped before it."""
        undefined = re.fullmatch(r"name '(\w+)' is not defined", error.message)
        if not undefined:
            return error
        earlier = self.work.error_behind(undefined[1])
        if earlier and (earlier.cell or 0) < (error.cell or 0):
            return self._first_cause(earlier)
        return error

    def _mistake_behind(self, error: CodeError) -> Mistake | None:
        """The estimator is at fault if it raises the same error on the raw rows."""
        if error.type == STOPPED:
            return None
        train, test = self.split.train, self.split.test
        for rows, labels in ((train.rows, train.labels), (test.rows, None)):
            arguments = self._rows_to_follow(rows, labels)
            key = (error.cell, error.line, error.message)
            steps = Steps(self.work, self.ask_for_place("follow_error", error=key, **arguments))
            if "NotFittedError" in error.bases and steps.variables:
                name = steps.variables[0]
                return raising.never_fitted(f"`{name}`", error, self.work.place_of(name))
            if steps.error and steps.error.summary == error.summary:
                return raising.failing_step(steps, error)
        return None

    def _rows_to_follow(self, rows: pd.DataFrame, labels: Any) -> dict[str, Any]:
        if labels is not None:
            labels = pd.Series(labels, name=self.data.target)
        return {"rows": self.with_own_names(rows.reset_index(drop=True)), "labels": labels}

    def _default_place(self, column: str | None, error: CodeError | None) -> CodePlace:
        if column is not None:
            return self.steps_for(column).place_of_group()
        if error:
            return self._place_of_error(error)
        return self.place_of_value()

    def _place_of_error(self, error: CodeError) -> CodePlace:
        if error.cell:
            return CodePlace(error.cell, error.line, error.excerpt)
        place = NOWHERE if error.type == STOPPED else self.place_of_value()
        return raising.with_error(place, error)

    def _is_estimator(self) -> bool:
        """Say whether a check has found it to be a model or a transformer."""
        described = self.work.memory.get((self._key, "kind"))
        return isinstance(described, tuple) and described[0] != "value"

    def _describe(self) -> tuple[str, str]:
        if self._steps:
            Answer(self.work, self.data, self.name).require()
        try:
            match self.ask("describe"):
                case {"kind": str(kind), "type": str(type_name)}:
                    pass
                case _:
                    raise bad_reply("it can't be described")
        except StudentError as problem:
            raise self.crashed(problem.error) from None
        if kind not in ("undefined", "blank"):
            return kind, type_name[:80]
        cause = self.work.error_behind(self.name)
        if cause and kind == "undefined" and "'ellipsis'" not in cause.message:
            raise self._cell_failed(cause)
        self.work.absent.add(self.name)
        state = {"ellipsis": "still `...`", "NoneType": "`None`"}.get(type_name, "not defined")
        raise self.failure(
            "missing",
            f"{self.label} is not answered",
            f"{self.label} is {state} when its question is checked, so there is nothing to grade.",
            "Finish the function, and have it `return` its result; printing it isn't enough."
            if self._steps
            else "Define it under exactly this name, above the question's check cell.",
        )

    def with_own_names(self, value: Any) -> Any:
        """Checks use the lab's names for columns, and the student may have changed them."""
        if isinstance(value, tuple):
            return tuple(map(self.with_own_names, value))
        if isinstance(value, pd.DataFrame) and self.split.renamed:
            return value.rename(columns=self.split.renamed)
        return value

    def _then(self, kind: str, detail: Any, suffix: str) -> "Answer":
        other = copy.copy(self)
        other._steps = (*self._steps, (kind, detail))
        other._key = (self._key, kind, hashlib.sha256(codec.encode(detail)).digest())
        other.label = f"`{self.label.strip('`')}{suffix}`"
        return other


def _brief(value: Any) -> str:
    return repr(value) if isinstance(value, str | int | float) else "…"
