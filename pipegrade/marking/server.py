"""Serving the marking page on this computer only, until the TA stops it."""

import logging
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from werkzeug.serving import make_server

from pipegrade.errors import UserError
from pipegrade.marking.app import LOOPBACK, create_app
from pipegrade.marking.live import LiveGrades
from pipegrade.marking.refresh import Refresher
from pipegrade.marks.classes import ClassGrades
from pipegrade.reports.update import write_reports


def serve(out: Path, port: int, announce: Callable[[str], None]) -> ClassGrades:
    """Pass the page's address to `announce`. After Ctrl-C, write the reports and return."""
    refresher = Refresher(out)
    live = LiveGrades(out, on_change=refresher.request)
    token = secrets.token_urlsafe(24)
    app = create_app(live, token, lambda: refresher.problem)
    # Its log of requests would print the token again and again.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise UserError(
            f"Can't listen on port {port}: {error.strerror}. Leave out --port."
        ) from None
    with listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    refresher.start()
    with suppress(KeyboardInterrupt):
        announce(address)
        server.serve_forever()
    refresher.stop()
    with live.lock:
        return write_reports(out)
