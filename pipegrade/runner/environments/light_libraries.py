"""Small libraries that projects commonly use, which an audit installs on first need.

They go into a virtual environment of their own that also sees the libraries of the one that it
adds to. So no environment changes, and grading and its images never have them.
"""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from importlib import metadata
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pipegrade.runner.environments import install
from pipegrade.runner.environments.cache import BUILD_SECONDS, cache_folder, notices
from pipegrade.runner.environments.catalog import Environment

LIGHT_LIBRARIES = {
    *("imblearn", "lightgbm", "statsmodels", "xgboost", "category_encoders", "optuna"),
    *("nltk", "textblob", "vaderSentiment", "openpyxl", "xlrd", "plotly"),
}
"""The modules for which `light.txt` is installed."""
_PRINT_PATH = "import json, sys; print(json.dumps(sys.path))"
_one_thread = threading.Lock()


def with_light_libraries(environment: Environment, python: str) -> str:
    """Give a Python that has them too, or `python` itself if they can't be installed."""
    with _one_thread:
        return _find_or_install(environment.name, python, cache_folder())


@functools.cache
def _find_or_install(name: str, python: str, cache: Path) -> str:
    try:
        folders = _library_folders(python)
        pins = _pins_beyond(folders)
        content = "\n".join([python, os.path.realpath(python), *folders, *pins])
        folder = cache / f"{name}-light-{hashlib.sha256(content.encode()).hexdigest()[:12]}"
        if not install.is_built(folder, content):
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(cache / "lock"):
                if not install.is_built(folder, content):
                    notices.warning(
                        f"Installing XGBoost, statsmodels and other light libraries in {folder}. "
                        "This is needed once."
                    )
                    _install(python, folders, pins, folder)
                    (folder / install.FINISHED).write_text(content)
    except (OSError, subprocess.SubprocessError) as error:
        cause = " ".join(str(getattr(error, "stderr", None) or error).split())[:500]
        notices.warning(
            f"The light libraries can't be installed: {cause}\n"
            "Placeholders stand in. Installing needs the network; the next run tries again."
        )
        return python
    return str(folder / "bin/python")


def _library_folders(python: str) -> list[str]:
    path = sys.path if python == sys.executable else json.loads(_run(python, "-c", _PRINT_PATH))
    return [folder for folder in path if folder.endswith("-packages")]


def _pins_beyond(folders: list[str]) -> list[str]:
    """A library that the environment has keeps its version."""
    present = {canonicalize_name(each.name or "") for each in metadata.distributions(path=folders)}
    if "xgboost" in present:
        present.add(canonicalize_name("xgboost-cpu"))
    pins = []
    for line in (Path(__file__).parent / "light.txt").read_text().splitlines():
        if not line.startswith("#") and canonicalize_name(Requirement(line).name) not in present:
            pins.append(line)
    return pins


def _install(python: str, folders: list[str], pins: list[str], folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _run(python, "-m", "venv", "--without-pip", str(folder))
    [libraries] = folder.glob("lib/python*/site-packages")
    (libraries / "environment.pth").write_text("".join(f"{each}\n" for each in folders))
    # A worker can't write here, so what isn't compiled now is compiled for every run.
    options = ["--no-deps", "--only-binary", ":all:", "--compile-bytecode", "--no-python-downloads"]
    own_python = str(folder / "bin/python")
    _run(sys.executable, "-m", "uv", "pip", "install", "--python", own_python, *options, *pins)


def _run(python: str, *arguments: str) -> str:
    """With -P and in the root folder, no module or setting of a student's is picked up."""
    done = subprocess.run(
        [python, "-P", *arguments],
        env={"UV_SYSTEM_CERTS": "1", **os.environ},
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=BUILD_SECONDS,
        check=True,
    )
    return done.stdout
