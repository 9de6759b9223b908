"""The autograder zip, which serves Gradescope, `otter run` and `otter grade`."""

import io
import zipfile
from pathlib import Path

from pipegrade.config import CURRENT
from pipegrade.files import write_atomically
from pipegrade.lab import PACKAGE, Lab, bundled_course, read_folder
from pipegrade.runner.environments import install
from pipegrade.runner.environments.catalog import environments_of
from pipegrade.text import decode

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
    """Give what setup.sh reads: our pins, the course's environments, and the installer."""
    found = shipped("requirements.txt")
    found["requirements.install.py"] = Path(install.__file__).read_bytes()
    for name, environment in environments_of(lab.config).items():
        if name != CURRENT:
            found[f"requirements.env.{name}.txt"] = environment.requirements.encode()
    extra = [*_extra_requirements(lab), *lab.config.pipegrade.libraries]
    if extra:
        found[EXTRA_REQUIREMENTS] = "".join(f"{line}\n" for line in dict.fromkeys(extra)).encode()
    return found


def _extra_requirements(lab: Lab) -> list[str]:
    """Read the packages that a course adds to the grader's own in an image."""
    if lab.origin is None:
        return []
    folder = lab.origin / "autograder" if lab.origin.is_dir() else zipfile.Path(lab.origin)
    file = folder / EXTRA_REQUIREMENTS
    return decode(file.read_bytes()).splitlines() if file.is_file() else []


def package_source() -> dict[str, bytes]:
    """pipegrade itself, without the bundled course and its solutions."""
    source = {}
    for path, content in read_folder(PACKAGE).items():
        if not path.startswith("bundled/"):
            source[f"pipegrade/{path}"] = content
    return source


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
