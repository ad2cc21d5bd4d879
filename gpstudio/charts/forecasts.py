"""The chart of a forecast over its data."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gpstudio.charts.chart import Chart, Style, row_traces
from gpstudio.charts.lines import broken_line, held_out_divider, range_of_data
from gpstudio.charts.time_axis import time_axis
from gpstudio.data.table import Table

if TYPE_CHECKING:
    from gpstudio.forecasting.recursion import Backtest


def forecast_chart(test: "Backtest", place: int, ahead: Table | None) -> Chart:
    outlook, count = test.outlooks[place], len(test.time.values)
    later = ahead.columns[0].values if ahead else np.empty(0)
    times, x_label = time_axis(replace(test.time, values=np.append(test.time.values, later)))
    x, tested = times[:count], ~np.isnan(outlook.unchanged)
    starts = np.searchsorted(np.flatnonzero(tested), test.starts).tolist()
    lines = [
        replace(broken_line("No change", "muted", x[tested], outlook.unchanged[tested], starts), style=Style.DASHES),
        broken_line("One step", "model", x, outlook.one_step, test.starts),
        broken_line("Recursive", 0, x[tested], outlook.recursive[tested], starts),
    ]
    if ahead:
        each = len(later) // len(test.starts)
        future = broken_line("Ahead", 1, times[count:], ahead.columns[1 + place].values, range(0, len(later), each))
        lines.append(future if each > 1 else replace(future, style=Style.DIAMONDS))
    points = row_traces(x, outlook.observed, test.held_out)
    return Chart(
        x_label, outlook.label, (*points, *lines), held_out_divider(x, test.held_out), range_of_data(points, lines)
    )
