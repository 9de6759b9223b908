"""Placeholders for libraries that audited code imports and that the environment doesn't have.

What a model is given can be seen without training it. So a placeholder takes any call, and gives
another placeholder. Whatever asks it for a table or a number gets `AbsentLibraryError`. So that the
code goes on, it guesses a text, a length, a truth value or a prediction, and tells its `Witness`.
"""

import dis
import inspect
import linecache
import numbers
import sys
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from pipegrade.runner.worker.student_code import is_student_code

OTHER_VERSION = " (another version)"
"""It follows the name of an installed library, for a part that this version doesn't have."""
_MOST_TIMES_TRUE = 100
"""A condition on a placeholder holds this often in one place, so that a loop on it ends."""
_MOST_CLASSES, _MOST_SETTINGS, _MOST_PARTS = 100, 50, 20
_OPERATORS = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()  # noqa: SIM905
_OTHER_OPERATIONS = "neg pos abs invert round lt le gt ge getitem enter".split()  # noqa: SIM905
_times_true: Counter[tuple[str, int]] = Counter()


class AbsentLibraryError(ImportError):
    """The code needs values that only the real library could have worked out."""


def why_needed(library: str) -> str:
    """Say why code that needs a library's results is untested, and what to do next."""
    return (
        f"The code needs results of `{library}`, which is not installed. Hand it in if it is the "
        "student's own module, or else add it to `libraries` in otter_config.json."
    )


def is_placeholder(value: object) -> bool:
    return issubclass(type(value), Placeholder)


def library_of(placeholder: "Placeholder") -> str:
    return placeholder._path.partition(".")[0]


class Witness:
    """What placeholders report to. This one keeps nothing."""

    def note_use(self, library: str) -> None:
        """One of the library's placeholders is called."""

    def guess(self, kind: str, library: str) -> int:
        """A "truth" or a "value" is made up. Give 0 for the usual one, or more for another."""
        return 0

    def as_at_first(self, count: int) -> int:
        """Give the whole number that a rerun's original had in place of this one."""
        return count

    def name_rows(self, values: list[Any]) -> list[str]:
        """Give a name for the rows of each table among these values."""
        return []

    def note_rows(self, library: str, given: list[str], earlier: frozenset[str]) -> None:
        """A placeholder is given some rows, and may have learned from the `earlier` ones."""

    def note_change(self, library: str) -> None:
        """The library was to change a table in place."""


witness = Witness()


class _Classifier(ClassifierMixin, BaseEstimator):
    pass


class Placeholder:
    """Stands for an absent library, or for anything that came from it."""

    _path = "library"
    """The dotted name by which the code reached it."""
    classes_ = np.array([0, 1])
    """The distinct labels that it was fitted on."""
    _is_network = False
    """It was compiled, so it predicts a column for each output, as a neural network does."""
    _settings: tuple[tuple[str, Any], ...] = ()
    """The numbers and texts that it and its parts were made with, which tell models apart."""
    _rows: frozenset[str] = frozenset()
    """The names of the rows that it and its parts were given, other than to predict them."""
    _is_made = False
    """A call has made it, so it is no module or class, and its methods may change it."""
    _owner: "Placeholder | None" = None
    """The made placeholder whose attribute it is."""
    __pandas_priority__ = 5000  # so that pandas leaves arithmetic with a table to us

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __init_subclass__(cls, **_: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return []
        if name == "__name__":
            return self._path.rpartition(".")[2]
        if name.startswith("_") and name != "__version__":
            raise AttributeError(name)
        attribute = self._another()
        attribute._path = f"{self._path}.{name}"
        attribute._owner = self if self._is_made else None
        return attribute

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        self._note_use()
        if len(arguments) == 1 and not options and _is_definition(arguments[0]):
            return arguments[0]
        if self._path.endswith(".to_categorical"):
            return _to_categorical(*arguments, **options)
        result = self._another()
        if not self._is_made:
            result._settings += _plain_settings([*enumerate(arguments), *options.items()])
        result._is_made = True
        result._take_in(arguments, options)
        if self._owner is not None:
            self._owner._settings, self._owner._rows = result._settings, result._rows
        return result

    def __mro_entries__(self, _: Any) -> tuple[type]:
        return (type("Placeholder", (Placeholder,), {"_path": self._path}),)

    def __instancecheck__(self, value: object) -> bool:
        return is_placeholder(value)

    def __repr__(self) -> str:
        if other := self._guess("value"):
            return f"<the placeholder number {other} for {self._path}>"
        return f"<placeholder for {self._path}>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __setitem__(self, *_: Any) -> None:
        pass

    def __exit__(self, *_: Any) -> None:
        pass

    def __eq__(self, other: object) -> Any:
        return self._another() if _is_asked_for_data() else self is other

    def __ne__(self, other: object) -> Any:
        return self._another() if _is_asked_for_data() else self is not other

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        if not _is_asked_for_data():
            return True
        frame = sys._getframe(1)
        place = frame.f_code.co_name, frame.f_lineno
        _times_true[place] += 1
        is_true = _times_true[place] <= _MOST_TIMES_TRUE
        return not is_true if self._guess("truth") else is_true

    def __len__(self) -> int:
        if not is_asked_by_student():
            raise self._no_values()
        return 1 + self._guess("value") % 3

    def __iter__(self) -> Iterator[Any]:
        """Give as many items as an assignment such as `loss, accuracy = ...` unpacks, or one."""
        if not is_asked_by_student():
            raise self._no_values()
        instruction = _running_instruction(sys._getframe(1))
        count = instruction.argval if instruction.opname == "UNPACK_SEQUENCE" else len(self)
        return iter([self._another() for _ in range(count)])

    def __float__(self) -> float:
        """It is a number only to be printed, as in `"%.2f" % loss`."""
        if _running_instruction(sys._getframe(1)).argrepr != "%":
            raise self._no_values()
        return float(self._guess("value"))

    def __int__(self) -> int:
        if _running_instruction(sys._getframe(1)).argrepr != "%":
            raise self._no_values()
        return self._guess("value")

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise self._no_values()

    def _another(self, *_: Any, **__: Any) -> "Placeholder":
        other = placeholder_for(self._path)
        other._settings, other._rows, other._is_made = self._settings, self._rows, self._is_made
        return other

    __array_ufunc__ = __array_function__ = _another

    def _no_values(self) -> AbsentLibraryError:
        return AbsentLibraryError(why_needed(library_of(self)), name=library_of(self))

    def _note_use(self) -> None:
        witness.note_use(library_of(self))

    def _guess(self, kind: str) -> int:
        return witness.guess(kind, library_of(self))

    def _take_in(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        """Keep what a call was given, since the real library might have learned from it."""
        values = _flattened([*arguments, *options.values()])
        for part in filter(is_placeholder, values):
            self._settings = (self._settings + part._settings)[:_MOST_SETTINGS]
            self._rows |= part._rows
        rows = witness.name_rows(values)
        witness.note_rows(library_of(self), rows, self._rows)
        self._rows |= frozenset(rows)
        if rows and options.get("inplace") is True:
            witness.note_change(library_of(self))

    # As a model. It learns nothing but the labels, so that metrics of its predictions run.

    def compile(self, *_: Any, **__: Any) -> "Placeholder":
        self._is_network = True
        return self

    def fit(self, *arguments: Any, **options: Any) -> "Placeholder":
        self._note_use()
        self._take_in(arguments, options)
        given = [*arguments, *options.values()][:2]
        tables = [each for each in given if not is_placeholder(each) and _row_count(each)]
        if len(tables) == 2:
            self.classes_ = _distinct(tables[1])
        return self

    def predict(self, *arguments: Any, **options: Any) -> Any:
        labels = self.classes_
        if self._is_network and labels.ndim == 1:
            labels = _as_outputs(labels)
        return self._repeated(labels, [*arguments, *options.values()])

    forecast = predict

    def predict_proba(self, *arguments: Any, **options: Any) -> Any:
        certainties = np.eye(min(len(self.classes_), _MOST_CLASSES))
        return self._repeated(certainties, [*arguments, *options.values()])

    def decision_function(self, *arguments: Any, **options: Any) -> Any:
        certainties = self.predict_proba(*arguments, **options)
        return certainties[:, -1] if len(self.classes_) <= 2 else certainties

    def score(self, *_: Any, **__: Any) -> float:
        return 0.5 / (1 + self._guess("value"))

    def get_params(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {f"{name}_{number}": value for number, (name, value) in enumerate(self._settings)}

    def set_params(self, **_: Any) -> "Placeholder":
        return self

    def __sklearn_clone__(self) -> "Placeholder":
        return self._another()

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        model = _Classifier() if "Classifier" in self._path else BaseEstimator()
        return model.__sklearn_tags__()

    def _repeated(self, answers: np.ndarray, given: list[Any]) -> Any:
        """Give one answer for each row. A forecast is given a number of rows instead."""
        self._note_use()
        if not given or is_placeholder(given[0]):
            return self._another()
        count = given[0] if isinstance(given[0], numbers.Integral) else _row_count(given[0])
        if not count:
            return self._another()
        shift = min(self._guess("value"), 1)
        return answers[(np.arange(int(count)) + shift) % len(answers)]


for _name in [*_OPERATORS, *(f"r{name}" for name in _OPERATORS), *_OTHER_OPERATIONS]:
    setattr(Placeholder, f"__{_name}__", Placeholder._another)


def placeholder_for(path: str) -> Placeholder:
    placeholder = Placeholder()
    placeholder._path = path
    return placeholder


def _is_definition(value: object) -> bool:
    """A decorator must give back the student's function."""
    if not inspect.isfunction(value):
        return False
    # The code of a decorated function begins at its first decorator.
    first_line = linecache.getline(value.__code__.co_filename, value.__code__.co_firstlineno)
    return first_line.lstrip().startswith("@")


def _plain_settings(arguments: list[tuple[Any, Any]]) -> tuple[tuple[str, Any], ...]:
    """A whole number may be a layer's size, which counts the classes or columns of all rows."""
    settings: list[tuple[str, Any]] = []
    for name, value in arguments:
        if isinstance(value, numbers.Integral):
            settings.append((str(name), witness.as_at_first(int(value))))
        elif isinstance(value, numbers.Real | str):
            settings.append((str(name), value))
    return tuple(settings)


def _to_categorical(y: Any, num_classes: int | None = None, **_: Any) -> np.ndarray:
    """Keras's one-hot labels, which the code may split as any others."""
    labels = np.asarray(y, int).ravel()
    return np.eye(max(num_classes or 0, labels.max() + 1))[labels]


def _flattened(values: list[Any]) -> list[Any]:
    """Put what short lists and tuples hold in their place, as for the layers of a network."""
    flat = []
    for value in values:
        if isinstance(value, list | tuple) and len(value) <= _MOST_PARTS:
            flat += _flattened(list(value))
        else:
            flat.append(value)
    return flat


def _asking_frame() -> FrameType:
    """A call of the student's may pass through the recorder."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pipegrade."):
        frame = frame.f_back
    return frame


def is_asked_by_student() -> bool:
    return is_student_code(_asking_frame().f_code.co_filename)


def _is_asked_for_data() -> bool:
    """pandas compares each value of a column. Other libraries only look at their arguments."""
    module = _asking_frame().f_globals.get("__name__", "")
    return module.startswith("pandas.core.ops") or is_asked_by_student()


def _running_instruction(frame: FrameType) -> dis.Instruction:
    begun = [each for each in dis.get_instructions(frame.f_code) if each.offset <= frame.f_lasti]
    return begun[-1]


def _row_count(value: Any) -> int:
    """A list of tables is the several inputs of one network. What is no table has no rows."""
    if isinstance(value, list | tuple) and value and getattr(value[0], "ndim", 0) == 2:
        value = value[0]
    if isinstance(value, list | tuple):
        return len(value)
    shape = getattr(value, "shape", ())
    return shape[0] if isinstance(shape, tuple) and shape else 0


def _distinct(labels: Any) -> np.ndarray:
    values = np.asarray(labels)
    if values.ndim > 1:
        return np.unique(values.astype(float), axis=0)
    if values.dtype == object:
        return np.array(sorted(set(values), key=str), dtype=object)
    return np.unique(values)


def _as_outputs(labels: np.ndarray) -> np.ndarray:
    """A network has an output for each of several classes, and otherwise a single one."""
    if labels.dtype.kind in "iu" and 2 < len(labels) <= _MOST_CLASSES:
        return np.eye(len(labels))
    return labels.reshape(-1, 1)
