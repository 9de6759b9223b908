"""How quickly the marking page answers for a class of 2,000, against one of 120.

Run `python -m benchmarks.marking` from the repository's root, on an idle machine. Requests go to
the application in this process, so the times leave out the browser's drawing.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pipegrade.marks.classes import ClassGrades, read_grades
from tests.marking.helpers import Window
from tests.reports.helpers import make_class, read_rows, result, save_rows

SMALL, LARGE = 120, 2000
REQUESTS = 30


def ratios(work: Path) -> list[tuple[str, float, str]]:
    """Give each ratio's name, value and target, and print the median times behind them."""
    small, large = (_measure(work / str(size), size) for size in (SMALL, LARGE))
    for name in large:
        print(
            f"{name}: {small[name] * 1000:.0f} ms for {SMALL} students, "
            f"{large[name] * 1000:.0f} ms for {LARGE}"
        )
    slower = max(large["move"], large["entry"])
    return [
        *(
            (f"Marking: one {name}, {LARGE} against {SMALL}", large[name] / small[name], "under 10")
            for name in ("move", "entry")
        ),
        ("Marking: a request against reading the class", slower / large["reading"], "under 0.2"),
    ]


def _measure(out: Path, size: int) -> dict[str, float]:
    ids = [f"s{number:04}" for number in range(size)]
    answer = "The test rows are like the training rows, so the mean hardly moves. " * 4
    make_class(out, [result(each, answer=f"{each}: {answer}") for each in ids])
    read_grades(out)
    rows = read_rows(out / "marks.csv")
    for row in rows[: size // 2]:
        row.update(mark="1", comment="Say when it misleads.")
    save_rows(out / "marks.csv", rows)
    window = Window(out)
    window.enter(ids[0], "why", "add-item", value="1", comment="Half of it.")
    handles = list(window.live.hand_ins)

    def enter(number: int) -> None:
        assert window.enter(ids[-number - 1], "why", "choose", value="r1").status_code == 200

    return {
        "move": _median(lambda number: window.look(tab="q-why", at=handles[number], move="open")),
        "entry": _median(enter),
        "reading": _median(lambda _: ClassGrades(out), times=3),
    }


def _median(action: Callable[[int], object], times: int = REQUESTS) -> float:
    seconds = []
    for number in range(times):
        started = time.perf_counter()
        action(number)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for row in ratios(Path(folder)):
            print("| {} | {:.3g} | {} |".format(*row))
