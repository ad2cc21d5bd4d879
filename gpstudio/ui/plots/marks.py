"""How each kind of series looks, in a plot and in its legend."""

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from gpstudio.arrays import FloatArray
from gpstudio.ui import theme
from gpstudio.ui.plots.chart import Mark, Series

_LINES = {Mark.LINE: Qt.PenStyle.SolidLine, Mark.DASHES: Qt.PenStyle.DashLine, Mark.DOTS: Qt.PenStyle.DotLine}
_SYMBOLS = {
    Mark.CIRCLES: "o",
    Mark.TRIANGLES: "t1",
    Mark.DIAMONDS: "d",
    Mark.CROSSES: "x",
    Mark.STAR: "star",
    Mark.RING: "o",
}
_BAND_OPACITY = 0.22
_MOST_POINTS_IN_A_WIDE_LINE = 600  # Qt is slow to stroke a long, jagged line that is wider than a pixel


def new_item(mark: Mark) -> pg.GraphicsObject:
    item = pg.ScatterPlotItem() if mark in _SYMBOLS else pg.PlotCurveItem(antialias=True)
    item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
    return item


def update_item(
    item: pg.GraphicsObject, series: Series, x: FloatArray, y: FloatArray, upper: FloatArray, pixel_ratio: float
) -> None:
    """Draw the series at these places, which are in the plot's own units. Lines are measured in the device's pixels."""
    if series.mark in _SYMBOLS:
        shown = np.isfinite(y)
        size = series.size or (7 if len(x) <= 60 else 5 if len(x) <= 500 else 3.5)
        pen, brush = _symbol_look(series)
        item.setData(x=x[shown], y=y[shown], symbol=_SYMBOLS[series.mark], size=size, pen=pen, brush=brush)
    elif series.mark is Mark.BAND:
        shown = np.isfinite(y) & np.isfinite(upper)
        outline = np.concatenate([x[shown], x[shown][::-1]]), np.concatenate([y[shown], upper[shown][::-1]])
        item.setData(*outline, pen=None, fillLevel="enclosed", brush=_colour(series, _BAND_OPACITY))
    elif series.mark is Mark.BARS:
        shown = np.isfinite(y) & np.isfinite(upper)
        ends = np.column_stack([y[shown], upper[shown]]).ravel()
        item.setData(
            np.repeat(x[shown], 2), ends, pen=pg.mkPen(_colour(series, 0.35)), connect="pairs", antialias=False
        )
    else:
        item.setData(x, y, pen=_line_pen(series, pixel_ratio), connect="finite", antialias=True)


def _colour(series: Series, opacity: float = 1.0) -> QColor:
    colours = theme.colours()
    if isinstance(series.colour, int):
        return theme.translucent(colours.others[series.colour % len(colours.others)], opacity)
    return theme.translucent(getattr(colours, series.colour), opacity)


def _line_pen(series: Series, pixel_ratio: float) -> QPen:
    width = (series.size or 1.8) * pixel_ratio if len(series.x) <= _MOST_POINTS_IN_A_WIDE_LINE else 1
    return pg.mkPen(_colour(series), width=width, style=_LINES[series.mark])


def _symbol_look(series: Series) -> tuple[QPen, QBrush]:
    if series.mark is Mark.RING:
        return pg.mkPen(_colour(series), width=1.5), pg.mkBrush(None)
    return pg.mkPen(None), pg.mkBrush(_colour(series, 1.0 if series.size else 0.8))


class Legend(pg.GraphicsWidget):
    """Lines of names above a plot, where they hide no data."""

    _SWATCH, _GAP = 16, 10

    def __init__(self) -> None:
        super().__init__()
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsToShape)
        self._series: list[Series] = []
        self._places: list[QPointF] = []
        self.geometryChanged.connect(self._arrange)

    def show_series(self, series: tuple[Series, ...]) -> None:
        self._series = [one for one in series if one.name and len(one.x)]
        self._arrange()
        self.update()

    def _arrange(self) -> None:
        metrics = QFontMetricsF(self.font())
        x, y, self._places = 0.0, metrics.height() / 2, []
        for series in self._series:
            width = self._SWATCH + 3 + metrics.horizontalAdvance(series.name)
            if x and x + width > self.width():
                x, y = 0.0, y + metrics.height()
            self._places.append(QPointF(x, y))
            x += width + self._GAP
        self.setFixedHeight(y + metrics.height() / 2 + 4)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        for series, place in zip(self._series, self._places, strict=True):
            painter.save()
            painter.translate(place)
            painter.setPen(QColor(theme.colours().muted))
            painter.drawText(QRectF(self._SWATCH + 3, -10, 1000, 20), Qt.AlignmentFlag.AlignVCenter, series.name)
            if series.mark in _SYMBOLS:
                painter.translate(self._SWATCH * 0.65, 0)
                size = 11 if series.mark is Mark.STAR else 8
                drawSymbol(painter, _SYMBOLS[series.mark], size, *_symbol_look(series))
            elif series.mark in (Mark.BAND, Mark.BARS):
                painter.fillRect(QRectF(0, -5, self._SWATCH, 10), _colour(series, 1.3 * _BAND_OPACITY))
            else:
                painter.setPen(_line_pen(series, painter.device().devicePixelRatioF()))
                painter.drawLine(0, 0, self._SWATCH, 0)
            painter.restore()
