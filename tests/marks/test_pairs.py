"""A week's work: from each system's download of 60 pairs, some late, to 120 grades."""

import csv
import io
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from tests.batch.helpers import HALF, RIGHT, WRONG, tiny_lab, write_zip

pytestmark = pytest.mark.slow

DUE = datetime(2026, 3, 14, 23, 0, tzinfo=UTC)


@dataclass
class Pair:
    number: int

    def __post_init__(self):
        self.members = [2 * self.number + 10, 2 * self.number + 11]
        self.notebook, self.earned = [(RIGHT, 2), (HALF, 1), (RIGHT, 2), (WRONG, 0)][
            self.number % 4
        ]
        self.days_late = {0: 1, 1: 3}.get(self.number % 7, 0)
        self.time = DUE + timedelta(days=self.days_late, hours=-5)


PAIRS = [Pair(number) for number in range(1, 61)]


@pytest.fixture
def week(tmp_path, out, command, fill):
    def run(files, export, *options, column="Lab", most_days=10, due="2026-03-14 23:00 UTC"):
        lab = write_zip(tmp_path / "lab.zip", tiny_lab().packed())
        download = write_zip(tmp_path / "download.zip", files)
        lateness = ["--due", due, "--late-penalty", "10"]
        graded = command("grade", lab, download, "--out", out, *lateness, *options)
        assert graded.code == 0, graded.said
        filled = fill(export, column=column)
        assert filled.code == 0, filled.said
        rows = list(csv.DictReader(io.StringIO(filled.filled.decode())))
        assert [float(row[column]) for row in rows] == [
            pytest.approx(pair.earned * (1 - 0.1 * min(pair.days_late, most_days)))
            for pair in PAIRS
            for _ in pair.members
        ]
        assert len(rows) == len(list(out.glob("students/*/feedback.html"))) == 120

    return run


def lines(header, line):
    return "\n".join([header, *(line(pair, member) for pair in PAIRS for member in pair.members)])


def test_moodle(week):
    # Most of these groups' numbers are also some participant's.
    files = {
        f"Team {p.number}_{p.number}_assignsubmission_file/tiny.ipynb": p.notebook for p in PAIRS
    }
    worksheet = lines(
        "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (submission)",
        lambda pair, member: (
            f"Participant {member},Student {member},Submitted for grading,Team {pair.number},,2,"
            f'"{pair.time:%A, %d %B %Y, %I:%M %p}"'
        ),
    )
    week(files, worksheet, column="Grade", due="2026-03-14 23:00")


def test_canvas(week, tmp_path):
    files = {
        f"team_{p.number}_{'LATE_' * bool(p.days_late)}48{p.members[p.number % 2]}_"
        f"{9000 + p.number}_tiny.ipynb": p.notebook
        for p in PAIRS
    }
    groups = tmp_path / "groups.csv"
    groups.write_text(lines("student,group", lambda pair, member: f"48{member},Team {pair.number}"))
    export = lines("Student,ID,Section,Lab", lambda _, member: f"Student {member},48{member},A,")
    week(files, export, "--groups", groups, most_days=1)


def test_gradescope(week):
    files = {f"export/submission_{pair.number}/tiny.ipynb": pair.notebook for pair in PAIRS}
    files["export/submission_metadata.yml"] = "".join(
        f"submission_{pair.number}:\n  :created_at: {pair.time:%Y-%m-%d %H:%M:%S}.000000000 Z\n"
        "  :submitters:\n"
        + "".join(f"  - {{':name': Student {m}, ':sid': '{m:04}'}}\n" for m in pair.members)
        for pair in PAIRS
    )
    week(files, lines("Name,SID,Lab", lambda _, member: f"Student {member},{member:04},"))
