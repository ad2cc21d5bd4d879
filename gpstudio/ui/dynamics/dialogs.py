"""Two small dialogs that write a target line from ticked columns."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from gpstudio.data.columns.time_order import time_column
from gpstudio.data.steps import Derivative, Lag
from gpstudio.data.table import Kind
from gpstudio.errors import InputError
from gpstudio.task.changes import with_suitable_rows
from gpstudio.task.dynamics import differential_line, forecast_line
from gpstudio.task.lines.reading import read_line
from gpstudio.task.lines.writing import line_of
from gpstudio.task.ordering import with_chosen_order
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import rate_of
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.dialogs import Buttons
from gpstudio.ui.widgets import ElidedLabel, column, label, narrow_choice, offer

_MOST_TICKED_AT_FIRST = 4
_MOST_LAGS = 24
_DIFFERENTIAL_HINT = "Each state gets an equation in terms of them all. A column that drives them is taken as measured."
_FORECAST_HINT = (
    "Each column to forecast gets an equation in terms of the latest rows of them all. "
    "Tick a column as known in advance only if you will have its future values."
)


class TickList(QListWidget):
    def __init__(self, name: str, labels: dict[str, str], ticked: list[str]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.items_by_name = {name: QListWidgetItem(text, self) for name, text in labels.items()}
        for identifier, item in self.items_by_name.items():
            item.setCheckState(Qt.CheckState.Checked if identifier in ticked else Qt.CheckState.Unchecked)
        self.setFixedHeight(int(min(max(len(labels), 2), 5.5) * max(self.sizeHintForRow(0), 18)) + 6)
        if ticked and (first := self.items_by_name.get(ticked[0])):
            self.setCurrentItem(first)  # which scrolls it into sight

    def ticked(self, leave_out: list[str]) -> list[str]:
        """Those left out are hidden as well."""
        with QSignalBlocker(self):
            for name, item in self.items_by_name.items():
                item.setHidden(name in leave_out)
        items = self.items_by_name.items()
        return [name for name, item in items if item.checkState() is Qt.CheckState.Checked and name not in leave_out]


class LineDialog(QDialog):
    """It shows the line that its choices make, and accepts only one that can be read."""

    def __init__(self, parent: QWidget, editor: Editor, title: str, hint: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(30 * self.fontMetrics().height())
        self._editor = editor
        self.recipe: Recipe | None = None
        hidden = {step.name for step in editor.recipe.steps if isinstance(step, Lag | Derivative)}
        self._numbers = {name: text for name, text in editor.columns(Kind.NUMBER).items() if name not in hidden}
        self._form = QFormLayout()
        self.preview, self.problem = QPlainTextEdit(readOnly=True), ElidedLabel("error")
        self.preview.setAccessibleName("The target line")
        self.preview.setFixedHeight(5 * self.fontMetrics().lineSpacing())
        buttons = Buttons(self, "Use this line")
        self.ok = buttons.ok
        layout = column(label(hint, "muted", wrap=True), self._form, self.preview, self.problem, buttons, spacing=12)
        layout.setContentsMargins(16, 16, 16, 14)
        self.setLayout(layout)

    def line(self) -> str:
        raise NotImplementedError

    def _add_list(self, name: str, ticked: list[str]) -> TickList:
        choice = TickList(name, self._numbers, ticked)
        choice.itemChanged.connect(self._check)
        self._form.addRow(name, choice)
        return choice

    def _read(self) -> Recipe:
        return read_line(self._editor.table, self._editor.recipe.changed(goal=None), self.line()).recipe

    def _check(self) -> None:
        self.recipe, problem = None, ""
        try:
            self.recipe = self._read()
        except InputError as error:
            problem = str(error)
        self.preview.setPlainText(line_of(self.recipe).replace("; ", ";\n") if self.recipe else "")
        self.problem.setText(problem)
        self.ok.setEnabled(self.recipe is not None)


class DifferentialDialog(LineDialog):
    def __init__(self, parent: QWidget, editor: Editor) -> None:
        super().__init__(parent, editor, "Find differential equations", _DIFFERENTIAL_HINT)
        self.time, self.order = QComboBox(), QComboBox()
        times, clock = editor.columns(Kind.DATE) | self._numbers, time_column(editor.table)
        offer(self.time, times, clock.identifier if clock and clock.identifier in times else next(iter(times), None))
        self.order.addItems(["First: rates of change", "Second: accelerations"])
        for name, choice in (("Time", self.time), ("Order", self.order)):
            choice.setAccessibleName(name)
            choice.currentIndexChanged.connect(self._check)
            self._form.addRow(name, choice)
        usual = [name for name in self._numbers if name != self.time.currentData() and name in editor.table.identifiers]
        target = rate_of(editor.recipe, editor.recipe.target).column
        self.states = self._add_list("States", usual if len(usual) <= _MOST_TICKED_AT_FIRST else [target])
        self.drivers = self._add_list("Driven by", [])
        self._check()

    def line(self) -> str:
        time = self.time.currentData()
        drivers = self.drivers.ticked(states := self.states.ticked([time]))
        if not states:
            raise InputError("Tick the columns whose changes are to be explained.")
        return differential_line(states, time, self.order.currentIndex() + 1, drivers)


class ForecastDialog(LineDialog):
    def __init__(self, parent: QWidget, editor: Editor) -> None:
        super().__init__(parent, editor, "Find a forecast", _FORECAST_HINT)
        self.targets = self._add_list("Forecast", [rate_of(editor.recipe, editor.recipe.target).column])
        self.lags = QSpinBox(minimum=1, maximum=_MOST_LAGS, value=2)
        self.lags.setAccessibleName("Rows back")
        self.lags.valueChanged.connect(self._check)
        self._form.addRow("Rows back", self.lags)
        self.drivers = self._add_list("Known in advance", [])
        self.order_by = self._add_choice("Time", "The order of the file", Kind.DATE, Kind.NUMBER)
        self.series = self._add_choice("Series", "All rows are one series", Kind.TEXT, Kind.NUMBER)
        self.order = label(role="muted", wrap=True)
        self._form.addRow(self.order)
        self._check()

    def _add_choice(self, name: str, without: str, *kinds: Kind) -> QComboBox:
        columns = {one.label: one.label for one in self._editor.table.columns if one.kind in kinds}
        choice = narrow_choice(name)
        offer(choice, {None: "Automatic", "none": without} | columns, None)
        choice.currentIndexChanged.connect(self._check)
        self._form.addRow(name, choice)
        return choice

    def _read(self) -> Recipe:
        table, found = self._editor.table, super()._read()
        recipe = with_chosen_order(table, found, self.order_by.currentData(), self.series.currentData())
        self.order.setText(recipe.row_order.describe(table) if recipe.row_order else "")
        return with_suitable_rows(table, found, recipe)

    def line(self) -> str:
        drivers = self.drivers.ticked(targets := self.targets.ticked([]))
        if not targets:
            raise InputError("Tick the columns to forecast.")
        return forecast_line(targets, self.lags.value(), drivers)
