"""How the search is doing: its fitness curves, and its error against size."""

from dataclasses import replace

from gpstudio.analysis.model import Model
from gpstudio.ui.comparing import compared_runs
from gpstudio.ui.panels.panel import PlotPanel
from gpstudio.ui.plots.chart import Chart
from gpstudio.ui.plots.search_charts import convergence_chart, fitness_curves, front_chart
from gpstudio.ui.solving.views import reworded
from gpstudio.ui.widgets import action, tool_button
from gpstudio.ui.workspace import Workspace


class _ErrorPanel(PlotPanel):
    def _show(self, chart: Chart) -> None:
        self.plot.show_chart(reworded(replace(chart, y_label=self.workspace.task.error_name), self.workspace.task))


class CurvesPanel(_ErrorPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Fitness")
        self.convergence = action(self, "DE", self.outdate, tip="Show how DE fitted the selected model's constants")
        self.convergence.setCheckable(True)
        self._convergence_button = tool_button(self.convergence)
        self.arrange(self.plot, controls=[self._convergence_button, self.picture_button(self.plot)])
        self.observe(workspace.advanced, workspace.runs_changed, workspace.selection_changed)

    def refresh(self) -> None:
        model = self.workspace.selected
        self._convergence_button.setVisible(bool(model and model.convergence))
        if model and model.convergence and self.convergence.isChecked():
            self._show(convergence_chart(model))
        elif self.workspace.snapshot.curves:
            self._show(fitness_curves(self.workspace.snapshot, compared_runs(self.workspace)))
        else:
            self.show_message("The best and the median error of each generation will appear here.")


class FrontPanel(_ErrorPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Error against size")
        self._drawn: tuple[Model, ...] = ()
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.plot.point_clicked.connect(self._select)
        self.observe(workspace.models_changed, workspace.selection_changed, workspace.runs_changed)

    def refresh(self) -> None:
        workspace = self.workspace
        self._drawn = workspace.models
        if self._drawn:
            self._show(front_chart(workspace.snapshot, self._drawn, workspace.selected, compared_runs(workspace)))
        else:
            self.show_message("The best model of each size will appear here.")

    def _select(self, index: int) -> None:
        self.workspace.select(self._drawn[index])
