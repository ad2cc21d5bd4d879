"""A line of text to edit, with some of its parts marked."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QPen

from gpstudio.expression.parser import MAX_CHARACTERS
from gpstudio.ui import theme
from gpstudio.ui.widgets import LineEdit

_WAVE = 2.0  # pixels


class Highlight(NamedTuple):
    place: slice
    colour: str  # a field of the theme's colours
    is_wavy: bool = False


class MarkedLineEdit(LineEdit):
    def __init__(self, name: str) -> None:
        super().__init__(maxLength=MAX_CHARACTERS + 1)
        self.setAccessibleName(name)
        self.marks: Sequence[Highlight] = ()

    def show_marks(self, marks: Sequence[Highlight]) -> None:
        self.marks = marks
        self.update()

    def cursor_index(self) -> int:
        """Qt counts a rare letter as two, and Python as one."""
        return len(self.text().encode("utf-16-le")[: 2 * self.cursorPosition()].decode("utf-16-le", "ignore"))

    def select(self, place: slice) -> None:
        start, stop = (len(self.text()[:end].encode("utf-16-le")) // 2 for end in (place.start, place.stop))
        self.setCursorPosition(start)
        self.setSelection(start, stop - start)

    def x_of(self, index: int) -> float:
        """Where a character begins, however the text is scrolled."""
        text, advance = self.text(), QFontMetricsF(self.font()).horizontalAdvance
        return QRectF(self.cursorRect()).center().x() + advance(text[:index]) - advance(text[: self.cursor_index()])

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        line = self.cursorRect()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(self.rect().adjusted(2, 1, -2, -1))
            for mark in self.marks:
                left, colour = self.x_of(mark.place.start), getattr(theme.colours(), mark.colour)
                box = QRectF(left, line.top(), max(self.x_of(mark.place.stop) - left, 3 * _WAVE), line.height())
                painter.fillRect(box, theme.translucent(colour, 0.2))
                if mark.is_wavy:
                    steps = range(int(min(box.width(), self.width()) / _WAVE) + 1)
                    painter.setPen(QPen(QColor(colour), 1.1))
                    painter.drawPolyline([QPointF(left + n * _WAVE, box.bottom() - n % 2 * _WAVE) for n in steps])
