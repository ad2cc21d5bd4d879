"""The command and the sidebar controls that set an equation to solve."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QPushButton, QWidget

from gpstudio.data.table import Table
from gpstudio.task.goals import Equation
from gpstudio.task.recipe import Recipe
from gpstudio.task.solving import equation_task
from gpstudio.task.task import task_of
from gpstudio.ui import theme
from gpstudio.ui.data.editor import Editor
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
        self.action = action(window, "So&lve an equation…", self._start, "function-variant", "Ctrl+E")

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
        if goal := task_of(self._editor.recipe).equation:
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
