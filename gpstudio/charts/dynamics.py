"""Charts of a simulation or a forecast over its data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.charts.chart import Chart, Style, Trace, heights, points_where, range_around, row_traces
from gpstudio.charts.time_axis import time_axis
from gpstudio.data.table import Table

if TYPE_CHECKING:
    from gpstudio.dynamics.forecasting import Backtest
    from gpstudio.dynamics.simulation import Simulation, Track

_MOST_POINTS_IN_A_LINE = 5000


def series_chart(simulation: "Simulation", tracks: Sequence["Track"]) -> Chart:
    """The data as points and the simulation as lines. Several states are told apart by their colours."""
    x, x_label = time_axis(simulation.time)
    if len(tracks) == 1:
        points: Sequence[Trace] = row_traces(x, tracks[0].observed, simulation.held_out)
        lines = [_line("Simulated", "model", x, tracks[0].simulated, simulation.starts)]
    else:
        points = [
            points_where(np.isfinite(x), Trace(track.label, Style.CIRCLES, place, x, track.observed))
            for place, track in enumerate(tracks)
        ]
        lines = [
            _line("Simulated" * (one is tracks[0]), "model", x, one.simulated, simulation.starts) for one in tracks
        ]
        lines = [replace(line, size=1) for line in lines]  # thin enough to leave the colours in sight
    y_label = tracks[0].label if len(tracks) == 1 else ""
    return Chart(x_label, y_label, (*points, *lines), _divider(x, simulation.held_out), _range(points, lines))


def phase_chart(simulation: "Simulation", across: "Track", up: "Track") -> Chart:
    points = row_traces(across.observed, up.observed, simulation.held_out)
    # A path that has run far off to one side would squeeze the data into a corner.
    low, high = np.nanmin(across.observed), np.nanmax(across.observed)
    low, high = low - (high - low), high + (high - low)
    x = np.where((low <= across.simulated) & (across.simulated <= high), across.simulated, np.nan)
    line = _line("Simulated", "model", x, up.simulated, simulation.starts)
    return Chart(across.label, up.label, (*points, line), y_range=_range(points, [line]))


def forecast_chart(test: "Backtest", place: int, ahead: Table | None) -> Chart:
    outlook, count = test.outlooks[place], len(test.time.values)
    later = ahead.columns[0].values if ahead else np.empty(0)
    times, x_label = time_axis(replace(test.time, values=np.append(test.time.values, later)))
    x, tested = times[:count], ~np.isnan(outlook.unchanged)
    starts = np.searchsorted(np.flatnonzero(tested), test.starts).tolist()
    lines = [
        replace(_line("No change", "muted", x[tested], outlook.unchanged[tested], starts), style=Style.DASHES),
        _line("One step", "model", x, outlook.one_step, test.starts),
        _line("Recursive", 0, x[tested], outlook.recursive[tested], starts),
    ]
    if ahead:
        each = len(later) // len(test.starts)
        future = _line("Ahead", 1, times[count:], ahead.columns[1 + place].values, range(0, len(later), each))
        lines.append(future if each > 1 else replace(future, style=Style.DIAMONDS))
    points = row_traces(x, outlook.observed, test.held_out)
    return Chart(x_label, outlook.label, (*points, *lines), _divider(x, test.held_out), _range(points, lines))


def _line(name: str, colour: str | int, x: FloatArray, y: FloatArray, starts: Sequence[int] = ()) -> Trace:
    """It breaks off before each start, and wherever a value is missing."""
    stride = math.ceil(len(x) / _MOST_POINTS_IN_A_LINE)
    breaks = [math.ceil(start / stride) for start in starts[1:]]
    x, y = (np.insert(values[::stride], breaks, np.nan) for values in (x, y))
    is_placed = np.isfinite(x)
    stand_in = x[is_placed][0] if is_placed.any() else 0.0
    return Trace(name, Style.LINE, colour, np.where(is_placed, x, stand_in), np.where(is_placed, y, np.nan))


def _divider(x: FloatArray, held_out: BoolArray) -> tuple[float, ...]:
    """Where a block of held-out rows begins."""
    starts = np.flatnonzero(held_out[1:] & ~held_out[:-1]) + 1
    return (float(x[starts[0]]),) if len(starts) == 1 and np.isfinite(x[starts[0]]) else ()


def _range(points: Sequence[Trace], lines: Sequence[Trace]) -> tuple[float, float] | None:
    return range_around(heights(points), lines, reach=1)
