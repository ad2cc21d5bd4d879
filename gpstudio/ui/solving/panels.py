"""The panels that stand in for the plots of data while there is a goal."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTreeWidgetItem

from gpstudio.analysis.model import Model
from gpstudio.expression.printer import format_number
from gpstudio.expression.tree import Node
from gpstudio.task.dataset import Dataset
from gpstudio.ui import numbers
from gpstudio.ui.panels.panel import NO_MODEL, Panel, PlotPanel
from gpstudio.ui.plots.chart import Chart, Mark, Series
from gpstudio.ui.plots.data_charts import subtree_chart
from gpstudio.ui.widgets import TextTable
from gpstudio.ui.workspace import Workspace

if TYPE_CHECKING:
    from gpstudio.analysis.solutions import Drawing


class _DrawingPanel(PlotPanel):
    def __init__(self, workspace: Workspace, title: str) -> None:
        super().__init__(workspace, title)
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.observe(workspace.selection_changed, workspace.data_changed, workspace.activity_changed)

    def draw(self, dataset: Dataset, drawing: Callable[[], "Drawing"]) -> None:
        def show(drawn: "Drawing") -> None:
            self.title.setText(drawn.title)
            self.plot.show_chart(_chart(drawn, dataset))

        self.analyse(drawing, show)


class SolutionPanel(_DrawingPanel):
    """It also shows the part of the tree under the pointer."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Solution")
        workspace.part_pointed.connect(self._show_part)

    def refresh(self) -> None:
        subject, equation = self.workspace.subject, self.workspace.task.equation
        if subject and equation and self.workspace.lists_roots:
            roots = [model.tree for model in self.workspace.snapshot.front]
            self.draw(subject.dataset, lambda: _solutions().roots_drawing(equation.read(), roots))
        elif subject and (model := subject.model):
            self.draw(subject.dataset, lambda: _solutions().answer_drawing(model.tree, subject.dataset))
        else:
            self.show_message(NO_MODEL)

    def _show_part(self, part: Node | None) -> None:
        subject = self.workspace.subject
        if part and self.isVisible() and subject and subject.model and not subject.dataset.task.seeks_roots:
            self.title.setText("Part")
            self.work_out(partial(subtree_chart, subject, part, subject.dataset.inputs[0]))
        else:
            self.outdate()


class CheckPanel(_DrawingPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Check")

    def refresh(self) -> None:
        if (subject := self.workspace.subject) and (model := subject.model):
            self.draw(subject.dataset, lambda: _solutions().check_drawing(model.tree, subject.dataset))
        else:
            self.show_message(NO_MODEL)


class RootsPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Roots")
        self._listed: tuple[Model, ...] = ()
        self.table = TextTable("Roots", ["Root", "Value", "Residual"])
        self.table.currentItemChanged.connect(self._select)
        self.arrange(self.table)
        self.observe(workspace.models_changed, workspace.selection_changed)

    def refresh(self) -> None:
        roots = self.workspace.snapshot.front
        self.analyse(lambda: {root: _solutions().root_value(root.tree) for root in roots}, self._fill)

    def _fill(self, values: dict[Model, float]) -> None:
        self._listed = tuple(values)
        with QSignalBlocker(self.table):
            items = self.table.fill(
                [
                    [root.formula, format_number(value, 15), numbers.short(root.training.max_error, 2)]
                    for root, value in values.items()
                ]
            )
            if self.workspace.selected in self._listed:
                self.table.setCurrentItem(items[self._listed.index(self.workspace.selected)])

    def _select(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self.workspace.select(self._listed[self.table.indexOfTopLevelItem(item)])


def _solutions() -> ModuleType:
    from gpstudio.analysis import solutions  # brings in Numba, which the window must not wait for

    return solutions


def _chart(drawing: "Drawing", dataset: Dataset) -> Chart:
    series = []
    if drawing.rows is not None:
        terms, x = dataset.task.vocabulary, dataset.columns[dataset.inputs[0]]
        for name, mark, colour, rows in (
            (terms.training, Mark.CIRCLES, "training", ~dataset.held_out),
            (terms.held_out, Mark.TRIANGLES, "held_out", dataset.held_out),
        ):
            shown = np.flatnonzero(rows & np.isfinite(drawing.rows))
            series.append(Series(name, mark, colour, x, drawing.rows).taking(shown).thinned())
    if drawing.line:
        series.append(Series("", Mark.LINE, "model", *drawing.line).thinned())
    if drawing.line and drawing.roots is not None:
        series.insert(0, Series("", Mark.LINE, "muted", drawing.line[0][[0, -1]], np.zeros(2), size=1))
        series.append(Series("Roots", Mark.CIRCLES, "training", drawing.roots, np.zeros(len(drawing.roots)), size=10))
    return Chart(drawing.x_label, drawing.y_label, tuple(series))
