import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QGraphicsView,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSlider,
    QTabWidget,
    QWidget,
)

from gpstudio.ui import numbers, theme
from gpstudio.ui.panels.fit import FitPanel

CONTROLS = (QAbstractButton, QAbstractItemView, QComboBox, QGraphicsView, QLineEdit, QSlider)


def every_page(user):
    for section in user.window.sidebar.sections:
        section.header.setChecked(True)
    pages = user.window.findChild(QTabWidget, "pages")
    for index in range(pages.count()):
        pages.setCurrentIndex(index)
        user.settle()
        yield [widget for widget in user.window.findChildren(QWidget) if widget.isVisible()]


def test_every_control_has_a_name_and_a_keyboard_path_and_fits_a_small_screen(user):
    user.open_noisy_law()
    user.search(1)
    user.search(1)
    user.try_formula("2*a/b")
    for widgets in every_page(user):
        for control in widgets:
            is_part = isinstance(control, QHeaderView) or control.objectName().startswith("qt_")
            if isinstance(control, CONTROLS) and not is_part:
                name = control.accessibleName() or (isinstance(control, QAbstractButton) and control.text())
                assert name, control
                # The arrow keys move within a group of radio buttons.
                assert control.focusPolicy().value & Qt.TabFocus.value or control.group(), name
        smallest = user.window.minimumSizeHint()
        assert smallest.width() <= 1366 and smallest.height() <= 680


def test_a_label_that_looks_like_markup_stays_text(user):
    x = np.arange(1.0, 9.0)
    user.open(user.write_table(**{"a <img src=x>": x, "<b>y</b>": 2 * x}))
    user.try_formula(f"3*{user.workspace.project.recipe.inputs[0]}")
    for widgets in every_page(user):
        for widget in widgets:
            assert "<img" not in widget.toolTip() and "<b>y" not in widget.toolTip()
            if isinstance(widget, QLabel) and "<" in widget.text():
                assert widget.textFormat() == Qt.PlainText


@pytest.mark.parametrize("target", [np.zeros(8), np.full(8, 5.0), 1e200 * np.arange(1, 9)], ids=["0", "5", "1e200"])
def test_every_page_draws_extreme_targets(user, target):
    user.open(user.write_table(x=np.arange(1.0, 9.0), y=target))
    user.search(1)
    for _ in every_page(user):
        assert not user.window.grab().isNull()
    assert user.panel(FitPanel).plot.chart.series


def test_the_dark_theme_reaches_the_plots_and_is_remembered(user):
    user.open_noisy_law()
    try:
        user.choose(user.window.menuBar(), "View", "Theme", "Dark")
        assert user.panel(FitPanel).plot.grab().toImage().pixelColor(1, 1).name() == theme.DARK.surface
        assert user.window.preferences.colour_scheme() == Qt.ColorScheme.Dark
    finally:
        theme.current().choose(Qt.ColorScheme.Unknown)


def test_numbers_keep_the_digits_that_matter():
    assert [numbers.r_squared(value) for value in (None, -2.5, 0.5, 0.99994, 1.0)] == [
        "undefined",
        "−2.5",
        "0.500",
        "0.999940",
        "1",
    ]
    assert numbers.with_error(532.10437, 0.0123) == "532.104 ± 0.012"


def test_sections_fold_and_unfold_with_nothing_squeezed(user, qtlog):
    user.open_noisy_law()
    for name in ("Building blocks", "Data", "Search", "Data"):
        user.click(f"{name} section")
        user.window.repaint()
        user.settle()
    assert not [record.message for record in qtlog.records if record.message.startswith(("QFont", "QPainter"))]
