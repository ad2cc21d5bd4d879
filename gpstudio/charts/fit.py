"""Charts of a model over its data. They call the kernels, so they belong on a background thread."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.charts.chart import (
    CURVE_POINTS,
    MAX_POINTS,
    Chart,
    Style,
    Trace,
    finite,
    points_where,
    range_around,
    row_traces,
    zero_line,
)
from gpstudio.charts.groups import group_curves, group_points
from gpstudio.charts.subject import Subject
from gpstudio.charts.time_axis import time_axis
from gpstudio.expression.groups import group_constants, needed_columns
from gpstudio.expression.tree import Node, variables
from gpstudio.task.dataset import Dataset

_MOST_CURVE_POINTS, _POINTS_A_TURN = 6000, 8
_PILED_UP = 20  # the largest value over the median one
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
        return rows_chart(subject, axis, subject.observed, target)
    predicted = subject.values(subject.model.tree)
    chart = rows_chart(subject, axis, subject.observed, target, predicted)
    if (
        group_constants(subject.model.tree)
        and axis in subject.dataset.inputs
        and set(variables(subject.model.tree)) <= {axis}
    ):
        areas, curves = group_curves(subject, axis, with_bands)
        reach = range_around(
            np.array(chart.y_range) if chart.y_range else subject.observed, (*areas, *curves), reach=0.5
        )
        return replace(chart, traces=(*areas, *curves, *chart.traces), y_range=reach)
    line, points = _formula_trace(subject, subject.model.tree, axis, predicted, predicted, "Model")
    bands = _bands(subject, line, points) if with_bands else ()
    if axis == PREDICTED:
        ends = np.array(chart.y_range or (subject.observed.min(), subject.observed.max()))
        traces = (*bands, Trace("Perfect fit", Style.DASHES, "muted", ends, ends, size=1), *chart.traces)
        is_log = _spans_decades(subject, (edge for trace in traces for edge in (trace.x, trace.y)))
        return replace(chart, traces=traces, log_x=is_log, log_y=is_log)
    in_sight = np.array(chart.y_range) if chart.y_range else subject.observed
    # A fast wave fills its room with ink, and would hide the rows.
    front = (line, *chart.traces) if len(line.x) > MAX_POINTS else (*chart.traces, line)
    return replace(chart, traces=(*bands, *front), y_range=range_around(in_sight, (*bands, line), reach=0.5))


def response_chart(subject: Subject, name: str, held: Mapping[str, float], with_rows: bool = False) -> Chart:
    """The model along one input with the others held still, dashed where it runs past the training rows."""
    from gpstudio.analysis.influence import response_curve

    assert subject.model
    response = response_curve(subject.model, subject.dataset, name, held)
    low, high = response.training_range
    inside = (low <= response.x) & (response.x <= high)
    within = Trace("Model", Style.LINE, "model", response.x, np.where(inside, response.y, np.nan))
    beyond = Trace("Beyond the data", Style.DASHES, "model", response.x, np.where(inside, np.nan, response.y))
    bands = _bands(subject, replace(within, y=response.y), response.columns)
    target, traces = subject.label(subject.dataset.target), (*bands, within, beyond)
    rows = rows_chart(subject, name, subject.observed, target) if with_rows else Chart()
    in_sight = np.array(rows.y_range) if rows.y_range else subject.observed if with_rows else within.y
    y_range = range_around(in_sight, traces, reach=1.5)
    return Chart(subject.label(name), target, (*bands, *rows.traces, within, beyond), (low, high), y_range)


def residual_chart(subject: Subject, axis: str) -> Chart:
    """Where the noise differs from row to row, each residual is divided by its own, so that a good fit looks even."""
    assert subject.model
    predicted = subject.values(subject.model.tree)
    with np.errstate(over="ignore"):
        residuals, label = subject.observed - predicted, "Residual"
    noise, standardised = subject.model.noise, subject.standardised_residuals()
    if noise and standardised and not replace(noise, outliers=0).is_plain:
        residuals, label = standardised.scores, "Residual / noise"
    chart = rows_chart(subject, axis, residuals, label, predicted)
    log_x = _spans_decades(subject, (trace.x for trace in chart.traces)) and not chart.whole_x
    return replace(chart, traces=(zero_line(chart.traces), *chart.traces), log_x=log_x)


def _spans_decades(subject: Subject, arrays: Iterable[FloatArray]) -> bool:
    """Where the noise grows with the value, small rows count as much as large ones, and must not pile up at zero."""
    values, noise = finite(arrays), subject.model and subject.model.noise
    if not (noise and noise.variance.power and len(values) and values.min() > 0):
        return False
    return bool(values.max() > _PILED_UP * np.median(values))


def roc_chart(subject: Subject) -> Chart:
    words = subject.dataset.task.vocabulary
    looks = ((words.training, Style.LINE, "training"), (words.held_out, Style.DASHES, "held_out"))
    curves = [
        Trace(*look, *scores.roc)
        for look, scores in zip(looks, subject.classes(), strict=True)
        if scores and scores.roc
    ]
    ends = np.array([0.0, 1.0])
    chance = Trace("", Style.LINE, "disabled", ends, ends, size=1)
    return Chart("False positive rate", "True positive rate", (chance, *curves))


def subtree_chart(subject: Subject, part: Node, axis: str) -> Chart:
    """The values of one part of the model, along its own input if it has only one."""
    assert subject.model
    used = variables(part)
    if len(used) == 1 and axis not in (TIME, ROW):
        axis = used[0]
    predicted = subject.values(subject.model.tree)
    trace, _ = _formula_trace(subject, part, axis, subject.values(part), predicted, "The marked part of the tree")
    return Chart(_along(subject, axis, predicted)[1], "Value", (replace(trace, colour="accent"),))


def _along(subject: Subject, axis: str, predicted: FloatArray | None = None) -> tuple[FloatArray, str]:
    dataset = subject.dataset
    if axis == PREDICTED and predicted is not None:
        return predicted, "Predicted"
    if axis in dataset.columns:
        return dataset.columns[axis], subject.label(axis)
    if axis != TIME or dataset.time is None:
        return subject.table_rows.astype(float) + 1, "Row"
    return time_axis(dataset.time)


def rows_chart(subject: Subject, axis: str, y: FloatArray, y_label: str, predicted: FloatArray | None = None) -> Chart:
    """One point a row. A click reports its row in the table. It has a `y_range` if outliers lie far off the scale."""
    x, x_label = _along(subject, axis, predicted)
    refitted = subject.model is not None and subject.model.fitted_on_all_rows
    held_out = subject.dataset.held_out & (not refitted)
    excluded = np.isin(subject.table_rows, subject.excluded_rows)
    set_aside = standardised.set_aside if (standardised := subject.standardised_residuals()) else np.zeros(len(y), bool)
    known = np.isfinite(x) & np.isfinite(y) & ~excluded & ~set_aside
    y_range = _range_without(standardised.outliers, y) if standardised else None
    pinned = y.clip(*y_range) if y_range else y
    is_off = np.isfinite(y) & (pinned != y)
    rings = Trace("Set aside", Style.RING, "error", x, y, keys=subject.table_rows, size=8)
    placed = np.where(known & ~is_off, y, np.nan)
    if subject.dataset.groups:
        points = tuple(group_points(subject, x, placed, held_out))
    else:
        points = row_traces(x, placed, held_out, subject.dataset.task.vocabulary, subject.table_rows)
    traces = (
        *points,
        points_where(set_aside & ~is_off & ~excluded, rings),
        points_where(is_off & ~excluded, replace(rings, name="Outlier, off the scale", style=Style.DIAMONDS, y=pinned)),
        points_where(excluded, Trace("Excluded", Style.CROSSES, "muted", x, y, keys=subject.table_rows, size=9)),
    )
    dividers = () if axis == PREDICTED else _dividers(x[known & ~held_out], x[known & held_out])
    return Chart(x_label, y_label, traces, dividers, y_range, whole_x=axis == ROW)


def _range_without(outliers: BoolArray, y: FloatArray) -> tuple[float, float] | None:
    """None unless the outliers would squeeze the other rows into a small part of the plot."""
    low, high = range_around(y[~outliers], (), reach=0) or (-np.inf, np.inf)
    span = high - low
    is_far = (y[outliers] < low - span) | (y[outliers] > high + span)
    return (low - span / 8, high + span / 8) if is_far.any() else None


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


def _formula_trace(
    subject: Subject, tree: Node, axis: str, values: FloatArray, predicted: FloatArray, name: str
) -> tuple[Trace, dict[str, FloatArray]]:
    """A smooth curve if the formula depends on this axis alone; else its value on each row, joined if in time order.

    Also gives the inputs at each of its points.
    """
    dataset, (x, _) = subject.dataset, _along(subject, axis, predicted)
    if axis in dataset.columns and set(needed_columns(tree)) <= {axis}:
        curve = curve_trace(name, tree, axis, x.min(), x.max())
        return curve, {axis: curve.x}
    ordered = axis in (TIME, ROW) or (dataset.time is not None and axis == dataset.time.identifier)
    trace = Trace(name, Style.LINE if ordered else Style.CROSSES, "model", x, values, keys=np.arange(len(x)))
    trace = trace.taking(np.flatnonzero(np.isfinite(x))).thinned()
    trace = trace.taking(np.argsort(trace.x))
    return replace(trace, keys=None), {name: dataset.columns[name][trace.keys] for name in needed_columns(tree)}


def curve_trace(title: str, tree: Node, name: str, low: float, high: float) -> Trace:
    """With points enough for each turn, since too few would draw a fast wave as a slow one that is not there."""
    from gpstudio.kernels.evaluation import evaluate

    finest = np.linspace(low, high, _MOST_CURVE_POINTS)
    with np.errstate(all="ignore"):
        slopes = np.sign(np.diff(evaluate(tree, {name: finest}, len(finest))))
    turns = np.count_nonzero(slopes[1:] * slopes[:-1] < 0)
    x = np.linspace(low, high, np.clip(_POINTS_A_TURN * turns, CURVE_POINTS, _MOST_CURVE_POINTS))
    return Trace(title, Style.LINE, "model", x, evaluate(tree, {name: x}, len(x)))


def _bands(subject: Subject, line: Trace, points: Mapping[str, FloatArray]) -> tuple[Trace, ...]:
    """Where a new measurement, and where the true curve, should lie.

    Unjoined points get a bar each. So do those of a fast wave, whose outline would be slow to fill.
    """
    from gpstudio.inference.bands import band_edges

    assert subject.model
    edges = band_edges(subject.model, subject.uncertainty(), points, len(line.x))
    style = Style.BAND if line.style is Style.LINE and len(line.x) <= MAX_POINTS else Style.BARS
    return tuple(
        Trace(name, style, colour, line.x, *band)
        for name, colour, band in (
            ("95% prediction", "muted", edges.prediction),
            ("95% confidence", "band", edges.confidence),
        )
        if np.isfinite(band).all(axis=0).any()
    )
