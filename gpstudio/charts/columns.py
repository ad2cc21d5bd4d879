"""Charts of one column. They may sort millions of values, so they belong on a background thread."""

from dataclasses import replace

import numpy as np

from gpstudio.charts.chart import Chart, Style, Trace
from gpstudio.charts.fit import TIME, fit_chart
from gpstudio.charts.subject import Subject
from gpstudio.data.columns.summary import Summary
from gpstudio.data.columns.time_order import time_column
from gpstudio.data.table import Column, Kind
from gpstudio.task.dataset import Dataset
from gpstudio.task.preparing import Prepared
from gpstudio.task.recipe import Recipe


def histogram(column: Column, summary: Summary) -> Chart:
    if column.kind is Kind.DATE or not len(summary.counts):
        return Chart(message="Dates have no histogram." if len(summary.counts) else "The column has no values.")
    x = np.repeat(summary.edges, 3)[1:-1]
    y = np.append(np.column_stack([0 * summary.counts, summary.counts, summary.counts]), 0)
    bars = (Trace("", Style.BAND, "training", x, 0 * y, upper=y), Trace("", Style.LINE, "training", x, y, size=1))
    is_text = column.kind is Kind.TEXT
    return Chart("Category, in order of appearance" if is_text else column.label, "Rows", bars, whole_x=is_text)


def scatter(prepared: Prepared, recipe: Recipe, y: Column, x: Column | None = None) -> Chart:
    """`y` against `x`, or else against time or the row number. A click on a point reports its row in the table."""
    excluded = np.zeros(prepared.table.row_count, dtype=bool)
    excluded[list(recipe.excluded_rows)] = True
    x = x or time_column(prepared.table)
    rows = np.flatnonzero((prepared.used | excluded) & ~np.isnan(y.values + (x.values if x else 0)))
    if not len(rows):
        return Chart(message="No row has values to plot.")
    axis = x and replace(x, values=x.values[rows] + (x.kind is Kind.TEXT))
    columns, labels = {y.identifier: y.values[rows]}, {y.identifier: y.label}
    dataset = Dataset(y.identifier, (), columns, labels, prepared.held_out[rows], time=axis, source_rows=rows)
    chart = fit_chart(Subject(dataset, excluded_rows=recipe.excluded_rows), TIME)
    return replace(chart, whole_x=x is None or x.kind is Kind.TEXT)
