"""The tables of `--data`."""

from pathlib import Path

from pipegrade.errors import UserError
from pipegrade.intake.needed_files import LARGEST_FILE


def read_data(paths: list[Path]) -> dict[str, bytes]:
    """Give each table by its file's name."""
    data = {}
    for path in paths:
        if not path.is_file():
            raise UserError(
                f"--data {path} is not a file. Give the table itself, such as a CSV file."
            )
        if path.stat().st_size > LARGEST_FILE:
            raise UserError(
                f"--data {path} is over {LARGEST_FILE >> 20} MB. Give some of its rows."
            )
        if path.name in data:
            raise UserError(f"--data names two files called {path.name}. Rename one of them.")
        data[path.name] = path.read_bytes()
    return data
