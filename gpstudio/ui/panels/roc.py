"""How well the selected model tells two classes apart, at every threshold."""

from functools import partial

from gpstudio.charts.fit import roc_chart
from gpstudio.ui.panels.panel import PlotPanel
from gpstudio.ui.workspace import Workspace


class RocPanel(PlotPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "ROC curve")
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.observe(workspace.selection_changed)

    def refresh(self) -> None:
        if (subject := self.workspace.subject) and subject.model and self.workspace.task.has_classes:
            self.work_out(partial(roc_chart, subject))
        else:
            self.show_message("How well a model tells the two classes apart will appear here.")
