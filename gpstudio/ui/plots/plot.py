"""The widget that draws a chart, updating its items in place."""

import html
import math
from collections.abc import Iterable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter, QPen

from gpstudio.arrays import FloatArray
from gpstudio.expression.printer import format_number
from gpstudio.ui import theme
from gpstudio.ui.plots.axis import Axis
from gpstudio.ui.plots.chart import Chart, Mark, Series
from gpstudio.ui.plots.marks import Legend, new_item, update_item

_SIDES = ("left", "bottom", "right")
_FAR_OUT_OF_SIGHT = 1e9  # in the plot's units; Qt cannot draw a line to just anywhere
_CLICK_RADIUS = 10  # pixels
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}
_PAN_KEYS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}


class Plot(pg.PlotWidget):
    point_clicked = Signal(int)  # with the point's key

    def __init__(self, name: str) -> None:
        super().__init__(axisItems={side: Axis(side) for side in _SIDES}, enableMenu=False)
        self.setAccessibleName(name)
        self.setAccessibleDescription("Plus and minus zoom, the arrow keys pan, and 0 shows everything.")
        self.setMinimumSize(170, 110)
        self.setAcceptDrops(False)
        self.chart = Chart()
        self._items: dict[tuple[int, Mark], pg.GraphicsObject] = {}
        self._dividers: list[pg.InfiniteLine] = []
        self._clickable: list[tuple[FloatArray, FloatArray, Iterable[int]]] = []
        self._labels: dict[str, str] = {}
        self._small_font = QFont(self.font())
        self._small_font.setPointSizeF(self.font().pointSizeF() * 0.9)
        self._legend = Legend()
        self._legend.setFont(self._small_font)
        plot = self.getPlotItem()
        plot.layout.removeItem(plot.titleLabel)
        plot.layout.addItem(self._legend, 0, 0, 1, 3)
        plot.layout.setRowMaximumHeight(0, 100)
        plot.layout.setContentsMargins(0, 0, 8, 0)
        plot.hideButtons()
        plot.showGrid(x=True, y=True, alpha=0.45)
        self.getAxis("right").setGrid(False)
        self.getAxis("bottom").setHeight(2 * self.fontMetrics().height() + 4)
        self._view = plot.getViewBox()
        self._view.disableAutoRange()
        self._zoomed = False
        self._view.sigRangeChangedManually.connect(self._keep_zoom)
        self.scene().sigMouseClicked.connect(self._report_click)
        theme.current().changed.connect(self._restyle)
        self._restyle()

    def show_chart(self, chart: Chart, pixel_ratio: float | None = None) -> None:
        pixel_ratio = pixel_ratio or self.devicePixelRatioF()
        if (chart.x_label, chart.y_label) != (self.chart.x_label, self.chart.y_label):
            self._zoomed = False
        self.chart = chart
        self.getPlotItem().setVisible(not chart.message)
        self.viewport().update()
        x_unit = _unit(series.x for series in chart.series)
        heights = [np.array(chart.y_range)] if chart.y_range else _heights(chart.series)
        y_unit = 1.0 if chart.log_y else _unit(heights)

        def height(values: FloatArray) -> FloatArray:
            with np.errstate(all="ignore"):
                scaled = np.log10(np.where(values > 0, values, np.nan)) if chart.log_y else values / y_unit
            return np.clip(scaled, -_FAR_OUT_OF_SIGHT, _FAR_OUT_OF_SIGHT)

        y_span = _span(map(height, heights))
        right_axis = self._place_right_axis(chart, y_span)
        unused, self._clickable = set(self._items), []
        for depth, series in enumerate(chart.series):
            x = series.x / x_unit
            y = right_axis.zero + series.y * right_axis.step if series.on_right else height(series.y)
            upper = y if series.upper is None else height(series.upper)
            update_item(self._item(depth, series.mark), series, x, y, upper, pixel_ratio)
            unused.discard((depth, series.mark))
            if series.keys is not None:
                self._clickable.append((x, y, series.keys))
        for key in unused:
            self._view.removeItem(self._items.pop(key))
        self._show_dividers([place / x_unit for place in chart.dividers], pixel_ratio)
        self._legend.show_series(chart.series)
        self._label_axis("bottom", chart.x_label, x_unit, whole=chart.whole_x)
        self._label_axis("left", chart.y_label, y_unit, logarithmic=chart.log_y)
        if not self._zoomed:
            self._view.setRange(xRange=_span(series.x / x_unit for series in chart.series), yRange=y_span, padding=0.07)

    def show_everything(self) -> None:
        self._zoomed = False
        self.show_chart(self.chart)

    def picture_size(self) -> QRectF:
        return QRectF(self.viewport().rect())

    def paint_picture(self, painter: QPainter, target: QRectF) -> None:
        self.show_chart(self.chart, painter.device().devicePixelRatioF())
        # In this mode symbols are drawn as shapes, not copied from a bitmap.
        for item in self._items.values():
            item.setExportMode(True, {"antialias": True})
        self.scene().render(painter, target, self.picture_size())
        for item in self._items.values():
            item.setExportMode(False)
        self.show_chart(self.chart)

    def _item(self, depth: int, mark: Mark) -> pg.GraphicsObject:
        if (depth, mark) not in self._items:
            item = self._items[depth, mark] = new_item(mark)
            item.setZValue(depth)
            self._view.addItem(item, ignoreBounds=True)
        return self._items[depth, mark]

    def _place_right_axis(self, chart: Chart, span: tuple[float, float]) -> Axis:
        axis = self.getAxis("right")
        counts = [series for series in chart.series if series.on_right and len(series.y)]
        self.getPlotItem().showAxis("right", bool(counts))
        if counts:
            axis.zero, axis.step = span[0], (span[1] - span[0]) / max(series.y.max(initial=1) for series in counts)
            axis.picture = None  # its ticks may move while the plot's range stays
            self._label_axis("right", ", ".join(series.name for series in counts), 1.0, whole=True)
        return axis

    def _show_dividers(self, places: list[float], pixel_ratio: float) -> None:
        while len(self._dividers) > len(places):
            self._view.removeItem(self._dividers.pop())
        while len(self._dividers) < len(places):
            self._dividers.append(pg.InfiniteLine())
            self._view.addItem(self._dividers[-1], ignoreBounds=True)
        for line, place in zip(self._dividers, places, strict=True):
            line.setPos(place)
            line.setPen(pg.mkPen(theme.colours().muted, width=pixel_ratio, style=Qt.PenStyle.DashLine))

    def _label_axis(self, side: str, text: str, unit: float, whole: bool = False, logarithmic: bool = False) -> None:
        axis = self.getAxis(side)
        text = text if len(text) <= 32 else text[:31] + "…"
        text = html.escape(text) + (f" / {format_number(unit, 1)}" if unit != 1 else "")
        if self._labels.get(side) != text:
            self._labels[side] = text
            axis.whole, axis.logMode = whole, logarithmic
            axis.setLabel(text, color=theme.colours().muted)

    def _restyle(self) -> None:
        colours = theme.colours()
        self.setBackground(colours.surface)
        for side in _SIDES:
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setStyle(tickFont=self._small_font, tickTextOffset=4, hideOverlappingLabels=False)
            axis.label.setFont(self._small_font)
            axis.setZValue(-1000)
        self._labels.clear()
        self.show_chart(self.chart)

    def _keep_zoom(self) -> None:
        self._zoomed = True

    def _report_click(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or event.double():  # type: ignore[attr-defined]
            return
        place: QPointF = self._view.mapSceneToView(event.scenePos())  # type: ignore[attr-defined]
        pixel_width, pixel_height = self._view.viewPixelSize()
        near = [
            (distance, int(key))
            for x, y, keys in self._clickable
            for distance, key in zip(
                np.hypot((x - place.x()) / pixel_width, (y - place.y()) / pixel_height), keys, strict=True
            )
            if distance <= _CLICK_RADIUS
        ]
        if near:
            self.point_clicked.emit(min(near)[1])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_everything()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ZOOM_KEYS:
            self._view.scaleBy((_ZOOM_KEYS[key],) * 2)
            self._keep_zoom()
        elif key in _PAN_KEYS:
            shown = self._view.viewRect()
            self._view.translateBy(x=_PAN_KEYS[key][0] * shown.width() / 10, y=_PAN_KEYS[key][1] * shown.height() / 10)
            self._keep_zoom()
        elif key == Qt.Key.Key_0:
            self.show_everything()
        else:
            event.ignore()

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if self.chart.message:
            painter.setPen(QPen(QColor(theme.colours().muted)))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.picture_size().adjusted(12, 0, -12, 0), flags, self.chart.message)


def _heights(drawn: Iterable[Series]) -> list[FloatArray]:
    """The values that the left axis must cover."""
    return [edge for series in drawn if not series.on_right for edge in (series.y, series.upper) if edge is not None]


def _span(arrays: Iterable[FloatArray]) -> tuple[float, float]:
    values = np.concatenate([np.empty(0), *arrays])
    values = values[np.isfinite(values)]
    if not len(values):
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-13 * abs(high):
        margin = abs(high) / 10 or 1.0
        return low - margin, high + margin
    return low, high


def _unit(arrays: Iterable[FloatArray]) -> float:
    """A power of ten that keeps the ticks short, and extreme values within what Qt can draw."""
    largest = max(map(abs, _span(arrays)))
    return 1.0 if 1e-3 <= largest < 1e6 else 10.0 ** max(math.floor(math.log10(largest)), -307)
