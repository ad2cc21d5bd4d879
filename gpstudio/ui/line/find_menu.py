"""The one menu of what to find. Most entries write a target line over the present target and inputs."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from gpstudio.data.table import Kind
from gpstudio.task.changes import with_classes, without_form
from gpstudio.task.dynamics import without_dynamics
from gpstudio.task.goals import Calculus
from gpstudio.task.lines.reading import MOST_CONSTANTS, read_line
from gpstudio.task.lines.shapes import CURVES, curve, linear, powers
from gpstudio.task.lines.writing import spelled
from gpstudio.task.recipe import Recipe
from gpstudio.task.solving import Derived, derived_task
from gpstudio.task.task import task_of
from gpstudio.ui.data.shortcuts import against_time, time_to_follow
from gpstudio.ui.dynamics.dialogs import DifferentialDialog, ForecastDialog
from gpstudio.ui.line.field import TargetLine
from gpstudio.ui.widgets import action, menu_text

_MOST_CURVE_INPUTS = 30


class FindMenu(QMenu):
    def __init__(self, parent: QWidget, line: TargetLine, bounds: QAction) -> None:
        super().__init__("&Find", parent)
        self._line, self._editor = line, line.editor
        self._offer("&Any formula of the inputs", self._any_formula)
        self._in_time = self._offer("Any formula of ti&me alone", self._formula_of_time)
        self._offer("Any formula for the target's lo&garithm", lambda: self._written("log({}) = f(...)"))
        self._offer("The chance of one of &two classes", self._classes)
        self.addSeparator()
        self._curves = self.addMenu("A known &curve")
        self._over_inputs = [
            self._offer("&Linear in the inputs", partial(self._form_over_inputs, linear)),
            self._offer("&Product of powers of the inputs", partial(self._form_over_inputs, powers)),
        ]
        self.addSeparator()
        self._offer("A &forecast…", partial(self._from_dialog, ForecastDialog))
        self._offer("Differential &equations…", partial(self._from_dialog, DifferentialDialog))
        self.addSeparator()
        for goal in get_args(Calculus):
            self._offer(f"The target's &{goal}", partial(self._derived, goal))
        self._offer("The target's in&verse", partial(self._derived, "inverse"))
        self.addSeparator()
        self.addActions([bounds, action(self, "T&ype the line", line.start_typing, shortcut="Ctrl+L")])
        self.menuAction().setEnabled(False)
        self._curves.aboutToShow.connect(self._list_curves)
        line.editor.replaced.connect(self._enable)

    def _offer(self, title: str, make: Callable[[], Recipe | None], menu: QMenu | None = None) -> QAction:
        (menu or self).addAction(choice := action(menu or self._line, title, partial(self._ask, make)))
        return choice

    def _ask(self, make: Callable[[], Recipe | None]) -> None:
        if recipe := make():
            self._line.adopt(recipe)

    def _enable(self) -> None:
        recipe = self._editor.recipe
        self.menuAction().setEnabled(not task_of(recipe).equation)
        self._in_time.setEnabled(time_to_follow(self._editor.table, recipe) is not None)
        for choice in self._over_inputs:
            choice.setEnabled(0 < len(recipe.used_inputs) < MOST_CONSTANTS)

    def _list_curves(self) -> None:
        """With several inputs to choose from, each shape leads to a list of them."""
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
                self._offer(text, partial(self._curve, shape, source), menu)

    def _plain(self) -> Recipe:
        """With no goal, lag or derivative left from an earlier choice."""
        return without_dynamics(self._editor.table, self._editor.recipe.changed(goal=None))

    def _written(self, line: str) -> Recipe:
        """The first braces in the line stand for the target."""
        recipe = self._editor.recipe.changed(goal=None)
        return read_line(self._editor.table, recipe, line.replace("{}", spelled(recipe, recipe.target), 1)).recipe

    def _any_formula(self) -> Recipe:
        recipe = self._plain()
        return without_form(recipe).changed(inputs=recipe.inputs or recipe.used_inputs)

    def _formula_of_time(self) -> Recipe:
        return against_time(self._editor.table, self._plain())

    def _classes(self) -> Recipe:
        recipe = without_form(self._plain())
        return with_classes(self._editor.current_table(), recipe, recipe.target)

    def _curve(self, shape: str, source: str) -> Recipe:
        return self._written("{} = " + curve(shape, spelled(self._editor.recipe, source), self._editor.columns(*Kind)))

    def _form_over_inputs(self, right_side_over: Callable[..., str]) -> Recipe:
        recipe = self._editor.recipe
        right = right_side_over([spelled(recipe, name) for name in recipe.used_inputs], self._editor.columns(*Kind))
        is_regression_of_classes = right_side_over is linear and task_of(recipe).has_classes
        return self._written("{} = " + (f"logistic({right})" if is_regression_of_classes else right))

    def _from_dialog(self, kind: type[DifferentialDialog | ForecastDialog]) -> Recipe | None:
        dialog = kind(self._line, self._editor)
        accepted = dialog.exec()
        dialog.deleteLater()
        return dialog.recipe if accepted else None

    def _derived(self, wanted: Derived) -> Recipe:
        return derived_task(self._editor.table, self._any_formula(), wanted)
