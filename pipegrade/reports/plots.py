"""This works out where a histogram's bars and labels go, and the templates draw them."""

import math
from collections import Counter
from dataclasses import dataclass

from pipegrade.marks.cell_text import number_text
from pipegrade.results import Histogram

# In the units of the drawing's viewBox.
LEFT, RIGHT, TOP, BASE = 34, 346, 18, 118


@dataclass
class Drawing:
    bars: list[tuple[float, float, float, float]]
    """Each bar is its x, y, width and height."""
    ticks: list[tuple[float, str]]
    tallest: int
    mark: float | None


def drawing(plot: Histogram) -> Drawing | None:
    """Lay out a plot, if there is anything to draw: its numbers come from a student's pipeline."""
    values = list(plot.edges)
    if plot.mark is not None:
        values.append(plot.mark)
    if not _can_be_drawn(plot, values):
        return None
    low, high, tallest = min(values), max(values), max(plot.counts)

    def across(value: float) -> float:
        return round(LEFT + (value - low) / (high - low) * (RIGHT - LEFT), 1)

    bars = []
    for start, end, count in zip(plot.edges, plot.edges[1:], plot.counts, strict=False):
        if count > 0:
            height = round(max(1.5, count / tallest * (BASE - TOP)), 1)
            width = round(max(1, across(end) - across(start) - 0.8), 1)
            bars.append((across(start), round(BASE - height, 1), width, height))
    step = _round_step((high - low) / 6)
    ticks = []
    for count in range(math.ceil(low / step), math.floor(high / step) + 1):
        ticks.append((across(count * step), f"{count * step:g}".replace("-", "−")))
    mark = None if plot.mark is None else across(plot.mark)
    return Drawing(bars, ticks, tallest, mark)


def _can_be_drawn(plot: Histogram, values: list[float]) -> bool:
    if len(plot.edges) != len(plot.counts) + 1:
        return False
    if max(plot.counts, default=0) <= 0:
        return False
    return all(map(math.isfinite, values)) and 1e-300 < max(values) - min(values) < 1e300


def distribution(scores: list[float], most: float) -> list[tuple[str, int]]:
    """List each bin's lowest score and its count. Full marks have a bin to themselves."""
    if not scores or most <= 0:
        return []
    step = _round_step(most / 12)
    last = math.ceil(most / step - 1e-9)
    counts = Counter(last if score >= most else int(score / step + 1e-9) for score in scores)
    return [(number_text(min(at * step, most)), counts[at]) for at in range(last + 1)]


def _round_step(least: float) -> float:
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= least)
