"""In an audit: the table of `--data`, in the form that the code asked for its own."""

from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from pipegrade.runner.worker.recorder.operation import Operation


def read_instead(path: str, operation: Operation) -> Any:
    function, options = operation.function, operation.options
    if _can_read(operation, path):
        names = options.keys() - {"filepath_or_buffer", "fname", "io"}
        return function(path, *operation.arguments[1:], **{name: options[name] for name in names})
    frame = pd.read_csv(path)
    if function.__module__.startswith("sklearn."):
        return _as_data_set(frame, operation)
    return frame


def _can_read(operation: Operation, path: str) -> bool:
    if operation.name in ("read_csv", "read_table", "loadtxt", "genfromtxt"):
        return True
    return operation.name.startswith("read_") and not path.lower().endswith(".csv")


def _as_data_set(frame: Any, operation: Operation) -> Any:
    """A data set that would be downloaded takes the file's last column as its target."""
    data, target = frame.iloc[:, :-1], frame.iloc[:, -1]
    names_of_parts = {"feature_names": list(data), "target_names": [target.name], "DESCR": ""}
    if not operation.options.get("as_frame", operation.name == "fetch_openml"):
        data, target, frame = data.to_numpy(), target.to_numpy(), None
    if operation.options.get("return_X_y"):
        return data, target
    return Bunch(data=data, target=target, frame=frame, **names_of_parts)
