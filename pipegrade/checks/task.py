"""What a lab's tests tell the checks: the table, its target, and the names of the split."""

import functools
import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.rows import Data
from pipegrade.checks.probing.table_format import CSV_OPTIONS, FileFormat, TableFormat
from pipegrade.runner.local import FunctionWork, LocalWork, local_work
from pipegrade.runner.otter_env import PipedEnv
from pipegrade.runner.work import Work

Env = Mapping[str, Any] | Callable[[pd.DataFrame], Mapping[str, Any]]


class Task:
    """A table and what is to be predicted from it.

    `data` is the path of a CSV file, or a DataFrame, whose types are kept. `features` are the
    columns that an answer takes: all but the target, unless given. If that is one column of text,
    a model may take it as a Series. `split` names the notebook's training rows, test rows, training
    labels and test labels. Further arguments are those that the notebook gives `pandas.read_csv`,
    such as `sep`, `decimal`, `encoding`, `dtype`, `na_values`, `parse_dates` and `index_col`.

    Example:
        task = checks.Task("data/wine.csv", target="quality", sep=";", decimal=",")
    """

    def __init__(
        self,
        data: str | os.PathLike[str] | pd.DataFrame,
        *,
        target: str,
        features: str | Sequence[str] | None = None,
        split: tuple[str, str, str, str] = ("X_train", "X_test", "y_train", "y_test"),
        **read_csv: Any,
    ) -> None:
        known = () if isinstance(data, pd.DataFrame) else CSV_OPTIONS
        if unknown := [name for name in read_csv if name not in known]:
            raise TypeError(
                f"Task has no argument {unknown[0]!r}. For a CSV file, it takes these of "
                f"read_csv's: {', '.join(CSV_OPTIONS)}."
            )
        if isinstance(data, pd.DataFrame):
            self._path, self._content, self._format = "", pickle.dumps(data), TableFormat()
        else:
            self._path, self._content, self._format = (
                os.fspath(data),
                b"",
                FileFormat.of(os.fspath(data), read_csv),
            )
        self._target, self._split = target, tuple(split)
        if isinstance(features, str):
            features = [features]
        self._features = () if features is None else tuple(features)

    def answer(self, env: Env, name: str) -> Answer:
        """Return the variable `name`.

        `env` is an otter test's `env`, a dict of variables, or a function or `functools.partial`
        that takes the table and returns such a dict.
        """
        return self.answers(env, name)[0]

    def answers(self, env: Env, *names: str) -> list[Answer]:
        work = self._work(env)
        content = self._content or work.read(self._path)
        data = _data(self._path, content, self._format, self._target, self._features, self._split)
        return [Answer(work, data, name) for name in names]

    def _work(self, env: Env) -> Work:
        if isinstance(env, PipedEnv):
            return env.work
        if callable(env):
            content = self._content or LocalWork({}).read(self._path)
            return FunctionWork(env, content, self._format.read)
        return local_work(env, self._path)


@functools.lru_cache(maxsize=8)
def _data(
    path: str,
    content: bytes,
    format: TableFormat,
    target: str,
    features: tuple[str, ...],
    split: tuple[str, ...],
) -> Data:
    advice = ' Give Task what the notebook gives read_csv, such as sep=";" or encoding="latin-1".'
    try:
        table, shown = format.table(content), format.read(content)
    except ValueError as error:
        raise ValueError(f"{path} can't be read: {str(error).strip()}.{advice}") from None
    columns = list(features or shown.columns.drop(target, errors="ignore"))
    for name in [target, *columns]:
        if name in table:
            continue
        problem = f"{path or 'The table'} has no column {name!r}; it has {list(table)}."
        if path and table.shape[1] == 1:  # The separator is probably another.
            problem += advice
        raise ValueError(problem)
    return Data(path, content, table, target, columns, split, format)
