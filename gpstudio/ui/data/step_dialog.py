"""The form of one preparation step, built from its fields, with a live view of its result."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from gpstudio.charts.chart import Chart
from gpstudio.charts.columns import scatter
from gpstudio.data.columns.names import new_identifier
from gpstudio.data.columns.time_order import time_column
from gpstudio.data.steps import ROW_NUMBER, AnyStep, Fill
from gpstudio.data.steps.kinds import AcrossRows, NewColumn, OnColumn
from gpstudio.data.table import Kind, Table
from gpstudio.errors import InputError
from gpstudio.task.changes import with_step, with_suitable_rows
from gpstudio.task.ordering import order_notes
from gpstudio.task.preparing import prepare
from gpstudio.task.recipe import Recipe
from gpstudio.ui.background import Background
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.dialogs import Buttons, describe
from gpstudio.ui.plots.plot import Plot
from gpstudio.ui.widgets import column, label, narrow_choice, offer
from gpstudio.wording import counted, listed

# Fields that hold a value of the chosen column, which may be a number, a date or a text.
_CELL_FIELDS = ("value", "origin")
_CHOICE_TITLES = {
    "interpolate": "A straight line between neighbours",
    "previous": "The previous value",
    "value": "A value",
}


class StepDialog(QDialog):
    def __init__(
        self, parent: QWidget, editor: Editor, kind: type[AnyStep], on_column: str = "", position: int | None = None
    ) -> None:
        """Add a step of this kind, or change the one at `position`."""
        super().__init__(parent)
        self.setWindowTitle(kind.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._editor, self._kind, self._position = editor, kind, position
        self._recipe: Recipe | None = None
        self._readers: dict[str, Callable[[], Any]] = {}
        self.background = Background(self)
        self.controls: dict[str, QWidget] = {}

        given = self._first_values(on_column)
        self._form = QFormLayout()
        for name in sorted(set(kind.model_fields) - {"step"}, key=self._place_in_form):
            title = kind.model_fields[name].title or name
            self.controls[name] = self._control(name, given.get(name, kind.model_fields[name].default))
            self.controls[name].setAccessibleName(title)
            self._form.addRow(title, self.controls[name])
        if position is not None and "name" in self.controls:
            self.controls["name"].setEnabled(False)  # later steps and the roles go by it

        explanation = kind.__doc__ or ""
        if "formula" in self.controls:
            names = dict.fromkeys((ROW_NUMBER, *editor.columns(Kind.NUMBER, steps=position)))
            explanation += f" It can use {listed(list(names), most=12)}."
        self.plot = Plot("The result of the step")
        self.result_label = label(wrap=True)
        buttons = Buttons(self, "Add" if position is None else "Change")
        self.accept_button = buttons.ok
        layout = column(
            label(explanation, "muted", wrap=True), self._form, self.plot, self.result_label, buttons, spacing=10
        )
        layout.setStretch(2, 1)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.resize(540, 520)
        self.finished.connect(self.background.cancel)
        self.background.failed.connect(self._refuse)
        self._try()

    def accept(self) -> None:
        if self._recipe:
            self._editor.change(self._kind.title.lower(), self._recipe)
            super().accept()

    def _place_in_form(self, name: str) -> tuple[bool, int]:
        return name == "name", list(self._kind.model_fields).index(name)

    def _first_values(self, on_column: str) -> dict[str, Any]:
        table = self._editor.table
        if self._position is None:
            usable = self._editor.columns(*self._kind.column_kinds)
            on_column = on_column if on_column in usable else next(iter(usable), "")
            others = [name for name in self._editor.recipe.inputs if name != on_column]
            time = time_column(table)
            along = time.identifier if time else others[0] if len(others) == 1 else None
            values: dict[str, Any] = {"column": on_column, "against": along}
            if "origin" in self._kind.model_fields and values["column"]:
                values["origin"] = float(np.nanmin(table[values["column"]].values))
        else:
            values = dict(self._editor.recipe.steps[self._position])
        for name in _CELL_FIELDS:
            if isinstance(values.get(name), float) and values["column"] in table.identifiers:
                values[name] = table[values["column"]].spell(values[name])
        return values

    def _control(self, name: str, value: Any) -> QWidget:
        field = self._kind.model_fields[name]
        if name in ("column", "against"):
            kinds = self._kind.column_kinds if name == "column" else (Kind.NUMBER, Kind.DATE)
            columns = self._editor.columns(*kinds, steps=self._position)
            return self._choice(name, ({} if name == "column" else {None: "The row number"}) | columns, value)
        if get_origin(field.annotation) is Literal:
            return self._choice(name, {key: _CHOICE_TITLES.get(key, key) for key in get_args(field.annotation)}, value)
        if field.annotation in (int, int | None):
            low, high = (getattr(limit, side) for limit, side in zip(field.metadata, ("ge", "le"), strict=True))
            number = QSpinBox()
            number.setRange(low - (field.default is None), high)
            number.setSpecialValueText("Automatic" if field.default is None else "")
            number.setValue(value or 0)
            number.valueChanged.connect(self._try)
            self._readers[name] = lambda: number.value() if number.value() >= low else None
            return number
        line = QLineEdit(str(value) if isinstance(value, str | float) else "")
        line.textChanged.connect(self._try)
        self._readers[name] = lambda: line.text().strip()
        return line

    def _choice(self, name: str, titles: dict[Any, str], value: Any) -> QComboBox:
        box = narrow_choice(name)
        offer(box, titles, value if value in titles else next(iter(titles), None))
        box.currentIndexChanged.connect(self._try)
        self._readers[name] = box.currentData
        return box

    def _try(self) -> None:
        values = {name: read() for name, read in self._readers.items()}
        if issubclass(self._kind, NewColumn) and isinstance(line := self.controls["name"], QLineEdit):
            line.setPlaceholderText(
                new_identifier(self._kind.name_pattern.format(**values), self._editor.columns(*Kind))
            )
            values["name"] = values["name"] or line.placeholderText()
        if self._kind is Fill:
            self._form.setRowVisible(self.controls["value"], values["method"] == "value")
        self._recipe = None
        self.accept_button.setEnabled(False)
        if empty := [name for name, value in values.items() if value == ""]:
            self.background.cancel()
            self._say(f"Enter the {self.controls[empty[0]].accessibleName().lower()}.", "muted")
            self.plot.show_chart(Chart(message="The result will show here."))
            return
        self._say("Working…", "muted")
        table, recipe = self._editor.table, self._editor.recipe
        self.background.request(lambda: _outcome(table, recipe, self._kind, values, self._position), self._show)

    def _show(self, outcome: tuple[Recipe, Chart, str]) -> None:
        self._recipe, chart, text = outcome
        self.plot.show_chart(chart)
        self._say(text, "")
        self.accept_button.setEnabled(True)

    def _refuse(self, error: Exception) -> None:
        self._say(describe(error), "error")
        self.plot.show_chart(Chart(message="The result will show here."))

    def _say(self, text: str, role: str) -> None:
        self.result_label.setText(text)
        self.result_label.setProperty("role", role)
        self.result_label.style().polish(self.result_label)


def _outcome(
    table: Table, recipe: Recipe, kind: type[AnyStep], values: dict[str, Any], position: int | None
) -> tuple[Recipe, Chart, str]:
    from gpstudio.data.reading.columns import read_cell

    if values.get("column", "") is None:
        raise InputError("The table has no column that this step can use.")
    for name in set(_CELL_FIELDS) & set(values):
        source_kind = table[values["column"]].kind if values["column"] in table.identifiers else Kind.NUMBER
        values[name] = read_cell(values[name], source_kind)
    step = kind.checked(**values)
    recipe = with_suitable_rows(table, recipe, with_step(recipe, step, position))
    prepared = prepare(table, recipe)
    if not prepared.used.any():
        raise InputError("This would leave no rows.")
    text = f"{counted(int(prepared.used.sum()), 'row')} of {table.row_count:,} will be used."
    if isinstance(step, AcrossRows) and step.follows_row_order:
        text = " ".join([text, *map(str, order_notes(prepared.table, recipe, prepared.series))])
    if written := step.writes():
        against = getattr(step, "against", None)
        chart = scatter(prepared, recipe, prepared.table[written], prepared.table[against] if against else None)
    else:
        assert isinstance(step, OnColumn)
        along = None if step.column == recipe.target else prepared.table[step.column]
        chart = scatter(prepared, recipe, prepared.table[recipe.target], along)
    return recipe, chart, text
