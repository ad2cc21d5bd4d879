"""An axis with few, plainly written ticks."""

import math

import pyqtgraph as pg

from gpstudio.ui.numbers import short


class Axis(pg.AxisItem):
    whole = False  # it counts something
    zero, step = 0.0, 1.0  # where its zero lies in the plot, and how long its unit is

    def tickValues(self, low: float, high: float, length: float) -> list[tuple[float, list[float]]]:
        low, high = (low - self.zero) / self.step, (high - self.zero) / self.step
        wanted = max(2.0, length / (64 if self.orientation == "bottom" else 28))
        rough = (high - low) / wanted
        if not 0 < rough < math.inf:
            return []
        if self.logMode and high - low < 2:
            return [(rough, _logarithmic_ticks(low, high, wanted))]
        step = _round_step(max(rough, 1) if self.whole or self.logMode else rough)
        return [(step, [self.zero + value * self.step for value in _multiples(step, low, high)])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [short(10.0**value, 6) if abs(value) < 308 else "" for value in values]
        return [short((value - self.zero) / self.step + 0.0, 12) for value in values]


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _round_step(rough: float) -> float:
    decade = 10.0 ** math.floor(math.log10(rough))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= 0.8 * rough)


def _logarithmic_ticks(low: float, high: float, wanted: float) -> list[float]:
    """Round values within less than two decades."""
    decade = math.floor(low)
    if high - low > 0.7:
        values = [step * 10.0**power for power in range(3) for step in ((1, 2, 5) if wanted > 3 else (1, 3))]
    else:
        first, last = 10 ** (low - decade), 10 ** (high - decade)
        values = _multiples(_round_step((last - first) / wanted), first, last)
    return [tick for value in values if low <= (tick := decade + math.log10(value)) <= high]
