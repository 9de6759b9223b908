"""When a submission's cells last ran. Unlike a file's date, that outlasts copying."""

import re
from collections.abc import Iterator

from pipegrade.intake.student import seconds_of

# Within a cell's source or output, the quotes would be escaped.
_BY_COLAB = re.compile(rb'"executionInfo": ?\{[^{}]{0,200}?"timestamp": ?(\d{13})\b')
_BY_JUPYTERLAB = re.compile(rb'"shell\.execute_reply": ?"([\dT:.-]{19,30}Z)"')


def last_run_of(files: dict[str, bytes]) -> float | None:
    """Give the latest time that a notebook has noted, in seconds. Many note none."""
    return max((time for content in files.values() for time in _run_times(content)), default=None)


def _run_times(content: bytes) -> Iterator[float]:
    for milliseconds in _BY_COLAB.findall(content):
        yield int(milliseconds) / 1000
    for text in _BY_JUPYTERLAB.findall(content):
        if seconds := seconds_of(text.decode()):
            yield seconds
