import os
import shutil
import subprocess
import sys

import psutil
import pytest

from pipegrade.routes.container import CAPABILITIES
from pipegrade.runner import usage

MEASURE = """\
import subprocess, tempfile, psutil
from pipegrade.runner import usage
file, ids = tempfile.TemporaryFile(), {"user": 50001, "group": 50001}
other = subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=file, stderr=file, **ids)
process = psutil.Process(other.pid)
print(usage._may_look_into(process))
with usage._as_owner_of(process):
    print(process.memory_full_info().uss > 0)
print(len(usage.deleted_open_files([process])))
other.communicate()
"""


@pytest.mark.skipif(os.getuid() != 0 or not shutil.which("setpriv"), reason="needs root on Linux")
def test_root_with_a_containers_rights_measures_another_users_process():
    rights = "".join(f",+{name.lower()}" for name in CAPABILITIES)
    command = ["setpriv", f"--bounding-set=-all{rights}", sys.executable, "-c", MEASURE]
    assert subprocess.check_output(command, text=True).split() == ["False", "True", "1"]


def test_memory_still_counts_where_the_exact_figure_is_refused(monkeypatch):
    def refuse(_):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil.Process, "memory_full_info", refuse)
    held = b"x" * 50_000_000
    assert usage.private_bytes(psutil.Process()) > len(held)


def test_descendants_are_found_whichever_thread_started_them():
    sleeper = [sys.executable, "-c", "input()"]
    start = f"import subprocess, threading; run = lambda: subprocess.run({sleeper})"
    in_main = f"{start}; print(flush=True); run()"
    in_thread = f"{start}; print(flush=True); threading.Thread(target=run).start()"
    for code, expected in (("print(flush=True); input()", 0), (in_main, 1), (in_thread, 1)):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", code], **pipes) as started:
            started.stdout.readline()
            process = psutil.Process(started.pid)
            while len(process.children()) < expected:
                pass
            assert len(usage.descendants(process)) == expected
            started.communicate(b"\n")
