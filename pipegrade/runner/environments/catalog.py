"""A course's environments: the two that ship, as its configuration changes and adds to them."""

import functools
import hashlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pipegrade.config import COLAB, CURRENT, Config

SHIPPED_PYTHON = "3.13"
OWN_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
# What the worker imports, and what students commonly do. Every environment has these.
_BASE_LIBRARIES = [
    *("ipython", "msgpack", "psutil", "requests", "numpy", "scipy", "pandas", "scikit-learn"),
    *("matplotlib", "seaborn", "tqdm", "jinja2", "ipywidgets"),
]
_LIBRARY_OF_MODULE = {
    "sklearn": "scikit-learn",
    "imblearn": "imbalanced-learn",
    "PIL": "pillow",
    "dateutil": "python-dateutil",
    "mpl_toolkits": "matplotlib",
    "pylab": "matplotlib",
}
_CONFINEMENT = [
    "py-landlock>=0.1.1,<0.2; sys_platform == 'linux'",
    "pyseccomp>=0.1.2; sys_platform == 'linux'",
]


@dataclass(frozen=True)
class Environment:
    name: str
    python: str
    libraries: tuple[str, ...]
    """Requirements, as pip reads them."""
    own: bool = False
    """pipegrade's own interpreter serves as this environment, so nothing is built."""

    @property
    def requirements(self) -> str:
        """The file that `install.py` reads."""
        return "\n".join([f"# Python {self.python}", *self.libraries, ""])

    @property
    def folder_name(self) -> str:
        return f"{self.name}-{hashlib.sha256(self.requirements.encode()).hexdigest()[:12]}"

    def has(self, module: str) -> bool:
        """Say whether the top-level module is known to be there, without starting a Python."""
        if module in sys.stdlib_module_names:
            return True
        if self.own:
            return module in sys.modules or find_spec(module) is not None
        return canonicalize_name(_LIBRARY_OF_MODULE.get(module, module)) in _by_name(self.libraries)

    def pinned_version(self, library: str) -> str:
        """Give the library's version, or empty text if it isn't pinned."""
        specifiers = Requirement(_by_name(self.libraries)[library]).specifier
        return next((part.version for part in specifiers if part.operator in ("==", "~=")), "")


@functools.cache
def own_environment() -> Environment:
    pins = [f"{name}=={metadata.version(name)}" for name in _BASE_LIBRARIES]
    return Environment(CURRENT, OWN_PYTHON, _merged(pins, _CONFINEMENT), own=True)


def environments_of(config: Config, newer_python: bool = False) -> dict[str, Environment]:
    """Give the environments by name. With `newer_python`, `current` has the shipped Python."""
    settings = config.pipegrade
    current = own_environment()
    too_old = newer_python and _numbers(OWN_PYTHON) < _numbers(SHIPPED_PYTHON)
    if too_old or not all(map(_is_installed, settings.libraries)):
        libraries = _merged(current.libraries, settings.libraries)
        current = Environment(CURRENT, SHIPPED_PYTHON, libraries)

    found = {CURRENT: current}
    for name, given in settings.other_environments.items():
        base = (
            _colab_pins() if name == COLAB else ["ipython>=9", *_BASE_LIBRARIES[1:], *_CONFINEMENT]
        )
        libraries = _merged(base, settings.libraries, given.libraries)
        found[name] = Environment(name, given.python or SHIPPED_PYTHON, libraries)
    return found


def _colab_pins() -> list[str]:
    """Read Colab's versions, as googlecolab/backend-info lists them, and those of what they need.

    IPython, ipywidgets and psutil are as pipegrade's own, since the worker is built on those.
    """
    lines = (Path(__file__).parent / "colab.txt").read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


def _merged(*lists: Iterable[str]) -> tuple[str, ...]:
    """A later requirement replaces an earlier one of the same library."""
    return tuple(sorted(_by_name(line for lines in lists for line in lines).values()))


def _by_name(lines: Iterable[str]) -> dict[str, str]:
    return {_name_in(line): line for line in lines}


@functools.cache
def _name_in(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _is_installed(line: str) -> bool:
    wanted = Requirement(line)
    try:
        return wanted.specifier.contains(metadata.version(wanted.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
