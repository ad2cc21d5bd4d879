"""An axis with few, plainly written ticks."""

import pyqtgraph as pg

from gpstudio.charts.scales import Scale


class Axis(pg.AxisItem):
    ruler = Scale()  # Qt has taken the name `scale`

    def tickValues(self, low: float, high: float, length: float) -> list[tuple[float, list[float]]]:
        wanted = max(2.0, length / (64 if self.orientation == "bottom" else 28))
        places = self.ruler.ticks(low, high, wanted)
        return [((high - low) / wanted, places)] if places else []

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self.ruler.tick_text(place) for place in values]
