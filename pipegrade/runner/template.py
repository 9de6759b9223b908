"""The caller's handle on its template processes. Imports nothing heavy, so they can start first."""

import atexit
import contextlib
import json
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pipegrade.runner.child import Child
from pipegrade.runner.worker import pipe

START_SECONDS = 180
_KEPT_VARIABLES = ["LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
_BOOT = (
    "import sys; _, parent, folder, *libraries, pipe = sys.argv; "
    "sys.path.insert(0, parent); import pipegrade; del sys.path[0]; "
    "sys.path += [path for path in libraries if path not in sys.path]; "
    "from pipegrade.runner.worker.template_process import main; main(int(pipe), folder)"
)


class TemplateError(Exception):
    """Our own process failed. Never the student's fault."""


class Template(Child):
    """The process that forks workers for one Python. They and their files end with it.

    The threads of an audit share it.
    """

    def __init__(self, python: str) -> None:
        self._owner = os.getpid()
        self._workers: set[int] = set()
        self._one_request = threading.Lock()
        self.folder = Path(tempfile.mkdtemp(prefix="pipegrade-")).resolve()
        self.folder.chmod(0o711)  # a worker under another user id must reach its own folder
        package_parent = Path(__file__).resolve().parents[2]
        libraries = _library_folders() if python == sys.executable else []
        command = [python, "-s", "-P", "-c", _BOOT, str(package_parent), str(self.folder)]
        super().__init__([*command, *libraries], _variables(python, self.folder), self.folder)
        self.pipe.settimeout(START_SECONDS)
        atexit.register(self.close)

    @property
    def usable(self) -> bool:
        return self._owner == os.getpid() and self.alive

    def fork(self, worker_pipe: socket.socket, orders: dict[str, Any]) -> int:
        """Start a worker that talks on `worker_pipe`, and give its process id."""
        pid = self._request({"fork": orders}, [worker_pipe.fileno()])
        self._workers.add(pid)
        return pid

    def stop(self, pid: int) -> int:
        """End a worker and all that it started, delete its folder, and give its exit code."""
        code = self._request({"stop": pid}, [])
        self._workers.discard(pid)
        return code

    def close(self) -> None:
        if self._owner != os.getpid():
            return
        super().close()
        # A template that was killed has not cleaned up.
        while self._process.returncode and self._workers:
            with contextlib.suppress(OSError):
                os.killpg(self._workers.pop(), signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _request(self, request: dict[str, Any], descriptors: list[int]) -> int:
        if self.pipe.fileno() < 0:
            raise TemplateError("The process that runs notebooks has ended.")
        try:
            with self._one_request:
                socket.send_fds(self.pipe, [b"!"], descriptors)
                pipe.send(self.pipe, json.dumps(request).encode())
                return int(self.pipe.recv(64))
        except (OSError, ValueError):
            cause = self.cause_of_death()
            self.close()
            raise TemplateError(f"The process that runs notebooks {cause}.") from None
        except KeyboardInterrupt:
            self.close()  # its reply would answer the next request
            raise


_templates: dict[str, Template] = {}
_starting = threading.Lock()


def current(python: str = sys.executable) -> Template:
    """Give this process's template for an interpreter. A new one imports while the caller works."""
    with _starting:
        if python not in _templates or not _templates[python].usable:
            _templates[python] = Template(python)
        return _templates[python]


def close_others(python: str) -> None:
    """Free the memory of the templates for all other interpreters."""
    with _starting:
        for other in _templates.keys() - {python}:
            _templates.pop(other).close()


def _library_folders() -> list[str]:
    """Where our libraries are, which may be a user's own site folder."""
    found = set()
    for name in ("numpy", "sklearn", "IPython", "msgpack"):
        spec = find_spec(name)
        if spec and spec.origin:
            found.add(str(Path(spec.origin).parents[1]))
    return [path for path in sys.path if path in found or path.endswith("-packages")]


def _variables(python: str, home: Path) -> dict[str, str]:
    """Built from nothing, since the caller's may hold tokens."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return {
        **{name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
        "JOBLIB_MULTIPROCESSING": "0",
        "PATH": f"{Path(python).parent}:/usr/local/bin:/usr/bin:/bin",
        "HOME": str(home),
        "XDG_CACHE_HOME": cache,  # matplotlib's list of fonts is slow to make
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        # Otherwise glibc gives each large array back to the system, and is slow to get the next.
        "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20),
        "MALLOC_TRIM_THRESHOLD_": str(32 * 2**20),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
