"""The template: imports the libraries once, then forks a worker for each run.

It never sees a test or a submission, so no worker inherits one in its memory.
"""

import contextlib
import gc
import json
import os
import shutil
import signal
import socket
import subprocess
import traceback
from typing import Any

from pipegrade.runner.worker import pipe


def main(descriptor: int, folder: str) -> None:
    control = socket.socket(fileno=descriptor)
    control.setblocking(True)
    scratch_of: dict[int, str] = {}
    gc.disable()
    from pipegrade.runner.worker.serve import Worker

    worker = Worker()
    gc.freeze()  # or each fork's collections would copy every page
    gc.set_threshold(20_000)  # a worker lives for seconds, and a collection gains it little
    gc.enable()
    try:
        while True:
            knock, descriptors, _, _ = socket.recv_fds(control, 1, 1)
            if not knock:
                break
            request = json.loads(pipe.receive(control, 2**20))
            if "fork" in request:
                reply = _fork(worker, control, descriptors[0], request["fork"])
                scratch_of[reply] = request["fork"]["scratch"]
            else:
                reply = _stop(request["stop"], scratch_of.pop(request["stop"]))
            control.sendall(str(reply).encode())
    finally:
        for pid, scratch in scratch_of.items():
            _stop(pid, scratch)
        _delete(folder)
    os._exit(0)  # unloading the libraries would only keep the caller waiting


def _fork(worker: Any, control: socket.socket, descriptor: int, orders: dict[str, Any]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            control.close()
            os.setpgid(0, 0)
            worker.serve(socket.socket(fileno=descriptor), orders)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(descriptor)
    return pid


def _stop(pid: int, scratch: str) -> int:
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:  # its orphans are ours by now
            os.waitpid(-pid, 0)
    _delete(scratch)
    return code


def _delete(folder: str) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # folders made unreadable, or nested very deep
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], check=False)
