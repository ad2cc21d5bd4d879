"""The report's plots, as SVG. They are drawn without Qt, so that the command line can make them too."""

import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gpstudio.analysis.influence import response_curve
from gpstudio.analysis.solutions import Drawing, answer_drawing, check_drawing
from gpstudio.analysis.uncertainty import Uncertainty
from gpstudio.arrays import FloatArray
from gpstudio.data.goals import terms_for
from gpstudio.export.selection import Selection
from gpstudio.kernels.evaluation import evaluate

_MOST_POINTS = 1500
_MOST_RESPONSES = 6
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_TRAINING, _HELD_OUT, _MODEL = "#0072B2", "#E69F00", "#222222"
_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser has more scripts' letters than Matplotlib's own font
    "svg.hashsalt": "gpstudio",
    "text.parse_math": False,  # a label with dollar signs stays text
}


def plots(selection: Selection, uncertainty: Uncertainty, inputs: list[str]) -> list[tuple[str, str]]:
    """Titles with their pictures. `inputs` are those that the model uses, the most important first."""
    painter = _Painter(selection, uncertainty)
    drawings: list[tuple[str, Callable[[Axes], None]]] = [
        (f"The model along {painter.label(name)}", partial(painter.response, name, len(inputs) == 1))
        for name in inputs[:_MOST_RESPONSES]
    ]
    if selection.dataset.goal:
        drawings += [(drawing.title, partial(painter.drawing, drawing)) for drawing in _goal_drawings(selection)]
    else:
        drawings.append(("Predicted against observed", painter.predicted_against_observed))
        drawings.append(("Residuals in row order", painter.residuals))
    if not selection.lists_roots:
        drawings.append((f"{painter.terms.error} against size", painter.front))
    if selection.snapshot.curves:
        drawings.append(("The search's progress", painter.progress))
    return [(title, _svg(draw)) for title, draw in drawings]


def _goal_drawings(selection: Selection) -> list[Drawing]:
    tree, dataset = selection.chosen.tree, selection.dataset
    roots = [model.tree for model in selection.snapshot.front] if selection.lists_roots else []
    answer = answer_drawing(tree, dataset, roots)
    return [answer] if answer.roots is not None else [answer, check_drawing(tree, dataset)]


def _svg(draw: Callable[[Axes], None]) -> str:
    text = io.StringIO()
    with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(4.8, 3.3), layout="constrained")
        axes = figure.add_subplot()
        draw(axes)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize=8)
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


class _Painter:
    def __init__(self, selection: Selection, uncertainty: Uncertainty) -> None:
        self.selection, self.uncertainty = selection, uncertainty
        self.dataset = dataset = selection.dataset
        self.rows = np.unique(np.linspace(0, dataset.row_count - 1, _MOST_POINTS).astype(int))
        self.columns = {name: values[self.rows] for name, values in dataset.columns.items()}
        self.observed = self.columns[dataset.target]
        self.predicted = evaluate(selection.chosen.tree, self.columns, len(self.rows))
        self.held_out = dataset.held_out[self.rows] & (not selection.chosen.fitted_on_all_rows)
        self.target = self.label(dataset.target)
        self.terms = terms_for(dataset.goal)

    def label(self, name: str) -> str:
        return _printable(self.dataset.labels[name])

    def points(self, axes: Axes, x: FloatArray, y: FloatArray) -> None:
        for rows, colour, marker, name in (
            (~self.held_out, _TRAINING, "o", self.terms.training.lower()),
            (self.held_out, _HELD_OUT, "^", self.terms.held_out.lower()),
        ):
            if rows.any():
                axes.plot(x[rows], y[rows], marker, color=colour, markersize=3, markeredgewidth=0, label=name)

    def drawing(self, drawing: Drawing, axes: Axes) -> None:
        if drawing.rows is not None:
            self.points(axes, self.columns[self.dataset.inputs[0]], drawing.rows[self.rows])
        if drawing.line:
            axes.plot(*drawing.line, color=_MODEL, linewidth=1.2)
        if drawing.roots is not None:
            axes.axhline(0, color="grey", linewidth=0.8)
            axes.plot(drawing.roots, np.zeros(len(drawing.roots)), "o", color=_TRAINING)
        axes.set(xlabel=_printable(drawing.x_label), ylabel=_printable(drawing.y_label))

    def response(self, name: str, is_only_input: bool, axes: Axes) -> None:
        curve = response_curve(self.selection.chosen, self.dataset, name)
        bands = self.uncertainty.bands(curve.columns, len(curve.x))
        if is_only_input:
            self.points(axes, self.columns[name], self.observed)
        for half_width, opacity, title in (
            (bands.prediction, 0.1, "prediction"),
            (bands.confidence, 0.25, "confidence"),
        ):
            if np.isfinite(half_width).any():
                edges = (curve.y - half_width, curve.y + half_width)
                axes.fill_between(curve.x, *edges, color=_MODEL, alpha=opacity, linewidth=0, label=f"95% {title}")
        axes.plot(curve.x, curve.y, color=_MODEL, linewidth=1.2)
        for end, title in zip(curve.training_range, ("training range", ""), strict=True):
            axes.axvline(end, color="grey", linestyle=":", linewidth=1, label=title)
        # Past the data a model may shoot off, which must not flatten the rest.
        low, high = self.observed.min(), self.observed.max()
        bottom, top = axes.get_ylim()
        if low < high and bottom < high and low < top:
            axes.set_ylim(max(bottom, low - (high - low)), min(top, high + (high - low)))
        others = "" if is_only_input else " (other inputs at their medians)"
        axes.set(xlabel=self.label(name) + others, ylabel=self.target)

    def predicted_against_observed(self, axes: Axes) -> None:
        self.points(axes, self.observed, self.predicted)
        ends = [self.observed.min(), self.observed.max()]
        axes.plot(ends, ends, color=_MODEL, linewidth=0.8)
        axes.set(xlabel=f"observed {self.target}", ylabel="predicted")

    def residuals(self, axes: Axes) -> None:
        self.points(axes, self.rows + 1.0, self.observed - self.predicted)
        axes.axhline(0, color=_MODEL, linewidth=0.8)
        axes.set(xlabel="row", ylabel="observed − predicted")

    def front(self, axes: Axes) -> None:
        models, chosen = self.selection.models, self.selection.chosen
        sizes = [model.complexity for model in models]
        axes.plot(
            sizes,
            [model.training.rmse for model in models],
            "o-",
            color=_TRAINING,
            ms=4,
            label=self.terms.training.lower(),
        )
        if any(model.held_out for model in models):
            errors = [model.held_out.rmse if model.held_out else np.nan for model in models]
            axes.plot(sizes, errors, "^", color=_HELD_OUT, ms=4, label=self.terms.held_out.lower())
        axes.plot(chosen.complexity, chosen.training.rmse, "o", color=_MODEL, ms=10, mfc="none", label="this model")
        _error_axis(axes, "size")

    def progress(self, axes: Axes) -> None:
        curves = self.selection.snapshot.curves
        generations = [point.generation for point in curves]
        axes.plot(generations, [point.best_error for point in curves], ".-", color=_TRAINING, ms=3, label="best")
        axes.plot(generations, [point.median_error for point in curves], ":", color="grey", label="median")
        if any(point.held_out_error is not None for point in curves):
            errors = np.array([point.held_out_error for point in curves], dtype=float)
            axes.plot(generations, errors, "--", color=_HELD_OUT, label=self.terms.held_out.lower())
        _error_axis(axes, "generation")


def _printable(label: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in label[:60])


def _error_axis(axes: Axes, across: str) -> None:
    axes.set(xlabel=across, ylabel="RMSE")
    axes.locator_params("x", integer=True)
    if axes.dataLim.y0 > 0 and np.isfinite(axes.dataLim.y0):
        axes.set_yscale("log")
        # The usual labels are typeset as mathematics, which is switched off here.
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("{x:g}" if axes.dataLim.y1 < 10 * axes.dataLim.y0 else "")
