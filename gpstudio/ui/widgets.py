"""Small widgets that the whole window shares. None of them takes a user's text for markup."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from gpstudio.errors import InputError
from gpstudio.ui import theme
from gpstudio.ui.dialogs import tell

STRETCH = None  # in a row or column, the place that takes up spare room


def tooltip(text: str) -> str:
    """Tooltips guess at markup, so this is plain text made safe. It also makes long ones wrap."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def menu_text(text: str) -> str:
    """Buttons and menus take a single ampersand for a shortcut mark."""
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel()
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setText(text)
    result.setWordWrap(wrap)
    result.setProperty("role", role)
    return result


def show_text(target: QLabel, text: str) -> None:
    """Set a label that takes no room while it has nothing to say."""
    target.setText(text)
    target.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line that gives way when room is short, and keeps its whole text in a tooltip."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tooltip(text))

    def sizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), int(self.alignment()), text)


class LineEdit(QLineEdit):
    """With no typing to undo, it leaves those keys to the window's history."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            undoes, redoes = (
                event.matches(key) for key in (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
            )
            if (undoes and not self.isUndoAvailable()) or (redoes and not self.isRedoAvailable()):
                event.ignore()
                return True
        return super().event(event)


@contextmanager
def explaining_errors(parent: QWidget) -> Iterator[None]:
    """An InputError ends the block, and is shown to the user."""
    try:
        yield
    except InputError as error:
        tell(parent, str(error))


def action(
    parent: QWidget,
    text: str,
    perform: Callable[[], object],
    icon: str = "",
    shortcut: QKeySequence.StandardKey | str = "",
    tip: str = "",
) -> QAction:
    result = QAction(text, parent)
    if icon:
        result.setIcon(theme.icon(icon))
    result.setShortcut(QKeySequence(shortcut))
    keys = result.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    result.setToolTip(tooltip((tip or result.iconText()) + (f" ({keys})" if keys else "")))

    def perform_or_explain() -> None:
        with explaining_errors(parent):
            perform()

    result.triggered.connect(perform_or_explain)
    return result


def tool_button(default: QAction, with_text: bool = False) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(default)
    button.setAccessibleName(default.iconText())
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if with_text:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def link_button(default: QAction) -> QToolButton:
    """It goes by its action's text, which may change."""
    button = tool_button(default)
    button.setAccessibleName("")
    button.setProperty("role", "link")
    return button


def narrow_choice(name: str) -> QComboBox:
    """A drop-down list that a long entry does not widen."""
    choice = QComboBox()
    choice.setAccessibleName(name)
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return choice


def offer(choice: QComboBox, titles: Mapping[Any, str], chosen: object) -> None:
    """List values under their titles and choose one, with no signal. Nothing is chosen if that one is not listed."""
    with QSignalBlocker(choice):
        if list(titles.items()) != [(choice.itemData(at), choice.itemText(at)) for at in range(choice.count())]:
            choice.clear()
            for value, title in titles.items():
                choice.addItem(title, value)
        choice.setCurrentIndex(list(titles).index(chosen) if chosen in titles else -1)


def row(*parts: QWidget | QLayout | None, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: QWidget | QLayout | None, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def _filled(layout: QBoxLayout, parts: Sequence[QWidget | QLayout | None], spacing: int) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def emptied(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) and (old := item.widget()):
        old.hide()
        old.deleteLater()


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    """It takes the colour of whatever it stands on."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content := holding(layout))
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


class TextTable(QTreeWidget):
    """A read-only table of a few rows. Filling it again reuses its items, so scrolling and focus stay put."""

    def __init__(self, name: str, headers: Sequence[str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHeaderLabels(list(headers))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setStyleSheet("QTreeView::item { padding: 2px 3px; }")
        self.header().setSectionsMovable(False)

    def fill(self, rows: Sequence[Sequence[str]]) -> list[QTreeWidgetItem]:
        root = self.invisibleRootItem()
        while root.childCount() > len(rows):
            root.takeChild(root.childCount() - 1)
        while root.childCount() < len(rows):
            root.addChild(QTreeWidgetItem())
        items = [item for index in range(len(rows)) if (item := root.child(index))]
        for item, texts in zip(items, rows, strict=True):
            for position, text in enumerate(texts):
                item.setText(position, text)
        for position in range(self.columnCount() - 1):
            self.resizeColumnToContents(position)
        return items
