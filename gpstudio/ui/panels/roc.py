"""How well the selected model tells two classes apart, at every threshold."""

from functools import partial

import numpy as np

from gpstudio.ui.panels.panel import PlotPanel
from gpstudio.ui.plots.chart import Chart, Mark, Series
from gpstudio.ui.subject import Subject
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


def roc_chart(subject: Subject) -> Chart:
    looks = (("Training", Mark.LINE, "training"), ("Held out", Mark.DASHES, "held_out"))
    curves = [
        Series(name, mark, colour, *scores.roc)
        for (name, mark, colour), scores in zip(looks, subject.classes(), strict=True)
        if scores and scores.roc
    ]
    ends = np.array([0.0, 1.0])
    chance = Series("", Mark.LINE, "disabled", ends, ends, size=1)
    return Chart("False positive rate", "True positive rate", (chance, *curves))
