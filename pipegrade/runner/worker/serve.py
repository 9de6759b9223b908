"""A worker's life: confine itself, then run cells and answer questions until it is killed."""

import os
import socket
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import joblib

from pipegrade.runner.worker import (
    absent_imports,
    authors_folders,
    codec,
    command_line,
    confine,
    forgotten_names,
    library_caches,
    library_shortcuts,
    origins,
    pipe,
    stand_ins,
    warm_up,
)
from pipegrade.runner.worker.absent_record import RecordingWitness
from pipegrade.runner.worker.ordinary_tests import run_test
from pipegrade.runner.worker.recorder import outdated, questions
from pipegrade.runner.worker.recorder.functions import rewrite_modules_in
from pipegrade.runner.worker.recorder.hook import hook
from pipegrade.runner.worker.recorder.orders import Orders
from pipegrade.runner.worker.recorder.recorder import Recorder
from pipegrade.runner.worker.recorder.rewriting import HOOK
from pipegrade.runner.worker.remote import Handles
from pipegrade.runner.worker.seeding import replace_system_entropy, seed_everything
from pipegrade.runner.worker.shell import Shell
from pipegrade.runner.worker.tracebacks import describe_error


class Worker:
    """Made once in the template; each fork then serves one run."""

    def __init__(self) -> None:
        self.shell = Shell.start()
        stand_ins.stand_in_for_missing_tools(self.shell)
        origins.start_noting()
        library_caches.cache_lookups()
        library_shortcuts.take_shortcuts()
        warm_up.use_libraries(self.shell)
        confine.prepare()

    def serve(self, judge: socket.socket, orders: dict[str, Any]) -> None:
        self.judge, self.seed, self.pid = judge, orders["seed"], os.getpid()
        self.stepwise = orders["stepwise"]
        self.handles = Handles(self.shell.user_ns)
        judge.setblocking(True)
        self._send(self._move_in(Path(orders["scratch"]), orders))
        seed_everything(self.seed)
        while True:
            operation, arguments = codec.decode(
                pipe.receive(judge, codec.MAX_BYTES), self.handles.resolve
            )
            # As under otter, a question's ordinary tests go on with the random numbers of its cell.
            if not orders["seeds_once"] and operation not in ("test", "remote"):
                seed_everything(self.seed)
            try:
                self._send(("ok", self._answer(operation, arguments)), operation == "remote")
            except BaseException as error:
                self._send(("error", describe_error(error)))

    def _move_in(self, scratch: Path, orders: dict[str, Any]) -> dict[str, bool]:
        limits, folder = SimpleNamespace(**orders["limits"]), scratch / "notebook"
        os.chdir(folder)
        os.environ.pop("XDG_CACHE_HOME")
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
        os.environ["USER"] = "student"  # a confined process has no account to look up
        secrets = [Path(path) for path in orders["secrets"]]
        protections = confine.confine(scratch, secrets, limits, orders["confine"])
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            os.dup2(nowhere.fileno(), 2)
        # Last, so that a student's sklearn.py loses to the library.
        sys.path[:] = [*(path for path in sys.path if _listable(path)), str(folder)]
        stand_ins.map_paths(folder, orders["data"], self.shell.note)
        replace_system_entropy()
        self.shell.begin(limits.output_kb * 1024, orders["rerun"], self._announce)
        return protections

    def _start_recording(self, orders: Orders) -> None:
        recorder = self.shell.recorder = Recorder(self.shell.user_ns, orders)
        self.shell.user_ns[HOOK] = hook  # so that it travels with a function to a parallel job
        rewrite_modules_in(os.getcwd())
        if orders.audit:
            outdated.restore_old_names()
            joblib.parallel_config(backend="sequential")  # each run would start processes anew
            absent_imports.install(RecordingWitness(recorder))
            authors_folders.stand_in_for_places(Path.cwd())
            # A script may find its data by its own path, and parse its command line.
            script = self.shell.user_ns.setdefault("__file__", os.path.abspath("script.py"))
            command_line.stand_in_for_arguments(script)

    def _run_cell(self, variables: Any, original: list[Any], **cell: Any) -> dict[str, Any]:
        self.shell.user_ns.update(variables)
        recorder = self.shell.recorder
        if recorder is None:
            return self.shell.run(**cell)
        recorder.start_cell(cell["number"], original)
        if recorder.context.orders.audit and cell["ran"]:
            forgotten_names.supply(cell["source"], self.shell.user_ns)
        return self.shell.run(**cell) | {"recorded": recorder.end_cell()}

    def _answer(self, operation: str, arguments: dict[str, Any]) -> Any:
        if operation == "record":
            return self._start_recording(Orders(**arguments))
        if operation == "cell":
            return self._run_cell(**arguments)
        if operation == "test":
            problem = run_test(self.shell.user_ns, **arguments)
            self.shell.outputs.take()  # what a hidden test shows is not for the student
            return problem and problem.message
        if operation == "remote":
            return self.handles.act(**arguments)
        return questions.answer(self.shell.recorder, self.shell.user_ns, operation, arguments)

    def _announce(self, statement: int) -> None:
        self._send(("at", statement))
        if self.stepwise:  # the judge looks at the limits before the statement starts
            pipe.receive(self.judge, 0)

    def _send(self, message: Any, with_handles: bool = False) -> None:
        if os.getpid() != self.pid:
            os._exit(0)  # a fork by the student's code must not answer too
        pipe.send(self.judge, codec.encode(message, self.handles.keep if with_handles else None))


def _listable(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True
