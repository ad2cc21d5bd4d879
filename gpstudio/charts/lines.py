"""What the charts of simulations and forecasts share."""

import math
from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.charts.chart import Style, Trace, heights, range_around

_MOST_POINTS_IN_A_LINE = 5000


def broken_line(name: str, colour: str | int, x: FloatArray, y: FloatArray, starts: Sequence[int] = ()) -> Trace:
    """It breaks off before each start, and wherever a value is missing."""
    stride = math.ceil(len(x) / _MOST_POINTS_IN_A_LINE)
    breaks = [math.ceil(start / stride) for start in starts[1:]]
    x, y = (np.insert(values[::stride], breaks, np.nan) for values in (x, y))
    is_placed = np.isfinite(x)
    stand_in = x[is_placed][0] if is_placed.any() else 0.0
    return Trace(name, Style.LINE, colour, np.where(is_placed, x, stand_in), np.where(is_placed, y, np.nan))


def held_out_divider(x: FloatArray, held_out: BoolArray) -> tuple[float, ...]:
    """Where a block of held-out rows begins."""
    starts = np.flatnonzero(held_out[1:] & ~held_out[:-1]) + 1
    return (float(x[starts[0]]),) if len(starts) == 1 and np.isfinite(x[starts[0]]) else ()


def range_of_data(points: Sequence[Trace], lines: Sequence[Trace]) -> tuple[float, float] | None:
    return range_around(heights(points), lines, reach=1)
