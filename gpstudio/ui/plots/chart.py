"""What a plot shows, as plain values that any thread can work out."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from gpstudio.arrays import FloatArray, IntArray

MAX_POINTS = 1000  # in one series; more would only slow the drawing down
_STRIPS = 100  # each may show its highest and lowest point


class Mark(Enum):
    LINE = auto()
    DASHES = auto()
    DOTS = auto()
    CIRCLES = auto()
    TRIANGLES = auto()
    DIAMONDS = auto()
    CROSSES = auto()
    STAR = auto()
    RING = auto()
    BAND = auto()
    BARS = auto()


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # in the legend; empty to stay out of it
    mark: Mark
    colour: str | int  # a field of the theme's colours, or an index into its further ones
    x: FloatArray
    y: FloatArray
    upper: FloatArray | None = None  # the other edge of a band, or end of each bar
    keys: IntArray | None = None  # what a click on each point reports
    size: float | None = None  # of the symbols, or of the line
    on_right: bool = False  # a count, read from a second axis that bears its name

    def taking(self, chosen: IntArray) -> "Series":
        return replace(
            self,
            x=self.x[chosen],
            y=self.y[chosen],
            upper=None if self.upper is None else self.upper[chosen],
            keys=None if self.keys is None else self.keys[chosen],
        )

    def thinned(self) -> "Series":
        return self if len(self.x) <= MAX_POINTS else self.taking(representatives(self.x, self.y))


@dataclass(frozen=True, eq=False)
class Chart:
    x_label: str = ""
    y_label: str = ""
    series: tuple[Series, ...] = ()  # from back to front
    dividers: tuple[float, ...] = ()  # upright lines
    y_range: tuple[float, float] | None = None  # by default, all that is drawn
    log_y: bool = False
    whole_x: bool = False  # x counts something
    message: str = ""  # in place of a plot


def representatives(x: FloatArray, y: FloatArray) -> IntArray:
    """At most `MAX_POINTS` rising indices that keep the look of the whole: an even sample, and the outliers."""
    by_x = np.argsort(x)
    # Strips of one length, which may share a point with a neighbour.
    strips = by_x[np.linspace(0, len(x) - 1, _STRIPS * math.ceil(len(x) / _STRIPS)).round().astype(int)]
    strips = strips.reshape(_STRIPS, -1)
    heights = y[strips]
    ends = np.take_along_axis(strips, np.column_stack([heights.argmin(axis=1), heights.argmax(axis=1)]), axis=1)
    # Only ends past Tukey's outer fences are kept. All of them would draw two bands beside a large sample.
    with np.errstate(all="ignore"):
        low, high = np.percentile(heights, [25, 75], axis=1, keepdims=True)
        is_usual = (y[ends] >= low - 3 * (high - low)) & (y[ends] <= high + 3 * (high - low))
    extremes = [*ends[~is_usual], by_x[0], by_x[-1], y.argmin(), y.argmax()]
    # Random, because every nth row of a periodic signal draws a wave that is not there.
    sample = np.random.default_rng(0).choice(len(x), MAX_POINTS - len(extremes), replace=False)
    return np.union1d(extremes, sample)
