"""What a run says. Names and reasons may be a student's text, so all goes through `say`."""

import os
import shlex
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pipegrade.marks.classes import ClassGrades
from pipegrade.text import one_line, printable

LISTED = 10
NAMED = 3
LINE_LENGTH = 200


def say(line: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    line = printable(line).replace("\n", " ")
    try:
        print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # As under `| head`, which is no reason to stop grading.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say_list(heading: str, lines: Sequence[str], rest_in: Path) -> None:
    if lines:
        say(f"{heading} ({len(lines)}):")
    _say_lines(lines, rest_in)


def _say_lines(lines: Sequence[str], rest_in: Path) -> None:
    for line in lines[:LISTED]:
        line = one_line(line)
        say(f"  {line[:LINE_LENGTH]}{'...' if len(line) > LINE_LENGTH else ''}")
    if len(lines) > LISTED:
        say(f"  and {len(lines) - LISTED} more, in {rest_in}")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class ProtectionNotice:
    """This says which protections hold, and again whenever a submission ran with others."""

    def __init__(self) -> None:
        self._said: list[Mapping[str, bool]] = []

    def say(self, protections: Mapping[str, bool]) -> None:
        # Only now, because `gradebook` and `mark` use this module on Windows too.
        from pipegrade.runner.safety import is_in_container
        from pipegrade.runner.worker.confine import PROTECTIONS

        if not protections or protections in self._said:
            return
        self._said.append(protections)
        active, missing = [], []
        for name, held in protections.items():
            if held:
                active.append(name)
            else:
                missing.append(name)
        say(f"Protections active: {', '.join(active) or 'none'}.")
        if missing:
            say("WARNING: these protections are NOT available where student code runs:")
            for name in missing:
                say(f"  {name}: {PROTECTIONS.get(name, 'unknown to this version')}")
            if not is_in_container():
                say("To have them all, grade with --container.")


@contextmanager
def progress(total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar in a terminal, and in a log a line for each tenth of a large class."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    if total and (console := Console()).is_terminal:
        columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
        with Progress(*columns, console=console, refresh_per_second=4) as bar:
            task = bar.add_task("Grading", total=total)
            yield lambda students: bar.advance(task, students)
        return
    done, step = 0, max(10, total // 10)

    def advance(students: int) -> None:
        nonlocal done
        done += students
        if done % step < students or done == total:
            say(f"Graded {done}/{total}")

    yield advance


def _by_reason(attention: Mapping[str, list[str]]) -> list[str]:
    """Give each reason once, with the students whom it concerns."""
    students = defaultdict(list)
    for student, reasons in attention.items():
        for reason in reasons:
            students[reason].append(student)
    lines = []
    for reason, ids in students.items():
        rest = f" and {len(ids) - NAMED} more" if len(ids) > NAMED else ""
        lines.append(f"{', '.join(ids[:NAMED])}{rest}: {reason}")
    return lines


def say_summary(grades: ClassGrades, out: Path) -> None:
    say()
    counts = ", ".join(f"{number} {status}" for status, number in grades.counts.items() if number)
    say(f"{count(sum(grades.counts.values()), 'student')}: {counts}.")
    if grades.late_rule:
        say(grades.late_rule)
    if attention := grades.attention:
        say(f"Need a person ({len(attention)}):")
        _say_lines(_by_reason(attention), out / "report.html")
    for warning in grades.warnings:
        say(f"Warning: {warning}")
    say(f"Report: {out / 'report.html'}")
    folder = shlex.quote(str(out))
    if grades.pending:
        say(f"Next: mark {count(grades.pending, 'written answer')}: pipegrade mark {folder}")
    elif attention:
        say(f"Next: settle those who need a person: pipegrade mark {folder}")
    elif grades.roster.system == "gradescope":
        say(f"Next: the scores are in {out / 'grades.csv'}.")
    else:
        say(f"Next: pipegrade gradebook {folder} GRADEBOOK.csv --column NAME --out FILLED.csv")
