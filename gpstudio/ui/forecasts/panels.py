"""The Forecast page."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtWidgets import QFormLayout, QLineEdit, QSpinBox

from gpstudio.analysis.model import Model
from gpstudio.charts.chart import Chart
from gpstudio.charts.forecasts import backtest_chart, fan_chart
from gpstudio.data.columns.future import MOST_ROWS_AHEAD
from gpstudio.errors import InputError
from gpstudio.project.project import RunRecord
from gpstudio.ui.data.grid import TableModel, TableView
from gpstudio.ui.dialogs import describe
from gpstudio.ui.panels.forward import ForwardPanel
from gpstudio.ui.panels.panel import Chooser, Panel, PlotPanel
from gpstudio.ui.widgets import TextTable, label, show_text, tool_button
from gpstudio.ui.workspace import Workspace

if TYPE_CHECKING:
    from gpstudio.forecasting.ahead import Forecast
    from gpstudio.forecasting.backtest import Backtest

_USUAL_ROWS_AHEAD = 10


class Outcome(NamedTuple):
    test: "Backtest"
    ahead: "Forecast | None"
    obstacle: str = ""  # to a forecast past the end of the data


class ForecastPanel(ForwardPanel):
    """The fan chart of the target of the equation that is shown."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Forecast", "forecast")
        self.outcome: Outcome | None = None
        self.place = 0  # of the equation
        self.scenario: dict[str, str] = {}  # as typed, by the label of each column
        self.rows = QSpinBox(minimum=1, maximum=MOST_ROWS_AHEAD, value=_USUAL_ROWS_AHEAD)
        self.rows.setKeyboardTracking(False)
        self.rows.setAccessibleName("Rows ahead")
        self.rows.valueChanged.connect(self.outdate)
        self.series = Chooser("The series that is drawn")
        self.series.activated.connect(self._draw)
        self.arrange(self.plot, controls=[self.series, self.picture_button(self.plot)])
        self.series.hide()
        self.observe(workspace.runs_changed)
        workspace.opened.connect(self.scenario.clear)

    def run_forwards(self, run: RunRecord, models: Sequence[Model]) -> None:
        work = partial(_outcome, run, models, self.rows.value(), dict(self.scenario))
        self.analyse(work, partial(self._take, self.workspace.search.shown))

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self.outcome = None
        self.offer_to_save(None)

    def _take(self, place: int, outcome: Outcome) -> None:
        self.place, self.outcome = place, outcome
        titles = outcome.ahead.series if outcome.ahead else ()
        self.series.offer({str(number): title for number, title in enumerate(titles)})
        self.series.setVisible(len(titles) > 1)
        self._draw()
        self.offer_to_save(outcome.ahead.table if outcome.ahead else None)

    def _draw(self) -> None:
        if self.outcome:
            test, ahead, obstacle = self.outcome
            series = self.series.currentIndex()
            self.plot.show_chart(fan_chart(test, ahead, self.place, series) if ahead else Chart(message=obstacle))


class BacktestPanel(PlotPanel):
    def __init__(self, workspace: Workspace, source: ForecastPanel) -> None:
        super().__init__(workspace, "Test on past rows")
        self._source = source
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.observe(source.worked_out)

    def refresh(self) -> None:
        outcome = self._source.outcome
        self.plot.show_chart(backtest_chart(outcome.test, self._source.place) if outcome else Chart(message=" "))


class ForecastErrorsPanel(Panel):
    def __init__(self, workspace: Workspace, source: ForecastPanel) -> None:
        super().__init__(workspace, "Errors of the forecast")
        self._source = source
        self.table = TextTable("Errors of the forecast", ["Forecast", "1 step", "2", "4", "8", "Recursive"])
        self.remarks = label(role="muted", wrap=True)
        self.arrange(self.table, self.remarks)
        self.observe(source.worked_out)

    def refresh(self) -> None:
        test = self._source.outcome.test if self._source.outcome else None
        self.table.fill(test.outlooks[self._source.place].table[1:] if test else [])
        show_text(self.remarks, " ".join(test.remarks) if test else "")


class AheadPanel(Panel):
    """With a field for each column whose later values the model needs."""

    def __init__(self, workspace: Workspace, source: ForecastPanel) -> None:
        super().__init__(workspace, "Rows ahead")
        self._source = source
        self._cells, self._form = TableModel(compact=False), QFormLayout()
        self.fields: dict[str, QLineEdit] = {}
        self.remarks = label(role="muted", wrap=True)
        grid = TableView("The forecast past the end of the data", self._cells)
        grid.setFrameShape(TableView.Shape.NoFrame)
        self.arrange(self._form, grid, self.remarks, controls=[source.rows, tool_button(source.save, True)])
        self.observe(source.worked_out)

    def refresh(self) -> None:
        outcome = self._source.outcome
        self._cells.show_table(self._source.table)
        show_text(self.remarks, " ".join(outcome.ahead.remarks) if outcome and outcome.ahead else "")
        drivers = outcome.test.drivers if outcome else ()
        for name in self.fields.keys() - drivers:
            self._form.removeRow(self.fields.pop(name))
        for name in (name for name in drivers if name not in self.fields):
            self.fields[name] = field = QLineEdit(self._source.scenario.get(name, ""))
            field.setPlaceholderText("A scenario, such as 5, 4.5, 4. The last value stays.")
            field.setAccessibleName(f"Scenario for {name}")
            field.editingFinished.connect(partial(self._suppose, name, field))
            self._form.addRow(label(name), field)

    def _suppose(self, name: str, field: QLineEdit) -> None:
        if self._source.scenario.get(name, "") != field.text():
            self._source.scenario[name] = field.text()
            self._source.outdate()


def _outcome(run: RunRecord, models: Sequence[Model], rows: int, typed: Mapping[str, str]) -> Outcome:
    from gpstudio.forecasting.backtest import backtest
    from gpstudio.forecasting.scenario import read_values

    test = backtest(run.table, run.recipe, models)
    try:
        scenario = {name: read_values(name, typed[name]) for name in test.drivers if typed.get(name, "").strip()}
        return Outcome(test, run.forecast(models, rows, scenario, with_bands=True))
    except InputError as error:
        return Outcome(test, None, describe(error))
