"""`pipegrade grade --container`: the same command, run once for the whole class in a container."""

import csv
import io
import os
import posixpath
import re
import shutil
import subprocess
import sys
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.judge.evidence import FORCE_VARIABLE
from pipegrade.lab import Lab
from pipegrade.routes.container_engine import ensure_image, find_engine
from pipegrade.routes.package import zipped

# Only root can enter /grading in the image, and student code runs as another user.
HOST_INSIDE = "/grading/host"
# What the judge needs to hand a folder to that user, become it, stop it and clean up after it.
CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID"]
JUDGE_MB, JUDGE_PROCESSES = 512, 32
OUR_EXIT_CODES = (0, 1, 2, 130)


def grade_in_container(lab: Lab, submissions: Path, out: Path, jobs: int | None) -> int:
    """Returns the exit code of `pipegrade grade` in there."""
    if not submissions.exists():
        raise UserError(f"There is no {submissions}. Give a notebook, a folder or a zip.")
    engine = find_engine()
    image = ensure_image(engine, lab)
    out.mkdir(parents=True, exist_ok=True)
    mounts = _mount(out)
    if not submissions.samefile(out):  # a regrade of what the results folder holds
        mounts = [*_mount(submissions, "readonly"), *mounts]
    # Not in a temporary folder, which Colima and snap's Docker can't see. The container takes it.
    lab_zip = out / f".lab-{os.getpid()}.zip"
    try:
        lab_zip.write_bytes(zipped(lab.packed()))
        code = _run(
            [
                *(engine, "run", "--rm", "--interactive"),
                *confinement(lab, jobs or os.cpu_count() or 1),
                *mounts,
                *_terminal(),
                f"--env={FORCE_VARIABLE}={os.environ.get(FORCE_VARIABLE, '')}",
                *(image, "python", "-m", "pipegrade.routes.container_main"),
                *(_inside(Path.cwd()), *map(_relative, (lab_zip, submissions, out))),
                *([f"--jobs={jobs}"] if jobs else []),
            ]
        )
    finally:
        lab_zip.unlink(missing_ok=True)
    if code not in OUR_EXIT_CODES:
        raise UserError(
            f"The container stopped with exit code {code}. Any message above is {engine}'s. "
            "Finished results are kept: the same command goes on where this one stopped."
        )
    return code


def confinement(lab: Lab, jobs: int) -> list[str]:
    limits = lab.config.limits
    # A submission and its leakage twin can be alive together.
    memory = f"{JUDGE_MB + jobs * (JUDGE_MB + 2 * limits.memory_mb)}m"
    processes = JUDGE_PROCESSES + jobs * (JUDGE_PROCESSES + 2 * limits.processes)
    return [
        "--network=none",
        f"--memory={memory}",
        f"--memory-swap={memory}",
        f"--pids-limit={processes}",
        "--cap-drop=ALL",
        *(f"--cap-add={name}" for name in CAPABILITIES),
        "--security-opt=no-new-privileges",
        # With SELinux, the other way to read the mounts would be to relabel the user's files.
        "--security-opt=label=disable",
    ]


def _inside(path: Path) -> str:
    """Mounts mirror the host's layout, so that the relative paths in messages hold outside too."""
    drive, *parts = path.resolve().parts
    return posixpath.join(HOST_INSIDE, re.sub(r"\W", "", drive), *parts)


def _relative(path: Path) -> str:
    return "./" + posixpath.relpath(_inside(path), _inside(Path.cwd()))


def _mount(source: Path, *options: str) -> list[str]:
    # Both engines read this option as a line of CSV, so a comma in a path needs quoting.
    line = io.StringIO()
    fields = ["type=bind", f"source={source.resolve()}", f"target={_inside(source)}", *options]
    csv.writer(line, lineterminator="").writerow(fields)
    return ["--mount", line.getvalue()]


def _terminal() -> list[str]:
    """Lets the progress bar draw, although the container has no terminal of its own."""
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        return []
    width = shutil.get_terminal_size().columns
    return ["--env=FORCE_COLOR=1", "--env=TERM=xterm", f"--env=COLUMNS={width}"]


def _run(command: list[str]) -> int:
    """The container stops when its input closes: on Ctrl-C, and also if we are killed."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as client:
        assert client.stdin is not None
        try:
            return client.wait()
        except KeyboardInterrupt:
            client.stdin.close()
            return client.wait()
