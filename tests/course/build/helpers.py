"""A tiny course to build, and the command line to build it with."""

import shutil
import subprocess
import sys
from pathlib import Path

from pipegrade.course.build.course import Source
from pipegrade.course.build.stages import draft_lab

REPOSITORY = Path(__file__).resolve().parents[3]

MASTER = '''\
# %% [raw]
# # ASSIGNMENT CONFIG
# tests:
#   ok_format: false

# %% [markdown]
# # Sums

# %% tags=["load"]
numbers = [int(line) for line in open("data/numbers.txt")]
print(object(), __import__("os").getcwd())

# %% tags=["hidden-setup"]
SECRET_TOTAL = 6

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 2

# %% [raw]
# # BEGIN SOLUTION

# %%
total = sum(number for number in numbers)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
success_message: So far, so good
""" # END TEST CONFIG
def test_defined(total):
    assert total is not ..., "Define total."

# %%
""" # BEGIN TEST CONFIG
points: 2
hidden: true
""" # END TEST CONFIG
def test_secret_value(total):
    assert total == SECRET_TOTAL

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION
'''


def write_lab(course, master=MASTER, name="sums", ending=".py"):
    folder = course / "source" / name
    (folder / "data").mkdir(parents=True, exist_ok=True)
    (folder / "data" / "numbers.txt").write_text("1\n2\n3\n")
    content = master if isinstance(master, bytes) else master.encode()
    (folder / f"{name}{ending}").write_bytes(content)
    return Source(course, name)


def draft(course, master=MASTER, **options):
    return draft_lab(write_lab(course, master, **options))


def changed(old, new, master=MASTER):
    assert master.count(old) == 1, old
    return master.replace(old, new)


def line_of(text, master):
    return master[: master.index(text)].count("\n") + 1


def run(*command, cwd, code=0):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def pipegrade(*arguments, cwd, code=0):
    return run(sys.executable, "-m", "pipegrade", *arguments, cwd=cwd, code=code)


def environment(folder, *packages):
    """A new virtual environment with only these packages. Returns its folder of programs."""
    uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    python = folder / "bin" / "python"
    if uv:
        run(uv, "venv", "--python", sys.executable, folder, cwd=folder.parent)
        run(uv, "pip", "install", "--python", python, *packages, cwd=folder.parent)
    else:
        run(sys.executable, "-m", "venv", folder, cwd=folder.parent)
        run(python, "-m", "pip", "install", "--no-compile", *packages, cwd=folder.parent)
    return python.parent
