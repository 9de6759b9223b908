"""Finding Docker or podman, and making the grading image with it."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile

from pipegrade.errors import UserError
from pipegrade.lab import Lab
from pipegrade.routes.package import package_source, requirements, shipped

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


def ensure_image(engine: str, lab: Lab, stage: str = "") -> str:
    """Build the image, or one stage of it. Its name follows its content, so it is never stale."""
    scripts = shipped("setup.sh") | requirements(lab)
    files = {f"autograder/{name}": data for name, data in scripts.items()} | package_source()
    context = _as_tar(files | shipped("Dockerfile"))
    options = [f"--target={stage}"] if stage else []
    if base := os.environ.get(BASE_VARIABLE):
        options.append(f"--build-arg=BASE_IMAGE={base}")
    name = hashlib.sha256(context + repr(options).encode()).hexdigest()[:16]
    image = f"localhost/pipegrade:{name}"
    if subprocess.run([engine, "image", "inspect", image], capture_output=True).returncode == 0:
        return image

    print(f"Building {image}. The first build takes a few minutes.", file=sys.stderr)
    # The files go through a pipe, since Colima and snap's Docker can't see a temporary folder.
    build = subprocess.run(
        [engine, "build", "--tag", image, *options, "-"],
        input=context,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if build.returncode:
        last_lines = "\n".join(build.stdout.decode(errors="replace").splitlines()[-20:])
        raise UserError(
            f"The grading image couldn't be built. The build ended with:\n{last_lines}\n"
            f"Building needs the network. To start from another Debian or Ubuntu image, set "
            f"{BASE_VARIABLE}."
        )
    return image


def _as_tar(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()
