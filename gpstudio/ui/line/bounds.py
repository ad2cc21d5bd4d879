"""Bounds for the target line's constants, without typing the line."""

import math
from collections.abc import Sequence

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QWidget

from gpstudio.errors import InputError
from gpstudio.expression.printer import format_number
from gpstudio.expression.target_line import read_number
from gpstudio.task.forms import Form, NamedConstant, bounds_of
from gpstudio.task.recipe import Recipe
from gpstudio.ui.dialogs import Buttons
from gpstudio.ui.line.field import TargetLine
from gpstudio.ui.widgets import action, column, label, scrolling, show_text

_HINT = (
    "No starting values are needed. Leave a bound empty for none, or make both the same to fix the constant. "
    "A bound can name other constants too, as in: 0, ke."
)


def bounds_action(parent: QWidget, line: TargetLine) -> QAction:
    def ask() -> None:
        line.check()
        dialog = BoundsDialog(parent, line.editor.recipe)
        if dialog.exec():
            line.editor.change("change of bounds", dialog.recipe)
        dialog.deleteLater()

    def enable() -> None:
        equations = line.reading.recipe.equations if line.reading else ()
        command.setEnabled(any(equation.form and equation.form.constants for equation in equations))

    command = action(parent, "&Bounds…", ask, tip="Limit or fix the values of the line's constants")
    line.understood.connect(enable)
    enable()
    return command


class BoundsDialog(QDialog):
    def __init__(self, parent: QWidget, recipe: Recipe) -> None:
        super().__init__(parent)
        self.setWindowTitle("Bounds of the constants")
        self.recipe = self._original = recipe
        self.fields: dict[tuple[str, str], list[QLineEdit]] = {}  # by the equation's target and the constant's name
        grid = QGridLayout()
        for place, title in enumerate(("Constant", "At least", "At most")):
            grid.addWidget(label(title, "muted"), 0, place)
        for equation in recipe.equations:
            for constant in equation.form.constants if equation.form else ():
                title = constant.name + f" in {equation.target}" * bool(recipe.others)
                pair = [
                    self._field(f"{title} at least", constant.low, constant.above),
                    self._field(f"{title} at most", constant.high),
                ]
                self.fields[equation.target, constant.name] = pair
                for place, part in enumerate((label(title), *pair)):
                    grid.addWidget(part, len(self.fields), place)
        grid.setRowStretch(len(self.fields) + 1, 1)
        self.problem = label(role="error", wrap=True)
        buttons = Buttons(self, "OK")
        layout = column(label(_HINT, "muted", wrap=True), scrolling(grid), self.problem, buttons, spacing=8)
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)
        self.problem.hide()
        self.resize(26 * self.fontMetrics().height(), self.sizeHint().height())

    def accept(self) -> None:
        recipe = self._original
        try:
            others = tuple(one.changed(form=self._bounded(one.target, one.form)) for one in recipe.others)
            self.recipe = recipe.changed(form=self._bounded(recipe.target, recipe.form), others=others)
        except InputError as error:
            show_text(self.problem, str(error))
        else:
            super().accept()

    def _field(self, name: str, value: float | None, others: Sequence[str] = ()) -> QLineEdit:
        field = QLineEdit(", ".join(others if value is None else (format_number(value), *others)))
        field.setPlaceholderText("No bound")
        field.setAccessibleName(name)
        return field

    def _bounded(self, target: str, form: Form | None) -> Form | None:
        if form is None:
            return None
        names = [one.name for one in form.constants]
        typed = {name: [self._bound(field, names) for field in self.fields[target, name]] for name in names}
        constants = []
        for name, ((low, lowers), (high, _)) in typed.items():
            if low is not None and high is not None and low > high:
                self.fields[target, name][0].setFocus()
            above = tuple(other for other in names if other in lowers or name in typed[other][1][1])
            by_group = form.constants[names.index(name)].by_group and (low is None or low != high)
            constants.append(NamedConstant(name=name, low=low, high=high, above=above, by_group=by_group))
        bounds_of(constants)  # for its refusals
        return form.changed(constants=tuple(constants))

    def _bound(self, field: QLineEdit, names: Sequence[str]) -> tuple[float | None, list[str]]:
        """The number in a field, and the constants that it names."""
        parts = [part.strip() for part in field.text().split(",") if part.strip()]
        rest = ",".join(part for part in parts if part not in names)
        value = read_number(rest) if rest else None
        if value is not None and not math.isfinite(value):
            field.setFocus()
            raise InputError(f"{field.accessibleName()}: write a number, such as 0.5, 1e-3 or 2*pi.")
        return value, [part for part in parts if part in names]
