"""The autograder zip, which serves Gradescope, `otter run` and `otter grade`."""

import io
import zipfile
from pathlib import Path

from pipegrade.files import write_atomically
from pipegrade.lab import PACKAGE, Lab, bundled_course

SCRIPTS = ["setup.sh", "run_autograder"]
EXTRA_REQUIREMENTS = "requirements.extra.txt"


def write_autograder_zip(lab: Lab, generated_zip: Path, target: Path) -> None:
    """Rewrites the zip that `otter generate` made around our own scripts and runner."""
    with zipfile.ZipFile(generated_zip) as generated:
        # Nothing reads it, but otter's Dockerfile fails without it.
        entries = {"environment.yml": generated.read("environment.yml")}
    packed = lab.packed()
    entries |= packed
    # `otter grade` leaves unknown top-level files behind and drops our settings, but keeps tests/.
    entries |= {f"tests/{name}": data for name, data in packed.items() if "/" not in name}
    # Only files/ reaches the notebook's folder under `otter run`, where hidden tests import it.
    entries |= {f"files/{path}": data for path, data in package_source().items()}
    entries |= shipped(*SCRIPTS, "run_otter.py") | requirements(lab)
    write_atomically(target, zipped(entries))


def shipped(*names: str) -> dict[str, bytes]:
    """Files of pipegrade's own autograder/ folder, which match this version of the package."""
    return {name: (bundled_course() / "autograder" / name).read_bytes() for name in names}


def requirements(lab: Lab) -> dict[str, bytes]:
    """Our pins, and the course's further packages if it names any."""
    found = shipped("requirements.txt")
    if lab.origin is None:
        return found
    is_course = lab.origin.is_dir()
    folder = lab.origin / "autograder" if is_course else zipfile.Path(lab.origin)
    if (folder / EXTRA_REQUIREMENTS).is_file():
        found[EXTRA_REQUIREMENTS] = (folder / EXTRA_REQUIREMENTS).read_bytes()
    return found


def package_source() -> dict[str, bytes]:
    """pipegrade itself, without the bundled course and its solutions."""
    paths = (path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*")) if path.is_file())
    return {
        f"pipegrade/{path.as_posix()}": (PACKAGE / path).read_bytes()
        for path in paths
        if path.parts[0] != "bundled"
        and not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }


def zipped(entries: dict[str, bytes]) -> bytes:
    """The same entries always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(entries.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, so that the modes count
            entry.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
