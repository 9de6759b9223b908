#!/usr/bin/env bash
# Makes the grading environment, as root on Debian or Ubuntu. Gradescope, `otter grade` and our
# Dockerfile all run it. `setup.sh package` does the last step alone.
set -euo pipefail
# Student code runs as another user, who must be able to read the interpreter and the libraries.
umask 022

SOURCE=/autograder/source
VENV=/opt/pipegrade/venv
OWN_PYTHON=/opt/pipegrade/python

install_system_packages() {
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y --no-install-recommends ca-certificates libseccomp2 python3 python3-venv
    apt-get clean
    rm -rf /var/lib/apt/lists/*
}

# Gradescope's own harness needs the system's Python, so a newer one goes beside it.
install_own_python() {
    local tools
    tools=$(mktemp -d)
    /usr/bin/python3 -m venv "$tools"
    "$tools/bin/pip" install --no-cache-dir --only-binary :all: py-rattler==0.22.0
    RATTLER_CACHE_DIR="$tools/cache" "$tools/bin/python" - "$OWN_PYTHON" <<'PYTHON'
import asyncio, os, sys
import rattler

async def install():
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["python 3.11.*"], virtual_packages=machine)
    await rattler.install(packages, sys.argv[1], show_progress=False)

asyncio.run(install())
os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
PYTHON
    rm -rf "$tools"
}

install_libraries() {
    local python=/usr/bin/python3
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        install_own_python
        python=$OWN_PYTHON/bin/python3
    fi
    "$python" -m venv "$VENV"
    local install=("$VENV/bin/pip" install --no-cache-dir --no-compile --disable-pip-version-check)
    "${install[@]}" --no-deps --only-binary :all: -r "$SOURCE/requirements.txt"
    if [ -f "$SOURCE/requirements.extra.txt" ]; then
        "${install[@]}" -c "$SOURCE/requirements.txt" -r "$SOURCE/requirements.extra.txt"
    fi
    find "$(site_packages)"/{matplotlib,pandas,scipy,sklearn} -type d -name tests -prune \
        -exec rm -r {} +
    # Each submission gets a new container, so what isn't compiled now is compiled every time.
    # A library may ship a template that isn't valid Python, which is no reason to stop.
    "$VENV/bin/python" -m compileall -qq -j 0 "$(site_packages)" || true
    # Stops the build if a library doesn't load, and has matplotlib make its list of fonts.
    "$VENV/bin/python" -c 'import matplotlib.pyplot, otter, pyseccomp, seaborn, sklearn'
}

install_package() {
    local target
    target=$(site_packages)/pipegrade
    rm -rf "$target"
    cp -r "$SOURCE/files/pipegrade" "$target"
    chmod -R a+rX "$target"
    "$VENV/bin/python" -m compileall -q "$target"
}

site_packages() {
    "$VENV/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

if [ "${1:-}" != package ]; then
    install_system_packages
    install_libraries
    chmod 700 "$SOURCE"
fi
# `otter grade` adds the files only after this script has run; run_autograder then installs them.
if [ -d "$SOURCE/files/pipegrade" ]; then
    install_package
fi
