"""What each of an answer's steps did to some rows, and where the student made it.

This serves only to place and word a finding. No verdict may depend on it.
"""

import contextlib
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pipegrade.checks.probing.comparing import closest_column, differs, is_straight
from pipegrade.runner.replies import CodeError, StudentError, Text
from pipegrade.runner.work import CodePlace, Work

NOWHERE = CodePlace()


class Place(BaseModel):
    """Lines of the student's code, as a worker reports them."""

    cell: int | None
    line: int
    excerpt: Text

    def within(self, work: Work) -> CodePlace:
        """In a kernel, the cells that a worker numbers are not the notebook's."""
        has_cells = any(source.cell for source in work.sources())
        return CodePlace(self.cell if has_cells else None, self.line, self.excerpt)


class Table(BaseModel):
    """A step's input or output."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    values: np.ndarray
    """The first rows, with a number in place of each text."""
    names: list[Text]
    """The columns' names. An array has none."""
    gaps: list[int]
    """The columns in which some row is NaN or infinite."""
    texts: dict[int, Text]
    """For each column of text, one of its values."""

    def model_post_init(self, _: Any) -> None:
        if self.values.ndim != 2 or self.values.dtype != float or not len(self.values):
            raise ValueError("The values are not a table of numbers.")
        has_all_names = len(self.names) in (0, self.width)
        if not has_all_names or not {*self.gaps, *self.texts} <= set(range(self.width)):
            raise ValueError("The table has no such columns.")

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def is_clean(self) -> bool:
        return not self.gaps and not self.texts

    @property
    def moving(self) -> np.ndarray:
        """The columns that differ from row to row."""
        return self.values[:, differs(self.values, self.values[:1]).any(axis=0)]


class Step(BaseModel):
    """One estimator at work: a step, or a pipeline or the like that holds others."""

    name: Annotated[str, Field(max_length=100)]
    layout: str
    """It is "sequence" for a pipeline, "groups" for steps side by side, and else "single"."""
    is_model: bool
    parent: int | None
    """The number of the step that holds it."""
    given: Table | None
    result: Table | None
    finished: bool
    made: Place | None
    chosen: Place | None
    """Where it was put into the step that holds it."""
    returned: Place | None
    """Where the student's own function or method gave the result."""
    fitted: Place | None
    fit_order: int
    is_used_twice: bool
    """Another step of this answer is a copy of the same object."""
    is_used_elsewhere: bool
    """Another of the notebook's objects holds it, or a copy of it."""

    @property
    def curve(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Where only one column of the rows varies: its values before and after this step."""
        if not self.given or not self.result or len(self.given.values) != len(self.result.values):
            return None
        before, after = self.given.moving, self.result.moving
        if not before.size or not after.size:
            return None
        inputs = before[:, closest_column(np.arange(len(before)), before)]
        return inputs, after[:, closest_column(inputs, after)]


def changes(step: Step) -> bool:
    return step.curve is not None and bool(differs(*step.curve).any())


def scales(step: Step) -> bool:
    return step.curve is not None and changes(step) and is_straight(*step.curve)


def reshapes(step: Step) -> bool:
    return step.curve is not None and not is_straight(*step.curve)


def spreads(step: Step) -> bool:
    """The step makes more columns of the one that varies."""
    if not step.given or not step.result:
        return False
    return step.result.moving.shape[1] > step.given.moving.shape[1]


def encodes(step: Step) -> bool:
    if not step.given or not step.result:
        return False
    return spreads(step) or len(step.result.texts) < len(step.given.texts)


def fills(step: Step) -> bool:
    if not step.given or not step.result:
        return False
    return bool(step.given.gaps) and not step.result.gaps


def changes_width(step: Step) -> bool:
    if not step.given or not step.result:
        return False
    return step.given.width != step.result.width


class _Reply(BaseModel):
    steps: list[Step] = []
    error: CodeError | None = None
    variables: list[Text] = []


class Steps:
    """The steps that some rows went through, in the order in which they started."""

    def __init__(self, work: Work, reply: Any = None) -> None:
        """A reply that makes no sense gives no steps, and so no places."""
        read = _Reply()
        with contextlib.suppress(ValidationError, ValueError):
            read = _Reply.model_validate(reply)
        for number, step in enumerate(read.steps):
            if step.parent is not None and not 0 <= step.parent < number:
                read = _Reply()
        self._work = work
        self.all = read.steps
        self.error = read.error
        self.variables = read.variables
        """The names of the object, if it was found through an error."""

    @property
    def singles(self) -> list[Step]:
        """The steps that hold no others."""
        holders = {step.parent for step in self.all}
        return [step for number, step in enumerate(self.all) if number not in holders]

    @property
    def on_path(self) -> list[Step]:
        """Where only one column of the rows varies: the transformers that it goes through."""
        reached = [step for step in self.singles if step.given and step.given.moving.size]
        return [step for step in reached if not step.is_model]

    @property
    def failed(self) -> Step | None:
        """The innermost step that raised the error."""
        unfinished = [step for step in self.all if not step.finished]
        return unfinished[-1] if self.error and unfinished else None

    @property
    def model(self) -> Step | None:
        return next((step for step in self.singles if step.is_model), None)

    @property
    def chooses_by_position(self) -> bool:
        """Some groups of columns are taken from an array, whose columns have no names."""
        return any(
            step.layout == "groups" and step.given and not step.given.names for step in self.all
        )

    @property
    def is_passed_through(self) -> bool:
        """The student made no step that the varying column goes through."""
        return not any(step.made for step in self.on_path)

    def first(self, does: Callable[[Step], bool]) -> Step | None:
        return next(filter(does, self.on_path), None)

    def last(self, does: Callable[[Step], bool]) -> Step | None:
        return next(filter(does, reversed(self.on_path)), None)

    def is_before(self, first: Step, second: Step) -> bool:
        return self._number(first) < self._number(second)

    def holders(self, step: Step) -> list[Step]:
        """List the steps that hold this one, from the innermost outwards."""
        found = []
        while step.parent is not None:
            step = self.all[step.parent]
            found.append(step)
        return found

    def group(self, step: Step) -> Step:
        """Return what gets this step's share of the columns: its pipeline, or the step itself."""
        holders = self.holders(step)
        return holders[0] if holders and holders[0].layout != "groups" else step

    def place_of_step(self, step: Step | None) -> CodePlace:
        """Place a step that does harm. Without one, a step is missing from the column's path."""
        if step is None:
            return self.place_of_group()
        if step.is_used_twice:  # it may be right in its other use
            return self._first_known([step.chosen, step.made], step)
        return self._first_known([step.returned, step.made], step)

    def place_of_choice(self, step: Step | None) -> CodePlace:
        """Place a step that isn't wrong in itself, but doesn't belong in this answer."""
        if step is None or not step.is_used_elsewhere:
            return self.place_of_step(step)
        for holder in self.holders(step):
            if holder.is_used_elsewhere:
                step = holder
        return self._first_known([step.chosen, step.made], step)

    def place_of_group(self, step: Step | None = None) -> CodePlace:
        """Place what made the steps around `step`, or else those of the column that varies."""
        step = step or self._nearest_to_column()
        if step is None:
            return NOWHERE
        group = self.group(step)
        if group.is_used_twice:
            return self._first_known([group.chosen, group.made], group)
        return self._first_known([group.made], group)

    def place_of_columns(self, step: Step) -> CodePlace:
        """Place the code that says which columns a step gets."""
        group = self.group(step)
        return self._first_known([group.chosen, group.made], group)

    def place_of_order(self, first: Step, second: Step) -> CodePlace:
        """Place the pipeline that puts two steps in their order."""
        shared = {id(holder) for holder in self.holders(second)}
        for holder in self.holders(first):
            if id(holder) in shared:
                return self._first_known([holder.made], holder)
        return NOWHERE

    def place_of_whole(self) -> CodePlace:
        """Place the outermost pipeline, where a step for all columns belongs."""
        for step in self.all:
            if step.layout != "single" and step.made:
                return step.made.within(self._work)
        return self.place_of_step(self.all[0]) if self.all else NOWHERE

    def place_of_fit(self, step: Step) -> CodePlace:
        return step.fitted.within(self._work) if step.fitted else NOWHERE

    def _nearest_to_column(self) -> Step | None:
        """Prefer a step that gets a share of the columns to one that gets them all."""
        for step in self.on_path:
            if any(holder.layout == "groups" for holder in self.holders(step)):
                return step
        return next(iter(self.on_path or self.singles), None)

    def _number(self, step: Step) -> int:
        return next(number for number, other in enumerate(self.all) if other is step)

    def _first_known(self, places: Iterable[Place | None], step: Step) -> CodePlace:
        """A step that a library made, such as for "passthrough", is placed at its holder."""
        for place in [*places, *(holder.made for holder in self.holders(step))]:
            if place:
                return place.within(self._work)
        return NOWHERE


def ask_for_place(work: Work, operation: str, **arguments: Any) -> Any:
    """Code that fails while we look for a place only leaves the place unknown."""
    try:
        return work.ask_for_place(operation, **arguments)
    except StudentError:
        return None


def read_place(work: Work, reply: Any) -> CodePlace:
    try:
        return Place.model_validate(reply).within(work)
    except ValidationError:
        return NOWHERE


def named(step: Step | None, otherwise: str) -> str:
    return f"`{step.name}`" if step else otherwise
