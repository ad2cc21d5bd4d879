"""The Simulation page."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from gpstudio.analysis.model import Model
from gpstudio.charts.dynamics import phase_chart, series_chart
from gpstudio.project.project import RunRecord
from gpstudio.ui import numbers
from gpstudio.ui.panels.forward import ForwardPanel
from gpstudio.ui.panels.panel import Chooser, Panel, PlotPanel
from gpstudio.ui.widgets import TextTable, label, show_text, tool_button
from gpstudio.ui.workspace import Workspace

if TYPE_CHECKING:
    from gpstudio.dynamics.simulation import Simulation

_ALL = ""


class SimulationPanel(ForwardPanel):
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
        has_bands = simulation and simulation.has_bands
        self.offer_to_save((simulation.table_with_intervals if has_bands else simulation.table) if simulation else None)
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
        self.table = TextTable("Errors of the simulation", ["State", "RMSE", "R²", "Largest error", "Start"])
        self.remarks, self.warning = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.arrange(self.table, self.remarks, self.warning)
        self.observe(source.worked_out)

    def refresh(self) -> None:
        simulation, rows = self._source.simulation, []
        for track in simulation.tracks if simulation else ():
            errors = track.errors
            figures = numbers.short(errors.rmse, 4), numbers.r_squared(errors.r2), numbers.short(errors.max_error, 4)
            start = numbers.short(track.simulated[simulation.starts[0]], 4) if simulation else ""
            rows.append((track.label, *(figures if track.is_measured else [numbers.NOT_APPLICABLE] * 3), start))
        self.table.fill(rows)
        show_text(self.remarks, " ".join(simulation.remarks) if simulation else "")
        show_text(self.warning, simulation.failure if simulation else "")


def _simulated(run: RunRecord, models: Sequence[Model]) -> "Simulation":
    from gpstudio.dynamics.simulation import simulate

    return simulate(run.table, run.recipe, models)
