"""Landlock: read the system and the libraries, write the scratch folder, and nothing else."""

import contextlib
import functools
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
_PARTS_OF_A_PYTHON = ["bin", "lib", "pyvenv.cfg", "share/zoneinfo"]
_SYSTEM = [
    *("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/bin", "/lib", "/lib64"),
    *("/usr/local/bin", "/usr/local/lib", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf"),
    *("/etc/fonts", "/etc/mime.types", "/dev/urandom", "/dev/random", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    *("/sys/devices/system/cpu", "/sys/fs/cgroup"),
]


def abi() -> int:
    """Landlock's version in this kernel, or 0 without it."""
    try:
        from py_landlock.landlock_sys import get_abi_version

        return get_abi_version()
    except Exception:  # another system, an old kernel, or a container that filters the call
        return 0


def restrict(scratch: Path, secrets: list[Path]) -> int:
    if not (version := abi()):
        return 0
    from py_landlock import AccessFs, landlock_sys
    from py_landlock import abi as supported

    everything = supported.get_supported_fs(supported.ABIVersion(version))
    ruleset = landlock_sys.create_ruleset(
        landlock_sys.RulesetAttr(
            handled_access_fs=everything,
            handled_access_net=supported.get_supported_net(supported.ABIVersion(version)),
            scoped=supported.get_supported_scope(supported.ABIVersion(version)),
        )
    )

    def allow(path: Path, access: AccessFs) -> None:
        with contextlib.suppress(FileNotFoundError, PermissionError):
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            rule = landlock_sys.PathBeneathAttr(access & everything, descriptor)
            landlock_sys.add_rule(ruleset, rule)
            os.close(descriptor)

    for root in [*readable(), Path("/proc/self").resolve()]:
        if root.is_dir():
            allow(root, AccessFs.READ_DIR)
        # A course that holds the interpreter's environment doesn't hide it.
        inside = [secret for secret in (PACKAGE, *secrets) if secret.is_relative_to(root)]
        for path in _all_but(root, inside):
            allow(path, AccessFs.READ_FILE | AccessFs.EXECUTE)
    allow(Path(os.devnull), AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE)
    allow(scratch, everything & ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK))
    landlock_sys.restrict_self(ruleset, None)
    os.close(ruleset)
    return version


@functools.cache
def readable() -> list[Path]:
    """List the outermost folders and files that hold the system, Python and the libraries."""
    folders = [*_SYSTEM, *site.getsitepackages(), sysconfig.get_path("stdlib")]
    for part in _PARTS_OF_A_PYTHON:
        folders += [f"{sys.prefix}/{part}", f"{sys.base_prefix}/{part}"]
    # Some libraries keep their data there. Outside a virtual environment, so does nbgrader.
    if sys.prefix != sys.base_prefix:
        folders.append(f"{sys.prefix}/share")
    # Not the rest of sys.path: an editable install puts the whole course there.
    folders += [path for path in sys.path if path.endswith("-packages")]
    for name in ("numpy", "sklearn", "IPython"):
        folders.append(f"{sys.modules[name].__path__[0]}/..")
    paths = {Path(os.path.realpath(folder)) for folder in folders}
    return [path for path in paths if paths.isdisjoint(path.parents)]


def _all_but(root: Path, secrets: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a secret is left out by allowing each of its siblings."""
    if not secrets:
        yield root
    elif root not in secrets:
        for name in os.listdir(root):
            depth = len(root.parts)
            yield from _all_but(root / name, [s for s in secrets if s.parts[depth] == name])
