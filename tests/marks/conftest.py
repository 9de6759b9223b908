import os
import sys
from dataclasses import dataclass

import pytest

from pipegrade.cli import main


@dataclass
class Run:
    code: int
    said: str
    filled: bytes | None


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def fill(tmp_path, out, monkeypatch, capsys):
    """Runs `pipegrade gradebook` on an export with this content."""

    def run(content, *options, column="Lab", to="filled.csv", saved_at=None):
        export, filled = tmp_path / "export.csv", tmp_path / to
        export.write_bytes(content.encode() if isinstance(content, str) else content)
        if saved_at:
            os.utime(export, (saved_at, saved_at))
        arguments = ["gradebook", out, export, "--column", column, "--out", filled, *options]
        monkeypatch.setattr(sys, "argv", ["pipegrade", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        said = "".join(capsys.readouterr())
        return Run(stop.value.code, said, filled.read_bytes() if filled.is_file() else None)

    return run
