"""The dialog that asks for a forecast."""

from PySide6.QtWidgets import (
    QComboBox,
    QSpinBox,
    QWidget,
)

from gpstudio.data.table import Kind
from gpstudio.errors import InputError
from gpstudio.task.changes import with_suitable_rows
from gpstudio.task.forecasts import forecast_line
from gpstudio.task.ordering import with_chosen_order
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import rate_of
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.line.dialog import LineDialog
from gpstudio.ui.widgets import label, narrow_choice, offer

_MOST_LAGS = 24
_FORECAST_HINT = (
    "Each column to forecast gets an equation in terms of the latest rows of them all. "
    "Tick a column as known in advance only if you will have its future values."
)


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
