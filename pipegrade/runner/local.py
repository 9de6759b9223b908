"""Work in this process: a kernel under stock otter or nbgrader, or a function in a pytest test."""

import inspect
import re
import textwrap
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pipegrade.config import CONFIG_NAME, Config, parse_config
from pipegrade.results import DOUBT
from pipegrade.runner.replies import CodeError, StudentError
from pipegrade.runner.run import Cells, Run
from pipegrade.runner.settings import RunSettings
from pipegrade.runner.work import CodePlace, PipedWork, Reruns, Source, Work, place_in
from pipegrade.runner.worker import codec, tracebacks
from pipegrade.runner.worker.recorder.orders import Orders

_SEED = Config().seed
_GRADER_CELL = re.compile(r"(from|import) pipegrade|BEGIN HIDDEN TESTS|init_grading_mode")
_LARGEST_SUPPORT_FILE = 20 * 2**20


class NeedsReview(AssertionError):
    """A check could neither pass nor fail. In pytest no person will look, so it mustn't pass."""


class LocalWork(Work):
    def __init__(self, namespace: Mapping[str, Any], folder: Path = Path()) -> None:
        super().__init__()
        self.namespace, self.folder = namespace, folder
        self._recorder: Any = None

    def ask(self, operation: str, **arguments: Any) -> Any:
        # Imported here so that the judge, which only uses the pipe, needn't load scikit-learn.
        from pipegrade.runner.worker.recorder import questions
        from pipegrade.runner.worker.seeding import seeded

        try:
            # Through the codec both ways: copies only, and just what the pipe would carry.
            arguments = codec.decode(codec.encode(arguments))
            with seeded(_SEED):
                reply = questions.answer(self._recorder, self.namespace, operation, arguments)
            return codec.decode(codec.encode(reply))
        except Exception as error:
            raise StudentError(CodeError(**tracebacks.describe_error(error))) from None

    def read(self, path: str) -> bytes:
        return (self.folder / path).read_bytes()

    def original(self) -> Work | None:
        return None

    def cannot_judge(self, reason: str, variable: str = "") -> None:
        raise NeedsReview(reason)


class FunctionWork(LocalWork):
    """The variables that a function returns when it is given the lab's table.

    The call is recorded just as one statement of a notebook is.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        content: bytes,
        read_table: Callable[[bytes], pd.DataFrame],
        orders: Orders | None = None,
        original: list[Any] | None = None,
    ) -> None:
        from pipegrade.runner.worker.origins import start_noting
        from pipegrade.runner.worker.recorder.functions import rewriting_functions_of
        from pipegrade.runner.worker.recorder.recorder import Recorder
        from pipegrade.runner.worker.seeding import seeded

        super().__init__({})
        start_noting()
        self._function, self._content, self._read_table = function, content, read_table
        self._errors: list[CodeError] = []
        recorder = self._recorder = Recorder({}, orders or Orders())
        recorder.start_cell(0, original or [])
        table = recorder.reader.admit(read_table(content))
        try:
            with rewriting_functions_of(function), seeded(_SEED), warnings.catch_warnings():
                if orders:  # what our own table causes is no concern of the test's
                    warnings.simplefilter("ignore")
                with recorder.recording():
                    self._execute(table)
        except Exception as error:
            if orders is None:
                raise
            self._errors.append(CodeError(**tracebacks.describe_error(error)))
        self._recorded = recorder.end_cell()

    def _execute(self, table: pd.DataFrame) -> None:
        self.namespace = self._function(table)

    def read(self, path: str) -> bytes:
        return self._content

    def original(self) -> Work:
        return self

    def _run_again(self, orders: Orders) -> Work:
        return FunctionWork(self._function, self._content, self._read_table, orders, self._recorded)

    def recorded(self) -> list[Any]:
        return self._recorded

    def sources(self) -> list[Source]:
        try:
            lines, start = inspect.getsourcelines(getattr(self._function, "func", self._function))
        except (OSError, TypeError):
            return []
        return [Source(None, textwrap.dedent("".join(lines)), start)]

    def place_of(self, name: str) -> CodePlace:
        for source in self.sources():
            place = place_in(source.text, None, name)
            if place.line:
                return place._replace(line=place.line + source.first_line - 1)
        return CodePlace()

    def new_errors(self) -> list[CodeError]:
        return self._errors


class _Kernel:
    """Replays a kernel's inputs in workers, where a twin can't disturb the student's variables."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.folder = shell, Path(shell.starting_dir)
        self.cells: Cells = []
        self._seen = 0
        self._runs: dict[str, tuple[Run, Reruns]] = {}
        self._work: KernelWork | None = None

    def work(self, data: str) -> "KernelWork":
        history = self.shell.history_manager.input_hist_raw
        fresh = [
            (number, source)
            for number, source in enumerate(history[self._seen :], self._seen)
            if not _GRADER_CELL.search(source)
        ]
        self._seen = len(history)
        if fresh or self._work is None or self._work.data != data:
            self.cells += fresh
            self._work = KernelWork(self, data)
        return self._work

    def replay(self, data: str) -> Work:
        if data not in self._runs:
            own = [path for path in self.folder.rglob("*") if _is_support(path, self.folder)]
            files = {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in own}
            if data:
                # The lab's table is the one that the test names, wherever others of its name lie.
                files = {name: files[name] for name in files if Path(name).name != Path(data).name}
                files[data] = (self.folder / data).read_bytes()
            config = self._config()
            settings = RunSettings(
                config.limits, config.seed, [data] if data else [], confine=False
            )
            self._runs[data] = (Run(self.cells, files, settings), {})
        run, reruns = self._runs[data]
        run.settings.deadline = None  # a kernel may sit idle for hours between two checks
        run.advance(len(self.cells))
        return PipedWork(run, reruns)

    def _config(self) -> Config:
        for path in (self.folder / CONFIG_NAME, self.folder / "../source" / CONFIG_NAME):
            if path.is_file():
                return parse_config(path.read_bytes(), str(path))
        return Config()


class KernelWork(LocalWork):
    def __init__(self, kernel: _Kernel, data: str) -> None:
        super().__init__(kernel.shell.user_ns, kernel.folder)
        self._kernel, self.data = kernel, data
        self._replay: Work | None = None

    def original(self) -> Work:
        # A replay, since the kernel's own run may not have been seeded.
        self._replay = self._replay or self._kernel.replay(self.data)
        return self._replay

    def ask(self, operation: str, **arguments: Any) -> Any:
        if "route" in arguments and "orders" not in arguments:
            return super().ask(operation, **arguments)
        return self.original().ask(operation, **arguments)  # only the replay was recorded

    def recorded(self) -> list[Any]:
        return self.original().recorded()

    def sources(self) -> list[Source]:
        return [Source(None, text) for _, text in self._kernel.cells]

    def ask_for_place(self, operation: str, **arguments: Any) -> Any:
        # The kernel made its estimators before any test was there to note where.
        return self.original().ask(operation, **arguments)

    def place_of(self, name: str) -> CodePlace:
        places = [place_in(source, None, name) for _, source in self._kernel.cells]
        return next((place for place in reversed(places) if place.line), CodePlace())

    def request_review(self, reason: str) -> None:
        print(DOUBT + reason)  # not a warning: stderr costs marks in nbgrader

    def cannot_judge(self, reason: str, variable: str = "") -> None:
        self.request_review(reason)


_kernel: _Kernel | None = None


def local_work(namespace: Mapping[str, Any], data: str) -> Work:
    global _kernel
    from IPython import get_ipython

    shell = get_ipython()
    if shell is None or namespace is not shell.user_ns:
        return LocalWork(namespace)
    _kernel = _kernel or _Kernel(shell)
    return _kernel.work(data)


def _is_support(path: Path, folder: Path) -> bool:
    parts = path.relative_to(folder).parts
    hidden = parts[0] in ("tests", "pipegrade") or any(part.startswith(".") for part in parts)
    return not hidden and path.is_file() and path.stat().st_size < _LARGEST_SUPPORT_FILE
