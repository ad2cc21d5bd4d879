"""The selected model over its data: the fit, predicted against observed, and the residuals."""

from functools import partial

from PySide6.QtCore import Qt

from gpstudio.charts.fit import PREDICTED, axis_choices, fit_chart, natural_axis, residual_chart, subtree_chart
from gpstudio.charts.subject import Subject
from gpstudio.expression.tree import Node, variables
from gpstudio.ui.panels.panel import NO_MODEL, Chooser, PlotPanel
from gpstudio.ui.widgets import action, tool_button
from gpstudio.ui.workspace import Workspace

_AUTOMATIC = ""


class DataPlotPanel(PlotPanel):
    """A plot with one point a row, along an axis of the user's choice."""

    def __init__(self, workspace: Workspace, title: str) -> None:
        super().__init__(workspace, title)
        self.axis = Chooser(f"What the {title.lower()} plot runs along")
        self.axis.activated.connect(self.outdate)
        self.observe(workspace.selection_changed, workspace.data_changed)

    def refresh(self) -> None:
        if not (subject := self.workspace.subject):
            self.show_message("Choose a target and its inputs under Data.")
            return
        self.axis.offer({_AUTOMATIC: "Automatic"} | axis_choices(subject.dataset))
        self.draw(subject, self.axis.currentData() or natural_axis(subject))

    def draw(self, subject: Subject, axis: str) -> None:
        raise NotImplementedError


class FitPanel(DataPlotPanel):
    """Beside the search it also stands in for the residual plot, and shows the part of the tree under the pointer."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Fit")
        self._part: Node | None = None
        self.residuals = action(self, "Residuals", self.outdate, "plus-minus-variant", tip="Show the residuals")
        self.exclude = action(self, "Exclude points", self._set_cursor, "eraser", tip="Click points to leave them out")
        for toggle in (self.residuals, self.exclude):
            toggle.setCheckable(True)
        controls = [self.axis, tool_button(self.residuals), tool_button(self.exclude), self.picture_button(self.plot)]
        self.arrange(self.plot, controls=controls)
        self.plot.point_clicked.connect(self._exclude)
        workspace.part_pointed.connect(self._show_part)

    def draw(self, subject: Subject, axis: str) -> None:
        showing_residuals = self.residuals.isChecked() and subject.model is not None
        self.title.setText("Part" if self._part else "Residuals" if showing_residuals else "Fit")
        if self._part and subject.model:
            self.work_out(partial(subtree_chart, subject, self._part, axis))
        else:
            self.work_out(partial(residual_chart if showing_residuals else fit_chart, subject, axis))

    def _show_part(self, part: Node | None) -> None:
        self._part = part
        self.outdate()

    def _set_cursor(self) -> None:
        self.plot.viewport().setCursor(
            Qt.CursorShape.CrossCursor if self.exclude.isChecked() else Qt.CursorShape.ArrowCursor
        )

    def _exclude(self, row: int) -> None:
        if self.exclude.isChecked():
            self.workspace.request_exclusion(row)


class BandsPanel(DataPlotPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Fit with bands")
        self.arrange(self.plot, controls=[self.axis, self.picture_button(self.plot)])

    def draw(self, subject: Subject, axis: str) -> None:
        if axis == PREDICTED and not self.axis.currentData():  # the plot beside this one shows that already
            axis = variables(subject.model.tree)[0] if subject.model else axis
        self.work_out(partial(fit_chart, subject, axis, with_bands=True))


class ResidualsPanel(DataPlotPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Residuals")
        self.arrange(self.plot, controls=[self.axis, self.picture_button(self.plot)])

    def draw(self, subject: Subject, axis: str) -> None:
        if subject.model:
            self.work_out(partial(residual_chart, subject, axis))
        else:
            self.show_message(NO_MODEL)


class AgreementPanel(PlotPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Observed and predicted")
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.observe(workspace.selection_changed, workspace.data_changed)

    def refresh(self) -> None:
        if (subject := self.workspace.subject) and subject.model:
            self.work_out(partial(fit_chart, subject, PREDICTED))
        else:
            self.show_message(NO_MODEL)
