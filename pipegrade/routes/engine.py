"""Finding Docker or podman, and making the grading image with it."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.files import write_atomically
from pipegrade.lab import Lab
from pipegrade.routes.package import package_source, requirements, shipped, zipped

ENGINE_VARIABLE = "PIPEGRADE_CONTAINER_ENGINE"
BASE_VARIABLE = "PIPEGRADE_BASE_IMAGE"


def find_engine() -> str:
    """The first one that answers: Docker's client is often installed with no engine running."""
    chosen = os.environ.get(ENGINE_VARIABLE)
    problems = []
    for name in [chosen] if chosen else ["docker", "podman"]:
        if (engine := shutil.which(name)) is None:
            problems.append(f"{name} isn't installed")
        elif problem := _why_silent(engine):
            problems.append(f"{name} is installed but doesn't answer ({problem})")
        else:
            return engine
    advice = (
        f"Correct or unset {ENGINE_VARIABLE}"
        if chosen
        else "Install podman (on Debian or Ubuntu: sudo apt install podman) or Docker, and start it"
    )
    raise UserError(
        f"--container needs Docker or podman: {'; '.join(problems)}. "
        f"{advice}, or grade without --container."
    )


def _why_silent(engine: str) -> str:
    try:
        reply = subprocess.run([engine, "info"], capture_output=True, errors="replace", timeout=60)
    except subprocess.TimeoutExpired:
        return "no reply in a minute"
    if reply.returncode == 0:
        return ""
    return reply.stderr.strip().partition("\n")[0] or f"exit code {reply.returncode}"


def ensure_image(engine: str, lab: Lab) -> str:
    """The image's name follows all that goes into it, so a stale one is never used."""
    scripts = shipped("Dockerfile", "setup.sh") | requirements(lab)
    context = {f"autograder/{name}": data for name, data in scripts.items()} | package_source()
    base = os.environ.get(BASE_VARIABLE, "")
    image = (
        f"localhost/pipegrade:{hashlib.sha256(zipped(context) + base.encode()).hexdigest()[:16]}"
    )
    if subprocess.run([engine, "image", "inspect", image], capture_output=True).returncode == 0:
        return image

    print(f"Building {image}. The first build takes a few minutes.", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="pipegrade-image-") as folder:
        for path, content in context.items():
            write_atomically(Path(folder, path), content)
        command = [engine, "build", "--file", f"{folder}/autograder/Dockerfile", "--tag", image]
        if base:
            command += ["--build-arg", f"BASE_IMAGE={base}"]
        build = subprocess.run(
            [*command, folder], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        )
    if build.returncode:
        last_lines = "\n".join(build.stdout.splitlines()[-20:])
        raise UserError(
            f"The grading image couldn't be built. The build ended with:\n{last_lines}\n"
            f"Building needs the network. To start from another Debian or Ubuntu image, set "
            f"{BASE_VARIABLE}."
        )
    return image
