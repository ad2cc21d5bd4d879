"""The commands and sidebar controls that set a goal."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from gpstudio.data.dynamics import can_forecast, can_simulate, without_dynamics
from gpstudio.data.goals import Calculus, Equation
from gpstudio.data.recipe import Recipe
from gpstudio.data.solving import Derived, derived_task, equation_task
from gpstudio.data.table import Table
from gpstudio.ui import theme
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.dynamics.dialogs import DifferentialDialog, ForecastDialog, LineDialog
from gpstudio.ui.solving.dialog import EquationDialog, describe_task
from gpstudio.ui.widgets import action, column, label, show_text
from gpstudio.ui.workspace import Workspace


def _ask(parent: QWidget, equation: Equation) -> Equation | None:
    dialog = EquationDialog(parent, equation)
    accepted = dialog.exec()
    dialog.deleteLater()
    return dialog.equation if accepted else None


class NewEquation(QObject):
    def __init__(self, window: QWidget, open_task: Callable[[Table, Recipe], bool], run: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._open_task, self._run = window, open_task, run
        self._unsolved = Equation(text="")  # typed, but then not opened for the sake of unsaved work
        self.action = action(window, "Solve an e&quation…", self._start, "function-variant", "Ctrl+E")

    def _start(self) -> None:
        if equation := _ask(self._window, self._unsolved):
            self._unsolved = equation
            if self._open_task(*equation_task(equation)):
                self._unsolved = Equation(text="")
                self._run()


class EquationSummary(QWidget):
    """It takes the place of the table in the sidebar."""

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        super().__init__()
        self._workspace, self._editor = workspace, editor
        self.text, self.given = label(role="heading", wrap=True), label(wrap=True)
        self.task = label(role="muted", wrap=True)
        for line in (self.text, self.given):
            line.setMinimumWidth(1)  # a long equation without blanks must not widen the sidebar
        self.edit = QPushButton(theme.icon("pencil-outline"), "Edit the equation…")
        self.edit.clicked.connect(action(self, "Edit the equation", self._edit).trigger)
        self.setLayout(column(self.text, self.given, self.task, self.edit))
        editor.replaced.connect(self._show)

    def _show(self) -> None:
        if isinstance(goal := self._editor.recipe.goal, Equation):
            self.text.setText(goal.text)
            show_text(self.given, ", ".join(goal.given))
            self.task.setText(describe_task(goal.read()))

    def _edit(self) -> None:
        goal = self._editor.recipe.goal
        assert isinstance(goal, Equation)
        if equation := _ask(self, goal):
            self._workspace.search.stop(wait=True)
            if equation != goal:
                table, recipe = equation_task(equation)
                self._editor.change("change of the equation", recipe, table)
            self._workspace.start()


class FindMenu(QMenu):
    """What to find from a table."""

    def __init__(self, parent: QWidget, editor: Editor) -> None:
        super().__init__("&Find", parent)
        self._editor = editor
        self._goals = {None: action(parent, "A &formula for the target", partial(self._choose, None))} | {
            goal: action(parent, f"Its &{goal}", partial(self._choose, goal)) for goal in get_args(Calculus)
        }
        group = QActionGroup(self)
        group.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for choice in self._goals.values():
            choice.setCheckable(True)
            self.addAction(group.addAction(choice))
        self.addSeparator()
        self.addAction(
            action(parent, "Its in&verse (swaps the target and the input)", partial(self._choose, "inverse"))
        )
        self.addSeparator()
        for title, dialog in (("Differential &equations…", DifferentialDialog), ("A fore&cast…", ForecastDialog)):
            self.addAction(action(parent, title, partial(self._write_line, parent, dialog)))
        self.button = QPushButton()
        self.button.setAccessibleName("What to find")
        self.button.setMenu(self)
        self.menuAction().setEnabled(False)
        editor.replaced.connect(self._show)

    def _choose(self, wanted: Derived | None) -> None:
        editor = self._editor
        try:
            recipe = without_dynamics(editor.table, editor.recipe)
            recipe = derived_task(editor.table, recipe, wanted) if wanted else recipe.changed(goal=None)
            editor.change("change of what to find", recipe)
        finally:
            self._show()

    def _write_line(self, parent: QWidget, kind: Callable[[QWidget, Editor], LineDialog]) -> None:
        dialog = kind(parent, self._editor)
        if dialog.exec() and dialog.recipe:
            self._editor.change("change of what to find", dialog.recipe)
        dialog.deleteLater()

    def _show(self) -> None:
        recipe = self._editor.recipe
        goal = recipe.goal
        self.menuAction().setEnabled(not isinstance(goal, Equation))
        if not isinstance(goal, Equation):
            dynamic = "differential equations" if can_simulate(recipe) else "a forecast" if can_forecast(recipe) else ""
            for wanted, choice in self._goals.items():
                choice.setChecked(wanted == goal and not dynamic)
            self.button.setText(
                f"Find the target's {goal}" if goal else f"Find {dynamic or 'a formula for the target'}"
            )
