"""The inside of a job process: grades what `pipegrade.batch.jobs` sends, one at a time."""

import contextlib
import functools
import gc
import logging
import os
import pickle
import queue
import signal
import socket
import sys
import threading

from pipegrade.batch.jobs import ANY_LENGTH
from pipegrade.imports import import_otter_lazily, skip_iri_grammar
from pipegrade.judge import grade
from pipegrade.runner.child import interrupt_then_kill
from pipegrade.runner.environments.cache import notices
from pipegrade.runner.worker import pipe

CLEAN_UP_SECONDS = 3


class _SendToParent(logging.Handler):
    def __init__(self, parent: socket.socket) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        pipe.send(self._parent, pickle.dumps(record.getMessage()))


def _receive_orders(parent: socket.socket, orders: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent is done, interrupted or killed."""
    with contextlib.suppress(EOFError, OSError):
        while True:
            orders.put(pipe.receive(parent, ANY_LENGTH))
    interrupt_then_kill(os.getpid(), CLEAN_UP_SECONDS)


def serve(parent: socket.socket) -> None:
    parent.set_inheritable(False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive_orders, args=[parent, orders], daemon=True).start()
    notices.addHandler(_SendToParent(parent))
    while True:
        order = pickle.loads(orders.get())
        graded = grade(order.lab, order.student, order.files, secrets=order.secrets)
        # Before the reply, after which the signal to stop may come: a finalizer would swallow it.
        _collect_garbage()
        pipe.send(parent, pickle.dumps(graded))


def _collect_garbage() -> None:
    gc.collect()
    _freeze_once()


@functools.cache
def _freeze_once() -> None:
    """What outlives the first submission is mostly libraries, which later collections pass over."""
    gc.freeze()


if __name__ == "__main__":
    skip_iri_grammar()
    import_otter_lazily()
    gc.set_threshold(50_000)  # there is a collection after each submission anyway
    serve(socket.socket(fileno=int(sys.argv[1])))
