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
