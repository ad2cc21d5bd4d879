"""Charts of a simulation over its data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.charts.chart import MAX_POINTS, Chart, Style, Trace, points_where, row_traces
from gpstudio.charts.lines import broken_line, held_out_divider, range_of_data
from gpstudio.charts.time_axis import time_axis

if TYPE_CHECKING:
    from gpstudio.dynamics.simulation import Simulation, Track

_MOST_BANDS = 8


def series_chart(simulation: "Simulation", tracks: Sequence["Track"]) -> Chart:
    """The data as points and the simulation as lines. Several states are told apart by their colours."""
    x, x_label = time_axis(simulation.time)
    measured = [one for one in tracks if one.is_measured]
    if len(tracks) == 1:
        points: Sequence[Trace] = row_traces(x, tracks[0].observed, simulation.held_out)
        lines = [broken_line("Simulated", "model", x, tracks[0].simulated, simulation.starts)]
        bands = [
            *_bands("95% prediction", "muted", x, tracks[0].simulated, tracks[0].prediction, simulation.starts),
            *_bands("95% confidence", "band", x, tracks[0].simulated, tracks[0].confidence, simulation.starts),
        ]
    else:
        points = [
            points_where(np.isfinite(x), Trace(track.label, Style.CIRCLES, place, x, track.observed))
            for place, track in enumerate(tracks)
            if track.is_measured
        ]
        bands = [
            band
            for place, one in enumerate(tracks)
            for band in _bands("", place, x, one.simulated, one.confidence, simulation.starts)
        ]
        lines = [
            # Thin enough to leave the colours in sight.
            replace(
                broken_line("Simulated" * (one is measured[0]), "model", x, one.simulated, simulation.starts), size=1
            )
            for one in measured
        ]
        lines += [
            replace(
                broken_line(f"{one.label}, unmeasured", place, x, one.simulated, simulation.starts), style=Style.DASHES
            )
            for place, one in enumerate(tracks)
            if not one.is_measured
        ]
    y_label = tracks[0].label if len(tracks) == 1 else ""
    y_range = range_of_data(points, [*lines, *bands]) if len(measured) == len(tracks) else None
    return Chart(x_label, y_label, (*bands, *points, *lines), held_out_divider(x, simulation.held_out), y_range)


def _bands(
    name: str, colour: str | int, x: FloatArray, middle: FloatArray, half: FloatArray | None, starts: Sequence[int]
) -> list[Trace]:
    """One for each trajectory, if there are few enough to tell apart."""
    if half is None or len(starts) > _MOST_BANDS:
        return []
    parts = (rows[np.isfinite((x + middle + half)[rows])] for rows in np.split(np.arange(len(x)), starts[1:]))
    thinned = [rows[:: math.ceil(len(rows) / MAX_POINTS)] for rows in parts if len(rows) > 1]
    return [
        Trace(name * (rows is thinned[0]), Style.BAND, colour, x[rows], (middle - half)[rows], (middle + half)[rows])
        for rows in thinned
    ]


def phase_chart(simulation: "Simulation", across: "Track", up: "Track") -> Chart:
    points = row_traces(across.observed, up.observed, simulation.held_out)
    # A path that has run far off to one side would squeeze the data into a corner.
    seen = across.observed if across.is_measured else across.simulated
    low, high = np.nanmin(seen), np.nanmax(seen)
    low, high = low - (high - low), high + (high - low)
    x = np.where((low <= across.simulated) & (across.simulated <= high), across.simulated, np.nan)
    line = broken_line("Simulated", "model", x, up.simulated, simulation.starts)
    return Chart(across.label, up.label, (*points, line), y_range=range_of_data(points, [line]))
