"""One click to fit the centred form, when doubles cannot hold the best constants of the form as it was typed."""

from PySide6.QtWidgets import QWidget

from gpstudio.task.lines.reading import read_line
from gpstudio.task.lines.writing import line_of
from gpstudio.ui.searching import Activity
from gpstudio.ui.widgets import STRETCH, action, link_button, row
from gpstudio.ui.workspace import Workspace


class CentredOffer(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._fit = action(self, "Fit the centred form", self._fit_centred, tip="Put it in the target line, and run")
        self.setLayout(row(link_button(self._fit), STRETCH))
        self.hide()

    def refresh(self) -> None:
        workspace = self._workspace
        is_current = workspace.activity is Activity.IDLE and not workspace.is_outdated
        self.setVisible(is_current and workspace.snapshot.centred_line is not None)

    def _fit_centred(self) -> None:
        project, run = self._workspace.project, self._workspace.run
        assert project and run
        line = "; ".join(equation.snapshot.centred_line or line_of(equation.recipe) for equation in run.equations)
        self._workspace.question_proposed.emit(read_line(project.table, project.recipe, line).recipe)
