"""Charts of a simulation over its data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gpstudio.charts.chart import Chart, Style, Trace, points_where, row_traces
from gpstudio.charts.lines import broken_line, held_out_divider, range_of_data
from gpstudio.charts.time_axis import time_axis

if TYPE_CHECKING:
    from gpstudio.dynamics.simulation import Simulation, Track


def series_chart(simulation: "Simulation", tracks: Sequence["Track"]) -> Chart:
    """The data as points and the simulation as lines. Several states are told apart by their colours."""
    x, x_label = time_axis(simulation.time)
    if len(tracks) == 1:
        points: Sequence[Trace] = row_traces(x, tracks[0].observed, simulation.held_out)
        lines = [broken_line("Simulated", "model", x, tracks[0].simulated, simulation.starts)]
    else:
        points = [
            points_where(np.isfinite(x), Trace(track.label, Style.CIRCLES, place, x, track.observed))
            for place, track in enumerate(tracks)
        ]
        lines = [
            broken_line("Simulated" * (one is tracks[0]), "model", x, one.simulated, simulation.starts)
            for one in tracks
        ]
        lines = [replace(line, size=1) for line in lines]  # thin enough to leave the colours in sight
    y_label = tracks[0].label if len(tracks) == 1 else ""
    return Chart(
        x_label, y_label, (*points, *lines), held_out_divider(x, simulation.held_out), range_of_data(points, lines)
    )


def phase_chart(simulation: "Simulation", across: "Track", up: "Track") -> Chart:
    points = row_traces(across.observed, up.observed, simulation.held_out)
    # A path that has run far off to one side would squeeze the data into a corner.
    low, high = np.nanmin(across.observed), np.nanmax(across.observed)
    low, high = low - (high - low), high + (high - low)
    x = np.where((low <= across.simulated) & (across.simulated <= high), across.simulated, np.nan)
    line = broken_line("Simulated", "model", x, up.simulated, simulation.starts)
    return Chart(across.label, up.label, (*points, line), y_range=range_of_data(points, [line]))
