"""pipegrade against `otter run`, `nbgrader autograde` and the floor, in one run.

Run `python -m benchmarks.speed` from the repository's root, on an idle machine.
"""

import argparse
import compileall
import os
import platform
import sysconfig
import tempfile
from pathlib import Path

from benchmarks import graders
from benchmarks.classes import write_class
from benchmarks.measure import Cost
from pipegrade.lab import PACKAGE
from tests.routes import runners


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200, help="students in the class")
    parser.add_argument("--sample", type=int, default=8, help="how many of them the peers grade")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--growth", type=int, default=10, help="times --size; 0 leaves it out")
    options = parser.parse_args()
    for library in ("OMP", "OPENBLAS", "MKL"):
        runners.ENVIRONMENT[f"{library}_NUM_THREADS"] = "1"
    for folder in (PACKAGE, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2, workers=0)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as work:
        _compare(Path(work), options.size, options.sample, options.jobs, options.growth)


def _compare(work: Path, size: int, sample: int, jobs: int, growth: int) -> None:
    def new() -> Path:
        return Path(tempfile.mkdtemp(dir=work))

    def row(name: str, cost: Cost) -> Cost:
        print(
            f"| {name} | {cost.submissions} | {cost.seconds:.1f} | {60 / cost.each:.1f} "
            f"| {cost.cpu_each:.2f} | {cost.peak_mb:.0f} |",
            flush=True,
        )
        return cost

    built = runners.build_named("titanic", new())
    public = graders.without_hidden_tests(built, new())
    unskipped = graders.with_every_cell_run(built, new())
    everyone, half, few, one = (write_class(built, new(), n) for n in (size, size // 2, sample, 1))
    fifth = write_class(built, new(), size // 5)

    print("| Grader | Submissions | Seconds | A minute | CPU seconds each | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    graders.ours(built, one, new(), 1)  # fills the file and font caches for everyone
    out = new()
    ours = row("pipegrade", graders.ours(built, everyone, out, jobs))
    again = graders.ours(built, everyone, out, jobs)
    otter = row("otter run", graders.otter_run(built, few, new(), jobs))
    nbgrader = row("nbgrader autograde", graders.nbgrader(built, few, new(), jobs))
    row("otter run, no hidden tests", graders.otter_run(public, few, new(), jobs))
    row("nbgrader autograde, no hidden tests", graders.nbgrader(public, few, new(), jobs))
    floor = row("the floor, one job", graders.floor(built, fifth))
    row("pipegrade, running illustrations too", graders.ours(unskipped, fifth, new(), jobs))
    alone = row("pipegrade, one job", graders.ours(built, half, new(), 1))
    together = row(f"pipegrade, {jobs} jobs", graders.ours(built, half, new(), jobs))
    cold = row("pipegrade, cold start", graders.ours(built, one, new(), 1))
    cold_otter = row("otter run, cold start", graders.otter_run(built, one, new(), 1))
    ratios = [
        ("Times as fast as `otter run`", otter.each / ours.each, "at least 10"),
        ("Times as fast as nbgrader", nbgrader.each / ours.each, "at least 6"),
        ("CPU time against the floor", ours.cpu_each / floor.cpu_each, "at most 4"),
        ("Cold start against `otter run`", cold.seconds / cold_otter.seconds, "at most 0.5"),
        (f"{jobs} jobs against one", alone.seconds / together.seconds, "at least 1.8 for two"),
        ("A second run against the first", again.seconds / ours.seconds, "under 0.02"),
    ]
    if growth:
        small, large = (
            row("pipegrade, step 7 only", graders.ours(built, folder, new(), jobs))
            for folder in [write_class(built, new(), n, True) for n in (size, size * growth)]
        )
        ratios += [
            (
                f"Time each, in a class {growth} times as large",
                large.each / small.each,
                "at most 1.1",
            ),
            (
                f"The judge's memory ({large.judge_mb:.0f} MB), likewise",
                large.judge_mb / small.judge_mb,
                "flat",
            ),
        ]
    print("\n| Ratio | Measured | Target |\n|---|--:|---|")
    for name, value, target in ratios:
        print(f"| {name} | {value:.3g} | {target} |")


if __name__ == "__main__":
    main()
