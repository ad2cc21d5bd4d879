"""The report's plots, as SVG. They are drawn without Qt, so that the command line can make them too."""

import numpy as np

from gpstudio.analysis.classes import judge_classes
from gpstudio.analysis.influence import response_curve
from gpstudio.analysis.solutions import Drawing, answer_drawing, check_drawing
from gpstudio.analysis.uncertainty import Uncertainty
from gpstudio.arrays import FloatArray
from gpstudio.export.bundle import EquationResult
from gpstudio.export.svg_plot import Mark, Plot
from gpstudio.kernels.evaluation import evaluate

_MOST_POINTS = 1500
_MOST_RESPONSES = 6
_MOST_LETTERS = 60
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_TRAINING, _HELD_OUT, _MODEL = "#0072B2", "#E69F00", "#222222"


def plots(selection: EquationResult, uncertainty: Uncertainty, inputs: list[str]) -> list[tuple[str, str]]:
    """Titles with their pictures. `inputs` are those that the model uses, the most important first."""
    painter = _Painter(selection, uncertainty)
    drawn = [
        (f"The model along {painter.label(name)}", painter.response(name, len(inputs) == 1))
        for name in inputs[:_MOST_RESPONSES]
    ]
    if not selection.dataset.task.fits_target:
        drawn += [(drawing.title, painter.drawing(drawing)) for drawing in _goal_drawings(selection)]
    elif selection.dataset.task.has_classes:
        drawn.append(("ROC curve", painter.roc()))
    else:
        drawn.append(("Predicted against observed", painter.predicted_against_observed()))
        drawn.append(("Residuals in row order", painter.residuals()))
    is_curve_fit = selection.dataset.task.is_curve_fit
    if not (selection.lists_roots or is_curve_fit):
        drawn.append((f"{painter.terms.error} against size", painter.front()))
    if selection.snapshot.curves and not is_curve_fit:
        drawn.append(("The search's progress", painter.progress()))
    return [(title, plot.svg()) for title, plot in drawn]


def _goal_drawings(selection: EquationResult) -> list[Drawing]:
    tree, dataset = selection.chosen.tree, selection.dataset
    roots = [model.tree for model in selection.snapshot.front] if selection.lists_roots else []
    answer = answer_drawing(tree, dataset, roots)
    return [answer] if answer.roots is not None else [answer, check_drawing(tree, dataset)]


class _Painter:
    def __init__(self, selection: EquationResult, uncertainty: Uncertainty) -> None:
        self.selection, self.uncertainty = selection, uncertainty
        self.dataset = dataset = selection.dataset
        self.rows = np.unique(np.linspace(0, dataset.row_count - 1, _MOST_POINTS).astype(int))
        self.columns = {name: values[self.rows] for name, values in dataset.columns.items()}
        self.observed = self.columns[dataset.target]
        self.predicted = evaluate(selection.chosen.tree, self.columns, len(self.rows))
        self.held_out = dataset.held_out[self.rows] & (not selection.chosen.fitted_on_all_rows)
        self.target = self.label(dataset.target)
        self.terms = dataset.task.vocabulary

    def label(self, name: str) -> str:
        return self.dataset.labels[name][:_MOST_LETTERS]

    def points(self, plot: Plot, x: FloatArray, y: FloatArray) -> None:
        for rows, colour, mark, size, name in (
            (~self.held_out, _TRAINING, Mark.CIRCLES, 4, self.terms.training.lower()),
            (self.held_out, _HELD_OUT, Mark.TRIANGLES, 5, self.terms.held_out.lower()),
        ):
            if rows.any():
                plot.add(mark, x[rows], y[rows], colour, size, name)

    def drawing(self, drawing: Drawing) -> Plot:
        plot = Plot(drawing.x_label[:_MOST_LETTERS], drawing.y_label[:_MOST_LETTERS])
        if drawing.rows is not None:
            self.points(plot, self.columns[self.dataset.inputs[0]], drawing.rows[self.rows])
        if drawing.line:
            plot.add(Mark.LINE, *drawing.line, _MODEL, 1.6)
        if drawing.roots is not None:
            plot.rule(Mark.LINE, "grey", y=0)
            plot.add(Mark.CIRCLES, drawing.roots, np.zeros(len(drawing.roots)), _TRAINING, 8)
        return plot

    def response(self, name: str, is_only_input: bool) -> Plot:
        plot = Plot(self.label(name) + ("" if is_only_input else " (other inputs at their medians)"), self.target)
        curve = response_curve(self.selection.chosen, self.dataset, name)
        bands = self.uncertainty.bands(curve.columns, len(curve.x))
        if is_only_input:
            self.points(plot, self.columns[name], self.observed)
        for half_width, opacity, title in (
            (bands.prediction, 0.1, "prediction"),
            (bands.confidence, 0.25, "confidence"),
        ):
            if np.isfinite(half_width).any():
                plot.band(curve.x, curve.y - half_width, curve.y + half_width, _MODEL, opacity, f"95% {title}")
        plot.add(Mark.LINE, curve.x, curve.y, _MODEL, 1.6)
        for end, title in zip(curve.training_range, ("training range", ""), strict=True):
            plot.rule(Mark.DOTS, "grey", title, x=end)
        # Past the data a model may shoot off, which must not flatten the rest.
        low, high = float(self.observed.min()), float(self.observed.max())
        if low < high:
            plot.y_limits = low - (high - low), high + (high - low)
        return plot

    def predicted_against_observed(self) -> Plot:
        plot = Plot(f"observed {self.target}", "predicted")
        self.points(plot, self.observed, self.predicted)
        ends = [self.observed.min(), self.observed.max()]
        plot.add(Mark.LINE, ends, ends, _MODEL, 1)
        return plot

    def roc(self) -> Plot:
        plot = Plot("false positive rate", "true positive rate")
        plot.add(Mark.DOTS, [0, 1], [0, 1], "grey", 1.6)
        looks = ((Mark.LINE, _TRAINING, "training"), (Mark.DASHES, _HELD_OUT, "held out"))
        for scores, (mark, colour, name) in zip(judge_classes(self.selection.chosen, self.dataset), looks, strict=True):
            if scores and scores.roc:
                plot.add(mark, *scores.roc, colour, 2, name)
        return plot

    def residuals(self) -> Plot:
        plot = Plot("row", "observed − predicted", whole_x=True)
        self.points(plot, self.rows + 1.0, self.observed - self.predicted)
        plot.rule(Mark.LINE, _MODEL, y=0)
        return plot

    def front(self) -> Plot:
        plot = Plot("size", self.dataset.task.error_name, whole_x=True, log_y=True)
        models, chosen = self.selection.models, self.selection.chosen
        sizes, errors = [model.complexity for model in models], [model.training.error for model in models]
        plot.add(Mark.LINE, sizes, errors, _TRAINING, 1.6)
        plot.add(Mark.CIRCLES, sizes, errors, _TRAINING, 6, self.terms.training.lower())
        if any(model.held_out for model in models):
            errors = [model.held_out.error if model.held_out else np.nan for model in models]
            plot.add(Mark.TRIANGLES, sizes, errors, _HELD_OUT, 7, self.terms.held_out.lower())
        plot.add(Mark.RINGS, chosen.complexity, chosen.training.error, _MODEL, 13, "this model")
        return plot

    def progress(self) -> Plot:
        plot = Plot("generation", self.dataset.task.error_name, whole_x=True, log_y=True)
        curves = self.selection.snapshot.curves
        generations, best = [point.generation for point in curves], [point.best_error for point in curves]
        plot.add(Mark.LINE if len(curves) > 1 else Mark.CIRCLES, generations, best, _TRAINING, 2.5, "best")
        plot.add(
            Mark.DOTS, generations, np.array([point.median_error for point in curves], float), "grey", 1.6, "median"
        )
        if any(point.held_out_error is not None for point in curves):
            errors = np.array([point.held_out_error for point in curves], dtype=float)
            plot.add(Mark.DASHES, generations, errors, _HELD_OUT, 1.6, self.terms.held_out.lower())
        return plot
