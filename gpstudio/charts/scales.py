"""Where a chart's values lie along its axes, and how the axes are labelled."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.charts.chart import Chart, finite, heights
from gpstudio.charts.ticks import ticks
from gpstudio.expression.printer import format_number

_FAR_OUT_OF_SIGHT = 1e9  # Qt cannot draw a line to just anywhere


@dataclass(frozen=True)
class Scale:
    """It turns values into places, which are of a moderate size however extreme the values are."""

    label: str = ""
    logarithmic: bool = False
    whole: bool = False  # it counts something
    unit: float = 1.0  # a power of ten that keeps the ticks short
    span: tuple[float, float] = (0.0, 1.0)  # the places that must be in sight
    zero: float = 0.0  # with `step`, the length of one unit, it lays a second axis over the places of the first
    step: float = 1.0

    def places(self, values: FloatArray) -> FloatArray:
        """NaN for a value that has none."""
        with np.errstate(all="ignore"):
            places = np.log10(values) if self.logarithmic else self.zero + self.step * (values / self.unit)
        has_place = np.isfinite(places if self.logarithmic else values)
        return np.where(has_place, places.clip(-_FAR_OUT_OF_SIGHT, _FAR_OUT_OF_SIGHT), np.nan)

    def ticks(self, low: float, high: float, wanted: float) -> list[float]:
        """The places of round values between two places."""
        low, high = (low - self.zero) / self.step, (high - self.zero) / self.step
        return [self.zero + value * self.step for value in ticks(low, high, wanted, self.logarithmic, self.whole)]

    def tick_text(self, place: float) -> str:
        if self.logarithmic:
            return format_number(10.0**place, 6).replace("-", "−") if abs(place) < 308 else ""
        return format_number((place - self.zero) / self.step + 0.0, 12).replace("-", "−")

    def title(self, most_letters: int) -> str:
        label = self.label if len(self.label) <= most_letters else self.label[: most_letters - 1] + "…"
        return label if self.unit == 1 else f"{label} / {format_number(self.unit, 1)}"


def scales_of(chart: Chart) -> tuple[Scale, Scale, Scale]:
    """The bottom, the left and the right one. The last has no label if no trace is read from it."""
    bottom = _covering(
        Scale(chart.x_label, chart.log_x, whole=chart.whole_x), finite(trace.x for trace in chart.traces)
    )
    shown = finite([np.array(chart.y_range)]) if chart.y_range else heights(chart.traces)
    left = _covering(Scale(chart.y_label, chart.log_y), shown)
    counts = [trace for trace in chart.traces if trace.on_right and len(trace.y)]
    low, high = left.span
    step = (high - low) / finite(trace.y for trace in counts).max(initial=1)
    return bottom, left, Scale(", ".join(trace.name for trace in counts), whole=True, zero=low, step=step)


def _covering(scale: Scale, values: FloatArray) -> Scale:
    largest = np.abs(values).max(initial=0)
    if largest and not scale.logarithmic and not 1e-3 <= largest < 1e6:
        scale = replace(scale, unit=10.0 ** max(math.floor(math.log10(largest)), -307))
    places = finite([scale.places(values)])
    if not len(places):
        return scale
    low, high = float(places.min()), float(places.max())
    margin = (abs(high) / 10 or 1.0) if high - low <= 1e-13 * abs(high) else 0.0
    return replace(scale, span=(low - margin, high + margin))
