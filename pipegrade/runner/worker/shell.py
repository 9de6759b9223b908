"""IPython's shell as a worker needs it: no terminal, and outputs that are collected."""

import ast
import builtins
import contextlib
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from pipegrade.runner.worker import statements
from pipegrade.runner.worker.cell import RunningCell
from pipegrade.runner.worker.cell_outputs import Outputs, Publisher, Stream
from pipegrade.runner.worker.failures import Failures
from pipegrade.runner.worker.given_cells import GivenCell
from pipegrade.runner.worker.magics import capture_name
from pipegrade.runner.worker.names import bound_since, identities_in
from pipegrade.runner.worker.recorder.functions import rewritten
from pipegrade.runner.worker.recorder.recorder import Recorder

_MOST_NOTES = 20


class _WithoutAsserts(ast.NodeTransformer):
    """What a student asserts of the real table, such as its length, needn't hold in a twin."""

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)


class Shell(InteractiveShell):
    display_formatter: Any
    cell: RunningCell | None = None
    """The cell that is running. There is none while a check calls the student's code."""
    recorder: Recorder | None = None
    """There is none for a lab whose tests don't ask about rows."""

    @classmethod
    def start(cls) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        config.InlineBackend.print_figure_kwargs = {"dpi": 72}
        shell = cls.instance(config=config, display_pub_class=Publisher)
        setattr(builtins, statements.STARTS, shell._starts)
        setattr(builtins, statements.PASSES_OVER, shell._passes_over)
        return shell

    def begin(self, output_limit: int, rerun: bool, announce: Callable[[int], None]) -> None:
        """Start a run. A rerun shows nothing, and goes on after errors so that all are known."""
        self.outputs = Outputs(0 if rerun else output_limit)
        self.is_rerun, self.announce = rerun, announce
        self.failures = Failures(self.user_ns)
        self._notes: list[str] = []
        self.ast_transformers = [_WithoutAsserts()] if rerun else []
        self.display_formatter.active_types = [] if rerun else ["text/plain", "image/png"]

    def run(
        self,
        source: str,
        number: int,
        skip: list[int],
        last: int | None,
        ran: bool = False,
        printed: str = "",
        handout: tuple[str, list[str]] | None = None,
    ) -> dict[str, Any]:
        """Run a cell, and give what `replies.CellReport` holds."""
        given = GivenCell(*handout, self.user_ns, self.note) if handout else None
        cell = self.cell = RunningCell(self, source, number, skip, last, ran, given)
        self._printed_for_author = printed
        sys.stdout, sys.stderr = Stream("stdout", self.outputs), Stream("stderr", self.outputs)
        before = identities_in(self.user_ns)
        with self.builtin_trap, self._capturing(source):
            cell.run()
            self.events.trigger("post_execute")  # shows the plots
        notes, self._notes, self.cell = self._notes, [], None
        return {
            "outputs": self.outputs.take(),
            "errors": cell.errors,
            "stopped_at": cell.stopped_at,
            "notes": notes,
            "bound": bound_since(before, self.user_ns),
        }

    @contextlib.contextmanager
    def _capturing(self, source: str) -> Iterator[None]:
        """Do what `%%capture NAME` does. The cell still runs one statement at a time."""
        name = capture_name(source)
        if not name:
            yield
            return
        with capture_output() as captured:
            yield
        self.user_ns[name] = captured

    def show(self, value: Any, quietly: bool) -> None:
        """Show a cell's last value."""
        if value is None:
            return
        self.user_ns["_"] = value
        if self.outputs.room > 0 and not quietly:
            self.outputs.show(self.display_formatter.format(value)[0])

    def note(self, message: str) -> None:
        if message not in self._notes and len(self._notes) < _MOST_NOTES:
            self._notes.append(message)

    def typed_answer(self, prompt: Any = "", stream: Any = None) -> str:
        """Stand in for `input()`: a saved notebook shows what was typed after each prompt."""
        question = str(prompt).strip()
        if not question or question not in self._printed_for_author:
            raise EOFError("nobody can type an answer during grading")
        after = self._printed_for_author.partition(question)[2]
        typed, _, self._printed_for_author = after.partition("\n")
        self.note("Nobody can type during grading, so `input()` gave what you had typed.")
        return typed.strip()

    def _starts(self, position: int) -> bool:
        return self.cell is None or self.cell.starts(position)

    def _passes_over(self, number: int) -> bool:
        return self.cell is not None and self.cell.passes_over(number, sys._getframe(1))

    def safe_execfile(self, path: Any, *namespaces: Any, **_: Any) -> None:  # type: ignore[override]
        """`%run` must show the recorder what a script does, as a cell does."""
        tree = ast.parse(Path(path).read_bytes(), path)
        exec(compile(rewritten(tree, str(path)), path, "exec"), *namespaces)

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Magics such as `%run` report their errors here, and don't raise them."""
        error = (exc_tuple or sys.exc_info())[1]
        if error and self.cell:
            self.cell.record(error)

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def system(self, command: str) -> None:
        """`!` lines. IPython's own version needs a terminal, which confinement refuses."""
        if self._skips(command):
            return
        with subprocess.Popen(
            self.var_expand(command, depth=1),
            shell=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            while process.stdout and (text := process.stdout.read(8192)):
                sys.stdout.write(text)
        self.user_ns["_exit_code"] = process.returncode

    def _skips(self, command: str) -> bool:
        words = {word.rpartition("/")[2] for word in command.split()}
        if words & {"pip", "pip3", "conda", "mamba", "uv", "apt", "apt-get"}:
            self.note("A package command was skipped: the grader has its own libraries.")
        elif words & {"wget", "curl", "gdown", "kaggle", "git"}:
            self.note("A download was skipped: the grader has no network, but has the lab's data.")
        else:
            return False
        return True

    def ask_exit(self) -> None:
        self.note("`exit()` was ignored, so that the rest of the notebook could be graded.")

    def enable_gui(self, gui: Any = None) -> None:
        """There is no window to drive."""

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return super().enable_matplotlib("inline")
