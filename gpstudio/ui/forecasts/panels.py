"""The Forecast page."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSpinBox

from gpstudio.analysis.model import Model
from gpstudio.charts.forecasts import forecast_chart
from gpstudio.data.columns.future import MOST_ROWS_AHEAD
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.project.project import RunRecord
from gpstudio.ui import numbers
from gpstudio.ui.data.grid import TableModel, TableView
from gpstudio.ui.dialogs import describe
from gpstudio.ui.panels.forward import ForwardPanel
from gpstudio.ui.panels.panel import Panel
from gpstudio.ui.widgets import TextTable, label, show_text, tool_button
from gpstudio.ui.workspace import Workspace

if TYPE_CHECKING:
    from gpstudio.forecasting.recursion import Backtest

_USUAL_ROWS_AHEAD = 10


class ForecastPanel(ForwardPanel):
    """It draws the target of the equation that is shown."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Forecast", "forecast")
        self.test: Backtest | None = None
        self.obstacle = ""  # to a forecast past the end of the data
        self.rows = QSpinBox(minimum=1, maximum=MOST_ROWS_AHEAD, value=_USUAL_ROWS_AHEAD)
        self.rows.setKeyboardTracking(False)
        self.rows.setAccessibleName("Rows ahead")
        self.rows.valueChanged.connect(self.outdate)
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.observe(workspace.runs_changed)

    def run_forwards(self, run: RunRecord, models: Sequence[Model]) -> None:
        place = self.workspace.search.shown
        self.analyse(partial(_forecast, run, models, self.rows.value()), partial(self._take, place))

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self.test, self.obstacle = None, ""
        self.offer_to_save(None)

    def _take(self, place: int, result: "tuple[Backtest, Table | None, str]") -> None:
        self.test, ahead, self.obstacle = result
        self.plot.show_chart(forecast_chart(self.test, place, ahead))
        self.offer_to_save(ahead)


class ForecastErrorsPanel(Panel):
    def __init__(self, workspace: Workspace, source: ForecastPanel) -> None:
        super().__init__(workspace, "Errors of the forecast")
        self._source = source
        self.table = TextTable("Errors of the forecast", ["Forecast", "Model", "No change"])
        self.remarks = label(role="muted", wrap=True)
        self.arrange(self.table, self.remarks)
        self.observe(source.worked_out)

    def refresh(self) -> None:
        test = self._source.test
        self.table.fill(
            [
                (name, numbers.short(errors.model.rmse, 4), numbers.short(errors.no_change.rmse, 4))
                for name, errors in (test.comparisons if test else {}).items()
            ]
        )
        show_text(self.remarks, " ".join(test.remarks) if test else "")


class AheadPanel(Panel):
    def __init__(self, workspace: Workspace, source: ForecastPanel) -> None:
        super().__init__(workspace, "Rows ahead")
        self._source = source
        self._cells = TableModel(compact=False)
        self.obstacle = label(role="warning", wrap=True)
        grid = TableView("The forecast past the end of the data", self._cells)
        grid.setFrameShape(TableView.Shape.NoFrame)
        self.arrange(self.obstacle, grid, controls=[source.rows, tool_button(source.save, True)])
        self.observe(source.worked_out)

    def refresh(self) -> None:
        self._cells.show_table(self._source.table)
        show_text(self.obstacle, self._source.obstacle)


def _forecast(run: RunRecord, models: Sequence[Model], rows: int) -> "tuple[Backtest, Table | None, str]":
    from gpstudio.forecasting.recursion import backtest, forecast

    test = backtest(run.table, run.recipe, models)
    try:
        return test, forecast(run.table, run.recipe, models, rows), ""
    except InputError as error:
        return test, None, describe(error)
