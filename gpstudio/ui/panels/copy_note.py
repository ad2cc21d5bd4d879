"""What to try next when the selected model only says that two columns hold the same quantity."""

from PySide6.QtWidgets import QWidget

from gpstudio.task.changes import without_inputs
from gpstudio.ui.data.shortcuts import against_time, rescaled_input, time_to_follow
from gpstudio.ui.searching import Activity
from gpstudio.ui.widgets import STRETCH, action, label, link_button, row
from gpstudio.ui.workspace import Workspace
from gpstudio.wording import quoted

_LEAST_R2_OF_A_COPY = 0.999999


class CopyNote(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._copied = workspace, ""
        self.text = label(role="warning")
        self._without = action(self, "Search without it", self._search_without)
        self._in_time = action(self, "Search against time alone", self._search_in_time)
        self._in_time_button = link_button(self._in_time)
        self.setLayout(row(self.text, self._in_time_button, link_button(self._without), STRETCH))
        self.hide()

    def refresh(self) -> None:
        self._copied = self._copied_input() or ""
        self.setVisible(bool(self._copied))
        if self._copied and (project := self._workspace.project) and (subject := self._workspace.subject):
            self.text.setText(f"The target is only {quoted(subject.label(self._copied), 30)} on another scale.")
            time = time_to_follow(project.table, project.recipe)
            self._in_time_button.setVisible(time is not None and time.identifier != self._copied)

    def _copied_input(self) -> str | None:
        workspace = self._workspace
        model, equation = workspace.selected, workspace.equation
        if not (model and equation) or workspace.is_outdated or workspace.activity is not Activity.IDLE:
            return None
        has_other_inputs = len(equation.recipe.inputs) > 1 and not (equation.recipe.form or equation.recipe.others)
        is_close = (model.training.r2 or 0) >= _LEAST_R2_OF_A_COPY and not equation.dataset.task.can_forecast
        return rescaled_input(model.tree) if has_other_inputs and is_close else None

    def _search_without(self) -> None:
        assert self._workspace.project
        self._workspace.question_proposed.emit(without_inputs(self._workspace.project.recipe, [self._copied]))

    def _search_in_time(self) -> None:
        project = self._workspace.project
        assert project
        self._workspace.question_proposed.emit(against_time(project.table, project.recipe))
