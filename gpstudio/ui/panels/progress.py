"""How the search is doing: its fitness curves, and its error against size."""

from functools import partial

from gpstudio.analysis.model import Model
from gpstudio.charts.chart import Chart
from gpstudio.charts.search import convergence_chart, fitness_curves, front_chart, front_chart_without_outliers
from gpstudio.ui.comparing import compared_runs
from gpstudio.ui.panels.panel import PlotPanel
from gpstudio.ui.widgets import action, tool_button
from gpstudio.ui.workspace import Workspace


class CurvesPanel(PlotPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Fitness")
        self.convergence = action(self, "DE", self.outdate, tip="Show how DE fitted the selected model's constants")
        self.convergence.setCheckable(True)
        self._convergence_button = tool_button(self.convergence)
        self.arrange(self.plot, controls=[self._convergence_button, self.picture_button(self.plot)])
        self.observe(workspace.advanced, workspace.runs_changed, workspace.selection_changed)

    def refresh(self) -> None:
        model, task = self.workspace.selected, self.workspace.task
        self._convergence_button.setVisible(bool(model and model.convergence))
        if model and model.convergence and self.convergence.isChecked():
            self.plot.show_chart(convergence_chart(task, model))
        elif self.workspace.snapshot.curves:
            self.plot.show_chart(fitness_curves(task, self.workspace.snapshot, compared_runs(self.workspace)))
        else:
            self.show_message("The best and the median error of each generation will appear here.")


class FrontPanel(PlotPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Error against size")
        self._drawn: tuple[Model, ...] = ()
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.plot.point_clicked.connect(self._select)
        self.observe(workspace.models_changed, workspace.selection_changed, workspace.runs_changed)

    def refresh(self) -> None:
        workspace = self.workspace
        models, snapshot, selected = workspace.models, workspace.snapshot, workspace.selected
        if not (models and workspace.equation):
            self.show_message("The best model of each size will appear here.")
        elif not (others := compared_runs(workspace)) and snapshot.recommended and snapshot.recommended.outliers:
            # Other runs may have set other rows aside, so a comparison counts them all.
            chart = partial(front_chart_without_outliers, workspace.equation.dataset, snapshot, models, selected)
            self.analyse(chart, partial(self._show, models))
        else:
            self.background.cancel()
            self._show(models, front_chart(workspace.task, snapshot, models, selected, others))

    def _show(self, models: tuple[Model, ...], chart: Chart) -> None:
        self._drawn = models
        self.plot.show_chart(chart)

    def _select(self, index: int) -> None:
        self.workspace.select(self._drawn[index])
