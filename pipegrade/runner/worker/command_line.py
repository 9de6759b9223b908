"""Gives an audited script that asks for files on its command line the tables that came with it."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from pipegrade.runner.worker import stand_ins


def stand_in_for_arguments(script: str) -> None:
    """The largest table comes first, as the training rows usually do."""
    files = sorted(stand_ins.given_files(), key=os.path.getsize, reverse=True)
    tables = list(map(str, files))
    sys.argv = _Arguments(script, tables)
    parse = argparse.ArgumentParser.parse_known_args

    def parse_with_tables(parser: Any, args: Any = None, namespace: Any = None) -> Any:
        if args is None:
            args = _required_files(parser, tables)
        return parse(parser, args, namespace)

    argparse.ArgumentParser.parse_known_args = parse_with_tables  # type: ignore


class _Arguments(list[str]):
    """It has the script's name alone, unless the script can't do without more."""

    def __init__(self, script: str, tables: list[str]) -> None:
        super().__init__([script])
        self._with_tables = [script, *tables]

    def __getitem__(self, position: Any) -> Any:
        try:
            return super().__getitem__(position)
        except IndexError:
            return self._with_tables[position]


def _required_files(parser: argparse.ArgumentParser, tables: list[str]) -> list[str]:
    """A required number or choice is not guessed, since it may decide which code runs."""
    arguments, unused = [], list(tables)
    for action in parser._actions:
        may_be_a_file = action.type in (None, str, Path) and not action.choices
        if action.required and may_be_a_file and unused:
            arguments += [*action.option_strings[:1], unused.pop(0)]
    return arguments
