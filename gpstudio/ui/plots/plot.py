"""The widget that draws a chart, updating its items in place."""

import html
from collections.abc import Iterable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter, QPen

from gpstudio.arrays import FloatArray
from gpstudio.charts.chart import Chart, Style
from gpstudio.charts.scales import Scale, scales_of
from gpstudio.ui import theme
from gpstudio.ui.plots.axis import Axis
from gpstudio.ui.plots.marks import Legend, new_item, update_item

_SIDES = ("left", "bottom", "right")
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
        self._items: dict[tuple[int, Style], pg.GraphicsObject] = {}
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
        bottom, left, right = scales_of(chart)
        unused, self._clickable = set(self._items), []
        for depth, trace in enumerate(chart.traces):
            x, y = bottom.places(trace.x), (right if trace.on_right else left).places(trace.y)
            upper = y if trace.upper is None else left.places(trace.upper)
            update_item(self._item(depth, trace.style), trace, x, y, upper, pixel_ratio)
            unused.discard((depth, trace.style))
            if trace.keys is not None:
                self._clickable.append((x, y, trace.keys))
        for key in unused:
            self._view.removeItem(self._items.pop(key))
        self._show_dividers(bottom.places(np.array(chart.dividers)), pixel_ratio)
        self._legend.show_traces(chart.legend)
        self.getPlotItem().showAxis("right", bool(right.label))
        self._show_scale("bottom", bottom)
        self._show_scale("left", left)
        if right.label:
            self._show_scale("right", right)
        if not self._zoomed:
            self._view.setRange(xRange=bottom.span, yRange=left.span, padding=0.07)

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

    def _item(self, depth: int, style: Style) -> pg.GraphicsObject:
        if (depth, style) not in self._items:
            item = self._items[depth, style] = new_item(style)
            item.setZValue(depth)
            self._view.addItem(item, ignoreBounds=True)
        return self._items[depth, style]

    def _show_dividers(self, places: FloatArray, pixel_ratio: float) -> None:
        while len(self._dividers) > len(places):
            self._view.removeItem(self._dividers.pop())
        while len(self._dividers) < len(places):
            self._dividers.append(pg.InfiniteLine())
            self._view.addItem(self._dividers[-1], ignoreBounds=True)
        for line, place in zip(self._dividers, places, strict=True):
            line.setPos(place)
            line.setPen(pg.mkPen(theme.colours().muted, width=pixel_ratio, style=Qt.PenStyle.DashLine))

    def _show_scale(self, side: str, scale: Scale) -> None:
        axis, text = self.getAxis(side), html.escape(scale.title(32))
        if axis.ruler != scale:
            axis.ruler, axis.picture = scale, None  # its ticks may move while the plot's range stays
        if self._labels.get(side) != text:
            self._labels[side] = text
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
