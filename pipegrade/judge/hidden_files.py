"""A lab's hidden files, which tests read in the judge and which never reach a worker."""

import contextlib
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from pipegrade.files import write_atomically
from pipegrade.judge.otter_files import CaseCode
from pipegrade.lab import Lab
from pipegrade.runner.otter_env import PipedEnv
from pipegrade.runner.worker.names import words
from pipegrade.runner.worker.ordinary_tests import problem_of, run_test


def readable(lab: Lab) -> contextlib.AbstractContextManager[None]:
    if not lab.hidden_files:
        return contextlib.nullcontext()
    return among_files(lab.files | lab.hidden_files)


@contextlib.contextmanager
def among_files(files: dict[str, bytes]) -> Iterator[None]:
    """Let tests open and import these files by their relative paths."""
    with tempfile.TemporaryDirectory(prefix="pipegrade-tests-") as folder:
        for path, content in files.items():
            write_atomically(Path(folder, path), content)
        sys.path.append(folder)
        try:
            with contextlib.chdir(folder):
                yield
        finally:
            sys.path.remove(folder)


def named_in(code: CaseCode, lab: Lab) -> bool:
    """Tell whether a test names a hidden file, or a folder that holds only hidden files."""
    released = {part for path in lab.files for part in PurePosixPath(path).parts}
    parts = {part for path in lab.hidden_files for part in PurePosixPath(path).parts} - released
    names = [re.escape(part.removesuffix(".py")) for part in parts]
    text = f"{code.setup}\n{code.body}"
    return any(re.search(rf"""(["'/]|import |from ){name}\b""", text) for name in names)


def problem_in_judge(code: CaseCode, hidden: bool, env: PipedEnv) -> str | None:
    """Run an ordinary test where the hidden files are. It gets stand-ins for real objects."""
    variables: Mapping[str, Any] = env
    if not code.function:  # doctest needs a real dict
        try:
            variables = {name: env[name] for name in words(code.body) & set(env)}
        except (LookupError, RuntimeError, ValueError) as error:
            return problem_of(error).message
    problem = run_test(variables, code.body, code.function, code.setup, hidden)
    return problem.message if problem else None
