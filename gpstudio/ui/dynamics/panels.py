"""The selected models run forwards in time: a simulation of differential equations, or a forecast."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox

from gpstudio.analysis.model import Model
from gpstudio.charts.dynamics import forecast_chart, phase_chart, series_chart
from gpstudio.data.columns.future import MOST_ROWS_AHEAD
from gpstudio.data.table import Table
from gpstudio.data.writing import save_csv
from gpstudio.errors import InputError
from gpstudio.project.project import RunRecord
from gpstudio.ui import numbers
from gpstudio.ui.data.grid import TableModel, TableView
from gpstudio.ui.dialogs import ask_where_to_save, describe
from gpstudio.ui.panels.panel import NO_MODEL, Chooser, Panel, PlotPanel
from gpstudio.ui.widgets import TextTable, action, label, show_text, tool_button
from gpstudio.ui.workspace import Workspace

if TYPE_CHECKING:
    from gpstudio.dynamics.forecasting import Backtest
    from gpstudio.dynamics.simulation import Simulation

_ALL = ""
_USUAL_ROWS_AHEAD = 10


class _ForwardPanel(PlotPanel):
    """It works out the result for its page, and the panels beside it follow."""

    worked_out = Signal()

    def __init__(self, workspace: Workspace, title: str, file_name: str) -> None:
        super().__init__(workspace, title)
        self.table: Table | None = None  # to save
        self.save = action(self, "Save as CSV…", partial(self._save, file_name), "content-save-outline")
        self.save.setEnabled(False)
        self.observe(workspace.all_selected_changed)

    def refresh(self) -> None:
        self.save.setEnabled(False)
        if self.workspace.run and self.workspace.all_selected:
            self.run_forwards(self.workspace.run, self.workspace.all_selected)
        else:
            self.show_message(NO_MODEL)

    def run_forwards(self, run: RunRecord, models: Sequence[Model]) -> None:
        raise NotImplementedError

    def offer_to_save(self, table: Table | None) -> None:
        self.table = table
        self.save.setEnabled(table is not None)
        self.worked_out.emit()

    def _save(self, name: str) -> None:
        if (table := self.table) and (path := ask_where_to_save(self, f"Save the {name}", name, {".csv": "CSV"})):
            self.workspace.writer.write(path, partial(save_csv, table))


class SimulationPanel(_ForwardPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Simulation", "simulation")
        self.simulation: Simulation | None = None
        self.state = Chooser("The state that is drawn")
        self.state.activated.connect(self._draw)
        self.arrange(self.plot, controls=[self.state, tool_button(self.save, True), self.picture_button(self.plot)])

    def run_forwards(self, run: RunRecord, models: Sequence[Model]) -> None:
        self.analyse(partial(_simulated, run, models), self._take)

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self._take(None)

    def _take(self, simulation: "Simulation | None") -> None:
        self.simulation = simulation
        self.offer_to_save(simulation.table if simulation else None)
        self._draw()

    def _draw(self) -> None:
        if simulation := self.simulation:
            self.state.offer({_ALL: "All states"} | {track.name: track.label for track in simulation.tracks})
            shown = [track for track in simulation.tracks if self.state.currentData() in (_ALL, track.name)]
            self.plot.show_chart(series_chart(simulation, shown))


class PhasePanel(PlotPanel):
    def __init__(self, workspace: Workspace, source: SimulationPanel) -> None:
        super().__init__(workspace, "Phase plot")
        self._source = source
        self.across, self.up = Chooser("The state along the phase plot"), Chooser("The state up the phase plot")
        for chooser in (self.across, self.up):
            chooser.activated.connect(self.outdate)
        self.arrange(self.plot, controls=[self.across, self.up, self.picture_button(self.plot)])
        self.observe(source.worked_out)

    def refresh(self) -> None:
        simulation = self._source.simulation
        tracks = {track.name: track for track in simulation.tracks} if simulation else {}
        for chooser in (self.across, self.up):
            chooser.setVisible(len(tracks) > 1)
        if simulation is None or len(tracks) < 2:
            self.show_message("A phase plot needs a simulation of two or more states.")
            return
        self.across.offer({name: track.label for name, track in tracks.items()})
        self.up.offer({name: track.label for name, track in tracks.items() if name != self.across.currentData()})
        across, up = tracks[self.across.currentData()], tracks[self.up.currentData()]
        self.plot.show_chart(phase_chart(simulation, across, up))


class SimulationErrorsPanel(Panel):
    def __init__(self, workspace: Workspace, source: SimulationPanel) -> None:
        super().__init__(workspace, "Errors of the simulation")
        self._source = source
        self.table = TextTable("Errors of the simulation", ["State", "RMSE", "R²", "Largest error"])
        self.remarks, self.warning = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.arrange(self.table, self.remarks, self.warning)
        self.observe(source.worked_out)

    def refresh(self) -> None:
        simulation, rows = self._source.simulation, []
        for track in simulation.tracks if simulation else ():
            errors = track.errors
            figures = numbers.short(errors.rmse, 4), numbers.r_squared(errors.r2), numbers.short(errors.max_error, 4)
            rows.append((track.label, *figures))
        self.table.fill(rows)
        show_text(self.remarks, " ".join(simulation.remarks) if simulation else "")
        show_text(self.warning, simulation.failure if simulation else "")


class ForecastPanel(_ForwardPanel):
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


def _simulated(run: RunRecord, models: Sequence[Model]) -> "Simulation":
    from gpstudio.dynamics.simulation import simulate

    return simulate(run.table, run.recipe, models)


def _forecast(run: RunRecord, models: Sequence[Model], rows: int) -> "tuple[Backtest, Table | None, str]":
    from gpstudio.dynamics.forecasting import backtest, forecast

    test = backtest(run.table, run.recipe, models)
    try:
        return test, forecast(run.table, run.recipe, models, rows), ""
    except InputError as error:
        return test, None, describe(error)
