"""An axis with few, plainly written ticks."""

import pyqtgraph as pg

from gpstudio.ticks import ticks
from gpstudio.ui.numbers import short


class Axis(pg.AxisItem):
    whole = False  # it counts something
    zero, step = 0.0, 1.0  # where its zero lies in the plot, and how long its unit is

    def tickValues(self, low: float, high: float, length: float) -> list[tuple[float, list[float]]]:
        low, high = (low - self.zero) / self.step, (high - self.zero) / self.step
        wanted = max(2.0, length / (64 if self.orientation == "bottom" else 28))
        values = ticks(low, high, wanted, self.logMode, self.whole)
        return [((high - low) / wanted, [self.zero + value * self.step for value in values])] if values else []

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [short(10.0**value, 6) if abs(value) < 308 else "" for value in values]
        return [short((value - self.zero) / self.step + 0.0, 12) for value in values]
