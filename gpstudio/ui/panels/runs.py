"""Choosing which of the project's runs to show, and whether to draw the others beside it."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from gpstudio.project.project import RunRecord
from gpstudio.ui import numbers
from gpstudio.ui.dialogs import ask
from gpstudio.ui.searching import Activity
from gpstudio.ui.widgets import action, row, tool_button, tooltip
from gpstudio.ui.workspace import Workspace

DELETE = "Delete"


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
        details = [str(run.recipe.goal or run.recipe.target)[:30], run.settings.method, f"seed {run.settings.seed}"]
        if run.snapshot.ending and not (run is self._workspace.run and self._workspace.activity is not Activity.IDLE):
            details.append(numbers.clock(run.snapshot.elapsed))
        return f"{self._workspace.name_of(run)}: {', '.join(details)}"

    def _show_run(self, index: int) -> None:
        assert self._workspace.project
        self._workspace.show_run(self._workspace.project.runs[index])

    def _delete(self) -> None:
        assert self._workspace.run
        question = f"Delete {self._workspace.name_of(self._workspace.run)} and its models? This cannot be undone."
        if ask(self, question, [DELETE, "Cancel"]) == DELETE:
            self._workspace.delete_run()
