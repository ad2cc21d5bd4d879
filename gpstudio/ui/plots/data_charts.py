"""Charts of a model over its data. They call the kernels, so they belong on a background thread."""

from dataclasses import dataclass, replace

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.dataset import Dataset
from gpstudio.data.steps import SECONDS_IN, TimeUnit
from gpstudio.data.table import Kind
from gpstudio.expression.tree import Node, variables
from gpstudio.search.results import Model
from gpstudio.ui.plots.chart import Chart, Mark, Series

_CURVE_POINTS = 600
# These cannot be the identifier of a column.
TIME, ROW, PREDICTED = "<time>", "<row>", "<predicted>"


@dataclass(frozen=True)
class Subject:
    """A model, if there is one yet, and the data to judge it on."""

    dataset: Dataset
    model: Model | None = None
    excluded_rows: tuple[int, ...] = ()  # of the table; the dataset still holds those excluded since the search

    def values(self, tree: Node) -> FloatArray:
        from gpstudio.kernels.evaluation import evaluate

        return evaluate(tree, self.dataset.columns, self.dataset.row_count)

    def label(self, identifier: str) -> str:
        return self.dataset.labels[identifier]

    @property
    def table_rows(self) -> IntArray:
        return np.arange(self.dataset.row_count) if self.dataset.source_rows is None else self.dataset.source_rows

    @property
    def observed(self) -> FloatArray:
        return self.dataset.columns[self.dataset.target]


def axis_choices(dataset: Dataset) -> dict[str, str]:
    """What a plot can run along, with a title for each."""
    time = {TIME: dataset.time.label} if dataset.time and dataset.time.identifier not in dataset.inputs else {}
    return time | {name: dataset.labels[name] for name in dataset.inputs} | {ROW: "Row", PREDICTED: "Predicted"}


def natural_axis(subject: Subject) -> str:
    dataset = subject.dataset
    used = variables(subject.model.tree) if subject.model else ()
    if dataset.time:
        return dataset.time.identifier if dataset.time.identifier in dataset.inputs else TIME
    if len(used) == 1:
        return used[0]
    return PREDICTED if used else next(iter(dataset.inputs), ROW)


def fit_chart(subject: Subject, axis: str) -> Chart:
    target = subject.label(subject.dataset.target)
    if subject.model is None:
        return _rows_chart(subject, axis, subject.observed, target)
    predicted = subject.values(subject.model.tree)
    chart = _rows_chart(subject, axis, subject.observed, target, predicted)
    if axis == PREDICTED:
        ends = np.array([subject.observed.min(), subject.observed.max()])
        return replace(chart, series=(Series("Perfect fit", Mark.DASHES, "muted", ends, ends, size=1), *chart.series))
    line = _formula_series(subject, subject.model.tree, axis, predicted, "Model")
    return replace(chart, series=(*chart.series, line), y_range=_range_around(subject.observed, line.y))


def residual_chart(subject: Subject, axis: str) -> Chart:
    assert subject.model
    predicted = subject.values(subject.model.tree)
    with np.errstate(over="ignore"):
        chart = _rows_chart(subject, axis, subject.observed - predicted, "Residual", predicted)
    x = np.concatenate([series.x for series in chart.series])
    ends = np.array([x.min(), x.max()]) if len(x) else x
    return replace(chart, series=(Series("", Mark.LINE, "muted", ends, np.zeros(len(ends)), size=1), *chart.series))


def subtree_chart(subject: Subject, part: Node, axis: str) -> Chart:
    """The values of one part of the model, along its own input if it has only one."""
    assert subject.model
    used = variables(part)
    if len(used) == 1 and axis not in (TIME, ROW):
        axis = used[0]
    x, x_label = _along(subject, axis, subject.values(subject.model.tree))
    series = _formula_series(subject, part, axis, subject.values(part), "The part under the pointer", x)
    return Chart(x_label, "Value", (replace(series, colour="accent"),))


def _along(subject: Subject, axis: str, predicted: FloatArray | None = None) -> tuple[FloatArray, str]:
    dataset = subject.dataset
    if axis == PREDICTED and predicted is not None:
        return predicted, "Predicted"
    if axis in dataset.columns:
        return dataset.columns[axis], subject.label(axis)
    if axis != TIME or dataset.time is None:
        return subject.table_rows.astype(float) + 1, "Row"
    time = dataset.time
    if time.kind is not Kind.DATE:
        return time.values, time.label
    start, end = float(np.nanmin(time.values)), float(np.nanmax(time.values))
    unit: TimeUnit = next((unit for unit in reversed(SECONDS_IN) if end - start >= 3 * SECONDS_IN[unit]), "seconds")
    if unit == "years":
        return 1970 + time.values / SECONDS_IN[unit], "Year"
    return (time.values - start) / SECONDS_IN[unit], f"{unit.capitalize()} since {time.spell(start)}"


def _rows_chart(subject: Subject, axis: str, y: FloatArray, y_label: str, predicted: FloatArray | None = None) -> Chart:
    """One point a row. A click reports its row in the table."""
    x, x_label = _along(subject, axis, predicted)
    refitted = subject.model is not None and subject.model.fitted_on_all_rows
    held_out = subject.dataset.held_out & (not refitted)
    excluded = np.isin(subject.table_rows, subject.excluded_rows)
    known = np.isfinite(x) & np.isfinite(y) & ~excluded
    rows = Series("Training" if held_out.any() else "Data", Mark.CIRCLES, "training", x, y, keys=subject.table_rows)
    tested = replace(rows, name="Held out", mark=Mark.TRIANGLES, colour="held_out")
    series = (
        rows.taking(np.flatnonzero(known & ~held_out)).thinned(),
        tested.taking(np.flatnonzero(known & held_out)).thinned(),
        replace(rows, name="Excluded", mark=Mark.CROSSES, colour="muted", size=9)
        .taking(np.flatnonzero(excluded))
        .thinned(),
    )
    return Chart(x_label, y_label, series, _dividers(x[known & ~held_out], x[known & held_out]), whole_x=axis == ROW)


def _dividers(training: FloatArray, held_out: FloatArray) -> tuple[float, ...]:
    """The edges of the held-out rows, if they lie apart from the training rows along this axis."""
    if not len(held_out):
        return ()
    before, after = training[training < held_out.min()], training[training > held_out.max()]
    if len(before) + len(after) < len(training):
        return ()
    gaps = [(before.max(), held_out.min())] if len(before) else []
    gaps += [(held_out.max(), after.min())] if len(after) else []
    return tuple(float(low / 2 + high / 2) for low, high in gaps)


def _formula_series(
    subject: Subject, tree: Node, axis: str, values: FloatArray, name: str, x: FloatArray | None = None
) -> Series:
    """A smooth curve if the formula depends on this axis alone; else its value on each row, joined if in time order."""
    x = _along(subject, axis)[0] if x is None else x
    if axis in subject.dataset.columns and set(variables(tree)) <= {axis}:
        from gpstudio.kernels.evaluation import evaluate

        grid = np.linspace(x.min(), x.max(), _CURVE_POINTS)
        return Series(name, Mark.LINE, "model", grid, evaluate(tree, {axis: grid}, len(grid)))
    time = subject.dataset.time
    ordered = axis in (TIME, ROW) or (time is not None and axis == time.identifier)
    series = Series(name, Mark.LINE if ordered else Mark.CROSSES, "model", x, values)
    series = series.taking(np.flatnonzero(np.isfinite(x))).thinned()
    return series.taking(np.argsort(series.x))


def _range_around(observed: FloatArray, drawn: FloatArray) -> tuple[float, float]:
    """Room for the data and for the model, unless the model runs far away from it."""
    low, high = float(observed.min()), float(observed.max())
    reach = (high - low) / 2
    drawn = drawn[np.isfinite(drawn)]
    return max(drawn.min(initial=low), low - reach), min(drawn.max(initial=high), high + reach)
