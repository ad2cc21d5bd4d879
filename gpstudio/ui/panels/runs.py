"""Choosing which of the project's runs and equations to show, and whether to draw the other runs beside it."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QTabBar, QWidget

from gpstudio.project.project import RunRecord
from gpstudio.task.lines.writing import line_of, spelled
from gpstudio.ui import numbers
from gpstudio.ui.comparing import run_name
from gpstudio.ui.dialogs import ask
from gpstudio.ui.searching import Activity
from gpstudio.ui.widgets import action, menu_text, row, tool_button, tooltip
from gpstudio.ui.workspace import Workspace

DELETE = "Delete"
_LONGEST_TAB = 60  # characters


class EquationChoice(QTabBar):
    """A tab for each equation of a system, with its selected model. The panels below show one equation at a time."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setAccessibleName("The equation that is shown")
        self.setExpanding(False)
        self.setDrawBase(False)
        self.setElideMode(Qt.TextElideMode.ElideRight)
        self.currentChanged.connect(workspace.show_equation)
        for signal in (workspace.runs_changed, workspace.all_selected_changed):
            signal.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        workspace, run = self._workspace, self._workspace.run
        equations = run.equations if run and run.is_system else ()
        self.setVisible(bool(equations))
        with QSignalBlocker(self):
            while self.count() > len(equations):
                self.removeTab(0)
            for place, equation in enumerate(equations):
                if place == self.count():
                    self.addTab("")
                model = workspace.selected_in(equation)
                text = f"{spelled(equation.recipe, equation.recipe.target)} = {model.short_formula if model else '…'}"
                self.setTabText(place, menu_text(text if len(text) <= _LONGEST_TAB else text[:_LONGEST_TAB] + "…"))
                self.setTabToolTip(place, tooltip(text))
            self.setCurrentIndex(workspace.search.shown)


class RunChoice(QWidget):
    """It shows only once there is more than one run."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.compare = QCheckBox("Compare runs")
        self.compare.setChecked(workspace.comparing)
        self.compare.setToolTip(tooltip("Draw the latest other runs with the same target on the same curves"))
        self.compare.toggled.connect(workspace.compare)
        self.runs = QComboBox()
        self.runs.setAccessibleName("The run that is shown")
        self.runs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.runs.setMaximumWidth(360)
        self.runs.activated.connect(self._show_run)
        self.delete = action(self, "Delete this run", self._delete, "delete-outline")
        self.setLayout(row(self.compare, self.runs, tool_button(self.delete)))
        workspace.runs_changed.connect(self._refresh)
        workspace.activity_changed.connect(self._refresh)

    def _refresh(self) -> None:
        workspace = self._workspace
        runs = workspace.project.runs if workspace.project else []
        self.setVisible(len(runs) > 1)
        self.runs.clear()
        self.runs.addItems([self._title(run) for run in runs])
        self.runs.setCurrentIndex(runs.index(workspace.run) if workspace.run else -1)
        self.runs.setEnabled(workspace.activity is Activity.IDLE)
        self.delete.setEnabled(workspace.activity is Activity.IDLE)

    def _title(self, run: RunRecord) -> str:
        asked = (
            run.task.equation or run.task.calculus or "; ".join(equation.recipe.target for equation in run.equations)
        )
        asked = line_of(run.recipe) if run.task.is_implicit else asked
        details = [str(asked)[:30], run.settings.method, f"seed {run.settings.seed}"]
        is_going_on = run is self._workspace.run and self._workspace.activity is not Activity.IDLE
        if run.last_word.ending and not is_going_on:
            details.append(numbers.clock(run.last_word.elapsed))
        return f"{run_name(self._workspace, run)}: {', '.join(details)}"

    def _show_run(self, index: int) -> None:
        assert self._workspace.project
        self._workspace.show_run(self._workspace.project.runs[index])

    def _delete(self) -> None:
        assert self._workspace.run
        question = f"Delete {run_name(self._workspace, self._workspace.run)} and its models? This cannot be undone."
        if ask(self, question, [DELETE, "Cancel"]) == DELETE:
            self._workspace.delete_run()
