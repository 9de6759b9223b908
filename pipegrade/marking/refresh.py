"""Writing the totals and the feedback again after entries.

A large class takes seconds, so another process does it, and the page needn't wait.
"""

import os
import subprocess
import sys
import threading
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.marks.folder import UNFINISHED_NAME

_PAUSE_SECONDS = 0.5


class Refresher(threading.Thread):
    def __init__(self, out: Path) -> None:
        super().__init__(daemon=True)
        self.problem = ""
        self._command = [sys.executable, "-P", "-m", __name__, str(out.resolve())]
        self._wanted, self._stopping = threading.Event(), threading.Event()

    def request(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wanted.set()
        self.join()

    def run(self) -> None:
        while self._wanted.wait() and not self._stopping.wait(_PAUSE_SECONDS):
            self._wanted.clear()
            ended = subprocess.run(self._command, capture_output=True, text=True, errors="replace")
            cause = ended.stderr.strip().rpartition("\n")[2]
            failed = f"The marks are saved, but the reports could not be written: {cause}"
            self.problem = failed if ended.returncode else ""


def main(out: Path) -> None:
    from pipegrade.reports.update import write_reports

    if hasattr(os, "nice"):
        os.nice(10)
    # A run of `pipegrade grade` writes them when it ends.
    if not (out / UNFINISHED_NAME).exists():
        try:
            write_reports(out)
        except (UserError, OSError) as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
