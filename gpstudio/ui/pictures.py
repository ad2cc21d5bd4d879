"""Saving a plot or a tree as SVG or PNG."""

from typing import Protocol

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from gpstudio.errors import InputError
from gpstudio.files import replacing
from gpstudio.ui import theme
from gpstudio.ui.dialogs import ask_where_to_save

_PNG_SCALE = 3  # sharp enough to print
_PNG_LONGEST_SIDE = 8000
_MARGIN = 8


class Paintable(Protocol):
    def show_everything(self) -> None: ...

    def picture_size(self) -> QRectF: ...

    def paint_picture(self, painter: QPainter, target: QRectF) -> None: ...


def as_svg(drawing: Paintable) -> bytes:
    page, output = _page(drawing), QBuffer()
    generator = QSvgGenerator()
    generator.setOutputDevice(output)
    generator.setSize(page.size().toSize())
    generator.setViewBox(page)
    generator.setResolution(QImage(1, 1, QImage.Format.Format_RGB32).logicalDpiX())  # text as large as on screen
    with QPainter(generator) as painter:
        _paint(drawing, painter, page)
    return bytes(output.data().data())


def as_image(drawing: Paintable) -> QImage:
    page = _page(drawing)
    scale = min(_PNG_SCALE, _PNG_LONGEST_SIDE / max(page.width(), page.height()))
    image = QImage((page.size() * scale).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    with QPainter(image) as painter:
        _paint(drawing, painter, page)
    return image


def as_png(drawing: Paintable) -> bytes:
    output = QBuffer()
    as_image(drawing).save(output, "PNG")  # type: ignore[call-overload]
    return bytes(output.data().data())


def ask_and_save(parent: QWidget, drawing: Paintable, name: str) -> None:
    if path := ask_where_to_save(parent, "Save the picture", name, {".svg": "SVG drawing", ".png": "PNG image"}):
        # No table or project has such a name, so none can be replaced.
        if any(one.suffix.lower() not in (".svg", ".png") for one in (path, path.resolve())):
            raise InputError(f"{path.name} is not a picture's name, so nothing was saved. End it in .svg or .png.")
        with replacing(path) as file:
            file.write(as_png(drawing) if path.suffix.lower() == ".png" else as_svg(drawing))


def _page(drawing: Paintable) -> QRectF:
    size = drawing.picture_size()
    return QRectF(0, 0, size.width() + 2 * _MARGIN, size.height() + 2 * _MARGIN)


def _paint(drawing: Paintable, painter: QPainter, page: QRectF) -> None:
    painter.fillRect(page.adjusted(0, 0, 1, 1), QColor(theme.colours().surface))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    drawing.paint_picture(painter, page.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN))
