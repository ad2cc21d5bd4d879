"""Charts of a model over its data. They call the kernels, so they belong on a background thread."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node, variables
from gpstudio.task.dataset import Dataset
from gpstudio.ui.plots.chart import MAX_POINTS, Chart, Mark, Series
from gpstudio.ui.plots.time_axis import time_axis
from gpstudio.ui.subject import Subject

_CURVE_POINTS, _MOST_CURVE_POINTS, _POINTS_A_TURN = 600, 6000, 8
# These cannot be the identifier of a column.
TIME, ROW, PREDICTED = "<time>", "<row>", "<predicted>"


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


def fit_chart(subject: Subject, axis: str, with_bands: bool = False) -> Chart:
    target = subject.label(subject.dataset.target)
    if subject.model is None:
        return _rows_chart(subject, axis, subject.observed, target)
    predicted = subject.values(subject.model.tree)
    chart = _rows_chart(subject, axis, subject.observed, target, predicted)
    line, points = _formula_series(subject, subject.model.tree, axis, predicted, predicted, "Model")
    bands = _bands(subject, line, points) if with_bands else ()
    if axis == PREDICTED:
        ends = np.array([subject.observed.min(), subject.observed.max()])
        return replace(
            chart, series=(*bands, Series("Perfect fit", Mark.DASHES, "muted", ends, ends, size=1), *chart.series)
        )
    drawn = np.concatenate([line.y, *(edge for band in bands for edge in (band.y, band.upper) if edge is not None)])
    # A fast wave fills its room with ink, and would hide the rows.
    front = (line, *chart.series) if len(line.x) > MAX_POINTS else (*chart.series, line)
    return replace(chart, series=(*bands, *front), y_range=_range_around(subject.observed, drawn))


def response_chart(subject: Subject, name: str, held: Mapping[str, float]) -> Chart:
    """The model along one input with the others held still, dashed where it runs past the training rows."""
    from gpstudio.analysis.influence import response_curve

    assert subject.model
    response = response_curve(subject.model, subject.dataset, name, held)
    low, high = response.training_range
    inside = (low <= response.x) & (response.x <= high)
    within = Series("Model", Mark.LINE, "model", response.x, np.where(inside, response.y, np.nan))
    beyond = Series("Beyond the data", Mark.DASHES, "model", response.x, np.where(inside, np.nan, response.y))
    bands = _bands(subject, replace(within, y=response.y), response.columns)
    known = response.y[inside & np.isfinite(response.y)]
    drawn = np.concatenate([response.y, *(edge for band in bands for edge in (band.y, band.upper) if edge is not None)])
    y_range = _range_around(known, drawn, reach=1.5) if len(known) and known.min() < known.max() else None
    target = subject.label(subject.dataset.target)
    return Chart(subject.label(name), target, (*bands, within, beyond), (low, high), y_range)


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
    predicted = subject.values(subject.model.tree)
    series, _ = _formula_series(subject, part, axis, subject.values(part), predicted, "The marked part of the tree")
    return Chart(_along(subject, axis, predicted)[1], "Value", (replace(series, colour="accent"),))


def _along(subject: Subject, axis: str, predicted: FloatArray | None = None) -> tuple[FloatArray, str]:
    dataset = subject.dataset
    if axis == PREDICTED and predicted is not None:
        return predicted, "Predicted"
    if axis in dataset.columns:
        return dataset.columns[axis], subject.label(axis)
    if axis != TIME or dataset.time is None:
        return subject.table_rows.astype(float) + 1, "Row"
    return time_axis(dataset.time)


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
    dividers = () if axis == PREDICTED else _dividers(x[known & ~held_out], x[known & held_out])
    return Chart(x_label, y_label, series, dividers, whole_x=axis == ROW)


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
    subject: Subject, tree: Node, axis: str, values: FloatArray, predicted: FloatArray, name: str
) -> tuple[Series, dict[str, FloatArray]]:
    """A smooth curve if the formula depends on this axis alone; else its value on each row, joined if in time order.

    Also gives the inputs at each of its points.
    """
    dataset, (x, _) = subject.dataset, _along(subject, axis, predicted)
    if axis in dataset.columns and set(variables(tree)) <= {axis}:
        places, heights = _curve(tree, axis, x.min(), x.max())
        return Series(name, Mark.LINE, "model", places, heights), {axis: places}
    ordered = axis in (TIME, ROW) or (dataset.time is not None and axis == dataset.time.identifier)
    series = Series(name, Mark.LINE if ordered else Mark.CROSSES, "model", x, values, keys=np.arange(len(x)))
    series = series.taking(np.flatnonzero(np.isfinite(x))).thinned()
    series = series.taking(np.argsort(series.x))
    return replace(series, keys=None), {name: dataset.columns[name][series.keys] for name in variables(tree)}


def _curve(tree: Node, name: str, low: float, high: float) -> tuple[FloatArray, FloatArray]:
    """With points enough for each turn, since too few would draw a fast wave as a slow one that is not there."""
    from gpstudio.kernels.evaluation import evaluate

    finest = np.linspace(low, high, _MOST_CURVE_POINTS)
    with np.errstate(all="ignore"):
        slopes = np.sign(np.diff(evaluate(tree, {name: finest}, len(finest))))
    turns = np.count_nonzero(slopes[1:] * slopes[:-1] < 0)
    x = np.linspace(low, high, np.clip(_POINTS_A_TURN * turns, _CURVE_POINTS, _MOST_CURVE_POINTS))
    return x, evaluate(tree, {name: x}, len(x))


def _bands(subject: Subject, line: Series, points: Mapping[str, FloatArray]) -> tuple[Series, ...]:
    """Where a new measurement, and where the true curve, should lie.

    Unjoined points get a bar each. So do those of a fast wave, whose outline would be slow to fill.
    """
    widths = subject.uncertainty().bands(points, len(line.x))
    mark = Mark.BAND if line.mark is Mark.LINE and len(line.x) <= MAX_POINTS else Mark.BARS
    return tuple(
        Series(name, mark, colour, line.x, line.y - half, line.y + half)
        for name, colour, half in (
            ("95% prediction", "muted", widths.prediction),
            ("95% confidence", "band", widths.confidence),
        )
        if np.isfinite(half).any()
    )


def _range_around(values: FloatArray, drawn: FloatArray, reach: float = 0.5) -> tuple[float, float]:
    """Room for the values and for what is drawn beside them, unless that runs far away from them."""
    low, high = float(values.min()), float(values.max())
    drawn, margin = drawn[np.isfinite(drawn)], reach * (high - low)
    return max(drawn.min(initial=low), low - margin), min(drawn.max(initial=high), high + margin)
