"""Target lines to start from, over the present target and inputs."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gpstudio.data.changes import with_classes, without_form
from gpstudio.data.lines import MOST_CONSTANTS, spelled
from gpstudio.data.shapes import CURVES, curve, linear, powers
from gpstudio.data.table import Kind
from gpstudio.data.time_order import time_column
from gpstudio.ui.line.field import TargetLine
from gpstudio.ui.widgets import action, menu_text

_MOST_CURVE_INPUTS = 30


class StartsMenu(QMenu):
    def __init__(self, parent: QWidget, line: TargetLine, bounds: QAction) -> None:
        super().__init__("&Target line", parent)
        self._line, self._editor = line, line.editor
        self._linear = self._offer("&Linear in the inputs", partial(self._write_over_inputs, linear))
        self._powers = self._offer("&Product of powers of the inputs", partial(self._write_over_inputs, powers))
        self._rate = self._offer("The target's &rate of change", self._ask_for_rate)
        self._curves = QMenu("A &curve", self)
        self.addAction(self._offer("&Any formula of the inputs", self._ask_for_any))
        self.addAction(self._offer("Any formula for the target's lo&garithm", self._ask_for_logarithm))
        self.addAction(self._offer("The chance of one of &two classes", self._ask_for_classes))
        self.addAction(self._rate)
        self.addAction(self._offer("A &forecast from the target's past", self._ask_for_forecast))
        self.addSeparator()
        self.addMenu(self._curves)
        self.addActions([self._linear, self._powers])
        self.addSeparator()
        self.addActions([bounds, action(self, "T&ype the line", line.start_typing, shortcut="Ctrl+L")])
        self.menuAction().setEnabled(False)
        self._curves.aboutToShow.connect(self._list_curves)
        line.editor.replaced.connect(self._enable)

    def _offer(self, title: str, perform: Callable[[], None]) -> QAction:
        return action(self._line, title, perform)

    @property
    def _target(self) -> str:
        return spelled(self._editor.recipe, self._editor.recipe.target)

    def _enable(self) -> None:
        recipe = self._editor.recipe
        self.menuAction().setEnabled(recipe.goal is None)
        for choice in (self._linear, self._powers):
            choice.setEnabled(0 < len(recipe.used_inputs) < MOST_CONSTANTS)
        time = time_column(self._editor.table)
        self._rate.setEnabled(time is not None and time.identifier != recipe.target)

    def _list_curves(self) -> None:
        """With several columns to choose from, each shape leads to a list of them, the inputs first."""
        recipe, columns = self._editor.recipe, self._editor.columns(Kind.NUMBER)
        others = (name for name in columns if name not in (recipe.target, recipe.weighting and recipe.weighting.column))
        sources = list(dict.fromkeys((*recipe.used_inputs, *others)))[:_MOST_CURVE_INPUTS]
        self._curves.clear()
        for stale in self._curves.findChildren(QMenu):
            stale.deleteLater()
        for shape, right_side in CURVES.items():
            title = f"{shape}\t{right_side.partition(',')[0]}"
            menu = self._curves.addMenu(title) if len(sources) > 1 else self._curves
            for source in sources:
                text = title if menu is self._curves else f"x is {menu_text(columns[source])}"
                menu.addAction(action(menu, text, partial(self._write_curve, shape, source)))

    def _write_curve(self, shape: str, source: str) -> None:
        editor = self._editor
        self._line.write(f"{self._target} = {curve(shape, spelled(editor.recipe, source), editor.columns(*Kind))}")

    def _write_over_inputs(self, right_side_over: Callable[..., str]) -> None:
        inputs = [spelled(self._editor.recipe, name) for name in self._editor.recipe.used_inputs]
        right, form = right_side_over(inputs, self._editor.columns(*Kind)), self._editor.recipe.form
        is_regression_of_classes = right_side_over is linear and form and form.is_logistic
        self._line.write(f"{self._target} = {f'logistic({right})' if is_regression_of_classes else right}")

    def _ask_for_any(self) -> None:
        self._line.write(f"{self._target} = f(...)")

    def _ask_for_logarithm(self) -> None:
        self._line.write(f"log({self._target}) = f(...)")

    def _ask_for_rate(self) -> None:
        time = time_column(self._editor.table)
        assert time
        self._write_with(f"D({self._target}, {time.identifier})", self._target, without=time.identifier)

    def _ask_for_forecast(self) -> None:
        self._write_with(self._target, f"lag({self._target}, 1)")

    def _write_with(self, left: str, first: str, without: str = "") -> None:
        recipe = self._editor.recipe
        others = (spelled(recipe, name) for name in recipe.used_inputs if name != without)
        self._line.write(f"{left} = f({', '.join(dict.fromkeys((first, *others)))})")

    def _ask_for_classes(self) -> None:
        editor = self._editor
        recipe = with_classes(editor.current_table(), without_form(editor.recipe), editor.recipe.target)
        editor.change("change of the target line", recipe)
