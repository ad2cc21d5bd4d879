"""Tick boxes for what a formula may be made of."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QWidget

from gpstudio.errors import InputError
from gpstudio.expression.functions import FUNCTIONS, SELECTABLE_FUNCTIONS
from gpstudio.search.settings import SearchSettings
from gpstudio.ui.widgets import STRETCH, action, column, label, row, show_text, tool_button, tooltip

_PER_ROW = 4


class BuildingBlocks(QWidget):
    FIELDS = ("functions", "constants", "known_curves")

    edited = Signal(dict)  # with new values for the fields

    def __init__(self) -> None:
        super().__init__()
        self._method = SearchSettings.checked().method
        self.boxes: dict[str, QCheckBox] = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for group in dict.fromkeys(function.group for function in FUNCTIONS.values()):
            top = grid.rowCount()
            grid.addWidget(_heading(group), top, 0, 1, _PER_ROW)
            for index, name in enumerate(name for name in SELECTABLE_FUNCTIONS if FUNCTIONS[name].group == group):
                self.boxes[name] = self._box(FUNCTIONS[name].symbol, FUNCTIONS[name].title)
                grid.addWidget(self.boxes[name], top + 1 + index // _PER_ROW, index % _PER_ROW)
        for position in range(_PER_ROW):
            grid.setColumnStretch(position, 1)
        self.constants, self.known_curves = self._setting("constants"), self._setting("known_curves")
        self.problem = label(role="error", wrap=True)
        reset = action(self, "Reset", self._reset, "restore", tip="Tick the usual building blocks")
        self.variables_note = label("The variables are the inputs ticked under Data.", "muted", wrap=True)
        self._curves_heading = _heading("Whole formulas")
        self.setLayout(
            column(
                grid,
                self.problem,
                _heading("Terminals"),
                self.constants,
                self.variables_note,
                self._curves_heading,
                row(self.known_curves, STRETCH, tool_button(reset, with_text=True)),
                spacing=3,
            )
        )
        self.problem.hide()

    def show_settings(self, settings: SearchSettings) -> None:
        self._method = settings.method
        for name, box in self.boxes.items():
            box.setChecked(name in settings.functions)
        self.constants.setChecked(settings.constants)
        self.known_curves.setChecked(settings.known_curves)
        self.known_curves.setEnabled(settings.method == "auto" and settings.constants)
        show_text(self.problem, "")

    def hide_known_curves(self, hidden: bool) -> None:
        for part in (self._curves_heading, self.known_curves):
            part.setHidden(hidden)

    def _setting(self, name: str) -> QCheckBox:
        field = SearchSettings.model_fields[name]
        return self._box(str(field.title), str(field.description))

    def _box(self, text: str, title: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setAccessibleName(title)
        box.setToolTip(tooltip(title))
        box.clicked.connect(self._report)
        return box

    def _reset(self) -> None:
        self.show_settings(SearchSettings.checked(method=self._method))
        self._report()

    def _report(self) -> None:
        functions = tuple(name for name, box in self.boxes.items() if box.isChecked())
        values = {
            "functions": functions,
            "constants": self.constants.isChecked(),
            "known_curves": self.known_curves.isChecked(),
        }
        try:
            SearchSettings.checked(**values)
        except InputError as error:
            show_text(self.problem, str(error))
        else:
            show_text(self.problem, "")
            self.edited.emit(values)


def _heading(text: str) -> QLabel:
    heading = label(text, "muted")
    heading.setContentsMargins(0, 5, 0, 0)
    return heading
