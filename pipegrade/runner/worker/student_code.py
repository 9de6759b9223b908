"""Telling the student's code from the libraries' and from ours, and quoting it."""

import functools
import sysconfig
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

MOST_QUOTED_LINES = 4
_RECORDER = str(Path(__file__).with_name("recorder"))
_NOT_STUDENTS = (
    "<frozen",
    str(Path(__file__).parents[2]) + "/",
    sysconfig.get_path("stdlib"),
)


@functools.lru_cache(maxsize=4096)
def is_student_code(filename: str) -> bool:
    installed = "site-packages" in filename or "dist-packages" in filename
    return not installed and not filename.startswith(_NOT_STUDENTS)


def caller_of(frame: FrameType) -> FrameType | None:
    """Give the frame that made the call, as if the recorder weren't in between."""
    caller = frame.f_back
    while caller and caller.f_code.co_filename.startswith(_RECORDER):
        caller = caller.f_back
    return caller


def student_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """Give the student's frames from this one outwards, up to where we started their code."""
    while frame and frame.f_code.co_name != "_execute":
        if is_student_code(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def excerpt(lines: list[str], first: int, last: int) -> str:
    quoted = [line.rstrip()[:300] for line in lines[first - 1 : last][:MOST_QUOTED_LINES]]
    return textwrap.dedent("\n".join(quoted))
